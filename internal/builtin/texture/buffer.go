//wavelift:portable

package texture

import "github.com/wavelift/wavelift/internal/amd/descriptor"

// Buffer has the fields of a buffer descriptor that addressing reads.
type Buffer struct {
	base                             uint64
	stride, records, check, laneStep uint32
	interleaved                      uint32 // how many records share each run of dwords; 0 if they do not
}

// BufferOf takes a buffer descriptor apart.
func BufferOf(d [4]uint32) Buffer {
	return Buffer{
		base:        descriptor.BufferBase(d),
		stride:      descriptor.BufferStride.Of(d),
		records:     descriptor.BufferRecords.Of(d),
		check:       descriptor.BufferCheck.Of(d),
		laneStep:    descriptor.BufferAddLane.Of(d),
		interleaved: descriptor.BufferSwizzle.Of(d) * 8 << descriptor.BufferIndexStride.Of(d),
	}
}

// BufferAccess is what an instruction and a lane add to a descriptor.
type BufferAccess struct {
	Lane, Index, Offset, ScalarOffset uint32
	Bytes                             uint32
	Whole                             bool // the range check is for all its dwords together
}

// Locate returns the address of one dword of an access, and whether it passes the range check.
func (b Buffer) Locate(a BufferAccess, dword uint32) (uint64, bool) {
	index, offset, end := a.Index+b.laneStep*a.Lane, a.Offset+4*dword, uint64(a.Offset)+uint64(a.Bytes)
	if !a.Whole {
		end = uint64(a.Offset) + uint64(min(4*dword+4, a.Bytes))
	}
	within := index*b.stride + offset
	if n := b.interleaved; n != 0 {
		within = (index/n*b.stride+offset&^3)*n + index%n*4 + offset&3
	}
	return b.base + uint64(within+a.ScalarOffset), b.holds(index, end, a.ScalarOffset)
}

// holds is the range check for an access that ends at an offset in its record.
func (b Buffer) holds(index uint32, end uint64, scalarOffset uint32) bool {
	switch {
	case b.check == descriptor.CheckIndex:
		return index < b.records
	case b.check == descriptor.CheckNotEmpty:
		return b.records != 0
	case b.check == descriptor.CheckIndexAndStride || b.interleaved != 0 && b.stride != 0:
		return index < b.records && end <= uint64(b.stride)
	}
	return end+uint64(scalarOffset) <= uint64(b.records)
}
