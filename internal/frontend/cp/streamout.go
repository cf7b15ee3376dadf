package cp

import (
	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/pm4"
)

// Each buffer has the first three, so far apart.
var (
	streamSize   = register.VGT_STRMOUT_BUFFER_SIZE_0
	streamStride = register.VGT_STRMOUT_VTX_STRIDE_0
	streamOffset = register.VGT_STRMOUT_BUFFER_OFFSET_0

	opaqueOffset = register.VGT_STRMOUT_DRAW_OPAQUE_OFFSET
	opaqueSize   = register.VGT_STRMOUT_DRAW_OPAQUE_BUFFER_FILLED_SIZE
	opaqueStride = register.VGT_STRMOUT_DRAW_OPAQUE_VERTEX_STRIDE
	opaqueDraw   = drawInitiator.Field("USE_OPAQUE")
)

const streamRegisters = 4

// streamCounts are the primitives that each stream has had, and those that had room.
type streamCounts struct{ needed, written [work.MaxStreams]uint64 }

// vertexCount is the packet's, or as many as stream-out has left in a buffer.
func (q *queue) vertexCount(call drawCall) uint32 {
	r := &q.registers
	if !opaqueDraw.IsSet(call.initiator) {
		return call.count
	}
	if r[opaqueStride] == 0 || r[opaqueSize] < r[opaqueOffset] {
		return 0
	}
	return (r[opaqueSize] - r[opaqueOffset]) / r[opaqueStride]
}

func (d *decoder) streamOut() {
	const streamBits = 1<<work.MaxStreams - 1
	config := d.open(register.VGT_STRMOUT_CONFIG)
	if d.Rings.Bytes == 0 {
		d.refuseSet(config, "RAST_STREAM")
	}
	// NGG bypasses the unit. During a query RADV leaves it on, and adds what such programs count themselves.
	if config.bits&streamBits == 0 && !config.has("EN_PRIMS_NEEDED_CNT") || d.Vertex.State.Stage != work.Vertex {
		return
	}
	s := &work.StreamOut{}
	for i := range register.ID(work.MaxStreams) {
		s.Streams[i] = uint8(d.open(register.VGT_STRMOUT_BUFFER_CONFIG).bits >> (4 * i) & 15 * (config.bits >> i & 1))
		at := streamRegisters * i
		s.Offsets[i], s.Sizes[i], s.Strides[i] = d.read(streamOffset+at), d.read(streamSize+at), d.open(streamStride+at).get("STRIDE")
	}
	d.StreamOut = s
}

// keepStreamOut takes back what a draw has done to the buffers.
func (q *queue) keepStreamOut(s *work.StreamOut) {
	for i := 0; s != nil && i < work.MaxStreams; i++ {
		q.set(streamOffset+register.ID(streamRegisters*i), s.Offsets[i])
		q.streamed.needed[i] += s.Needed[i]
		q.streamed.written[i] += s.Written[i]
	}
}

var (
	updateStores  = field(pm4.StreamOutBufferUpdate, "UPDATE_MEMORY")
	updateSource  = field(pm4.StreamOutBufferUpdate, "SOURCE_SELECT")
	updateInBytes = field(pm4.StreamOutBufferUpdate, "DATA_TYPE")
	updateBuffer  = field(pm4.StreamOutBufferUpdate, "BUFFER_SELECT")
	updateTo      = field(pm4.StreamOutBufferUpdate, "DST_ADDRESS")
	updateFrom    = field(pm4.StreamOutBufferUpdate, "OFFSET_OR_ADDRESS")
)

// updateStreamOffset stores how far a buffer is filled, or sets that.
func (q *queue) updateStreamOffset(p pm4.Packet) (err error) {
	const fromPacket, fromMemory = 0, 2
	id, shift := streamOffset+register.ID(streamRegisters*updateBuffer.Of(p)), 2*updateInBytes.Of(p)
	if updateStores.Of(p) != 0 {
		err = q.storeValue(inMemory(updateTo.Of(p)), uint64(q.registers[id])<<shift, 4)
	}
	offset, source := updateFrom.Of(p), updateSource.Of(p)
	if err == nil && source == fromMemory { // one in the packet is always in dwords
		offset, err = q.loadValue(inMemory(offset), 4)
		offset >>= shift
	}
	if err != nil || source != fromPacket && source != fromMemory {
		return err
	}
	return q.writeRegister(id, uint32(offset))
}

func (q *queue) writeStreamCounts(to location, stream uint64) error {
	if err := q.storeValue(to, countValid|q.streamed.needed[stream], 8); err != nil {
		return err
	}
	return q.storeValue(to.plus(8), countValid|q.streamed.written[stream], 8)
}
