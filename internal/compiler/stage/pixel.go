package stage

import (
	"slices"

	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/work"
)

// Pixel is what shapes a fragment shader, apart from its program. It is comparable.
type Pixel struct {
	Attributes Attributes
	Outputs
	Quirks

	Samples     uint32
	PerSample   bool // it runs for each sample, not for each pixel
	PositionAt  work.Location
	AlwaysFront bool  // the host's triangles stand for another shape
	SampleMask  uint8 // the samples that can be covered
	Centroids   [work.MaxSamples]Centroid
	// QuadWaves: each quad is a wave of its own, at many times the work.
	QuadWaves bool
	// Ordered: the whole program is one critical section of its pixel.
	Ordered bool

	WritesLate                                  bool // the host must not write depths before the shader
	TestedCoverage                              bool
	Early                                       bool
	TakesDepth, TakesReference, TakesSampleMask bool
	AlphaToCoverage, HasCoverageAlpha           bool
	Dither                                      [4]uint8

	// ClampsDepth: the shader writes its depth, clamped to DepthRange, since the host does not clamp.
	ClampsDepth bool
	DepthRange  [2]float32
}

// Quirks are a host's, which its fragment shaders make up for.
type Quirks struct {
	// Helper invocations get zeros for what they load by address.
	HelpersCannotLoad bool
	// A varying at a sample is divided by the 1/w of the centre.
	DividesAtCenter bool
	// The position of a sample has the 1/w of the centre.
	ReciprocalAtCenter bool
	// The clipper can make anything of a varying that has no perspective: see Varyings.timesW.
	SpoilsLinear bool
	// Interpolation at a given sample is wrong.
	WrongAtSample bool
}

// The locations that interpolated attributes may take, which leaves enough for
// the weights of every class and for the sources of terms that find no room.
const maxInterpolatedLocations = maxLocations - int(flatClass) - 2

// AsFragment rewrites a pixel program so that the host interpolates what it
// can, and returns the stage that makes a fragment shader of it.
func (p *Pixel) AsFragment(f *ir.Func) (*ir.Func, *Fragment) {
	rewritten, stage := p.asFragment(f, channelSet{})
	if twice := interpolatedBothWays(rewritten); twice != (channelSet{}) {
		rewritten, stage = p.asFragment(f, twice)
	}
	stage.scan(rewritten)
	return rewritten, stage
}

// channelSet has a bit for each channel of each attribute.
type channelSet [work.MaxParameters]uint8

func (p *Pixel) asFragment(f *ir.Func, byShader channelSet) (*ir.Func, *Fragment) {
	stage := &Fragment{Pixel: p, idleLanesVote: idleLanesVote(f)}
	r := &asFragment{Rewriter: ir.NewRewriter(f), Fragment: stage, liveness: findLiveness(f), byShader: byShader}
	r.Visit, stage.Varyings.timesW = r.visit, p.SpoilsLinear
	return withoutHelpers(ir.Simplify(r.Run())), stage
}

// interpolatedBothWays finds the channels that the host interpolates, and the shader too, as for
// interpolateAtOffset. Their last bits would differ where the guest's are the same.
func interpolatedBothWays(f *ir.Func) (both channelSet) {
	var byHost channelSet
	for v := range f.All {
		if f.Op(v) != ir.LaneInput {
			continue
		}
		in := work.Input(f.Nodes[v].Imm)
		if n, channel, _, ok := asInterpolated(in); ok {
			byHost[n] |= 1 << channel
		} else if n, channel, term, ok := in.AttributeTerm(); ok && term != work.P0 {
			both[n] |= 1 << channel
		}
	}
	for n := range both {
		both[n] &= byHost[n]
	}
	return both
}

// withoutHelpers takes every lane to be live, if all that a helper could do is
// export, which the host drops. The shader then need not discard.
func withoutHelpers(f *ir.Func) *ir.Func {
	if f.Some(func(v ir.Value) bool { op := f.Op(v); return op.CrossLane() || op.Predicated() && op != ir.Export }) {
		return f
	}
	r := ir.NewRewriter(f)
	r.Visit = func(v ir.Value, args []ir.Value) ir.Value {
		if n := &f.Nodes[v]; n.Op == ir.LaneInput && work.Input(n.Imm) == work.Live {
			return r.Word(1)
		}
		return r.Copy(v, args)
	}
	return ir.Simplify(r.Run())
}

type asFragment struct {
	*ir.Rewriter
	*Fragment
	interpolated Varyings
	byShader     channelSet // those that the host may not interpolate
	liveness     []liveness // by old value
}

