package opt

import (
	"testing"
)

func TestMasks(t *testing.T) {
	const masks = `
		odd:bool = eq x 1
		a:i32 = ballot exec
		b:i32 = ballot odd`
	testPass(t, "masks", []passCase{{
		name: "mask arithmetic becomes logic on a lane's bit",
		before: masks + `
			notB:i32 = not b
			both:i32 = and a notB
			bit:bool = lanebit both
			export[0] bit y`,
		after: `
			odd:bool = eq x 1
			even:bool = not odd
			bit:bool = and exec even
			export[0] bit y`,
	}, {
		name: "a test for an empty mask becomes a vote",
		before: masks + `
			empty:bool = eq a 0
			export[0] empty y`,
		after: `
			some:bool = any exec
			empty:bool = not some
			export[0] empty y`,
	}, {
		name: "the halves of a pointer become one phi",
		before: `
			jump loop
		loop:
			low:i32 = phi u0 nextLow
			high:i32 = phi u1 nextHigh
			at:i64 = pack low high
			store[global.4] true at x
			nextLow:i32 = add low 4
			carried:bool = carry low 4
			nextHigh:i32 = addcarry high 0 carried
			jump loop`,
		after: `
			jump loop
		loop:
			at:i64 = phi first next
			store[global.4] true at x
			next:i64 = add at 4:i64
			jump loop`,
	}, {
		name: "a sum whose high half is unused is narrowed",
		before: `
			wide:i64 = pack x y
			sum:i64 = add wide first
			low:i32 = low sum
			export[0] true low`,
		after: `
			low:i32 = add x u0
			export[0] true low`,
	}, {
		name: "not a shift, which brings high bits down",
		before: `
			wide:i64 = pack x y
			shifted:i64 = shr.u wide 4
			low:i32 = low shifted
			export[0] true low`,
	}, {
		name: "not a mask that is shifted or counted",
		before: masks + `
			moved:i32 = shl a 1
			bit:bool = lanebit moved
			count:i32 = popcount b
			export[0] bit count`,
	}, {
		name: "not a compare with a value that differs among lanes",
		before: masks + `
			same:bool = eq a x
			export[0] same y`,
	}})
}
