//go:build linux || windows

package shared

import "github.com/wavelift/wavelift/internal/memory"

// File is a client's file. Open makes one from the system's descriptor.
type File struct {
	systemFile
	sealed  bool       // it cannot shrink
	aliased bool       // some bytes have been in two mappings
	mapped  memory.Set // the offsets that some mapping has
	// untouched offsets are known to hold zeros, though the system may not call them holes.
	untouched memory.Set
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
