// Package sched records commands into batches, and keeps several of those in
// flight on the device's one queue, so that the host decodes while the device works.
//
// Its methods return the device's errors and the context's. A stop of the guest's
// is left in Stopped.
package sched

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/pipelines"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
)

const (
	maxBatches = 16
	// pollInterval is how soon a wait notices that its context has ended.
	pollInterval = 20 * time.Millisecond
)

// ErrClosed is the failure of a scheduler that has been abandoned.
var ErrClosed = errors.New("the Vulkan back end is closed")

// Scheduler is not safe for concurrent use.
type Scheduler struct {
	// Context ends the waits of the call in progress.
	Context context.Context
	// Stopped is the first stop that nobody has been told of. All work must be waited
	// for before it is cleared.
	Stopped error
	// Failed is the device's last word. Nothing works after it.
	Failed error
	// Precise has the device skip the launches behind one that stops, if it has predicates.
	Precise bool
	// SerialDraws extends that to the draws of one pass, at the cost of a render pass for each.
	SerialDraws bool

	Counters backend.Counters

	device    *device.Device
	pipelines *pipelines.Compiler
	timed     bool
	passOver  func(error)

	shared    sharedBuffers
	recording *batch   // nil between batches
	inFlight  []*batch // the oldest first
	idle      []*batch
	staging   stagingPool
	order     order
	pass      pass
	samples   samples
	stops     stops
	elapsed   float64 // nanoseconds of device time
}

// New returns a scheduler. If timed, it measures DeviceTime.
func New(d *device.Device, p *pipelines.Compiler, timed bool) (*Scheduler, error) {
	s := &Scheduler{Context: context.Background(), device: d, pipelines: p, timed: timed && d.TimestampBits > 0}
	if err := s.shared.create(d, &p.Layout); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// DeviceTime is the time that finished dispatches and draws took, transfers apart.
func (s *Scheduler) DeviceTime() time.Duration { return time.Duration(s.elapsed) }

// ResetStats forgets the work so far.
func (s *Scheduler) ResetStats() { s.Counters, s.elapsed = backend.Counters{}, 0 }

// Abandon drops the work that has not been submitted, and outwaits the rest. Then
// anything may be destroyed.
func (s *Scheduler) Abandon() {
	_ = s.device.DeviceWaitIdle(s.device.Handle) // a lost device is idle
	if s.recording != nil {
		s.inFlight = append(s.inFlight, s.recording)
	}
	for _, b := range slices.Concat(s.inFlight, s.idle) {
		b.destroy(s.device)
		s.release(b)
	}
	s.recording, s.inFlight, s.idle, s.Failed = nil, nil, nil, ErrClosed
}

// Close frees what the scheduler has made.
func (s *Scheduler) Close() {
	s.Abandon()
	s.staging.destroy(s.device)
	s.shared.destroy(s.device)
}

// Fail makes an error of the device, if there is one, its last word.
func (s *Scheduler) Fail(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, vk.ErrorDeviceLost):
		s.Failed = fmt.Errorf("the Vulkan device %s was lost, with the results that it held: %w", s.device.Name(), err)
	default:
		s.Failed = fmt.Errorf("the Vulkan device %s failed: %w", s.device.Name(), err)
	}
	return s.Failed
}

// Needs is the room that some commands take in a batch.
type Needs struct {
	Parameters uint32 // bytes, each launch's rounded up by ParameterBytes
	Inputs     uint32
}

// Reserve must come before commands are recorded. Those that it has made room for
// fall in one batch, unless something in between stages, flushes or waits.
func (s *Scheduler) Reserve(n Needs) error {
	if s.Failed != nil {
		return s.Failed
	}
	if b := s.recording; b != nil && (!b.hasRoom(n) || s.passOver != nil && len(b.launches) >= maxOwnLaunches) {
		if err := s.Flush(); err != nil {
			return err
		}
	}
	if s.recording == nil {
		if err := s.begin(); err != nil {
			return err
		}
	}
	if n.Inputs > 0 && s.recording.inputs == nil {
		return s.Fail(s.recording.addInputs(s.device, &s.shared))
	}
	return nil
}

