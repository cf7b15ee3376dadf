package textures

import (
	"encoding/binary"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/descriptor"
	"github.com/wavelift/wavelift/internal/memory"
)

// A host's filter may make a NaN of an infinite texel, or of one that has no weight.
// The built-in function filters images that have such texels, as far as the host can tell.

// finiteness is what a plane knows of its floats, since the guest's bytes last changed.
type finiteness struct {
	scannedAs uint32 // a format, or 0
	finite    bool
}

// filtersRightly reports whether the host's filter may serve a view.
func (c *Cache) filtersRightly(v *view, m memory.Reader) bool {
	p, format := v.plane, descriptor.ImageFormat.Of(v.key.Image)
	switch {
	case v.exponents == nil, v.refilters != 0:
		return true
	case c.tracker.OnDevice(p.watch.Range):
		return !c.device.Quirks.SpreadsNaNs
	case p.scannedAs != format:
		p.scannedAs, p.finite = format, allFinite(m, p.watch.Range, v.exponents)
	}
	return p.finite
}

func allFinite(m memory.Reader, r memory.Range, exponents []uint32) bool {
	chunk := make([]byte, min(r.Size, 64<<10))
	for at := r.Start; at < r.End(); at += memory.Address(len(chunk)) {
		chunk = chunk[:min(uint64(r.End()-at), uint64(len(chunk)))]
		if m.Read(at, chunk) != nil {
			return false
		}
		if !Finite(chunk, exponents) {
			return false
		}
	}
	return true
}

// Finite reports whether no word has all the bits of any of a format's exponents.
func Finite(texels []byte, exponents []uint32) bool {
	for _, mask := range exponents {
		for word := range slices.Chunk(texels, 4) {
			if binary.LittleEndian.Uint32(word)&mask == mask {
				return false
			}
		}
	}
	return true
}
