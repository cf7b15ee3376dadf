package spirv

import (
	"math/bits"
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
	"github.com/wavelift/wavelift/internal/work"
)

// wave says where the lanes are. With whole waves, lane slot×width + i is in
// invocation i of a subgroup.
type wave struct {
	slots   int
	width   uint32 // lanes in a slot
	hasLane spv.ID // false in the spare invocations of a wide subgroup
	inQuad  bool   // a quad stands in for the subgroup: see QuadStage
	// wavesInSubgroups: the program is lane-local, and a subgroup's barrier serves as its WaveSync.
	wavesInSubgroups bool
	tables           ir.LaneTables
}

func (e *emitter) chooseLowering(laneLocal bool) {
	size, r := e.Host.Subgroup, &e.result
	e.slots, e.width, e.tables = 1, min(size, e.Wave), ir.LaneTables{Func: e.Func, Waves: 1}
	quads, _ := e.Stage.(QuadStage)
	switch {
	case laneLocal:
		r.Lowering, r.Invocations = LaneLocal, (e.Waves*e.Wave+size-1)/size*size
		e.wavesInSubgroups = e.FullSubgroups && e.Stage == nil && size >= e.Wave && e.Has(ir.WaveSync)
	case quads != nil && quads.HasQuadWaves():
		r.Lowering, r.Invocations, e.slots, e.width, e.inQuad = Folded, size, int(e.Wave/4), 4, true
	case size >= e.Wave || !HasGroups(e.Stage):
		r.Lowering, r.Invocations = Subgroup, e.Waves*size
	default:
		r.Lowering, r.Invocations, e.slots = Folded, e.Waves*size, int(e.Wave/size)
	}
	if HasGroups(e.Stage) && r.Invocations > e.Host.MaxInvocations {
		e.refuse("a workgroup that needs more invocations than the device has")
	}
}

func (e *emitter) beginWave() {
	switch lanes := e.Waves * e.Wave; {
	case !HasGroups(e.Stage) || e.result.Invocations <= lanes:
		e.hasLane = e.m.Truth(true)
	case e.result.Lowering == LaneLocal:
		e.hasLane = e.test(spv.OpULessThan, e.localIndex(), e.word(lanes))
	default:
		e.hasLane = e.test(spv.OpULessThan, e.invocation(), e.word(e.Wave))
	}
}

func (e *emitter) invocation() spv.ID {
	e.m.Capability(spv.CapabilityGroupNonUniform)
	return e.builtIn(spv.BuiltInSubgroupLocalInvocationId, e.u32)
}

// localIndex numbers the invocations of a lane-local group.
func (e *emitter) localIndex() spv.ID {
	if e.wavesInSubgroups {
		return e.op(spv.OpIAdd, e.op(spv.OpIMul, e.builtIn(spv.BuiltInSubgroupId, e.u32), e.word(e.Host.Subgroup)), e.invocation())
	}
	return e.builtIn(spv.BuiltInLocalInvocationIndex, e.u32)
}

// waveIndex and lane make spare invocations repeat real lanes.
func (e *emitter) waveIndex() spv.ID {
	if e.result.Lowering != LaneLocal {
		e.m.Capability(spv.CapabilityGroupNonUniform)
		return e.builtIn(spv.BuiltInSubgroupId, e.u32)
	}
	index := e.down(e.localIndex(), uint32(bits.TrailingZeros32(e.Wave)))
	return e.choose(e.u32, e.hasLane, index, e.word(0))
}

func (e *emitter) lane(slot int) spv.ID {
	if e.result.Lowering == LaneLocal && HasGroups(e.Stage) {
		return e.masked(e.localIndex(), e.Wave-1)
	}
	return e.op(spv.OpBitwiseOr, e.masked(e.invocation(), e.width-1), e.word(uint32(slot)*e.width))
}

// lanesInGroup numbers the lane of each slot. A spare invocation has one past the group's.
func (e *emitter) lanesInGroup() (lanes []spv.ID) {
	if !HasGroups(e.Stage) {
		return nil
	}
	e.beginWave()
	for slot := range e.slots {
		lane := e.op(spv.OpIAdd, e.op(spv.OpIMul, e.waveIndex(), e.word(e.Wave)), e.lane(slot))
		lanes = append(lanes, e.choose(e.u32, e.hasLane, lane, e.word(e.Waves*e.Wave)))
	}
	return lanes
}

func (e *emitter) laneBit(mask spv.ID, slot int) spv.ID {
	lane := e.lane(slot)
	switch {
	case e.Wave == 32:
	case e.slots == 1:
		mask, lane = e.low(e.long(spv.OpShiftRightLogical, mask, lane)), e.word(0)
	case uint32(slot)*e.width < 32:
		mask = e.low(mask)
	default:
		mask, lane = e.high(mask), e.masked(lane, 31)
	}
	return e.nonZero(e.masked(e.op(spv.OpShiftRightLogical, mask, lane), 1))
}

