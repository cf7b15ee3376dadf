// Package gpu assembles a GPU: an address space, a back end with its fallback,
// processors of PM4 and AQL, and a kernel launcher. Package wavelift is its public face,
// and documents the methods that the two have in common.
package gpu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/frontend/aql"
	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// ErrClosed is what the methods of a closed GPU return.
var ErrClosed = errors.New("the GPU is closed")

// GPU has no exported field, because wavelift.GPU would show it.
type GPU struct {
	profile *profile.Profile
	space   memory.Space
	host    Host

	kind     Backend
	name     string
	primary  backend.Backend // the device, or the CPU if there is none
	fallback *fallback       // around primary, or nil
	engine   backend.Backend // the outermost; nil once closed

	allocator allocator
	launcher  launcher
	machine   machine
	commands  *cp.Processor
	packets   *aql.Processor

	hostTime time.Duration
	final    Stats // as Close found them
}

// Host is how a server or a debugger takes part in a GPU's work.
type Host struct {
	Shared, Untimed bool // see backend.Options
	// PassOver, if set, is told of packets and work that stop, and the rest goes on. It needs Shared.
	PassOver func(error)
	// Interrupt, if set, is called for each packet that raises one, after its store.
	Interrupt func(ctx context.Context, queue cp.Queue, context uint32) error
	// Process, if set, is what the waves of AQL packets can call.
	Process backend.Host
	// Wrap, if set, returns what stands between the GPU and its back end.
	Wrap func(backend.Backend, *memory.Space) backend.Backend
}

// Open returns a GPU with no memory mapped.
func Open(o Options, host Host) (*GPU, error) {
	guest, err := profile.Named(cmp.Or(o.GPU, profile.GFX1030.Name))
	if err != nil {
		return nil, err
	}
	if err := o.check(); err != nil {
		return nil, err
	}
	g := &GPU{profile: guest, host: host}
	if err := g.space.MapReserved(work.Reserved.Start, make([]byte, work.Reserved.Size)); err != nil {
		return nil, err
	}
	options := backend.Options{
		Budget: cmp.Or(o.Budget, backend.DefaultBudget), HostFloat: o.Float == FloatHost, HostFilter: o.Filter != FilterExact,
		Shared: host.Shared, Untimed: host.Untimed, PassOver: host.PassOver, Host: host.Process,
	}
	if err := g.openBackend(cmp.Or(o.Backend, Auto), o.Device, options); err != nil {
		return nil, fmt.Errorf("the %s back end is not available: %w", Vulkan, err)
	}
	if host.Wrap != nil {
		g.engine = host.Wrap(g.engine, &g.space)
	}
	g.machine = machine{Backend: g.engine, gpu: g, ctx: context.Background()}
	g.commands = cp.New(guest, &g.machine)
	g.commands.PassOver, g.commands.Interrupt = host.PassOver, host.Interrupt
	// Command loops get a budget that grows with that of shader loops.
	g.commands.Budget = max(g.commands.Budget, options.Budget/2)
	g.packets = aql.New(guest, &g.machine)
	g.packets.PassOver = host.PassOver
	return g, nil
}

// Backend returns CPU or Vulkan.
func (g *GPU) Backend() Backend { return g.kind }

// Device returns the name of the Vulkan device, or "CPU".
func (g *GPU) Device() string { return g.name }

// Finish waits for all work, and returns its error.
func (g *GPU) Finish() error {
	if g.engine == nil {
		return ErrClosed
	}
	return g.engine.Finish()
}

// Close frees the device, and the memory from Alloc.
func (g *GPU) Close() {
	if g.engine == nil {
		return
	}
	g.final = g.Stats()
	g.engine.Close()
	g.engine = nil
	g.allocator.freeAll()
}
