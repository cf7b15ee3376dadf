// Package lru is a map that can drop the entries that were used longest ago.
package lru

import (
	"maps"
	"slices"
)

// Map stamps each use, and sorts only when it is trimmed, since lookups are far
// more common. The zero value is empty. It is not safe for concurrent use.
type Map[K comparable, V any] struct {
	entries map[K]*entry[V]
	clock   uint64
}

type entry[V any] struct {
	value V
	used  uint64
}

// Len is the number of entries.
func (m *Map[K, V]) Len() int { return len(m.entries) }

// Get returns the value for a key, making it if need be. An error is not kept.
func (m *Map[K, V]) Get(key K, build func() (V, error)) (V, error) {
	e := m.entries[key]
	if e == nil {
		value, err := build()
		if err != nil {
			return value, err
		}
		if m.entries == nil {
			m.entries = map[K]*entry[V]{}
		}
		e = &entry[V]{value: value}
		m.entries[key] = e
	}
	m.clock++
	e.used = m.clock
	return e.value, nil
}

// Trim keeps the entries that were used last, and hands the others to drop.
func (m *Map[K, V]) Trim(keep int, drop func(V)) {
	keys := slices.SortedFunc(maps.Keys(m.entries), func(a, b K) int { return int(m.entries[b].used - m.entries[a].used) })
	for _, key := range keys[min(keep, len(keys)):] {
		drop(m.entries[key].value)
		delete(m.entries, key)
	}
}
