// Package vk calls Vulkan without cgo. The loader is opened at run time.
//
// Names are Vulkan's without their prefix. A command that returns a VkResult
// returns an error here, which wraps every Result but Success. A structure's
// Tagged method returns a copy with its sType set.
//
// A pointer argument, and all that it leads to, moves to the heap, where the
// collector leaves it in place, and is kept alive for the call. So link
// structures with real pointers, never with uintptr. No command keeps one.
package vk

//go:generate go run ./gen

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

// The values of a Bool32.
const (
	False Bool32 = 0
	True  Bool32 = 1
)

// WholeSize stands for the rest of a buffer or an allocation.
const WholeSize = ^uint64(0)

// Version is a version of Vulkan. Later ones compare greater.
type Version uint32

// MakeVersion packs a Version.
func MakeVersion(major, minor, patch uint32) Version { return Version(major<<22 | minor<<12 | patch) }

func (v Version) String() string {
	return fmt.Sprintf("%d.%d.%d", uint32(v>>22&0x7f), uint32(v>>12&0x3ff), uint32(v&0xfff))
}

func (r Result) Error() string {
	if name, ok := resultNames[r]; ok {
		return name
	}
	return fmt.Sprintf("VkResult %d", int32(r))
}

func check(command string, r Result) error {
	if r == Success {
		return nil
	}
	return fmt.Errorf("%s: %w", command, r)
}

// Loader is the system's Vulkan loader.
type Loader struct {
	GlobalCommands
	getInstanceProcAddr uintptr
}

// Load opens the loader, which then stays open.
func Load() (*Loader, error) { return loadOnce() }

var loadOnce = sync.OnceValues(func() (*Loader, error) { return load(libraryNames()) })

func load(libraries []string) (*Loader, error) {
	if unsafe.Sizeof(uintptr(0)) != 8 {
		return nil, errors.New("a 32-bit build cannot call Vulkan")
	}
	var first error
	for _, library := range libraries {
		entry, err := findSymbol(library, "vkGetInstanceProcAddr")
		if err == nil {
			l := &Loader{getInstanceProcAddr: entry}
			l.load(l.finder(0))
			return l, nil
		}
		if first == nil {
			first = err
		}
	}
	return nil, fmt.Errorf("cannot open the Vulkan loader: %w", first)
}

func (l *Loader) finder(instance Instance) func(string) uintptr {
	return func(name string) uintptr {
		address, _, _ := purego.SyscallN(l.getInstanceProcAddr, uintptr(instance), uintptr(unsafe.Pointer(CString(name))))
		return address
	}
}

// Commands returns an instance's commands. Calling one of a version or an
// extension that is not enabled panics.
func (l *Loader) Commands(instance Instance) *InstanceCommands {
	c := new(InstanceCommands)
	c.load(l.finder(instance))
	return c
}

// Commands returns a device's commands, which go straight to its driver.
func (c *InstanceCommands) Commands(device Device) *DeviceCommands {
	d := new(DeviceCommands)
	d.load(func(name string) uintptr { return c.GetDeviceProcAddr(device, CString(name)) })
	return d
}

// List calls a command that takes a count and an array, first for the count.
func List[T any](command func(count *uint32, items *T) error) ([]T, error) {
	for {
		var count uint32
		if err := command(&count, nil); err != nil || count == 0 {
			return nil, err
		}
		items := make([]T, count)
		if err := command(&count, &items[0]); !errors.Is(err, Incomplete) {
			return items[:count], err
		}
	}
}

// CString returns s with a zero at its end.
func CString(s string) *byte { return &append([]byte(s), 0)[0] }

// CStrings returns an array of C strings.
func CStrings(list []string) **byte {
	var pointers []*byte
	for _, s := range list {
		pointers = append(pointers, CString(s))
	}
	return unsafe.SliceData(pointers)
}

// Text returns the string in a character array.
func Text(array []byte) string {
	text, _, _ := bytes.Cut(array, []byte{0})
	return string(text)
}

// TextAt copies a C string.
func TextAt(start *byte) string {
	n := 0
	for start != nil && *(*byte)(unsafe.Add(unsafe.Pointer(start), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(start, n))
}

// Link puts a tagged structure at the head of a pNext chain.
func Link[T any](chain *unsafe.Pointer, structure *T) {
	type header struct {
		_    StructureType
		next unsafe.Pointer
	}
	(*header)(unsafe.Pointer(structure)).next, *chain = *chain, unsafe.Pointer(structure)
}
