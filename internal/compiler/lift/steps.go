package lift

import (
	"github.com/wavelift/wavelift/internal/compiler/arena"
	"github.com/wavelift/wavelift/isa"
)

// step sums up, for the liveness analysis, a run of instructions in which EXEC gains no
// lane. Its scalar writes are taken to come before its vector instructions.
type step struct {
	instructions int32
	scalarWrites indexRange

	reads, kills    vgprSet // in the active lanes; a read counts unless a kill precedes it
	readsEverywhere vgprSet

	liveInactive vgprSet // what an inactive lane may yet read; findLiveness sets it
}

// indexRange is a part of Code.steps or of Code.scalarWrites.
type indexRange struct{ start, end int32 }

// scalarWrite is a write of some scalar registers.
type scalarWrite struct {
	first, count mask
	within       [2]mask // if it writes a mask, the union of these has all of its lanes
	oldExec      mask    // gets what EXEC was, unless it is noLanes
}

// maskWidth is how many scalar registers a lane mask takes.
func (c *Code) maskWidth() mask {
	if c.target.Wave64 {
		return 2
	}
	return 1
}

func (c *Code) beginStep() *step {
	next := int32(len(c.scalarWrites))
	c.steps = arena.Append(c.arena, c.steps, step{scalarWrites: indexRange{next, next}})
	return &c.steps[len(c.steps)-1]
}

// summarise adds an instruction to the last step, and may begin another.
func (c *Code) summarise(in *isa.Inst, op *opcode) {
	s := &c.steps[len(c.steps)-1]
	s.instructions++
	if in.Encoding <= isa.SMEM {
		c.summariseScalar(in, op)
		return
	}
	reads, kills := &s.reads, &s.kills
	if op.traits&readsEverywhere != 0 || in.Flags&isa.FetchInactive != 0 {
		reads, kills = &s.readsEverywhere, new(vgprSet)
	}
	read := func(o *isa.Operand) {
		for r := o.Reg; r >= isa.V0 && r < o.Reg+isa.Reg(o.Dwords); r++ {
			reads[r/64%4] |= 1 << (r % 64) &^ kills[r/64%4]
		}
	}
	if in.Encoding < isa.DS || in.Encoding == isa.EXP {
		for i := range in.Src {
			read(&in.Src[i])
		}
	} else {
		read(&in.Addr)
		read(&in.Data)
		read(&in.Data1)
		for _, r := range in.NSA[:in.NSACount] {
			read(&isa.Operand{Reg: r, Dwords: 1})
		}
	}

	switch dst := &in.Dst; {
	case dst.Dwords == 0: // a store, or v_cmpx, which only takes lanes from EXEC
	case dst.Type == isa.Mask:
		c.beginStep() // or the registers that the compare's lanes need would seem to be live before their writes
		c.writeScalar(*dst, activeLanes, noLanes)
	case dst.Reg < isa.V0:
		c.writeScalar(*dst, allLanes, noLanes)
	case op.traits&mergesResult != 0 || in.Extension != isa.Plain || isHalf(dst.Type) || in.Flags&(isa.D16|isa.TFE|isa.LWE) != 0:
		read(dst)
	default:
		for r := range isa.Reg(dst.Dwords) {
			s.kills.add(dst.Reg + r)
		}
	}
	if in.Carry.Dwords != 0 {
		c.writeScalar(in.Carry, activeLanes, noLanes)
	}
}

func (c *Code) summariseScalar(in *isa.Inst, op *opcode) {
	if in.Dst.Dwords == 0 {
		return
	}
	x, y := c.maskIn(in, in.Src[0]), c.maskIn(in, in.Src[1])
	if op.traits&writesExec != 0 {
		y = activeLanes
	}
	switch {
	case op.bound == unbounded || mask(in.Dst.Dwords) != c.maskWidth():
		x, y = allLanes, noLanes
	case op.bound == withinSecond, op.bound == withinEach && (y == activeLanes || x == allLanes):
		x, y = y, noLanes
	case op.bound != withinUnion:
		y = noLanes
	}
	if x == activeLanes || y == activeLanes {
		c.endVectorPart()
	}
	if op.traits&writesExec == 0 {
		c.writeScalar(in.Dst, x, y)
		return
	}
	exec := isa.Operand{Reg: isa.ExecLo, Dwords: in.Dst.Dwords}
	switch {
	case mask(in.Dst.Dwords) != c.maskWidth() || in.Encoding == isa.SOPK:
		c.writeScalar(isa.Operand{Reg: isa.ExecLo, Dwords: 2}, allLanes, noLanes)
		c.writeScalar(in.Dst, allLanes, noLanes)
	case op.traits&savesExec != 0:
		c.writeScalar(exec, x, y)
		c.scalarWrites[len(c.scalarWrites)-1].oldExec = mask(in.Dst.Reg)
	default:
		c.writeScalar(exec, x, y)
		c.writeScalar(in.Dst, activeLanes, noLanes)
	}
}

// maskIn returns the lanes of a scalar operand, if that is as wide as a mask.
func (c *Code) maskIn(in *isa.Inst, o isa.Operand) mask {
	if o.Reg <= isa.ExecHi && mask(o.Dwords) == c.maskWidth() {
		return mask(o.Reg)
	} else if bits, constant := in.Constant(o); constant && bits == 0 {
		return noLanes
	}
	return allLanes
}

// endVectorPart begins a step, unless the last has done nothing with VGPRs.
func (c *Code) endVectorPart() {
	if s := &c.steps[len(c.steps)-1]; s.reads != (vgprSet{}) || s.kills != (vgprSet{}) || s.readsEverywhere != (vgprSet{}) {
		c.beginStep()
	}
}

// writeScalar adds a write whose lanes, if it is a mask, are among those of x and y.
func (c *Code) writeScalar(dst isa.Operand, x, y mask) {
	if dst.Reg == isa.Null {
		return
	}
	if dst.Reg+isa.Reg(dst.Dwords) > isa.ExecLo {
		c.endVectorPart()
	}
	c.scalarWrites = arena.Append(c.arena, c.scalarWrites, scalarWrite{mask(dst.Reg), mask(dst.Dwords), [2]mask{x, y}, noLanes})
	c.steps[len(c.steps)-1].scalarWrites.end++
}
