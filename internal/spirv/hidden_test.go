package spirv

import (
	"testing"

	"github.com/wavelift/wavelift/internal/ir"
)

func TestNoDepthOfSelectsConcealsAOne(t *testing.T) {
	const one = 0x3f80_0000
	b := ir.NewBuilder(ir.NewFunc(32))
	b.NewBlock()
	f := floats{emitter: &emitter{Func: b.Func}, width: ir.I32}
	data := b.Value(ir.UserData, ir.I32, 0)
	if f.mayBe(b.Select(b.Bit(data, 0), data, b.Word(2)), one) {
		t.Error("a select with no 1 in it would be hidden")
	}
	v := b.Word(one)
	for depth := range uint64(100) {
		if v = b.Select(b.Is(data, depth), b.Plus(data, int64(depth)), v); !f.mayBe(v, one) {
			t.Fatalf("a 1 behind %d selects would not be hidden", depth+1)
		}
	}
}
