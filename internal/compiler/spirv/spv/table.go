package spv

import "github.com/wavelift/wavelift/internal/compiler/arena"

// smallKey identifies a declaration with at most two operands, which most are.
type smallKey struct {
	op       Op
	t        ID
	operands uint64
}

// smallTable is an open-addressed map. Every constant and most types are
// looked up at each use, for which a Go map is too slow.
type smallTable struct {
	slots []smallSlot
	used  int
}

type smallSlot struct {
	key smallKey
	id  ID
}

// at returns the place of a key's id, which the caller must fill if it is 0.
func (t *smallTable) at(a *arena.Arena, key smallKey) *ID {
	if 2*t.used >= len(t.slots) {
		old := t.slots
		t.slots = arena.Make[smallSlot](a, max(256, 4*len(old)))
		for _, slot := range old {
			if slot.id != 0 {
				*t.find(slot.key) = slot
			}
		}
	}
	slot := t.find(key)
	if slot.id == 0 {
		slot.key = key
		t.used++
	}
	return &slot.id
}

func (t *smallTable) find(key smallKey) *smallSlot {
	const odd = 0x9e3779b97f4a7c15
	for i := (key.operands*odd>>24 ^ key.operands ^ uint64(key.t)<<8 ^ uint64(key.op)<<24) * odd >> 40; ; i++ {
		if slot := &t.slots[i&uint64(len(t.slots)-1)]; slot.id == 0 || slot.key == key {
			return slot
		}
	}
}
