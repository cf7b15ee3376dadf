package vulkan

import (
	"unsafe"

	"github.com/wavelift/wavelift/internal/backend/geometry"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/work"
)

const (
	inputBytes  = 8 << 20
	recordBytes = 32 << 20
	// overread is for lavapipe, which makes some loads that a shader skips.
	overread = 4 << 10
	// maxStageGroups keeps the LDS of a stage's dispatch within its buffer.
	maxStageGroups = maxLDSBufferBytes / work.MaxLDSBytes
)

// arena is the memory through which a batch's draws pass. It is made at the first draw.
type arena struct {
	// Inputs are gathered on the host, and copied ahead of the batch.
	gathered, inputs *buffer
	inputsUsed       uint32
	// Records are free again once their draws have been recorded.
	records     *buffer
	recordsUsed uint32
}

func (a *arena) create(d *device) (err error) {
	if a.gathered, err = d.hostBuffer(inputBytes); err != nil {
		return err
	}
	if a.inputs, err = d.deviceBuffer(inputBytes+overread, addressable|vk.BufferUsageIndirectBufferBit); err != nil {
		return err
	}
	a.records, err = d.deviceBuffer(recordBytes+overread, addressable)
	return err
}

func (a *arena) destroy(d *device) {
	d.destroy(a.gathered)
	d.destroy(a.inputs)
	d.destroy(a.records)
	*a = arena{}
}

func split(address uint64) [2]uint32 { return [2]uint32{uint32(address), uint32(address >> 32)} }

// take returns some of the inputs, and their offset.
func (a *arena) take(bytes uint32) (words []uint32, offset uint32) {
	offset = a.inputsUsed
	a.inputsUsed += bytes
	return unsafe.Slice((*uint32)(unsafe.Pointer(&a.gathered.bytes[offset])), bytes/4), offset
}

// chunk is as many of a batch's groups as one dispatch takes.
type chunk struct {
	*stage.Geometry
	batch         *geometry.Batch
	first, groups int
	rows          uint32
}

// nextChunk returns the chunk that starts at a group.
func nextChunk(g *stage.Geometry, b *geometry.Batch, first int) chunk {
	c := chunk{Geometry: g, batch: b, first: first, rows: g.Lanes}
	if b.Groups == 1 { // a small draw fills few of its lanes
		c.rows = min(max(b.Group[work.VertexCount][0], b.Group[work.PrimitiveCount][0]), g.Lanes)
	}
	c.groups = min(b.Groups-first, maxStageGroups, inputBytes/2/int(g.GroupBytes(c.rows)), recordBytes/2/int(max(g.Lanes*g.Record.Bytes, 1)))
	return c
}

func (c *chunk) inputBytes() uint32 {
	return stage.HeaderBytes + uint32(c.groups)*c.GroupBytes(c.rows)
}
func (c *chunk) recordBytes() uint32 { return uint32(c.groups) * c.Lanes * c.Record.Bytes }

// give writes a chunk's inputs. It returns their offset, and the address of its records.
func (a *arena) give(c *chunk, hostCorners uint32) (offset uint32, records [2]uint32) {
	records = split(a.records.address + uint64(a.recordsUsed))
	a.recordsUsed += c.recordBytes()
	words, offset := a.take(c.inputBytes())
	put := func(more []uint32) { words = words[copy(words, more):] }
	put(stage.Words(&stage.Header{Records: records, Rows: c.rows, HostCorners: hostCorners}))
	for i := range c.groups {
		group := c.first + i
		header := stage.GroupHeader{Instances: 1, FirstHostVertex: uint32(i) * c.Lanes * hostCorners}
		for in, column := range c.batch.Group {
			header.Inputs[in] = column[group]
		}
		put(stage.Words(&header))
		for _, in := range c.Columns {
			if column := c.batch.Lane[in]; column != nil {
				put(column[group*c.batch.Lanes:][:c.rows])
			} else {
				clear(words[:c.rows])
				words = words[c.rows:]
			}
		}
	}
	return offset, records
}
