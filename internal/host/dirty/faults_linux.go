package dirty

import (
	"encoding/binary"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/wavelift/wavelift/internal/memory"
)

// faults answers another process's write faults, so that it needs no thread or signal of its own.
type faults struct {
	userfault
	file          *os.File
	views         *[]view
	written, lost memory.Set
}

// Start has Track use a new userfaultfd of another process. The caller keeps the descriptor.
func (p *Pages) Start(descriptor uintptr, _ Process) error {
	return p.start(func() (system, error) {
		if err := userfault(descriptor).enable(featureSharedMemory | featureUnmapEvents | featureRemoveEvents); err != nil {
			return nil, err
		}
		if err := unix.SetNonblock(int(descriptor), true); err != nil {
			return nil, err
		}
		own, err := unix.FcntlInt(descriptor, unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			return nil, err
		}
		f := &faults{userfault: userfault(own), file: os.NewFile(uintptr(own), "userfaultfd"), views: &p.views}
		raw, _ := f.file.SyscallConn() // It fails only for nil.
		go raw.Read(func(uintptr) (done bool) {
			// The client goes on once an event is read, so no collection may come before it is noted.
			p.lock.Lock()
			defer p.lock.Unlock()
			f.answer()
			return false
		})
		return f, nil
	})
}

// Process is the client's id.
type Process int

// answer deals with all events that are waiting.
func (f *faults) answer() {
	const eventBytes, pageFault, remove, unmap = 32, 0x12, 0x15, 0x16
	var events [16 * eventBytes]byte
	for {
		n, err := unix.Read(int(f.userfault), events[:])
		if err != nil && err != unix.EINTR {
			return
		}
		for event := range slices.Chunk(events[:max(n, 0)], eventBytes) {
			first, second := memory.Address(binary.NativeEndian.Uint64(event[8:])), memory.Address(binary.NativeEndian.Uint64(event[16:]))
			switch event[0] {
			case pageFault:
				f.open(second &^ (pageBytes - 1))
			case remove:
				f.written.Add(memory.Between(first, second))
			case unmap:
				f.lost.Add(memory.Between(first, second))
			}
		}
	}
}

// open lets the client write a page. In a run of such pages it opens the next ones too.
func (f *faults) open(page memory.Address) {
	const mostAhead = 256 << 10
	run := memory.Range{Start: page, Size: pageBytes}
	if before := f.written.Overlapping(memory.Range{Start: page - 1, Size: 1}); len(before) > 0 {
		if i := slices.IndexFunc(*f.views, func(v view) bool { return !v.lost && v.host.Holds(run) }); i >= 0 && !f.lost.Overlaps((*f.views)[i].host) {
			run.Size += min(uint64(page-before[0].Start)/2, mostAhead) &^ (pageBytes - 1)
			run = run.Common((*f.views)[i].host)
		}
	}
	f.written.Add(run)
	// Older kernels refuse a run that the guest has split with mprotect.
	if f.setProtection(run, false) != nil && f.setProtection(memory.Range{Start: page, Size: pageBytes}, false) != nil {
		_ = f.call(ioctlWake, uint64(page), pageBytes) // to try again, once the mappings stop changing
	}
}

func (f *faults) protect(r memory.Range) error {
	f.lost.Remove(r)
	return persist(func() error { return f.userfault.protect(r) }, f.answer)
}

func (f *faults) collect([]view) (written, lost memory.Set) {
	written, lost, f.written, f.lost = f.written, f.lost, nil, nil
	return written, lost
}

func (f *faults) reprotect(r memory.Range) error { return f.setProtection(r, true) }

func (f *faults) close() { f.file.Close() }
