package stage

import (
	"slices"
	"unsafe"

	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
	"github.com/wavelift/wavelift/internal/work"
)

// Fragment gives a pixel program the inputs and outputs of a fragment shader.
// Its push constants are a setup.Frame.
type Fragment struct {
	*Pixel
	Varyings Varyings
	// ReadsPosition: the program reads where in its pixel it runs.
	ReadsPosition bool

	// HelpersStore: it may store from helper lanes, which the host cannot.
	HelpersStore bool
	// ReadsOtherSamples: it runs for each sample, and may look at the coverage
	// of the others, which the host leaves out. Writing the module finds this.
	ReadsOtherSamples bool
	// NeedsIdleLanes: it is wrong without QuadWaves. Finish finds this.
	NeedsIdleLanes bool

	idleLanesVote, needsHelpers  bool
	crossesLanes, helpersMayStop bool
	centroidLost                 spv.ID // a condition: see moveToCentroid
	movesPosition                bool
	toCenter                     spv.ID                   // a variable: how the position changes from the sample to the centre
	centroids                    [maxLocations]spv.ID     // variables
	truncations                  [work.Outputs]truncation // those that End owes to exports

	exporter
}

// HasFindings reports whether writing the module showed that it cannot be used.
func (s *Fragment) HasFindings() bool {
	return s.ReadsOtherSamples || s.NeedsIdleLanes || s.exporter.HasFindings()
}

// pullWeight is the weight that an input of the pull model is 1/W times.
func pullWeight(in work.Input) work.Input {
	return work.Interpolation{At: work.AtCenter}.Weight(int(in - work.PullModel))
}

// scan notes the exports, and finds each input a varying. Terms come last,
// since those that get none can be read from the vertices' records.
func (s *Fragment) scan(f *ir.Func) {
	var terms []work.Input
	for v := range f.All {
		n := &f.Nodes[v]
		if n.Op == ir.Export {
			s.exported[n.Imm] = true
		}
		s.crossesLanes = s.crossesLanes || n.Op.CrossLane()
		if n.Op != ir.LaneInput {
			continue
		}
		in := work.Input(n.Imm)
		s.movesPosition = s.movesPosition || s.mustMove(in)
		if in == work.PullModel || in == work.PullModel+1 {
			in = pullWeight(in)
		}
		if _, _, class, ok := asInterpolated(in); ok {
			s.Varyings.add(in, class, maxLocations)
		} else if how, _, ok := in.Weight(); ok {
			s.Varyings.add(in, classOf(how), maxLocations)
		} else if _, _, _, ok := in.AttributeTerm(); ok {
			terms = append(terms, in)
		} else if in == work.Layer {
			s.Varyings.add(in, flatClass, maxLocations)
		}
		s.ReadsPosition = s.ReadsPosition || in >= work.PositionX && in <= work.PositionW
	}
	for _, l := range slices.Clone(s.Varyings.locations[:s.Varyings.count]) {
		byHost := l.class != flatClass && l.class.at() == work.AtSample && s.DividesAtCenter && !l.class.linear()
		if byHost || l.class.linear() && s.Varyings.timesW {
			s.Varyings.add(unitInputs+work.Input(l.class), l.class, maxLocations)
		}
	}
	if s.Varyings.count+(len(terms)+3)/4 > maxLocations {
		for in := sourceInputs; in < unitInputs; in++ {
			s.Varyings.add(in, flatClass, maxLocations)
		}
	}
	for _, in := range terms {
		s.Varyings.add(in, flatClass, maxLocations)
	}
}

// Model is the stage's execution model.
func (s *Fragment) Model() spv.ExecutionModel { return spv.ExecutionModelFragment }

// Begin starts the entry point.
func (s *Fragment) Begin(entry *spv.Function) {
	entry.Module.ExecutionMode(entry, spv.ExecutionModeOriginUpperLeft)
	if s.Early {
		entry.Module.ExecutionMode(entry, spv.ExecutionModeEarlyFragmentTests)
	}
	if s.TestedCoverage {
		entry.Module.Extension("SPV_KHR_post_depth_coverage")
		entry.Module.Capability(spv.CapabilitySampleMaskPostDepthCoverage)
		entry.Module.ExecutionMode(entry, spv.ExecutionModePostDepthCoverage)
	}
	if s.ReadsCentroid() {
		s.moveToCentroid(s.writeTo(entry))
	}
	if s.movesPosition {
		s.measureToCenter(s.writeTo(entry))
	}
	if s.Ordered {
		entry.Module.Extension("SPV_EXT_fragment_shader_interlock")
		entry.Module.Capability(spv.CapabilityFragmentShaderPixelInterlockEXT)
		entry.Module.ExecutionMode(entry, spv.ExecutionModePixelInterlockOrderedEXT)
		entry.Do(spv.OpBeginInvocationInterlockEXT)
	}
}

