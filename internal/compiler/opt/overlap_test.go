package opt

import (
	"strings"
	"testing"
)

func TestOverlaps(t *testing.T) {
	testPass(t, "overlaps", []passCase{{
		name:   "lanes that may overlap in part store in turn",
		before: `store[lds.4] exec x y`,
		after: `
			leader:i32 = firstlane x exec
			distance:i32 = sub x leader
			rest:i32 = and distance 3
			congruent:bool = eq rest 0
			skewed:bool = not congruent
			counts:bool = and exec skewed
			overlaps:bool = any counts
			jump loop
		loop:
			i:i32 = phi 0 next
			next:i32 = add i 1
			apart:bool = not overlaps
			own:i32 = lane
			mine:bool = eq own i
			now:bool = or apart mine
			stores:bool = and exec now
			more:bool = lt.u next 32
			again:bool = and overlaps more
			store[lds.4] stores x y
			branch again loop out
		out:`,
		check: func(t *testing.T, o *optimiser) {
			if !strings.Contains(o.WholeWaves, "another lane's store") {
				t.Errorf("the wave stays whole because %q", o.WholeWaves)
			}
		},
	}, {
		name: "pieces that meet a neighbour's are ordered",
		before: `
			next:i32 = add lane4 4
			store[lds.4] true lane4 x @8
			store[lds.4] true next y @8`,
		after: `
			next:i32 = add lane4 4
			store[lds.4] true lane4 x
			wavesync
			store[lds.4] true next y`,
	}, {
		name: "not pieces of records that are apart",
		before: `
			at:i32 = shl x 3
			next:i32 = add at 4
			store[lds.4] true at x @8
			store[lds.4] true next y @8`,
	}, {
		name: "not lanes that are aligned alike, nor bytes",
		before: `
			scaled:i32 = shl x 2
			at:i32 = add scaled w
			store[lds.4] exec at y
			store[lds.1] exec x y`,
	}, {
		name: "not records whose stride is guarded", launch: true,
		before:  `store[buffer.4] true u4 u5 u6 u7 0 lane4 0 y`,
		misfits: []userData{{5: 2<<16 | 1, 7: 1 << 23}},
	}})
}
