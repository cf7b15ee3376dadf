package lift

import (
	"cmp"
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/arena"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/isa"
)

// Each edge carries the values of all registers, and a block is lifted after
// those that lead to it. So it starts with a phi only where values differ, and
// the builder sees through everything else at once. An edge that comes late, as
// around a loop, must find a phi for each register that it changes; the prepass
// says which. If it does not, the block is open in the next attempt: it then has
// a phi for every register that is ever written, and shares no value with others.

// junction is the start of a block.
type junction struct {
	location
	*basicBlock
	arrivals [][]ir.Value // the registers, along each edge
	lifted   bool
	late     bool // an edge came after that

	base      []ir.Value // the registers that have no phi
	phis      registerSet
	dead      vgprSet
	dominator ir.BlockID
}

type joins struct {
	junctions []junction              // by block
	earlier   map[location]ir.BlockID // those that are no longer the latest copies of their code
	queue     []ir.BlockID            // the next to lift is the last
	launched  []ir.Value

	opened, misjudged bool // there is an open block; one should have been
}

func (l *lifter) reserveBlocks(count int) {
	l.junctions, l.Dominating, l.Blocks = arena.Room[junction](l.Arena, count), arena.Room[bool](l.Arena, count), arena.Room[ir.Block](l.Arena, count)
}

func (l *lifter) newBlock(s location) ir.BlockID {
	l.junctions = arena.Append(l.Arena, l.junctions, junction{location: s, dominator: l.Block})
	l.Dominating = arena.Append(l.Arena, l.Dominating, false)
	return l.NewBlock()
}

// blockAt returns the block that starts at a location, to be lifted in its turn:
// callees before callers, and then by rank.
func (l *lifter) blockAt(s location) ir.BlockID {
	if first := l.code.decodedAt(s.at); first == nil || !first.leader {
		l.code.explore(s.at)
	}
	code := l.code.basicBlockAt(s.at)
	if code.latest.frame == s.frame {
		return code.latest.block
	}
	if block, ok := l.earlier[s]; ok {
		return block
	}
	if code.latest.frame != nil {
		l.earlier[location{code.latest.frame, s.at}] = code.latest.block
	}
	block := l.newBlock(s)
	l.junctions[block].basicBlock, code.latest = code, blockCopy{s.frame, block}
	place, _ := slices.BinarySearchFunc(l.queue, &l.junctions[block], func(queued ir.BlockID, j *junction) int {
		q := &l.junctions[queued]
		return cmp.Or(q.frame.depth-j.frame.depth, int(j.rank-q.rank))
	})
	l.queue = slices.Insert(l.queue, place, block)
	return block
}

func (l *lifter) snapshot() []ir.Value {
	return arena.Clone(l.Arena, l.current[:l.top])
}

// goTo adds an edge from the current block.
func (l *lifter) goTo(s location) {
	block := l.blockAt(s)
	l.Link(l.Block, block)
	j := &l.junctions[block]
	j.arrivals = arena.Append(l.Arena, j.arrivals, l.snapshot())
	if !j.lifted {
		for !l.Dominating[j.dominator] {
			j.dominator = l.junctions[j.dominator].dominator
		}
		return
	}
	j.late = true
	l.misjudged = l.misjudged || !l.Dominating[j.dominator]
	changed := j.phis
	changed.addDifferences(j.base, l.current[:])
	for r := isa.Reg(len(j.base)); r < l.top; r++ {
		if l.current[r] != l.blank[r] {
			changed.add(r)
		}
	}
	changed.vgprs().removeAll(&j.dead)
	l.misjudged = l.misjudged || changed != j.phis
}

// among returns a register of a snapshot, which ends where only zeros followed.
func (l *lifter) among(registers []ir.Value, r isa.Reg) ir.Value {
	if int(r) < len(registers) {
		return registers[r]
	}
	return l.blank[r]
}

// enter gives the registers their values at the start of a block.
func (l *lifter) enter(block ir.BlockID) {
	j := &l.junctions[block]
	j.lifted, j.base, j.phis = true, l.launched, j.inLoop.registerSet
	if len(j.arrivals) > 0 {
		j.base = j.arrivals[0]
	}
	open := l.allOpen || l.open[j.at]
	if open {
		j.dominator, l.opened = 0, true
	}
	if open || j.inLoop.anything {
		j.phis = l.code.anywhere
	}
	l.resume(block, j.base)
	for _, other := range j.arrivals[min(1, len(j.arrivals)):] {
		j.phis.addDifferences(other, l.current[:])
	}
	l.pruneAt(j)
	l.Blocks[block].Phis = arena.Room[ir.Value](l.Arena, j.phis.count())
	for r := range j.phis.each {
		divergent := r >= isa.V0
		l.set(r, l.NewPhi(block, l.Type(l.blank[r]), divergent))
	}
}

// resume goes on in a block, from a snapshot of the registers.
func (l *lifter) resume(block ir.BlockID, registers []ir.Value) {
	copy(l.current[copy(l.current[:], registers):l.top], l.blank[len(registers):])
	l.active = 0
	l.moveTo(block)
}

// moveTo makes a block the current one, and tells the builder what dominates it.
func (l *lifter) moveTo(block ir.BlockID) {
	common := block
	for ; !l.Dominating[common]; common = l.junctions[common].dominator {
		l.Dominating[common] = true
	}
	for ; l.Block != common; l.Block = l.junctions[l.Block].dominator {
		l.Dominating[l.Block] = false
	}
	l.Block = block
}

// finishPhis gives them their arguments.
func (l *lifter) finishPhis() {
	var args []ir.Value
	for b := range l.junctions {
		j, phis := &l.junctions[b], l.Blocks[b].Phis
		for r := range j.phis.each {
			args = args[:0]
			for _, registers := range j.arrivals {
				args = append(args, l.among(registers, r))
			}
			l.SetArgs(phis[0], args)
			phis = phis[1:]
		}
	}
}

// learnJoins readies the next attempt after one that misjudged. Each may bring
// more code to light, so after a few no block is trusted.
func (l *lifter) learnJoins() {
	const patience = 3
	l.misjudgements++
	l.allOpen = l.misjudgements > patience
	for i := range l.junctions {
		if j := &l.junctions[i]; j.late {
			l.open[j.at] = true
		}
	}
	l.code.anywhere.addAll(&l.written)
}