// Input returns a lane's input.
func (s *Fragment) Input(f *spv.Function, _ ir.Op, imm uint64) spv.ID {
	s.writeTo(f)
	return s.input(work.Input(imm))
}

func (s *Fragment) input(in work.Input) spv.ID {
	w, m := s.w, s.w.m
	if location, component, ok := s.Varyings.find(in); ok {
		return s.varying(location, component)
	}
	if n, channel, term, ok := in.AttributeTerm(); ok {
		return s.fetch(s.Attributes.channel(n, channel))[term]
	}
	number := func(condition spv.ID, yes, no uint32) spv.ID {
		return w.Op(spv.OpSelect, w.u32, condition, m.U32(yes), m.U32(no))
	}
	switch in {
	case work.Live:
		return number(w.input(spv.BuiltInHelperInvocation, w.boolean), 0, 1)
	case work.PositionX, work.PositionY:
		x := w.fragCoord(int(in - work.PositionX))
		if s.PerSample && s.PositionAt == work.AtCenter {
			x = w.Op(spv.OpFAdd, w.f32, w.Ext(spv.GLSLFloor, w.f32, x), m.F32(0.5))
		}
		return w.bits(x)
	case work.PositionZ:
		return w.bits(s.position(in))
	case work.PositionW:
		return w.bits(w.Op(spv.OpFDiv, w.f32, m.F32(1), s.position(in)))
	case work.PixelX, work.PixelY:
		return w.pixel(int(in - work.PixelX))
	case work.FrontFacing:
		if s.AlwaysFront {
			return m.U32(1)
		}
		return number(w.input(spv.BuiltInFrontFacing, w.boolean), 1, 0)
	case work.SampleID:
		if s.PerSample {
			return w.sampleID()
		}
	case work.Coverage, ownCoverage:
		s.ReadsOtherSamples = s.ReadsOtherSamples || s.PerSample && in == work.Coverage
		return s.coverage()
	case work.PullModel, work.PullModel + 1:
		return w.bits(w.Op(spv.OpFMul, w.f32, w.float(s.input(pullWeight(in))), s.position(in)))
	case work.PullModel + 2:
		return w.bits(s.position(in))
	}
	return m.U32(0)
}

func (s *Fragment) varying(location, component int) spv.ID {
	w, class := s.w, s.Varyings.locations[location].class
	value := w.part(class.component(w), s.loadVarying(location), component)
	if class == flatClass {
		return value
	}
	if unit, ok := s.unit(class); ok {
		value = w.Op(spv.OpFDiv, w.f32, value, unit)
	}
	return w.bits(value)
}

// unit returns what the varyings of a class must be divided by, if anything.
func (s *Fragment) unit(c class) (spv.ID, bool) {
	location, component, ok := s.Varyings.find(unitInputs + work.Input(c))
	if !ok {
		return 0, false
	}
	return s.w.part(s.w.f32, s.loadVarying(location), component), true
}

func (s *Fragment) loadVarying(location int) spv.ID {
	w, class := s.w, s.Varyings.locations[location].class
	vector, variable := w.m.Vector(class.component(w), 4), w.varyings(&s.Varyings, spv.StorageClassInput)[location]
	switch {
	case class == flatClass:
	case class.at() == work.AtCentroid:
		variable = s.atCentroid(location)
	case s.PerSample && class.at() == work.AtCenter: // the host may move it to the sample
		w.m.Capability(spv.CapabilityInterpolationFunction)
		return w.Ext(spv.GLSLInterpolateAtOffset, vector, variable, w.m.Null(w.m.Vector(w.f32, 2)))
	}
	return w.Op(spv.OpLoad, vector, variable)
}

