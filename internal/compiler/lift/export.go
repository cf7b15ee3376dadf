package lift

import (
	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

// The targets of an export. Colours start at 0.
const (
	toDepth     = 8
	toNothing   = 9
	toPosition  = 12
	toPrimitive = 20
	toParameter = 32
)

func init() {
	define("exp", (*lifter).exportInstruction)
	define("s_sendmsg", (*lifter).sendMessage)
}

func (l *lifter) export(lanes ir.Value, to work.Output, v ir.Value) {
	if v != 0 {
		l.Value(ir.Export, ir.Void, uint64(to), lanes, v)
	}
}

func (l *lifter) allocate(counts ir.Value) { l.export(l.Is(l.Lane(), 0), work.GSAllocReq, counts) }

var overAllocated = ir.Problem{Hang: true, What: "GS_ALLOC_REQ asks for %d vertices or primitives, and the group's lanes cannot export them"}

func (l *lifter) requestAllocation(counts ir.Value) {
	most, lanes := l.Binary(ir.MaxU, l.Bits(counts, 0, 11), l.Bits(counts, 12, 11)), l.Mul(l.groupInput(work.WaveCount), l.Word(l.Wave))
	l.Stop(l.And(l.Is(l.Lane(), 0), l.LtU(lanes, most)), overAllocated, most)
	l.allocate(counts)
}

func (l *lifter) sendMessage() {
	const interrupt, geometry, geometryDone, orderedDone, allocationRequest = 1, 2, 3, 7, 9
	const operationAndStream = 0x330
	switch stage := l.state.Stage; {
	case l.state.Interrupts && l.in.Imm == interrupt:
		l.Stop(l.Truth(true), ir.Interrupt, l.get(isa.M0))
	case l.state.RingBytes != 0 && l.in.Imm&^operationAndStream == geometry:
		l.export(l.exec(), work.Message, l.Word(uint32(l.in.Imm)>>4))
	case stage == work.Primitive && l.state.RingBytes == 0 && l.in.Imm == allocationRequest:
		l.requestAllocation(l.get(isa.M0))
	case stage == work.Primitive && l.in.Imm == geometryDone, l.state.Ordered && l.in.Imm == orderedDone:
	default:
		l.refuse("message %#x from a %v program is not supported", l.in.Imm, stage)
	}
}

func (l *lifter) exportInstruction() {
	var values [4]ir.Value // 0 where a channel is off
	for i, o := range l.in.Src {
		if o.Dwords != 0 {
			values[i] = l.vgpr(o.Reg)
		}
	}
	stage, target := l.state.Stage, int(l.in.Imm)
	makesVertices := stage == work.Primitive && l.state.RingBytes == 0 || stage == work.Vertex
	switch {
	case stage == work.Pixel && target <= toNothing:
		l.exportPixel(target, values)
	case makesVertices && target == toNothing:
	case makesVertices && l.has(isa.Compressed):
		l.refuse("a compressed export from a %v program is not supported", stage)
	case makesVertices && target >= toParameter:
		for c, v := range values {
			l.export(l.exec(), work.Parameter(target-toParameter, c), v)
		}
	case makesVertices && target >= toPosition && target < toPrimitive:
		l.exportPosition(target-toPosition, values)
	case stage == work.Primitive && target == toPrimitive:
		l.export(l.exec(), work.PrimitiveExport, values[0])
		if payload := values[1]; l.state.Payload && payload != 0 {
			l.export(l.exec(), work.TargetLayer, l.Bits(payload, 17, 3))
			l.export(l.exec(), work.ViewportIndex, l.Bits(payload, 20, 4))
			l.exportRate(work.PrimitiveRate, payload, 28)
		}
	default:
		l.refuse("this export from a %v program is not supported", stage)
	}
}

// exportPosition counts only the vectors that are in use.
func (l *lifter) exportPosition(n int, values [4]ir.Value) {
	firsts := []work.Output{work.Position}
	for i, first := range [...]work.Output{work.PointSize, work.Distance, work.Distance + 4} {
		if l.state.Vectors[i] {
			firsts = append(firsts, first)
		}
	}
	switch {
	case n >= len(firsts):
	case firsts[n] == work.PointSize:
		l.export(l.exec(), work.PointSize, values[0])
		if l.state.VertexFlags && values[1] != 0 {
			l.export(l.exec(), work.EdgeFlag, l.Masked(values[1], 1))
		}
		l.exportRate(work.VertexRate, values[1], 2)
		if both := values[2]; both != 0 && !l.state.Payload {
			l.export(l.exec(), work.TargetLayer, l.Bits(both, 0, 13))
			l.export(l.exec(), work.ViewportIndex, l.Bits(both, 16, 4))
		}
	default:
		for c, v := range values {
			l.export(l.exec(), firsts[n]+work.Output(c), v)
		}
	}
}

var fineRate = ir.Problem{What: "exporting a shading rate of less than a pixel is not supported"}

// exportRate takes two signed bits for each axis.
func (l *lifter) exportRate(to work.Output, word ir.Value, start uint32) {
	if l.state.HasRates && word != 0 {
		rate := l.Bits(word, start, 4)
		l.Stop(l.And(l.exec(), l.NonZero(l.Masked(rate, 0b1010))), fineRate, rate)
		l.export(l.exec(), to, rate)
	}
}

func (l *lifter) exportPixel(target int, values [4]ir.Value) {
	if l.has(isa.ValidMask) {
		l.export(l.Truth(true), work.Discarded, l.Number(l.Not(l.exec())))
	}
	switch {
	case target == toNothing || l.in.DMask == 0:
	case target == toDepth:
		for c, v := range l.unpackExport(l.state.Depth, values) {
			l.export(l.exec(), work.Depth+work.Output(c), v)
		}
	default:
		format := l.state.Colors[target]
		values = l.unpackExport(format, values)
		if format == work.ExportR || format == work.ExportRG {
			values[3] = l.Word(uint32(single.one))
		}
		for c, v := range values {
			l.export(l.exec(), work.Color(target, c), v)
		}
	}
}

// unpackExport returns red, green, blue and alpha in 32 bits each.
func (l *lifter) unpackExport(format work.ExportFormat, words [4]ir.Value) (channels [4]ir.Value) {
	packed := format >= work.ExportHalves && format <= work.ExportSint16
	switch {
	case format == work.ExportNothing:
	case packed != l.has(isa.Compressed):
		l.refuse("an export whose compr does not match its format (%d) is not supported", format)
	case packed:
		for c := range channels {
			if words[c/2] != 0 { // either bit of the mask enables a pair
				channels[c] = l.widenExport(format, l.halfOf(words[c/2], c%2 == 1))
			}
		}
	case format == work.ExportRA:
		channels[0], channels[3] = words[0], words[1]
	case format == work.ExportRGBA:
		channels = words
	default:
		copy(channels[:format], words[:])
	}
	return channels
}

func (l *lifter) widenExport(format work.ExportFormat, v ir.Value) ir.Value {
	const unorm16, snorm16, selectX = 7, 8, 4
	decode := func(bufferFormat uint32) ir.Value {
		zero := l.Word(0)
		return l.CallAll(texture.DecodeElementBuiltin, l.Word(bufferFormat), l.Word(selectX), v, zero, zero, zero)[0]
	}
	switch format {
	case work.ExportHalves:
		return l.widenHalf(v)
	case work.ExportUnorm16:
		return decode(unorm16)
	case work.ExportSnorm16:
		return decode(snorm16)
	case work.ExportSint16:
		return l.SignedBits(v, 0, 16)
	}
	return v
}

// widenHalf keeps denormals, whatever the program's mode.
func (l *lifter) widenHalf(v ir.Value) ir.Value {
	return l.Call(softfloat.F16ToF32Builtin, v, l.Word(softfloat.DefaultMode))
}
