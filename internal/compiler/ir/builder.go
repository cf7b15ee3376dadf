package ir

import (
	"slices"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/compiler/arena"
)

// Builder appends values to a block. It folds what it can, and reuses an equal
// value where one is available.
type Builder struct {
	*Func
	Block BlockID
	At    Offset

	// Dominating, if set, marks the blocks that dominate the current one. It is
	// for a graph that is still growing.
	Dominating []bool

	subtrees  []subtree // by block, if the dominator tree is known
	shared    valueTable
	users     []users // by value
	hashesAll bool    // and has no users
	arguments []Value // scratch
}

// NewBuilder returns a builder at f's first block. It knows no value to reuse.
func NewBuilder(f *Func) *Builder { return &Builder{Func: f} }

// NewEditor is NewBuilder for a few more values in a finished function. It has no table by value.
func NewEditor(f *Func) *Builder { return &Builder{Func: f, hashesAll: true} }

// Available reports whether v may be used at the end of the current block.
func (b *Builder) Available(v Value) bool {
	home := b.Nodes[v].Block
	return home == b.Block || home == NoBlock || b.Dominating != nil && b.Dominating[home] ||
		b.subtrees != nil && b.subtrees[home].holds(b.subtrees[b.Block])
}

// Const returns the constant with the low bits of bits.
func (b *Builder) Const(t Type, bits uint64) Value {
	bits &= t.Ones()
	i := b.shared.entry(b.Arena, Key{imm: bits, kind: uint32(Const) | uint32(t)<<8})
	e := &b.shared.entries[i]
	if e.value == 0 {
		e.value, _ = b.add(Const, t, bits, NoBlock)
	}
	return e.value
}

// Value returns a value that computes op. It does not keep args.
func (b *Builder) Value(op Op, t Type, imm uint64, args ...Value) Value {
	switch flags := ops[op].flags; {
	case flags&commutative != 0 && b.goesLast(args[0], args[1]):
		args = []Value{args[1], args[0]}
	case flags&ordered != 0 && op.Predicated() && b.IsConst(args[0], 0):
		return b.skipped(t)
	case flags&ordered != 0:
		return b.emit(op, t, imm, args)
	}
	if v := b.simplify(op, t, imm, args); v != 0 {
		return v
	}
	return b.share(op, t, imm, args)
}

// goesLast orders the arguments of a commutative operation: constants last.
func (b *Builder) goesLast(x, y Value) bool {
	if xConst, yConst := b.Op(x) == Const, b.Op(y) == Const; xConst != yConst {
		return xConst
	}
	return x > y
}

// skipped is the result of an operation that no lane carries out.
func (b *Builder) skipped(t Type) Value {
	if t == Void {
		return 0
	}
	return b.Const(t, 0)
}

func (b *Builder) emit(op Op, t Type, imm uint64, args []Value) Value {
	v, n := b.add(op, t, imm, b.Block)
	b.SetArgs(v, args)
	n.At, n.Divergent = b.At, b.varies(n)
	block := &b.Blocks[b.Block]
	if len(block.Values) == cap(block.Values) {
		block.Values = arena.Grow(b.Arena, block.Values, 16)
	}
	block.Values = append(block.Values, v)
	return v
}

// varies works out from a node's arguments whether lanes may differ in it.
func (f *Func) varies(n *Node) bool {
	args := f.args[n.firstArg:][:n.argCount]
	if n.Op >= Ballot || len(args) == 0 {
		switch flags := ops[n.Op].flags; {
		case flags&(uniform|varying) != 0:
			return flags&varying != 0
		case n.Op == Shuffle:
			args = args[1:]
		case n.IsAccess():
			// A buffer's descriptor may add the lane to the address.
			if a := n.Access(); a.Space == Scratch || a.Space == Buffer && a.Flags&Scalar == 0 {
				return true
			}
		}
	}
	for _, arg := range args {
		if f.Nodes[arg].Divergent {
			return true
		}
	}
	return false
}

// Call calls a pure built-in with one result.
func (b *Builder) Call(r *builtin.Function, args ...Value) Value {
	return b.Value(Call, resultType(r), b.builtinIndex(r), args...)
}

// CallAll calls a pure built-in and returns each of its results.
func (b *Builder) CallAll(r *builtin.Function, args ...Value) []Value {
	return b.results(r, b.Call(r, args...))
}

// CallMemory calls a built-in that accesses memory, in the lanes where the
// predicate holds. It must stay within size bytes of start, both I64.
func (b *Builder) CallMemory(r *builtin.Function, predicate, start, size Value, args ...Value) []Value {
	all := append([]Value{predicate, start, size}, args...)
	return b.results(r, b.Value(CallMemory, resultType(r), b.builtinIndex(r), all...))
}

// CallDevice is CallMemory for a built-in whose addresses plus a shift are the device's.
func (b *Builder) CallDevice(r *builtin.Function, predicate, shift Value, args ...Value) Value {
	return b.Value(CallDevice, resultType(r), b.builtinIndex(r), append([]Value{predicate, shift}, args...)...)
}

func resultType(r *builtin.Function) Type {
	switch len(r.Results) {
	case 0:
		return Void
	case 1:
		return TypeOf(r.Results[0])
	}
	return Tuple
}

func (b *Builder) results(r *builtin.Function, call Value) []Value {
	if len(r.Results) == 1 {
		return []Value{call}
	}
	results := make([]Value, len(r.Results))
	for i, kind := range r.Results {
		results[i] = b.Value(Extract, TypeOf(kind), uint64(i), call)
	}
	return results
}

func (b *Builder) builtinIndex(r *builtin.Function) uint64 { return intern(&b.Builtins, r) }

func intern[T comparable](table *[]T, item T) uint64 {
	i := slices.Index(*table, item)
	if i < 0 {
		i, *table = len(*table), append(*table, item)
	}
	return uint64(i)
}

// Stop reports a problem if the predicate holds in any lane. The value, of
// either integer type, goes into the message.
func (b *Builder) Stop(predicate Value, p Problem, value Value) {
	if !b.IsConst(predicate, 0) {
		b.Value(Stop, Void, intern(&b.Problems, p), predicate, b.Widen(value))
	}
}

// Access makes a Load, Store or Atomic.
func (b *Builder) Access(op Op, a Access, predicate Value, address []Value, data ...Value) Value {
	t := Void
	switch {
	case op == Atomic:
		t = b.Type(data[0])
	case op == Load && a.Bytes > 4:
		t = Tuple
	case op == Load:
		t = I32
	}
	b.arguments = append(append(append(b.arguments[:0], predicate), address...), data...)
	return b.Value(op, t, a.Imm(), b.arguments...)
}

// Dword returns dword i of what a Load gave.
func (b *Builder) Dword(loaded Value, i int) Value {
	if b.Type(loaded) != Tuple {
		return loaded
	}
	return b.Value(Extract, I32, uint64(i), loaded)
}
