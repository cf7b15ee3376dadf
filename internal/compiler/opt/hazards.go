package opt

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/wavelift/wavelift/internal/compiler/arena"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// orderAccesses keeps the order that a wave's lanes get from running in step.
// It puts a WaveSync between two accesses by which one lane may reach another,
// and drops the fences that order nothing.
func (o *optimiser) orderAccesses() {
	h := &hazards{eventsIn: ir.ByBlock[[]event](o.Func), acquiresScalars: acquiresScalars(o.Func), reached: map[basePointer]launchRange{}}
	o.withAddresses(func(a *addresses) {
		h.addresses = a
		if o.Launch != nil {
			h.basePointers = newBasePointers(a.before)
		}
		h.findEvents()
		h.anyMayAlias = o.Aliased || h.isCostlyToGuard()
		h.classify()
		h.trace()
	})
	polled := h.findPolls()
	signals := h.acquires || len(polled) > 0 || h.fences && h.receivesSignal()
	builder := ir.NewBuilder(o.Func)
	for b, events := range h.eventsIn {
		if len(events) == 0 {
			continue
		}
		values := o.Blocks[b].Values
		builder.Block, o.Blocks[b].Values = ir.BlockID(b), arena.Room[ir.Value](o.Arena, len(values)+len(events))
		for _, v := range values {
			if len(events) > 0 && events[0].v == v {
				e := &events[0]
				events = events[1:]
				if !h.apply(builder, e, signals, polled[v]) {
					continue
				}
			}
			o.Blocks[b].Values = append(o.Blocks[b].Values, v)
		}
	}
}

// isCostlyToGuard reports whether to do without guards that pointers are apart. Where so many
// accesses make up their ranges, most launches break one, and a driver takes a minute over each
// new module. If the wave stays whole in any case, the guards would only save some WaveSyncs.
func (h *hazards) isCostlyToGuard() bool {
	const mostAccesses = 128
	count := 0
	for i := range h.events {
		if n := &h.Nodes[h.events[i].v]; n.IsAccess() && n.Access().Space == ir.Global {
			count++
		}
	}
	return count > mostAccesses && len(h.Find(ir.Ops(ir.Shuffle))) > 0
}

// apply gives an event what the trace found for it, and reports whether it stays.
func (h *hazards) apply(b *ir.Builder, e *event, signals, polled bool) bool {
	scope := uint64(0)
	if e.before.all()&h.guestWrites != 0 || h.Op(e.v) == ir.Barrier && e.before.unshared {
		scope = ir.OrdersGuestMemory
	}
	if e.syncs {
		b.At = h.Nodes[e.v].At
		b.Value(ir.WaveSync, ir.Void, scope)
	}
	switch n := &h.Nodes[e.v]; n.Op {
	case ir.Barrier:
		n.Imm = scope
	case ir.Fence:
		return signals && (ir.FenceKind(n.Imm) != ir.Release || e.before.unreleased)
	case ir.Load:
		if a := n.Access(); polled || h.acquires && (a.Space == ir.Global || a.Space == ir.Buffer) {
			a.Flags |= ir.Coherent
			n.Imm = a.Imm()
		}
	}
	return true
}

// receivesSignal reports whether a wave can learn, other than at a barrier, how far
// another has come. Only then do fences matter.
func (h *hazards) receivesSignal() bool {
	for i := range h.events {
		v := h.events[i].v
		if n := &h.Nodes[v]; n.Op == ir.Load && n.Access().Flags&ir.Coherent != 0 || n.Op == ir.Atomic && h.uses()[v] > 0 {
			return true
		}
	}
	return false
}

