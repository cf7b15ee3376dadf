package ir

// Op is an operation. Unless a comment says otherwise, the arguments and the
// result have one type.
type Op uint8

// The operations.
const (
	Invalid Op = iota
	Const      // Imm; a Tuple constant is all zeros
	Phi
	Extract // element Imm of a tuple

	// What a wave starts with.
	UserData  // user SGPR Imm
	GroupID   // along axis Imm
	WaveIndex // in the workgroup
	Lane
	// The stage before this one gives these I32. Its back end knows what Imm names.
	LaneInput
	WaveInput

	Add
	Sub
	Mul
	MulHighU // 32 bits only
	MulHighS
	DivU // 32 bits only; by a nonzero constant
	And
	Or
	Xor
	Not
	Shl // the count is an I32, taken modulo the width
	ShrU
	ShrS
	MinU
	MinS
	MaxU
	MaxS
	PopCount     // 32 bits only
	LeadingZeros // 32 bits only; 32 for 0
	Reverse      // 32 bits only
	Carry        // Bool: adding two I32 overflows
	AddCarry     // I32 + I32 + Bool
	Eq
	LtU
	LtS
	Select // Bool, if true, if false
	Pack   // I64 of a low and a high I32
	Low
	High

	FloatCompare // a, b, mode: Bool. Imm is a Relation
	FloatToInt   // float: I32, toward zero and saturating; NaN gives 0. Imm 1: signed
	Call         // pure built-in Imm; a Tuple if it has several results

	// Known is its argument. If that is the same for a whole dispatch, the
	// program may be specialised on its value. With the Imm Required, it must be.
	Known

	Ballot    // Bool: the mask of the lanes where it holds
	LaneBit   // mask: Bool, this lane's bit
	Any       // Bool: whether it holds in any lane
	Shuffle   // I32, lane: the value in that lane, which is below Wave
	FirstLane // I32, Bool: the value in the first lane where that holds, or in lane 0

	// The first argument of these is a predicate: lanes where it is false do
	// nothing, and get zeros. The Imm of the first three is an Access.
	Load       // predicate, address...
	Store      // predicate, address..., a value for each dword
	Atomic     // predicate, address..., x, y, mode: the old value
	CallMemory // predicate, I64 start and I64 size of all that it may touch, arguments of built-in Imm
	CallDevice // CallMemory, with device minus guest address for start and size
	// These read a host image: predicate, handle, then the words of a SampleArgs.
	// Imm is a SampleMode. The result is four floats.
	Sample
	SampleQuad // with derivatives from the lanes of its quad; the predicate is uniform
	Export     // predicate, I32: hands it to the next stage, as what Imm names
	Stop       // predicate, I64: reports problem Imm

	// The Imm of the first two is 0 or OrdersGuestMemory.
	Barrier  // waits for the workgroup's other waves, except those that have ended
	WaveSync // earlier accesses of all lanes come before later ones
	Fence    // Imm is a FenceKind
	Probe    // shows any values to a debugger; Imm is an observe.Subject

	// The optimiser moves work that is the same for a whole dispatch into a
	// preamble, which the host evaluates. Addresses are I64.
	LaunchLoad // Bool, address: the dword there when the dispatch starts, or 0
	LastGroup  // the greatest GroupID along axis Imm
	DrawParam  // word Imm of what a back end tells a stage about its draw
	OnDevice   // address, size: Bool, whether the host would have to wait for those bytes
	// ImageHandle takes the eight words of a T# and the four of an S#, and gives a
	// host image for the texture.Op in Imm, or 0 if there is none.
	ImageHandle
	// ImageTable takes the addresses of the first T# and S# of an array, the four
	// words of an S# that stands in if the second is 0, a stride and a count. It
	// gives the TableField, from bit 32 of Imm, of a table of their handles.
	ImageTable
	MappingBefore // address: how many bytes before it are mapped without a gap, and writable if Imm is 1
	MappingAfter  // address: how many bytes from it on are
	MappingDevice // address: where the device has that byte
	Guard         // the module is right only while the argument equals Imm
	MayRead       // address, size: Device accesses may read these bytes
	MayWrite      // or write them; with Imm 1, only in the pages that they mark as dirty
	Param         // the parameter at dword Imm

	opCount
)

type opFlags uint8

const (
	commutative opFlags = 1 << iota
	evaluable           // Eval computes it
	ordered             // stays in its place, and is never shared
	effect              // stays even if unused
	uniform             // even if its arguments vary
	divergent           // even if they do not
	special             // whether it is divergent takes more than a look at all its arguments

	ownDivergence = uniform | divergent | special
)

