package vulkan

import (
	"fmt"
	"image"
	"slices"
	"unique"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/work"
)

// drawState is the part of a draw that its plan follows from.
type drawState struct {
	Raster          work.Raster
	Multisample     work.Multisample
	Attributes      stage.Attributes
	Tests           work.Tests
	Colors          [work.MaxTargets]work.ColorTarget
	Shaded, Resolve bool
}

func (s *drawState) matches(d *work.Draw) bool {
	return s.Shaded == d.Shaded && s.Resolve == d.Resolve && s.Tests == d.Tests && s.Raster == d.Raster &&
		s.Colors == d.Colors && s.Multisample == d.Multisample && s.Attributes == d.Attributes
}

// plan is how the host carries out a draw's fixed functions. It is never changed.
type plan struct {
	drawState
	refusals []string // what the host cannot do; then the rest is incomplete

	area          image.Rectangle // all that may be covered
	colors        []plannedColor  // by attachment
	writesStencil bool
	hostCorners   uint32

	dynamic  dynamicState
	frame    setup.Frame // but for its addresses, and what follows from programs and targets
	mappings []setup.Viewport
	keys     struct {
		fixed  unique.Handle[fixedState]
		vertex unique.Handle[stage.Raster] // but for its varyings
		pixel  unique.Handle[stage.Pixel]
	}
}

type plannedColor struct {
	index  int // in Colors
	format *colorFormat
}

// planner makes a plan.
type planner struct {
	*plan
	abilities   *drawAbilities
	limits      *vk.PhysicalDeviceLimits
	colorFormat func(descriptor [8]uint32) (*colorFormat, error)

	fixed       fixedState
	vertex      stage.Raster
	pixel       stage.Pixel
	constant    [4]float32 // as the guest has it
	hasConstant bool
}

func (p *planner) refuse(format string, args ...any) {
	if what := fmt.Sprintf(format, args...); !slices.Contains(p.refusals, what) {
		p.refusals = append(p.refusals, what)
	}
}

// planOf returns a draw's plan. A run of draws mostly has one.
func (b *Backend) planOf(d *work.Draw) *plan {
	if last := b.drawing.plan; last != nil && last.matches(d) {
		return last
	}
	q := b.queue
	p := planner{
		plan:      &plan{drawState: drawState{d.Raster, d.Multisample, d.Attributes, d.Tests, d.Colors, d.Shaded, d.Resolve}},
		abilities: &q.draws, limits: &q.properties.Limits,
		colorFormat: func(descriptor [8]uint32) (*colorFormat, error) {
			return cached(&b.drawing.formats, texture.FormatOf(descriptor), func() (*colorFormat, error) { return q.findColorFormat(descriptor) })
		},
	}
	if !d.Raster.Discard {
		p.planRaster()
		p.planSamples()
		p.planTests()
		p.planLateWrites()
		p.planColors()
		p.planPixel()
	}
	p.keys.fixed, p.keys.vertex, p.keys.pixel = unique.Make(p.fixed), unique.Make(p.vertex), unique.Make(p.pixel)
	b.drawing.plan = p.plan
	return p.plan
}

// planPixel keeps what does not matter out of the key, so that fewer modules are made.
func (p *planner) planPixel() {
	k, t, m := &p.pixel, &p.Tests, &p.Multisample
	k.Attributes = p.Attributes
	for i := range k.Attributes {
		if p.Raster.Shape != work.Points {
			k.Attributes[i].Sprite = [4]work.SpriteChannel{}
		}
	}
	p.vertex.Attributes = k.Attributes
	k.Samples, k.PerSample, k.AlwaysFront = m.Samples, p.fixed.perSample, p.Raster.Shape != work.Triangles
	k.PositionAt = k.Location(p.Raster.PositionAt)
	k.Flaws = p.abilities.flaws
	k.Early, k.TestedCoverage, k.TakesSampleMask = t.Early, t.TestedCoverage && t.Early, t.TakesSampleMask
	k.TakesDepth, k.TakesReference = t.TakesDepth && t.Depth.Exists(), t.TakesReference && t.Stencil.Exists()
	if k.AlphaToCoverage = m.AlphaToCoverage; k.AlphaToCoverage {
		k.Dither = m.Dither
	}
}
