package opt

import (
	"math/bits"
	"slices"

	"github.com/wavelift/wavelift/internal/ir"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/rmw"
	"github.com/wavelift/wavelift/internal/routine"
)

// orderAccesses keeps the order that a wave's lanes get from running in step.
// It puts a WaveSync between two accesses by which one lane may reach another,
// and drops the fences that order nothing.
func (o *optimiser) orderAccesses() {
	h := &hazards{Func: o.Func, origins: newOrigins(o.invariantsOf(o.Func)),
		before: map[ir.Value]pending{}, syncs: map[ir.Value]bool{}, verdicts: map[[3]uint8]bool{}}
	h.classify(o.Waves)
	h.trace()
	polled := findPolls(o.Func)
	acquires := o.Some(func(v ir.Value) bool { return o.Op(v) == ir.Fence && ir.FenceKind(o.Nodes[v].Imm) >= ir.AcquireDevice })
	signals := acquires || len(polled) > 0 || o.Some(o.receivesSignal)
	if len(h.syncs) == 0 && len(h.apart) == 0 && len(polled) == 0 && !o.Has(ir.Fence) && !o.Has(ir.Barrier) {
		return
	}

	s := o.specialiser(func(s *specialiser, v ir.Value, args []ir.Value) ir.Value {
		for _, pair := range h.apart { // at the first value of all
			s.atEntry(func() { s.known(s.apart(pair[0], pair[1])) })
		}
		h.apart = nil
		n, scope := s.Old.Nodes[v], uint64(0)
		if h.before[v].all()&h.guestWrites != 0 {
			scope = ir.OrdersGuestMemory
		}
		if h.syncs[v] {
			s.Value(ir.WaveSync, ir.Void, scope)
		}
		switch n.Op {
		case ir.Barrier:
			n.Imm = scope
		case ir.Fence:
			if !signals || ir.FenceKind(n.Imm) == ir.Release && !h.before[v].unreleased {
				return 0
			}
		case ir.Load:
			if a := n.Access(); polled[v] || acquires && (a.Space == ir.Global || a.Space == ir.Buffer) {
				a.Flags |= ir.Coherent
				n.Imm = a.Imm()
			}
		}
		return s.Value(n.Op, n.Type, n.Imm, args...)
	})
	o.finish(s.Rewriter)
}

// receivesSignal reports whether v lets a wave learn, other than at a barrier,
// how far another has come. Only then do fences matter.
func (o *optimiser) receivesSignal(v ir.Value) bool {
	return o.Op(v) == ir.Load && o.Nodes[v].Access().Flags&ir.Coherent != 0 ||
		slices.ContainsFunc(o.Args(v), func(arg ir.Value) bool { return o.Op(arg) == ir.Atomic })
}

