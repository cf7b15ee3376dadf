package explain

import (
	"fmt"
	"math"

	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/isa"
)

// Show prints a register's bits, and the number that they are as some type.
// Where the type says nothing, bits that look like an everyday float are shown as one.
func Show(word uint32, t isa.Type) string {
	half := func(bits uint32) float32 {
		return math.Float32frombits(softfloat.F16ToF32(bits&0xffff, softfloat.DefaultMode))
	}
	const leastEveryday, mostEveryday = 127 - 30, 127 + 40
	switch exponent := word >> 23 & 0xff; {
	case word == 0:
		return "0"
	case t == isa.Mask, t == isa.F64, t == isa.PkB16:
	case t == isa.F16:
		return fmt.Sprintf("%#08x (%v)", word, half(word))
	case t == isa.PkF16:
		return fmt.Sprintf("%#08x (%v, %v)", word, half(word), half(word>>16))
	case t == isa.F32, exponent >= leastEveryday && exponent <= mostEveryday, word<<1 == 0xff00_0000, word<<1 == 0xff80_0000:
		return fmt.Sprintf("%#08x (%v)", word, math.Float32frombits(word))
	case word < 10:
		return fmt.Sprint(word)
	case int32(word) > -1<<16 && int32(word) < 1<<24:
		return fmt.Sprintf("%#x (%d)", word, int32(word))
	}
	return fmt.Sprintf("%#08x", word)
}

// ResultType is the type of what an instruction leaves in a register.
func (in *Instruction) ResultType(r isa.Reg) isa.Type {
	switch {
	case r-in.Dst.Reg < isa.Reg(in.Dst.Dwords):
		return in.Dst.Type
	case r == isa.SCC:
		return isa.B32
	}
	return isa.Mask
}

// ShowResult is Show for a result, of which word gives any register. A double
// is shown with its high word.
func (in *Instruction) ShowResult(r isa.Reg, word func(isa.Reg) uint32) string {
	t := in.ResultType(r)
	if t == isa.F64 && r == in.Dst.Reg+1 {
		return fmt.Sprintf("%#08x (%v)", word(r), math.Float64frombits(uint64(word(r))<<32|uint64(word(r-1))))
	}
	return Show(word(r), t)
}
