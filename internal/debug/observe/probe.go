package observe

import (
	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/builtin/atomic"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/isa"
)

// Probe is a wave showing some of its values. The probes of an instruction come
// after all of its effects, and end with Done.
type Probe struct {
	Subject
	Wave uint32 // in its group
	At   ir.Offset
	Args [][]uint64 // each by lane

	Function *builtin.Function // of a Call
	Touches  []Touch           // of an Access

	// Enough may be set by whoever is shown the probe, to be shown no more of the group.
	Enough bool
}

// Touch is one lane's access to a dword or less, or its atomic.
type Touch struct {
	Address uint64 // in guest memory, in LDS, or in the lane's scratch
	Space   ir.Space
	Op      ir.Op
	Lane    uint8
	Bytes   uint8
	Outside bool // it failed its buffer's range check, or is beyond the LDS, and did not happen

	// These are for an atomic.
	Update atomic.Op
	Found  uint32 // the low word of what was there
}

// InMemory reports whether the address is one of guest memory.
func (t Touch) InMemory() bool { return t.Space != ir.LDS && t.Space != ir.Scratch }

// WritesMemory reports whether guest memory was written.
func (t Touch) WritesMemory() bool { return t.Op != ir.Load && !t.Outside && t.InMemory() }

// Mode is the number of the MODE register in probes.
const Mode isa.Reg = 128

// Kind says what a probe's arguments are.
type Kind uint8

// The kinds.
const (
	Launch     Kind = iota // the value that Reg starts with; these come first
	Write                  // the new value of Reg
	SourceLane             // the lane whose data each lane took
	Access                 // the predicate and the address of Op
	Call                   // the predicate and the arguments of a built-in that accesses memory
	Done                   // none
)

// Subject is the immediate of an ir.Probe.
type Subject struct {
	Kind Kind
	Op   ir.Op  // of an Access
	What uint64 // an isa.Reg, an ir.Access, or the index of a built-in
}

// Imm packs the subject.
func (s Subject) Imm() uint64 { return uint64(s.Kind)<<56 | uint64(s.Op)<<48 | s.What }

// SubjectOf is the inverse of Imm.
func SubjectOf(imm uint64) Subject {
	return Subject{Kind(imm >> 56), ir.Op(imm >> 48), imm << 16 >> 16}
}

// Reg is the register of a Launch or a Write.
func (s Subject) Reg() isa.Reg { return isa.Reg(s.What) }

// Access describes an Access.
func (s Subject) Access() ir.Access { return (&ir.Node{Imm: s.What}).Access() }
