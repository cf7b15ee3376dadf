// Package arena hands out slices that all die together, and then serve again.
// A translation makes many short-lived tables, and fresh memory for each would
// cost as much as the work that is done in them.
package arena

import "sync"

// Arena is storage for one goroutine. The nil Arena is the heap.
type Arena struct {
	slabs []interface{ reset() } // a *slab[T] for each type
}

type slab[T any] struct {
	chunks [][]T // each doubles the size, at least
	size   int
	begun  int // of them
	rest   []T // of the last that was begun
}

func (s *slab[T]) reset() { s.begun, s.rest = 0, nil }

func (s *slab[T]) take(n int) []T {
	for ; len(s.rest) < n; s.begun++ {
		if s.begun == len(s.chunks) {
			s.chunks = append(s.chunks, make([]T, max(n, s.size, 64)))
			s.size += len(s.chunks[s.begun])
		}
		s.rest = s.chunks[s.begun]
	}
	taken := s.rest[:0:n]
	s.rest = s.rest[n:]
	return taken
}

var spare = sync.Pool{New: func() any { return new(Arena) }}

// New returns an empty arena.
func New() *Arena { return spare.Get().(*Arena) }

// Release ends the life of a, and of every slice from it.
func (a *Arena) Release() {
	if a == nil {
		return
	}
	for _, s := range a.slabs {
		s.reset()
	}
	spare.Put(a)
}

func slabOf[T any](a *Arena) *slab[T] {
	for _, s := range a.slabs {
		if s, ok := s.(*slab[T]); ok {
			return s
		}
	}
	s := new(slab[T])
	a.slabs = append(a.slabs, s)
	return s
}

// Room returns an empty slice with a capacity.
func Room[T any](a *Arena, capacity int) []T {
	if a == nil {
		return make([]T, 0, capacity)
	}
	return slabOf[T](a).take(capacity)
}

// Make returns n zeros.
func Make[T any](a *Arena, n int) []T {
	if a == nil {
		return make([]T, n)
	}
	items := Room[T](a, n)[:n]
	clear(items)
	return items
}

// Grow returns s, or a copy of it, with room for n more.
func Grow[T any](a *Arena, s []T, n int) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	return append(Room[T](a, max(2*len(s), len(s)+n, 4)), s...)
}

// Append is append.
func Append[T any](a *Arena, s []T, item T) []T { return append(Grow(a, s, 1), item) }
