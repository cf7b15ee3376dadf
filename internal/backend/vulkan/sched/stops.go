package sched

import (
	"errors"
	"fmt"
	"math"
	"unsafe"

	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/stop"
)

// Work is speculative while a launch before it may yet turn out to have stopped.
// For precise stops such work follows a barrier, and is predicated on the stop record,
// which stays set from batch to batch until the host has dealt with it.

// ErrLoopCut is the stop of a batch that set abi.StopLoopCut.
var ErrLoopCut = errors.New("the Vulkan device ended a loop early")

// A Stopper makes the error for a stop record that its launch filled.
type Stopper interface {
	MayStop() bool
	Stop(site uint32, value uint64, origin stop.Place) error
}

type launch struct {
	Stopper
	origin stop.Place
}

func (l launch) stop(record *[abi.MappingTable]uint32) error {
	return l.Stop(record[abi.StopSite], uint64(record[abi.StopValue])|uint64(record[abi.StopValue+1])<<32, l.origin)
}

// Never is the number of no launch.
const Never = math.MaxUint64

// stops follows the launches that may stop. Launches are numbered from 0.
type stops struct {
	launched  uint64
	stoppedAt uint64 // the launch that Stopped is about

	entered  bool // one has been entered, and is yet to be recorded or gathered
	running  bool // one has been recorded since the last barrier
	unmerged bool // one may have filled the second record
	skipOld  bool // the record or the condition may have changed since deviceState.skip was set
}

// Launched is how many launches there have been.
func (s *Scheduler) Launched() uint64 { return s.stops.launched }

// FirstUnproven returns the first launch that has stopped or may yet do so, or Never.
func (s *Scheduler) FirstUnproven() uint64 {
	if s.Stopped != nil {
		return s.stops.stoppedAt
	}
	for _, b := range s.inFlight {
		if b.firstUnproven != Never {
			return b.firstUnproven
		}
	}
	if s.recording == nil {
		return Never
	}
	return s.recording.firstUnproven
}

// Speculating reports whether the next command may have to be skipped or undone.
func (s *Scheduler) Speculating() bool { return s.Precise && s.FirstUnproven() != Never }

// Refusal adds a launch that has no parameters, and says where it reports a stop.
func (s *Scheduler) Refusal(kernel Stopper, origin *stop.Place) setup.Refusal {
	b := s.recording
	if kernel != nil && kernel.MayStop() {
		s.stops.entered, b.firstUnproven = true, min(b.firstUnproven, s.stops.launched)
	}
	b.launches = append(b.launches, launch{kernel, *origin})
	s.stops.launched++
	serial := len(b.launches) - 1
	return setup.Refusal{StopRecord: Split(s.shared.controls[0].Address + s.recordOffset(serial)), Serial: uint32(serial)}
}

// takeEntered reports whether the command that is being added may stop.
func (s *Scheduler) takeEntered() (mayStop bool) {
	mayStop, s.stops.entered = s.stops.entered, false
	return mayStop
}

// Launch records work outside the pass, which the caller has ordered. It is skipped
// behind a stop, and if it is predicated, unless the guest's condition holds.
func (s *Scheduler) Launch(predicated bool, record func()) {
	mayStop := s.takeEntered()
	if s.SerialDraws && s.OpenPass() != nil && (mayStop || s.pass.mayStop) {
		s.Barrier() // it cannot go ahead of the gathered draws
	}
	s.awaitStops(predicated)
	s.conditionally(predicated, record)
	if mayStop && s.OpenPass() != nil {
		s.pass.mayStop = true
	} else if mayStop {
		s.noteMayStop()
	}
}

func (s *Scheduler) noteMayStop() {
	s.recording.skips = s.Precise && s.device.Caps.Predicates
	s.stops.running, s.stops.skipOld = true, true
}

// FollowStops comes before a dispatch that may stop, and that the guest has fenced from
// earlier ones. Even where stops are not precise, it must not stop ahead of those.
func (s *Scheduler) FollowStops() {
	if s.stops.running && !s.Precise {
		s.order.opaque = true // the next Order has a barrier
	}
}

// awaitStops makes the predicate of the next commands ready.
func (s *Scheduler) awaitStops(predicated bool) {
	if !s.recording.skips {
		return
	}
	if s.stops.running {
		s.record(&fullBarrier)
	}
	if !s.stops.unmerged && !(predicated && s.stops.skipOld) {
		return
	}
	kernel, err := s.pipelines.BuiltinKernel(setup.MergeStopsBuiltin)
	if s.Fail(err) != nil {
		return
	}
	records := setup.StopRecords{First: Split(s.shared.controls[0].Address), Second: Split(s.shared.controls[1].Address)}
	if predicated {
		records.Condition, records.Skip = s.inState(unsafe.Offsetof(deviceState{}.condition)).Address(), s.inState(unsafe.Offsetof(deviceState{}.skip)).Address()
		s.record(&fullBarrier) // earlier commands may still test the word
	}
	Kernel(s, kernel, &records, 1)
	s.record(&fullBarrier)
	s.stops.unmerged, s.stops.skipOld = false, !predicated
}

// conditionally records commands under the predicate that applies, if any does.
func (s *Scheduler) conditionally(predicated bool, record func()) {
	at, flags := Slice{s.shared.controls[0], 4 * abi.StopSite}, vk.ConditionalRenderingInvertedBitEXT
	switch skips := s.recording.skips; {
	case skips && predicated:
		at = s.inState(unsafe.Offsetof(deviceState{}.skip))
	case predicated:
		at, flags = s.inState(unsafe.Offsetof(deviceState{}.condition)), 0
	case !skips:
		record()
		return
	}
	b := s.recording
	b.condition = vk.ConditionalRenderingBeginInfoEXT{Buffer: at.Buffer.Handle, Offset: at.Offset, Flags: flags}.Tagged()
	s.device.CmdBeginConditionalRenderingEXT(b.commands, b.condition)
	record()
	s.device.CmdEndConditionalRenderingEXT(b.commands)
	b.condition = nil
}

// takeStop notes the stop of a finished batch, if it has one.
func (s *Scheduler) takeStop(b *batch) {
	var serial uint32
	var stopped error
	if s.passOver != nil {
		stopped = s.reportStops(b)
	} else {
		serial, stopped = b.stop(s.device.Name())
	}
	if stopped == nil {
		return
	}
	if s.Stopped == nil || stopped == ErrLoopCut {
		s.Stopped, s.stops.stoppedAt = stopped, b.firstLaunch+uint64(serial)
	}
	for _, later := range append([]*batch{b, s.recording}, s.inFlight...) {
		for i := 0; later != nil && i < len(later.callbacks); i++ {
			later.callbacks[i].sound = false
		}
	}
}

func (b *batch) stop(deviceName string) (serial uint32, err error) {
	var records [2][abi.MappingTable]uint32
	if len(b.launches) > 0 {
		copy(device.BytesOf(records[:]), b.stopRecord.Bytes)
	}
	record, other := &records[0], &records[1]
	if record[abi.StopSite] == 0 || other[abi.StopSite] != 0 && other[abi.StopSerial] < record[abi.StopSerial] {
		record, other = other, record
	}
	switch site, serial := record[abi.StopSite], record[abi.StopSerial]; {
	case record[abi.StopLoopCut]|other[abi.StopLoopCut] != 0:
		return 0, ErrLoopCut
	case site == 0:
		return 0, nil
	case serial >= uint32(len(b.launches)):
		return 0, fmt.Errorf("%s reported a stop in dispatch %d of a batch of %d", deviceName, serial, len(b.launches))
	default:
		return serial, b.launches[serial].stop(record)
	}
}
