package lift

import (
	"github.com/wavelift/wavelift/internal/compiler/arena"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/isa"
)

// A prepass forecasts, from direct branches and operands alone, in which order to
// lift blocks and which registers each loop writes. Nothing rests on it: a wrong
// forecast is noticed, and costs another attempt. It also gathers the steps of the
// liveness analysis.
type prepass struct {
	basicBlocks []*basicBlock
	lastRank    int32
	fuel        int // for the walks of loops, which keeps deep nests linear

	// anywhere is what any instruction is known to write.
	anywhere registerSet

	// These are for the liveness analysis, if there is to be one.
	summarises   bool
	postorder    []*basicBlock
	steps        []step
	scalarWrites []scalarWrite
}

// basicBlock is the code of a block.
type basicBlock struct {
	// rank rises along every edge but those that close loops, and is 0 while the
	// search is below it. Code that is found later ranks earlier, since it is
	// reached by an indirect jump and may join what was known.
	rank                  int32
	writes, inLoop        writes
	preds, succs, latches []*basicBlock
	walkedFor             *basicBlock
	latest                blockCopy

	steps  indexRange
	live   liveness // at its start
	solved bool     // nothing has become live after it since that was found
}

// blockCopy is what a basic block is lifted to in one frame.
type blockCopy struct {
	frame *frame
	block ir.BlockID
}

type writes struct {
	registerSet
	anything bool
}

func (w *writes) include(more *writes) {
	w.addAll(&more.registerSet)
	w.anything = w.anything || more.anything
}

func (w *writes) includeInstruction(in *isa.Inst, t traits) {
	if t&(writesExec|writesMode|writesAnything) != 0 {
		w.includeUnnamed(t)
	}
	if in.Encoding <= isa.SOPC {
		w.add(isa.SCC)
	}
	for _, o := range [...]*isa.Operand{&in.Dst, &in.Carry} {
		for r := o.Reg; r < min(o.Reg+isa.Reg(o.Dwords), registerCount); r++ {
			w.add(r)
		}
	}
}

func (w *writes) includeUnnamed(t traits) {
	if t&writesExec != 0 {
		w.add(isa.ExecLo)
		w.add(isa.ExecHi)
	}
	if t&writesMode != 0 {
		w.add(modeRegister)
	}
	w.anything = w.anything || t&writesAnything != 0
}

// basicBlockAt scans, if that is yet to be done, all that an explored offset leads to.
func (c *Code) basicBlockAt(start ir.Offset) *basicBlock {
	first := c.decodedAt(start)
	if first.starts != 0 {
		return c.basicBlocks[first.starts-1]
	}
	s := &arena.Make[basicBlock](c.arena, 1)[0]
	c.basicBlocks = arena.Append(c.arena, c.basicBlocks, s)
	first.starts = int32(len(c.basicBlocks))
	if c.summarises {
		s.steps.start = int32(len(c.steps))
		c.beginStep()
	}
	exits := c.scan(s, start, make([]ir.Offset, 0, 2))
	s.steps.end, s.succs = int32(len(c.steps)), arena.Room[*basicBlock](c.arena, len(exits))
	for _, at := range exits {
		next := c.basicBlockAt(at)
		s.succs = append(s.succs, next)
		next.preds = arena.Append(c.arena, next.preds, s)
		if next.rank == 0 {
			next.latches = arena.Append(c.arena, next.latches, s)
		}
	}
	c.lastRank--
	c.fuel += 16
	s.rank, c.postorder = c.lastRank, arena.Append(c.arena, c.postorder, s)
	c.anywhere.addAll(&s.writes.registerSet)
	if s.latches != nil {
		c.walkLoop(s)
	}
	return s
}

// scan gathers a basic block's writes, and appends where it goes on.
func (c *Code) scan(s *basicBlock, at ir.Offset, exits []ir.Offset) []ir.Offset {
	for d := c.decodedAt(at); ; {
		if d.failed {
			return exits
		}
		op := &c.opcodes[d.Opcode]
		s.writes.includeInstruction(&d.Inst, op.traits)
		if c.summarises {
			c.summarise(&d.Inst, op)
		}
		at += ir.Offset(d.Size)
		if op.way&branches != 0 {
			exits = append(exits, at+4*ir.Offset(d.Imm))
		}
		if op.way&stays != 0 {
			return exits
		}
		d = c.decodedAt(at)
		if op.way&branches != 0 || d.leader {
			return append(exits, at)
		}
	}
}

// walkLoop goes backwards from the edges that close a loop.
func (c *Code) walkLoop(header *basicBlock) {
	header.inLoop, header.walkedFor = header.writes, header
	for work := append(make([]*basicBlock, 0, 32), header.latches...); len(work) > 0; {
		s := work[len(work)-1]
		work = work[:len(work)-1]
		if s.walkedFor == header || s.rank == 0 {
			continue
		}
		c.fuel--
		if c.fuel < 0 {
			header.inLoop.anything, c.fuel = true, 0
			return
		}
		header.inLoop.include(&s.writes)
		s.walkedFor, work = header, append(work, s.preds...)
	}
}
