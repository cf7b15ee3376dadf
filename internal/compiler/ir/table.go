package ir

import (
	"math/bits"

	"github.com/wavelift/wavelift/internal/compiler/arena"
)

// Key identifies a computation. It has few fields and no array, so that it
// travels in registers.
type Key struct {
	imm, firstPair, secondPair uint64
	kind                       uint32
}

// KeyOf returns the key of a computation with up to four arguments.
func KeyOf(op Op, t Type, imm uint64, args ...Value) Key {
	a := operandsOf(args)
	return Key{imm, uint64(a.x) | uint64(a.y)<<32, uint64(a.z) | uint64(a.w)<<32, uint32(op) | uint32(t)<<8}
}

// ownKey is the key of a simplification. No value has its type, so it is no
// key that a pass uses.
func ownKey(op Op, imm uint64, args ...Value) Key { return KeyOf(op, Tuple+1, imm, args...) }

func (k Key) hash() uint64 {
	high, low := bits.Mul64(k.firstPair^uint64(k.kind)<<20^0x9e3779b97f4a7c15, k.imm^k.secondPair*0x10001^0xd6e8feb86659fd93)
	return (high ^ low) * 0x9e3779b97f4a7c15
}

// valueTable is an open-addressed map from Key to Value. It is several times
// faster than a Go map.
type valueTable struct {
	entries []tableEntry // the first is unused
	slots   []uint32     // indices of entries
	shift   uint8        // takes a hash to a slot
}

type tableEntry struct {
	key   Key
	value Value
}

// entry returns the lasting index of k's entry. A new one has no value.
func (t *valueTable) entry(a *arena.Arena, k Key) uint32 {
	if len(t.entries) == cap(t.entries) {
		t.reserve(a, 2*len(t.entries))
	}
	slot := t.slotOf(k)
	if *slot == 0 {
		*slot, t.entries = uint32(len(t.entries)), append(t.entries, tableEntry{key: k})
	}
	return *slot
}

func (t *valueTable) slotOf(k Key) *uint32 {
	for i := k.hash() >> (t.shift & 63); ; i++ {
		if slot := &t.slots[i&uint64(len(t.slots)-1)]; *slot == 0 || t.entries[*slot].key == k {
			return slot
		}
	}
}

func (t *valueTable) reserve(a *arena.Arena, count int) {
	count = max(count, 128)
	width := bits.Len(uint(2 * count))
	t.entries = append(arena.Room[tableEntry](a, count), t.entries...)
	t.slots, t.shift = arena.Make[uint32](a, 1<<width), uint8(64-width)
	if len(t.entries) == 0 {
		t.entries = append(t.entries, tableEntry{})
	}
	for i := 1; i < len(t.entries); i++ {
		*t.slotOf(t.entries[i].key) = uint32(i)
	}
}

// constantTable is an open-addressed set of a function's constants.
type constantTable struct {
	slots []Value
	count int
}

func (t *constantTable) placeOf(f *Func, typ Type, imm uint64) *Value {
	if 4*t.count >= len(t.slots) {
		t.grow(f)
	}
	slot := t.slotOf(f, typ, imm)
	t.count += int(bit(*slot == 0))
	return slot
}

func (t *constantTable) slotOf(f *Func, typ Type, imm uint64) *Value {
	for i := (imm ^ imm>>29 + uint64(typ)<<20) * 0x9e3779b97f4a7c15 >> 40; ; i++ {
		slot := &t.slots[i&uint64(len(t.slots)-1)]
		if n := &f.Nodes[*slot]; n.Imm == imm && n.Type == typ || *slot == 0 {
			return slot
		}
	}
}

func (t *constantTable) grow(f *Func) {
	old := t.slots
	t.slots = arena.Make[Value](f.Arena, max(128, 4*len(old)))
	for _, v := range old {
		if v != 0 {
			*t.slotOf(f, f.Type(v), f.Nodes[v].Imm) = v
		}
	}
}
