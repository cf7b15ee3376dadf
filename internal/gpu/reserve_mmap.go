//go:build linux || darwin

package gpu

import "golang.org/x/sys/unix"

// reserve returns zeros that cost nothing until they are written. They are kept
// from the collector, which would let the heap grow by as much again.
func reserve(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
}

func release(bytes []byte) { _ = unix.Munmap(bytes) } // It fails only for what is not mapped.
