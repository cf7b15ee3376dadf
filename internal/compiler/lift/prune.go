package lift

import (
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/isa"
)

// Form says what becomes of the vector registers in lanes that will never read them.
type Form uint8

// The forms.
const (
	// Literal keeps all lanes of all registers as the hardware does. It is the reference.
	Literal Form = iota
	// Pruned has a select or a phi only for what some lane may yet read.
	Pruned
)

// pruner follows the liveness analysis through the instructions that are lifted. The analysis
// rests on a forecast of the VGPRs that they read and overwrite, which the pruner checks.
// If that was wrong, the program is lifted again, literally.
type pruner struct {
	step      *step // nil if nothing is pruned
	stepIndex int32
	left      int32   // of its instructions
	killed    vgprSet // the VGPRs that it has overwritten so far
	refuted   bool
}

// pruneAt starts a block, and takes the dead registers out of its phis.
func (l *lifter) pruneAt(j *junction) {
	if !l.pruned {
		return
	}
	l.enterStep(j.steps.start)
	j.dead = vgprSet{^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0)}
	j.dead.removeAll(new(j.live.inactive()))
	j.dead.removeAll(&j.live.active)
	var dropped registerSet
	*dropped.vgprs() = *j.phis.vgprs()
	j.phis.vgprs().removeAll(&j.dead)
	dropped.vgprs().removeAll(j.phis.vgprs())
	for r := range dropped.each { // one edge's value may not be available here
		l.current[r] = l.blank[r]
	}
}

func (l *lifter) enterStep(index int32) {
	l.step, l.stepIndex, l.killed = &l.code.steps[index], index, vgprSet{}
	l.left = l.step.instructions
}

// passInstruction is called after each instruction of a block. At the end of one of the
// block's steps, it checks that step's kills and enters the next.
func (l *lifter) passInstruction(steps indexRange) {
	if l.step == nil {
		return
	}
	for l.left--; l.left == 0; l.enterStep(l.stepIndex + 1) {
		l.refuted = l.refuted || !l.killed.holdsAll(&l.step.kills)
		if l.stepIndex+1 == steps.end {
			return
		}
	}
}

// checkRead notes a read of a VGPR, in the active lanes or in all.
func (p *pruner) checkRead(r isa.Reg, everywhere bool) {
	if s := p.step; s != nil {
		foreseen := !everywhere && (s.reads.has(r) || p.killed.has(r)) || s.readsEverywhere.has(r)
		p.refuted = p.refuted || !foreseen
	}
}

// keepsOtherLanes notes a write of a VGPR in some lanes, and reports whether the
// others must keep what they have.
func (l *lifter) keepsOtherLanes(lanes ir.Value, r isa.Reg) bool {
	if l.step == nil || lanes != l.exec() {
		return true
	}
	l.killed.add(r)
	return l.step.liveInactive.has(r)
}
