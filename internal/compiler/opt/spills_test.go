package opt

import (
	"testing"
)

func TestSpills(t *testing.T) {
	const spill = `
		at3:bool = eq lane 3
		at5:bool = eq lane 5
		one:i32 = select at3 n x
		two:i32 = select at5 w one`
	testPass(t, "spills", []passCase{{
		name: "a lane that was written",
		before: spill + `
			back:i32 = shuffle two 3
			export[0] true back`,
		after: `export[0] true n`,
	}, {
		name: "a lane that was not written",
		before: spill + `
			back:i32 = shuffle two 4
			export[0] true back`,
		after: `
			back:i32 = shuffle x 4
			export[0] true back`,
	}, {
		name: "a spill that a loop updates",
		before: spill + `
			jump loop
		loop:
			held:i32 = phi two updated
			count:i32 = shuffle held 3
			less:i32 = add count -1
			updated:i32 = select at3 less held
			done:bool = eq less 0
			branch done out loop
		out:`,
		after: `
			jump loop
		loop:
			count:i32 = phi n less
			less:i32 = add count -1
			done:bool = eq less 0
			branch done out loop
		out:`,
	}, {
		name: "not a lane that is chosen at run time",
		before: spill + `
			back:i32 = shuffle two w
			export[0] true back`,
	}, {
		name: "not past a vector write",
		before: spill + `
			written:i32 = select exec y two
			back:i32 = shuffle written 3
			export[0] true back`,
	}})
}
