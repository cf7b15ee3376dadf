package simd

import (
	"math"

	"golang.org/x/sys/cpu"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

func vectorised(otherwise kernels) kernels {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA || !hasF16C() {
		return otherwise
	}
	anyMode := func(k Kernel) []variant { return []variant{{0, 0, k}} }
	nearest := func(k Kernel) []variant { return []variant{{singleRounding, 0, k}} }
	keepingOr := func(keeping, other Kernel) []variant {
		return []variant{{singleRounding | keepsSingles, keepsSingles, keeping}, {singleRounding, 0, other}}
	}
	halves := func(k Kernel) []variant {
		return []variant{{halfRounding | keepsHalves | halvesSaturate, keepsHalves, k}}
	}
	return kernels{
		operations: map[ir.Op]Kernel{
			ir.And: and, ir.Or: or, ir.Xor: xor, ir.Shl: shl, ir.ShrU: shrU, ir.ShrS: shrS, ir.PopCount: popCount,
			ir.Add: add, ir.Sub: sub, ir.Mul: mul, ir.MulHighU: mulHighU, ir.Carry: carry, ir.AddCarry: addCarry,
			ir.MinU: minU, ir.MinS: minS, ir.MaxU: maxU, ir.MaxS: maxS,
			ir.Eq: equal, ir.LtU: lessU, ir.LtS: lessS, ir.Select: choose,
		},
		builtins: map[*builtin.Function][]variant{
			softfloat.Add32Builtin:       keepingOr(addFloat, addNormal),
			softfloat.Mul32Builtin:       keepingOr(mulFloat, mulNormal),
			softfloat.FMA32Builtin:       keepingOr(fmaFloat, fmaNormal),
			softfloat.MulLegacy32Builtin: nearest(mulLegacy),
			softfloat.FMALegacy32Builtin: nearest(fmaLegacy),
			softfloat.Min32Builtin:       anyMode(minFloat),
			softfloat.Max32Builtin:       anyMode(maxFloat),
			softfloat.Med332Builtin:      anyMode(median),
			softfloat.Clamp32Builtin:     anyMode(clamp),
			softfloat.Floor32Builtin:     anyMode(floor),
			softfloat.Ceil32Builtin:      anyMode(ceil),
			softfloat.Trunc32Builtin:     anyMode(trunc),
			softfloat.RoundEven32Builtin: anyMode(roundEven),
			softfloat.Fract32Builtin:     nearest(fract),
			softfloat.Rcp32Builtin:       anyMode(rcp),
			softfloat.Sqrt32Builtin:      anyMode(sqrt),
			softfloat.Rsq32Builtin:       anyMode(rsq),
			softfloat.Exp232Builtin:      anyMode(exp2),
			softfloat.Log232Builtin:      anyMode(log2),
			softfloat.I32ToF32Builtin:    nearest(fromSigned),
			softfloat.U32ToF32Builtin:    nearest(fromUnsigned),
			softfloat.F16ToF32Builtin:    halves(fromHalf),
			softfloat.F32ToF16Builtin:    halves(toHalf),
			softfloat.F32ToF16RTZBuiltin: halves(truncateToHalf),
			softfloat.Add16Builtin:       halves(addHalf),
			softfloat.Mul16Builtin:       halves(mulHalf),
			softfloat.FMA16Builtin:       halves(fmaHalf),
			softfloat.Min16Builtin:       halves(minHalf),
			softfloat.Max16Builtin:       halves(maxHalf),
		},
		broadcast: broadcast, shuffle: shuffle, difference: difference, insertUnorm: insertUnorm, gather: gather,
		compare: compareFloat, compareFlushing: compareFlushing, floatToSigned: toSigned, floatToUnsigned: toUnsigned,
	}
}

// The constants of softfloat's exp2 and log2: a factor, then a series from its highest power down.
var (
	//lint:ignore U1000 the assembly reads it
	exp2Terms = [...]float64{math.Ln2, 1.0 / 362880, 1.0 / 40320, 1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2, 1, 1}
	//lint:ignore U1000 the assembly reads it
	log2Terms = [...]float64{2 / math.Ln2, 1.0 / 13, 1.0 / 11, 1.0 / 9, 1.0 / 7, 1.0 / 5, 1.0 / 3, 1}
)

func hasF16C() bool

//go:noescape
func gather(d, addresses *uint32, bytes *byte, w Window, mask uint64, lanes int)

func and(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func or(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func xor(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func add(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func sub(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func mul(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func mulHighU(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func minU(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func minS(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func maxU(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func maxS(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func shl(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func shrU(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func shrS(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func equal(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func lessU(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func lessS(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func carry(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func addCarry(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func choose(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func popCount(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func shuffle(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func broadcast(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func addFloat(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func addNormal(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func mulFloat(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func mulNormal(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func fmaFloat(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func fmaNormal(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func mulLegacy(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func fmaLegacy(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func minFloat(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func maxFloat(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func median(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func clamp(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func floor(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func ceil(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func trunc(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func roundEven(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func fract(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func rcp(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func sqrt(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func rsq(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func exp2(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func log2(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func fromSigned(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func fromUnsigned(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func fromHalf(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func toHalf(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func truncateToHalf(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func addHalf(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func mulHalf(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func fmaHalf(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func minHalf(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func maxHalf(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func compareFloat(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func compareFlushing(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func toSigned(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func toUnsigned(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func difference(d, a, b, c *uint32, scalar uint64, lanes int) uint64
func insertUnorm(d, a, b, c *uint32, scalar uint64, lanes int) uint64
