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
		name: "not where checks are to be kept", launch: true, options: Options{KeepsChecks: true},
		before: checked,
	}})
}
