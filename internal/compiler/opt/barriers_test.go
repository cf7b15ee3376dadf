package opt

import (
	"testing"
)

func TestBarriers(t *testing.T) {
	even := func(want bool) func(*testing.T, *optimiser) {
		return func(t *testing.T, o *optimiser) {
			if o.EvenBarriers != want {
				t.Errorf("EvenBarriers is %v", o.EvenBarriers)
			}
		}
	}
	inIf := func(tested string) string {
		return `
			c:bool = eq ` + tested + ` 0
			branch c then join
		then:
			barrier
			jump join
		join:`
	}
	// afterIfElse is a loop that has a barrier where the arms of a wave's own if meet.
	afterIfElse := func(trips string) string {
		return `
			jump loop
		loop:
			i:i32 = phi 0 next
			c:bool = eq w 0
			branch c then else
		then:
			jump join
		else:
			jump join
		join:
			barrier
			next:i32 = add i 1
			more:bool = lt.u next ` + trips + `
			branch more loop out
		out:`
	}
	twoWaves := Options{Waves: 2}
	testPass(t, "barriers", []passCase{
		{name: "a branch on user data", options: twoWaves, before: inIf("n"), check: even(true)},
		{name: "a branch on a wave's own value", options: twoWaves, before: inIf("w"), check: even(false)},
		{name: "a group of one wave", before: inIf("w"), check: even(true)},
		{name: "a loop whose trip count the waves share", options: twoWaves, before: afterIfElse("n"), check: even(true)},
		{name: "a loop whose trip count is a wave's own", options: twoWaves, before: afterIfElse("w"), check: even(false)},
		{name: "a branch on a phi of a wave's own branch", options: twoWaves, check: even(false), before: `
			own:bool = eq w 0
			branch own set merge
		set:
			jump merge
		merge:
			flag:i32 = phi 0 1` + inIf("flag")},
	})
}
