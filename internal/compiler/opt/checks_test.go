package opt

import (
	"testing"
)

func TestChecks(t *testing.T) {
	// inLoop checks an index from a counter that goes up to user data.
	inLoop := func(predicate string) string {
		return `
			jump loop
		loop:
			i:i32 = phi 0 next
			at:i32 = shl i 2
			inside:bool = lt.u at 64
			store[lds.4] ` + predicate + ` at x
			next:i32 = add i 1
			more:bool = lt.u next n
			branch more loop out
		out:`
	}
	// butterfly checks an index that is at most 63 for strides up to 32.
	butterfly := func(size, predicate string) string {
		return `
			jump loop
		loop:
			stride:i32 = phi 1 next
			more:bool = lt.u stride 64
			branch more body out
		body:
			mask:i32 = add stride -1
			low:i32 = and lane mask
			twice:i32 = shl lane 1
			index:i32 = sub twice low
			other:i32 = add index stride
			at:i32 = shl other 2
			inside:bool = lt.u at ` + size + `
			store[lds.4] ` + predicate + ` at x
			next:i32 = shl stride 1
			jump loop
		out:`
	}
	inBranch := func(predicate string) string {
		return `
			small:bool = lt.u x 16
			branch small then out
		then:
			at:i32 = shl x 2
			inside:bool = lt.u at 64
			address:i64 = pack at 1
			word:i32 = load[global.4] ` + predicate + ` address
			jump out
		out:`
	}
	const checked = `
		inside:bool = lt.u lane4 128
		store[lds.4] inside lane4 x`
	testPass(t, "checks", []passCase{{
		name: "an index that is always in range", launch: true,
		before: checked,
		after:  "store[lds.4] true lane4 x",
	}, {
		name: "a counter that this launch keeps in range", launch: true,
		before: inLoop("inside"), after: inLoop("true"),
		misfits: []userData{{8: 17}},
	}, {
		name: "an index that the rest of the predicate keeps in range", launch: true,
		before: `
			small:bool = lt.u x n
			at:i32 = shl x 2
			inside:bool = lt.u at 64
			both:bool = and small inside
			store[lds.4] both at y`,
		after: `
			small:bool = lt.u x n
			at:i32 = shl x 2
			store[lds.4] small at y`,
		misfits: []userData{{8: 17}},
	}, {
		name: "an index that is in range for each power of two", launch: true,
		before: butterfly("253", "inside"), after: butterfly("253", "true"),
	}, {
		name: "not one that reaches the end", launch: true,
		before: butterfly("252", "inside"), after: butterfly("252", "inside"),
	}, {
		name: "the checks of one aligned access become one", launch: true,
		before: `
			at:i32 = shl x 3
			next:i32 = add at 4
			inside:bool = lt.u at 61
			alsoInside:bool = lt.u next 61
			store[lds.4] inside at x
			store[lds.4] alsoInside next y`,
		after: `
			at:i32 = shl x 3
			next:i32 = add at 4
			inside:bool = lt.u at 64
			store[lds.4] inside at x
			store[lds.4] inside next y`,
	}, {
		name: "not an index whose last lane is out of range", launch: true,
		before: `
			inside:bool = lt.u lane4 124
			store[lds.4] inside lane4 x`,
	}, {
		name: "not an index that may wrap around", launch: true,
		before: `
			at:i32 = add lane4 -4
			inside:bool = lt.u at 128
			store[lds.4] inside at x`,
	}, {
		name: "a check that passes in its branch", launch: true, options: Options{SkipsBranches: true},
		before: inBranch("inside"), after: inBranch("true"),
	}, {
		name: "not on a host that loads in untaken branches", launch: true,
		before: inBranch("inside"),
	}, {
		name: "not where checks are to be kept", launch: true, options: Options{KeepsChecks: true},
		before: checked,
	}})
}
