// Package stop has the three ways in which guest work ends without a result.
package stop

import (
	"errors"
	"fmt"
	"strings"
)

// Is reports whether an error is or wraps a Refusal, a Fault or a Hang.
func Is(err error) bool {
	return err != nil && (errors.As(err, new(*Refusal)) || errors.As(err, new(*Fault)) || errors.As(err, new(*Hang)))
}

// Place says where something happened. Fields that do not apply are empty.
type Place struct {
	Packet        string `json:"packet,omitempty"`         // the PM4 packet's name
	PacketAddress uint64 `json:"packet_address,omitempty"` // of its header
	PacketOffset  uint64 `json:"packet_offset,omitempty"`  // in bytes, from the start of its buffer
	Program       string `json:"program,omitempty"`        // the kernel's name, or the program's address
	Offset        int64  `json:"offset,omitempty"`         // the instruction's, in bytes from the program's entry
	Instruction   string `json:"instruction,omitempty"`    // as assembly, or as words if it is unknown
	Source        string `json:"source,omitempty"`         // its FILE:LINE:COLUMN, if the code object has DWARF
}

func (p Place) String() string {
	var parts []string
	if p.Packet != "" {
		parts = append(parts, fmt.Sprintf("packet %s at offset %#x (address %#x)", p.Packet, p.PacketOffset, p.PacketAddress))
	}
	switch {
	case p.Instruction != "":
		parts = append(parts, fmt.Sprintf("program %s, offset %#x: %s", p.Program, p.Offset, p.Instruction))
	case p.Program != "":
		parts = append(parts, "program "+p.Program)
	}
	if p.Source != "" {
		parts = append(parts, "from "+p.Source)
	}
	return strings.Join(parts, ", ")
}

func describe(what string, where Place) string {
	if place := where.String(); place != "" {
		return what + " [" + place + "]"
	}
	return what
}

// Reason is one thing that is not supported.
type Reason struct {
	What  string
	Place Place
}

// Refusal is work that cannot be carried out exactly.
type Refusal struct {
	Reasons []Reason // all that were found, at least one
}

// Refuse returns a Refusal with one reason.
func Refuse(where Place, format string, args ...any) *Refusal {
	return &Refusal{[]Reason{{fmt.Sprintf(format, args...), where}}}
}

func (r *Refusal) Error() string {
	parts := make([]string, len(r.Reasons))
	for i, reason := range r.Reasons {
		parts[i] = describe(reason.What, reason.Place)
	}
	return "refused: " + strings.Join(parts, "; ")
}

// Fault is something illegal that the guest did.
type Fault struct {
	What    string
	Address uint64 // the address involved, if there is one; What repeats it
	Place   Place
	Lane    *Lane // that did it, if the back end can tell
}

// Lane is one work-item of a dispatch, or one vertex or pixel of a draw.
type Lane struct {
	Workgroup   [3]uint32
	Wave, Index uint32     // in the workgroup, and in the wave
	Thread      *[3]uint32 // in a dispatch, its id in the grid
}

func (f *Fault) Error() string { return "fault: " + describe(f.What, f.Place) }

// Hang is work that the hardware would never finish, or that outran its budget.
type Hang struct {
	What        string
	OutOfBudget bool // a larger budget might let it finish; otherwise nothing can
	Advanced    bool // the queue did some work, if only a part of this packet's, before it came to wait
	Place       Place
}

func (h *Hang) Error() string { return "hang: " + describe(h.What, h.Place) }
