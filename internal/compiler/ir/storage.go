package ir

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/arena"
)

// A function lives on the heap, or is temporary. Then it, and all that is
// computed about it, lives in its arena until Release, and so does a rewrite of
// it in another.

// NewTemporary returns a temporary function with no blocks, and room for so many values.
func NewTemporary(wave uint32, values int) *Func {
	return newFunc(&Tables{}, wave, arena.New(), values)
}

// NewFunc returns a function with no blocks.
func NewFunc(wave uint32) *Func { return newFunc(&Tables{}, wave, nil, 256) }

func newFunc(tables *Tables, wave uint32, a *arena.Arena, values int) *Func {
	return &Func{Tables: tables, Wave: wave, Arena: a, Nodes: append(arena.Room[Node](a, 1+values), Node{})}
}

// Borrow returns a temporary view of f, which is not to be edited. Releasing
// it leaves f alone.
func (f *Func) Borrow() *Func {
	view := *f
	view.Arena, view.spareEdges, view.borrowed = arena.New(), nil, true
	return &view
}

// Own readies a function for a Replacer. If it is borrowed, that copies its nodes and phis,
// but not its edges nor its blocks' lists of values.
func (f *Func) Own() {
	if !f.borrowed {
		return
	}
	f.Nodes = append(arena.Room[Node](f.Arena, len(f.Nodes)+len(f.Nodes)/4), f.Nodes...)
	f.Blocks, f.lists, f.borrowed = arena.Clone(f.Arena, f.Blocks), arena.Clone(f.Arena, f.lists), false
	for b := range f.Blocks {
		f.Blocks[b].Phis = arena.Clone(f.Arena, f.Blocks[b].Phis)
	}
	for i, list := range f.lists {
		f.lists[i] = arena.Clone(f.Arena, list)
	}
}

// Release ends the life of a temporary function.
func (f *Func) Release() {
	if f.Arena != nil {
		f.Arena.Release()
		*f = Func{}
	}
}

// Keep moves a tidy function to the heap.
func (f *Func) Keep() *Func {
	kept := &Func{Tables: f.Tables, Wave: f.Wave, Blocks: slices.Clone(f.Blocks), Nodes: slices.Clone(f.Nodes), census: f.census}
	values, edges := make([]Value, 0, len(f.Nodes)), make([]BlockID, 0, 4*len(f.Blocks))
	for i := range kept.Blocks {
		b := &kept.Blocks[i]
		b.Phis, b.Values = moveInto(&values, b.Phis), moveInto(&values, b.Values)
		b.Preds, b.Succs = moveInto(&edges, b.Preds), moveInto(&edges, b.Succs)
	}
	for _, list := range f.lists {
		kept.lists = append(kept.lists, moveInto(&values, list))
	}
	kept.dominators = f.dominators.clone(nil)
	f.Release()
	return kept
}

func moveInto[T any](store *[]T, list []T) []T {
	*store = append(*store, list...)
	return slices.Clip((*store)[len(*store)-len(list):])
}

// ByValue returns a table with a zero for each of f's values. It lives as long as f.
func ByValue[T any](f *Func) []T { return arena.Make[T](f.Arena, len(f.Nodes)) }

// ByBlock is ByValue for blocks.
func ByBlock[T any](f *Func) []T { return arena.Make[T](f.Arena, len(f.Blocks)) }

// uninitialised is ByValue for a table that is written before it is read.
func uninitialised[T any](f *Func) []T { return arena.Room[T](f.Arena, len(f.Nodes))[:len(f.Nodes)] }
