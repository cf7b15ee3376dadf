// Package abi is the contract between a translated module and whoever runs it.
//
// A module has one compute entry point, "main", and uses descriptor set 0:
//
//	binding 0  uniform buffer  the parameters: a header, then the module's own words
//	binding 1  storage buffer  the control block: a stop record, then the table of mappings
//
// It reaches guest memory through buffer device addresses alone.
package abi

import "github.com/wavelift/wavelift/internal/memory"

// The bindings of set 0.
const (
	ParameterBinding = 0
	ControlBinding   = 1
)

// MaxParameterBytes bounds a module's parameters.
const MaxParameterBytes = 4096

// The parameter header, as dword indices. The runner fills it.
const (
	ParamFirstGroup  = 0  // three words, added to the host's workgroup id
	ParamSerial      = 3  // copied to the stop record, to name the dispatch
	ParamLDS         = 4  // two words: device address of LDSBuffer bytes for each host workgroup
	ParamBudget      = 6  // in units of BudgetUnit instructions, at least 1
	ParamTwo         = 7  // holds 2, which the host's compiler cannot know
	ParamTables      = 8  // two words: device address of the module's tables, if it has any
	ParamDirtyPages  = 10 // two words: device address of the dirty bytes, with Host.DirtyPages
	ParamMappings    = 12 // the entries of the table of mappings, a power of two, if Host.MappingBits is 0
	ParamHeaderWords = 13
)

// BudgetUnit is how many instructions a wave runs between looks at its budget.
const BudgetUnit = 1 << 16

// The control block, as dword indices. The stop record starts as zeros, and
// the first stop fills it.
const (
	StopSite     = 0 // 1 + an index into the module's sites
	StopSerial   = 1
	StopValue    = 2 // two words: the address or value involved
	StopLoopCut  = 4 // nonzero if the host ended a loop early; this outranks the rest
	MappingTable = 8
)

// The table of mappings has 1<<Host.MappingBits entries of MappingWords words: guest start,
// guest end and device address, 64 bits each, and a 64-bit dirty flag. They are
// sorted by start; unused ones come last and have all bits of start set.
const MappingWords = 8

// LeastMappingBits are those of the smallest table.
const LeastMappingBits = 3

// MappingDirty is the word of an entry that a module sets to 1 when it stores to
// the mapping at an address that it had to look up.
const MappingDirty = 6

// With Host.DirtyPages an entry has no dirty flag. In its place is how many bytes at its end
// no store may reach. So a mapping has an entry from each place where read-only memory
// starts or ends, and all of those reach to its end, for a load that crosses such a place.
//
// MappingSparse is there instead in the entry of unbound sparse memory, whose device
// address is that of MappingAlignment zeros and some more.
const MappingSparse = 1 << 63

// With Host.DirtyPages, a store sets the dirty byte of its page instead of a mapping's
// dirty flag. A page is one of device addresses, and its number wraps at DirtyPages.
// The store may reach up to 16 bytes into the next.
const (
	DirtyPageBits = 16
	DirtyPages    = 1 << 18
)

// ImageSet is the descriptor set of the host's images. Its binding 0 is an array of
// combined image samplers, which handles index.
const ImageSet = 3

// Accesses are the guest bytes that a launch may touch, apart from host images.
type Accesses struct {
	Reads, Writes []memory.Range
	MaybeDirty    []memory.Range // written only in the pages whose dirty bits it sets
}

// Clear empties the lists, and keeps their room.
func (a *Accesses) Clear() {
	a.Reads, a.Writes, a.MaybeDirty = a.Reads[:0], a.Writes[:0], a.MaybeDirty[:0]
}

// MappingAlignment is how much of an address's alignment survives on the device.
const MappingAlignment = 256

// AccessAlignment is the most of that which an access relies on.
const AccessAlignment = 16

// Mapping is a contiguous mapping: a longest run of mapped guest memory, and where the device has it.
// Device and Start are equal modulo MappingAlignment. The device may read the
// whole dwords that hold the mapping's first and last bytes, and one dword more,
// and also 20 bytes from Device rounded down to MappingAlignment.
type Mapping struct {
	memory.Range
	Device uint64
}

