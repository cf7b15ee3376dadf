package shared

import "golang.org/x/sys/unix"

// view is memory that the system has mapped, or nil.
type view []byte

const readWrite = unix.PROT_READ | unix.PROT_WRITE

// reserve returns zeros that cost nothing until they are written. Those that are used need a commit.
func reserve(size uint64) (view, error) {
	return unix.Mmap(-1, 0, int(size), readWrite, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
}

func commit([]byte) error { return nil }

func (v view) release() {
	if v != nil {
		_ = unix.Munmap(v) // It fails only for what is not mapped.
	}
}
