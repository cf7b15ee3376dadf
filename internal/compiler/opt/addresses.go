package opt

import (
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/ranges"
)

// addresses proves where accesses go. It adds the guards that a proof needs to
// the program's first block, so it is for passes that edit in place.
type addresses struct {
	*specialiser
	aliased bool // no distance keeps accesses apart
	values  *ranges.Analysis
	aligner *aligner
	lanes   *ir.LaneTables // by work-item
	cases   *enumeration
	loops   map[ir.BlockID]*loop

	// The ranges are those that values have in a block, where some compares have known outcomes.
	ranges   map[ir.Value]launchRange
	where    ir.BlockID
	outcomes []outcome
}

// withAddresses is withGuards for a pass that proves where accesses go.
func (o *optimiser) withAddresses(prove func(*addresses)) {
	o.withGuards(func(s *specialiser) {
		lanes := ir.LaneTables{Func: o.Func, Waves: int(o.Waves), Input: waveIndex, Limit: maxAffine}
		a := &addresses{specialiser: s, aliased: o.Aliased, values: o.ranges(), aligner: newAligner(s, o.ranges()),
			lanes: &lanes, cases: &enumeration{LaneTables: lanes}, loops: map[ir.BlockID]*loop{}, ranges: map[ir.Value]launchRange{}}
		defer a.cases.release()
		prove(a)
	})
}

func waveIndex(n *ir.Node) func(wave, lane int) uint64 {
	if n.Op != ir.WaveIndex {
		return nil
	}
	return func(wave, _ int) uint64 { return uint64(wave) }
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
