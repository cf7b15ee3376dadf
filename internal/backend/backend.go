// Package backend says what carries out commands.
package backend

import (
	"context"
	"errors"
	"time"

	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// DefaultBudget is how many instructions a workgroup may spend in loops before
// it is reported as a hang. Memory accesses count as several.
const DefaultBudget uint64 = 1 << 29

// ErrNeedsHost is a back end declining a command that the caller can carry out
// by reading and writing memory itself. Nothing has been done.
var ErrNeedsHost = errors.New("the command needs the host")

// LateRefusal is the refusal of work that had started, which cannot move to another back end.
type LateRefusal struct{ *stop.Refusal }

func (r LateRefusal) Unwrap() error { return r.Refusal }

// Compiling is a back end declining a dispatch whose program is not ready. Nothing has
// been done. The caller runs some of its groups elsewhere, and then offers the rest.
type Compiling struct {
	CPUTime time.Duration // that the caller has spent on the program, which it adds to
}

func (*Compiling) Error() string { return "the driver had yet to compile it" }

// Options are the user's choices that back ends share.
type Options struct {
	Budget     uint64 // see DefaultBudget; never 0
	HostFloat  bool   // take the host's denormals and fma
	HostFilter bool   // sample with the device's own samplers where they can express a sample
	// Shared: signals will ask for all that work writes, so stores that cannot be
	// bounded had better note their pages. A stop drops the later signals and is
	// the end, so the work behind it need not be skipped.
	Shared    bool
	Impatient bool // the caller can deal with Compiling
	Untimed   bool // Stats needs no DeviceTime
	// PassOver, if set, is told of work that stops behind the caller, as a signal's functions
	// are. No method returns such a stop, and all other work and signals go on. It needs Shared.
	PassOver func(error)
	// Host, if set, answers the waves that call it. Otherwise such a call is refused.
	Host Host
}

// Backend runs commands in order on the memory.Space that it was made with. Bytes must
// be Read before they are mapped at a second address. It may
// run behind its caller, so any method can return the stop of earlier work. Memory
// is then as that work left it, but for the caller's own writes, unless it is Shared.
// It is not safe for concurrent use.
type Backend interface {
	// Record starts c, and neither keeps nor changes it, but for a draw's StreamOut.
	// A *stop.Refusal is about c, and memory is as it was before c, unless it is a
	// LateRefusal, or the program got there at run time and no back end could go on.
	Record(ctx context.Context, c work.Command) error
	// Signal submits all work so far, with s behind it. It does not wait.
	Signal(ctx context.Context, s Signal) error
	// Retire delivers the signals whose work is done, after waiting up to timeout
	// for the oldest. It reports whether any are left.
	Retire(timeout time.Duration) (pending bool, err error)
	// Finish waits for all work, and delivers all signals.
	Finish() error
	// EndSpeculation waits until no work so far can stop.
	EndSpeculation(ctx context.Context) error

	// Read makes the host's bytes of r what all work so far leaves there.
	// Unmapped parts of r are passed over.
	Read(ctx context.Context, r memory.Range, why Cause) error
	// OnDevice reports whether a Read of r would have to wait for the device.
	OnDevice(r memory.Range) bool
	// Constant reports whether every dword of r is known to be one word.
	Constant(r memory.Range) (word uint32, ok bool)
	// Preserve comes before a packet's store to r, and the Invalidate of that. If earlier
	// work turns out to have stopped, the store is undone.
	Preserve(ctx context.Context, r memory.Range) error
	// Invalidate says that the host has written every byte of r, after all work
	// so far. It need not have read them first.
	Invalidate(r memory.Range)

	// Samples waits for the counted draws, and returns how many of their samples
	// have passed since the back end was made.
	Samples() (uint64, error)
	// Stats returns the totals of finished work.
	Stats() Stats
	Close()
}

// Signal tells of the end of the work before it. Signals are delivered in order,
// on the caller's goroutine, from within any method of the Backend that submits or
// waits; their functions must not call it. Once work has stopped, the signals behind
// it are dropped.
type Signal struct {
	// Data is shown, piece by piece and as that work left them, the bytes within
	// Ranges that commands have written since the last signal that covered them,
	// whether or not the host has Read them meanwhile. Bytes that the host had
	// written over (Invalidate) when the signal was made are left out. It may be shown
	// bytes that did not change. A back end that works on the Space itself shows none.
	Ranges memory.Set // not kept
	Data   func(at memory.Address, bytes []byte)
	Done   func() // after Data
}

// Basic reports whether c is one that no back end may decline: a clear, or a
// dispatch or draw that is neither indirect nor predicated.
func Basic(c work.Command) bool {
	switch c := c.(type) {
	case *work.Dispatch:
		return c.Indirect == 0 && !c.Predicated
	case *work.Draw:
		return c.Indirect.Count == 0 && !c.Predicated
	case *work.Clear:
		return true
	}
	return false
}
