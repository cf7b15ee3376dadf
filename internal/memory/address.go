// Package memory is the guest's address space, as the host holds it.
package memory

import "fmt"

// Address is a guest virtual address.
type Address uint64

// Limit is the first address past the 48-bit space.
const Limit Address = 1 << 48

// Cut drops the bits of a pointer that the hardware ignores.
func Cut(pointer uint64) Address { return Address(pointer) & (Limit - 1) }

func (a Address) String() string { return fmt.Sprintf("%#x", uint64(a)) }

// Range is a run of bytes.
type Range struct {
	Start Address
	Size  uint64
}

// All is the whole address space.
var All = Range{Size: uint64(Limit)}

// End is the first address past r.
func (r Range) End() Address { return r.Start + Address(r.Size) }

// Holds reports whether every byte of inner is in r.
func (r Range) Holds(inner Range) bool {
	offset := uint64(inner.Start - r.Start)
	return offset <= r.Size && inner.Size <= r.Size-offset
}

// Overlaps reports whether r and other share a byte.
func (r Range) Overlaps(other Range) bool {
	return max(r.Start, other.Start) < min(r.End(), other.End())
}

// Between returns the range from start up to end.
func Between(start, end Address) Range { return Range{start, uint64(end - start)} }

// Common returns the bytes that r shares with a range that overlaps it.
func (r Range) Common(other Range) Range {
	return Between(max(r.Start, other.Start), min(r.End(), other.End()))
}

// Reader reads guest memory as all earlier work left it.
type Reader interface {
	// Read fills into, or returns an *UnmappedError or the error of earlier work.
	Read(at Address, into []byte) error
}

// UnmappedError is an access that leaves the mapped regions, or the writable ones.
type UnmappedError struct {
	Address  Address // the first unmapped byte
	ReadOnly bool    // it is mapped, but not for a store
}

func (e *UnmappedError) Error() string {
	if e.ReadOnly {
		return fmt.Sprintf("address %v is read-only", e.Address)
	}
	return fmt.Sprintf("address %v is not mapped", e.Address)
}

// Rounded returns the smallest range of whole pages that holds r. A page's size is a power of two.
func (r Range) Rounded(page Address) Range {
	return Between(r.Start&^(page-1), (r.End()+page-1)&^(page-1))
}

// InSpace drops the part of r that is past the address space.
func (r Range) InSpace() Range {
	start := min(r.Start, Limit)
	return Range{start, min(r.Size, uint64(Limit-start))}
}
