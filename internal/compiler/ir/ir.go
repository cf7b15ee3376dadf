// Package ir is the SSA form of one wave's program.
//
// Every value is computed for all lanes of the wave, whatever EXEC holds. A
// value is uniform, or varying if lanes may differ. EXEC appears only as data:
// a vector write is a Select on it, and a memory access takes it as a
// predicate. Scalar registers hold real bits; Ballot and LaneBit convert
// between those and per-lane booleans. Branches are uniform.
//
// Values have no float types. Float arithmetic is a Call of a softfloat
// built-in on bits, with the MODE register as an ordinary argument.
//
// A Builder folds and shares values as it makes them. A pass whose changes may
// fold further copies the function through one, with a Rewriter; others edit it
// in place. Between passes a function is tidy: its blocks are reachable and
// numbered in reverse postorder, and they list no dead value. Verify checks all
// of this.
package ir

import (
	"slices"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/compiler/arena"
)

// Value names a Node. The zero Value is none.
type Value uint32

// BlockID names a Block. The entry is block 0.
type BlockID int32

// NoBlock is the block of constants, and the end of a search.
const NoBlock BlockID = -1

// Offset is an instruction's place, in bytes from the program's entry.
type Offset int32

// Type is the type of a value.
type Type uint8

// The types.
const (
	Void Type = iota
	Bool
	I32
	I64
	Tuple // several results, taken apart by Extract
)

func (t Type) String() string { return [...]string{"void", "bool", "i32", "i64", "tuple"}[t] }

// Bits is the width of an integer or boolean.
func (t Type) Bits() uint64 { return [...]uint64{Bool: 1, I32: 32, I64: 64, Tuple: 64}[t] }

// Ones is the value with every bit set.
func (t Type) Ones() uint64 { return ^uint64(0) >> (64 - t.Bits()) }

// TypeOf is the type that carries a built-in's parameter or result.
func TypeOf(k builtin.Kind) Type {
	return [...]Type{builtin.Bool: Bool, builtin.Word: I32, builtin.Long: I64}[k]
}

// Node defines one value.
type Node struct {
	Op        Op
	Type      Type
	Divergent bool
	Block     BlockID
	At        Offset
	Imm       uint64

	firstArg, argCount uint32
}

// Block is a run of values. With no successor the wave ends. With two, it goes
// to the first if Cond holds.
type Block struct {
	Phis, Values []Value
	Preds, Succs []BlockID // no block appears twice in either
	Cond         Value
	At           Offset // of the last instruction
	Weight       uint32 // guest instructions, for the loop budget
	Bounded      bool   // it is the header of a loop that is sure to end soon
}

// Tables are what immediates index. All versions of a function share them.
type Tables struct {
	Builtins []*builtin.Function
	Problems []Problem
}

// Func is a program.
type Func struct {
	*Tables
	Wave   uint32
	Blocks []Block
	Nodes  []Node       // by Value
	Arena  *arena.Arena // nil unless it is temporary

	args       []Value
	dominators *Tree
	census
}

// census has what has ever been made in a function, which spares most searches.
type census struct {
	made      [opCount]bool
	addressed [Device + 1]bool
}

// MaskType is the type with one bit for each lane.
func (f *Func) MaskType() Type {
	if f.Wave == 64 {
		return I64
	}
	return I32
}

// Args returns v's arguments. A phi has one for each predecessor.
func (f *Func) Args(v Value) []Value {
	n := &f.Nodes[v]
	return f.args[n.firstArg : n.firstArg+n.argCount : n.firstArg+n.argCount]
}

// Arg returns argument i of v.
func (f *Func) Arg(v Value, i int) Value { return f.args[int(f.Nodes[v].firstArg)+i] }

// Op returns v's operation.
func (f *Func) Op(v Value) Op { return f.Nodes[v].Op }

// Type returns v's type.
func (f *Func) Type(v Value) Type { return f.Nodes[v].Type }

// Divergent reports whether lanes may differ in v.
func (f *Func) Divergent(v Value) bool { return f.Nodes[v].Divergent }

// Constant returns v's bits if it is a constant.
func (f *Func) Constant(v Value) (uint64, bool) {
	return f.Nodes[v].Imm, f.Nodes[v].Op == Const
}

// IsConst reports whether v is the constant with those bits.
func (f *Func) IsConst(v Value, bits uint64) bool {
	return f.Nodes[v].Op == Const && f.Nodes[v].Imm == bits
}

// Callee returns what a Call or CallMemory calls.
func (f *Func) Callee(v Value) *builtin.Function { return f.Builtins[f.Nodes[v].Imm] }

// ResultCount returns how many results v has: several for a Tuple, none for Void.
func (f *Func) ResultCount(v Value) int {
	switch n := &f.Nodes[v]; {
	case n.Type == Void:
		return 0
	case n.Type != Tuple:
		return 1
	case n.Op == Load:
		return n.Access().Dwords()
	case n.Op == Sample || n.Op == SampleQuad:
		return 4
	}
	return len(f.Callee(v).Results)
}

