package dirty

import (
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/wavelift/wavelift/internal/memory"
)

// scanner finds this process's stores in its page tables, at a cost that follows what is
// tracked. A Go program cannot answer its own faults: a goroutine that waits in one would
// hold up the collector, and that the goroutine which is to answer.
type scanner struct {
	userfault
	pagemap *os.File
	runs    [256]struct{ start, end, categories uint64 }
}

// StartHere has Track work on this process's own views. That needs Linux 6.7.
func (p *Pages) StartHere() error {
	return p.start(func() (system, error) {
		const userModeOnly = 1 // which no privilege is needed for, and asynchronous protection ignores
		descriptor, _, errno := unix.Syscall(unix.SYS_USERFAULTFD, unix.O_CLOEXEC|userModeOnly, 0, 0)
		if errno != 0 {
			return nil, fmt.Errorf("userfaultfd: %w", errno)
		}
		s := &scanner{userfault: userfault(descriptor)}
		err := s.enable(featureSharedMemory | featureUnpopulated | featureAsynchronous)
		if err == nil {
			s.pagemap, err = os.Open("/proc/self/pagemap")
		}
		if err != nil {
			s.close()
		}
		return s, err
	})
}

func (s *scanner) collect(views []view) (written, lost memory.Set) {
	for _, v := range views {
		// A scan passes over a gap, which msync tells of.
		if _, _, errno := unix.Syscall(unix.SYS_MSYNC, uintptr(v.host.Start), uintptr(v.host.Size), unix.MS_ASYNC); errno != 0 || s.scan(v.host, &written) != nil {
			lost.Add(v.host)
		}
	}
	return written, lost
}

// reprotect has nothing to do: a scan protects what it finds.
func (*scanner) reprotect(memory.Range) error { return nil }

// scan fails if some other mapping has taken the view's place.
func (s *scanner) scan(r memory.Range, written *memory.Set) error {
	const pagemapScan, protectMatching, onlyProtected, isWritten = 0xc0606610, 1, 2, 2
	request := struct{ size, flags, start, end, walkEnd, runs, room, maxPages, inverted, allOf, anyOf, wanted uint64 }{
		flags: protectMatching | onlyProtected, start: uint64(r.Start), end: uint64(r.End()),
		runs: uint64(uintptr(unsafe.Pointer(&s.runs))), room: uint64(len(s.runs)), allOf: isWritten, wanted: isWritten,
	}
	defer runtime.KeepAlive(s)
	for request.size = uint64(unsafe.Sizeof(request)); request.start < request.end; request.start = request.walkEnd {
		count, err := ioctl(s.pagemap.Fd(), pagemapScan, &request)
		if err != nil {
			return err
		}
		for _, run := range s.runs[:count] {
			written.Add(memory.Between(memory.Address(run.start), memory.Address(run.end)))
			request.walkEnd = max(request.walkEnd, run.end)
		}
	}
	return nil
}

func (s *scanner) close() {
	_ = unix.Close(int(s.userfault))
	s.pagemap.Close()
}
