package cp

import (
	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/pm4"
)

// Preamble returns commands that give a new processor's queue the registers and
// bases that this one has now. whole is false if there is other state as well.
func (p *Processor) Preamble(queue Queue) (commands []uint32, whole bool) {
	var gds [work.GDSBytes]byte
	whole = p.machine.Read(work.GDS, gds[:], backend.ForCaller) == nil && gds == [work.GDSBytes]byte{}
	q := p.queues[queue]
	if q == nil {
		return nil, whole
	}
	whole = q.fetchDeferred() == nil && q.resolvePredicate() == nil && whole
	add := func(op pm4.Opcode, flags pm4.Flags, body ...uint32) {
		packet, _ := pm4.New(op, flags, body...) // The bodies are short.
		commands = append(commands, packet...)
	}
	fresh := newQueue(p)
	for _, set := range []struct {
		op   pm4.Opcode
		bank register.Bank
	}{{pm4.SetConfigReg, register.Config}, {pm4.SetSHReg, register.SH}, {pm4.SetContextReg, register.Context}, {pm4.SetUConfigReg, register.UserConfig}} {
		for id := set.bank.Start; id < set.bank.End; id++ {
			if q.registers[id] != fresh.registers[id] && id != initiator && id != drawInitiator {
				add(set.op, 0, uint32(id-set.bank.Start), q.registers[id])
			}
		}
	}
	for _, base := range []struct {
		index   uint32
		flags   pm4.Flags
		address uint64
	}{{1, 0, q.bases.drawArguments}, {1, pm4.Compute, q.bases.dispatchArguments}, {4, 0, q.bases.registerTable}} {
		if base.address != 0 {
			add(pm4.SetBase, base.flags, base.index, uint32(base.address), uint32(base.address>>32))
		}
	}
	return commands, whole && !q.predicate.skips() && len(q.savedContext) == 0
}