// All yields the phis and then the other values of each block in turn.
func (f *Func) All(yield func(Value) bool) {
	for i := range f.Blocks {
		list := f.Blocks[i].Phis
		for range 2 {
			for _, v := range list {
				if !yield(v) {
					return
				}
			}
			list = f.Blocks[i].Values
		}
	}
}

// Has reports whether any value has the operation.
func (f *Func) Has(op Op) bool {
	return f.made[op] && f.Some(func(v Value) bool { return f.Op(v) == op })
}

// Accesses reports whether any Load, Store or Atomic goes to a space.
func (f *Func) Accesses(space Space) bool {
	return f.addressed[space] && f.Some(func(v Value) bool { return f.Nodes[v].IsAccess() && f.Nodes[v].Access().Space == space })
}

// Some reports whether any value passes a test.
func (f *Func) Some(test func(Value) bool) bool {
	for v := range f.All {
		if test(v) {
			return true
		}
	}
	return false
}

// UseCounts returns how often each value is an argument or a condition.
func (f *Func) UseCounts() []int32 {
	counts := ByValue[int32](f)
	for v := range f.All {
		for _, arg := range f.Args(v) {
			counts[arg]++
		}
	}
	for b := range f.Blocks {
		counts[f.Blocks[b].Cond]++
	}
	return counts
}

// NewBlock adds an empty block.
func (f *Func) NewBlock() BlockID {
	f.Blocks = arena.Append(f.Arena, f.Blocks, Block{})
	return BlockID(len(f.Blocks) - 1)
}

// Link adds an edge.
func (f *Func) Link(from, to BlockID) {
	f.Blocks[from].Succs = arena.Append(f.Arena, f.Blocks[from].Succs, to)
	f.Blocks[to].Preds = arena.Append(f.Arena, f.Blocks[to].Preds, from)
}

// Isolate splits v's block in three, and returns the middle one, which has v alone.
// The function is then no longer tidy.
func (f *Func) Isolate(v Value) BlockID {
	head, middle, tail := f.Nodes[v].Block, f.NewBlock(), f.NewBlock()
	whole := f.Blocks[head]
	at := slices.Index(whole.Values, v)
	f.Blocks[head] = Block{Phis: whole.Phis, Values: whole.Values[:at:at], Preds: whole.Preds, At: f.Nodes[v].At, Bounded: whole.Bounded}
	f.Blocks[middle] = Block{Values: []Value{v}, At: f.Nodes[v].At}
	f.Blocks[tail] = Block{Values: whole.Values[at+1:], Succs: whole.Succs, Cond: whole.Cond, At: whole.At, Weight: whole.Weight}
	for _, succ := range whole.Succs {
		preds := f.Blocks[succ].Preds
		preds[slices.Index(preds, head)] = tail
	}
	f.Link(head, middle)
	f.Link(middle, tail)
	f.Nodes[v].Block = middle
	for _, moved := range f.Blocks[tail].Values {
		f.Nodes[moved].Block = tail
	}
	return middle
}

// NewPhi adds a phi with no arguments yet.
func (f *Func) NewPhi(block BlockID, t Type, varying bool) Value {
	v, n := f.add(Phi, t, 0, block)
	n.Divergent = varying
	f.Blocks[block].Phis = arena.Append(f.Arena, f.Blocks[block].Phis, v)
	return v
}

// SetArgs replaces v's arguments with a copy of args.
func (f *Func) SetArgs(v Value, args []Value) {
	first := len(f.args)
	if first+len(args) > cap(f.args) {
		f.args = arena.Grow(f.Arena, f.args, len(args))
	}
	f.Nodes[v].firstArg, f.Nodes[v].argCount = uint32(first), uint32(len(args))
	f.args = f.args[:first+len(args)]
	for i, arg := range args { // too few for copy to pay
		f.args[first+i] = arg
	}
}

// Redefine makes v, in the entry block, an operation with no arguments.
func (f *Func) Redefine(v Value, op Op, imm uint64) {
	f.Nodes[v], f.made[op] = Node{Op: op, Type: f.Type(v), Imm: imm}, true
}

func (f *Func) add(op Op, t Type, imm uint64, block BlockID) (Value, *Node) {
	v := len(f.Nodes)
	if v == cap(f.Nodes) {
		f.Nodes = arena.Grow(f.Arena, f.Nodes, 1)
	}
	f.Nodes = f.Nodes[:v+1]
	n := &f.Nodes[v]
	*n = Node{}
	n.Op, n.Type, n.Imm, n.Block = op, t, imm, block
	if f.made[op] = true; n.IsAccess() {
		f.addressed[Space(imm)] = true
	}
	return Value(v), n
}
