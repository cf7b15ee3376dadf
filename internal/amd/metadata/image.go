package metadata

import (
	"errors"
	"image"

	"github.com/wavelift/wavelift/internal/amd/descriptor"
	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// HasMetadata reports whether a descriptor's image may have a clear pending. An
// FMASK has none: every sample is always in its own place.
func HasMetadata(d [8]uint32) bool {
	format := descriptor.ImageFormat.Of(d)
	return descriptor.ImageValid.IsSet(d) && descriptor.ImageCompression.IsSet(d) && (format < firstFMask || format > lastFMask)
}

// EliminateImage is Eliminate for the view that an image descriptor gives. It
// leaves metadata that is not mapped for the program to fault on.
func EliminateImage(m Machine, gpu *profile.Profile, d [8]uint32) error {
	var v view
	if !v.open(gpu, d) || knownUncompressed(m, kindOf(d), v.all()) {
		return nil
	}
	eliminateLevel := func(g grid, level uint32, firstLayer bool) error {
		if g.knownUncompressed(m, kindOf(d)) {
			return nil
		}
		s := Surface{Surface: levelOf(v.config, d, level, firstLayer), Kind: kindOf(d), AlphaLast: descriptor.ImageAlphaOnMSB.IsSet(d)}
		err := eliminate(m, gpu, &s, g)
		if gap, ok := errors.AsType[*memory.UnmappedError](err); ok && gap.ReadOnly {
			return stop.Refuse(stop.Place{}, "an image that has a pending fast clear at the read-only address %v is not supported", gap.Address)
		} else if ok {
			return nil
		}
		return err
	}

	// A lifted program checks the first word, so its clear is eliminated too if it can be.
	err := eliminateLevel(v.front(), v.smallest(), true)
	if _, refused := errors.AsType[*stop.Refusal](err); err != nil && !refused {
		return err
	}
	for level := v.BaseLevel; level < v.BaseLevel+v.Levels; level++ {
		if err := eliminateLevel(v.grid(level), level, false); err != nil {
			return err
		}
	}
	return nil
}

// ImageRange covers all the metadata that EliminateImage reads or writes, and all
// that a lifted program's own check of the descriptor reads. It is empty if there is none.
func ImageRange(gpu *profile.Profile, d [8]uint32) memory.Range {
	var v view
	switch {
	case v.open(gpu, d):
		return v.all()
	case HasMetadata(d):
		return memory.Range{Start: memory.Cut(descriptor.ImageMetadata(d)), Size: 4}
	}
	return memory.Range{}
}

// view is the metadata of an image descriptor.
type view struct {
	texture.Layout
	d      [8]uint32
	config texture.Config
	block  block
}

// open reports whether there is metadata. A program that gets to an image
// that cannot be laid out is refused there.
func (v *view) open(gpu *profile.Profile, d [8]uint32) bool {
	config, err := texture.ConfigOf(gpu)
	if err != nil || !HasMetadata(d) {
		return false
	}
	shape := texture.ShapeOf(config, d)
	if texture.Check(0, shape, texture.Sampler{}) != texture.NoProblem {
		return false
	}
	v.Layout, v.d, v.config = texture.LayoutOf(config, d), d, config
	v.block = ChipOf(gpu).blockOf(shape, d)
	return v.Bytes != 0 && v.Bytes <= texture.MaxImageBytes
}

// grid returns the blocks of the view's layers in a level of the image.
func (v *view) grid(level uint32) grid {
	if level > v.FirstInTail {
		return grid{}
	}
	return grid{
		block: v.block.inLevel(v.Layout, level), base: descriptor.ImageMetadata(v.d), level: v.block.place(v.Layout, v.d, level),
		size:       image.Pt(int(max(v.Width>>level, 1)), int(max(v.Height>>level, 1))),
		firstLayer: v.FirstLayer, layers: max(v.Layers>>(level&v.ShrinkDepth), 1),
	}
}

// smallest is the last level that has metadata.
func (v *view) smallest() uint32 { return min(smallestLevel(v.d), v.FirstInTail) }

// front returns the blocks that come first: that level's, of the image's first layer.
func (v *view) front() grid {
	g := v.grid(v.smallest())
	g.firstLayer, g.layers = 0, 1
	return g
}

// all runs from the front to the end of the view's largest level.
func (v *view) all() memory.Range {
	front, largest := v.front(), v.grid(v.BaseLevel)
	first := front.all()
	return memory.Between(first.Start, max(first.End(), largest.all().End()))
}

// levelOf narrows a view to one level, and perhaps to the image's first layer.
func levelOf(config texture.Config, d [8]uint32, level uint32, firstLayer bool) work.Surface {
	s := work.Surface{Samples: samplesOf(d)}
	if !multisampled(d) {
		d = descriptor.WithLevel(d, level)
	}
	d = descriptor.WithoutMetadata(d)
	if firstLayer {
		d = descriptor.ImageDepth.With(descriptor.ImageBaseArray.With(d, 0), 0)
	}
	first := texture.LayoutOf(config, d).First
	s.Image, s.Width, s.Height, s.Layers = d, first.Width, first.Height, first.Depth
	return s
}

// Placed gives a place to the reasons of a refusal that have none.
func Placed(err error, place stop.Place) error {
	if refusal, ok := errors.AsType[*stop.Refusal](err); ok {
		for i := range refusal.Reasons {
			if refusal.Reasons[i].Place == (stop.Place{}) {
				refusal.Reasons[i].Place = place
			}
		}
	}
	return err
}
