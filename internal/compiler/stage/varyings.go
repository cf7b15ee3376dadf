package stage

import (
	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
	"github.com/wavelift/wavelift/internal/work"
)

// Inputs of a pixel program that lifting does not know of.
const (
	// The five words of a setup.Sources.
	sourceInputs = work.Inputs
	// 1 at every vertex, for each class. Its other varyings are divided by it: see
	// Quirks.DividesAtCenter and Varyings.timesW.
	unitInputs = sourceInputs + 5
	// Coverage, of which only the bit of the sample being shaded is looked at.
	ownCoverage = unitInputs + work.Input(flatClass)
	// An attribute's channel, as the host interpolates it.
	interpolatedInputs = ownCoverage + 1
)

// class is a way in which the host brings a varying to a pixel.
type class uint8

const (
	classesOfWeight       = 3 // one for each work.Location
	flatClass       class = 2 * classesOfWeight
)

func classOf(i work.Interpolation) class {
	if i.Linear {
		return classesOfWeight + class(i.At)
	}
	return class(i.At)
}

func (c class) linear() bool      { return c/classesOfWeight == 1 }
func (c class) at() work.Location { return work.Location(c % classesOfWeight) }

func interpolated(attribute, channel int, c class) work.Input {
	return interpolatedInputs + work.Input(4*attribute+channel)*work.Input(flatClass) + work.Input(c)
}

func asInterpolated(in work.Input) (attribute, channel int, c class, ok bool) {
	n := int(in) - int(interpolatedInputs)
	return n / int(flatClass) / 4, n / int(flatClass) % 4, class(n % int(flatClass)), n >= 0
}

// maxLocations leaves room for built-ins among the 116 components that Intel's devices have.
const maxLocations = 24

// VaryingComponents is the most that pass between the stages: the locations,
// and a vector each for the position, two sets of distances and the indices.
const VaryingComponents = 4 * (maxLocations + 4)

// Varyings is what a fragment shader wants of the vertex shader. It is comparable.
type Varyings struct {
	count     int
	locations [maxLocations]location
	// timesW: those with no perspective travel times w, and with perspective. The two cancel.
	timesW bool
}

// hostLinear reports whether the host interpolates a class with no perspective.
func (v *Varyings) hostLinear(c class) bool { return c.linear() && !v.timesW }

// location is a vector of varyings.
type location struct {
	class  class
	count  int
	inputs [4]work.Input
}

func (v *Varyings) find(in work.Input) (location, component int, ok bool) {
	for i, l := range v.locations[:v.count] {
		for j, other := range l.inputs[:l.count] {
			if other == in {
				return i, j, true
			}
		}
	}
	return 0, 0, false
}

// add gives an input a place among the first few locations, if there is one.
func (v *Varyings) add(in work.Input, c class, limit int) bool {
	if _, _, ok := v.find(in); ok {
		return true
	}
	for i := range limit {
		l := &v.locations[i]
		if i == v.count {
			l.class, v.count = c, i+1
		}
		if l.class == c && l.count < len(l.inputs) {
			l.inputs[l.count] = in
			l.count++
			return true
		}
	}
	return false
}

// component is the type of a class's components.
func (c class) component(w *writer) spv.ID {
	if c == flatClass {
		return w.u32
	}
	return w.f32
}

// varyings returns a variable for each location. A shader has them in one direction.
func (w *writer) varyings(v *Varyings, storage spv.StorageClass) []spv.ID {
	for i := len(w.locations); i < v.count; i++ {
		l := &v.locations[i]
		variable := w.atLocation(storage, w.arrayed(w.m.Vector(l.class.component(w), 4)), uint32(i))
		w.locations = append(w.locations, variable)
		if l.class == flatClass {
			w.m.Decorate(variable, spv.DecorationFlat)
			continue
		}
		if v.hostLinear(l.class) {
			w.m.Decorate(variable, spv.DecorationNoPerspective)
		}
		if l.class.at() == work.AtSample {
			w.m.Capability(spv.CapabilitySampleRateShading)
			w.m.Decorate(variable, spv.DecorationSample)
		}
	}
	return w.locations
}

// Attributes are those of a draw, with no sprite unless points are drawn.
type Attributes [work.MaxParameters]work.Attribute

func (a *Attributes) channel(n, channel int) setup.Channel {
	return setup.Channel{Source: uint32(a[n].Source), Sprite: uint32(a[n].Sprite[channel]),
		Offset: uint32(4 * (4*int(a[n].Parameter) + channel)), Value: a[n].Value[channel]}
}

// isFlat reports whether a channel is the same all over a primitive.
func (a *Attributes) isFlat(n, channel int) bool {
	if sprite := a[n].Sprite[channel]; sprite != work.NoSprite {
		return sprite == work.SpriteZero || sprite == work.SpriteOne
	}
	return a[n].Source == work.Flat || a[n].Source == work.Constant
}
