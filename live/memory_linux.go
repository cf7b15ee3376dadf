package live

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// NewMemory returns zeros that cost nothing until they are touched.
func NewMemory(size uint64) (*Memory, error) {
	fd, err := unix.MemfdCreate("guest", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, err
	}
	m := &Memory{File: uintptr(fd)}
	if err = unix.Ftruncate(fd, int64(size)); err == nil {
		_, err = unix.FcntlInt(m.File, unix.F_ADD_SEALS, unix.F_SEAL_SHRINK)
	}
	if err == nil {
		m.Bytes, err = unix.Mmap(fd, 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	if err != nil {
		unix.Close(fd)
		return nil, fmt.Errorf("cannot make %d bytes of shared memory: %w", size, err)
	}
	return m, nil
}

// Close frees what NewMemory has made. A GPU keeps the bytes that it has mapped.
func (m *Memory) Close() error { return errors.Join(unix.Munmap(m.Bytes), unix.Close(int(m.File))) }
