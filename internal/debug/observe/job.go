package observe

import (
	"github.com/wavelift/wavelift/internal/debug/allocation"
	"github.com/wavelift/wavelift/internal/memory"
)

// Job is a job that is about to run. Unlike the other things that hooks are
// handed, it stays good until the run ends.
type Job struct {
	Device   string // as in the report
	Regions  []Region
	Expected []Expected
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
}

// Expected is bytes that a job expects after its last step.
type Expected struct {
	At   memory.Address
	Data []byte
	// Covers reports whether byte i of Data is expected at all: pixels may lie among other bytes.
	Covers func(i int) bool
	// Misses reports whether the element that holds byte i of Data fails the
	// expectation, given all the bytes that the run left there.
	Misses func(got []byte, i int) bool
	// FirstMiss returns the offset of the first such element, or -1 if the
	// expectation holds, as it may with some outliers.
	FirstMiss func(got []byte) int
}
