package sched

import (
	"cmp"
	"encoding/binary"
	"unsafe"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/builtin/setup"
)

// maxQueries is how many runs of counted draws a batch can have.
const maxQueries = 1024

// deviceState is what later commands take from earlier ones, with no help from the host.
type deviceState struct {
	samples   uint64 // that have passed the tests of counted draws
	condition uint64 // its low word says whether predicated work runs
	skip      uint64 // and this one whether it does not, or is behind a stop
	results   [maxQueries]uint64
}

// samples follows the occlusion queries of the batch that is being recorded.
type samples struct {
	begun, summed uint32
	counting      bool
}

// ReadyState makes what queries and predicates need, if that is missing.
func (s *Scheduler) ReadyState() (err error) {
	d, shared := s.device, &s.shared
	if shared.state != nil {
		return nil
	}
	if shared.queries == 0 {
		info := vk.QueryPoolCreateInfo{QueryType: vk.QueryTypeOcclusion, QueryCount: maxQueries}.Tagged()
		if shared.queries, err = device.Create(d, d.CreateQueryPool, info); err != nil {
			return err
		}
	}
	if shared.state, err = d.DeviceBuffer(uint64(unsafe.Sizeof(deviceState{})), predicateUsage(d)); err != nil {
		return err
	}
	return s.SetSamples(0)
}

func (s *Scheduler) inState(offset uintptr) Slice { return Slice{s.shared.state, uint64(offset)} }

// Samples waits for the counted draws, and returns how many of their samples have passed.
func (s *Scheduler) Samples(why backend.Cause) (uint64, error) {
	if s.shared.state == nil {
		return 0, nil
	}
	if err := s.Flush(); err != nil {
		return 0, err
	}
	total, err := s.Download(s.inState(unsafe.Offsetof(deviceState{}.samples)), 8, why)
	if err != nil {
		return 0, err
	}
	return binary.LittleEndian.Uint64(total), nil
}

// SetSamples replaces the total.
func (s *Scheduler) SetSamples(total uint64) error {
	if s.shared.state == nil {
		return nil
	}
	return s.UploadAlone(s.inState(unsafe.Offsetof(deviceState{}.samples)), binary.LittleEndian.AppendUint64(nil, total))
}

// StoreSamples records a store of base plus the total to a device address.
func (s *Scheduler) StoreSamples(to, base uint64) error {
	if err := cmp.Or(s.ReadyState(), s.Reserve(Needs{})); err != nil {
		return err
	}
	s.EndPass()
	return s.sumSamples(to, base)
}

// sumSamples adds the queries that have ended to the total.
func (s *Scheduler) sumSamples(to, base uint64) error {
	first, count := s.samples.summed, s.samples.begun-s.samples.summed
	if count == 0 && to == 0 {
		return nil
	}
	kernel, err := s.pipelines.BuiltinKernel(setup.SumSamplesBuiltin)
	if err != nil {
		return err
	}
	results := s.inState(unsafe.Offsetof(deviceState{}.results))
	s.Barrier()
	if count > 0 {
		s.device.CmdCopyQueryPoolResults(s.Commands(), s.shared.queries, first, count, results.Buffer.Handle, results.Offset, 8, vk.QueryResult64Bit|vk.QueryResultWaitBit)
		s.Barrier()
	}
	Kernel(s, kernel, &setup.SampleSum{Results: results.Address(), Total: s.inState(unsafe.Offsetof(deviceState{}.samples)).Address(), Count: count, Report: Split(to), Base: Split(base)}, 1)
	s.samples.summed = s.samples.begun
	return nil
}

// count says whether the next draws count.
func (s *Scheduler) count(on bool) {
	switch c := &s.samples; {
	case on && !c.counting:
		s.device.CmdBeginQuery(s.Commands(), s.shared.queries, c.begun, vk.QueryControlPreciseBit)
	case !on && c.counting:
		s.device.CmdEndQuery(s.Commands(), s.shared.queries, c.begun)
		c.begun++
	}
	s.samples.counting = on
}

// SetCondition records the test that decides whether predicated work runs.
func (s *Scheduler) SetCondition(c setup.Condition) error {
	kernel, err := s.pipelines.BuiltinKernel(setup.DecideConditionBuiltin)
	if err = cmp.Or(err, s.ReadyState(), s.Reserve(Needs{})); err != nil {
		return err
	}
	c.To = s.inState(unsafe.Offsetof(deviceState{}.condition)).Address()
	s.Barrier()
	Kernel(s, kernel, &c, 1)
	s.stops.skipOld = true
	return nil
}