// findPolls finds the LDS loads that a loop with no barrier repeats at one
// address, as when it waits for another wave. A host would hoist them.
func findPolls(f *ir.Func) map[ir.Value]bool {
	polled := map[ir.Value]bool{}
	head := ir.BlockID(len(f.Blocks)) // of the innermost loop that ends at or after b
	var heads []ir.BlockID
	var barriers []ir.BlockID
	for v := range f.All {
		if f.Op(v) == ir.Barrier {
			barriers = append(barriers, f.Nodes[v].Block)
		}
	}
	for i := range slices.Backward(f.Blocks) {
		b := ir.BlockID(i)
		for _, succ := range f.Blocks[b].Succs {
			if next, _ := slices.BinarySearch(barriers, succ); succ <= b && (next == len(barriers) || barriers[next] > b) {
				heads, head = append(heads, head), succ
			}
		}
		for _, v := range f.Blocks[b].Values {
			if n := &f.Nodes[v]; head <= b && n.Op == ir.Load && n.Access().Space == ir.LDS {
				if base, _ := splitOffset(f, f.Arg(v, 1)); f.Nodes[base].Block < head {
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

// footprint is what is known of the bytes that some accesses touch.
type footprint struct {
	lds, writes bool
	// combines: an atomic whose result is unused, and whose order among its
	// like does not matter.
	combines bool
	update   rmw.Op
	at       ir.Offset // of a store, whose pieces are one event; otherwise -1

	region  region
	address [3]ir.Value // the varying address, if all have one and the same

	bytes   interval // of LDS
	columns uint16   // which of each 16 bytes of LDS
}

// region is the span of an origin, or with a size the bytes of a raw buffer or
// of an image.
type region struct {
	origin
	size ir.Value
}

// classes is a set of footprints.
type classes uint64

// pending is what has been accessed since the lanes were last in step.
type pending struct {
	thisTurn, earlierTurns classes
	unreleased             bool // guest memory was written since the last Release
}

func (p pending) all() classes { return p.thisTurn | p.earlierTurns }

type hazards struct {
	*ir.Func
	origins     *origins
	footprints  []footprint
	classOf     map[ir.Value]uint8
	guestWrites classes

	before   map[ir.Value]pending
	syncs    map[ir.Value]bool
	verdicts map[[3]uint8]bool
	apart    [][2]region // are taken not to overlap
}

// classify sorts the accesses into at most 64 classes, forgetting detail as needed.
func (h *hazards) classify(waves uint32) {
	bounds, aligned := findBounds(h.Func, waves), findZeros(h.Func, nil)
	uses := h.UseCounts()
	const most = 64
	for blur := 0; h.classOf == nil || len(h.footprints) > most; blur++ {
		h.footprints, h.classOf = nil, map[ir.Value]uint8{}
		for v := range h.All {
			p, shared := h.footprintOf(v, bounds, aligned, uses[v] > 0)
			if !shared {
				continue
			}
			if blur > 0 && !p.writes || blur > 1 {
				p.address, p.at, p.bytes, p.columns = [3]ir.Value{}, -1, anyWord, 0xffff
			}
			if blur > 2 {
				p = footprint{lds: p.lds, writes: p.writes, at: -1, bytes: p.bytes, columns: p.columns}
			}
			class := slices.Index(h.footprints, p)
			if class < 0 {
				class, h.footprints = len(h.footprints), append(h.footprints, p)
			}
			if h.classOf[v] = uint8(class); len(h.footprints) > most {
				break
			}
		}
	}
	for class, p := range h.footprints {
		if p.writes && !p.lds {
			h.guestWrites |= 1 << class
		}
	}
}

func (h *hazards) footprintOf(v ir.Value, bounds []interval, aligned []zeros, used bool) (p footprint, shared bool) {
	n, args := &h.Nodes[v], h.Args(v)
	p.at = -1
	if n.Op == ir.CallMemory {
		p.writes, p.region = h.Routine(v).Effect == routine.Writes, h.sized(h.origins.ofAccess(v), args[1], args[2])
		return p, true
	}
	a := n.Access()
	if !n.IsAccess() || a.Space == ir.Scratch || a.Space == ir.Device || a.Flags&(ir.Scalar|ir.Coherent) == ir.Scalar {
		return p, false
	}
	p.lds, p.writes = a.Space == ir.LDS, n.Op != ir.Load
	if n.Op == ir.Store {
		p.at = n.At
	} else if n.Op == ir.Atomic && !used && a.Update >= rmw.Add && a.Update <= rmw.Xor {
		p.combines, p.update = true, a.Update
	}
	switch a.Space {
	case ir.LDS:
		p.bytes = interval{bounds[args[1]].low, bounds[args[1]].high + uint64(a.Bytes) - 1}
		base, offset := splitOffset(h.Func, args[1])
		for start := offset; start < offset+16; start += 1 << aligned[base] {
			p.columns |= bits.RotateLeft16(1<<a.Bytes-1, int(start%16))
		}
	case ir.Buffer:
		p.region = region{origin: h.origins.ofAccess(v)}
		if words := args[1:5]; h.origins.launch != nil && h.origins.all(words) && h.IsConst(args[5], 0) && h.isRaw(words) {
			p.region = h.sized(p.region.origin, words[0], words[2])
		}
		if h.Varying(args[5]) || h.Varying(args[6]) {
			p.address = [3]ir.Value(args[5:8])
		}
	default:
		p.region = region{origin: h.origins.ofAccess(v)}
		if h.Varying(args[1]) {
			p.address[0] = args[1]
		}
	}
	if p.region.loaded {
		p.region = region{}
	}
	return p, true
}

// isRaw may go by this dispatch alone: the memory pass assumes the same fields.
func (h *hazards) isRaw(descriptor []ir.Value) bool {
	var words [4]uint32
	for i, word := range descriptor {
		words[i] = uint32(h.origins.value(word))
	}
	return ir.BufferCheck.Of(words) == ir.CheckOffset && ir.BufferSwizzle.Of(words)|ir.BufferAddLane.Of(words) == 0
}

func (h *hazards) sized(from origin, start, size ir.Value) region {
	if from.low == start && h.origins.launch != nil && h.origins.has(size) {
		return region{from, size}
	}
	return region{origin: from}
}

// trace finds where the lanes must be brought in step.
func (h *hazards) trace() {
	entering := ir.ByBlock[pending](h.Func)
	for again := true; again; {
		again = false
		for i := range h.Blocks {
			p := entering[i]
			for _, v := range h.Blocks[i].Values {
				p = h.pass(v, p)
			}
			for _, succ := range h.Blocks[i].Succs {
				next := entering[succ]
				if back := int(succ) <= i; back {
					next.earlierTurns |= p.all()
				} else {
					next.thisTurn, next.earlierTurns = next.thisTurn|p.thisTurn, next.earlierTurns|p.earlierTurns
				}
				next.unreleased = next.unreleased || p.unreleased
				again = again || int(succ) <= i && next != entering[succ]
				entering[succ] = next
			}
		}
	}
}

func (h *hazards) pass(v ir.Value, p pending) pending {
	switch n := &h.Nodes[v]; {
	case n.Op == ir.Barrier:
		h.before[v] = p
		return pending{unreleased: p.unreleased}
	case n.Op == ir.Fence:
		h.before[v] = p
		p.unreleased = p.unreleased && ir.FenceKind(n.Imm) != ir.Release
		return p
	case !n.Op.Predicated():
		return p
	}
	class, shared := h.classOf[v]
	if !shared {
		return p
	}
	if h.syncs[v] || h.meets(p.thisTurn, class, 1) || h.meets(p.earlierTurns, class, 0) {
		h.syncs[v], h.before[v] = true, p
		p = pending{unreleased: p.unreleased}
	}
	p.thisTurn |= 1 << class
	p.unreleased = p.unreleased || h.guestWrites>>class&1 != 0
	return p
}

func (h *hazards) meets(earlier classes, later, sameTurn uint8) bool {
	for ; earlier != 0; earlier &= earlier - 1 {
		key := [3]uint8{uint8(bits.TrailingZeros64(uint64(earlier))), later, sameTurn}
		verdict, judged := h.verdicts[key]
		if !judged {
			verdict = h.conflict(&h.footprints[key[0]], &h.footprints[later], sameTurn != 0)
			h.verdicts[key] = verdict
		}
		if verdict {
			return true
		}
	}
	return false
}

// conflict reports whether one lane's first access may touch what another's
// second does, so that their order matters.
func (h *hazards) conflict(first, second *footprint, sameTurn bool) bool {
	switch {
	case first.lds != second.lds, !first.writes && !second.writes,
		first.combines && second.combines && first.update == second.update,
		sameTurn && first.at >= 0 && first.at == second.at:
		return false
	case first.lds:
		return first.bytes.meets(second.bytes) && first.columns&second.columns != 0
	case sameTurn && first.address[0] != 0 && first.address == second.address && first.region == second.region:
		return false // each lane at its own element
	case first.region.low == 0 || second.region.low == 0 || first.region == second.region:
		return true
	case h.origins.launch == nil:
		return first.writes && !second.writes
	}
	a, b := first.region, second.region
	if h.extent(a).meets(h.extent(b)) {
		return true
	}
	h.apart = append(h.apart, [2]region{a, b})
	return false
}

func (h *hazards) extent(r region) interval {
	start := h.origins.address(r.origin)
	if r.size != 0 {
		return interval{uint64(start), uint64(start) + max(h.origins.value(r.size), 1) - 1}
	}
	span, _ := h.origins.launch.Memory.Span(start)
	return interval{uint64(span.Start), uint64(span.End()) - 1}
}

// apart is the condition that two regions do not overlap.
func (s *specialiser) apart(a, b region) ir.Value {
	ends := func(r region) (start, end ir.Value) {
		pointer := s.Masked(s.pointer(r.origin), uint64(memory.Limit-1))
		if r.size != 0 {
			return pointer, s.Add(pointer, s.Widen(s.carry(r.size)))
		}
		return s.Sub(pointer, s.span(ir.SpanBefore, pointer)), s.Add(pointer, s.span(ir.SpanAfter, pointer))
	}
	aStart, aEnd := ends(a)
	bStart, bEnd := ends(b)
	return s.Or(s.LeU(aEnd, bStart), s.LeU(bEnd, aStart))
}
