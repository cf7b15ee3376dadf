package cp

import (
	"github.com/wavelift/wavelift/internal/amd/metadata"
	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/work"
)

// decodedDraw is what a queue's registers were last decoded to. Most draws differ
// from the one before only in their arguments, and are not decoded again.
type decodedDraw struct {
	work.Draw
	current        bool               // only arguments have changed since
	metadata       []metadata.Surface // of the targets
	onlyEliminates bool
	programs       []decodedProgram
}

// decodedProgram is one of the Draw's programs, and where its user data is.
type decodedProgram struct {
	*work.Dispatch
	userData, table register.ID // no table is 0
}

// isArgument marks the registers that setArguments reads, or that only packets do.
var isArgument = func() (marks [register.Limit]bool) {
	mark := func(first register.ID, count register.ID) {
		for i := range count {
			marks[first+i] = true
		}
	}
	for _, at := range []programRegisters{hullRegisters, primitiveRegisters, vertexRegisters, pixelRegisters} {
		mark(register.Named(at.userData), work.TableData)
	}
	mark(indexBase, 2)
	mark(indexLimit, 1)
	mark(instanceCount, 1)
	return marks
}()

// set stores a register that draws may depend on.
func (q *queue) set(id register.ID, value uint32) {
	if q.registers[id] != value && !isArgument[id] {
		q.last.current = false
	}
	q.registers[id] = value
}

// setArguments completes the decoded draw for a call.
func (q *queue) setArguments(call drawCall) {
	d, a := &q.last, &q.last.Assembly
	d.Origin, d.Fenced = q.place, !q.overlaps
	a.Count, a.Instances = call.count, q.registers[instanceCount]
	if a.IndexBytes != 0 {
		a.Indices, a.IndexCount = call.indexRange(a.IndexBytes)
	}
	for _, p := range d.programs {
		p.Origin = q.place
		copy(p.UserData[:min(p.State.UserSGPRs, work.TableData)], q.registers[p.userData:])
		if p.table != 0 {
			copy(p.UserData[work.TableData:], q.registers[p.table:])
		}
	}
}
