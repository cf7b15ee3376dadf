// Package work has the items that front ends hand to back ends. They are plain
// data: no packet, register or object file shows through.
package work

import (
	"cmp"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/debug/source"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
)

// Limits of the hardware.
const (
	MaxGroupSize = 1024
	MaxLDSBytes  = 64 << 10
	MaxUserData  = SecondHalfData + 2
)

// The global data share, which packets and programs both reach, is kept in
// guest memory, at an address that no driver hands out.
const (
	GDS      memory.Address = 0xfedc_ba00_0000
	GDSBytes                = 64 << 10
)

// The same mapping has the 64-bit count that programs read as their clock, and the
// command processor's copies of predicates and indirect arguments.
const (
	Clock         = GDS + GDSBytes
	Snapshots     = Clock + 256
	SnapshotBytes = 1 << 20

	GDSAndClockBytes = GDSBytes + 8
)

// Reserved is that mapping.
var Reserved = memory.Between(GDS, Snapshots+SnapshotBytes)

// CoverageTarget is a stencil target of its own, which is mapped when a draw
// first needs it. That is at most 4 GiB.
const CoverageTarget memory.Address = 0xfedd_0000_0000

// The high words of flat pointers into LDS and scratch.
const (
	SharedAperture  uint32 = 0x8000_0000
	PrivateAperture uint32 = 0x7000_0000
)

// Mode is the MODE register: rounding in bits 3:0, denormals in 7:4, then
// DX10_CLAMP, IEEE, and FP16_OVFL in bit 23.
type Mode uint32

// ModeOf returns the mode that a compute program's PGM_RSRC1 starts it in.
func ModeOf(rsrc1 uint32) Mode {
	return Mode(rsrc1>>12&0xff | rsrc1>>21&1<<8 | rsrc1>>23&1<<9 | rsrc1>>26&1<<23)
}

// Program is machine code in guest memory.
type Program struct {
	Entry  memory.Address
	Name   string         // for messages; empty: the entry's address
	Source *source.Kernel // or nil
	// Functions are where a call may go if its target cannot be worked out.
	// Pointed are those of them whose addresses are in the program's data.
	Functions, Pointed []memory.Address
}

// Label names the program in messages.
func (p *Program) Label() string {
	if p.Name != "" {
		return p.Name
	}
	return p.Entry.String()
}

// State is all that shapes a program's translation, apart from its code and
// the data that it reads. It is comparable.
//
// A compute wave starts with its user data from s0 on. Then follow, each only where
// enabled, the group's ids, the group information word and the scratch wave
// offset. That offset is always 0, because every wave has a scratch space of
// its own.
type State struct {
	Graphics // zero for a compute program

	GPU          *profile.Profile
	Wave         uint32    // lanes: 32 or 64
	Group        [3]uint32 // work-items in a whole group
	Mode         Mode
	VGPRs        uint32 // allocated to each lane, shared ones included
	SharedVGPRs  uint32 // the last of those, which lanes i and i+32 of a wave64 have in common
	LDSBytes     uint32
	ScratchBytes uint32         // for each lane
	BorderColors memory.Address // the table of custom border colours, or 0

	// InOrder: each wave must run to its next barrier before a later one goes on.
	InOrder bool
	// TrapHandler: s_trap ends the work, as under a compute runtime. Otherwise it does nothing.
	TrapHandler bool
	// Interrupts: a wave may interrupt its host with s_sendmsg, as under ROCm.
	Interrupts bool

	UserSGPRs     uint32
	GroupIDs      [3]bool
	GroupInfo     bool
	ScratchOffset bool
	ThreadIDs     uint32 // how many of v0, v1 and v2 hold a work-item id: 1 to 3

	// Bit i of FixedSGPRs says that user SGPR i is Fixed[i] in every dispatch.
	// The runtime's scratch descriptor and scratch base are passed so.
	FixedSGPRs uint32
	Fixed      [MaxUserData]uint32

	// HostImages: loads and samples use the host's texture unit where a back end
	// has an image for them.
	HostImages bool
	// Refilters: their handles may have abi.Refilters.
	Refilters bool
	// KeepsClears: whoever runs the program eliminates no fast clears, so it must look for them.
	KeepsClears bool

	Probes Probes
}

// GroupSize is the number of work-items in a whole group.
func (s *State) GroupSize() uint32 { return s.Group[0] * s.Group[1] * s.Group[2] }

// Waves is the number of waves in a whole group.
func (s *State) Waves() uint32 { return (s.GroupSize() + s.Wave - 1) / s.Wave }

// Dispatch is a box of equal workgroups. A grid whose last groups are smaller
// is several dispatches: see Split.
type Dispatch struct {
	Program  Program
	State    State
	UserData [MaxUserData]uint32
	First    [3]uint32 // the id of the first group
	Groups   [3]uint32 // how many; never 0
	// WholeGroup is the size of the grid's other groups, if Split made these smaller.
	WholeGroup [3]uint32
	// LDSAsked is State.LDSBytes before it was rounded up, or 0 if that is not known.
	LDSAsked uint32
	// If Indirect is not 0, the three words there stand for Groups, and First is zero.
	Indirect   memory.Address
	Predicated bool // see Predicate
	// Overlaps: since the last dispatch the guest has neither waited for nor flushed earlier work.
	Overlaps bool
	Origin   stop.Place // the packet that asked for it, if one did
}

// Thread returns the id in the grid of a group's work-item, which is counted through its waves.
func (d *Dispatch) Thread(group [3]uint32, item uint32) (id [3]uint32) {
	whole := cmp.Or(d.WholeGroup, d.State.Group)
	for axis, size := range d.State.Group {
		id[axis], item = group[axis]*whole[axis]+item%size, item/size
	}
	return id
}

// Split returns d as up to eight dispatches, in which the last group along
// each axis has last[axis] work-items. 0 means a whole group.
func (d Dispatch) Split(last [3]uint32) []Dispatch {
	parts := []Dispatch{d}
	for axis, size := range last {
		if size == 0 || size == d.State.Group[axis] {
			continue
		}
		var split []Dispatch
		for _, whole := range parts {
			edge := whole
			whole.Groups[axis]--
			edge.WholeGroup = d.State.Group
			edge.First[axis] += whole.Groups[axis]
			edge.Groups[axis], edge.State.Group[axis] = 1, size
			if whole.Groups[axis] > 0 {
				split = append(split, whole)
			}
			split = append(split, edge)
		}
		parts = split
	}
	return parts
}

// Cut returns d as dispatches in the order of its groups, the first of which has at
// most so many.
func (d Dispatch) Cut(groups uint64) []Dispatch {
	layer := uint64(d.Groups[0]) * uint64(d.Groups[1]) // groups in a step along the axis
	for axis := 2; axis >= 0; axis-- {
		if taken := uint32(min(max(groups/layer, 1), uint64(d.Groups[axis]))); taken < d.Groups[axis] {
			rest := d
			d.Groups[axis], rest.First[axis], rest.Groups[axis] = taken, d.First[axis]+taken, d.Groups[axis]-taken
			return append(d.Cut(groups), rest)
		}
		layer /= uint64(d.Groups[max(axis-1, 0)])
	}
	return []Dispatch{d}
}
