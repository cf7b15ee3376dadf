package cp

import (
	"encoding/binary"
	"fmt"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/pm4"
)

var (
	drawInitiator = register.Named("VGT_DRAW_INITIATOR")
	indexBase     = register.Named("CP_INDEX_BASE_ADDR") // followed by its _HI
	indexLimit    = register.Named("VGT_DMA_MAX_SIZE")
	indexType     = register.Named("VGT_INDEX_TYPE")
	instanceCount = register.Named("VGT_NUM_INSTANCES")
	maxIndex      = register.Named("GE_MAX_VTX_INDX")
)

// copyBodyTo handles the packets that are only a short way to write draw state.
func copyBodyTo(name string) func(*queue, pm4.Packet) error {
	first := register.Named(name)
	return func(q *queue, p pm4.Packet) error { return q.writeRegisters(first, p.Body()) }
}

// drawCall is what a packet adds to the registers.
type drawCall struct {
	initiator uint32
	count     uint32
	indices   memory.Address // of a buffer
	limit     uint32         // how many it has
	first     uint32
}

// indexRange returns the first index's address, and how many there are from it on.
func (c *drawCall) indexRange(indexBytes uint32) (memory.Address, uint32) {
	return memory.Cut(uint64(c.indices) + uint64(c.first)*uint64(indexBytes)), max(c.limit, c.first) - c.first
}

// boundIndices is a call that takes the buffer of INDEX_BASE.
func (q *queue) boundIndices(initiator uint32) drawCall {
	r := &q.registers
	return drawCall{initiator: initiator, indices: memory.Cut(uint64(r[indexBase+1])<<32 | uint64(r[indexBase])), limit: r[indexLimit]}
}

func (q *queue) drawIndexAuto(p pm4.Packet) error {
	return q.draw(drawCall{count: p.Body()[0], initiator: p.Body()[1]})
}

func (q *queue) drawIndex2(p pm4.Packet) error {
	b := p.Body()
	return q.draw(drawCall{limit: b[0], indices: memory.Cut(uint64(b[2])<<32 | uint64(b[1])), count: b[3], initiator: b[4]})
}

func (q *queue) drawIndexOffset2(p pm4.Packet) error {
	b := p.Body()
	call := q.boundIndices(b[3])
	call.limit, call.first, call.count = b[0], b[1], b[2]
	return q.draw(call)
}

var (
	drawIndexPlace   = field(pm4.DrawIndirectMulti, "DRAW_INDEX_LOC")
	drawIndexEnabled = field(pm4.DrawIndirectMulti, "DRAW_INDEX_ENABLE")
	drawsInVGPRs     = field(pm4.DrawIndirectMulti, "USE_VGPRS")
	drawCount        = field(pm4.DrawIndirectMulti, "COUNT")
	drawCountIsRead  = field(pm4.DrawIndirectMulti, "COUNT_INDIRECT_ENABLE")
	drawCountAddress = field(pm4.DrawIndirectMulti, "COUNT_ADDRESS")
	drawStride       = field(pm4.DrawIndirectMulti, "STRIDE")
)

// drawIndirect handles the four packets whose arguments are in memory.
func drawIndirect(op pm4.Opcode) func(*queue, pm4.Packet) error {
	indexed := op == pm4.DrawIndexIndirect || op == pm4.DrawIndexIndirectMulti
	multiple := op == pm4.DrawIndirectMulti || op == pm4.DrawIndexIndirectMulti
	startEnabled, _ := op.Field("START_INDX_ENABLE")
	return func(q *queue, p pm4.Packet) (err error) {
		body := p.Body()
		places := argumentPlaces{vertex: body[1] & 0xffff, instance: body[2] & 0xffff}
		if indexed && startEnabled.Of(p) != 0 {
			places.index = body[1] >> 16
		}
		count, stride := uint64(1), uint64(0)
		if multiple {
			if count, err = q.countDraws(p); err != nil {
				return err
			}
			stride, places.draw = drawStride.Of(p), uint32(drawIndexPlace.Of(p)*drawIndexEnabled.Of(p))
		}
		for i := range count {
			if err := q.ctx.Err(); err != nil {
				return err
			}
			if stride == 0 && i > q.Budget/dispatchCost {
				return &stop.Hang{What: fmt.Sprintf("%d draws with the same arguments outran the budget", count), OutOfBudget: true, Place: q.place}
			}
			at := inMemory(q.bases.drawArguments + uint64(body[0]) + i*stride)
			if err := q.drawFrom(at, indexed, uint32(i), places, q.boundIndices(p[len(p)-1])); err != nil {
				return err
			}
		}
		return nil
	}
}

func (q *queue) countDraws(p pm4.Packet) (uint64, error) {
	switch {
	case drawsInVGPRs.Of(p) != 0:
		return 0, q.refuseField(drawsInVGPRs)
	case drawCountIsRead.Of(p) == 0:
		return drawCount.Of(p), nil
	}
	count, err := q.loadValue(inMemory(drawCountAddress.Of(p)), 4)
	return min(count, drawCount.Of(p)), err
}

// argumentPlaces are the SH registers in which programs find an indirect draw's
// arguments. 0 is none.
type argumentPlaces struct{ vertex, instance, index, draw uint32 }

func (q *queue) drawFrom(at location, indexed bool, number uint32, places argumentPlaces, call drawCall) error {
	size := uint64(16)
	if indexed {
		size += 4
	}
	arguments, err := q.load(at, size)
	if err != nil {
		return err
	}
	next := func() (word uint32) {
		word, arguments = binary.LittleEndian.Uint32(arguments), arguments[4:]
		return word
	}
	call.count, q.registers[instanceCount] = next(), next()
	if indexed {
		call.first = next()
	}
	for _, a := range [...][2]uint32{{places.vertex, next()}, {places.instance, next()}, {places.index, call.first}, {places.draw, number}} {
		if a[0] == 0 {
			continue
		}
		id, err := q.registerRun(register.SH, uint64(a[0]), 1)
		if err == nil {
			err = q.writeRegister(id, a[1])
		}
		if err != nil {
			return err
		}
	}
	return q.draw(call)
}
