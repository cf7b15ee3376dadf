//wavelift:portable

package metadata

import (
	"github.com/wavelift/wavelift/internal/amd/descriptor"
	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/builtin/texture"
)

// A program whose descriptors no back end could find looks at the metadata of the
// texels that it accesses.

// PendingAt returns a word of the metadata of a view's texel, and whether it says
// that the texel is not in its place.
//
//wavelift:builtin
func PendingAt(m builtin.Memory, c Chip, s texture.Shape, l texture.Layout, d [8]uint32, at texture.Texel) (uint32, bool) {
	found := search{word: 0xffff_ffff}
	if _, inside := texture.Locate(s, l, at); inside {
		found = found.visit(m, c.blockOf(s, d), l, d, at)
	}
	return found.word, kindOf(d).pending(found.word)
}

// PendingInSample is PendingAt for all the texels that a sample reads.
//
//wavelift:builtin
func PendingInSample(m builtin.Memory, c Chip, s texture.Shape, l texture.Layout, d [8]uint32, op texture.Op, p texture.Sampler, at texture.Point) (uint32, bool) {
	found, b, taps := search{word: 0xffff_ffff}, c.blockOf(s, d), texture.TapsOf(op, s, p, l, at)
	for n := uint32(0); n < taps.Count; n++ {
		if texel, read := taps.Texel(l, n); read {
			found = found.visit(m, b, l, d, texel)
		}
	}
	return found.word, kindOf(d).pending(found.word)
}

// search is what the texels so far have shown.
type search struct {
	word  uint32 // a pending one, if there was any
	block uint64 // the last that was read whole
}

func (s search) visit(m builtin.Memory, b block, l texture.Layout, d [8]uint32, at texture.Texel) search {
	level, layer := l.BaseLevel+at.Level, l.FirstLayer+at.Z
	if level > l.FirstInTail {
		return s
	}
	start := b.address(descriptor.ImageMetadata(d), b.place(l, d, level), at.X>>b.width, at.Y>>b.height, layer)
	if b.inLevel(l, level).equation != unknownEquation {
		bit := b.bitOf(descriptor.ImageMetadata(d), at.X, at.Y, layer)
		return s.with(kindOf(d), b.repeated(m.Load32(start+uint64(bit/32*4)), bit))
	}
	for offset := uint32(0); start != s.block && offset < 1<<b.bytes; offset += 16 {
		words := builtin.LoadWords(m, start+uint64(offset), 4)
		s = s.with(kindOf(d), words[0]&words[1]&words[2]&words[3])
	}
	s.block = start
	return s
}

func (s search) with(kind Kind, word uint32) search {
	if kind.pending(word) {
		s.word = word
	}
	return s
}
