package opt

import (
	"testing"
)

func TestLogic(t *testing.T) {
	const written = `
		sum:i32 = add x 1
		v:i32 = select exec sum y`
	testPass(t, "logic", []passCase{{
		name: "EXEC is restored after an if and an else",
		before: `
			c:bool = eq x 7
			notC:bool = not c
			then:bool = and exec c
			else:bool = and exec notC
			restored:bool = or then else
			export[0] exec x
			export[1] restored y`,
		after: `
			export[0] exec x
			export[1] exec y`,
	}, {
		name: "a select goes if only its active lanes are read",
		before: written + `
			export[0] exec v`,
		after: `
			sum:i32 = add x 1
			export[0] exec sum`,
	}, {
		name: "a compare that its operands' bounds decide",
		before: `
			small:i32 = min.u x 100
			inside:bool = lt.u small 101
			export[0] inside x`,
		after: `export[0] true x`,
	}, {
		name: "no lane is active where none voted",
		before: `
			some:bool = any exec
			branch some out none
		none:
			export[0] exec x
			jump out
		out:`,
		after: `
			some:bool = any exec
			branch some out none
		none:
			jump out
		out:`,
	}, {
		name: "not every lane is active where one voted",
		before: `
			some:bool = any exec
			branch some then out
		then:
			export[0] exec x
			jump out
		out:`,
	}, {
		name: "not a compare at the edge of the bounds",
		before: `
			small:i32 = min.u x 100
			inside:bool = lt.u small 100
			export[0] inside x`,
	}, {
		name: "not a select whose inactive lanes another lane reads",
		before: written + `
			other:i32 = shuffle v lane4
			export[0] exec other`,
	}, {
		name: "not a select whose first lane is read when none may be active",
		before: written + `
			other:i32 = firstlane v exec
			export[0] true other`,
	}})
}
