package lift

import (
	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/arena"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

// format describes a float type.
type format struct {
	suffix        string
	bits          uint32
	one, infinity uint64
	omod          *builtin.Function
}

var (
	half   = &format{"f16", 16, 0x3c00, 0x7c00, softfloat.OutputModifier16Builtin}
	single = &format{"f32", 32, 0x3f80_0000, 0x7f80_0000, softfloat.OutputModifier32Builtin}
	double = &format{"f64", 64, 0x3ff << 52, 0x7ff << 52, softfloat.OutputModifier64Builtin}

	formats = [...]*format{half, single, double}
)

func (f *format) sign() uint64 { return 1 << (f.bits - 1) }

// formatOf returns nil for the types that are not floats.
func formatOf(t isa.Type) *format {
	return [isa.Mask + 1]*format{isa.F16: half, isa.F32: single, isa.F64: double}[t]
}

func isHalf(t isa.Type) bool { return t == isa.B16 || t == isa.F16 }

// scalar reads an operand of one or two registers, with no modifiers.
func (l *lifter) scalar(o isa.Operand) ir.Value {
	t := ir.I32
	if o.Dwords >= 2 {
		t = ir.I64
	}
	switch {
	case o.Dwords == 0:
		return l.Word(0)
	case o.Reg >= isa.V0 && t == ir.I64:
		return l.Pack(l.vgpr(o.Reg), l.vgpr(o.Reg+1))
	case o.Reg >= isa.V0:
		return l.vgpr(o.Reg)
	case o.Reg > isa.ExecHi:
		if bits, ok := l.in.Constant(o); ok {
			return l.Const(t, bits)
		}
		return l.special(o.Reg, t)
	case t == ir.I64:
		return l.getPair(o.Reg)
	}
	return l.get(o.Reg)
}

func (l *lifter) special(r isa.Reg, t ir.Type) ir.Value {
	const shared, private = uint64(work.SharedAperture) << 32, uint64(work.PrivateAperture) << 32
	flag := func(holds ir.Value) ir.Value { return l.Select(holds, l.Const(t, 1), l.Const(t, 0)) }
	switch r {
	case isa.SharedBase:
		return l.Const(t, shared)
	case isa.SharedLimit:
		return l.Const(t, shared|1<<32-1)
	case isa.PrivateBase:
		return l.Const(t, private)
	case isa.PrivateLimit:
		return l.Const(t, private|1<<32-1)
	case isa.VCCZ:
		return flag(l.Is(l.mask(isa.VCCLo), 0))
	case isa.ExecZ:
		return flag(l.Is(l.mask(isa.ExecLo), 0))
	case isa.SCC:
		return flag(l.get(isa.SCC))
	case isa.LDSDirect:
		return l.ldsDirect()
	case isa.POPSExitingWave:
		l.pollsOverlap()
		return l.Const(t, 0)
	}
	l.refuse("the operand %v is not supported", r)
	return l.Const(t, 0)
}

// words reads each register of an operand.
func (l *lifter) words(o isa.Operand) []ir.Value {
	words := l.newWords(int(o.Dwords))
	for i := range words {
		switch r := o.Reg + isa.Reg(i); {
		case o.Reg == isa.Null:
			words[i] = l.Word(0)
		case r >= isa.V0:
			words[i] = l.vgpr(r)
		default:
			words[i] = l.get(r)
		}
	}
	return words
}

// newWords returns a list to fill, which lasts as long as the function.
func (l *lifter) newWords(count int) []ir.Value { return arena.Room[ir.Value](l.Arena, count)[:count] }

// setWords writes each register of an operand.
func (l *lifter) setWords(o isa.Operand, words []ir.Value) {
	for i, word := range words[:min(len(words), int(o.Dwords))] {
		if r := o.Reg + isa.Reg(i); o.Reg >= isa.V0 {
			l.setVGPR(r, word)
		} else if o.Reg != isa.Null {
			l.set(r, word)
		}
	}
}

// halves returns the words of an I32 or I64.
func (l *lifter) halves(v ir.Value) []ir.Value {
	if l.Type(v) == ir.I32 {
		return []ir.Value{v}
	}
	return []ir.Value{l.Low(v), l.High(v)}
}

// joined is the inverse of halves.
func (l *lifter) joined(words []ir.Value) ir.Value {
	if len(words) == 1 {
		return words[0]
	}
	return l.Pack(words[0], words[1])
}

var parts = [...]struct{ start, width uint32 }{
	isa.Dword: {0, 32}, isa.Byte0: {0, 8}, isa.Byte1: {8, 8}, isa.Byte2: {16, 8}, isa.Byte3: {24, 8},
	isa.Word0: {0, 16}, isa.Word1: {16, 16},
}

// sources are a vector instruction's operands with their modifiers applied:
// a Bool for a mask, and an I32 with zeros above for 16 bits.
type sources [3]ir.Value

// sources also returns the lanes that the instruction writes.
func (l *lifter) sources() (s sources, lanes ir.Value) {
	lanes = l.exec()
	for i := range s {
		o := &l.in.Src[i]
		var v ir.Value
		switch {
		case o.Dwords == 0:
			continue
		case o.Type == isa.Mask:
			s[i] = l.laneCondition(l.scalar(*o))
			continue
		case (l.in.Extension == isa.DPP16 || l.in.Extension == isa.DPP8) && i == dppOperand(l.in):
			v, lanes = l.dpp(l.dppRegister(o.Reg))
		default:
			v = l.scalar(*o)
		}
		if o.Part != isa.Dword {
			v = l.partOf(v, *o)
		}
		if isHalf(o.Type) {
			v = l.halfOf(v, l.in.OpSel>>i&1 != 0)
		}
		if o.Abs || o.Neg {
			v = l.withSigns(v, o.Type, o.Abs, o.Neg)
		}
		s[i] = v
	}
	return s, lanes
}

// partOf applies an operand's SDWA selector.
func (l *lifter) partOf(v ir.Value, o isa.Operand) ir.Value {
	return l.field(v, parts[o.Part].start, parts[o.Part].width, o.Sext)
}

// laneCondition reads this lane's bit of a mask, for an active lane.
func (l *lifter) laneCondition(mask ir.Value) ir.Value {
	cond := l.LaneBit(mask)
	for i := range 2 {
		if l.Op(cond) == ir.And && l.Arg(cond, i) == l.exec() {
			return l.Arg(cond, 1-i)
		}
	}
	return cond
}

func (l *lifter) field(v ir.Value, start, width uint32, signed bool) ir.Value {
	if signed {
		return l.SignedBits(v, start, width)
	}
	return l.Bits(v, start, width)
}

func (l *lifter) halfOf(v ir.Value, high bool) ir.Value {
	if high {
		return l.Down(v, 16)
	}
	return l.Masked(v, 0xffff)
}

// packHalves takes the low 16 bits of each.
func (l *lifter) packHalves(low, high ir.Value) ir.Value {
	return l.Or(l.Masked(low, 0xffff), l.Up(high, 16))
}

// withHalf replaces one half of old with the low half of v.
func (l *lifter) withHalf(old, v ir.Value, high bool) ir.Value {
	if high {
		return l.packHalves(old, v)
	}
	return l.Or(l.Masked(old, 0xffff_0000), l.Masked(v, 0xffff))
}

// withSigns applies abs and neg, which touch the sign bit alone.
func (l *lifter) withSigns(v ir.Value, t isa.Type, abs, neg bool) ir.Value {
	sign := l.Type(v).SignBit()
	if isHalf(t) {
		sign = half.sign()
	} else if t == isa.PkF16 {
		sign = 0x8000_8000
	}
	if abs {
		v = l.Masked(v, ^sign)
	}
	if neg {
		v = l.Xor(v, l.Like(v, sign))
	}
	return v
}

func (l *lifter) isNaN(f *format, v ir.Value) ir.Value {
	return l.LtU(l.Like(v, f.infinity), l.Masked(v, f.sign()-1))
}

// finishFloat applies omod and clamp.
func (l *lifter) finishFloat(f *format, v ir.Value) ir.Value {
	if l.in.OMod != 0 {
		v = l.Call(f.omod, v, l.Word(uint32(l.in.OMod)), l.mode())
	}
	if !l.has(isa.Clamp) {
		return v
	}
	if f == single {
		return l.Call(softfloat.Clamp32Builtin, v, l.mode())
	}
	const dx10Clamp = 8
	zero := l.Like(v, 0)
	// Read as unsigned, the negative numbers and the NaNs lie above infinity.
	clamped := l.Select(l.LtU(l.Like(v, f.infinity), v), zero, l.Binary(ir.MinU, v, l.Like(v, f.one)))
	return l.Select(l.AndNot(l.isNaN(f, v), l.Bit(l.mode(), dx10Clamp)), v, clamped)
}

// result writes a vector instruction's destination in some lanes.
func (l *lifter) result(v, lanes ir.Value) {
	dst := l.in.Dst
	if f := formatOf(dst.Type); f != nil {
		v = l.finishFloat(f, v)
	}
	switch {
	case l.in.Extension == isa.SDWA:
		l.has(isa.Clamp) // SDWA has the bit for every opcode, but only sums and products saturate
		v = l.placePart(v, l.vgpr(dst.Reg))
	case isHalf(dst.Type):
		v = l.withHalf(l.vgpr(dst.Reg), v, l.in.OpSel&8 != 0)
	case l.Type(v) == ir.I64:
		l.setVGPRWhere(lanes, dst.Reg+1, l.High(v))
		v = l.Low(v)
	}
	l.setVGPRWhere(lanes, dst.Reg, v)
}

// placePart puts an SDWA result in its part of the destination.
func (l *lifter) placePart(v, old ir.Value) ir.Value {
	const signExtend, preserve = 1, 2
	dst, part := l.in.Dst, parts[l.in.Dst.Part]
	if isHalf(dst.Type) {
		v = l.Masked(v, 0xffff)
	}
	v = l.Up(l.field(v, 0, part.width, l.in.DstUnused == signExtend), part.start)
	if l.in.DstUnused == preserve {
		v = l.Or(v, l.Masked(old, ^((1<<part.width-1)<<part.start)))
	}
	return v
}

// maskResult writes a compare or a carry: zero in the lanes that are left out.
func (l *lifter) maskResult(r isa.Reg, cond, lanes ir.Value) {
	if r != isa.Null {
		l.setMask(r, l.Ballot(l.And(lanes, cond)))
	}
}

// formula computes a vector instruction's result.
type formula func(l *lifter, s sources) ir.Value

func defineVector(names string, f formula) {
	define(names, func(l *lifter) {
		s, lanes := l.sources()
		l.result(f(l, s), lanes)
	})
}

// binary is the formula of one IR operation.
func binaryOp(op ir.Op) formula {
	return func(l *lifter, s sources) ir.Value { return l.Binary(op, s[0], s[1]) }
}

// reversed is f with its first two operands exchanged, as in the *rev forms.
func reversed(f formula) formula {
	return func(l *lifter, s sources) ir.Value { return f(l, sources{s[1], s[0], s[2]}) }
}

// accumulating is f with the destination as its third operand.
func accumulating(f formula) formula {
	return func(l *lifter, s sources) ir.Value {
		s[2] = l.vgpr(l.in.Dst.Reg)
		return f(l, s)
	}
}
