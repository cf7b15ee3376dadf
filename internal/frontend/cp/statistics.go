package cp

import (
	"encoding/binary"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/work"
)

// statisticsOn is what PIPELINESTAT_START and PIPELINESTAT_STOP set.
var statisticsOn = register.COMPUTE_PIPELINESTAT_ENABLE

// counting returns the statistics that work adds to now, or nil. Only differences between
// samples mean anything, so nothing counts before the first: drivers start them in any case.
func (q *queue) counting() *work.Statistics {
	if q.registers[statisticsOn]&1 == 0 {
		return nil
	}
	return q.statistics
}

// writeStatistics samples them. A compute queue has only its work-items.
func (q *queue) writeStatistics(to location) error {
	if q.statistics == nil {
		q.statistics = new(work.Statistics)
	}
	if q.number != Graphics {
		return q.storeValue(to, q.statistics.WorkItems, 8)
	}
	data, err := binary.Append(nil, binary.LittleEndian, q.statistics)
	if err != nil {
		return err
	}
	return q.store(to, data)
}

// countItems is for a dispatch whose last groups, along the axes that are not 0 here, have so many work-items.
func (q *queue) countItems(d *work.Dispatch, last [3]uint32) {
	if s := q.counting(); s != nil {
		items := uint64(1)
		for axis, whole := range d.State.Group {
			items *= uint64(d.Groups[axis])*uint64(whole) - uint64((whole-last[axis])%whole)
		}
		s.WorkItems += items
	}
}
