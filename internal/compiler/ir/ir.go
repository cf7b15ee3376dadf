// Package ir is the SSA form of one wave's program.
//
// Every value is computed for all lanes of the wave, whatever EXEC holds. A
// value is uniform, or divergent if lanes may differ. EXEC appears only as data:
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
	count     uint8 // of inline, or outOfLine
	Block     BlockID
	At        Offset
	list      uint32 // the index in Func.lists of arguments that are out of line

	// inline is padded with zeros, so that a walk can treat all four alike. That
	// spares it a loop whose length the processor cannot predict.
	inline [inlineArgs]Value
	Imm    uint64
}

const (
	inlineArgs = 4
	outOfLine  = inlineArgs + 1
)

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

	lists      [][]Value // arguments that do not fit in a Node
	spareEdges []BlockID
	dominators *Tree
	borrowed   bool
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

// Args returns v's arguments. A phi has one for each predecessor. They may be
// changed in place until the next value is made.
func (f *Func) Args(v Value) []Value { return f.argsOf(&f.Nodes[v]) }

func (f *Func) argsOf(n *Node) []Value {
	if n.count <= inlineArgs {
		return n.inline[:n.count:n.count]
	}
	return f.lists[n.list]
}

// Arg returns argument i of v.
func (f *Func) Arg(v Value, i int) Value { return f.argsOf(&f.Nodes[v])[i] }

// operand is Arg for an operation of a fixed, small arity.
func (f *Func) operand(v Value, i int) Value { return f.Nodes[v].inline[i] }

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

// NewBlock adds an empty block.
func (f *Func) NewBlock() BlockID {
	f.Blocks = arena.Append(f.Arena, f.Blocks, Block{})
	return BlockID(len(f.Blocks) - 1)
}

// Link adds an edge.
func (f *Func) Link(from, to BlockID) {
	f.appendEdge(&f.Blocks[from].Succs, to)
	f.appendEdge(&f.Blocks[to].Preds, from)
}

func (f *Func) appendEdge(edges *[]BlockID, b BlockID) {
	const usual = 2
	if cap(*edges) == 0 {
		if len(f.spareEdges) == 0 {
			f.spareEdges = arena.Make[BlockID](f.Arena, 32*usual)
		}
		*edges, f.spareEdges = f.spareEdges[:0:usual], f.spareEdges[usual:]
	}
	*edges = arena.Append(f.Arena, *edges, b)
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
func (f *Func) NewPhi(block BlockID, t Type, divergent bool) Value {
	v, n := f.add(Phi, t, 0, block)
	n.Divergent = divergent
	f.Blocks[block].Phis = arena.Append(f.Arena, f.Blocks[block].Phis, v)
	return v
}

// SetArgs replaces v's arguments with a copy of args.
func (f *Func) SetArgs(v Value, args []Value) {
	n := &f.Nodes[v]
	if len(args) <= inlineArgs {
		n.setInline(operandsOf(args))
		return
	}
	list := arena.Clone(f.Arena, args)
	n.count, n.list, n.inline = outOfLine, uint32(len(f.lists)), [inlineArgs]Value{}
	f.lists = arena.Append(f.Arena, f.lists, list)
}

// operands are up to four arguments, padded with zeros. Unlike an array, they travel in registers.
type operands struct{ x, y, z, w Value }

func operandsOf(args []Value) (a operands) {
	switch len(args) {
	case 4:
		a.w = args[3]
		fallthrough
	case 3:
		a.z = args[2]
		fallthrough
	case 2:
		a.y = args[1]
		fallthrough
	case 1:
		a.x = args[0]
	}
	return a
}

func (a operands) count() uint8 {
	return uint8(bit(a.x != 0) + bit(a.y != 0) + bit(a.z != 0) + bit(a.w != 0))
}

func (n *Node) setInline(a operands) {
	n.count, n.inline[0], n.inline[1], n.inline[2], n.inline[3] = a.count(), a.x, a.y, a.z, a.w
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
	f.made[op] = true
	f.noteSpace(n)
	return Value(v), n
}

func (f *Func) noteSpace(n *Node) {
	if n.IsAccess() {
		f.addressed[Space(n.Imm)] = true
	}
}
