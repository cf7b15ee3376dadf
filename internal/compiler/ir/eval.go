package ir

import (
	"math"
	"math/bits"
)

// Eval computes an Evaluable operation for each element of d, from the same
// elements of its arguments. t is the type of the first argument. Constant
// folding, preambles and the CPU back end all use it.
func Eval(op Op, t Type, imm uint64, d, a, b, c []uint64) {
	a = a[:len(d)]
	switch ops[op].arity {
	case 1:
		evalUnary(op, t, imm, d, a)
	case 2:
		evalBinary(op, t, d, a, b)
	default:
		evalTernary(op, t, imm, d, a, b, c)
	}
}

// EvalOne is Eval for one set of arguments.
func EvalOne(op Op, t Type, imm uint64, in []uint64) uint64 {
	var lanes [4]uint64
	copy(lanes[:3], in)
	Eval(op, t, imm, lanes[3:], lanes[:1], lanes[1:2], lanes[2:3])
	return lanes[3]
}

func each(d, a []uint64, f func(x uint64) uint64) {
	a = a[:len(d)]
	for i := range d {
		d[i] = f(a[i])
	}
}

func eachPair(d, a, b []uint64, f func(x, y uint64) uint64) {
	a, b = a[:len(d)], b[:len(d)]
	for i := range d {
		d[i] = f(a[i], b[i])
	}
}

func bit(holds bool) uint64 {
	if holds {
		return 1
	}
	return 0
}

func evalUnary(op Op, t Type, imm uint64, d, a []uint64) {
	switch op {
	case Known:
		copy(d, a)
	case Not:
		ones := t.Ones()
		each(d, a, func(x uint64) uint64 { return x ^ ones })
	case PopCount:
		each(d, a, func(x uint64) uint64 { return uint64(bits.OnesCount64(x)) })
	case LeadingZeros:
		each(d, a, func(x uint64) uint64 { return uint64(bits.LeadingZeros32(uint32(x))) })
	case Reverse:
		each(d, a, func(x uint64) uint64 { return uint64(bits.Reverse32(uint32(x))) })
	case Low:
		each(d, a, func(x uint64) uint64 { return uint64(uint32(x)) })
	case High:
		each(d, a, func(x uint64) uint64 { return x >> 32 })
	case FloatToInt:
		each(d, a, func(x uint64) uint64 { return floatToInt(asFloat(t, x), imm != 0) })
	}
}

func evalBinary(op Op, t Type, d, a, b []uint64) {
	ones, count := t.Ones(), t.Bits()-1
	sign := ones ^ ones>>1 // flipping it turns the signed order into the unsigned one
	switch op {
	case Add:
		eachPair(d, a, b, func(x, y uint64) uint64 { return (x + y) & ones })
	case Sub:
		eachPair(d, a, b, func(x, y uint64) uint64 { return (x - y) & ones })
	case Mul:
		eachPair(d, a, b, func(x, y uint64) uint64 { return x * y & ones })
	case MulHighU:
		eachPair(d, a, b, func(x, y uint64) uint64 { return x * y >> 32 })
	case MulHighS:
		eachPair(d, a, b, func(x, y uint64) uint64 { return uint64(int64(int32(x))*int64(int32(y))) >> 32 })
	case DivU:
		eachPair(d, a, b, func(x, y uint64) uint64 { return uint64(uint32(x) / uint32(y)) })
	case And:
		eachPair(d, a, b, func(x, y uint64) uint64 { return x & y })
	case Or:
		eachPair(d, a, b, func(x, y uint64) uint64 { return x | y })
	case Xor:
		eachPair(d, a, b, func(x, y uint64) uint64 { return x ^ y })
	case Shl:
		eachPair(d, a, b, func(x, y uint64) uint64 { return x << (y & count & 63) & ones })
	case ShrU:
		eachPair(d, a, b, func(x, y uint64) uint64 { return x >> (y & count & 63) })
	case ShrS:
		eachPair(d, a, b, func(x, y uint64) uint64 { return uint64(int64(x^sign-sign)>>(y&count&63)) & ones })
	case MinU:
		eachPair(d, a, b, func(x, y uint64) uint64 { return min(x, y) })
	case MinS:
		eachPair(d, a, b, func(x, y uint64) uint64 { return min(x^sign, y^sign) ^ sign })
	case MaxU:
		eachPair(d, a, b, func(x, y uint64) uint64 { return max(x, y) })
	case MaxS:
		eachPair(d, a, b, func(x, y uint64) uint64 { return max(x^sign, y^sign) ^ sign })
	case Carry:
		eachPair(d, a, b, func(x, y uint64) uint64 { return (x + y) >> 32 })
	case Eq:
		eachPair(d, a, b, func(x, y uint64) uint64 { return bit(x == y) })
	case LtU:
		eachPair(d, a, b, func(x, y uint64) uint64 { return bit(x < y) })
	case LtS:
		eachPair(d, a, b, func(x, y uint64) uint64 { return bit(x^sign < y^sign) })
	case Pack:
		eachPair(d, a, b, func(x, y uint64) uint64 { return x | y<<32 })
	}
}

