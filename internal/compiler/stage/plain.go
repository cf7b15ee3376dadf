package stage

import (
	"errors"
	"fmt"
	"slices"

	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
	"github.com/wavelift/wavelift/internal/work"
)

// The plain stages are for other people's pipelines. They have no push
// constants, leave all fixed functions to the host, and meet each other with
// attribute n at location n: a vec4, or a flat uvec4.

// Plain is a compiler.Variant for one of a draw's programs.
type Plain struct {
	Draw  *work.Draw
	Pixel bool // otherwise the vertex program

	// QuadWaves is for a second attempt: see NeedsQuadWaves.
	QuadWaves bool

	stage *exporter
	pixel *Fragment
}

// NotPlain says why a program has no plain form.
type NotPlain struct{ error }

// Adapt fails with a NotPlain.
func (p *Plain) Adapt(f *ir.Func, _ *work.Dispatch) (Adapted, error) {
	adapt := p.vertex
	if p.Pixel {
		adapt = p.fragment
	}
	adapted, stage, err := adapt(f)
	if err != nil {
		return Adapted{}, NotPlain{err}
	}
	return Adapted{Func: adapted, Stage: stage}, nil
}

// Err is what went wrong while the module was written.
func (p *Plain) Err() error { return p.stage.Err() }

// NeedsQuadWaves reports whether the module must be made again, with QuadWaves.
func (p *Plain) NeedsQuadWaves() bool { return p.pixel != nil && p.pixel.NeedsIdleLanes }

// Attributes are those that pass between the two stages.
func (p *Plain) Attributes() []work.Attribute {
	return p.Draw.Attributes[:p.Draw.Pixel.State.Attributes]
}

func (p *Plain) checkAttributes() error {
	for n, a := range p.Attributes() {
		if n >= maxInterpolatedLocations || a.Source == work.Explicit || a.Source == work.Halves || a.Source == work.PerPrimitive || a.Sprite != [4]work.SpriteChannel{} {
			return fmt.Errorf("attribute %d is per vertex, per primitive, 16-bit, a point's coordinate, or past the first %d", n, maxInterpolatedLocations)
		}
	}
	return nil
}

type plainVertex struct {
	*Vertex
	attributes []work.Attribute
}

func (p *Plain) vertex(f *ir.Func) (*ir.Func, spirv.Stage, error) {
	f, v := new(Raster).AsVertex(withoutUnreadParameters(f, p.Attributes()))
	if v == nil || p.Draw.Assembly.Geometry || p.Draw.Assembly.Topology == work.Patches || p.Draw.StreamOut != nil {
		return nil, nil, errors.New("it does more than compute one vertex in each lane")
	}
	if v.exported[work.PointSize] || v.exported[work.TargetLayer] || v.exported[work.ViewportIndex] ||
		slices.Contains(v.exported[work.Distance:][:work.MaxDistances], true) {
		return nil, nil, errors.New("it exports a point size, layer, viewport or distance")
	}
	p.stage = &v.exporter
	return f, plainVertex{v, p.Attributes()}, p.checkAttributes()
}

func (s plainVertex) Input(f *spv.Function, _ ir.Op, imm uint64) spv.ID {
	w := s.writeTo(f)
	if work.Input(imm) == work.InstanceID {
		return w.input(spv.BuiltInInstanceIndex, w.u32)
	}
	return w.input(spv.BuiltInVertexIndex, w.u32)
}

func (s plainVertex) End(entry *spv.Function, _ []spv.ID) {
	w := s.writeTo(entry)
	four := func(first work.Output) []spv.ID {
		return []spv.ID{s.exportOf(first), s.exportOf(first + 1), s.exportOf(first + 2), s.exportOf(first + 3)}
	}
	w.output(spv.BuiltInPosition, w.m.Vector(w.f32, 4), w.vector(w.f32, four(work.Position)...))
	for n, a := range s.attributes {
		t, words := w.f32, four(work.Parameter(int(a.Parameter), 0))
		if a.Source == work.Flat {
			t = w.u32
		}
		for i := 0; a.Source == work.Constant && i < len(words); i++ {
			words[i] = w.m.U32(a.Value[i])
		}
		variable := w.m.Global(spv.StorageClassOutput, w.m.Vector(t, 4))
		w.m.Decorate(variable, spv.DecorationLocation, uint32(n))
		w.Do(spv.OpStore, variable, w.vector(t, words...))
	}
}

// Colors are the fragment shader's outputs, by location.
func (p *Plain) Colors() (colors []Output) {
	for i, format := range p.Draw.Pixel.State.Colors {
		out := Output{Export: uint8(i), Format: ColorFormat{Number: texture.Float}, Factors: [2]work.Factor{work.One, work.One}}
		switch format {
		case 0:
			continue
		case work.ExportUint16:
			out.Format.Number = texture.Uint
		case work.ExportSint16:
			out.Format.Number = texture.Sint
		}
		for c := range out.Format.Channels {
			out.Format.Channels[c] = ColorChannel{Guest: uint8(c), Width: 32}
		}
		colors = append(colors, out)
	}
	return colors
}

func (p *Plain) fragment(f *ir.Func) (*ir.Func, spirv.Stage, error) {
	t := &p.Draw.Tests
	pixel := &Pixel{Attributes: p.Draw.Attributes, Samples: 1, SampleMask: 1<<work.MaxSamples - 1, QuadWaves: p.QuadWaves, Quirks: Quirks{HelpersCannotLoad: true},
		Early: t.Early, TakesDepth: t.TakesDepth, TakesReference: t.TakesReference, TakesSampleMask: t.TakesSampleMask}
	pixel.Count = copy(pixel.Colors[:], p.Colors())
	if err := p.checkAttributes(); err != nil {
		return nil, nil, err
	}
	f, stage := pixel.AsFragment(f)
	p.stage, p.pixel = &stage.exporter, stage
	if stage.HelpersStore {
		return nil, nil, errors.New("it stores from helper lanes")
	}
	return f, stage, p.assignLocations(&stage.Varyings)
}

// assignLocations gives each attribute the location of its number.
func (p *Plain) assignLocations(v *Varyings) error {
	const unread = sourceInputs // no plain stage has this input
	packed, attributes := *v, p.Attributes()
	*v = Varyings{count: len(attributes)}
	for n, a := range attributes {
		if a.Source == work.Flat {
			v.locations[n].class = flatClass
		}
	}
	for _, l := range packed.locations[:packed.count] {
		for _, in := range l.inputs[:l.count] {
			n, channel, c, ok := asInterpolated(in)
			if !ok {
				var term work.Term
				n, channel, term, ok = in.AttributeTerm()
				c, ok = flatClass, ok && term == work.P0
			}
			if !ok || n >= len(attributes) || (c == flatClass) != (attributes[n].Source == work.Flat) || v.locations[n].count > 0 && v.locations[n].class != c {
				return errors.New("it reads barycentrics, a layer, or an attribute other than by one plain interpolation")
			}
			to := &v.locations[n]
			if to.count == 0 {
				to.class, to.count, to.inputs = c, 4, [4]work.Input{unread, unread, unread, unread}
			}
			to.inputs[channel] = in
		}
	}
	return nil
}
