package vk

import (
	"fmt"
	"syscall"
)

func libraryNames() []string { return []string{"vulkan-1.dll"} }

func findSymbol(library, symbol string) (uintptr, error) {
	handle, err := syscall.LoadLibrary(library)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", library, err)
	}
	return syscall.GetProcAddress(handle, symbol)
}
