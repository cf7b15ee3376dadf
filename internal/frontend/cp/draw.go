package cp

import (
	"slices"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/pm4"
)

var (
	drawInitiator = register.VGT_DRAW_INITIATOR
	indexBase     = register.CP_INDEX_BASE_ADDR // followed by its _HI
	indexLimit    = register.VGT_DMA_MAX_SIZE
	indexType     = register.VGT_INDEX_TYPE
	instanceCount = register.VGT_NUM_INSTANCES
	maxIndex      = register.GE_MAX_VTX_INDX
)

// copyBodyTo handles the packets that are only a short way to write draw state.
func copyBodyTo(first register.ID) func(*queue, pm4.Packet) error {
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

// draw starts the draw that the registers and a packet describe.
func (q *queue) draw(call drawCall) error {
	if q.predicated {
		return q.drawTentatively(call, argumentPlaces{}, &deferredWrite{}, false)
	}
	q.set(drawInitiator, call.initiator)
	if q != q.queues[Graphics] {
		return q.fault("a compute queue cannot draw")
	}
	call.count = q.vertexCount(call)
	if call.count == 0 {
		return nil
	}
	if err := q.need(instanceCount, 1); err != nil || q.registers[instanceCount] == 0 {
		return err
	}
	d, err := q.decodedDraw(argumentPlaces{})
	if err != nil {
		return err
	}
	if err := q.eliminateFastClears(d, false); err != nil || d.onlyEliminates {
		return err
	}
	if err := q.setArguments(d, call, work.Indirect{}); err != nil {
		return err
	}
	if err := q.readRates(d); err != nil {
		return err
	}
	if len(d.planeCopies) == 0 {
		err = q.record(&d.Draw)
	} else {
		err = q.drawAndCopy(d)
	}
	if err != nil {
		return err
	}
	q.noteDraw(d)
	q.keepStreamOut(d.StreamOut)
	return nil
}

// drawTentatively starts a draw that the device may find empty or skip. It declines
// where only the host can tell what is to happen.
func (q *queue) drawTentatively(call drawCall, places argumentPlaces, w *deferredWrite, indexed bool) error {
	if q != q.queues[Graphics] || opaqueDraw.IsSet(call.initiator) || q.counting() != nil {
		return backend.ErrNeedsHost
	}
	w.predicate, w.targets[len(w.targets)-1] = q.packetPredicate(), target{drawInitiator, fromValue, call.initiator}
	indirect := w.arguments.Count != 0
	if !indirect {
		if err := q.need(instanceCount, 1); err != nil {
			return err
		}
		if call.count == 0 || q.registers[instanceCount] == 0 {
			return q.recordDeferring(nil, w)
		}
	}

	before := q.registers[drawInitiator]
	q.put(drawInitiator, call.initiator)
	d, err := q.decodedDraw(places)
	q.put(drawInitiator, before)
	if err != nil || d.onlyEliminates || d.planeCopies != nil || d.rateTiles != nil || d.StreamOut != nil || indirect && indexed != (d.Assembly.IndexBytes != 0) {
		return backend.ErrNeedsHost
	}
	if err := q.eliminateFastClears(d, true); err != nil {
		return err
	}
	if err := q.setArguments(d, call, w.arguments); err != nil {
		return err
	}
	if err := q.recordDeferring(&d.Draw, w); err != nil {
		return err
	}
	q.noteDraw(d)
	return nil
}

// setArguments completes a decoded draw for a call.
func (q *queue) setArguments(d *decodedDraw, call drawCall, indirect work.Indirect) error {
	if len(q.deferred.writes) != 0 {
		if err := q.needUserData(d); err != nil {
			return err
		}
	}
	a := &d.Assembly
	d.Origin, d.Fenced, d.Indirect, d.Predicated, d.Statistics = q.place, !q.overlaps, indirect, q.predicated, q.counting()
	a.Count, a.Instances = call.count, q.registers[instanceCount]
	if indirect.Count != 0 {
		a.Instances = 0
	}
	if a.IndexBytes != 0 {
		a.Indices, a.IndexCount = call.indexRange(a.IndexBytes)
	}
	for _, p := range d.programs {
		p.Origin = q.place
		copy(p.UserData[:p.State.UserSGPRs], q.registers[p.userData:])
		if p.table != 0 {
			p.UserData[work.TableData], p.UserData[work.TableData+1] = q.registers[p.table], q.registers[p.table+1]
			low, high := q.registers[p.secondHalf], q.registers[p.secondHalf+1]&0xff // in units of 256 bytes
			p.UserData[work.SecondHalfData], p.UserData[work.SecondHalfData+1] = low<<8, high<<8|low>>24
		}
		for _, sgpr := range p.State.ArgumentSGPRs {
			if sgpr != 0 {
				p.UserData[sgpr-1] = 0
			}
		}
	}
	return nil
}

// needUserData is need for the user SGPRs that the device does not fill.
func (q *queue) needUserData(d *decodedDraw) error {
	for _, p := range d.programs {
		for i := range p.State.UserSGPRs {
			if q.deferred.unknown.has(p.userData+register.ID(i)) && !slices.Contains(p.State.ArgumentSGPRs[:], uint8(1+i)) {
				return q.fetchDeferred()
			}
		}
	}
	return nil
}

func (q *queue) noteDraw(d *decodedDraw) {
	q.noteWork(uint64(d.Assembly.Count) * uint64(d.Assembly.Instances))
	q.eliminated.writes, q.overlaps = q.progress.writes, true
}
