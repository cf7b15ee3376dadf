package opt

import (
	"testing"

	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// While a loop's phi is examined, what follows from it is taken to be affine. That must
// not outlast a phi that is not, even one in the high half, which no proof needs.
func TestAFailedLoopProvesNothing(t *testing.T) {
	for _, c := range []struct {
		halves, step string
		apart        bool
	}{{"p 0", "n", true}, {"p 0", "x", false}, {"lane4 p", "x", false}} {
		o := &optimiser{Options: Options{Waves: 1}, Program: Program{Func: parse(t, `
			jump b1
		b1: <b0 <b1
			p:i32 = phi lane4 next
			ahead:i32 = add p 4
			next:i32 = add ahead `+c.step+`
			base:i64 = pack `+c.halves+`
			offset:i64 = pack ahead 0
			at:i64 = add base offset
			store[global.4] true at y
			again:bool = eq w 0
			branch again b1 b2
		b2:
			end`)}}
		o.withAddresses(func(a *addresses) {
			if got := a.bytesApart(a.addressOf(o.Find(ir.Ops(ir.Store))[0]), laneBytes{offsets: []int64{0}, size: 4}); got != c.apart {
				t.Errorf("from pack %s, with a step of %s, lanes are apart: %v", c.halves, c.step, got)
			}
		})
	}
}
