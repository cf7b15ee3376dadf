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

	subtrees   []subtree // by block, if the dominator tree is known
	shared     valueTable
	small      [Tuple + 1][smallConstants]Value
	constants  constantTable // those that are not small
	users      []users       // by value
	hashesAll  bool          // and has no users
	arguments  []Value       // scratch
	unfinished []unfinishedPhi
}

const smallConstants = 33

// NewBuilder returns a builder at f's first block, which lives as long as f. It knows no value to reuse.
func NewBuilder(f *Func) *Builder { return arena.Ptr(f.Arena, Builder{Func: f}) }

// NewEditor is NewBuilder for a few more values in a finished function. It has no table by value.
func NewEditor(f *Func) *Builder { return arena.Ptr(f.Arena, Builder{Func: f, hashesAll: true}) }

// Available reports whether v may be used at the end of the current block.
func (b *Builder) Available(v Value) bool {
	home := b.Nodes[v].Block
	return home == b.Block || home == NoBlock || b.Dominating != nil && b.Dominating[home] ||
		b.subtrees != nil && b.subtrees[home].holds(b.subtrees[b.Block])
}

// Const returns the constant with the low bits of bits.
func (b *Builder) Const(t Type, bits uint64) Value {
	bits &= t.Ones()
	place := b.placeOf(t, bits)
	if *place == 0 {
		*place, _ = b.add(Const, t, bits, NoBlock)
	}
	return *place
}

// placeOf returns a constant's slot, which the caller must fill if it is empty.
func (b *Builder) placeOf(t Type, bits uint64) *Value {
	if bits < smallConstants {
		return &b.small[t][bits]
	}
	return b.constants.placeOf(b.Func, t, bits)
}

// Value returns a value that computes op. It does not keep args.
func (b *Builder) Value(op Op, t Type, imm uint64, args ...Value) Value {
	if len(args) <= inlineArgs {
		return b.apply(op, t, imm, operandsOf(args))
	}
	if opFlagsOf[op]&ordered == 0 {
		if v := b.fold(op, t, imm, args); v != 0 {
			return v
		}
		return b.shareByKey(op, t, imm, args)
	}
	if op.Predicated() && b.IsConst(args[0], 0) {
		return b.skipped(t)
	}
	return b.emitList(op, t, imm, args)
}

// apply is Value for a few arguments.
func (b *Builder) apply(op Op, t Type, imm uint64, a operands) Value {
	flags := opFlagsOf[op]
	if flags&ordered != 0 {
		if op.Predicated() && b.IsConst(a.x, 0) {
			return b.skipped(t)
		}
		return b.emit(op, t, imm, a)
	}
	if flags&commutative != 0 { // its arguments go from old to new, and constants last
		x, y := bit(b.Op(a.x) == Const)<<32|uint64(a.x), bit(b.Op(a.y) == Const)<<32|uint64(a.y)
		a.x, a.y = Value(min(x, y)), Value(max(x, y))
	}
	if v := b.simplify(op, t, imm, a); v != 0 {
		return v
	}
	return b.share(op, t, imm, a)
}

// skipped is the result of an operation that no lane carries out.
func (b *Builder) skipped(t Type) Value {
	if t == Void {
		return 0
	}
	return b.Const(t, 0)
}

func (b *Builder) emit(op Op, t Type, imm uint64, a operands) Value {
	f := b.Func
	if len(f.Nodes) == cap(f.Nodes) {
		f.Nodes = arena.Grow(f.Arena, f.Nodes, 1)
	}
	v := Value(len(f.Nodes))
	f.Nodes = f.Nodes[:v+1]
	n := &f.Nodes[v]
	n.Op, n.Type, n.Block, n.At, n.Imm, n.list = op, t, b.Block, b.At, imm, 0
	n.setInline(a)
	n.Divergent, f.made[op] = anyDivergent(f.Nodes, a.x, a.y, a.z, a.w), true
	if opFlagsOf[op]&ownDivergence != 0 {
		n.Divergent = f.diverges(n)
		f.noteSpace(n)
	}
	block := &f.Blocks[b.Block]
	if len(block.Values) == cap(block.Values) {
		block.Values = arena.Grow(b.Arena, block.Values, 32)
	}
	block.Values = append(block.Values, v)
	return v
}

func (b *Builder) emitList(op Op, t Type, imm uint64, args []Value) Value {
	if len(args) <= inlineArgs {
		return b.emit(op, t, imm, operandsOf(args))
	}
	v := b.emit(op, t, imm, operands{})
	b.SetArgs(v, args)
	b.Nodes[v].Divergent = b.diverges(&b.Nodes[v])
	return v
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
	return b.apply(Extract, I32, uint64(i), operands{x: loaded})
}
