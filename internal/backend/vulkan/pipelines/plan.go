package pipelines

import (
	"fmt"
	"image"
	"slices"
	"unique"

	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/builtin/setup"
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
	Reads           work.PixelInputs // which of its z and w the pixel program does
}

const hasW = work.HasW | work.HasPullModel

func readsOf(d *work.Draw) work.PixelInputs {
	if !d.Shaded {
		return 0
	}
	return d.Pixel.State.Loaded & (work.HasZ | hasW)
}

func (s *drawState) readsDepth() bool { return s.Reads&work.HasZ != 0 }

// Fits reports whether a draw has the plan's state.
func (s *drawState) Fits(d *work.Draw) bool {
	return s.Shaded == d.Shaded && s.Resolve == d.Resolve && s.Reads == readsOf(d) && s.Tests == d.Tests && s.Raster == d.Raster &&
		s.Colors == d.Colors && s.Multisample == d.Multisample && s.Attributes == d.Attributes
}

// Plan is how the host carries out a draw's fixed functions. It is never changed.
type Plan struct {
	drawState
	Refusals []string // what the host cannot do; then the rest is incomplete

	Area             image.Rectangle // all that may be covered
	Attachments      []Attachment
	Source           *ColorFormat // of a resolve
	WritesStencil    bool
	MayMakeNaNs      bool // in some attachment
	HostVertsPerPrim uint32
	Dynamic          DynamicState
	Frame            setup.Frame // but for its addresses, and what follows from programs and targets
	Table            []uint32    // for Frame.Table, if the shaders read that

	Fixed  unique.Handle[FixedState]
	Vertex unique.Handle[stage.Raster] // but for its varyings
	Pixel  unique.Handle[stage.Pixel]
}

// DrawsLike reports whether two plans may change the same area of the same planes.
func (p *Plan) DrawsLike(other *Plan) bool {
	t, u := &p.Tests, &other.Tests
	return p == other || p.Area == other.Area && !p.Resolve && !other.Resolve && p.WritesStencil == other.WritesStencil &&
		t.WritesDepth == u.WritesDepth && t.Depth == u.Depth && t.Stencil == u.Stencil &&
		slices.EqualFunc(p.Attachments, other.Attachments, func(a, b Attachment) bool {
			return a.Format == b.Format && p.Colors[a.Index].Surface == other.Colors[b.Index].Surface
		})
}

// OnlyBlends reports whether the draw writes something, and only by blending.
func (p *Plan) OnlyBlends() bool {
	return len(p.Attachments) > 0 && !p.Tests.WritesDepth && !p.WritesStencil &&
		!slices.ContainsFunc(p.Attachments, func(a Attachment) bool { return !p.Colors[a.Index].Blended })
}

// Attachment is a colour target that is written.
type Attachment struct {
	Index  int // in the draw's Colors
	Format *ColorFormat
	// MayMakeNaNs: its blend is right only if all floats are finite. See device.Quirks.BlendsToNaNs.
	MayMakeNaNs bool
}

// planner makes a plan.
type planner struct {
	*Plan
	device  *device.Device
	formats *Formats

	fixed  FixedState
	vertex stage.Raster
	pixel  stage.Pixel

	bounds      image.Rectangle // of the targets
	mappings    []setup.Viewport
	biased      bool       // by the host or by the vertex shader
	depthOffset float32    // a part of the bias that the viewport adds
	constant    [4]float32 // as the guest has it
	hasConstant bool
}

func (p *planner) refuse(format string, args ...any) {
	if what := fmt.Sprintf(format, args...); !slices.Contains(p.Refusals, what) {
		p.Refusals = append(p.Refusals, what)
	}
}

// NewPlan plans a draw.
func NewPlan(formats *Formats, d *work.Draw) *Plan {
	p := planner{device: formats.device, formats: formats, bounds: d.Bounds(),
		Plan: &Plan{drawState: drawState{d.Raster, d.Multisample, d.Attributes, d.Tests, d.Colors, d.Shaded, d.Resolve, readsOf(d)}}}
	if !d.Raster.Discard {
		p.planRaster()
		p.planSamples()
		p.planTests()
		p.planLateWrites()
		p.planColors()
		p.planPixel()
	}
	p.Fixed, p.Vertex, p.Pixel = unique.Make(p.fixed), unique.Make(p.vertex), unique.Make(p.pixel)
	return p.Plan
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
	k.SampleMask = m.Masks[0]
	for i, sample := range m.Centroid[:m.Samples] {
		k.Centroids[i] = stage.Centroid{Sample: sample, Offset: m.Offsets[0][sample]}
	}
	k.Quirks = p.device.Quirks.Quirks
	k.Early, k.TestedCoverage, k.TakesSampleMask = t.Early && !k.ClampsDepth, t.TestedCoverage && t.Early, t.TakesSampleMask
	k.TakesDepth, k.TakesReference = t.TakesDepth && t.Depth.Exists(), t.TakesReference && t.Stencil.Exists()
	k.AlphaToCoverage = m.AlphaToCoverage
	if k.AlphaToCoverage {
		k.Dither, k.HasCoverageAlpha = m.Dither, m.HasCoverageAlpha
	}
}
