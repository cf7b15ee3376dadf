// Package vulkan carries out work on a Vulkan device.
//
// It binds a command's programs, has the buffer and texture caches bring what those
// may touch up to date, and hands the command to the scheduler. The packages below
// it are, from the bottom: device, pipelines, sched, buffers and textures.
// docs/vulkan.md has the reasons.
package vulkan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/buffers"
	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/pipelines"
	"github.com/wavelift/wavelift/internal/backend/vulkan/sched"
	"github.com/wavelift/wavelift/internal/backend/vulkan/textures"
	"github.com/wavelift/wavelift/internal/compiler"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// Backend is a backend.Backend on one device.
type Backend struct {
	queue
	instance *device.Instance
	options  backend.Options
	space    *memory.Space
	formats  *pipelines.Formats
	buffers  *buffers.Cache
	tracker  *memory.Tracker
	textures *textures.Cache

	programs    programs
	guest       guestMemory
	compute     launch
	draw        drawRun
	undo        undoLog
	aliasWrites aliasWrites
	slots       [Slots]slot

	fences    uint64 // signals and calls of Finish so far
	overran   bool   // work has run behind a stop, so no signal may show memory
	unawaited bool   // the last signal has not been counted as a wait
	stats     backend.Stats
}

var _ backend.Backend = (*Backend)(nil)

// New opens the device with an index in Devices, or for -1 the best one.
func New(space *memory.Space, o backend.Options, index int) (*Backend, error) {
	in, err := device.OpenInstance()
	if err != nil {
		return nil, err
	}
	q, err := device.Choose(in, index, func(a *device.Adapter) (queue, error) { return start(a, !o.Untimed) })
	if err != nil {
		in.Close()
		return nil, err
	}
	serialDraws := !o.Shared && !o.HostFilter // for those who would rather have the CPU's result than speed
	o.Budget, o.HostFilter = cmp.Or(o.Budget, backend.DefaultBudget), o.HostFilter && q.device.Caps.Bindless
	b := &Backend{queue: q, instance: in, options: o, space: space, programs: newPrograms(),
		formats: pipelines.NewFormats(q.device), buffers: buffers.New(q.device, q.sched, space)}
	b.tracker, b.textures = &b.buffers.Tracker, textures.New(q.device, q.sched, q.pipelines, b.formats, b.buffers)
	b.sched.Precise, b.sched.SerialDraws = !o.Shared, serialDraws
	if o.Shared && compiler.Build != nil {
		// A server's GPU lasts as long as a program, which the command line names. The
		// modules of another build, or for other features, might not suit this device.
		b.pipelines.Preload(fmt.Sprint(os.Args, compiler.Build, b.device.Host, b.device.Caps))
	}
	if o.PassOver != nil {
		b.sched.PassOver(func(stopped error) { o.PassOver(b.explain(stopped)) })
	}
	b.guest.Backend, b.guest.images.Machine = b, readerFor{&b.guest, backend.ForMetadata}
	b.draw = drawRun{Backend: b, plans: map[uint64]*pipelines.Plan{}, unfit: map[memory.Address]unfit{}}
	return b, nil
}

// Name is the device's name.
func (b *Backend) Name() string { return b.device.Name() }

// Close frees the device. Work that nothing has waited for may never run. A driver
// cannot be interrupted, so if it is busy the freeing may go on after the return.
func (b *Backend) Close() {
	instance, freed := b.instance, make(chan struct{})
	b.instance = nil
	if instance == nil {
		return
	}
	var impatience <-chan time.Time
	if b.pipelines.Abandon() || !b.sched.Idle() {
		impatience = time.After(patience)
	}
	b.sched.Failed = sched.ErrClosed
	go func() {
		defer close(freed)
		b.sched.Abandon()
		b.programs.compiled.Trim(0, func(p *program) { b.device.Destroy(p.tables) })
		for _, s := range b.slots {
			b.device.DestroyShared(s.SharedImage)
		}
		b.textures.Close()
		b.buffers.Close()
		b.queue.close()
		instance.Close()
	}()
	select {
	case <-freed:
	case <-impatience:
	}
}

// Stats returns the totals of finished work.
func (b *Backend) Stats() backend.Stats {
	stats := b.stats
	stats.Counters, stats.DeviceTime, stats.Programs = b.sched.Counters, b.sched.DeviceTime(), slices.Clip(stats.Programs)
	return stats
}

// enter starts every call that may record or wait.
func (b *Backend) enter(ctx context.Context) error {
	b.sched.Context = ctx
	b.noticeRegions()
	return b.sched.Failed
}

// Record starts a command.
func (b *Backend) Record(ctx context.Context, c work.Command) error {
	err := b.enter(ctx)
	b.guest.tentative = !backend.Basic(c)
	if err == nil {
		err = b.record(c)
	}
	if b.guest.tentative && stop.Is(err) { // which work that is skipped, or empty, does not earn
		err = backend.ErrNeedsHost
	}
	return b.report(err)
}

func (b *Backend) record(c work.Command) error {
	if b.sched.Precise && !b.device.Caps.Predicates { // nothing can be skipped
		if err := b.endSpeculation(); err != nil {
			return err
		}
	}
	if b.hasAliases() {
		return b.recordAliased(c)
	}
	return b.start(c)
}

func (b *Backend) start(c work.Command) error {
	switch c := c.(type) {
	case *work.Draw:
		return b.draw.run(c)
	case *work.Dispatch:
		return b.dispatch(c)
	case *work.Clear:
		return b.clear(c)
	case *work.Fill:
		return b.fill(c)
	case *work.Copy:
		return b.copy(c)
	case *work.Query:
		return b.query(c)
	case *work.Predicate:
		return b.predicate(c)
	}
	return fmt.Errorf("internal error: a command of type %T", c)
}

// Retire delivers the signals whose work is done.
func (b *Backend) Retire(timeout time.Duration) (pending bool, err error) {
	if timeout > 0 && b.unawaited && !b.sched.Idle() {
		b.sched.Counters.Waits[backend.ForFence]++
		b.unawaited = false
	}
	pending, err = b.sched.Retire(timeout)
	return pending, b.withValidation(b.report(err))
}

// Finish waits for all work.
func (b *Backend) Finish() error {
	b.sched.Context, b.fences = context.Background(), b.fences+1
	return b.withValidation(b.report(b.sched.Wait(backend.ForFence)))
}

func (b *Backend) withValidation(err error) error {
	if b.instance == nil {
		return err
	}
	messages := b.instance.ValidationMessages()
	if messages != nil && err != nil {
		// Not wrapped: a stop that a caller expects must not hide this.
		return errors.New(messages.Error() + "\nafter that: " + err.Error())
	}
	return cmp.Or(messages, err)
}

// Samples waits for the counted draws, and returns how many of their samples have passed.
func (b *Backend) Samples() (total uint64, err error) {
	if err = b.enter(context.Background()); err == nil {
		total, err = b.sched.Samples(backend.ForQuery)
	}
	return total, b.report(err)
}
