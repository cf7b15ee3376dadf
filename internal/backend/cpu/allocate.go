package cpu

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// life is what the allocator knows of a register.
type life struct {
	read    bool
	escapes bool  // it outlives a run of its block: a constant, a phi, or read elsewhere
	block   int32 // that reads it
	lastUse int32 // the step there
	place   register
	placed  bool
}

// allocator gives registers their places. One that lives within a block gives its
// place back after its last use, which keeps a wave's storage in the cache.
type allocator struct {
	*compiler
	lives []life
	free  [2][]register // scalars, and vectors
}

func (c *compiler) allocate() {
	a := allocator{compiler: c, lives: make([]life, len(c.isVector))}
	c.scalars, c.words = 1, int(c.Wave) // a step may name register 0 of either kind
	a.eachOutsideSteps(func(r *register) { a.lives[*r].read, a.lives[*r].escapes = true, true })
	for b := range slices.Backward(c.blocks) {
		a.findUses(b)
	}
	c.constants = slices.DeleteFunc(c.constants, func(k constant) bool { return !a.lives[k.low].read })
	for i := range c.constants {
		a.lives[c.constants[i].low].escapes = true
		a.place(&c.constants[i].low)
	}
	for b := range c.blocks {
		a.placeSteps(c.blocks[b].steps)
	}
	a.eachOutsideSteps(a.place)
}

// eachOutsideSteps yields the registers of branches and moves.
func (a *allocator) eachOutsideSteps(yield func(*register)) {
	for b := range a.blocks {
		yield(&a.blocks[b].cond)
		for _, edge := range a.blocks[b].edges {
			for _, list := range [2][]move{edge.scalars, edge.vectors} {
				for i := range list {
					yield(&list[i].to)
					yield(&list[i].from)
				}
			}
		}
	}
}

// findUses also drops the steps whose results nobody reads. It must have seen the later blocks.
func (a *allocator) findUses(b int) {
	steps := a.blocks[b].steps
	kept := len(steps)
	for i := range slices.Backward(steps) {
		s := &steps[i]
		needed := s.opcode == barrier || s.opcode == general && !s.Op.Evaluable() && s.Op != ir.Shuffle
		s.registers(func(r *register, written bool) { needed = needed || written && a.lives[*r].read })
		if !needed {
			continue
		}
		s.registers(func(r *register, written bool) {
			l := &a.lives[*r]
			if !l.read {
				l.block, l.lastUse = int32(b), int32(len(steps)-kept)
			}
			l.read, l.escapes = l.read || !written, l.escapes || l.block != int32(b)
		})
		kept--
		steps[kept] = *s
	}
	a.blocks[b].steps = steps[kept:]
}

func (a *allocator) placeSteps(steps []step) {
	var dying []register
	for i := range steps {
		dying = dying[:0]
		steps[i].registers(func(r *register, _ bool) {
			if l := &a.lives[*r]; !l.escapes && int(l.lastUse) == len(steps)-1-i {
				dying, l.lastUse = append(dying, *r), -1
			}
			a.place(r)
		})
		for _, r := range dying {
			*a.freeList(r) = append(*a.freeList(r), a.lives[r].place)
		}
	}
}

func (a *allocator) freeList(r register) *[]register {
	if a.isVector[r] {
		return &a.free[1]
	}
	return &a.free[0]
}

// place replaces a register's number with its place.
func (a *allocator) place(r *register) {
	l := &a.lives[*r]
	switch free := a.freeList(*r); {
	case l.placed:
	case len(*free) > 0 && !l.escapes:
		l.place, *free = (*free)[len(*free)-1], (*free)[:len(*free)-1]
	case a.isVector[*r]:
		l.place, a.words = register(a.words), a.words+int(a.Wave)
	default:
		l.place, a.scalars = register(a.scalars), a.scalars+1
	}
	*r, l.placed = l.place, true
}