// coverage applies the pipeline's sample mask, which a host may leave until later.
func (s *Fragment) coverage() spv.ID {
	w := s.w
	return w.with(spv.OpBitwiseAnd, w.part(w.u32, w.input(spv.BuiltInSampleMask, w.m.Array(w.u32, 1), spv.DecorationFlat), 0), uint32(s.SampleMask))
}

// fetch reads a channel's terms from the vertices' records.
func (s *Fragment) fetch(c setup.Channel) fields {
	var f setup.Frame
	var sources fields
	for in := sourceInputs; in < unitInputs; in++ {
		sources = append(sources, s.input(in))
	}
	return s.w.call(setup.TermsBuiltin, unknown(s.w.pushed(unsafe.Offsetof(f.Records), unsafe.Sizeof(f.Records))...),
		unknown(s.w.pushed(unsafe.Offsetof(f.ParameterBytes), 4)...), unknown(sources...), known(Words(&c)...))
}

// Exports reports whether the program exports any channel of a colour.
func (s *Fragment) Exports(color uint8) bool {
	return slices.Contains(s.exported[work.Color(int(color), 0):][:4], true)
}

// End hands the exports to the host. A discard waits until here, because the
// lane still serves its quad.
func (s *Fragment) End(entry *spv.Function, _ []spv.ID) {
	w := s.writeTo(entry)
	if s.Ordered {
		w.Do(spv.OpEndInvocationInterlockEXT)
	}
	w.varyings(&s.Varyings, spv.StorageClassInput) // even those that the optimiser has dropped
	s.Outputs.write(w, s.truncatedExport, func(out work.Output) bool { return s.truncations[out] == toHalf })
	s.endDepth()
	if s.TakesReference {
		w.writeStencil(w.with(spv.OpBitwiseAnd, s.exportOf(work.StencilValue), 0xff))
	}
	if s.TakesSampleMask || s.AlphaToCoverage {
		t := w.m.Array(w.u32, 1)
		w.output(spv.BuiltInSampleMask, t, w.Op(spv.OpCompositeConstruct, t, s.sampleMask()))
	}
	// A host launches helper invocations only for a shader with a derivative, and keeps
	// them only until its last. It writes depths late for a shader that may discard. A
	// discard on a derivative that never comes does both.
	if s.needsHelpers || s.WritesLate {
		const never = 0xffff_dead // a NaN
		w.killIf(w.Op(spv.OpIEqual, w.boolean, w.bits(w.Op(spv.OpDPdx, w.f32, w.fragCoord(0))), w.m.U32(never)))
	}
	// Most programs discard just their helpers, and RADV 25 and 26 lose live pixels to a discard on exactly those.
	if s.exported[work.Discarded] {
		w.killIf(w.both(w.isNonZero(s.exportOf(work.Discarded)), w.isNonZero(s.input(work.Live))))
	}
}

func (s *Fragment) endDepth() {
	w := s.w
	var depth spv.ID
	switch {
	case s.TakesDepth && s.exported[work.Depth]:
		depth = w.float(s.exportOf(work.Depth))
	case s.ClampsDepth:
		depth = w.fragCoord(depthAxis)
	default:
		return
	}
	if s.ClampsDepth {
		depth = w.Ext(spv.GLSLNClamp, w.f32, depth, w.m.F32(s.DepthRange[0]), w.m.F32(s.DepthRange[1]))
	}
	w.writeDepth(depth)
}

func (s *Fragment) sampleMask() spv.ID {
	w, mask := s.w, s.w.m.U32(1<<work.MaxSamples-1)
	if s.TakesSampleMask && s.exported[work.SampleMask] {
		mask = s.exportOf(work.SampleMask)
	}
	alpha := work.Color(0, 3)
	if s.HasCoverageAlpha {
		alpha = work.CoverageAlpha
	}
	if !s.AlphaToCoverage || !s.exported[alpha] {
		return mask
	}
	dither := known(uint32(s.Dither[0]), uint32(s.Dither[1]), uint32(s.Dither[2]), uint32(s.Dither[3]))
	covered := w.call(setup.AlphaCoverageBuiltin, unknown(s.exportOf(alpha), w.pixel(0), w.pixel(1)), known(s.Samples), dither)
	return w.Op(spv.OpBitwiseAnd, w.u32, mask, covered[0])
}
