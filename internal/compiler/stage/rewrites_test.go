package stage

import (
	"fmt"
	"testing"

	"github.com/wavelift/wavelift/internal/compiler/ir/irtest"
	"github.com/wavelift/wavelift/internal/work"
)

func TestFoldSwitches(t *testing.T) {
	around := func(source, body string) string {
		return `
			setting:i32 = ` + source + `
			off:bool = eq setting 0
			branch off out on
		on:
			` + body + `
			jump out
		out:`
	}
	const guarded = "setting:i32 = userdata[1]\noff:bool = eq setting 0\n"
	for _, c := range []struct {
		name, before, after string
		setting             uint32
	}{
		{"a barrier that is off", around("userdata[1]", "barrier"), guarded + "guard[1] off", 0},
		{"a barrier that is on", around("userdata[1]", "barrier"), guarded + "guard[0] off\nbarrier", 7},
		{"not other work", around("userdata[1]", "export[9] true 1"), around("userdata[1]", "export[9] true 1"), 0},
		{"not a branch on an input", around("waveinput[1]", "barrier"), around("waveinput[1]", "barrier"), 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			irtest.Expect(t, FoldSwitches(irtest.Parse(t, c.before), &[work.MaxUserData]uint32{1: c.setting}), c.after)
		})
	}
}

func TestOnlyLaunchedWavesHaveEffects(t *testing.T) {
	const program = "export[9] true 1\nbarrier"
	irtest.Expect(t, OnlyLaunched(irtest.Parse(t, program), 32), program)
	irtest.Expect(t, OnlyLaunched(irtest.Parse(t, program), 64), fmt.Sprintf(`
		wave:i32 = waveindex
		count:i32 = waveinput[%d]
		launched:bool = lt.u wave count
		export[9] launched 1
		barrier`, work.WaveCount))
}

func TestUnreadParametersGoWithTheLDSThatFedThem(t *testing.T) {
	position := fmt.Sprintf("export[%d] true 1\n", work.Position)
	program := position + fmt.Sprintf(`
		store[lds.4] true 0 7
		id:i32 = load[lds.4] true 0
		export[%d] true id`, work.Parameter(2, 3))
	irtest.Expect(t, withoutUnreadParameters(irtest.Parse(t, program), []work.Attribute{{Parameter: 2}}), program)
	irtest.Expect(t, withoutUnreadParameters(irtest.Parse(t, program), []work.Attribute{{Parameter: 3}}), position)
}

func TestWhichShufflesLeaveTheirQuad(t *testing.T) {
	for source, want := range map[string]bool{"xor id 3": false, "and id 0x1c": false, "xor id 4": true, "add id 0": false, "and x 3": true} {
		f := irtest.Parse(t, `
			id:i32 = lane
			x:i32 = laneinput[0]
			source:i32 = `+source+`
			other:i32 = shuffle x source
			export[0] true other`)
		if got := leavesQuads(f); got != want {
			t.Errorf("%s: got %v", source, got)
		}
	}
}
