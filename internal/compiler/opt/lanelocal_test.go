package opt

import (
	"strings"
	"testing"
)

func TestLaneLocal(t *testing.T) {
	because := func(why string) func(*testing.T, *optimiser) {
		return func(t *testing.T, o *optimiser) {
			if o.LaneLocal != (why == "") || !strings.Contains(o.Why, why) {
				t.Errorf("LaneLocal is %v (%s), want the reason %q", o.LaneLocal, o.Why, why)
			}
		}
	}
	// ifAny skips a body where no lane is active.
	ifAny := func(body, after string) string {
		return "some:bool = any exec\nbranch some then join\nthen:\n" + body + "\njump join\njoin:\n" + after
	}
	// shifting is a loop that each lane leaves when its value is 0.
	shifting := func(result string) string {
		return `
			jump loop
		loop:
			active:bool = phi true stays
			v:i32 = phi x next
			count:i32 = phi 0 counted
			counted:i32 = add count 1
			half:i32 = shr.u v 1
			next:i32 = select active half v
			left:bool = lt.u 0 next
			stays:bool = and active left
			some:bool = any stays
			branch some loop out
		out:
			export[0] true ` + result
	}
	testPass(t, "lane-local", []passCase{{
		name: "an if that inactive lanes pass through unchanged", check: because(""),
		before: ifAny("sum:i32 = add x 1\nv:i32 = select exec sum y", "merged:i32 = phi y v\nexport[0] true merged"),
		after: `
			branch exec then join
		then:
			sum:i32 = add x 1
			jump join
		join:
			merged:i32 = phi y sum
			export[0] true merged`,
	}, {
		name: "a loop that each lane leaves in its own time", check: because(""),
		before: shifting("next"),
		after: `
			jump loop
		loop:
			v:i32 = phi x half
			half:i32 = shr.u v 1
			left:bool = lt.u 0 half
			branch left loop out
		out:
			export[0] true half`,
	}, {
		name: "not a loop whose scalar count is read after it", check: because("matters to inactive lanes"),
		before: shifting("counted"),
	}, {
		name: "not an if that sets a scalar", check: because("matters to inactive lanes"),
		before: ifAny("", "merged:i32 = phi 0 1\nexport[0] true merged"),
	}, {
		name: "not an if in which inactive lanes store", check: because("matters to inactive lanes"),
		before: ifAny("store[lds.4] true lane4 x", ""),
	}, {
		name: "not an if with a barrier", check: because("matters to inactive lanes"),
		before: ifAny("barrier", ""),
	}, {
		name: "not a vote that is data", check: because("vote"),
		before: "some:bool = any exec\nexport[0] some x",
	}, {
		name: "not a shuffle", check: because("reads another lane"),
		before: "other:i32 = shuffle x y\nexport[0] true other",
	}})
}
