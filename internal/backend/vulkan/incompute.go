package vulkan

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/geometry"
	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/sched"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/work"
)

// On the last two routes the programs before the rasteriser run as compute, ahead of
// the pass, and a stage.PostTransform draws what they exported.

// maxChunkGroups keeps the LDS of a stage's dispatch within its buffer.
const maxChunkGroups = maxLDSBufferBytes / work.MaxLDSBytes

// chunk is as many groups of a stage as one dispatch takes.
type chunk struct {
	*stage.Geometry
	batch         *geometry.Batch // nil if the program works out its own inputs
	first, groups uint32
	rows          uint32

	inputs, records sched.Slice // once it has been dispatched
}

// nextChunk returns the chunk that starts at one of some groups.
func nextChunk(l *launch, b *geometry.Batch, first, groups uint32) chunk {
	c := chunk{Geometry: l.geometry(), batch: b, first: first, rows: l.geometry().Lanes}
	if b != nil && b.Groups == 1 { // a small draw fills few of its lanes
		c.rows = min(max(b.Group[work.VertexCount][0], b.Group[work.PrimitiveCount][0]), c.Lanes)
	}
	c.groups = min(groups-first, maxChunkGroups, sched.InputBytes/2/c.GroupBytes(c.rows), sched.ScratchBytes/2/max(c.Lanes*c.Record.Bytes, 1))
	return c
}

func (c *chunk) inputBytes() uint32  { return stage.HeaderBytes + c.groups*c.GroupBytes(c.rows) }
func (c *chunk) recordBytes() uint32 { return c.groups * c.Lanes * c.Record.Bytes }

func (r *drawRun) recordInCompute() error {
	return r.recordGroups(&r.vertex, nil, r.groups())
}

func (r *drawRun) recordAssembled() error {
	if err := r.prepareRestartedMeshlets(); err != nil {
		return err
	}
	return geometry.Feed(r.sched.Context, r.Draw, readerFor{&r.guest, backend.ForGeometry}, func(d *work.Dispatch, b *geometry.Batch) error {
		l := &r.vertex
		switch d {
		case &r.Hull:
			l = &r.hull
			r.sched.EndPass() // whose draws may still need the rings
		case &r.Geometry:
			l = &r.emitter
		}
		return r.recordGroups(l, b, uint32(b.Groups))
	})
}

func (r *drawRun) recordGroups(l *launch, b *geometry.Batch, groups uint32) error {
	for first := uint32(0); first < groups; {
		c := nextChunk(l, b, first, groups)
		if err := r.makeWay(l); err != nil {
			return err
		}
		err := r.dispatchChunk(l, &c, 0)
		if err == nil && l == &r.vertex && r.rasterises {
			err = r.gatherChunk(&c)
		} else if err == nil && l == &r.emitter {
			err = r.takeMessages(&c)
		}
		if err != nil {
			return err
		}
		first += c.groups
	}
	return r.sched.Context.Err()
}

func (r *drawRun) gatherChunk(c *chunk) error {
	r.state.Frame.Records, r.state.Frame.ParameterBytes = c.records.Address(), c.Record.Bytes-c.Record.Parameters
	if r.hasUnevenLayers() {
		return r.gatherByLayer(c)
	}
	c.inputs.Offset += uint64(stage.HeaderBytes)
	r.gather(&sched.Draw{Indirect: c.inputs, Numbers: [3]uint32{c.groups, c.GroupBytes(c.rows)}})
	return nil
}

// dispatchChunk leaves room in the batch for the draw that follows, and some spare
// bytes after the records.
func (r *drawRun) dispatchChunk(l *launch, c *chunk, spare uint32) (err error) {
	if c.batch == nil {
		l.Reads = append(l.Reads, r.indices())
		if err := r.acquire(r.indices(), &r.written); err != nil {
			return err
		}
	}
	if err := r.reserve(c.inputBytes()+r.tableBytes(), l, &r.vertex, &r.pixel); err != nil {
		return err
	}
	ldsOffset := device.AlignUp(uint64(c.recordBytes()+spare), abi.MappingAlignment)
	if c.records, err = r.scratch(l, ldsOffset+uint64(c.groups*l.Module.LDSBuffer)); err != nil {
		return err
	}
	r.writeInputs(c)
	l.setAddress(abi.ParamLDS, sched.Slice{Buffer: c.records.Buffer, Offset: c.records.Offset + ldsOffset}.Address())
	l.Params[abi.ParamFirstGroup] = 0
	l.setAddress(abi.ParamFirstGroup+1, c.inputs.Address())
	r.order(l)
	r.noteWrites(l)
	r.sched.Dispatch(&l.program.Program, l.Params, sched.Grid{Groups: [3]uint32{c.groups, 1, 1}}, &r.Origin)
	return nil
}

func (r *drawRun) writeInputs(c *chunk) {
	var words []uint32
	words, c.inputs = r.sched.Inputs(c.inputBytes())
	put := func(more []uint32) { words = words[copy(words, more):] }
	put(stage.Words(&stage.Header{Records: c.records.Address(), Rows: c.rows, HostVertsPerPrim: r.plan.HostVertsPerPrim}))
	for i := range c.groups {
		group := c.first + i
		header := stage.GroupHeader{Instances: 1, FirstHostVertex: i * c.Lanes * r.plan.HostVertsPerPrim}
		if c.batch == nil {
			header.Inputs[work.GroupNumber] = group
			header.Inputs[work.PatchOffset], header.Inputs[work.FactorOffset] = i*r.Tessellation.BufferBytes, i*r.factorBytes()
			put(stage.Words(&header))
			continue
		}
		for in, column := range c.batch.Group {
			header.Inputs[in] = column[group]
		}
		put(stage.Words(&header))
		for _, in := range c.Columns {
			if column := c.batch.Lane[in]; column != nil {
				put(column[int(group)*c.batch.Lanes:][:c.rows])
			} else {
				clear(words[:c.rows])
				words = words[c.rows:]
			}
		}
	}
	if c.batch != nil {
		r.sched.Counters.VertexInput += uint64(c.inputBytes())
	}
}

// download waits for what a chunk leaves.
func (r *drawRun) download(from sched.Slice, size uint32) ([]byte, error) {
	bytes, err := r.sched.Download(from, uint64(size), backend.ForGeometry)
	if err != nil || r.sched.Stopped != nil {
		return nil, cmp.Or(err, errStopped)
	}
	return bytes, nil
}

// takeMessages waits for a chunk, and gives its batch what the lanes sent.
func (r *drawRun) takeMessages(c *chunk) error {
	records, err := r.download(c.records, c.recordBytes())
	if err != nil {
		return err
	}
	lane := c.first * c.Lanes
	for record := range slices.Chunk(records, int(c.Record.Bytes)) {
		c.batch.Messages[lane] = record[4:][:min(binary.LittleEndian.Uint32(record), c.Record.Bytes-4)]
		lane++
	}
	return nil
}
