package hostmem

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// Reserve returns zeros that take no room until they are written.
func Reserve(size int) ([]byte, error) {
	address, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE|windows.MEM_COMMIT, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), size), nil
}

// Release frees what Reserve has returned.
func Release(bytes []byte) {
	_ = windows.VirtualFree(uintptr(unsafe.Pointer(&bytes[0])), 0, windows.MEM_RELEASE)
}
