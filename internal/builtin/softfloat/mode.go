//wavelift:portable

package softfloat

// DefaultMode rounds to nearest even, keeps all denormals, and has DX10_CLAMP
// and IEEE set.
const DefaultMode uint32 = 0xf0 | modeDX10Clamp | modeIEEE

// Flags of the MODE register.
const (
	modeDX10Clamp    = 1 << 8
	modeIEEE         = 1 << 9
	modeFP16Overflow = 1 << 23
)

// rounding is a direction to round in. The first four are MODE's encodings.
type rounding uint32

const (
	nearestEven rounding = iota
	upward
	downward
	towardZero
	nearestUp // ties go toward +infinity
)

// away reports whether every inexact value of that sign grows in magnitude.
func (r rounding) away(negative bool) bool {
	return r == upward && !negative || r == downward && negative
}

// overflows reports whether too large a value becomes infinite, rather than
// the largest finite one.
func (r rounding) overflows(negative bool) bool {
	return r == nearestEven || r.away(negative)
}

// shift divides a magnitude by 2^count and rounds. The count is below 32 and
// the magnitude below 2^31.
func (r rounding) shift(negative bool, magnitude, count uint32) uint32 {
	lost := uint32(1)<<count - 1
	var push uint32
	switch {
	case r == nearestEven:
		push = (lost>>1 + magnitude>>count&1) & lost
	case r == nearestUp:
		push = (lost + bit(!negative)) >> 1
	case r.away(negative):
		push = lost
	}
	return (magnitude + push) >> count
}

// shift64 is shift for twice the width, in MODE's directions.
func (r rounding) shift64(negative bool, magnitude uint64, count uint32) uint64 {
	lost := uint64(1)<<count - 1
	var push uint64
	if r == nearestEven {
		push = (lost>>1 + magnitude>>count&1) & lost
	} else if r.away(negative) {
		push = lost
	}
	return (magnitude + push) >> count
}

// control is what MODE says about one format.
type control struct {
	rounding    rounding
	keepInputs  bool // denormal operands are not flushed
	keepResults bool // denormal results are not flushed
	ieee        bool // signalling NaNs signal, and come out quiet
}

// controlAt reads the fields for f32 (offset 0), or for f16 and f64 (offset 2).
func controlAt(mode, offset uint32) control {
	return control{
		rounding:    rounding(mode >> offset & 3),
		keepInputs:  mode>>offset&0x10 != 0,
		keepResults: mode>>offset&0x20 != 0,
		ieee:        mode&modeIEEE != 0,
	}
}

// zeroSumIsNegative gives the sign of a sum that is exactly zero.
func (c control) zeroSumIsNegative(first, second bool) bool {
	if c.rounding == downward {
		return first || second
	}
	return first && second
}

func bit(set bool) uint32 {
	var b uint32
	if set {
		b = 1
	}
	return b
}

func clamp(value, low, high int32) int32 { return min(max(value, low), high) }
