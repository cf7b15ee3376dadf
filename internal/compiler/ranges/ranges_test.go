package ranges

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/ir/irtest"
)

func TestIntervalsHoldEveryResult(t *testing.T) {
	edges := rapid.OneOf(rapid.Uint64(), rapid.Uint64Range(0, 70), rapid.SampledFrom([]uint64{1<<31 - 1, 1 << 31, 1<<32 - 1, 1 << 63, 1<<64 - 1}))
	for op := ir.Add; op <= ir.High; op++ {
		rapid.Check(t, func(t *rapid.T) {
			kind := rapid.SampledFrom([]ir.Type{ir.I32, ir.I64}).Draw(t, "type")
			types, result := [3]ir.Type{kind, kind, kind}, kind
			switch op {
			case ir.Shl, ir.ShrU, ir.ShrS:
				types[1] = ir.I32
			case ir.Eq, ir.LtU, ir.LtS:
				result = ir.Bool
			case ir.Carry:
				types, result = [3]ir.Type{ir.I32, ir.I32, ir.I32}, ir.Bool
			case ir.AddCarry:
				types, result = [3]ir.Type{ir.I32, ir.I32, ir.Bool}, ir.I32
			case ir.DivU, ir.MulHighU, ir.MulHighS, ir.PopCount, ir.LeadingZeros, ir.Reverse:
				types, result = [3]ir.Type{ir.I32, ir.I32, ir.I32}, ir.I32
			case ir.Select:
				types[0] = ir.Bool
			case ir.Pack:
				types, result = [3]ir.Type{ir.I32, ir.I32, ir.I32}, ir.I64
			case ir.Low, ir.High:
				types[0], result = ir.I64, ir.I32
			}
			var in [3]Interval
			var lanes [4]uint64
			for i, kind := range types {
				three := rapid.SliceOfN(rapid.Map(edges, func(x uint64) uint64 { return x & kind.Ones() }), 3, 3).Draw(t, "ends and value")
				slices.Sort(three)
				in[i], lanes[i] = Interval{three[0], three[2]}, three[1]
			}
			if op == ir.DivU && lanes[1] == 0 {
				return
			}
			i, got := transfer(op, types[0], result, in[0], in[1], in[2]), ir.EvalOne(op, types[0], 0, lanes[:3])
			if got < i.Low || got > i.High || i.High > result.Ones() {
				t.Fatalf("%v gives %#x, and its interval is %#x", op, got, i)
			}
		})
	}
}

// Whichever value of a loop is asked about first, the answers are the same.
func TestLoops(t *testing.T) {
	f := irtest.Parse(t, `b0:
		lane:i32 = lane
		start:i32 = shl lane 4
		jump b1
	b1: <b0 <b1
		ring:i32 = phi 0 wrapped
		offset:i32 = phi start next
		stepped:i32 = add ring 8
		wrapped:i32 = and stepped 63
		next:i32 = add offset 4
		export[0] true ring
		export[1] true wrapped
		export[2] true offset
		export[3] true next
		export[4] true start
		again:bool = lt.u wrapped 56
		branch again b1 b2
	b2:
		end`)
	want := []struct {
		Interval
		Zeros
	}{{Interval{0, 63}, 3}, {Interval{0, 63}, 3}, {Full(ir.I32), 2}, {Full(ir.I32), 2}, {Interval{0, 496}, 4}}
	exports := f.Find(ir.Ops(ir.Export))
	for first := range exports {
		a := New(f)
		for i := range exports {
			i = (first + i) % len(exports)
			if v := f.Arg(exports[i], 1); a.Of(v) != want[i].Interval || a.Zeros(v) != want[i].Zeros {
				t.Errorf("from %d on: export %d is in %v with %d zeros, want %v", first, i, a.Of(v), a.Zeros(v), want[i])
			}
		}
	}
}
