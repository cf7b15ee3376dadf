package live

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/windows"
)

// NewMemory returns zeros that take no room until they are touched.
func NewMemory(size uint64) (*Memory, error) {
	var view uintptr
	section, err := windows.CreateFileMapping(windows.InvalidHandle, nil, windows.PAGE_READWRITE, uint32(size>>32), uint32(size), nil)
	if err == nil {
		if view, err = windows.MapViewOfFile(section, windows.FILE_MAP_WRITE, 0, 0, uintptr(size)); err != nil {
			windows.Close(section)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make %d bytes of shared memory: %w", size, err)
	}
	return &Memory{uintptr(section), unsafe.Slice((*byte)(unsafe.Add(nil, view)), size)}, nil
}

// Close frees what NewMemory has made. A GPU keeps the bytes that it has mapped.
func (m *Memory) Close() error {
	return errors.Join(windows.UnmapViewOfFile(uintptr(unsafe.Pointer(&m.Bytes[0]))), windows.Close(windows.Handle(m.File)))
}
