package why

import (
	"fmt"
	"slices"

	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

// askFault goes back from the address of an access that faulted.
func (in *inquiry) askFault(fault *stop.Fault) error {
	var last *explain.Group
	if _, err := in.run(&explain.Session{Watch: explain.Watch{Group: func(g *explain.Group) work.Probes {
		last = g
		return work.NoProbes
	}}}); err != nil {
		return err
	}
	h, err := in.recordGroup(&writer{group: last})
	if err != nil {
		return err
	}
	e := h.Faulting(fault)
	if e == nil || !e.Memory {
		return nil
	}
	start := &visit{value: value{by: h.newStep(e), wave: e.Wave.Index, lane: int(fault.Lane.Index), touch: faulted}, as: isa.B32, note: "faults"}
	in.Subject = h.DescribeFault(fault)
	in.Cause = &Cause{Kind: BadAddress, Place: h.place(start), Advice: "check the index against the size, or allocate more",
		Message: "the address is made of the thread's id, the arguments and constants alone"}

	// What the program loaded is likelier to be wrong than what it was launched with, and the last of that likeliest.
	loads := search(start, (*visit).inputs, func(v *visit, last bool) bool { return last && v.version != nil && v.by != nil && v.by.Memory })
	for _, v := range slices.Backward(loads) {
		if touch := v.loadedBy(); touch >= 0 && v.by.touches[touch].InMemory() {
			if at := memory.Address(v.by.touches[touch].Address); in.first.RegionIn(h.group.Place.Step, at) == nil || h.group.IsLaunchData(at) {
				continue
			}
		}
		l, err := in.bestLead(h, []*visit{v})
		if err != nil {
			return err
		}
		in.addChain(l)
		in.Cause.Place, in.Cause.Advice = h.place(v), "correct that value, or check it before it is used"
		in.Cause.Message = fmt.Sprintf("the address depends on the loaded value %s: %s", v.show(), l.cause.Message)
		return nil
	}
	in.addTree(h, start, 0, map[value]bool{})
	return nil
}
