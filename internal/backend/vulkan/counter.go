package vulkan

import (
	"unsafe"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
)

// maxQueries is how many runs of counted draws a batch can have.
const maxQueries = 1024

// counter adds up the samples that pass the tests of counted draws.
type counter struct {
	*device
	pool     vk.QueryPool // null before the first draw
	promised uint32       // queries, with those of gathered draws
	used     uint32
	counting bool
	results  [maxQueries]uint64
	total    uint64
}

func (c *counter) create(d *device) (err error) {
	c.device = d
	c.pool, err = create(d, d.CreateQueryPool, vk.QueryPoolCreateInfo{QueryType: vk.QueryTypeOcclusion, QueryCount: maxQueries}.Tagged())
	return err
}

func (c *counter) destroy() {
	if c.pool != 0 {
		c.DestroyQueryPool(c.handle, c.pool, nil)
	}
}

func (c *counter) full() bool { return c.promised == maxQueries }

// count says whether the next draws count.
func (c *counter) count(commands vk.CommandBuffer, on bool) {
	switch {
	case on && !c.counting:
		c.CmdBeginQuery(commands, c.pool, c.used, vk.QueryControlPreciseBit)
	case !on && c.counting:
		c.CmdEndQuery(commands, c.pool, c.used)
		c.used++
	}
	c.counting = on
}

// reset records what must run before the queries.
func (c *counter) reset(commands vk.CommandBuffer) {
	if c.used > 0 {
		c.CmdResetQueryPool(commands, c.pool, 0, c.used)
	}
}

// collect counts the samples of a finished batch.
func (c *counter) collect() error {
	used := c.used
	if used == 0 {
		return nil
	}
	c.used, c.promised = 0, 0
	err := c.GetQueryPoolResults(c.handle, c.pool, 0, used, uintptr(8*used), unsafe.Pointer(&c.results), 8, vk.QueryResult64Bit|vk.QueryResultWaitBit)
	for _, samples := range c.results[:used] {
		c.total += samples
	}
	return err
}