var ops = [opCount]struct {
	name  string
	arity int8 // -1: it varies
	flags opFlags
}{
	Invalid: {"invalid", 0, 0}, Const: {"const", 0, 0}, Phi: {"phi", -1, ordered}, Extract: {"extract", 1, 0},
	UserData: {"userdata", 0, 0}, GroupID: {"groupid", 0, 0}, WaveIndex: {"waveindex", 0, 0}, Lane: {"lane", 0, divergent},
	LaneInput: {"laneinput", 0, divergent}, WaveInput: {"waveinput", 0, 0},

	Add:          {"add", 2, evaluable | commutative},
	Sub:          {"sub", 2, evaluable},
	Mul:          {"mul", 2, evaluable | commutative},
	MulHighU:     {"mulhigh.u", 2, evaluable | commutative},
	MulHighS:     {"mulhigh.s", 2, evaluable | commutative},
	DivU:         {"div.u", 2, evaluable},
	And:          {"and", 2, evaluable | commutative},
	Or:           {"or", 2, evaluable | commutative},
	Xor:          {"xor", 2, evaluable | commutative},
	Not:          {"not", 1, evaluable},
	Shl:          {"shl", 2, evaluable},
	ShrU:         {"shr.u", 2, evaluable},
	ShrS:         {"shr.s", 2, evaluable},
	MinU:         {"min.u", 2, evaluable | commutative},
	MinS:         {"min.s", 2, evaluable | commutative},
	MaxU:         {"max.u", 2, evaluable | commutative},
	MaxS:         {"max.s", 2, evaluable | commutative},
	PopCount:     {"popcount", 1, evaluable},
	LeadingZeros: {"leadingzeros", 1, evaluable},
	Reverse:      {"reverse", 1, evaluable},
	Carry:        {"carry", 2, evaluable | commutative},
	AddCarry:     {"addcarry", 3, evaluable},
	Eq:           {"eq", 2, evaluable | commutative},
	LtU:          {"lt.u", 2, evaluable},
	LtS:          {"lt.s", 2, evaluable},
	Select:       {"select", 3, evaluable},
	Pack:         {"pack", 2, evaluable},
	Low:          {"low", 1, evaluable},
	High:         {"high", 1, evaluable},
	FloatCompare: {"fcompare", 3, evaluable},
	FloatToInt:   {"ftoint", 1, evaluable},
	Call:         {"call", -1, 0},
	Known:        {"known", 1, evaluable},

	Ballot: {"ballot", 1, uniform}, LaneBit: {"lanebit", 1, divergent}, Any: {"any", 1, uniform},
	Shuffle: {"shuffle", 2, special}, FirstLane: {"firstlane", 2, uniform},

	Load:       {"load", -1, ordered | special},
	Store:      {"store", -1, ordered | effect | special},
	Atomic:     {"atomic", -1, ordered | effect | divergent | special},
	CallMemory: {"callmemory", -1, ordered | effect},
	CallDevice: {"calldevice", -1, ordered | effect},
	Sample:     {"sample", 2 + SampleWords, ordered},
	SampleQuad: {"sample.quad", 2 + SampleWords, ordered},
	Export:     {"export", 2, ordered | effect},
	Stop:       {"stop", 2, ordered | effect},
	Barrier:    {"barrier", 0, ordered | effect},
	WaveSync:   {"wavesync", 0, ordered | effect},
	Fence:      {"fence", 0, ordered | effect},
	Probe:      {"probe", -1, ordered | effect},

	LaunchLoad: {"launchload", 2, 0}, LastGroup: {"lastgroup", 0, 0}, DrawParam: {"drawparam", 0, 0}, OnDevice: {"ondevice", 2, 0},
	ImageHandle: {"imagehandle", 12, 0}, ImageTable: {"imagetable", 8, 0},
	MappingBefore: {"mappingbefore", 1, 0}, MappingAfter: {"mappingafter", 1, 0}, MappingDevice: {"mappingdevice", 1, 0},
	Guard: {"guard", 1, effect}, MayRead: {"mayread", 2, effect}, MayWrite: {"maywrite", 2, effect}, Param: {"param", 0, 0},
}

// opFlagsOf is the flags alone, in a table that any Op indexes without a check.
var opFlagsOf = func() (table [256]opFlags) {
	for op := range ops {
		table[op] = ops[op].flags
	}
	return table
}()

func (op Op) String() string { return ops[op].name }

// Evaluable reports whether Eval computes op: each lane's result follows from
// that lane's arguments alone.
func (op Op) Evaluable() bool { return opFlagsOf[op]&evaluable != 0 }

// Commutative reports whether op's two arguments may change places.
func (op Op) Commutative() bool { return opFlagsOf[op]&commutative != 0 }

// Predicated reports whether op's first argument is a predicate.
func (op Op) Predicated() bool { return op >= Load && op <= Stop }

// CrossLane reports whether op's result depends on other lanes.
func (op Op) CrossLane() bool {
	return op == Ballot || op == Any || op == Shuffle || op == FirstLane || op == SampleQuad
}

// Relation is the set of outcomes for which a float compare holds.
type Relation uint8

// The outcomes, numbered as in the compare opcodes.
const (
	Less Relation = 1 << iota
	Equal
	Greater
	Unordered
)

// Required marks a Known that no module can leave to run time.
const Required = 1

// OrdersGuestMemory marks a Barrier or WaveSync that stores to guest memory may
// precede. The optimiser sets it; any other need only order LDS.
const OrdersGuestMemory = 1

// FenceKind says what a Fence orders.
type FenceKind uint8

// The fences.
const (
	Release       FenceKind = iota // earlier stores reach everyone first
	AcquireGroup                   // later loads see what the workgroup released
	AcquireDevice                  // later loads see what anyone released
	AcquireScalar                  // later scalar loads do too
)
