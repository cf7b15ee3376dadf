package lift

import (
	"slices"

	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

// launchers set the registers that a wave of each stage starts with. The rest
// start as zero.
var launchers = [...]func(*lifter){
	work.Compute:   (*lifter).launchCompute,
	work.Hull:      (*lifter).launchHull,
	work.Primitive: (*lifter).launchPrimitive,
	work.Vertex:    (*lifter).launchVertex,
	work.Pixel:     (*lifter).launchPixel,
}

func (l *lifter) launch() {
	launchers[l.state.Stage](l)
	l.set(modeRegister, l.Word(uint32(l.state.Mode)))
	if l.state.Probes == work.ProbeAll {
		l.probeWritten(observe.Launch)
	}
}

func (l *lifter) input(in work.Input) ir.Value { return l.Value(ir.LaneInput, ir.I32, uint64(in)) }

func (l *lifter) groupInput(in work.GroupInput) ir.Value {
	return l.Value(ir.WaveInput, ir.I32, uint64(in))
}

// setRun fills registers from the first on, and returns the next.
func (l *lifter) setRun(first isa.Reg, values ...ir.Value) isa.Reg {
	for i, v := range values {
		l.set(first+isa.Reg(i), v)
	}
	return first + isa.Reg(len(values))
}

// setUserData returns the register after them.
func (l *lifter) setUserData(first isa.Reg) isa.Reg {
	for i := range l.state.UserSGPRs {
		if argument := slices.Index(l.state.ArgumentSGPRs[:], uint8(i+1)); argument >= 0 {
			first = l.setRun(first, l.groupInput(work.DrawArgument+work.GroupInput(argument)))
		} else if l.state.FixedSGPRs>>i&1 != 0 {
			first = l.setRun(first, l.Word(l.state.Fixed[i]))
		} else {
			first = l.setRun(first, l.Value(ir.UserData, ir.I32, uint64(i)))
		}
	}
	return first
}

func (l *lifter) setScratchOffset(r isa.Reg) {
	if l.state.ScratchOffset {
		l.set(r, l.Word(0))
	}
}

// launchMerged starts a program that is two stages in one. It finds in s3 how
// many of this wave's lanes each of the two has, and sets EXEC itself.
func (l *lifter) launchMerged(s2, s4 ir.Value) {
	wave := l.waveIndex()
	before := l.Mul(wave, l.Word(l.Wave))
	share := func(count work.GroupInput) ir.Value {
		rest := l.Sub(l.Binary(ir.MaxU, l.groupInput(count), before), before)
		return l.Binary(ir.MinU, rest, l.Word(l.Wave))
	}
	lanes := l.Or(share(work.VertexCount), l.Up(share(work.PrimitiveCount), 8))
	waves := l.Or(l.Up(wave, 24), l.Up(l.groupInput(work.WaveCount), 28))
	given := func(word uint64) ir.Value { return l.Value(ir.UserData, ir.I32, word) }
	l.setRun(isa.S0, given(work.TableData), given(work.TableData+1), s2, l.Or(lanes, waves), s4, l.Word(0),
		given(work.SecondHalfData), given(work.SecondHalfData+1))
	l.setUserData(isa.S0 + 8)
	l.setMask(isa.ExecLo, l.Ballot(l.Truth(true)))
}

func (l *lifter) launchHull() {
	l.launchMerged(l.groupInput(work.PatchOffset), l.groupInput(work.FactorOffset))
	inGroup := l.Add(l.Mul(l.waveIndex(), l.Word(l.Wave)), l.Lane())
	l.setRun(isa.V0, l.input(work.PatchID), l.Or(l.input(work.PatchInGroup), l.Up(l.input(work.Invocation), 8)),
		l.input(work.VertexID), inGroup, l.Word(0), l.input(work.InstanceID))
}

func (l *lifter) launchPrimitive() {
	vertices, primitives := l.groupInput(work.VertexCount), l.groupInput(work.PrimitiveCount)
	if s := l.state; s.EmittedVertices != 0 { // a geometry program is told how many it may make
		vertices, primitives = l.Mul(primitives, l.Word(s.EmittedVertices)), l.Mul(primitives, l.Word(s.EmittedPrimitives))
	}
	s2 := l.Or(l.Up(vertices, 12), l.Up(primitives, 22))
	if l.state.Numbered {
		s2 = l.Or(s2, l.groupInput(work.RingOffset))
	} else if l.state.RingBytes != 0 {
		s2 = l.Add(l.groupInput(work.RingOffset), l.Mul(l.waveIndex(), l.Word(l.state.RingBytes)))
	}
	l.launchMerged(s2, l.groupInput(work.PatchOffset))
	pair := func(first work.Input) ir.Value {
		indices := l.Or(l.input(work.VertexIndex+first), l.Up(l.input(work.VertexIndex+first+1), 16))
		return l.Mul(indices, l.Word(l.state.VertexStride))
	}
	next := l.setRun(isa.V0, pair(0), pair(2), l.input(work.PrimitiveID), l.Or(l.input(work.Invocation), l.Up(l.edgeFlags(), 8)), pair(4))
	l.setRun(next, l.vertexInputs(l.Word(0))...)
	if l.state.Passthrough {
		l.set(isa.V0, l.primitiveExport())
	}
}

func (l *lifter) launchVertex() {
	next := l.setUserData(isa.S0)
	if l.state.Streams { // the second word is the first lane's place, beyond the offsets
		next = l.setRun(next, l.groupInput(work.StreamControl), l.Word(0))
	}
	for i := range work.GroupInput(work.MaxStreams) {
		if l.state.StreamBuffers>>i&1 != 0 {
			next = l.setRun(next, l.groupInput(work.StreamOffset+i))
		}
	}
	if l.state.Tessellated {
		next = l.setRun(next, l.groupInput(work.PatchOffset))
	}
	l.setScratchOffset(next)
	l.setRun(isa.V0, l.vertexInputs(l.input(work.PrimitiveID))...)

	vertices, primitives := l.groupInput(work.VertexCount), l.groupInput(work.PrimitiveCount)
	l.allocate(l.Or(vertices, l.Up(primitives, 12)))
	l.export(l.LtU(l.Lane(), primitives), work.PrimitiveExport, l.primitiveExport())
	l.setMask(isa.ExecLo, l.Ballot(l.LtU(l.Lane(), vertices)))
}

// vertexInputs are the four registers that tell a lane its vertex.
func (l *lifter) vertexInputs(third ir.Value) []ir.Value {
	if l.state.Tessellated {
		return []ir.Value{l.input(work.DomainU), l.input(work.DomainV), l.input(work.PatchInGroup), l.input(work.PatchID)}
	}
	return []ir.Value{l.input(work.VertexID), l.Word(0), third, l.input(work.InstanceID)}
}

// primitiveExport is the lane's primitive, in the form in which it is exported.
func (l *lifter) primitiveExport() ir.Value {
	word := l.Word(0)
	for i := range uint32(3) {
		index := l.Or(l.input(work.VertexIndex+work.Input(i)), l.Up(l.Bits(l.edgeFlags(), i, 1), work.FlagShift))
		word = l.Or(word, l.Up(index, i*work.VertexIndexShift))
	}
	return word
}

// edgeFlags has a bit for each edge of the lane's triangle that is to be drawn.
func (l *lifter) edgeFlags() ir.Value {
	if !l.state.EdgeFlags {
		return l.Word(0)
	}
	return l.Xor(l.input(work.InnerEdges), l.Word(7))
}

func (l *lifter) launchPixel() {
	// The word for M0 says where in LDS the attributes are. Here they are inputs.
	scalar := l.setRun(l.setUserData(isa.S0), l.Word(0))
	for range l.state.Collisions { // a wave starts once those that it overlaps have ended
		scalar = l.setRun(scalar, l.Word(0))
	}
	if l.state.LoadsRotation { // we never rotate a triangle
		scalar = l.setRun(scalar, l.Word(0))
	}
	l.setScratchOffset(scalar)
	next := isa.V0
	for in := work.PixelInputs(1); in != 0; in <<= 1 {
		if l.state.Placed&in == 0 {
			continue
		}
		values := l.pixelInput(in)
		if l.state.Loaded&in != 0 {
			l.setRun(next, values...)
		}
		next += isa.Reg(len(values))
	}
	l.setMask(isa.ExecLo, l.Ballot(l.NonZero(l.input(work.Live))))
}

var interpolations = map[work.PixelInputs]work.Interpolation{
	work.HasPerspectiveSample:   {At: work.AtSample},
	work.HasPerspectiveCenter:   {At: work.AtCenter},
	work.HasPerspectiveCentroid: {At: work.AtCentroid},
	work.HasLinearSample:        {At: work.AtSample, Linear: true},
	work.HasLinearCenter:        {At: work.AtCenter, Linear: true},
	work.HasLinearCentroid:      {At: work.AtCentroid, Linear: true},
}

func (l *lifter) pixelInput(in work.PixelInputs) []ir.Value {
	if i, ok := interpolations[in]; ok {
		return []ir.Value{l.input(i.Weight(0)), l.input(i.Weight(1))}
	}
	v := l.Word(0)
	switch in {
	case work.HasPullModel:
		return []ir.Value{l.input(work.PullModel), l.input(work.PullModel + 1), l.input(work.PullModel + 2)}
	case work.HasStipple:
		v = l.input(work.Stipple)
	case work.HasX:
		v = l.position(work.PositionX, work.PixelX)
	case work.HasY:
		v = l.position(work.PositionY, work.PixelY)
	case work.HasZ:
		v = l.input(work.PositionZ)
	case work.HasW:
		v = l.input(work.PositionW)
	case work.HasFace:
		v = l.input(work.FrontFacing)
		if !l.state.IntegerFace {
			v = l.Select(l.NonZero(v), l.Word(uint32(single.one)), l.Word(uint32(single.one|single.sign())))
		}
	case work.HasAncillary:
		v = l.Or(l.Up(l.input(work.SampleID), 8), l.Up(l.input(work.Layer), 16))
		if l.state.Coarse || l.state.HasRates {
			v = l.Or(v, l.Up(l.Masked(l.input(work.ShadingRate), 15), 2))
		}
	case work.HasCoverage:
		v = l.input(work.Coverage)
		if l.state.OneSample {
			v = l.Select(l.NonZero(v), l.Word(1), l.Word(0))
		}
	case work.HasPixel:
		v = l.Or(l.input(work.PixelX), l.Up(l.input(work.PixelY), 16))
	}
	return []ir.Value{v}
}

// position is a pixel's x or y, as a float.
func (l *lifter) position(within, pixel work.Input) ir.Value {
	if l.state.AtCorner {
		return l.Call(softfloat.U32ToF32Builtin, l.input(pixel), l.mode())
	}
	return l.input(within)
}
