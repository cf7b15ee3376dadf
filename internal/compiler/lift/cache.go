package lift

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// Cache keeps lifted programs, each with what its user has made of it. It
// finds them by their code, so one that moves or is overwritten is handled
// rightly. The zero value is empty.
type Cache[T any] struct {
	programs map[cacheKey][]*Entry[T]
	count    int
	buffer   []byte
}

// Entry is a cached program.
type Entry[T any] struct {
	*Program
	Made T
}

type cacheKey struct {
	state work.State
	start [4]byte
}

// maxCached bounds the cache, which starts afresh when it is full.
const maxCached = 1 << 14

// Get returns the entry for a dispatch's program, lifting it if need be.
func (c *Cache[T]) Get(d *work.Dispatch, m memory.Reader) (*Entry[T], error) {
	key := cacheKey{state: d.State}
	if _, err := c.read(m, d.Program.Entry, len(key.start)); err != nil {
		return nil, err
	}
	copy(key.start[:], c.buffer)
	entries := c.programs[key]
	for i, entry := range entries {
		if same, err := c.matches(entry.Program, d, m); err != nil {
			return nil, err
		} else if same {
			entries[0], entries[i] = entry, entries[0] // it is likely to be next too
			return entry, nil
		}
	}
	program, err := liftDispatch(d, m)
	if err != nil {
		return nil, err
	}
	entry := &Entry[T]{Program: program}
	if program.incomplete {
		return entry, nil // more of it may be mapped next time
	}
	if c.count%maxCached == 0 {
		c.programs = map[cacheKey][]*Entry[T]{}
	}
	c.programs[key], c.count = append(c.programs[key], entry), c.count+1
	return entry, nil
}

func (c *Cache[T]) matches(p *Program, d *work.Dispatch, m memory.Reader) (bool, error) {
	if p.Placed && p.entry != d.Program.Entry || slices.ContainsFunc(p.pinned, func(w pinnedWord) bool { return d.UserData[w.index] != w.value }) {
		return false, nil
	}
	if !p.loadsSameTargets(d, m) {
		return false, nil
	}
	for _, piece := range p.Pieces {
		mapped, err := c.read(m, memory.Cut(uint64(d.Program.Entry)+uint64(int64(piece.At))), len(piece.Bytes))
		if !mapped || !bytes.Equal(c.buffer, piece.Bytes) {
			return false, err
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
	for _, piece := range p.Pieces {
		id = append(fmt.Appendf(id, " %d+%d:", int64(piece.At), len(piece.Bytes)), piece.Bytes...)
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
