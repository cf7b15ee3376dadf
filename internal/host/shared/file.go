//go:build linux || windows

package shared

import (
	"runtime/debug"

	"github.com/wavelift/wavelift/internal/hostmem"
	"github.com/wavelift/wavelift/internal/memory"
)

// File is a client's file. Open makes one from the system's descriptor.
type File struct {
	systemFile
	sealed  bool       // it cannot shrink
	aliased bool       // some bytes have been in two mappings
	mapped  memory.Set // the offsets that some mapping has
	// untouched offsets are known to hold zeros, though the system may not call them holes.
	untouched memory.Set
}

// ReadFile returns the first size bytes of a descriptor's file. The caller keeps the descriptor.
func ReadFile(descriptor uintptr, size uint64) (data []byte, err error) {
	f, err := Open(descriptor, 0, size)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	bytes, whole, err := f.mapPages(0, size, writeThrough)
	if err != nil {
		return nil, err
	}
	defer whole.release()
	defer catchShrinking(&err, debug.SetPanicOnFault(true))
	data, err = hostmem.Make(size, size)
	copy(data, bytes)
	return data, err
}

// sharing is what becomes of the stores to a view of a file.
type sharing bool

const (
	writeThrough sharing = false
	copyOnWrite  sharing = true
)

// mapPages returns the bytes, and the whole view around them to release.
func (f *File) mapPages(offset, size uint64, how sharing) (bytes []byte, whole view, err error) {
	skew := offset % viewAlignment
	if whole, err = f.view(offset-skew, skew+size, how); err != nil {
		return nil, nil, err
	}
	return whole[skew:], whole, nil
}
