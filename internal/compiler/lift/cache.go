package lift

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/wavelift/wavelift/internal/lru"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// Cache keeps lifted programs, each with what its user has made of it. It
// finds them by their code, so one that moves or is overwritten is handled
// rightly. The zero value is empty.
type Cache[T any] struct {
	Form Form

	byAddress lru.Map[cacheKey, **Entry[T]]   // what was last found there, which spares a search
	byStart   lru.Map[cacheKey, *[]*Entry[T]] // by the first word of the code; the latest first
	buffer    []byte
}

// Entry is a cached program.
type Entry[T any] struct {
	*Program
	Made T
}

type cacheKey struct {
	state work.State
	word  uint64
}

// These bound the keys, and the programs that share one. Those used longest ago go first.
const maxKeys, maxAlike = 1 << 16, 1 << 15

func cell[V any](m *lru.Map[cacheKey, *V], key cacheKey) *V {
	if m.Len() > maxKeys {
		m.Trim(maxKeys*3/4, func(*V) {})
	}
	found, _ := m.Get(key, func() (*V, error) { return new(V), nil })
	return found
}

// Get returns the entry for a dispatch's program, lifting it if need be.
func (c *Cache[T]) Get(d *work.Dispatch, m memory.Reader) (*Entry[T], error) {
	last := cell(&c.byAddress, cacheKey{d.State, uint64(d.Program.Entry)})
	if *last != nil {
		if same, err := c.matches((*last).Program, d, m); same || err != nil {
			return *last, err
		}
	}
	entry, err := c.search(d, m)
	if err == nil && !entry.incomplete { // more of such a program may be mapped next time
		*last = entry
	}
	return entry, err
}

func (c *Cache[T]) search(d *work.Dispatch, m memory.Reader) (*Entry[T], error) {
	if _, err := c.read(m, d.Program.Entry, 4); err != nil {
		return nil, err
	}
	alike := cell(&c.byStart, cacheKey{d.State, uint64(binary.LittleEndian.Uint32(c.buffer))})
	entries := *alike
	for i, entry := range entries {
		if same, err := c.matches(entry.Program, d, m); err != nil {
			return nil, err
		} else if same {
			copy(entries[1:], entries[:i])
			entries[0] = entry
			return entry, nil
		}
	}
	program, err := liftDispatch(d, m, c.Form)
	if err != nil {
		return nil, err
	}
	entry := &Entry[T]{Program: program}
	if !program.incomplete {
		*alike = slices.Insert(entries[:min(len(entries), maxAlike-1)], 0, entry)
	}
	return entry, nil
}

func (c *Cache[T]) matches(p *Program, d *work.Dispatch, m memory.Reader) (bool, error) {
	if p.Placed && p.entry != d.Program.Entry || !p.JumpsAlike(d, m) {
		return false, nil
	}
	for _, region := range p.Regions {
		// Other programs mostly differ early, so the regions are compared in growing parts.
		at := memory.Cut(uint64(d.Program.Entry) + uint64(int64(region.At)))
		for rest, size := region.Bytes, 256; len(rest) > 0; size *= 16 {
			part := rest[:min(size, len(rest))]
			if mapped, err := c.read(m, at, len(part)); !mapped || !bytes.Equal(c.buffer, part) {
				return false, err
			}
			at, rest = at+memory.Address(len(part)), rest[len(part):]
		}
	}
	return true, nil
}

// Identity is all that matches compares, so with a dispatch's state it stands
// for the program. It is nil for a program that must not be kept.
func (p *Program) Identity() []byte {
	if p.incomplete {
		return nil
	}
	id := fmt.Appendf(nil, "%v %v", p.pinned, p.loaded)
	if p.Placed {
		id = fmt.Appendf(id, " at %v", p.entry)
	}
	for _, region := range p.Regions {
		id = append(fmt.Appendf(id, " %d+%d:", int64(region.At), len(region.Bytes)), region.Bytes...)
	}
	return id
}

// read fills the buffer.
func (c *Cache[T]) read(m memory.Reader, at memory.Address, size int) (mapped bool, err error) {
	c.buffer = slices.Grow(c.buffer[:0], size)[:size]
	err = m.Read(at, c.buffer)
	if _, gap := errors.AsType[*memory.UnmappedError](err); gap {
		return false, nil
	}
	return err == nil, err
}
