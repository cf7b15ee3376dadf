package cp

import (
	"encoding/binary"

	"github.com/wavelift/wavelift/pm4"
)

// The spaces that SRC_SEL and DST_SEL choose in WRITE_DATA and COPY_DATA; 0 where
// they choose something else.
var (
	sourceSpaces      = [16]space{0: registerSpace, 1: memorySpace, 2: memorySpace, 3: gdsSpace}
	destinationSpaces = [16]space{0: registerSpace, 1: memorySpace, 2: memorySpace, 3: gdsSpace, 5: memorySpace}
)

// locate reads an address in the space that a selector chooses.
func (q *queue) locate(spaces *[16]space, selector, address pm4.Field) (location, error) {
	s := spaces[selector.Of(q.packet)]
	if s == 0 {
		return location{}, q.refuseField(selector)
	}
	return s.at(address.Of(q.packet)), nil
}

var (
	writeSelect      = field(pm4.WriteData, "DST_SEL")
	writeAddress     = field(pm4.WriteData, "DST_ADDRESS")
	writeNoIncrement = field(pm4.WriteData, "NO_INCREMENT")
)

func (q *queue) writeData(p pm4.Packet) error {
	words := p.Body()[3:]
	to, err := q.locate(&destinationSpaces, writeSelect, writeAddress)
	if err != nil || len(words) == 0 {
		return err
	}
	if writeNoIncrement.Of(p) != 0 {
		words = words[len(words)-1:]
	}
	data := q.stage(4 * uint64(len(words)))
	for i, word := range words {
		binary.LittleEndian.PutUint32(data[4*i:], word)
	}
	return q.store(to, data)
}

var (
	copySourceSelect = field(pm4.CopyData, "SRC_SEL")
	copySource       = field(pm4.CopyData, "SRC_ADDRESS")
	copyTargetSelect = field(pm4.CopyData, "DST_SEL")
	copyTarget       = field(pm4.CopyData, "DST_ADDRESS")
	copyWide         = field(pm4.CopyData, "COUNT_SEL")
)

func (q *queue) copyData(p pm4.Packet) error {
	to, err := q.locate(&destinationSpaces, copyTargetSelect, copyTarget)
	if err != nil {
		return err
	}
	size := uint64(4) << copyWide.Of(p)
	if sourceSpaces[copySourceSelect.Of(p)] == memorySpace {
		if err := q.copyOnDevice(to, memorySpace.at(copySource.Of(p)), size); !declined(err) {
			return err
		}
	}
	value, err := q.valueToCopy(p, size)
	if err != nil {
		return err
	}
	return q.storeValue(to, value, size)
}

func (q *queue) valueToCopy(p pm4.Packet, size uint64) (uint64, error) {
	const immediate, atomicReturn, gpuClock, systemClock = 5, 6, 9, 10
	switch copySourceSelect.Of(p) {
	case immediate:
		return copySource.Of(p), nil
	case atomicReturn:
		return q.atomicReturn, nil
	case gpuClock, systemClock:
		return q.timestamp()
	}
	from, err := q.locate(&sourceSpaces, copySourceSelect, copySource)
	if err != nil {
		return 0, err
	}
	return q.loadValue(from, size)
}

var (
	condWriteFunction  = field(pm4.CondWrite, "FUNCTION")
	condWritePollSpace = field(pm4.CondWrite, "POLL_SPACE")
	condWritePoll      = field(pm4.CondWrite, "POLL_ADDRESS")
	condWriteMask      = field(pm4.CondWrite, "MASK")
	condWriteReference = field(pm4.CondWrite, "REFERENCE")
	condWriteSpace     = field(pm4.CondWrite, "WRITE_SPACE")
	condWriteAddress   = field(pm4.CondWrite, "WRITE_ADDRESS")
	condWriteData      = field(pm4.CondWrite, "DATA")
)

func (q *queue) condWrite(p pm4.Packet) error {
	to, err := q.locate(&pollSpaces, condWriteSpace, condWriteAddress)
	if err != nil {
		return err
	}
	polled := pollSpaces[condWritePollSpace.Of(p)].at(condWritePoll.Of(p))
	holds, _, err := q.evaluate(condition{condWriteFunction, polled, 4, condWriteMask.Of(p), condWriteReference.Of(p)})
	if err != nil {
		return err
	}
	// Written or not, a later iteration of a loop may differ.
	q.progress.tests++
	if !holds {
		return nil
	}
	return q.storeValue(to, condWriteData.Of(p), 4)
}
