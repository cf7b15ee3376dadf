package vulkan

import (
	"encoding/binary"
	"slices"

	"github.com/wavelift/wavelift/internal/backend/geometry"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/work"
)

// In a replayed draw the programs before the rasteriser run as compute, and a
// stage.Replay draws what they exported.

func (r *drawRun) recordBatch(d *work.Dispatch, b *geometry.Batch) error {
	s := &r.vertex
	switch d {
	case &r.Hull:
		s = &r.hull
	case &r.Geometry:
		s = &r.emitter
	}
	for first := 0; first < b.Groups; {
		c := nextChunk(s.geometry(), b, first)
		if err := r.recordChunk(d, s, &c); err != nil {
			return err
		}
		first += c.groups
	}
	return nil
}

func (r *drawRun) recordChunk(d *work.Dispatch, s *boundStage, c *chunk) error {
	q, rasterises := r.queue, r.rasterises && s == &r.vertex
	lds, err := r.reserveLDS(r.ctx, d, uint64(c.groups)*uint64(s.ldsBuffer))
	if err == nil {
		err = r.makeWay(s, rasterises)
	}
	if err == nil {
		err = r.makeRoom(s, c.inputBytes(), c.recordBytes())
	}
	if err != nil {
		return err
	}

	inputs, records := q.arena.give(c, r.plan.hostCorners)
	address := split(q.arena.inputs.address + uint64(inputs))
	r.fillHeader(s.params, lds)
	copy(s.params[abi.ParamFirstGroup:], []uint32{0, address[0], address[1]})
	// Stages pass their results on through the guest's rings, and all groups share the LDS buffer.
	if r.hull.pipeline != nil || r.emitter.pipeline != nil || lds != 0 {
		q.begin(orderedStageStep)
	} else {
		q.begin(stageStep)
	}
	q.launch(s.pipeline, s.params, [3]uint32{uint32(c.groups), 1, 1}, &r.Origin)
	r.noteWrites(s)
	if rasterises {
		replay := gatheredDraw{frame: r.plan.frame, commands: inputs + stage.HeaderBytes, groups: uint32(c.groups), stride: c.GroupBytes(c.rows)}
		replay.frame.Records, replay.frame.ParameterBytes = records, c.Record.Bytes-c.Record.Parameters
		r.gather(&replay)
	}
	if s == &r.emitter {
		return r.takeMessages(c)
	}
	return nil
}

// takeMessages waits for the chunk that was recorded last, and gives its batch
// what the lanes sent.
func (r *drawRun) takeMessages(c *chunk) error {
	q, records := r.queue, make([]byte, c.recordBytes())
	if err := q.download(r.ctx, []transfer{{records, q.arena.records, uint64(q.arena.recordsUsed - c.recordBytes())}}); err != nil {
		return err
	}
	if q.stopped != nil {
		return errStopped
	}
	lane := c.first * int(c.Lanes)
	for record := range slices.Chunk(records, int(c.Record.Bytes)) {
		c.batch.Messages[lane] = record[4:][:min(binary.LittleEndian.Uint32(record), c.Record.Bytes-4)]
		lane++
	}
	return nil
}