// findPolls finds the LDS loads that a loop with no barrier repeats at one
// address, as when it waits for another wave. A host would hoist them.
func (h *hazards) findPolls() map[ir.Value]bool {
	f, barriers, polled := h.Func, h.barriers, map[ir.Value]bool{}
	head := ir.BlockID(len(f.Blocks)) // of the innermost loop that ends at or after b
	var heads []ir.BlockID
	for i := range slices.Backward(f.Blocks) {
		b := ir.BlockID(i)
		for _, succ := range f.Blocks[b].Succs {
			if next, _ := slices.BinarySearch(barriers, succ); succ <= b && (next == len(barriers) || barriers[next] > b) {
				heads, head = append(heads, head), succ
			}
		}
		for i := range h.eventsIn[b] {
			if v, n := h.eventsIn[b][i].v, &f.Nodes[h.eventsIn[b][i].v]; head <= b && n.Op == ir.Load && n.Access().Space == ir.LDS {
				if isLoopInvariant(f, f.Arg(v, 1), head, 0) {
					polled[v] = true
				}
			}
		}
		for len(heads) > 0 && head >= b {
			heads, head = heads[:len(heads)-1], heads[len(heads)-1]
		}
	}
	return polled
}

// isLoopInvariant reports whether a few pure operations compute v from values that
// come before a loop's header.
func isLoopInvariant(f *ir.Func, v ir.Value, header ir.BlockID, depth int) bool {
	const maxDepth = 6
	op, args := f.Op(v), f.Args(v)
	if f.Nodes[v].Block < header || len(args) == 0 {
		return true
	}
	return op.Evaluable() && depth < maxDepth &&
		!slices.ContainsFunc(args, func(arg ir.Value) bool { return !isLoopInvariant(f, arg, header, depth+1) })
}

// classes is a set of aliasSets.
type classes uint64

// pending is what has been accessed since the lanes were last in step.
type pending struct {
	thisIteration, earlierIterations classes
	unreleased                       bool // guest memory was written since the last Release
	unshared                         bool // or since the last Barrier; a WaveSync shows it to one wave only
}

func (p pending) all() classes { return p.thisIteration | p.earlierIterations }

// event is an access, a barrier or a fence.
type event struct {
	v      ir.Value
	shared bool // it is an access by which one lane may reach another
	syncs  bool // the lanes are brought in step before it
	class  uint8
	before pending
	aliasSet
}

// verdicts are about the earlier classes that one class may follow.
type verdicts struct{ judged, conflicting classes }

const mostClasses = 64

type hazards struct {
	*addresses
	basePointers *basePointers
	uses         func() []int32
	firstPiece   []ir.Value // by store

	events           []event
	eventsIn         [][]event // by block
	barriers         []ir.BlockID
	fences, acquires bool // there is one; and one that lets loads see other groups' stores
	acquiresScalars  bool
	anyMayAlias      bool // two base pointers, wherever they point

	aliasSets   []aliasSet   // by class
	members     [][]ir.Value // likewise, once they are asked for
	guestWrites classes
	verdicts    [mostClasses][2]verdicts // within an iteration, and from earlier ones
	reached     map[basePointer]launchRange
}

func (h *hazards) findEvents() {
	h.uses, h.firstPiece = sync.OnceValue(h.UseCounts), ir.ByValue[ir.Value](h.Func)
	for _, pieces := range storesByInstruction(h.Func) {
		for _, piece := range pieces {
			h.firstPiece[piece] = pieces[0]
		}
	}
	found := h.Find(eventOps)
	h.events = arena.Make[event](h.Arena, len(found))
	for i, v := range found {
		e, n := &h.events[i], &h.Nodes[v]
		e.v = v
		switch n.Op {
		case ir.Barrier:
			h.barriers = append(h.barriers, n.Block)
		case ir.Fence:
			h.fences, h.acquires = true, h.acquires || ir.FenceKind(n.Imm) >= ir.AcquireDevice
		default:
			e.aliasSet, e.shared = h.aliasSetOf(v)
		}
		h.eventsIn[n.Block] = h.events[i-len(h.eventsIn[n.Block]) : i+1]
	}
}

var eventOps = ir.Ops(ir.Load, ir.Store, ir.Atomic, ir.CallMemory, ir.Barrier, ir.Fence)

