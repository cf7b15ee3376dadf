package shared

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// view is memory that the system has mapped, or nil.
type view []byte

func viewAt(address uintptr, size uint64) view {
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), size)
}

func addressOf(bytes []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(bytes))) }

// reserve returns zeros that cost nothing until they are written. Those that are used need a commit.
func reserve(size uint64) (view, error) {
	address, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	return viewAt(address, size), nil
}

func commit(bytes []byte) error {
	_, err := windows.VirtualAlloc(addressOf(bytes), uintptr(len(bytes)), windows.MEM_COMMIT, windows.PAGE_READWRITE)
	return err
}

func (v view) release() {
	if v != nil && windows.UnmapViewOfFile(addressOf(v)) != nil {
		_ = windows.VirtualFree(addressOf(v), 0, windows.MEM_RELEASE) // It is no file's, so reserve made it.
	}
}
