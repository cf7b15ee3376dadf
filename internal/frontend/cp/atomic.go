package cp

import "github.com/wavelift/wavelift/pm4"

var (
	atomicOp      = field(pm4.AtomicMem, "ATOMIC")
	atomicCommand = field(pm4.AtomicMem, "COMMAND")
	atomicAddress = field(pm4.AtomicMem, "ADDRESS")
	atomicData    = field(pm4.AtomicMem, "SRC_DATA")
	atomicCompare = field(pm4.AtomicMem, "CMP_DATA")
)

// An ATOMIC is an operation in its low five bits, and these flags.
const (
	atomicWide     = 0x20
	atomicNoReturn = 0x40
	compareSwap    = 0x08
)

// atomics gives each operation's new value. Operands of 32 bits come sign-extended,
// which keeps both their signed and their unsigned order.
var atomics = [atomicWide]func(old, data, compare uint64) uint64{
	0x07:        func(_, data, _ uint64) uint64 { return data },
	compareSwap: func(old, data, compare uint64) uint64 { return choose(old == compare, data, old) },
	0x0f:        func(old, data, _ uint64) uint64 { return old + data },
	0x10:        func(old, data, _ uint64) uint64 { return old - data },
	0x11:        func(old, data, _ uint64) uint64 { return uint64(min(int64(old), int64(data))) },
	0x12:        func(old, data, _ uint64) uint64 { return min(old, data) },
	0x13:        func(old, data, _ uint64) uint64 { return uint64(max(int64(old), int64(data))) },
	0x14:        func(old, data, _ uint64) uint64 { return max(old, data) },
	0x15:        func(old, data, _ uint64) uint64 { return old & data },
	0x16:        func(old, data, _ uint64) uint64 { return old | data },
	0x17:        func(old, data, _ uint64) uint64 { return old ^ data },
	0x18:        func(old, data, _ uint64) uint64 { return choose(old >= data, 0, old+1) },
	0x19:        func(old, data, _ uint64) uint64 { return choose(old == 0 || old > data, data, old-1) },
}

func choose(condition bool, yes, no uint64) uint64 {
	if condition {
		return yes
	}
	return no
}

func (q *queue) atomicMem(p pm4.Packet) error {
	const loopUntilEqual, lastCommand = 1, 3
	op, command := atomicOp.Of(p), atomicCommand.Of(p)
	apply, size := atomics[op%atomicWide], choose(op&atomicWide != 0, 8, 4)
	at := inMemory(atomicAddress.Of(p))
	switch {
	case apply == nil:
		return q.refuseField(atomicOp)
	case command > lastCommand || command == loopUntilEqual && op%atomicWide != compareSwap:
		return q.refuseField(atomicCommand)
	case at.offset%size != 0:
		return q.fault("an atomic on %v is not aligned to its %d bytes", at, size)
	}
	old, err := q.loadValue(at, size)
	if err != nil {
		return err
	}
	extend := func(value uint64) uint64 { return choose(size == 4, uint64(int32(value)), value) }
	compare := extend(atomicCompare.Of(p))
	if command == loopUntilEqual && extend(old) != compare {
		return q.stall("%v holds %#x, and the compare-and-swap loops until it holds %#x", at, old, atomicCompare.Of(p))
	}
	if op&atomicNoReturn == 0 {
		q.atomicReturn = old
	}
	return q.storeValue(at, apply(extend(old), extend(atomicData.Of(p)), compare), size)
}
