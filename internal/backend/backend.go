// Package backend says what carries out work items.
package backend

import (
	"context"
	"time"

	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// DefaultBudget is how many instructions a workgroup may spend in loops before
// it is reported as a hang. Memory accesses count as several.
const DefaultBudget uint64 = 1 << 29

// Options are the user's choices that back ends share.
type Options struct {
	Budget    uint64 // see DefaultBudget; never 0
	HostFloat bool   // take the host's denormals and fma
}

// Backend runs work in order on the memory.Space that it was made with. It may
// run behind its caller, so any method can return the stop of earlier work.
// It is not safe for concurrent use.
type Backend interface {
	Drawer
	// Dispatch starts d. It does not keep d. After a *stop.Refusal that is
	// about d, memory is as it was before d, unless the program got there at
	// run time and no back end could go on.
	Dispatch(ctx context.Context, d *work.Dispatch) error
	// Finish waits for all work.
	Finish() error
	// Pull makes the host's bytes of r what all work so far leaves there.
	// Unmapped parts of r are passed over.
	Pull(r memory.Range) error
	// Changed says that the host has written r, which it pulled first.
	Changed(r memory.Range)
	// Stats returns the totals of finished work.
	Stats() Stats
	Close()
}

// Drawer is the part of a Backend that draws.
type Drawer interface {
	// Draw starts d. It does not keep d. Refusals are as for Dispatch.
	Draw(ctx context.Context, d *work.Draw) error
	// Fill starts f. It does not keep f.
	Fill(f *work.Clear) error
	// Samples waits for the counted draws, and returns how many of their samples
	// have passed since the back end was made.
	Samples() (uint64, error)
}

// Stats are running totals.
type Stats struct {
	Translations  int // programs translated, not taken from a cache
	TranslateTime time.Duration
	DeviceTime    time.Duration // around dispatches; transfers apart
	Programs      []ProgramStats
}

// ProgramStats describes one translation.
type ProgramStats struct {
	Name     string
	Wave     uint32
	Lowering string // "lane-local", "subgroup", "folded", or "interpreted" on the CPU
	Why      string // what ruled out a cheaper lowering
}
