package opt

import (
	"slices"
	"testing"

	"github.com/wavelift/wavelift/internal/compiler/abi"
)

func TestParameters(t *testing.T) {
	// passes runs the preamble, and compares the parameters that follow the header.
	passes := func(changes userData, wantFit bool, want ...uint32) func(*testing.T, *optimiser) {
		return func(t *testing.T, o *optimiser) {
			params := make([]uint32, o.Preamble.Words)
			fits, err := o.Preamble.Run(newLaunch(t, changes), params, new(abi.Accesses))
			if got := params[abi.ParamHeaderWords:]; err != nil || fits != wantFit || fits && !slices.Equal(got, want) {
				t.Errorf("got %v (fits: %v, %v), want %v", got, fits, err, want)
			}
		}
	}
	const product = `
		times:i32 = mul n 3
		sum:i32 = add x times
		export[0] true sum`
	testPass(t, "parameters", []passCase{{
		name: "the host computes what is the same for the whole dispatch", launch: true,
		before: product,
		after: `
			times:i32 = param[13]
			sum:i32 = add x times
			export[0] true sum`,
		check: passes(userData{8: 5}, true, 15),
	}, {
		name:   "without a launch it only passes user data",
		before: product,
		after: `
			passed:i32 = param[13]
			times:i32 = mul passed 3
			sum:i32 = add x times
			export[0] true sum`,
		check: passes(nil, true, 16),
	}, {
		name: "a pointer starts at an even word", launch: true,
		before: `
			at:i64 = add first 28:i64
			loaded:i32 = launchload true at
			store[global.4] true second loaded`,
		after: `
			pointer:i64 = param[14]
			loaded:i32 = param[16]
			store[global.4] true pointer loaded`,
		check: passes(nil, true, 0, 0, 2, 7),
	}, {
		name: "a guard moves to the preamble, which tests it", launch: true,
		before: "guard[16] n\nexport[0] true x",
		after:  "export[0] true x",
		check:  passes(userData{8: 17}, false),
	}, {
		name: "not what differs among groups", launch: true,
		before: `
			group:i32 = groupid[0]
			times:i32 = mul group 3
			export[0] true times`,
		check: passes(nil, true),
	}})
}
