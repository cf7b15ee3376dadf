package opt

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/wavelift/wavelift/internal/compiler/ir"
)

func TestThePreambleComputesAsTheIRDoes(t *testing.T) {
	ops := rapid.SampledFrom([]ir.Op{ir.Add, ir.And, ir.Or, ir.Not, ir.ShrU, ir.MaxU, ir.LtU, ir.Pack, ir.Sub})
	rapid.Check(t, func(t *rapid.T) {
		op, typ := ops.Draw(t, "op"), rapid.SampledFrom([]ir.Type{ir.I32, ir.I64}).Draw(t, "type")
		x, y := rapid.Uint64().Draw(t, "x")&typ.Ones(), rapid.Uint64().Draw(t, "y")&typ.Ones()
		p := &Preamble{results: []uint64{0, x, y}}
		p.add(step{Node: ir.Node{Op: op}, argType: typ, args: []slot{1, 2}})
		if fits, err := p.Run(new(Launch), nil, nil); !fits || err != nil {
			t.Fatal(fits, err)
		}
		if got, want := p.results[0], ir.EvalOne(op, typ, 0, []uint64{x, y}); got != want {
			t.Fatalf("got %#x, want %#x", got, want)
		}
	})
}
