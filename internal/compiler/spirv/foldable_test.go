package spirv

import (
	"testing"

	"github.com/wavelift/wavelift/internal/compiler/ir"
)

func TestNoDepthOfSelectsConcealsAOne(t *testing.T) {
	const one = 0x3f80_0000
	b := ir.NewBuilder(ir.NewFunc(32))
	b.NewBlock()
	mayBeOne := func(v ir.Value) bool { return (&floats{emitter: &emitter{Func: b.Func}, width: ir.I32}).mayBe(v, one) }
	data := b.Value(ir.Param, ir.I32, 0)
	if mayBeOne(b.Select(b.Bit(data, 0), data, b.Word(2))) {
		t.Error("a select with no 1 in it would get a barrier")
	}
	v := b.Word(one)
	for depth := range uint64(100) {
		v = b.Select(b.Is(data, depth), b.Value(ir.Param, ir.I32, 1+depth), v)
		if !mayBeOne(v) {
			t.Fatalf("a 1 behind %d selects would get no barrier", depth+1)
		}
	}
}
