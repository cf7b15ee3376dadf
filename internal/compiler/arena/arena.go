// Package arena hands out slices that all die together, and then serve again.
// A translation makes many short-lived tables, and fresh memory for each would
// cost as much as the work that is done in them.
package arena

import (
	"math/bits"
	"reflect"
	"sync"
	"unsafe"
)

// Arena is storage for one goroutine. The nil Arena is the heap.
//
// What has no pointers is cut from chunks that all types and all arenas share, the
// last one released first. So a translation keeps to little memory, which stays in
// the processor's cache. The collector has to know the type of anything else.
type Arena struct {
	chunks []*chunk
	free   []uint64               // the rest of one of them
	slabs  []interface{ reset() } // a *slab[T] for each type
}

type chunk struct{ words []uint64 }

const leastChunkWords = 1 << 12

// spareChunks are by the logarithm of their sizes.
var spareChunks [bits.UintSize]sync.Pool

func (a *Arena) takeWords(n int) []uint64 {
	if n <= len(a.free) {
		taken := a.free[:n]
		a.free = a.free[n:]
		return taken
	}
	class := bits.Len(uint(max(n, leastChunkWords) - 1))
	c, _ := spareChunks[class].Get().(*chunk)
	if c == nil {
		c = &chunk{make([]uint64, 1<<class)}
	}
	a.chunks = append(a.chunks, c)
	if rest := c.words[n:]; len(rest) > len(a.free) {
		a.free = rest
	}
	return c.words[:n]
}

type slab[T any] struct {
	flat   bool  // T has no pointers, so the rest is not used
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

func isFlat(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return isFlat(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !isFlat(field.Type) {
				return false
			}
		}
		return true
	}
	return t.Kind() >= reflect.Bool && t.Kind() <= reflect.Complex128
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
	for _, c := range a.chunks {
		spareChunks[bits.Len(uint(len(c.words)-1))].Put(c)
	}
	clear(a.chunks)
	a.chunks, a.free = a.chunks[:0], nil
	spare.Put(a)
}

func slabOf[T any](a *Arena) *slab[T] {
	for i, s := range a.slabs {
		if s, ok := s.(*slab[T]); ok {
			if i > 3 { // the types in most demand move towards the front
				a.slabs[i], a.slabs[i/2] = a.slabs[i/2], s
			}
			return s
		}
	}
	s := &slab[T]{flat: isFlat(reflect.TypeFor[T]())}
	a.slabs = append(a.slabs, s)
	return s
}

// Room returns an empty slice with a capacity.
func Room[T any](a *Arena, capacity int) []T {
	if a == nil || capacity == 0 {
		return make([]T, 0, capacity)
	}
	var item T
	if unsafe.Alignof(item) >= unsafe.Alignof(&item) { // or it has no pointer
		if s := slabOf[T](a); !s.flat {
			return s.take(capacity)
		}
	}
	words := a.takeWords((capacity*int(unsafe.Sizeof(item)) + 7) / 8)
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(words))), capacity)[:0]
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
func Append[T any](a *Arena, s []T, item T) []T {
	if len(s) == cap(s) {
		s = Grow(a, s, 1)
	}
	return append(s, item)
}

// Ptr returns a pointer to a copy of an item.
func Ptr[T any](a *Arena, item T) *T { return &append(Room[T](a, 1), item)[0] }

// Clone returns a copy of s.
func Clone[T any](a *Arena, s []T) []T { return append(Room[T](a, len(s)), s...) }
