package work

import "github.com/wavelift/wavelift/internal/memory"

// Command is one thing for a back end to do: a *Dispatch, *Draw, *Clear, *Fill,
// *Copy, *Query or *Predicate.
//
// The last four, and the indirect forms of the first two, only spare the host a
// wait for the device. A back end may decline them with backend.ErrNeedsHost.
type Command interface{ command() }

func (*Dispatch) command()  {}
func (*Draw) command()      {}
func (*Clear) command()     {}
func (*Fill) command()      {}
func (*Copy) command()      {}
func (*Query) command()     {}
func (*Predicate) command() {}

// Fill repeats a word over whole, aligned dwords.
type Fill struct {
	memory.Range
	Word uint32
}

// Copy moves bytes between ranges that do not overlap.
type Copy struct {
	To, From memory.Address
	Size     uint64
}

// Query stores 64 bits: Base plus the samples of all counted draws so far.
type Query struct {
	At   memory.Address // a multiple of 8
	Base uint64
}

// Predicate reads a number of 4 or 8 bytes, which decides whether later
// dispatches and draws that are Predicated run.
type Predicate struct {
	memory.Range
	RunsIfZero bool // otherwise they run if it is not
}

// Indirect is draws whose arguments are in memory, laid out as Vulkan's are.
type Indirect struct {
	Arguments memory.Address
	Count     uint32 // 0 in a direct draw
	Stride    uint32
	// If CountAt is not 0, the word there may lower Count.
	CountAt memory.Address
}

// Argument is a number of an indirect draw that a program can find in a user SGPR.
type Argument uint8

// The arguments.
const (
	BaseVertex Argument = iota
	BaseInstance
	FirstIndex
	DrawIndex
	Arguments
)
