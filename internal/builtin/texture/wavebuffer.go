package texture

import (
	"math"

	"github.com/wavelift/wavelift/internal/amd/descriptor"
)

// Base is where a buffer starts.
func (b Buffer) Base() uint64 { return b.base }

// LocateWhole returns the address of an access, and whether all its dwords pass
// the range check and follow one another.
func (b Buffer) LocateWhole(a BufferAccess) (uint64, bool) {
	a.Whole = true
	address, inside := b.Locate(a, 0)
	return address, inside && b.interleaved == 0 && address-b.base+uint64(a.Bytes) <= math.MaxUint32
}

// LocateWave gives each lane's access its offset from Base, modulo 2^32. It returns the
// lanes whose dwords all pass the range check, and those that Locate must see:
// the check may cut them in two, or their dwords are apart.
func (b Buffer) LocateWave(d, indices, offsets []uint32, scalarOffset, bytes uint32) (inside, partly uint64) {
	if b.interleaved != 0 {
		return 0, math.MaxUint64
	}
	// Every kind of check puts a limit on the index and one on the end.
	const unlimited = 1 << 40
	records, room := int64(unlimited), int64(unlimited)
	switch b.check {
	case descriptor.CheckIndex:
		records = int64(b.records)
	case descriptor.CheckNotEmpty:
		records *= int64(min(b.records, 1))
	case descriptor.CheckIndexAndStride:
		records, room = int64(b.records), int64(b.stride)
	default:
		room = int64(b.records) - int64(scalarOffset)
	}
	var begun uint64 // the lanes whose first byte passes
	indices, offsets = indices[:len(d)], offsets[:len(d)]
	for lane := len(d) - 1; lane >= 0; lane-- {
		index, offset := indices[lane]+b.laneStep*uint32(lane), offsets[lane]
		d[lane] = index*b.stride + offset + scalarOffset
		recorded, past := int64(index)-records, int64(offset)-room // each is negative if it passes
		begun = begun<<1 | uint64(recorded&past)>>63
		inside = inside<<1 | uint64(recorded&(past+int64(bytes)-1))>>63
	}
	return inside, begun &^ inside
}

// DecodeWave is DecodeElement for the lanes of a wave.
func DecodeWave(format, selects uint32, raw, results *[4][]uint32) {
	e := bufferEncoding(format)
	if e == 0 {
		selects = 0
	}
	e.decodeWave(selects, raw, results)
}
