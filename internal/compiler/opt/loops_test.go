package opt

import (
	"strings"
	"testing"
)

func TestLoops(t *testing.T) {
	loop := func(name, start, step, test string) passCase {
		return passCase{name: name, launch: true, before: `
			jump loop
		loop:
			i:i32 = phi ` + start + ` next
			next:i32 = ` + step + `
			` + test + `
		out:`}
	}
	bounded := func(c passCase, misfits ...userData) passCase {
		c.after, c.misfits = strings.Replace(c.before, "loop:", "loop: bounded", 1), misfits
		return c
	}
	while := func(compare string) string { return "more:bool = " + compare + "\nbranch more loop out" }
	until := func(compare string) string { return "done:bool = " + compare + "\nbranch done out loop" }
	testPass(t, "loops", []passCase{
		bounded(loop("a count to a constant", "0", "add i 1", while("lt.u next 100"))),
		bounded(loop("a count to user data", "0", "add i 1", while("lt.s next n")), userData{8: 1 << 30}),
		bounded(loop("a count down that must meet 0", "n", "add i -4", until("eq next 0")), userData{8: 18}, userData{8: 0}),
		bounded(loop("a shift down to 0", "w", "shr.u i 1", until("eq next 0"))),
		bounded(loop("a shift up to user data", "1", "shl i 1", while("lt.u next n")), userData{8: 1<<31 + 1}),
		loop("not a count to data", "0", "add i 1", while("lt.u next w")),
		loop("not a count that steps over its end", "0", "add i 2", until("eq next 101")),
		loop("not a count that wraps before its end", "-16", "add i 4", while("lt.u i -2")),
		loop("not a count that goes on while it is above its end", "8", "add i 1", while("lt.u 4 next")),
		loop("not a shift up that may start at 0", "w", "shl i 1", while("lt.u next 64")),
	})
}
