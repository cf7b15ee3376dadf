package ir

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/arena"
)

// Equal computations have the same newest argument, which is likely to be in
// the processor's cache, and to have few users. So each value lists the first
// few of which it is the newest argument, and only the rest are hashed.
type users struct {
	latest  Value
	earlier Value // the next in the list that this value is on
}

const maxListed = 6

// share returns an available value that is the computation, making one if need be.
func (b *Builder) share(op Op, t Type, imm uint64, a operands) Value {
	if len(b.users) <= len(b.Nodes) && !b.hashesAll {
		b.growUsers()
	}
	newest, listed := max(a.x, a.y, a.z, a.w), maxListed
	if !b.hashesAll {
		listed = 0
		for v := b.users[newest].latest; v != 0 && listed < maxListed; v = b.users[v].earlier {
			n := &b.Nodes[v]
			differs := uint64(n.Op^op) | uint64(n.Type^t) | (n.Imm ^ imm) |
				uint64((n.inline[0]^a.x)|(n.inline[1]^a.y)|(n.inline[2]^a.z)|(n.inline[3]^a.w))
			if differs == 0 && b.Available(v) {
				return v
			}
			listed++
		}
	}
	if listed == maxListed {
		return b.shareByKey(op, t, imm, []Value{a.x, a.y, a.z, a.w}[:a.count()])
	}
	v := b.emit(op, t, imm, a)
	b.listUser(v, newest)
	return v
}

func (b *Builder) growUsers() {
	grown := arena.Make[users](b.Arena, max(cap(b.Nodes), 2*len(b.users))+1)
	copy(grown, b.users)
	b.users = grown
}

func (b *Builder) listUser(v, newest Value) {
	b.users[v].earlier, b.users[newest].latest = b.users[newest].latest, v
}

func (f *Func) computes(v Value, op Op, t Type, imm uint64, args []Value) bool {
	n := &f.Nodes[v]
	return n.Op == op && n.Imm == imm && n.Type == t && slices.Equal(f.Args(v), args)
}

func (b *Builder) shareByKey(op Op, t Type, imm uint64, args []Value) Value {
	k := KeyOf(op, t, imm, args[:min(len(args), inlineArgs)]...)
	for i := inlineArgs; i < len(args); i++ {
		k.secondPair = k.secondPair*0x01000193 + uint64(args[i])
	}
	k.kind |= 1 << 16 // apart from the keys of Once
	i := b.shared.entry(b.Arena, k)
	if v := b.shared.entries[i].value; v == 0 || !b.Available(v) || !b.computes(v, op, t, imm, args) {
		b.shared.entries[i].value = b.emitList(op, t, imm, args)
	}
	return b.shared.entries[i].value
}

// Once returns what build last gave for k, if that is available here, and else
// calls it. This keeps linear the rewrites that follow long chains.
func (b *Builder) Once(k Key, build func() Value) Value {
	i := b.shared.entry(b.Arena, k)
	v := b.shared.entries[i].value
	if v == 0 || !b.Available(v) {
		v = build()
		b.shared.entries[i].value = v
	}
	return v
}
