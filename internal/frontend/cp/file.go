package cp

import (
	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/work"
)

// Registers is a queue's register file, indexed by register.ID.
type Registers [register.Limit]uint32

func (r *Registers) context() []uint32 { return r[register.Context.Start:register.Context.End] }

// clearedContext is the context registers as CLEAR_STATE leaves them.
var clearedContext = func() []uint32 {
	values := make([]uint32, register.Context.End-register.Context.Start)
	for id, value := range register.ClearState() {
		values[id-register.Context.Start] = value
	}
	return values
}()

// role is what a register means to the processor.
type role uint8

const (
	isRegister  role = 1 << iota // in some bank
	isDrawState                  // a draw may be decoded from it
	startsWork                   // when it is written
)

var roles = func() (roles [register.Limit]role) {
	mark := func(start, end register.ID, r role) {
		for id := start; id < end; id++ {
			roles[id] = isRegister | r
		}
	}
	for _, bank := range [...]register.Bank{register.Config, register.SH, register.UserConfig} {
		mark(bank.Start, bank.End, 0)
	}
	mark(register.SH.Start, initiator, isDrawState)
	mark(register.Context.Start, register.Context.End, isDrawState)
	mark(register.VGT_ESGS_RING_SIZE, drawRate+1, isDrawState)

	// These are a draw's arguments.
	for _, at := range [...]programRegisters{hullRegisters, primitiveRegisters, vertexRegisters, pixelRegisters} {
		mark(at.userData, at.userData+work.TableData, 0)
		if at.table != 0 {
			mark(at.table, at.table+2, 0)
			mark(at.secondHalf, at.secondHalf+2, 0)
		}
	}
	roles[instanceCount], roles[indexLimit] = isRegister, isRegister

	roles[initiator] |= startsWork
	roles[drawInitiator] |= startsWork
	return roles
}()

// set gives a register a value that the host knows.
func (q *queue) set(id register.ID, value uint32) {
	if q.deferred.unknown.has(id) {
		q.deferred.forget(id)
	}
	q.put(id, value)
}

// put changes the file, and keeps the draw cache in step with it.
func (q *queue) put(id register.ID, value uint32) {
	if old := q.registers[id]; old != value && roles[id]&isDrawState != 0 {
		q.draws.change(id, old, value)
	}
	q.registers[id] = value
}

func (q *queue) setContext(values []uint32) {
	q.set(drawInitiator, values[drawInitiator-register.Context.Start]) // it alone can be unknown
	for i, old := range q.registers.context() {
		if old != values[i] {
			q.put(register.Context.Start+register.ID(i), values[i])
		}
	}
}

// registerSet has a bit for each register.
type registerSet [register.Limit / 64]uint64

func (s *registerSet) has(id register.ID) bool { return s[id/64]>>(id%64)&1 != 0 }
func (s *registerSet) add(id register.ID)      { s[id/64] |= 1 << (id % 64) }
func (s *registerSet) remove(id register.ID)   { s[id/64] &^= 1 << (id % 64) }
