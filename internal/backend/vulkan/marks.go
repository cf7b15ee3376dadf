package vulkan

import (
	"context"

	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/memory"
)

// stored notes one of a module's writes. Few modules store to an address that
// they look up, and only the spans that they mark need come back.
func (m *mirror) stored(r memory.Range) {
	if r == abi.Marked {
		m.suspect.Add(memory.All)
		m.targets.doubt(true)
	} else {
		m.written(r)
		m.targets.outdate(r)
	}
}

// readMarks waits for recorded work, and learns which suspects it has written.
func (m *mirror) readMarks(ctx context.Context) error {
	if len(m.suspect) == 0 {
		return nil
	}
	table := make([][abi.SpanWords]uint32, len(m.spans))
	if err := m.queue.download(ctx, []transfer{{bytesOf(table), m.queue.bindings.control, stopRecordBytes}}); err != nil {
		return err
	}
	for i, s := range m.spans {
		if table[i][abi.SpanMark] == 0 {
			continue
		}
		for _, r := range m.suspect.Overlapping(s.Range) {
			m.written(r.Common(s.Range))
		}
		m.targets.outdate(s.Range)
		m.tableStale = true // to clear the mark
	}
	m.suspect.Clear()
	m.targets.doubt(false)
	return nil
}
