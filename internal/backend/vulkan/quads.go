package vulkan

import (
	"context"
	"slices"

	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/opt"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
)

// Beyond these limits, the tables that were used longest ago go.
const (
	maxQuadTables = 64
	maxQuadBytes  = 512 << 20
)

// quads is a cache of texture.QuadTable. Each is filled on the device, ahead of
// the first dispatch that needs it since its image changed.
type quads struct {
	tables  []*quadTable // the latest first
	wanted  []*quadTable // by the dispatch that is being prepared
	fillers map[quadKind]compiled
}

type quadTable struct {
	key    texture.QuadKey
	layout texture.Layout
	size   texture.QuadTable
	buffer *buffer
	fresh  bool
}

// outdate notes that some guest bytes may have changed.
func (qs *quads) outdate(r memory.Range) {
	for _, t := range qs.tables {
		t.fresh = t.fresh && !r.Overlaps(memory.Range{Start: memory.Address(t.layout.Base), Size: t.layout.Bytes})
	}
}

func (qs *quads) destroy(d *device) {
	for _, t := range qs.tables {
		d.destroy(t.buffer)
	}
	for _, filler := range qs.fillers {
		d.destroy(filler.tables)
	}
}

var _ opt.QuadTables = (*currentMemory)(nil)

func (m *currentMemory) Lanes() uint64 {
	const plenty = 1 << 20
	groups := m.launch.Groups
	return min(min(uint64(groups[0])*uint64(groups[1]), plenty)*uint64(groups[2]), plenty) * uint64(m.launch.State.GroupSize())
}

func (m *currentMemory) QuadTable(key texture.QuadKey) (uint64, error) {
	qs := &m.mirror.quads
	at := slices.IndexFunc(qs.tables, func(t *quadTable) bool { return t.key == key })
	if at < 0 {
		t := &quadTable{key: key, layout: texture.LayoutOf(key.Config, key.Image)}
		t.size = texture.QuadTableOf(t.layout.First.Width, t.layout.First.Height)
		var err error
		if t.buffer, err = m.queue.deviceBuffer(uint64(t.size.Pitch*t.size.Rows*texture.QuadBytes), addressable); err != nil {
			return 0, stop.Refuse(placeOf(m.launch), "%s cannot hold a copy of a sampled image: %v", m.queue.name(), err)
		}
		at, qs.tables = len(qs.tables), append(qs.tables, t)
	}
	t := qs.tables[at]
	copy(qs.tables[1:], qs.tables[:at])
	qs.tables[0], qs.wanted = t, append(qs.wanted, t)
	return t.buffer.address, nil
}

// fillQuads records the work on the tables that a dispatch wants. It follows a push.
func (m *mirror) fillQuads(ctx context.Context, origin *stop.Place) error {
	qs, q := &m.quads, m.queue
	if len(qs.wanted) == 0 {
		return nil
	}
	for _, t := range qs.wanted {
		if t.fresh {
			continue
		}
		filler, err := qs.filler(q, quadKind{texture.ShapeOf(t.key.Config, t.key.Image), t.key.Sampler})
		if err != nil {
			return err
		}
		layout := t.layout
		span, _ := m.Span(memory.Address(layout.Base)) // the module assumes that there is one
		layout.Base += span.Device - uint64(span.Start)
		params := filler.quadParams(layout, t.buffer.address)
		if err := q.makeRoom(ctx, params); err != nil || q.stopped != nil {
			return err
		}
		q.dispatch(filler.pipeline, params, [3]uint32{(t.size.Pitch + quadGroup - 1) / quadGroup, t.size.Rows, 1}, origin)
		t.fresh = true
	}
	return qs.trim(ctx, q)
}

func (qs *quads) trim(ctx context.Context, q *queue) error {
	total := uint64(0)
	for i, t := range qs.tables {
		if total += t.buffer.size; i < len(qs.wanted) || i < maxQuadTables && total <= maxQuadBytes {
			continue
		}
		if err := q.wait(ctx); err != nil {
			return err
		}
		kept := max(i/2, len(qs.wanted)) // so that the next wait is some way off
		for _, old := range qs.tables[kept:] {
			q.destroy(old.buffer)
		}
		qs.tables = qs.tables[:kept]
		break
	}
	return nil
}
