// Package observe lets a tool watch work as it runs. Hooks travel in the
// context, as those of net/http/httptrace do, so no interface mentions them,
// and work that nobody watches pays a nil check at most.
package observe

import (
	"context"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// Hooks are called one at a time, in the order of the work. Any may be nil.
// What they are handed is good only during the call.
type Hooks struct {
	// Backend returns what is to stand between a job's GPU and its back end.
	Backend func(backend.Backend, *memory.Space) backend.Backend
	// Job reports that a job's memory is mapped, and its first step is next.
	Job func(*Job)
	// End reports that the job has been judged, and its GPU is about to close.
	End func()
	// Step stands in for running a step, counted from 1, which it does by calling run.
	Step func(number int, run func() error) error

	// Packet stands in for running a packet, which it does by calling run.
	// registers is the queue's file, by register.ID.
	Packet func(place stop.Place, registers []uint32, run func() error) error
	// Register reports that a packet writes a register.
	Register func(register.ID)

	// Group reports that the CPU back end starts a workgroup of a draw. The
	// probes until the next call are that group's.
	Group func(*Group)
	// Probe reports a probe of a program whose State asks for them.
	Probe func(*Probe)
	// Image reports that a wave is about to use a descriptor, and Eliminated that
	// a fast clear of that image is carried out first. Both need Group.
	Image      func(descriptor [8]uint32)
	Eliminated func(*work.Clear)
	// Primitive reports each one that reaches the rasteriser. With that,
	// Culled reports how many a group of the vertex stage has left out itself.
	Primitive func(*Primitive)
	Culled    func(primitives uint32)
	// Fragment reports what became of each sample that a primitive covers.
	Fragment func(*Fragment)
	// Depth, beside Fragment, returns the depth that the test is to compare with the
	// stored one. That shows what another rounding would have drawn.
	Depth func(depth, stored float32) float32
}

type key struct{}

// With returns a context whose work calls the hooks.
func With(ctx context.Context, h *Hooks) context.Context { return context.WithValue(ctx, key{}, h) }

// From returns a context's hooks, which are all nil if it has none.
func From(ctx context.Context) Hooks {
	if h, ok := ctx.Value(key{}).(*Hooks); ok {
		return *h
	}
	return Hooks{}
}

// Group is waves of a draw that run together.
type Group struct {
	Stage   string // "vertex", "hull", "pixel" and so on
	Program *work.Program
	State   *work.State
	Pixels  []Pixel // of a pixel wave, by lane; lanes past its end are unused
	// VertexIDs are those of the lanes that are given a vertex.
	VertexIDs []uint32
}

// Pixel is what one lane of a pixel wave shades.
type Pixel struct {
	X, Y, Layer uint32
	Primitive   uint32 // counted from 0 in the draw
	Helper      bool   // the lane only feeds derivatives
	// At a coarse rate, the lane also shades so many pixels to the right and below.
	MoreX, MoreY uint32
}

// Shades reports whether the lane's results go to a pixel.
func (p Pixel) Shades(x, y uint32) bool { return !p.Helper && x-p.X <= p.MoreX && y-p.Y <= p.MoreY }

// Fragment is one sample of one primitive.
type Fragment struct {
	Pixel
	Sample  uint32
	Outcome Outcome

	// These are set as far as the tests got. The stored values are those
	// before the fragment.
	Depth, StoredDepth     float32
	Stencil, StoredStencil uint8 // Stencil is the reference

	Colors []Color // of the targets that were written
}

// Outcome is what decided a fragment.
type Outcome uint8

// The outcomes.
const (
	Passed    Outcome = iota
	Discarded         // by the shader, its mask export, or alpha to coverage
	FailedDepthBounds
	FailedStencil
	FailedDepth
)

// Color is a fragment's write to one colour target. Channels run red, green,
// blue, alpha, as the bits of floats, or as integers for an integer target.
type Color struct {
	Target                  uint32
	Address                 uint64 // of the element
	Bytes                   uint32 // in the element
	Exported, Before, After [4]uint32
}
