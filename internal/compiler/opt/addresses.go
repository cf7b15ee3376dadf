package opt

import (
	"sync"

	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// addresses proves where accesses go. It adds the guards that a proof needs to
// the program's first block, so it is for passes that edit in place.
type addresses struct {
	*specialiser
	waves   uint32
	aliased bool // no distance keeps accesses apart
	bounds  func() []interval
	aligned func() []zeros
	aligner func() *aligner
	loops   map[ir.BlockID]*loop

	// The ranges are those that values have in a block, where some compares have known outcomes.
	ranges   map[ir.Value]launchRange
	where    ir.BlockID
	outcomes []outcome
}

func (o *optimiser) addresses(s *specialiser) *addresses {
	aligned := sync.OnceValue(func() []zeros { return findZeros(s.Func, nil) })
	return &addresses{specialiser: s, waves: o.Waves, aliased: o.Aliased, loops: map[ir.BlockID]*loop{}, ranges: map[ir.Value]launchRange{},
		bounds:  sync.OnceValue(func() []interval { return findBounds(s.Func, o.Waves) }),
		aligned: aligned,
		aligner: sync.OnceValue(func() *aligner { return newAligner(s, aligned()) }),
	}
}

// address is an access's arguments that say where it is: a pointer, or a
// buffer's descriptor, index, offset and scalar offset.
type address [7]ir.Value

func (a *addresses) addressOf(access ir.Value) (at address) {
	_, args, _ := a.Nodes[access].Access().Split(a.Args(access))
	copy(at[:], args)
	return at
}

func (at address) inBuffer() bool { return at[1] != 0 }

// varies reports whether lanes may differ in an address, but for a descriptor's ADD_TID_ENABLE.
func (a *addresses) varies(at address) bool {
	return a.Divergent(at[0]) || at.inBuffer() && (a.Divergent(at[4]) || a.Divergent(at[5]))
}

// withoutOffset takes a small constant off an address.
func (a *addresses) withoutOffset(at address) (rest address, offset int64) {
	moving := &at[0]
	if at.inBuffer() {
		moving = &at[5]
	}
	inner, bytes := splitOffset(a.Func, *moving)
	*moving = inner
	return at, int64(bytes)
}
