// Package wavelift runs AMD RDNA2 GPU work on any Vulkan device, or on the CPU.
//
// [Open] a GPU, give it memory with [GPU.Alloc] or [GPU.Map], start work with
// [GPU.Launch] (a compiled kernel) or [GPU.Submit] (a PM4 command buffer), and
// take the result with [GPU.Read].
//
// A result is exact, or there is none: work that cannot be carried out ends in
// a [*Refusal], a [*Fault] or a [*Hang], which names the cause and the place.
// Work may run behind its caller, so any method of a GPU can return the error
// of earlier work. [GPU.Finish] waits for all of it.
package wavelift

import (
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/gpu"
	"github.com/wavelift/wavelift/internal/stop"
)

type (
	// A Refusal is work that is not supported. It lists every Reason found.
	Refusal = stop.Refusal
	// A Reason is one thing that is not supported.
	Reason = stop.Reason
	// A Fault is something illegal that the guest did.
	Fault = stop.Fault
	// A Hang is work that the hardware would never finish, or that outran Options.Budget.
	Hang = stop.Hang
	// A Place says in which packet, program and instruction something happened.
	Place = stop.Place
)

// Backend is a string that names what carries out the work.
type Backend = gpu.Backend

const (
	// Auto is Vulkan where there is a usable device, and otherwise the CPU.
	// A dispatch or draw that the device cannot do exactly moves to the CPU.
	Auto Backend = "auto"
	// CPU needs nothing installed.
	CPU Backend = "cpu"
	// Vulkan refuses what the device cannot do exactly.
	Vulkan Backend = "vulkan"
)

// Float is a string that says whose floating point a Vulkan device computes with.
type Float = gpu.Float

const (
	// FloatExact is the guest's, bit for bit.
	FloatExact Float = "exact"
	// FloatHost takes the device's denormals and fma, for speed.
	FloatHost Float = "host"
)

// Filter is a string that says whose sampler a Vulkan device filters textures
// with. The CPU has only the exact one.
type Filter = gpu.Filter

const (
	// FilterHost takes the device's samplers where they can express a sample.
	FilterHost Filter = "host"
	// FilterExact filters in shader code, as the CPU does. It is much slower.
	FilterExact Filter = "exact"
)

// DefaultBudget is the budget that Options.Budget stands for when it is 0.
const DefaultBudget = backend.DefaultBudget

// Options are the choices for Open. The zero value gives the defaults.
type Options struct {
	// GPU is the guest: "gfx1030" (the default), "gfx1013" or "ps5".
	GPU     string
	Backend Backend // default Auto
	Float   Float   // default FloatExact
	Filter  Filter  // default FilterHost; for a job, the job's own
	// Budget is how many instructions a wave may spend in loops before it is a Hang.
	Budget uint64
	// Device is an index in Devices, or a part of a device's name. The default
	// is the best one. A device that was asked for and is not usable is an
	// error, with Auto too.
	Device string
}

// ErrClosed is what the methods of a closed GPU return.
var ErrClosed = gpu.ErrClosed

// GPU is one guest GPU and its memory. It is not safe for concurrent use.
type GPU gpu.GPU

func (g *GPU) inner() *gpu.GPU { return (*gpu.GPU)(g) }

// Open returns a GPU with no memory mapped.
func Open(o Options) (*GPU, error) {
	g, err := gpu.Open(gpu.Options(o), gpu.Host{})
	return (*GPU)(g), err
}

// Backend returns CPU or Vulkan: what Auto chose, if it was asked for.
func (g *GPU) Backend() Backend { return g.inner().Backend() }

// Device returns the name of the Vulkan device, or "CPU".
func (g *GPU) Device() string { return g.inner().Device() }

// Finish waits for all work, and returns its error.
func (g *GPU) Finish() error { return g.inner().Finish() }

// Close frees the device. It does not report on unfinished work: Finish does.
func (g *GPU) Close() { g.inner().Close() }
