package opt

import (
	"fmt"
	"testing"
)

func TestExchanges(t *testing.T) {
	// work is enough divergent values to pay for two exchanges. The last is c48.
	work := "c0:i32 = add x y\n"
	for i := range 2 * valuesPerExchange {
		work += fmt.Sprintf("c%d:i32 = mul c%d y\n", i+1, i)
	}
	const shuffle = "from:i32 = and y 31\ngot:i32 = shuffle c48 from\nexport[0] true got"
	room := Options{GuestLDS: 100, ExchangesBelow: 1024}
	evenBarriers := func(o *optimiser) { o.EvenBarriers = true }
	needs := func(bytes uint32) func(*testing.T, *optimiser) {
		return func(t *testing.T, o *optimiser) {
			if o.LaneLocal != (bytes != 0) || o.LDSBytes != bytes {
				t.Errorf("LaneLocal is %v with %d bytes of LDS, want %d", o.LaneLocal, o.LDSBytes, bytes)
			}
		}
	}
	// The two buffers start at 112, after the guest's LDS, and the first exchange takes the second.
	testPass(t, "lane-local", []passCase{{
		name: "a shuffle goes through LDS", options: room, given: evenBarriers, check: needs(112 + 2*128),
		before: work + shuffle,
		after: work + `
			from:i32 = and y 31
			wavesync
			own:i32 = add lane4 240
			store[lds.4.align4] true own c48
			wavesync
			from4:i32 = shl from 2
			other:i32 = add from4 240
			got:i32 = load[lds.4.align4] true other
			export[0] true got`,
	}, {
		name: "not in a short program", options: room, given: evenBarriers, check: needs(0),
		before: "c48:i32 = add x y\n" + shuffle,
	}, {
		name: "not without room", options: Options{GuestLDS: 100, ExchangesBelow: 367}, given: evenBarriers, check: needs(0),
		before: work + shuffle,
	}, {
		name: "not where waves meet different barriers", options: room, check: needs(0),
		before: work + shuffle,
	}})
}
