package cp

import (
	"encoding/binary"

	"github.com/wavelift/wavelift/internal/stop"
)

// The DMA queue is the SDMA engine, version 5.2. Its packets have an opcode in bits 7:0 of the
// header and a sub-opcode in 15:8, which give their length. Counts and sizes are one less than meant.

// sdmaPacket is a kind of packet.
type sdmaPacket struct {
	name   string
	dwords uint32
	more   func(p []uint32) uint32 // that follow those
	run    func(*queue, []uint32) error
	// refused has the bits of each dword that ask for encryption, swapped bytes or another form of the packet.
	refused map[int]uint32
}

const (
	secure     = 1<<16 | 1<<18 // in a header
	swaps      = 3<<16 | 3<<24
	compressed = 1 << 19 // in the header of a tiled copy: three dwords about metadata follow
)

func withMetadata(p []uint32) uint32 { return 3 * (p[0] & compressed / compressed) }

var sdmaPackets = map[uint16]*sdmaPacket{
	0x0000: {"SDMA_NOP", 1, func(p []uint32) uint32 { return p[0] >> 16 & 0x3fff }, func(*queue, []uint32) error { return nil }, nil},
	0x0001: {"SDMA_COPY_LINEAR", 7, nil, (*queue).sdmaCopy, map[int]uint32{0: secure | 1<<25 | 1<<27, 2: swaps}},
	0x0401: {"SDMA_COPY_LINEAR_SUBWIN", 13, nil, (*queue).copyLinearWindow, map[int]uint32{0: secure, 12: swaps}},
	0x0501: {"SDMA_COPY_TILED_SUBWIN", 14, withMetadata, (*queue).copyTiledWindow, map[int]uint32{0: secure, 13: swaps}},
	0x0601: {"SDMA_COPY_T2T", 15, withMetadata, (*queue).copyBetweenTiled, map[int]uint32{0: secure, 14: swaps}},
	0x0002: {"SDMA_WRITE", 4, func(p []uint32) uint32 { return p[3]&0xfffff + 1 }, (*queue).sdmaWrite, map[int]uint32{0: secure, 3: 3 << 24}},
	0x0005: {"SDMA_FENCE", 4, nil, func(q *queue, p []uint32) error { return q.storeValue(pointerAt(p, 1), uint64(p[3]), 4) }, nil},
	0x0008: {"SDMA_POLL_REGMEM", 6, nil, (*queue).sdmaPoll, map[int]uint32{0: 1 << 26}},
	0x0009: {"SDMA_COND_EXE", 5, nil, (*queue).sdmaSkip, nil},
	0x000b: {"SDMA_CONSTANT_FILL", 5, nil, (*queue).sdmaFill, map[int]uint32{0: 3<<16 | 1<<30}},
	0x020d: {"SDMA_TIMESTAMP", 3, nil, (*queue).sdmaTimestamp, nil},
}

func pointerAt(p []uint32, dword int) location {
	return inMemory(uint64(p[dword+1])<<32 | uint64(p[dword]))
}

// fetchSDMA is fetchPacket for the DMA queue.
func (q *queue) fetchSDMA() error {
	b := q.top()
	q.place = stop.Place{Packet: "header", PacketAddress: uint64(b.address(b.next)), PacketOffset: b.offset(b.next)}
	take := func(dwords uint32) (err error) {
		if uint64(dwords) > b.left() {
			return q.fault("the packet runs past the end of its buffer: it has %d dwords, and %d are left", dwords, b.left())
		}
		q.packet, err = q.peek(b, uint64(dwords))
		return err
	}
	if err := take(1); err != nil {
		return err
	}
	kind := sdmaPackets[uint16(q.packet[0])]
	if kind == nil {
		return q.refuse("the SDMA packet with opcode %d and sub-opcode %d is not supported", uint8(q.packet[0]), uint8(q.packet[0]>>8))
	}
	q.place.Packet = kind.name
	err := take(kind.dwords)
	if err == nil && kind.more != nil {
		err = take(kind.dwords + kind.more(q.packet))
	}
	b.next += uint64(len(q.packet))
	return err
}

func (q *queue) runSDMA() error {
	kind := sdmaPackets[uint16(q.packet[0])]
	for i, word := range q.packet[:kind.dwords] {
		if set := word & kind.refused[i]; set != 0 {
			return q.refuse("%s with the bits %#x in its dword %d is not supported", kind.name, set, i)
		}
	}
	return kind.run(q, q.packet)
}

func (q *queue) sdmaCopy(p []uint32) error {
	size, from, to := uint64(p[1]&(1<<30-1))+1, pointerAt(p, 3), pointerAt(p, 5)
	if from.offset < to.offset && to.offset < from.offset+size {
		return q.refuse("a copy that overwrites its source before reading it is not supported (%d bytes from %v to %v)", size, from, to)
	}
	return q.copy(to, from, size)
}

func (q *queue) sdmaWrite(p []uint32) error {
	data, err := binary.Append(nil, binary.LittleEndian, p[4:])
	if err != nil {
		return err
	}
	return q.store(pointerAt(p, 1), data)
}

func (q *queue) sdmaFill(p []uint32) error {
	const ofDwords = 1 << 31
	size, pattern := uint64(p[4]&(1<<22-1))+1, p[3]
	if p[0]&ofDwords == 0 {
		pattern = pattern & 0xff * 0x0101_0101
	} else {
		size = (size + 3) &^ 3
	}
	return q.fill(pointerAt(p, 1), pattern, size)
}

func (q *queue) sdmaTimestamp(p []uint32) error {
	now, err := q.timestamp()
	if err != nil {
		return err
	}
	return q.storeValue(pointerAt(p, 1), now, 8)
}

func (q *queue) sdmaPoll(p []uint32) error {
	const ofMemory, always, forEver = 1 << 31, 0, 0xfff
	function, reference, mask := uint64(p[0]>>28&7), uint64(p[3]), uint64(p[4])
	if function == always {
		return nil
	}
	if p[0]&ofMemory == 0 || p[5]>>16&forEver != forEver || function == 7 {
		return q.refuse("SDMA_POLL_REGMEM of a register, with a limit on its tries or with function 7 is not supported")
	}
	value, err := q.loadValue(pointerAt(p, 1), 4)
	if err != nil {
		return err
	}
	if !comparisons(value&mask, reference)[function] {
		return q.stall("%v holds %#x, and the wait has the mask %#x, function %d and the reference %#x", pointerAt(p, 1), value, mask, function, reference)
	}
	q.prefetch.drop()
	return nil
}

// sdmaSkip passes over some dwords unless memory holds a value.
func (q *queue) sdmaSkip(p []uint32) error {
	value, err := q.loadValue(pointerAt(p, 1), 4)
	if err != nil || value == uint64(p[3]) {
		return err
	}
	skipped, b := uint64(p[4]&0x3fff), q.top()
	if skipped > b.left() {
		return q.fault("SDMA_COND_EXE skips %d dwords, and %d are left", skipped, b.left())
	}
	b.next += skipped
	return nil
}