func evalTernary(op Op, t Type, imm uint64, d, a, b, c []uint64) {
	a, b, c = a[:len(d)], b[:len(d)], c[:len(d)]
	switch op {
	case Select:
		for i := range d {
			d[i] = c[i] ^ (b[i]^c[i])&-a[i]
		}
	case AddCarry:
		for i := range d {
			d[i] = uint64(uint32(a[i] + b[i] + c[i]))
		}
	case FloatCompare:
		for i := range d {
			x, y := a[i], b[i]
			if !KeepsDenormalInputs(t, c[i]) {
				x, y = flush(t, x), flush(t, y)
			}
			d[i] = bit(Relation(imm)&relate(asFloat(t, x), asFloat(t, y)) != 0)
		}
	}
}

// KeepsDenormalInputs reports whether a MODE value lets floats of a width be
// read as denormals.
func KeepsDenormalInputs(t Type, mode uint64) bool {
	if t == I64 {
		return mode>>6&1 != 0
	}
	return mode>>4&1 != 0
}

// SignBit is the sign of a float that fills the type.
func (t Type) SignBit() uint64 { return 1 << (t.Bits() - 1) }

// SmallestNormal is the least positive normal float that fills the type.
func (t Type) SmallestNormal() uint64 {
	if t == I64 {
		return 1 << 52
	}
	return 1 << 23
}

// Infinity is the positive infinity that fills the type.
func (t Type) Infinity() uint64 { return t.SignBit() - t.SmallestNormal() }

func flush(t Type, x uint64) uint64 {
	if x&t.Infinity() == 0 {
		return x & t.SignBit()
	}
	return x
}

func asFloat(t Type, x uint64) float64 {
	if t == I64 {
		return math.Float64frombits(x)
	}
	return float64(math.Float32frombits(uint32(x)))
}

func relate(x, y float64) Relation {
	switch {
	case x < y:
		return Less
	case x == y:
		return Equal
	case x > y:
		return Greater
	}
	return Unordered
}

func floatToInt(x float64, signed bool) uint64 {
	switch {
	case math.IsNaN(x):
		return 0
	case signed:
		return uint64(uint32(int32(min(max(x, math.MinInt32), math.MaxInt32))))
	}
	return uint64(min(max(x, 0), math.MaxUint32))
}

// EvalCall runs the built-in of a Call on one set of arguments.
func (t *Tables) EvalCall(imm uint64, args []uint64) []uint64 {
	r := t.Builtins[imm]
	results := make([]uint64, len(r.Results))
	columns := make([][]uint64, 0, len(args)+len(results))
	for i := range args {
		columns = append(columns, args[i:i+1])
	}
	for i := range results {
		columns = append(columns, results[i:i+1])
	}
	r.Run(nil, 1, columns[:len(args)], columns[len(args):])
	return results
}
