package cp

import (
	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/pm4"
)

// A recording that starts late takes the state that earlier submissions have left.

// Leftovers is the state of a queue that no packet can set.
type Leftovers struct {
	Needed, Written [work.MaxStreams]uint64 // primitives of each stream
	Statistics      *work.Statistics        // nil before their first sample
	AtomicReturn    uint64
	NonZero, Skips  bool // the predicate's value, and whether packets that ask for it are skipped
}

// Preamble returns what gives a new processor's queue the state that this one has now:
// commands, and the rest for Restore.
func (p *Processor) Preamble(queue Queue) (commands []uint32, rest Leftovers, err error) {
	q := p.queues[queue]
	if q == nil || queue == DMA {
		return nil, rest, nil
	}
	if err := q.fetchDeferred(); err != nil {
		return nil, rest, err
	}
	if err := q.resolvePredicate(); err != nil {
		return nil, rest, err
	}
	w := &preamble{registers: newQueue(p).registers}
	if len(q.savedContext) != 0 {
		const push = 1
		saved := w.registers
		copy(saved.context(), q.savedContext)
		w.setRegisters(&saved)
		w.add(pm4.ClearState, 0, push)
	}
	w.setRegisters(&q.registers)
	w.setAddresses(q)
	if q.occlusion != allBackEnds {
		const stride128 = 2 << 9
		w.add(pm4.EventWrite, 0, pixelStatControl, stride128|uint32(q.occlusion)<<11, 0)
	}
	if q.skippedLoads != 0 || q.shadowing.enables != 0 { // last, so that nothing before is shadowed
		w.add(pm4.ContextControl, 0, updateEnables|^q.skippedLoads, updateEnables|q.shadowing.enables)
	}
	return w.commands, Leftovers{q.streamed.needed, q.streamed.written, q.statistics, q.atomicReturn, q.predicate.nonZero, q.predicate.skips()}, nil
}

// preamble is commands, and the registers that they leave.
type preamble struct {
	commands  []uint32
	registers Registers
}

var preambleBanks = []struct {
	register.Bank
	set, load pm4.Opcode
}{
	{register.Config, pm4.SetConfigReg, pm4.LoadConfigReg}, {register.SH, pm4.SetSHReg, pm4.LoadSHReg},
	{register.Context, pm4.SetContextReg, pm4.LoadContextReg}, {register.UserConfig, pm4.SetUConfigReg, pm4.LoadUConfigReg},
}

func (w *preamble) add(op pm4.Opcode, flags pm4.Flags, body ...uint32) {
	packet, _ := pm4.New(op, flags, body...) // The bodies are short.
	w.commands = append(w.commands, packet...)
}

func (w *preamble) setRegisters(to *Registers) {
	for _, bank := range preambleBanks {
		for id := bank.Start; id < bank.End; id++ {
			if w.registers[id] != to[id] && id != initiator && id != drawInitiator {
				w.add(bank.set, 0, uint32(id-bank.Start), to[id])
			}
		}
	}
	w.registers = *to
}

// setAddresses gives the bases, the task ring and the images that shadow registers.
func (w *preamble) setAddresses(q *queue) {
	for _, base := range []struct {
		index   uint32
		flags   pm4.Flags
		address uint64
	}{{1, 0, q.bases.drawArguments}, {1, pm4.Compute, q.bases.dispatchArguments}, {4, 0, q.bases.registerTable}} {
		if base.address != 0 {
			w.add(pm4.SetBase, base.flags, base.index, uint32(base.address), uint32(base.address>>32))
		}
	}
	if q.tasks.control != (location{}) {
		at := q.tasks.control.address()
		w.add(pm4.DispatchTaskStateInit, 0, uint32(at), uint32(at>>32))
	}
	for _, bank := range preambleBanks {
		if image, known := q.shadowing.images[bank.Start]; known {
			at := image.address()
			w.add(bank.load, 0, uint32(at), uint32(at>>32), 0, 0) // a run of no registers
		}
	}
}

// Restore gives a queue some leftovers.
func (p *Processor) Restore(queue Queue, l Leftovers) {
	q := p.queue(queue)
	q.streamed, q.statistics, q.atomicReturn = streamCounts{l.Needed, l.Written}, nil, l.AtomicReturn
	if l.Statistics != nil {
		q.statistics = new(*l.Statistics)
	}
	q.predicate = predicate{nonZero: l.NonZero, skipsIfZero: l.Skips && !l.NonZero, skipsUnlessZero: l.Skips && l.NonZero}
}

// Samples returns the count that an occlusion query would write now, and whether one has been made.
func (p *Processor) Samples() (count uint64, queried bool, err error) {
	count, err = p.machine.Samples()
	return p.earlierSamples + count, p.queried, err
}

// RestoreSamples sets that count, as after a query.
func (p *Processor) RestoreSamples(count uint64) error {
	counted, err := p.machine.Samples()
	p.earlierSamples = count - counted
	p.noteQuery()
	return err
}
