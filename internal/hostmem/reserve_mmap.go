//go:build linux || darwin

package hostmem

import "golang.org/x/sys/unix"

// Reserve returns zeros that cost nothing until they are written. They are kept from
// the collector, which may clear them all, and would let the heap grow by as much again.
func Reserve(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
}

// Release frees what Reserve has returned.
func Release(bytes []byte) { _ = unix.Munmap(bytes) } // It fails only for what is not mapped.
