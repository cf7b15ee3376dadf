package cp

import (
	"encoding/binary"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/pm4"
)

// dmaChunk bounds the memory that a transfer takes. It is a multiple of a dword.
const dmaChunk = 1 << 20

// dmaEnd has the fields that describe a transfer's source or its destination.
type dmaEnd struct {
	selector, address, isRegister, noIncrement, indirect pm4.Field
}

func newDMAEnd(prefix, isRegister, noIncrement string) dmaEnd {
	named := func(name string) pm4.Field { return field(pm4.DMAData, name) }
	return dmaEnd{named(prefix + "_SEL"), named(prefix + "_ADDRESS"), named(isRegister), named(noIncrement), named(prefix + "_INDIRECT")}
}

var (
	dmaSource = newDMAEnd("SRC", "SAS", "SAIC")
	dmaTarget = newDMAEnd("DST", "DAS", "DAIC")
	dmaBytes  = field(pm4.DMAData, "BYTE_COUNT")
)

// The values of SRC_SEL and DST_SEL.
const (
	dmaAddress = 0
	dmaGDS     = 1
	dmaData    = 2 // as a source
	dmaNowhere = 2 // as a destination: a prefetch
)

// From these sizes on, a transfer is left to the device wherever its bytes are.
const (
	largeCopy = 64 << 10
	largeFill = 1 << 10
)

func movesNothing(p pm4.Packet) bool {
	return dmaBytes.Of(p) == 0 || dmaTarget.selector.Of(p) == dmaNowhere
}

func (q *queue) dmaData(p pm4.Packet) error {
	if movesNothing(p) {
		return nil
	}
	size := dmaBytes.Of(p)
	to, err := q.locateDMA(p, &dmaTarget)
	if err != nil {
		return err
	}
	if dmaSource.selector.Of(p) == dmaData {
		return q.fill(to, uint32(dmaSource.address.Of(p)), size)
	}
	from, err := q.locateDMA(p, &dmaSource)
	if err != nil {
		return err
	}
	if from.space == to.space && from.offset < to.offset && to.offset < from.offset+size {
		// What the hardware gives depends on how far its reads run ahead of its writes.
		return q.refuse("a DMA_DATA that overwrites its source before reading it is not supported (%d bytes from %v to %v)", size, from, to)
	}
	return q.copy(to, from, size)
}

func (q *queue) copy(to, from location, size uint64) error {
	if err := q.copyOnDevice(to, from, size); !declined(err) {
		return err
	}
	return q.inChunks(size, func(done, n uint64) error {
		data, err := q.load(from.plus(done), n)
		if err != nil {
			return err
		}
		return q.store(to.plus(done), data)
	})
}

func (q *queue) copyOnDevice(to, from location, size uint64) error {
	source, written := from.bytes(size), to.bytes(size)
	switch {
	case from.space != memorySpace || to.space != memorySpace || source.Overlaps(written):
		return backend.ErrNeedsHost
	case size < largeCopy && !q.machine.OnDevice(source):
		return backend.ErrNeedsHost
	}
	q.commands.copy = work.Copy{To: written.Start, From: source.Start, Size: size}
	if err := q.recordStore(&q.commands.copy, written); err != nil {
		return err
	}
	q.charge(size) // for the read
	return nil
}

func (q *queue) locateDMA(p pm4.Packet, end *dmaEnd) (location, error) {
	address := end.address.Of(p)
	switch selector := end.selector.Of(p); {
	case end.indirect.Of(p) != 0:
		return location{}, q.refuseField(end.indirect)
	case selector == dmaGDS: // it counts up by itself, so drivers set the other two bits
		return location{gdsSpace, uint64(uint32(address))}, nil
	case end.noIncrement.Of(p) != 0 && dmaBytes.Of(p) > 4:
		return location{}, q.refuseField(end.noIncrement)
	case selector == dmaAddress && end.isRegister.Of(p) != 0:
		return location{registerSpace, uint64(uint32(address))}, nil
	}
	return inMemory(address), nil
}

func (q *queue) fill(to location, pattern uint32, size uint64) error {
	if to.space == memorySpace && size >= largeFill && (to.offset|size)%4 == 0 {
		q.commands.fill = work.Fill{Range: to.bytes(size), Word: pattern}
		if err := q.recordStore(&q.commands.fill, to.bytes(size)); !declined(err) {
			return err
		}
	}
	data := q.stage(max(min(size, dmaChunk), 4))
	binary.LittleEndian.PutUint32(data, pattern)
	for filled := 4; filled < len(data); filled *= 2 {
		copy(data[filled:], data[:filled])
	}
	return q.inChunks(size, func(done, n uint64) error { return q.store(to.plus(done), data[:n]) })
}

func (q *queue) inChunks(size uint64, move func(done, n uint64) error) error {
	for done := uint64(0); done < size; done += dmaChunk {
		if err := q.ctx.Err(); err != nil {
			return err
		}
		if err := move(done, min(size-done, dmaChunk)); err != nil {
			return err
		}
	}
	return nil
}
