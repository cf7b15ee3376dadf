package arena

import "math/bits"

// Map is an open-addressed table from numbers. A translation makes many small tables,
// which as Go's own maps would each be garbage. The zero value is empty.
type Map[V any] struct {
	slots []mapSlot[V]
	count int
}

type mapSlot[V any] struct {
	key   uint64 // plus one; 0 if the slot is empty
	value V
}

func (m *Map[V]) slotOf(key uint64) *mapSlot[V] {
	for i := key * 0x9e3779b97f4a7c15 >> 40; ; i++ {
		if slot := &m.slots[i&uint64(len(m.slots)-1)]; slot.key == key+1 || slot.key == 0 {
			return slot
		}
	}
}

// Get returns a key's value, and whether it has one.
func (m *Map[V]) Get(key uint64) (value V, ok bool) {
	if m.count == 0 {
		return value, false
	}
	slot := m.slotOf(key)
	return slot.value, slot.key != 0
}

// At returns the place of a key's value, which is zero at first. The place lasts until the
// next call. The key may be any but the greatest.
func (m *Map[V]) At(a *Arena, key uint64) *V {
	if 2*m.count >= len(m.slots) {
		old := m.slots
		m.slots = Make[mapSlot[V]](a, max(32, 4*len(old)))
		for _, slot := range old {
			if slot.key != 0 {
				*m.slotOf(slot.key - 1) = slot
			}
		}
	}
	slot := m.slotOf(key)
	if slot.key == 0 {
		slot.key = key + 1
		m.count++
	}
	return &slot.value
}

// Reserve makes room in an empty map for so many keys.
func (m *Map[V]) Reserve(a *Arena, count int) {
	m.slots = Make[mapSlot[V]](a, 2<<bits.Len(uint(count)))
}

// Len returns the number of keys.
func (m *Map[V]) Len() int { return m.count }
