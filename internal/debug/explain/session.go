// Package explain runs a job under observation, for the tools in its
// subpackages. It turns the hooks of package observe into work items, groups,
// and instructions with their registers, and names where each of them is.
package explain

import (
	"context"
	"errors"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/job"
)

// Watch is what a tool wants to see of a run. Any of it may be nil. Those that
// are given run stand in for it, and may pass over its error to go on.
type Watch struct {
	Step   func(run func() error) error
	Packet func(run func() error) error
	Item   func(item *Item, run func() error) error
	// Register reports a packet's write to a register.
	Register func(register.ID)
	// End is the last chance to read memory back.
	End func()

	// The rest need the CPU back end.

	// Draw and Group say how much of a draw or a workgroup Executed is to see.
	// With Group, workgroups run one at a time, in order.
	Draw     func(*Item) work.Probes
	Group    func(*Group) work.Probes
	Executed func(*Event)
	// SkipsPixels: Executed sees no pixel program, whatever Draw says.
	SkipsPixels bool
	// These are as in observe.Hooks.
	Image      func(descriptor [8]uint32)
	Eliminated func(*work.Clear)
	Primitive  func(*observe.Primitive)
	Culled     func(primitives uint32)
	Fragment   func(*observe.Fragment)
	// GiveUp reports that a running program's group has taken too long, and that its rest goes unseen.
	GiveUp func()
}

// Session is one watched run. Its fields say how far that has come.
type Session struct {
	Watch
	*observe.Job
	Memory    *memory.Space // on Vulkan, stale until read back
	Engine    backend.Backend
	Place     Place    // the step, and the packet if one is running
	Registers []uint32 // of that packet's queue, by register.ID
	Current   *Item

	stop              context.CancelCauseFunc
	items             int
	dispatches, draws int
	// whole is the first part of this step's or packet's dispatch. A grid
	// whose last groups are smaller has more parts.
	whole *Item
	waves waveTracker

	rerun   func(*Session)
	endless map[int]error // by item
	abandon context.CancelCauseFunc
}

var errSeenEnough = errors.New("the tool has seen enough")

// Stop ends the run soon. Its report is then nil.
func (s *Session) Stop() { s.stop(errSeenEnough) }

// Run runs a job. A session runs once.
func (s *Session) Run(ctx context.Context, j *job.Job, options wavelift.Options) (*job.Report, error) {
	ctx, s.stop = context.WithCancelCause(ctx)
	defer s.stop(nil)
	s.rerun = func(other *Session) { _, _ = other.Run(ctx, j, options) } // this run will meet the same errors
	report, err := j.Run(s.Attach(ctx), options)
	if context.Cause(ctx) == errSeenEnough {
		return nil, nil
	}
	return report, err
}

// Attach returns a context in which the session watches the job that someone else runs.
func (s *Session) Attach(ctx context.Context) context.Context {
	hooks := &observe.Hooks{
		Backend: s.intercept, Job: s.begin, End: s.End, Step: s.step, Packet: s.packet, Register: s.Register,
		Image: s.Image, Eliminated: s.Eliminated, Primitive: s.Primitive, Culled: s.Culled, Fragment: s.Fragment,
	}
	if s.Watch.Group != nil {
		s.waves.Session = s
		hooks.Group, hooks.Probe = s.waves.beginDrawGroup, s.waves.probe
	}
	return observe.With(ctx, hooks)
}

func (s *Session) begin(j *observe.Job) { s.Job = j }

func (s *Session) intercept(engine backend.Backend, space *memory.Space) backend.Backend {
	s.Engine, s.Memory = engine, space
	return interceptor{engine, s}
}

func around(hook func(func() error) error, run func() error) error {
	if hook == nil {
		return run()
	}
	return hook(run)
}

func (s *Session) step(number int, run func() error) error {
	s.Place, s.whole = Place{Step: number}, nil
	return around(s.Watch.Step, run)
}

func (s *Session) packet(place stop.Place, registers []uint32, run func() error) error {
	s.Place.Place, s.Registers, s.whole = place, registers, nil
	return around(s.Watch.Packet, run)
}