// Memory is the guest's memory at the moment a dispatch starts.
type Memory interface {
	memory.Reader
	// Mapping returns the mapping that holds an address, or for a store its writable part that does.
	Mapping(at memory.Address, stores bool) (Mapping, bool)
}

// Device is what a preamble can ask of a back end. A Memory may be one.
type Device interface {
	// OnDevice reports whether a Read of r would wait.
	OnDevice(r memory.Range) bool
	// HostBytes returns some bytes, perhaps none, from near an address, which need no Read.
	HostBytes(near memory.Address) (start memory.Address, bytes []byte)
	// DrawParam returns a word that describes the draw.
	DrawParam(i int) uint32
	// ImageHandle returns an index into ImageSet, or 0.
	ImageHandle(ImageKey) uint32
	// ImageTable returns the handles of an array of descriptors.
	ImageTable(TableKey) (Table, error)
}

// Refilters is the top bit of a handle, for a device whose filter may make a NaN of a
// texel that is not finite. The module then blends the texels itself. The view is
// 2D, with one level, and its sampler is bilinear.
const Refilters = 1 << 31

// ImageKey is an instruction's texture.Op and its descriptors.
type ImageKey struct {
	Op      uint32
	Image   [8]uint32
	Sampler [4]uint32
}

// TableKey is an ImageKey for each of some elements of an array.
type TableKey struct {
	Op               uint32
	Images, Samplers memory.Address
	Sampler          [4]uint32 // of all, if Samplers is 0
	Stride, Count    uint32
}

// Table has a handle for each of its first Count elements, and then a 0.
type Table struct {
	Address  uint64 // on the device
	Count    uint32
	Complete bool // every element of the key has a handle other than 0
}

// Host is what the translator needs to know about a device. It is comparable.
// Every host has Vulkan 1.2, 64-bit integers, buffer device addresses, 8- and
// 16-bit storage buffer access, and basic, vote, ballot and shuffle subgroup
// operations in compute.
type Host struct {
	Subgroup       uint32 // invocations; the runner asks for this size, and for full subgroups
	MaxInvocations uint32 // in a workgroup
	SharedBytes    uint32
	MappingBits    uint32 // or 0, for a module that serves a table of any size: see ParamMappings
	DirtyPages     bool   // see DirtyPageBits
	Sparse         bool   // see MappingSparse; it needs DirtyPages
	OwnStopRecords bool   // see StopRecords

	Float64              bool
	Int64Atomics         bool // on buffers
	PreservesSpecials    bool // SignedZeroInfNanPreserve, for 32 bits and, with Float64, for 64
	MaximalReconvergence bool
	// BreaksWideExtremes: a 64-bit atomic minimum or maximum may be compiled wrongly.
	BreaksWideExtremes bool
	// SkipsBranches: it makes no load, not even a uniform one, in a branch that no invocation takes.
	SkipsBranches bool

	// These are measured by running a probe.
	F32, F64 FloatUnit
	// AccurateRoots: 32-bit 1/x and sqrt are within 1 ulp.
	AccurateRoots bool
	// AccurateExp2: 32-bit Exp2 is within 1.5 ulp from 0 to 1, and exact for whole numbers.
	AccurateExp2 bool
	// ExactMinMax: 32-bit NMin, NMax and NClamp pass over a NaN, and put -0 below +0.
	ExactMinMax bool
	// ExactHalves: PackHalf2x16 rounds to nearest even, and it and UnpackHalf2x16 keep denormals.
	ExactHalves bool
	// Float16: f16 sums, products, NMin and NMax are IEEE's, with denormals, and it has
	// SignedZeroInfNanPreserve for them. FusedHalves: so is Fma.
	Float16, FusedHalves bool
	// SaturatesToInt: a 32-bit float converts to the nearest integer in range, and a NaN to 0.
	SaturatesToInt bool
	// PassesSignallingNaNs: arithmetic leaves them as they are, as AMD's does outside IEEE mode.
	PassesSignallingNaNs bool
	// CutsLoops: a shader's loops end silently after some number of iterations.
	CutsLoops bool
}

// FloatUnit is how a host computes at one width.
type FloatUnit struct {
	FusedFMA       bool // Fma rounds once
	KeepsDenormals bool // otherwise it flushes them, as inputs and as results
}