func (s *Scheduler) begin() error {
	if len(s.idle) == 0 {
		if _, err := s.Retire(0); err != nil {
			return err
		}
	}
	if len(s.inFlight) == maxBatches {
		if err := s.waitFor(1, backend.ForResources); err != nil {
			return err
		}
	}
	if len(s.idle) == 0 {
		b := new(batch)
		s.idle = append(s.idle, b)
		if s.Fail(b.create(s.device, s.timed)) != nil {
			return s.Failed
		}
	}
	last := len(s.idle) - 1
	b := s.idle[last]
	b.firstLaunch, b.firstUnproven, b.inherits = s.stops.launched, Never, s.FirstUnproven() != Never
	b.skips = b.inherits && s.Precise && s.device.Caps.Predicates
	s.recording, s.idle = b, s.idle[:last]
	s.order.reset()
	s.shared.scratchUsed, s.samples = 0, samples{}
	if _, err := b.nextBuffer(s.device); err != nil { // the prologue
		return s.Fail(err)
	}
	return s.beginCommands()
}

// Commands is the command buffer that Reserve has made ready.
func (s *Scheduler) Commands() vk.CommandBuffer { return s.recording.commands }

// Flush submits what has been recorded.
func (s *Scheduler) Flush() error {
	if s.Failed != nil || s.recording == nil {
		return s.Failed
	}
	if err := s.Fail(s.submit()); err != nil {
		return err
	}
	s.Counters.Batches++
	s.inFlight, s.recording = append(s.inFlight, s.recording), nil
	return nil
}

// Feed submits a long batch early if the device would otherwise run dry. It
// follows each dispatch and draw.
func (s *Scheduler) Feed() error {
	const launchesBetweenLooks, enough = 128, 2
	b := s.recording
	if b == nil || len(b.launches) < b.looked+launchesBetweenLooks {
		return nil
	}
	b.looked = len(b.launches)
	if _, err := s.Retire(0); err != nil || len(s.inFlight) >= enough {
		return err
	}
	return s.Flush()
}

// BatchWork is about how many instructions of single lanes a batch may have. A slow GPU
// takes a twentieth of a second for those, which leaves room below its watchdog's two.
const BatchWork = 1 << 36

// Charge follows a dispatch, and submits the batch if that has enough work.
func (s *Scheduler) Charge(work uint64) error {
	s.recording.work += work
	if s.recording.work < BatchWork/2 {
		return nil
	}
	return s.Flush()
}

// Wait returns when all work is done.
func (s *Scheduler) Wait(why backend.Cause) error {
	if err := s.Flush(); err != nil {
		return err
	}
	return s.waitFor(len(s.inFlight), why)
}

// Idle reports whether no work is recorded or in flight.
func (s *Scheduler) Idle() bool { return s.recording == nil && len(s.inFlight) == 0 }

// waitFor retires the oldest batches.
func (s *Scheduler) waitFor(count int, why backend.Cause) error {
	if count == 0 {
		return nil
	}
	s.Counters.Waits[why]++
	for left := len(s.inFlight) - count; ; {
		if _, err := s.Retire(pollInterval); err != nil || len(s.inFlight) <= left {
			return err
		}
		if err := s.Context.Err(); err != nil {
			return fmt.Errorf("gave up waiting for %s: %w", s.device.Name(), err)
		}
	}
}

// Retire takes the results of the batches that are done, after waiting up to
// timeout for the oldest. It reports whether any are left in flight.
func (s *Scheduler) Retire(timeout time.Duration) (pending bool, err error) {
	for s.Failed == nil && len(s.inFlight) > 0 {
		b, start := s.inFlight[0], time.Now()
		err := s.device.WaitForFences(s.device.Handle, 1, &b.fence, vk.True, uint64(timeout))
		if timeout > 0 {
			s.Counters.WaitTime += time.Since(start)
		}
		if errors.Is(err, vk.Timeout) {
			return true, nil
		}
		if s.Fail(err) == nil {
			s.inFlight, s.idle, timeout = slices.Delete(s.inFlight, 0, 1), append(s.idle, b), 0
			_ = s.Fail(s.retire(b))
		}
	}
	return false, s.Failed
}

// latest is the batch that has the last command so far, or nil if all are done.
func (s *Scheduler) latest() *batch {
	if s.recording != nil || len(s.inFlight) == 0 {
		return s.recording
	}
	return s.inFlight[len(s.inFlight)-1]
}

// OnDone calls f, from a later Retire or at once, when all work so far is done. It
// is told whether that was free of stops.
func (s *Scheduler) OnDone(f func(sound bool)) {
	b, sound := s.latest(), s.Stopped == nil
	if b == nil {
		f(sound)
		return
	}
	b.callbacks = append(b.callbacks, callback{f, sound})
}

// Free destroys something once no work uses it.
func (s *Scheduler) Free(destroy func()) {
	if b := s.latest(); b != nil {
		b.garbage = append(b.garbage, destroy)
	} else {
		destroy()
	}
}
