package observe

import (
	"slices"

	"github.com/wavelift/wavelift/internal/debug/allocation"
	"github.com/wavelift/wavelift/internal/memory"
)

// Job is a job that is about to run. Unlike the other things that hooks are
// handed, it stays good until the run ends.
type Job struct {
	Device   string // as in the report
	Regions  []Region
	Expected []Expected
	Waits    []int // the steps that may end at a wait which is not satisfied, in order
	// Allocations has the regions, or what a running program has allocated.
	Allocations *allocation.Table
}

// Region is one of a job's named regions.
type Region struct {
	memory.Range
	Name    string
	File    string // of its first contents, or ""
	Covered uint64 // how many bytes the file gives; the rest is Fill
	Fill    uint32

	Bytes []byte // nil if it is sparse; on Vulkan, stale until read back
	// Owner has those bytes, from Offset on. It is the region itself, unless that is an alias.
	Owner  *Region
	Offset uint64
	Remaps []int // the steps that map it and unmap it, in turn; 0 is the start
}

// MappedIn reports whether the region is mapped during a step.
func (r *Region) MappedIn(step int) bool {
	earlier, _ := slices.BinarySearch(r.Remaps, step+1)
	return earlier%2 == 1
}

// From returns the region's bytes from an address on.
func (r *Region) From(at memory.Address) []byte { return r.Bytes[at-r.Start:] }

// AddressOf returns where the region has the byte that another has at an address, if it does.
func (r *Region) AddressOf(other *Region, at memory.Address) (memory.Address, bool) {
	offset := other.Offset + uint64(at-other.Start) - r.Offset
	return r.Start + memory.Address(offset), r.Owner == other.Owner && offset < uint64(len(r.Bytes))
}

// RegionIn returns the region that holds an address during a step, or nil. It is a sparse one only if no other does.
func (j *Job) RegionIn(step int, at memory.Address) (found *Region) {
	for i := range j.Regions {
		if r := &j.Regions[i]; r.Holds(memory.Range{Start: at, Size: 1}) && r.MappedIn(step) {
			if found = r; r.Bytes != nil {
				break
			}
		}
	}
	return found
}

// MemoryIn returns the regions that are mapped during a step, with the bytes that they have now.
func (j *Job) MemoryIn(step int) *memory.Space {
	space := new(memory.Space)
	for i := range j.Regions {
		if r := &j.Regions[i]; r.Bytes != nil && r.MappedIn(step) {
			_, _ = space.Map(r.Start, r.Bytes) // They do not overlap.
		}
	}
	return space
}

// Expected is bytes that a job expects after its last step.
type Expected struct {
	Region *Region
	At     memory.Address
	Data   []byte
	// Covers reports whether byte i of Data is expected at all: pixels may lie among other bytes.
	Covers func(i int) bool
	// Misses reports whether the element that holds byte i of Data fails the
	// expectation, given all the bytes that the run left there.
	Misses func(got []byte, i int) bool
	// FirstMiss returns the offset of the first such element, or -1 if the
	// expectation holds, as it may with some outliers.
	FirstMiss func(got []byte) int
}

// Got returns the bytes that are there now.
func (e *Expected) Got() []byte { return e.Region.From(e.At)[:len(e.Data)] }
