package opt

import (
	"testing"
)

func TestThreading(t *testing.T) {
	// search is a counted loop whose early exit passes through the latch, with a flag.
	search := func(flag, inLatch string) string {
		return `
			jump loop
		loop:
			i:i32 = phi 0 counted
			found:bool = eq i x
			branch found latch body
		body:
			next:i32 = add i 1
			done:bool = eq next n
			jump latch
		latch:
			leaves:bool = phi ` + flag + ` done
			counted:i32 = phi i next
			` + inLatch + `
			branch leaves out loop
		out:
			export[0] true counted`
	}
	laneLocal := func(o *optimiser) { o.LaneLocal = true }
	testPass(t, "threading", []passCase{{
		name: "an edge that sets the flag goes straight to the exit", launch: true, given: laneLocal,
		before: search("true", ""),
		after: `
			jump loop
		loop:
			i:i32 = phi 0 next
			found:bool = eq i x
			branch found out body
		body:
			next:i32 = add i 1
			done:bool = eq next n
			branch done out loop
		out:
			counted:i32 = phi i next
			export[0] true counted`,
	}, {
		name: "not an edge that goes round again", launch: true, given: laneLocal,
		before: search("false", ""),
	}, {
		name: "not past work in the latch", launch: true, given: laneLocal,
		before: search("true", "export[1] true x"),
	}, {
		name: "not while the wave is whole", launch: true,
		before: search("true", ""),
	}})
}
