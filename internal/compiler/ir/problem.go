package ir

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/stop"
)

// Problem is what a Stop reports.
type Problem struct {
	Fault, Hang bool   // the guest's doing; otherwise a refusal
	What        string // may have one formatting verb, for the Stop's value
}

// The problems that an access to guest memory can have.
var (
	UnmappedLoad     = Problem{Fault: true, What: "load from unmapped address %#x"}
	UnmappedStore    = Problem{Fault: true, What: "store to unmapped address %#x"}
	ReadOnlyStore    = Problem{Fault: true, What: "store to read-only address %#x"}
	MisalignedAtomic = Problem{Fault: true, What: "atomic at misaligned address %#x"}
)

// Interrupt is a wave calling its host. The value is M0. A back end that has a host goes on.
var Interrupt = Problem{What: "the program calls its host, as for printf or malloc, and there is none"}

// MayReport reports whether a Stop of f has a problem.
func (f *Func) MayReport(p Problem) bool { return slices.Contains(f.Problems, p) }

// Text is the message, given the Stop's value.
func (p Problem) Text(value uint64) string {
	if !strings.Contains(p.What, "%") {
		return p.What
	}
	return fmt.Sprintf(p.What, value)
}

// At returns the problem as an error.
func (p Problem) At(place stop.Place, value uint64) error {
	if p.Fault {
		return &stop.Fault{What: p.Text(value), Address: value, Place: place}
	}
	if p.Hang {
		return &stop.Hang{What: p.Text(value), Place: place}
	}
	return stop.Refuse(place, "%s", p.Text(value))
}

// OutOfBudget is the error for a wave that ran too long in the loop at a place.
func OutOfBudget(place stop.Place) error {
	return &stop.Hang{What: "a loop used up the instruction budget, and may never end", OutOfBudget: true, Place: place}
}