var subgroupCapabilities = map[spv.Op]spv.Capability{
	spv.OpGroupNonUniformAny: spv.CapabilityGroupNonUniformVote, spv.OpGroupNonUniformShuffle: spv.CapabilityGroupNonUniformShuffle,
	spv.OpGroupNonUniformBallot: spv.CapabilityGroupNonUniformBallot, spv.OpGroupNonUniformBroadcastFirst: spv.CapabilityGroupNonUniformBallot,
}

func (e *emitter) subgroup(op spv.Op, t spv.ID, operands ...spv.ID) spv.ID {
	e.m.Capability(spv.CapabilityGroupNonUniform, subgroupCapabilities[op])
	return e.f.Op(op, t, append(append(make([]spv.ID, 0, 4), e.word(uint32(spv.ScopeSubgroup))), operands...)...)
}

// fromInvocation returns a word of one of the wave's invocations.
func (e *emitter) fromInvocation(x, invocation spv.ID) spv.ID {
	if e.inQuad {
		invocation = e.op(spv.OpBitwiseOr, e.masked(e.invocation(), ^uint32(3)), invocation)
	}
	return e.subgroup(spv.OpGroupNonUniformShuffle, e.u32, x, invocation)
}

// quadBallot returns the mask of a condition in some slots.
func (e *emitter) quadBallot(conds ...spv.ID) spv.ID {
	mask := e.word(0)
	for slot, cond := range conds {
		mask = e.op(spv.OpBitwiseOr, mask, e.choose(e.u32, cond, e.word(1<<(4*slot)), e.word(0)))
	}
	mask = e.op(spv.OpShiftLeftLogical, mask, e.lane(0))
	for _, across := range []uint32{1, 2} {
		mask = e.op(spv.OpBitwiseOr, mask, e.fromInvocation(mask, e.op(spv.OpBitwiseXor, e.lane(0), e.word(across))))
	}
	return mask
}

// broadcast gives all the wave's invocations the word of one. That is no helper, which may not have loaded it.
func (e *emitter) broadcast(x spv.ID) spv.ID {
	if !e.inQuad {
		return e.subgroup(spv.OpGroupNonUniformBroadcastFirst, e.u32, x)
	}
	live := e.quadBallot(e.nonZero(e.Stage.Input(e.f, ir.LaneInput, uint64(work.Live))))
	return e.fromInvocation(x, e.masked(e.f.Ext(spv.GLSLFindILsb, e.u32, live), 3))
}

func (e *emitter) crossLanes(v ir.Value) {
	switch args := e.Args(v); e.Op(v) {
	case ir.Any:
		some := e.m.Truth(false)
		for slot := range e.slots {
			some = e.or(some, e.id(args[0], slot))
		}
		if e.inQuad {
			e.define(v, 0, e.nonZero(e.quadBallot(some)))
			return
		}
		for _, neighbour := range e.unheardNeighbours(some) {
			some = e.or(some, neighbour)
		}
		e.define(v, 0, e.subgroup(spv.OpGroupNonUniformAny, e.boolean, e.and(some, e.hasLane)))
	case ir.Ballot:
		if mask := e.ballot(args[0]); e.Wave == 32 {
			e.define(v, 0, mask[0])
		} else {
			e.define(v, 0, e.pack(mask[0], mask[1]))
		}
	case ir.FirstLane:
		mask, first := e.ballot(args[1]), e.word(0)
		for i := int(e.Wave/32) - 1; i >= 0; i-- {
			lowest := e.op(spv.OpIAdd, e.f.Ext(spv.GLSLFindILsb, e.u32, mask[i]), e.word(uint32(32*i)))
			first = e.choose(e.u32, e.nonZero(mask[i]), lowest, first)
		}
		e.define(v, 0, e.readLane(args[0], first))
	default:
		e.shuffle(v, args[0], args[1])
	}
}

// unheardNeighbours returns a condition in the lanes whose numbers differ from
// this one's by XOR 1, 2 and 3, if the host may leave helper invocations out of
// its votes. lavapipe does, whatever it promises.
func (e *emitter) unheardNeighbours(cond spv.ID) (neighbours []spv.ID) {
	if e.Stage == nil || e.Stage.Model() != spv.ExecutionModelFragment || e.Host.MaximalReconvergence && e.Host.Subgroup >= 32 {
		return nil
	}
	own := e.choose(e.u32, cond, e.word(1), e.word(0))
	for n := range uint32(3) {
		neighbours = append(neighbours, e.nonZero(e.subgroup(spv.OpGroupNonUniformShuffle, e.u32, own, e.op(spv.OpBitwiseXor, e.invocation(), e.word(n+1)))))
	}
	return neighbours
}

