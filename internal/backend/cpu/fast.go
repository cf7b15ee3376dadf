package cpu

import (
	"math"

	"github.com/wavelift/wavelift/internal/builtin/routine"
	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// fastPath computes a routine with the host's floats, and returns the lanes
// that the routine must do itself: those with a NaN or a denormal.
type fastPath func(d, a, b, c []uint64) (left uint64)

var fastPaths = map[*routine.Routine]fastPath{
	softfloat.Add32Routine: func(d, a, b, _ []uint64) (left uint64) {
		a, b = a[:len(d)], b[:len(d)]
		for i := range d {
			d[i] = uint64(math.Float32bits(single(a[i]) + single(b[i])))
			if denormal(a[i]) || denormal(b[i]) || special(d[i]) {
				left |= 1 << (i & 63)
			}
		}
		return left
	},
	softfloat.Mul32Routine: func(d, a, b, _ []uint64) (left uint64) {
		a, b = a[:len(d)], b[:len(d)]
		for i := range d {
			d[i] = uint64(math.Float32bits(single(a[i]) * single(b[i])))
			if denormal(a[i]) || denormal(b[i]) || special(d[i]) {
				left |= 1 << (i & 63)
			}
		}
		return left
	},
	softfloat.FMA32Routine: func(d, a, b, c []uint64) (left uint64) {
		a, b, c = a[:len(d)], b[:len(d)], c[:len(d)]
		for i := range d {
			// The product is exact, so only a sum that lands on a tie rounds twice.
			sum := float64(single(a[i]))*float64(single(b[i])) + float64(single(c[i]))
			d[i] = uint64(math.Float32bits(float32(sum)))
			if math.Float64bits(sum)&(1<<29-1) == 1<<28 || denormal(a[i]) || denormal(b[i]) || denormal(c[i]) || special(d[i]) {
				left |= 1 << (i & 63)
			}
		}
		return left
	},
}

// fastPathOf returns nil unless the call is known to round to nearest.
func fastPathOf(f *ir.Func, call ir.Value) fastPath {
	args := f.Args(call)
	if mode, known := f.Constant(args[len(args)-1]); !known || mode&3 != 0 {
		return nil
	}
	return fastPaths[f.Routine(call)]
}

func single(x uint64) float32 { return math.Float32frombits(uint32(x)) }

func denormal(x uint64) bool { return uint32(x)<<1-1 < 0x00ff_ffff }

// special includes the smallest normal, which a tinier result may round to.
func special(x uint64) bool { return uint32(x)<<1-1 < 0x0100_0000 || uint32(x)<<1 > 0xff00_0000 }
