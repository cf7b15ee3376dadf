//go:build linux || windows

package live

import (
	"fmt"
	"unsafe"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/host/server"
	"github.com/wavelift/wavelift/internal/host/shared"
	"github.com/wavelift/wavelift/internal/memory"
)

// Memory is a file, and a shared view of it that the guest reads and writes. A caller that
// needs the view at some address of its own fills this in, and frees both itself.
type Memory struct {
	File  uintptr // a descriptor, or on Windows the handle of a file mapping
	Bytes []byte  // from the file's start; only Tracked needs them
}

// Writes says how the guest's changes to a mapping are found.
type Writes uint8

const (
	// Compared looks at every page that the guest has ever touched, at each submission.
	Compared Writes = iota
	// Tracked write-protects Memory.Bytes. Call Changed for what is written by another way.
	// Where the system cannot do that, which is all but Linux 6.7 and later, it is Compared.
	Tracked
	// Announced relies on a call of Changed before each submission, and before a wait is satisfied.
	Announced
	// GPUOnly promises that the guest does not touch the bytes, nor want them once they are unmapped.
	GPUOnly

	// Zeros may be added to Tracked or Announced. It promises that the bytes are all zeros now,
	// which spares reading them where the system does not tell of untouched pages.
	Zeros Writes = 1 << 7
)

// Map puts a part of some memory in place of what is at r, after the submissions so far.
// The address, size and offset are multiples of 4096.
func (g *GPU) Map(r Range, m *Memory, offset uint64, writes Writes) error {
	zeros := writes&Zeros != 0
	writes &^= Zeros
	mapping := server.Mapping{Range: r.inner(), File: m.File, Offset: offset, Zeros: zeros, Promise: shared.Promise{AlwaysAnnounced: writes == Announced, GPUOnly: writes == GPUOnly}}
	switch view := (memory.Range{Size: uint64(len(m.Bytes))}); {
	case writes > GPUOnly:
		return fmt.Errorf("there is no way %d of finding writes", writes)
	case writes == Tracked && !view.Holds(memory.Range{Start: wavelift.Address(offset), Size: r.Size}):
		return fmt.Errorf("%#x bytes at offset %#x pass the end of the view, which has %#x", r.Size, offset, view.Size)
	case writes == Tracked:
		mapping.View = memory.Address(uintptr(unsafe.Pointer(unsafe.SliceData(m.Bytes)))) + memory.Address(offset)
	}
	return g.ask(func() error { return g.gpu.Map(mapping) })
}

// MapSparse is Map with no memory: loads give zero, and stores are dropped.
func (g *GPU) MapSparse(r Range) error {
	return g.ask(func() error { return g.gpu.Map(server.Mapping{Range: r.inner(), File: server.NoDescriptor}) })
}

// Unmap removes what is at r, after the submissions so far.
func (g *GPU) Unmap(r Range) error { return g.ask(func() error { return g.gpu.Unmap(r.inner()) }) }

// Changed says what the guest has written.
func (g *GPU) Changed(ranges ...Range) error { return g.gpu.Changed(inner(ranges)) }
