package gospv_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/spirv/gospv"
)

// sameFor says when a built-in's compiled and native results agree. All do bit
// for bit but a sample's blend, which is the host's arithmetic on any floats,
// and the NaN of a truncation.
func sameFor(r *builtin.Function) func(got, want uint64) bool {
	if r == softfloat.TruncateToHalfBuiltin {
		return func(got, want uint64) bool { return got == want || min(got&^(1<<31), want&^(1<<31)) > 0x7f80_0000 }
	}
	if r != texture.SampleBuiltin {
		return identical
	}
	return func(got, want uint64) bool {
		x, y := float64(math.Float32frombits(uint32(got))), float64(math.Float32frombits(uint32(want)))
		return got == want || math.IsNaN(x) && math.IsNaN(y) || math.Abs(x-y) < 0x1p-120
	}
}

// The evaluator's output is interpreted here, which is quick enough to try
// many specialisations: nothing known, what a translation knows, and any subset.
func TestSpecialisationsAgreeWithGo(t *testing.T) {
	for i, r := range allBuiltins {
		t.Run(r.Name, func(t *testing.T) {
			if err := gospv.Prepare(r); err != nil {
				t.Fatal(err)
			}
			random, count := rand.New(rand.NewPCG(1, uint64(i))), 8
			if r.Effect != builtin.Pure || r.Package == "tessellator" {
				count = 100
			}
			for n := 0; n < count**rounds && !t.Failed(); n++ {
				known, lanes := knownParameters(r), 32
				if n == 0 {
					known, lanes = 0, 256**rounds
				} else if n%2 == 0 {
					known |= random.Int() & random.Int()
				}
				try := newTrial(r, known, lanes, random)
				code := gospv.Specialise(r, try.values())
				try.check(t, sameFor(r), func(lane int) []uint64 {
					var unknown []uint64
					for i, arg := range try.lanes[lane] {
						if !try.knows(i) {
							unknown = append(unknown, arg)
						}
					}
					var memory trace
					results := code.Run(&memory, unknown)
					return append(results, uint64(memory))
				})
			}
		})
	}
}
