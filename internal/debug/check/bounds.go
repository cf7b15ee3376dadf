package check

import (
	"cmp"
	"fmt"
	"math/bits"
	"strings"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/debug/allocation"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

// These rules are about accesses that the hardware lets pass: it has no notion of an
// allocation, and gives zero beyond LDS, beyond a buffer, and for a null descriptor.
//
// A store is reported at once. So is a kernel's load that starts out of bounds. But compilers
// widen loads, and drivers load what they then select away, so any other load only taints.

// breach returns the rule that a touch breaks, or "". a is what Find gives for its address.
func (c *checker) breach(e *explain.Event, t *observe.Touch, a *allocation.Allocation) Rule {
	switch {
	case t.Space == ir.LDS:
		if t.Outside || t.Address+uint64(t.Bytes) > c.ldsBytes {
			return LDSOutOfBounds
		}
	case t.Outside:
		// In the other stages, drivers leave it to the range check to drop stores of their own.
		if c.guest.StrictBuffers && (e.Group.Dispatch != nil || e.Group.State.Stage == work.Pixel) && !e.Group.Place.Driver && !hasNullDescriptor(e) {
			return OutOfBounds
		}
	case a == nil:
		if t.InMemory() && c.isReserved(t.Address) && !isGDSOrClock(e, t) {
			return OutOfBounds
		}
	case a.Distance(memory.Address(t.Address)) > 0:
		return OutOfBounds
	case memory.Address(t.Address)+memory.Address(t.Bytes) > a.End() && a.Padded.Size != 0 && e.Encoding != isa.SMEM: // which has no narrow loads
		return OutOfBounds
	case a.Freed != "":
		return UseAfterFree
	}
	return ""
}

// isReserved reports whether an address is mapped for the GPU's own use, so that a stray access there is no fault.
func (c *checker) isReserved(address uint64) bool {
	region := c.Memory.Find(memory.Address(address))
	return region != nil && region.Reserved
}

func isGDSOrClock(e *explain.Event, t *observe.Touch) bool {
	return e.Encoding == isa.DS || t.Address == uint64(work.Clock) && t.Op == ir.Atomic
}

func (c *checker) allocationOf(t *observe.Touch) *allocation.Allocation {
	if !t.InMemory() || t.Outside {
		return nil
	}
	a := c.Allocations.Find(memory.Address(t.Address))
	if a != nil && a.Freed != "" && c.Regions != nil {
		return nil // Where a job has unmapped a region, an access either faults or finds unbound sparse memory.
	}
	return a
}

// checkBounds drops the touches that are out of bounds, so that they are no other rule's findings too.
func (c *checker) checkBounds(e *explain.Event) {
	c.checkDescriptor(e)
	c.inBounds = c.inBounds[:0]
	var pieces [64]uint8
	for i := range e.Touches {
		t := &e.Touches[i]
		a, piece := c.allocationOf(t), pieces[t.Lane]
		pieces[t.Lane]++
		switch rule := c.breach(e, t, a); {
		case rule == "":
			if !t.Outside && t.Space != ir.Scratch && t.Address != uint64(work.Clock) {
				c.inBounds = append(c.inBounds, touch{t, a, piece})
			}
		case t.Op == ir.Load && (e.Group.Dispatch == nil || t.Outside && t.Space != ir.LDS || piece > 0):
		case e.Group.Live()>>t.Lane&1 != 0 && c.once(rule, e.Group, e.Instruction):
			what, advice := c.describeBreach(e.Group, rule, t.Address, bufferOf(e, t))
			c.report(rule, e.Where(int(t.Lane)), advice, "%s %s %s", c.who(e.Group, e.Wave.Index, int(t.Lane)), verbs[t.Op], what)
		}
	}
}

// touch is one that is in bounds.
type touch struct {
	*observe.Touch
	allocation *allocation.Allocation // or nil
	piece      uint8                  // among its lane's
}

var verbs = [...]string{ir.Load: "reads", ir.Store: "writes", ir.Atomic: "updates"}

func (c *checker) describeBreach(g *explain.Group, rule Rule, address, buffer uint64) (what, advice string) {
	at := memory.Address(address)
	switch t := c.terms(g); {
	case rule == LDSOutOfBounds:
		return fmt.Sprintf("%s at byte %d, but the %s has only %d bytes", t.lds, int32(address), t.group, c.ldsBytes),
			"keep the index inside the array, or launch with more " + t.lds
	case rule == UseAfterFree:
		return c.Describe(at), "free it only after the last work that uses it"
	case buffer != 0:
		return fmt.Sprintf("byte %d of a binding, which is beyond its range; the binding starts %s", address-buffer, c.Describe(memory.Address(buffer))),
			"check the index against the buffer's length, or enable robustBufferAccess"
	case c.isReserved(address):
		return fmt.Sprintf("%v, which is reserved for wavelift's own use", at), "check the pointer: on hardware this is a fault"
	}
	if a := c.Allocations.Find(at); a != nil && a.Distance(at) == 0 { // It is the access's last bytes that are outside.
		at = a.End()
	}
	return c.Describe(at), "check the index against the size, or allocate more"
}

// bufferOf returns the base of the buffer whose range check a touch has failed, or else 0.
func bufferOf(e *explain.Event, t *observe.Touch) uint64 {
	if !t.Outside || !t.InMemory() {
		return 0
	}
	return uint64(e.Wave.Registers[e.Base.Reg][0]) | uint64(e.Wave.Registers[e.Base.Reg+1][0]&0xffff)<<32
}

// hasNullDescriptor reports whether an instruction uses a descriptor that points at nothing.
func hasNullDescriptor(e *explain.Event) bool {
	if !e.Memory || e.Base.Dwords < 4 {
		return false
	}
	var d [4]uint32
	for i := range d {
		d[i] = e.Wave.Registers[e.Base.Reg+isa.Reg(i)][0]
	}
	if e.Encoding == isa.MIMG { // a ray's descriptor may start at 0, and a query reads nothing
		return d[0] == 0 && d[1]&0xff == 0 && !strings.Contains(e.Name, "bvh") && !strings.Contains(e.Name, "_get_")
	}
	return d[0] == 0 && d[1]&0xffff == 0 && d[2] == 0
}

func (c *checker) usesNullDescriptor(e *explain.Event) bool {
	return (!c.guest.NullDescriptors || e.Group.IsAQL()) && !e.Group.Place.Driver && hasNullDescriptor(e)
}

const bindAdvice = "bind a resource there before the dispatch or draw"

func nameDescriptor(in *explain.Instruction) string {
	return fmt.Sprintf("the %s descriptor in %v is null", cmp.Or(map[isa.Encoding]string{isa.MIMG: "image"}[in.Encoding], "buffer"), in.Base.Reg)
}

func (c *checker) checkDescriptor(e *explain.Event) {
	if lanes := e.Exec & e.Group.Live(); lanes != 0 && len(e.Results) == 0 && c.usesNullDescriptor(e) && c.once(NullDescriptor, e.Group, e.Instruction) {
		c.report(NullDescriptor, e.Where(bits.TrailingZeros64(lanes)), bindAdvice, "%s, so the store is dropped", nameDescriptor(e.Instruction))
	}
}