// classify sorts the accesses into classes, forgetting detail until they are few enough.
func (h *hazards) classify() {
	h.aliasSets = arena.Room[aliasSet](h.Arena, mostClasses+1)
	for blur := 0; blur == 0 || len(h.aliasSets) > mostClasses; blur++ {
		h.aliasSets = h.aliasSets[:0]
		for i := 0; i < len(h.events) && len(h.aliasSets) <= mostClasses; i++ {
			e := &h.events[i]
			if !e.shared {
				continue
			}
			p := e.blurred(blur)
			class := 0
			for class < len(h.aliasSets) && !h.aliasSets[class].equals(&p) {
				class++
			}
			if class == len(h.aliasSets) {
				h.aliasSets = append(h.aliasSets, p)
			}
			e.class = uint8(class)
		}
	}
	for class, p := range h.aliasSets {
		if p.writes && !p.lds {
			h.guestWrites |= 1 << class
		}
	}
}

// trace finds where the lanes must be brought in step.
func (h *hazards) trace() {
	entering := ir.ByBlock[pending](h.Func)
	for again := true; again; {
		again = false
		for i := range h.Blocks {
			p := entering[i]
			for j := range h.eventsIn[i] {
				p = h.pass(&h.eventsIn[i][j], p)
			}
			for _, succ := range h.Blocks[i].Succs {
				next := entering[succ]
				if back := int(succ) <= i; back {
					next.earlierIterations |= p.all()
				} else {
					next.thisIteration, next.earlierIterations = next.thisIteration|p.thisIteration, next.earlierIterations|p.earlierIterations
				}
				next.unreleased, next.unshared = next.unreleased || p.unreleased, next.unshared || p.unshared
				again = again || int(succ) <= i && next != entering[succ]
				entering[succ] = next
			}
		}
	}
}

func (h *hazards) pass(e *event, p pending) pending {
	switch n := &h.Nodes[e.v]; {
	case n.Op == ir.Barrier:
		e.before = p
		return pending{unreleased: p.unreleased}
	case n.Op == ir.Fence:
		e.before = p
		p.unreleased = p.unreleased && ir.FenceKind(n.Imm) != ir.Release
		return p
	case !e.shared:
		return p
	}
	if e.syncs || h.meets(p.thisIteration, e.class, true) || h.meets(p.earlierIterations, e.class, false) {
		e.syncs, e.before = true, p
		p.thisIteration, p.earlierIterations = 0, 0
	}
	p.thisIteration |= 1 << e.class
	if h.guestWrites>>e.class&1 != 0 {
		p.unreleased, p.unshared = true, true
	}
	return p
}

func (h *hazards) meets(earlier classes, later uint8, sameIteration bool) bool {
	known := &h.verdicts[later][0]
	if !sameIteration {
		known = &h.verdicts[later][1]
	}
	for earlier&known.conflicting == 0 && earlier&^known.judged != 0 {
		class := bits.TrailingZeros64(uint64(earlier &^ known.judged))
		known.judged |= 1 << class
		if h.conflict(&h.aliasSets[class], &h.aliasSets[later], sameIteration) && !(sameIteration && h.apartInLDS(uint8(class), later)) {
			known.conflicting |= 1 << class
		}
	}
	return earlier&known.conflicting != 0
}

func (h *hazards) apartInLDS(first, second uint8) bool {
	return h.aliasSets[first].lds && h.apartInEveryCase(h.membersOf(first), h.membersOf(second))
}

func (h *hazards) membersOf(class uint8) []ir.Value {
	if h.members == nil {
		h.members = arena.Make[[]ir.Value](h.Arena, len(h.aliasSets))
		for i := range h.events {
			if e := &h.events[i]; e.shared {
				h.members[e.class] = arena.Append(h.Arena, h.members[e.class], e.v)
			}
		}
	}
	return h.members[class]
}
