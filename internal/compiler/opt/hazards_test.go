package opt

import (
	"fmt"
	"testing"
)

func TestHazards(t *testing.T) {
	const neighbour = `
		next:i32 = add lane4 4
		store[lds.4] true lane4 x`
	const read = `
		got:i32 = load[lds.4] true next
		export[0] true got`
	const copied = `
		from:i64 = add first wide4
		to:i64 = add second wide4
		got:i32 = load[global.4] true from`
	const own = `
		at:i64 = add first wide4
		store[global.4] true at x`
	unrolled := copied + "\nmoved:i32 = shuffle got x"
	for i := range 128 {
		unrolled += fmt.Sprintf("\ngot%d:i32 = load[global.4] true from\nexport[0] true got%[1]d", i)
	}
	butterfly := func(start, sync string) string {
		return `
			jump loop
		loop:
			stride:i32 = phi ` + start + ` next
			mask:i32 = add stride -1
			low:i32 = and lane mask
			twice:i32 = shl lane 1
			index:i32 = sub twice low
			at:i32 = shl index 2
			store[lds.4] true at x
			other:i32 = add index stride
			otherAt:i32 = shl other 2
			` + sync + `
			store[lds.4] true otherAt y
			barrier
			next:i32 = shl stride 1
			jump loop`
	}
	reduction := func(active, sync string) string {
		return `
			jump loop
		loop:
			stride:i32 = phi 16 next
			beyond:i32 = add stride 1
			active:bool = ` + active + `
			partner:i32 = add lane stride
			at:i32 = shl partner 2
			got:i32 = load[lds.4] active at
			` + sync + `
			store[lds.4] active lane4 got
			barrier
			next:i32 = shr.u stride 1
			jump loop`
	}
	testPass(t, "hazards", []passCase{{
		name:   "a lane reads its neighbour's LDS",
		before: neighbour + read,
		after:  neighbour + "\nwavesync" + read,
	}, {
		name:   "not across a barrier",
		before: neighbour + "\nbarrier" + read,
	}, {
		name: "not LDS bytes that are apart",
		before: `
			next:i32 = add lane4 128
			store[lds.4] true lane4 x` + read,
	}, {
		name:   "not the two halves of a butterfly",
		before: butterfly("1", ""),
	}, {
		name:   "a butterfly whose stride is no power of two",
		before: butterfly("3", ""),
		after:  butterfly("3", "wavesync"),
	}, {
		name:   "not a step of a tree reduction",
		before: reduction("lt.u lane stride", ""),
	}, {
		name:   "a step in which one lane too many stores",
		before: reduction("lt.u lane beyond", ""),
		after:  reduction("lt.u lane beyond", "wavesync"),
	}, {
		name: "not a lane's own element",
		before: own + `
			got:i32 = load[global.4] true at`,
	}, {
		name: "an element that moves between iterations",
		before: `
			jump loop
		loop:
			at:i32 = phi lane4 next
			store[lds.4] true at x
			next:i32 = add at 4
			jump loop`,
		after: `
			jump loop
		loop:
			at:i32 = phi lane4 next
			wavesync
			store[lds.4] true at x
			next:i32 = add at 4
			jump loop`,
	}, {
		name:   "any two pointers may alias without a launch",
		before: copied + "\nstore[global.4] true to got",
		after:  copied + "\nwavesync\nstore[global.4] true to got",
	}, {
		name: "not pointers that a guard keeps apart", launch: true,
		before:  copied + "\nstore[global.4] true to got",
		misfits: []userData{{2: 124, 3: 1}, {2: 1<<32 - 124, 3: 0}},
	}, {
		name: "a long program that shuffles gets no such guard", launch: true,
		before: unrolled + "\nstore[global.4] true to moved",
		after:  unrolled + "\nwavesync\nstore[global.4] true to moved",
	}, {
		name: "not atomics that commute",
		before: `
			a:i32 = atomic[lds.4.add] true x 1 0 0
			b:i32 = atomic[lds.4.add] true y 1 0 0`,
	}, {
		name: "sums of two widths do not commute, since only one carries",
		before: `
			a:i32 = atomic[lds.4.add] true x 1 0 0
			b:i64 = atomic[lds.8.add] true y 1:i64 0:i64 0`,
		after: `
			a:i32 = atomic[lds.4.add] true x 1 0 0
			wavesync
			b:i64 = atomic[lds.8.add] true y 1:i64 0:i64 0`,
	}, {
		name:   "a barrier after a store orders guest memory, and a fence that nothing observes goes",
		before: own + "\nfence[0]\nbarrier\nbarrier",
		after:  own + "\nbarrier[1]\nbarrier",
	}, {
		name: "a barrier orders a store that only its own wave has been made to see",
		before: own + `
			got:i32 = load[global.4] true first
			barrier`,
		after: own + `
			wavesync[1]
			got:i32 = load[global.4] true first
			barrier[1]`,
	}, {
		name: "a load that polls LDS is coherent",
		before: `
			jump loop
		loop:
			flag:i32 = load[lds.4] true 0
			wait:bool = eq flag 0
			branch wait loop out
		out:`,
		after: `
			jump loop
		loop:
			flag:i32 = load[lds.4.coherent] true 0
			wait:bool = eq flag 0
			branch wait loop out
		out:`,
	}, {
		name: "a load that polls LDS is coherent, though the loop computes its address",
		before: `
			jump loop
		loop:
			at:i32 = shl w 2
			flag:i32 = load[lds.4] true at
			wait:bool = eq flag 0
			branch wait loop out
		out:`,
		after: `
			jump loop
		loop:
			at:i32 = shl w 2
			flag:i32 = load[lds.4.coherent] true at
			wait:bool = eq flag 0
			branch wait loop out
		out:`,
	}, {
		name: "not a load that walks through LDS",
		before: `
			jump loop
		loop:
			i:i32 = phi 0 next
			at:i32 = shl i 2
			flag:i32 = load[lds.4] true at
			next:i32 = add i 1
			wait:bool = eq flag 0
			branch wait loop out
		out:`,
	}})
}
