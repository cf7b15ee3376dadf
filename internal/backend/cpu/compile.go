package cpu

import (
	"github.com/wavelift/wavelift/internal/backend/cpu/simd"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/lift"
	"github.com/wavelift/wavelift/internal/work"
)

// slot is the place of a value's lanes in a wave's storage.
type slot uint32

// program is a function with its values given slots.
type program struct {
	*ir.Func
	code      *lift.Code
	blocks    []block
	constants []constant
	size      slot // of a wave's storage
	outputs   int  // it exports none from this on
}

type constant struct {
	slot slot
	bits uint64
}

type block struct {
	steps  []step
	cond   slot
	moves  [2][]move // along each edge
	weight int64
}

type move struct{ to, from slot }

// step computes one value. A uniform value is computed in lane 0 only, and
// copied to the other lanes if something reads it there.
type step struct {
	ir.Node
	value   ir.Value
	argType ir.Type
	lanes   uint32
	spread  bool
	abc     [3]slot // the first of in
	d       slot    // the first of out
	in, out []slot
	fast    fastPath
	kernel  simd.Kernel
	window  simd.Window // of an ldsRead
}

// allocator hands out slots. A value that lives within one block gives its
// slot back after its last use, which keeps a wave's storage in the cache.
type allocator struct {
	*program
	slots    [][]slot   // by value; several for a tuple
	lastUse  []ir.Value // the last user in the value's own block
	escapes  []bool     // it is used elsewhere, or by a phi or a branch
	needWide []bool
	free     []slot
	ldsReads []*ldsRead // by value
	unneeded []bool     // all its users have taken it in
	always   slot       // holds true
}

func compile(f *ir.Func, code *lift.Code) *program {
	n := len(f.Nodes)
	a := &allocator{program: &program{Func: f, code: code, outputs: int(work.Position), blocks: make([]block, len(f.Blocks))},
		slots: make([][]slot, n), lastUse: make([]ir.Value, n), escapes: make([]bool, n), needWide: make([]bool, n)}
	a.always = a.fresh()
	a.constants = append(a.constants, constant{a.always, 1})
	a.findLDSReads()
	a.findUses()
	for b := range f.Blocks {
		a.blocks[b].weight = int64(f.Blocks[b].Weight)
		for _, v := range f.Blocks[b].Values {
			if f.Op(v) != ir.Extract && !a.unneeded[v] {
				a.addStep(&a.blocks[b], v)
			}
		}
	}
	for b := range f.Blocks {
		if cond := f.Blocks[b].Cond; cond != 0 {
			a.blocks[b].cond = a.slotOf(cond)
		}
		for i, succ := range f.Blocks[b].Succs {
			a.blocks[b].moves[i] = a.edgeMoves(ir.BlockID(b), succ)
		}
	}
	return a.program
}

// owner is the value whose step writes v.
func (a *allocator) owner(v ir.Value) ir.Value {
	if a.Op(v) == ir.Extract {
		return a.Arg(v, 0)
	}
	return v
}

// lanesOf is how many lanes v's step works on.
func (a *allocator) lanesOf(v ir.Value) uint32 {
	wide := a.Divergent(v) || a.Op(v).CrossLane() || a.Op(v) == ir.Export
	if wide || a.Op(v) == ir.Phi {
		return a.Wave
	}
	return 1
}

func (a *allocator) findUses() {
	for b := range a.Blocks {
		a.escapes[a.owner(a.Blocks[b].Cond)] = true
	}
	for v := range a.All {
		if a.Op(v) == ir.Extract || a.unneeded[v] {
			continue
		}
		for _, arg := range a.argsOf(v) {
			arg = a.owner(arg)
			a.lastUse[arg] = v
			a.escapes[arg] = a.escapes[arg] || a.Op(v) == ir.Phi || a.Op(arg) == ir.Phi || a.Nodes[arg].Block != a.Nodes[v].Block
			a.needWide[arg] = a.needWide[arg] || a.lanesOf(v) > 1
		}
	}
}

func (a *allocator) fresh() slot {
	a.size += slot(a.Wave)
	return a.size - slot(a.Wave)
}

func (a *allocator) slotOf(v ir.Value) slot {
	n := &a.Nodes[v]
	if n.Op == ir.Extract {
		return a.slots[a.Arg(v, 0)][n.Imm]
	}
	if a.slots[v] == nil { // a constant or a phi
		a.slots[v] = []slot{a.fresh()}
		if n.Op == ir.Const {
			a.constants = append(a.constants, constant{a.slots[v][0], n.Imm})
		}
	}
	return a.slots[v][0]
}

func (a *allocator) addStep(b *block, v ir.Value) {
	s := step{Node: a.Nodes[v], value: v, lanes: a.lanesOf(v), spread: !a.Divergent(v) && a.needWide[v]}
	args := a.argsOf(v)
	for _, arg := range args {
		s.in = append(s.in, a.slotOf(arg))
	}
	if read := a.ldsReads[v]; read != nil {
		s.window, s.in = read.Window, append(s.in, a.always)
	}
	if copy(s.abc[:], s.in) > 0 {
		s.argType = a.Type(args[0])
	}
	if s.Op == ir.Export {
		a.outputs = max(a.outputs, int(s.Imm)+1)
	}
	if s.Op == ir.Call {
		if s.fast = fastPathOf(a.Func, v); s.fast == nil {
			b.weight += routineWeight
		}
	}
	if s.fast != nil && s.lanes > 1 {
		mode, _ := a.Constant(args[len(args)-1])
		s.kernel = simd.Routine(a.Routine(v), mode)
	} else if s.lanes > 1 {
		s.kernel = simd.Operation(s.Op, s.argType)
	}
	for range a.ResultCount(v) {
		if last := len(a.free) - 1; last >= 0 && !a.escapes[v] {
			s.out, a.free = append(s.out, a.free[last]), a.free[:last]
		} else {
			s.out = append(s.out, a.fresh())
		}
	}
	if a.slots[v] = s.out; len(s.out) > 0 {
		s.d = s.out[0]
	}
	for _, arg := range args {
		if arg = a.owner(arg); a.lastUse[arg] == v && !a.escapes[arg] {
			a.free, a.lastUse[arg] = append(a.free, a.slots[arg]...), 0
		}
	}
	b.steps = append(b.steps, s)
}

// routineWeight is what a routine with no fast path costs from the budget.
const routineWeight = 16

// edgeMoves sets the phis of a block all at once: one that another reads is
// set aside first.
func (a *allocator) edgeMoves(from, to ir.BlockID) []move {
	var aside, moves []move
	for _, phi := range a.Blocks[to].Phis {
		arg := a.EdgeArg(phi, from)
		source := a.slotOf(arg)
		if arg == phi {
			continue
		}
		if a.Op(arg) == ir.Phi && a.Nodes[arg].Block == to {
			aside = append(aside, move{a.fresh(), source})
			source = aside[len(aside)-1].to
		}
		moves = append(moves, move{a.slotOf(phi), source})
	}
	return append(aside, moves...)
}