// swapInQuads moves bit i of a mask to bit i XOR n, where n is below 4.
func (e *emitter) swapInQuads(mask spv.ID, n uint32) spv.ID {
	for i, low := range []uint32{0x5555_5555, 0x3333_3333} {
		if by := uint32(1) << i; n&by != 0 {
			mask = e.op(spv.OpBitwiseOr, e.up(e.masked(mask, low), by), e.masked(e.down(mask, by), low))
		}
	}
	return mask
}

// ballot returns the halves of a mask.
func (e *emitter) ballot(cond ir.Value) [2]spv.ID {
	mask := [2]spv.ID{e.word(0), e.word(0)}
	if e.inQuad {
		for half := range e.slots / 8 {
			var conds [8]spv.ID
			for i := range conds {
				conds[i] = e.id(cond, 8*half+i)
			}
			mask[half] = e.quadBallot(conds[:]...)
		}
		return mask
	}
	for slot := range e.slots {
		votes := e.subgroup(spv.OpGroupNonUniformBallot, e.m.Vector(e.u32, 4), e.id(cond, slot))
		var proxies []spv.ID
		for _, neighbour := range e.unheardNeighbours(e.id(cond, slot)) {
			proxies = append(proxies, e.subgroup(spv.OpGroupNonUniformBallot, e.m.Vector(e.u32, 4), neighbour))
		}
		for i := range (e.width + 31) / 32 {
			lane, word := uint32(slot)*e.width+32*i, e.op(spv.OpCompositeExtract, votes, spv.ID(i))
			for n, proxy := range proxies {
				word = e.op(spv.OpBitwiseOr, word, e.swapInQuads(e.op(spv.OpCompositeExtract, proxy, spv.ID(i)), uint32(n+1)))
			}
			if lane%32 != 0 {
				word = e.op(spv.OpBitwiseOr, mask[lane/32], e.up(word, lane%32))
			}
			mask[lane/32] = word
		}
	}
	return mask
}

// inSlot picks, among candidate slots, the one that holds a lane.
func (e *emitter) inSlot(lane spv.ID, candidates []int, from func(slot int) spv.ID) spv.ID {
	picked := from(candidates[0])
	for _, slot := range candidates[1:] {
		picked = e.choose(e.u32, e.test(spv.OpUGreaterThanEqual, lane, e.word(uint32(slot)*e.width)), from(slot), picked)
	}
	return picked
}

func (e *emitter) allSlots() []int {
	slots := make([]int, e.slots)
	for i := range slots {
		slots[i] = i
	}
	return slots
}

// readLane reads x in a lane that is the same for the whole wave.
func (e *emitter) readLane(x ir.Value, lane spv.ID) spv.ID {
	source := e.inSlot(lane, e.allSlots(), func(slot int) spv.ID { return e.id(x, slot) })
	return e.fromInvocation(source, e.masked(lane, e.width-1))
}

func (e *emitter) shuffle(v, x, lane ir.Value) {
	if n, constant := e.Constant(lane); constant && int(uint32(n)/e.width) < e.slots {
		e.define(v, 0, e.fromInvocation(e.id(x, int(uint32(n)/e.width)), e.word(uint32(n)%e.width)))
		return
	}
	if !e.Divergent(lane) {
		e.define(v, 0, e.readLane(x, e.id(lane, 0)))
		return
	}
	for slot := range e.slots {
		// Most patterns are fixed, and draw on one or two slots.
		sources, crosses := e.allSlots(), true
		if table := e.table(lane); table != nil {
			sources, crosses = nil, false
			for i, source := range table[uint32(slot)*e.width:][:e.width] {
				sources, crosses = append(sources, int(uint32(source)/e.width)), crosses || uint32(source)%e.width != uint32(i)
			}
			slices.Sort(sources)
		}
		source := e.id(lane, slot)
		invocation := e.masked(source, e.width-1)
		e.define(v, slot, e.inSlot(source, slices.Compact(sources), func(from int) spv.ID {
			if !crosses {
				return e.id(x, from)
			}
			return e.fromInvocation(e.id(x, from), invocation)
		}))
	}
}

// table returns what v is in each lane of a folded wave, if that depends on
// nothing but the lane.
func (e *emitter) table(v ir.Value) []uint64 {
	if e.slots == 1 {
		return nil
	}
	return e.tables.Of(v)
}

// constantIn reports whether v is one constant in all the lanes of a slot.
func (e *emitter) constantIn(v ir.Value, slot int) (bits uint64, ok bool) {
	table := e.table(v)
	if table == nil {
		return 0, false
	}
	lanes := table[uint32(slot)*e.width:][:e.width]
	return lanes[0], slices.Min(lanes) == slices.Max(lanes)
}
