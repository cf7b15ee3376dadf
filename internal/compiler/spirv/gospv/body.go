package gospv

import (
	"math"
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// kind is the type of a value. A boolean is an integer of one bit.
type kind uint32

const (
	void kind = iota
	boolean
	word
	long
	single
	double
)

var widths = [...]uint64{boolean: 1, word: 32, long: 64, single: 32, double: 64}

func (k kind) width() uint64 { return widths[k] }
func (k kind) mask() uint64  { return math.MaxUint64 >> (64 - k.width()) }
func (k kind) sign() uint64  { return 1 << (k.width() - 1) }
func (k kind) isFloat() bool { return k >= single }

// integer returns the integer kind of the same width.
func (k kind) integer() kind {
	if k.isFloat() {
		return k - single + word
	}
	return k
}

// extend reads bits of this kind as a signed number.
func (k kind) extend(bits uint64) int64 { return int64(bits<<(64-k.width())) >> (64 - k.width()) }

// Instructions have SPIR-V's opcodes, or these. An OpPhi's arguments are its
// two values and its branch or loop.
const (
	opConstant spv.Op = 1<<16 + iota // low half, high half
	opParam                          // its number
	opBranch                         // condition
	opLoop                           // whether to take another iteration
	opCall                           //
	opResult                         // the number of an output, call or load
	opPick                           // index, which is in range, into constant words
	opLoad                           // payload, address, a constant number of words
	opUnbound                        // payload, address
	opStore8                         // payload, address, value
	opStore16                        //
	opStore32                        //

	opGLSL      spv.Op = 1 << 17
	opUMin             = opGLSL | spv.Op(spv.GLSLUMin)
	opUMax             = opGLSL | spv.Op(spv.GLSLUMax)
	opSMin             = opGLSL | spv.Op(spv.GLSLSMin)
	opSMax             = opGLSL | spv.Op(spv.GLSLSMax)
	opMSB              = opGLSL | spv.Op(spv.GLSLFindUMsb)
	opLSB              = opGLSL | spv.Op(spv.GLSLFindILsb)
	opFma              = opGLSL | spv.Op(spv.GLSLFma)
	opFloor            = opGLSL | spv.Op(spv.GLSLFloor)
	opRoundEven        = opGLSL | spv.Op(spv.GLSLRoundEven)
	opFAbs             = opGLSL | spv.Op(spv.GLSLFAbs)
	opNMin             = opGLSL | spv.Op(spv.GLSLNMin)
	opNMax             = opGLSL | spv.Op(spv.GLSLNMax)
)

// value is the index of an instruction in its body.
type value int32

const none value = 0

// operation is what an instruction computes; equal ones are shared.
type operation struct {
	op   spv.Op
	kind kind
	args [3]value
}

// number is the position of a parameter or of a call's output.
func (o *operation) number() int { return int(o.args[0]) }

func (o *operation) operands() []value {
	switch o.op {
	case opConstant, opParam:
		return nil
	case opResult:
		return o.args[1:2]
	}
	n := len(o.args)
	for n > 0 && o.args[n-1] == none {
		n--
	}
	return o.args[:n]
}

type inst struct {
	operation
	bitRange
	region *region // nil for constants and parameters
	*detail
}

// detail holds what does not fit an operation.
type detail struct {
	regions [2]*region // a branch's arms, or a loop's body
	phis    []value    // after a branch, or at the head of a loop
	list    []value    // a call's arguments, or what a pick chooses from
	callee  *body
	first   value // a loop's values lie from here up to the loop itself
}

// region is a straight run of instructions. Its values may be used in it and
// in the regions under it; those of a loop's body also after the loop.
type region struct {
	code   []value
	cost   int // of running the code when it is not needed
	parent *region
	depth  int
	owner  value // the branch or loop, once that is complete

	condition value // an arm runs when this has the value truth
	truth     bool
}

// body is a function that has been specialised.
type body struct {
	insts   []inst
	top     *region
	params  []value // those that were not known
	results []value
	outputs []value // the distinct results that are not constants or parameters
	memory  Memory

	live    []bool
	size    int // live instructions
	weight  int // the same with all calls inlined, as drivers do
	effects bool
	looksUp bool // in a table
}

func (b *body) output(v value) int { return slices.Index(b.outputs, v) }

// finish finds the instructions that the results and the memory accesses need.
// A load counts even if its value is not used, because it can fault.
func (b *body) finish(results []value) {
	b.results, b.live = results, make([]bool, len(b.insts))
	for _, v := range results {
		if b.insts[v].region != nil && b.output(v) < 0 {
			b.outputs = append(b.outputs, v)
			b.keep(v)
		}
	}
	for v := range b.insts {
		if in := &b.insts[v]; opLoad <= in.op && in.op <= opStore32 || in.op == opCall && in.callee.effects {
			b.effects = true
			b.keep(value(v))
		}
	}
}

func (b *body) keep(v value) {
	if v == none || b.live[v] {
		return
	}
	b.live[v] = true
	in := &b.insts[v]
	if in.region == nil {
		return
	}
	b.size++
	b.weight++
	b.keep(in.region.owner)
	for _, operand := range in.operands() {
		b.keep(operand)
	}
	switch in.op {
	case opPick:
		b.looksUp = true
	case opCall:
		b.looksUp = b.looksUp || in.callee.looksUp
		b.weight += in.callee.weight
		for i, arg := range in.list {
			if in.callee.needs(i) {
				b.keep(arg)
			}
		}
	}
}

// needs reports whether the code reads a parameter.
func (b *body) needs(param int) bool { return b.live[b.params[param]] }

const (
	// selectLimit is how much both arms of a branch may cost for them to run
	// unconditionally, with selects after them.
	selectLimit = 16
	// unsafeCost is that of an instruction which must not run unless it is reached.
	unsafeCost = 1 << 10
)

func (b *body) cost(in *inst) int {
	switch in.op {
	case opBranch, opLoop, opCall, opLoad, opUnbound, opStore8, opStore16, opStore32:
		return unsafeCost
	case spv.OpUDiv, spv.OpSDiv, spv.OpUMod:
		if !b.insts[in.args[1]].known() {
			return unsafeCost
		}
		return 4
	case opPick:
		return 4
	case spv.OpBitcast:
		return 0
	}
	return 1
}
