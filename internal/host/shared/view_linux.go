package shared

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// view is memory that the system has mapped, or nil.
type view []byte

const (
	readWrite = unix.PROT_READ | unix.PROT_WRITE
	anonymous = unix.MAP_PRIVATE | unix.MAP_ANONYMOUS | unix.MAP_NORESERVE
)

// reserve returns zeros that cost nothing until they are written. Those that are used need a commit.
func reserve(size uint64) (view, error) { return unix.Mmap(-1, 0, int(size), readWrite, anonymous) }

func commit([]byte) error { return nil }

// detach makes zeros of a part of a copy-on-write view, which then no longer follows its file.
func detach(bytes []byte) {
	const leastRemapped = 2 << 20 // The system allows only so many mappings.
	if len(bytes) >= leastRemapped {
		if _, err := unix.MmapPtr(-1, 0, unsafe.Pointer(&bytes[0]), uintptr(len(bytes)), readWrite, anonymous|unix.MAP_FIXED); err == nil {
			return
		}
	}
	clear(bytes)
}

func (v view) release() {
	if v != nil {
		_ = unix.Munmap(v) // It fails only for what is not mapped.
	}
}
