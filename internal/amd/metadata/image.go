package metadata

import (
	"errors"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// HasKeys reports whether a descriptor's image may have a clear pending. An
// FMASK has none: every sample is always in its own place.
func HasKeys(d [8]uint32) bool {
	return d[3]>>31 != 0 && d[6]&compressed != 0 && (format(d) < firstFMask || format(d) > lastFMask)
}

// SettleImage is Settle for the view that an image descriptor gives. It leaves
// keys that are not mapped for the program to fault on.
func SettleImage(m Machine, gpu *profile.Profile, d [8]uint32) error {
	config, err := texture.ConfigOf(gpu)
	if err != nil || !HasKeys(d) || texture.Check(0, texture.ShapeOf(config, d), texture.Sampler{}) != texture.NoProblem {
		return nil // the program is refused, if it gets to the image
	}
	k := Keys{Kind: kindOf(d), Address: memory.Cut(keysAddress(d)), PipeAligned: d[6]&pipeAligned != 0, AlphaLast: d[6]&alphaLast != 0}
	view := texture.LayoutOf(config, d)
	if view.Bytes == 0 || view.Bytes > texture.MaxImageBytes {
		return nil
	}

	// A lifted program checks the first keys, so those are settled too if they can be.
	k.Surface = levelOf(config, d, min(smallestLevel(d), view.FirstInTail), true)
	_ = Settle(m, gpu, &k)
	for level := range view.Levels {
		k.Surface = levelOf(config, d, view.BaseLevel+level, false)
		err := Settle(m, gpu, &k)
		if _, gap := errors.AsType[*memory.UnmappedError](err); err != nil && !gap {
			return err
		}
	}
	return nil
}

// levelOf narrows a view to one level, and perhaps to the image's first layer.
func levelOf(config texture.Config, d [8]uint32, level uint32, firstLayer bool) work.Surface {
	s := work.Surface{Samples: samplesOf(d)}
	if !multisampled(d) {
		d[3] = d[3]&^0xff000 | level<<12 | level<<16
	}
	if d[6], d[7] = 0, 0; firstLayer {
		d[4] = 0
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
