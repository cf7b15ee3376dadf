package lift

import (
	"slices"

	"github.com/wavelift/wavelift/internal/amd/metadata"
	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/isa"
)

// With TFE or LWE, a load writes a status after its data: 1 if it met unbound sparse memory.

// inspects reports whether a built-in only looks at what another access reaches.
func inspects(r *builtin.Function) bool {
	switch r {
	case texture.UnboundAtBuiltin, texture.UnboundInSampleBuiltin, texture.UnboundInBufferBuiltin, metadata.PendingAtBuiltin, metadata.PendingInSampleBuiltin:
		return true
	}
	return false
}

// callAnywhere calls a built-in whose addresses have no bounds.
func (l *lifter) callAnywhere(r *builtin.Function, lanes ir.Value, args ...[]ir.Value) []ir.Value {
	return l.CallMemory(r, lanes, l.Long(0), l.Long(memory.All.Size), slices.Concat(args...)...)
}

// setBufferStatus writes a buffer load's status, if it has one. It comes before the
// data are written, since those may replace the address.
func (l *lifter) setBufferStatus(bytes ir.Value, whole bool) {
	if l.has(isa.TFE) {
		a := l.bufferAddress()
		access := []ir.Value{l.Lane(), a.index, a.offset, a.scalarOffset, bytes, l.Truth(whole)}
		unbound := l.callAnywhere(texture.UnboundInBufferBuiltin, l.exec(), a.descriptor, access)[0]
		l.setVGPR(l.in.Dst.Reg+isa.Reg(l.in.Dst.Dwords-1), l.Number(unbound))
	}
}

// withResidency asks a built-in whether the texels are unbound, if the instruction
// wants to know. The host has no image of which any are.
func (l *lifter) withResidency(i image, r *builtin.Function, args ...[]ir.Value) image {
	if l.has(isa.TFE | isa.LWE) {
		i.unbound = l.And(i.lanes, l.callOn(i, r, args...)[0])
	}
	return i
}

// setImageStatus writes the status to a register, if the instruction has one.
func (l *lifter) setImageStatus(i image, r isa.Reg) {
	if l.has(isa.LWE) {
		const minLODWarn = 0xfff << 8
		warns := l.NonZero(l.Masked(i.words[5], minLODWarn))
		l.Stop(l.And(i.lanes, warns), ir.Problem{What: "LWE on an image with MIN_LOD_WARN is not supported"}, l.Word(0))
		if !l.has(isa.TFE) {
			l.Stop(i.unbound, ir.Problem{What: "LWE without TFE on unbound sparse memory is not supported: no public source gives its status"}, l.Word(0))
		}
	}
	if l.has(isa.TFE | isa.LWE) {
		l.setVGPR(r, l.Number(i.unbound))
	}
}
