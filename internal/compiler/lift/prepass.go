package lift

import (
	"strings"
	"sync"

	"github.com/wavelift/wavelift/internal/compiler/arena"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/isa"
)

// A prepass forecasts, from direct branches and operands alone, in which order to
// lift blocks and which registers each loop writes. Nothing rests on it: a wrong
// forecast is noticed, and costs another attempt.
type prepass struct {
	lastRank int32
	fuel     int // for the walks of loops, which keeps deep nests linear

	// anywhere is what any instruction is known to write.
	anywhere registerSet
}

// basicBlock is the code of a block.
type basicBlock struct {
	// rank rises along every edge but those that close loops, and is 0 while the
	// search is below it. Code that is found later ranks earlier, since it is
	// reached by an indirect jump and may join what was known.
	rank           int32
	writes, inLoop writes
	preds, latches []*basicBlock
	walkedFor      *basicBlock
	latest         blockCopy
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

// unnamedWrites are those of an opcode that are no operand of it.
var unnamedWrites = sync.OnceValue(func() []writes {
	byPart := map[string][]isa.Reg{
		"exec_b": {isa.ExecLo, isa.ExecHi}, "v_cmpx": {isa.ExecLo, isa.ExecHi}, "s_subvector": {isa.ExecLo, isa.ExecHi},
		"s_setreg": {modeRegister}, "_mode": {modeRegister},
		"movrel": nil, "swap_b32": nil, "swaprel": nil, "pc_b64": nil, "s_call": nil,
	}
	return byOpcode(func(name string) (w writes) {
		for part, registers := range byPart {
			if strings.Contains(name, part) && name != "s_getpc_b64" && !strings.Contains(name, "cmpswap") {
				w.anything = registers == nil
				for _, r := range registers {
					w.add(r)
				}
			}
		}
		return w
	})
})

func (w *writes) includeInstruction(in *isa.Inst, unnamed []writes) {
	if more := &unnamed[in.Opcode]; more.anything || more.registerSet[1]|more.registerSet[2] != 0 {
		w.include(more)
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

// basicBlockAt scans, if that is yet to be done, all that an explored offset leads to.
func (c *Code) basicBlockAt(start ir.Offset) *basicBlock {
	first := c.decodedAt(start)
	if first.starts != nil {
		return first.starts
	}
	s := &arena.Make[basicBlock](c.arena, 1)[0]
	first.starts = s
	for _, at := range c.scan(s, start, make([]ir.Offset, 0, 2)) {
		next := c.basicBlockAt(at)
		next.preds = arena.Append(c.arena, next.preds, s)
		if next.rank == 0 {
			next.latches = arena.Append(c.arena, next.latches, s)
		}
	}
	c.lastRank--
	c.fuel += 16
	s.rank = c.lastRank
	c.anywhere.addAll(&s.writes.registerSet)
	if s.latches != nil {
		c.walkLoop(s)
	}
	return s
}

// scan gathers a basic block's writes, and appends where it goes on.
func (c *Code) scan(s *basicBlock, at ir.Offset, exits []ir.Offset) []ir.Offset {
	for d, unnamed, ways := c.decodedAt(at), unnamedWrites(), ways(); ; {
		if d.err != nil {
			return exits
		}
		s.writes.includeInstruction(&d.Inst, unnamed)
		at += ir.Offset(d.Size)
		way := ways[d.Opcode]
		if way&branches != 0 {
			exits = append(exits, at+4*ir.Offset(d.Imm))
		}
		if way&stays != 0 {
			return exits
		}
		d = c.decodedAt(at)
		if way&branches != 0 || d.leader {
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
