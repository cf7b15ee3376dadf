//go:build linux

package shared

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/wavelift/wavelift/internal/memory"
)

// File is a client's file, opened anew so that seeking does not disturb the client.
type File struct {
	fd       int
	identity [2]uint64
	sealed   bool       // it cannot shrink
	aliased  bool       // some bytes have been in two mappings
	mapped   memory.Set // the offsets that some mapping has
}

// Open checks that size bytes at an offset of a received descriptor can be shared.
func Open(fd int, offset, size uint64) (*File, error) {
	var info unix.Stat_t
	if err := unix.Fstat(fd, &info); err != nil {
		return nil, err
	}
	access, _ := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	seals, err := unix.FcntlInt(uintptr(fd), unix.F_GET_SEALS, 0)
	if err != nil {
		seals = 0
	}
	switch length := uint64(info.Size); {
	case info.Mode&unix.S_IFMT != unix.S_IFREG:
		return nil, errors.New("the descriptor is not of a file or of shared memory")
	case access&unix.O_ACCMODE != unix.O_RDWR || seals&(unix.F_SEAL_WRITE|unix.F_SEAL_FUTURE_WRITE) != 0:
		return nil, errors.New("the file is not open for reading and writing")
	case offset > length || size > length-offset:
		return nil, fmt.Errorf("%#x bytes at offset %#x pass the end of the file, which has %#x", size, offset, length)
	}
	own, err := unix.Open(fmt.Sprint("/proc/self/fd/", fd), unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot open the file: %w", err)
	}
	return &File{fd: own, identity: [2]uint64{uint64(info.Dev), info.Ino}, sealed: seals&unix.F_SEAL_SHRINK != 0}, nil
}

// Close is for a File that was not given to Map.
func (f *File) Close() { _ = unix.Close(f.fd) }

// mapPages returns the bytes, and the whole host pages around them to unmap.
func (f *File) mapPages(offset, size uint64) (bytes, whole []byte, err error) {
	skew := offset % uint64(os.Getpagesize())
	if whole, err = unix.Mmap(f.fd, int64(offset-skew), int(skew+size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED); err != nil {
		return nil, nil, err
	}
	return whole[skew:], whole, nil
}

// nextData returns the first run, from an offset on, that is not a hole. It is
// empty if there is none.
func (f *File) nextData(from uint64) (start, end uint64) {
	first, err := unix.Seek(f.fd, int64(from), unix.SEEK_DATA)
	if err == unix.ENXIO {
		return 0, 0
	}
	last, holeErr := unix.Seek(f.fd, first, unix.SEEK_HOLE)
	if err != nil || holeErr != nil {
		return from, 1 << 63
	}
	return uint64(first), uint64(max(last, first+1))
}

// zeros returns memory that costs nothing until it is written.
func zeros(size uint64) ([]byte, error) {
	return unix.Mmap(-1, 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
}

func release(memories ...[]byte) {
	for _, bytes := range memories {
		if bytes != nil {
			_ = unix.Munmap(bytes) // It fails only for what is not mapped.
		}
	}
}
