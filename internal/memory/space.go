package memory

import (
	"fmt"
	"iter"
	"slices"
	"sort"
)

// Region is one mapping.
type Region struct {
	Range
	Bytes    []byte
	Zeros    bool // Bytes were all zeros when it was mapped, so a device need not upload them
	ReadOnly bool // to the guest's work; its owner sets this
	Reserved bool // it is the GPU's own, not the guest's
}

// Space is a set of regions that do not overlap. The zero value is empty.
// Any number of goroutines may access it while none maps or unmaps.
type Space struct {
	// Sparse is memory with no bytes: Read gives zeros, Write drops its data,
	// and nothing else sees it. A region takes precedence.
	Sparse Set
	Lender Lender // or nil

	regions    []*Region // by address
	generation uint64
	backing    backing
}

// Map makes bytes the guest's memory at an address. It does not copy them, and
// they may be mapped elsewhere too.
func (s *Space) Map(at Address, bytes []byte) (*Region, error) {
	region := &Region{Range: Range{at, uint64(len(bytes))}, Bytes: bytes}
	if len(bytes) == 0 {
		return nil, fmt.Errorf("the region at %v is empty", at)
	}
	if !All.Holds(region.Range) {
		return nil, fmt.Errorf("%#x bytes at %v pass the end of the 48-bit address space", len(bytes), at)
	}
	i := s.firstEndingAfter(at)
	if i < len(s.regions) && s.regions[i].Overlaps(region.Range) {
		other, kind := s.regions[i], "region"
		if other.Reserved {
			kind = "GPU's reserved memory"
		}
		return nil, fmt.Errorf("%v..%v overlaps the %s at %v..%v", at, region.End(), kind, other.Start, other.End())
	}
	s.regions = slices.Insert(s.regions, i, region)
	s.backing.add(bytes)
	s.generation++
	return region, nil
}

// MapZeros is Map for bytes that the caller promises are all zeros.
func (s *Space) MapZeros(at Address, bytes []byte) (*Region, error) {
	region, err := s.Map(at, bytes)
	if err == nil {
		region.Zeros = true
	}
	return region, err
}

// MapReserved is MapZeros for memory of the GPU's own.
func (s *Space) MapReserved(at Address, bytes []byte) error {
	region, err := s.MapZeros(at, bytes)
	if err == nil {
		region.Reserved = true
	}
	return err
}

// MapSparse adds r to Sparse.
func (s *Space) MapSparse(r Range) {
	s.Sparse.Add(r)
	s.generation++
}

// UnmapSparse takes r out of Sparse.
func (s *Space) UnmapSparse(r Range) {
	if s.Sparse.Overlaps(r) {
		s.Sparse.Remove(r)
		s.generation++
	}
}

// Unmap removes the region that starts at an address.
func (s *Space) Unmap(at Address) error {
	i := s.firstEndingAfter(at)
	if i == len(s.regions) || s.regions[i].Start != at {
		return fmt.Errorf("no region starts at %v", at)
	}
	s.backing.remove(s.regions[i])
	s.regions = slices.Delete(s.regions, i, i+1)
	s.generation++
	return nil
}

// Regions lists the regions by address. The caller must not change the slice.
func (s *Space) Regions() []*Region { return s.regions }

// From is Regions without those that end at an address or before it.
func (s *Space) From(at Address) []*Region { return s.regions[s.firstEndingAfter(at):] }

// Generation changes whenever the regions or the sparse ranges do.
func (s *Space) Generation() uint64 { return s.generation }

// Find returns the region that holds an address, or nil.
func (s *Space) Find(at Address) *Region {
	if i := s.firstEndingAfter(at); i < len(s.regions) && s.regions[i].Start <= at {
		return s.regions[i]
	}
	return nil
}

// Check returns an *UnmappedError unless every byte of r is mapped or sparse.
func (s *Space) Check(r Range) error {
	return s.walk(r, s.Sparse, func([]byte, uint64) {})
}

// CheckWritable returns an *UnmappedError if a byte of r is in a read-only region.
func (s *Space) CheckWritable(r Range) error {
	for _, region := range s.From(r.Start) {
		if !region.Overlaps(r) {
			break
		}
		if region.ReadOnly {
			return &UnmappedError{Address: max(r.Start, region.Start), ReadOnly: true}
		}
	}
	return nil
}

// Visit calls f with each piece of r in turn, until one is in no region.
func (s *Space) Visit(r Range, f func(piece []byte)) error {
	return s.walk(r, nil, func(piece []byte, _ uint64) { f(piece) })
}

// walk calls f with each piece of r and its size. A sparse piece is nil.
func (s *Space) walk(r Range, sparse Set, f func(piece []byte, size uint64)) error {
	for r.Size > 0 {
		var n uint64
		if region := s.Find(r.Start); region != nil {
			piece := region.Bytes[r.Start-region.Start:]
			n = min(uint64(len(piece)), r.Size)
			f(piece[:n], n)
		} else if hole := sparse.Overlapping(Range{r.Start, 1}); len(hole) > 0 {
			end := hole[0].End()
			if next := s.firstEndingAfter(r.Start); next < len(s.regions) {
				end = min(end, s.regions[next].Start)
			}
			n = min(uint64(end-r.Start), r.Size)
			f(nil, n)
		} else {
			return &UnmappedError{Address: r.Start}
		}
		r = Range{r.Start + Address(n), r.Size - n}
	}
	return nil
}

// Read copies guest bytes out.
func (s *Space) Read(at Address, into []byte) error {
	return s.walk(Range{at, uint64(len(into))}, s.Sparse, func(piece []byte, size uint64) {
		clear(into[copy(into, piece):size])
		into = into[size:]
	})
}

// Write copies bytes in: all of them, or none if any address is unmapped.
func (s *Space) Write(at Address, from []byte) error {
	r := Range{at, uint64(len(from))}
	if err := s.Check(r); err != nil {
		return err
	}
	return s.walk(r, s.Sparse, func(piece []byte, size uint64) {
		copy(piece, from)
		from = from[size:]
	})
}

func (s *Space) firstEndingAfter(at Address) int {
	return sort.Search(len(s.regions), func(i int) bool { return s.regions[i].End() > at })
}

// Pieces yields the parts of r that are in regions, each with its address.
func (s *Space) Pieces(r Range) iter.Seq2[Address, []byte] {
	return func(yield func(Address, []byte) bool) {
		for _, region := range s.From(r.Start) {
			if !region.Overlaps(r) {
				return
			}
			if part := region.Common(r); !yield(part.Start, region.Bytes[part.Start-region.Start:][:part.Size]) {
				return
			}
		}
	}
}
