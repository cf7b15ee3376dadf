package stop

import (
	"context"
	"fmt"
	"testing"
)

func TestMessages(t *testing.T) {
	instruction := Place{Program: "saxpy", Offset: 0x1c, Instruction: "s_trap 2"}
	both := Place{Packet: "DISPATCH_DIRECT", PacketOffset: 0x40, PacketAddress: 0x1040, Program: "0x2000"}
	for _, c := range []struct {
		err  error
		want string
	}{
		{Refuse(Place{}, "%d things", 2), "refused: 2 things"},
		{&Refusal{[]Reason{{"one", instruction}, {"two", Place{}}}}, "refused: one [program saxpy, offset 0x1c: s_trap 2]; two"},
		{&Fault{What: "stray", Place: both}, "fault: stray [packet DISPATCH_DIRECT at offset 0x40 (address 0x1040), program 0x2000]"},
		{&Hang{What: "endless", Place: Place{Program: "k", Instruction: "s_branch 65535"}}, "hang: endless [program k, offset 0x0: s_branch 65535]"},
	} {
		if got := c.err.Error(); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
		if !Is(fmt.Errorf("step 1: %w", c.err)) {
			t.Errorf("%v is no stop", c.err)
		}
	}
	if Is(nil) || Is(context.Canceled) {
		t.Error("anything is a stop")
	}
}
