package sched

import (
	"cmp"
	"slices"
	"time"
	"unsafe"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
)

// MaxTimestamps is how many a batch can write: two for each run of dispatches and draws.
const MaxTimestamps = 4096

// timer adds up the device's time between each start and the next stop.
type timer struct {
	pool vk.QueryPool // null if nothing is timed
	used uint32       // odd while it runs
}

func (t *timer) create(d *device.Device) (err error) {
	t.pool, err = device.Create(d, d.CreateQueryPool, vk.QueryPoolCreateInfo{QueryType: vk.QueryTypeTimestamp, QueryCount: MaxTimestamps}.Tagged())
	return err
}

// full reports whether the runs that one command can bring about may not fit.
func (t *timer) full() bool { return t.used+16 > MaxTimestamps }

func (t *timer) start(d *device.Device, commands vk.CommandBuffer) {
	if t.pool != 0 && t.used%2 == 0 {
		t.stamp(d, commands)
	}
}

func (t *timer) stop(d *device.Device, commands vk.CommandBuffer) {
	if t.used%2 == 1 {
		t.stamp(d, commands)
	}
}

func (t *timer) stamp(d *device.Device, commands vk.CommandBuffer) {
	d.CmdWriteTimestamp(commands, vk.PipelineStageBottomOfPipeBit, t.pool, t.used)
	t.used++
}

// reset records what must run before the timestamps are written.
func (t *timer) reset(d *device.Device, commands vk.CommandBuffer) {
	if t.used > 0 {
		d.CmdResetQueryPool(commands, t.pool, 0, t.used)
	}
}

// collect returns the nanoseconds of a finished batch's runs.
func (t *timer) collect(d *device.Device) (nanoseconds float64, err error) {
	if t.used == 0 {
		return 0, nil
	}
	ticks := make([]uint64, t.used)
	err = d.GetQueryPoolResults(d.Handle, t.pool, 0, t.used, uintptr(8*t.used), unsafe.Pointer(&ticks[0]), 8, vk.QueryResult64Bit|vk.QueryResultWaitBit)
	t.used = 0
	for pair := range slices.Chunk(ticks, 2) {
		nanoseconds += float64((pair[1]-pair[0])&(1<<d.TimestampBits-1)) * float64(d.Properties.Limits.TimestampPeriod)
	}
	return nanoseconds, err
}

// Time runs commands of the caller's after all others, and returns their device time.
func (s *Scheduler) Time(record func(vk.CommandBuffer)) (time.Duration, error) {
	if err := cmp.Or(s.Wait(backend.ForCaller), s.Reserve(Needs{})); err != nil {
		return 0, err
	}
	before := s.DeviceTime()
	s.Barrier()
	s.recording.timer.start(s.device, s.Commands())
	record(s.Commands())
	err := s.Wait(backend.ForCaller)
	return s.DeviceTime() - before, err
}