func (r *asFragment) laneInput(in work.Input) ir.Value {
	return r.Value(ir.LaneInput, ir.I32, uint64(in))
}

func (r *asFragment) visit(v ir.Value, args []ir.Value) ir.Value {
	n := &r.Old.Nodes[v]
	if n.Op.Predicated() && n.Op != ir.Export && r.liveness[r.Old.Arg(v, 0)]&asLanes == 0 && slices.ContainsFunc(r.Old.Args(v), r.Old.Divergent) {
		r.helpersMayStop = true
	}
	switch {
	case n.Op == ir.LaneInput:
		if how, axis, ok := work.Input(n.Imm).Weight(); ok {
			how.At = r.Location(how.At)
			return r.laneInput(how.Weight(axis))
		}
	case n.Op == ir.Call && r.Old.Callee(v) == softfloat.FMA32Builtin:
		return r.interpolation(r.Copy(v, args))
	case n.Op == ir.Call && r.Old.Callee(v) == softfloat.F16ToF32Builtin:
		return r.throughHalf(r.Copy(v, args))
	case n.Op == ir.Export:
		return r.Copy(v, []ir.Value{args[0], r.deferTruncation(work.Output(n.Imm), args[1])})
	case n.Op == ir.And && r.PerSample:
		return r.ownCoverage(r.Copy(v, args))
	case n.Op == ir.LaneBit && r.isLiveQuads(args[0]):
		if r.QuadWaves {
			return r.LtU(r.Lane(), r.Word(4))
		}
		return r.Truth(true) // a host makes invocations for whole quads, and only for those that it needs
	case writesMemory(r.Old, v) && r.liveness[r.Old.Arg(v, 0)]&asLanes == 0:
		if storeFromAnyLane(&r.Builder, n, slices.Clone(args)) {
			return 0
		}
		r.HelpersStore = true
	}
	return r.Copy(v, args)
}

// Location returns the plainest name that a place has in this draw.
func (p *Pixel) Location(at work.Location) work.Location {
	switch {
	case p.PerSample && at != work.AtCenter:
		return work.AtSample
	case p.Samples == 1 || at == work.AtSample:
		return work.AtCenter
	}
	return at
}

// interpolation returns a varying in place of an FMA that ends an interpolation.
func (r *asFragment) interpolation(second ir.Value) ir.Value {
	// The operands were written under EXEC, so the match holds only under it.
	w := underExec{Func: r.Func}
	isFMA := func(v ir.Value) bool { return r.Op(v) == ir.Call && r.Callee(v) == softfloat.FMA32Builtin }
	inputOf := func(v ir.Value) work.Input {
		v = w.written(v)
		if r.Op(v) == ir.LaneInput && r.Nodes[v].Imm < uint64(work.Inputs) {
			return work.Input(r.Nodes[v].Imm)
		}
		return work.Live
	}
	if !isFMA(second) {
		return second
	}
	n, channel, term, ok := inputOf(r.Arg(second, 0)).AttributeTerm()
	if !ok || term != work.P20 {
		return second
	}
	how, axis, ok := inputOf(r.Arg(second, 1)).Weight()
	first := w.written(r.Arg(second, 2))
	if !ok || axis != 1 || !isFMA(first) ||
		inputOf(r.Arg(first, 0)) != work.AttributeTerm(n, channel, work.P10) ||
		inputOf(r.Arg(first, 1)) != how.Weight(0) ||
		inputOf(r.Arg(first, 2)) != work.AttributeTerm(n, channel, work.P0) {
		return second
	}
	var value ir.Value
	switch a, in := &r.Attributes, interpolated(n, channel, classOf(how)); {
	case a.isFlat(n, channel): // the other terms are 0, so the weights do not matter
		value = r.Call(softfloat.Add32Builtin, r.laneInput(work.AttributeTerm(n, channel, work.P0)), r.Word(0), r.Arg(second, 3))
	case a[n].Source == work.Smooth && r.byShader[n]>>channel&1 == 0 && r.interpolated.add(in, classOf(how), maxInterpolatedLocations):
		value = r.laneInput(in)
	default:
		return second
	}
	return w.orElse(&r.Builder, value, second)
}

// isLiveQuads reports whether a mask is what s_wqm makes of the first EXEC.
func (r *asFragment) isLiveQuads(mask ir.Value) bool {
	if r.Op(mask) != ir.Mul {
		return false
	}
	live := r.Ballot(r.NonZero(r.laneInput(work.Live)))
	pairs := r.Or(live, r.Down(live, 1))
	return mask == r.Mul(r.Masked(r.Or(pairs, r.Down(pairs, 2)), 0x1111_1111_1111_1111), r.Like(live, 0xf))
}
