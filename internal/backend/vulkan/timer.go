package vulkan

import (
	"time"
	"unsafe"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
)

// maxTimestamps is how many a batch can write: two for each run of dispatches.
const maxTimestamps = 4096

// timer adds up the device's time between each start and the next stop.
type timer struct {
	*device
	pool        vk.QueryPool // null if the queue has no clock
	used        uint32       // odd while it runs
	ticks       [maxTimestamps]uint64
	nanoseconds float64
}

func (t *timer) create(d *device) (err error) {
	t.device = d
	if d.timestampBits > 0 {
		t.pool, err = create(d, d.CreateQueryPool, vk.QueryPoolCreateInfo{QueryType: vk.QueryTypeTimestamp, QueryCount: maxTimestamps}.Tagged())
	}
	return err
}

func (t *timer) destroy() {
	if t.pool != 0 {
		t.DestroyQueryPool(t.handle, t.pool, nil)
	}
}

// full reports whether there is no room to end this run and time another.
func (t *timer) full() bool { return t.used+3 > maxTimestamps }

func (t *timer) start(commands vk.CommandBuffer) {
	if t.pool != 0 && t.used%2 == 0 {
		t.stamp(commands)
	}
}

func (t *timer) stop(commands vk.CommandBuffer) {
	if t.used%2 == 1 {
		t.stamp(commands)
	}
}

func (t *timer) stamp(commands vk.CommandBuffer) {
	t.CmdWriteTimestamp(commands, vk.PipelineStageBottomOfPipeBit, t.pool, t.used)
	t.used++
}

// reset records what must run before the timestamps are written.
func (t *timer) reset(commands vk.CommandBuffer) {
	if t.used > 0 {
		t.CmdResetQueryPool(commands, t.pool, 0, t.used)
	}
}

// collect counts the runs of a finished batch.
func (t *timer) collect() error {
	used := t.used
	if used == 0 {
		return nil
	}
	t.used = 0
	err := t.GetQueryPoolResults(t.handle, t.pool, 0, used, uintptr(8*used), unsafe.Pointer(&t.ticks), 8, vk.QueryResult64Bit|vk.QueryResultWaitBit)
	if err != nil {
		return err
	}
	valid := uint64(1)<<t.timestampBits - 1
	for i := uint32(0); i < used; i += 2 {
		t.nanoseconds += float64((t.ticks[i+1]-t.ticks[i])&valid) * float64(t.properties.Limits.TimestampPeriod)
	}
	return nil
}

func (t *timer) total() time.Duration { return time.Duration(t.nanoseconds) }
