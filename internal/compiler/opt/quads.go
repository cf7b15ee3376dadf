package opt

import (
	"cmp"
	"slices"

	"github.com/wavelift/wavelift/internal/builtin/routine"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/memory"
)

// QuadTables keeps the tables of texture.QuadTable up to date for a dispatch.
type QuadTables interface {
	// Lanes is how many the dispatch has.
	Lanes() uint64
	// QuadTable returns the device address at which the dispatch will find one.
	QuadTable(key texture.QuadKey) (uint64, error)
}

// A table pays for itself within one dispatch that samples each entry about
// twice. A sample in a loop is guessed to run loopTurns times.
const (
	leastSamplesInLane = 4
	samplesForEntry    = 2
	loopTurns          = 16
	maxQuadTableBytes  = 128 << 20
)

// quadUse is how a program samples one image with one pair of address modes.
type quadUse struct {
	layout ir.Value // the call of LayoutOf
	modes  texture.Sampler
}

// useQuadTables turns filtered samples into single loads, where a dispatch makes
// many of an image that it cannot write.
func (o *optimiser) useQuadTables() {
	if o.Launch == nil || o.Launch.Quads == nil {
		return
	}
	uses, samples := map[ir.Value]quadUse{}, map[quadUse]uint64{}
	var writes []ir.Value
	for v := range o.All {
		switch n := &o.Nodes[v]; {
		case n.Op == ir.MayWrite:
			writes = append(writes, v)
		case n.Op == ir.CallMemory && o.Routine(v).Effect == routine.Writes, n.IsAccess() && n.Op != ir.Load && n.Access().Space == ir.Global:
			return
		case n.Op == ir.CallDevice && o.Routine(v) == texture.SampleRoutine:
			if use, ok := o.quadUseOf(o.Args(v)[2:]); ok {
				uses[v] = use
				samples[use] += o.turnsOf(n.Block)
			}
		}
	}
	if len(uses) == 0 {
		return
	}
	s := o.respecialiser(func(s *respecialiser, v ir.Value, args []ir.Value) ir.Value {
		if use, ok := uses[v]; ok && samples[use] >= leastSamplesInLane {
			if result := s.sampleQuad(args[0], args[2:], use, samples[use], writes); result != 0 {
				return result
			}
		}
		return s.Copy(v, args)
	})
	o.finish(s.rewriter)
}

func (o *optimiser) quadUseOf(args texture.SampleArgs[ir.Value]) (use quadUse, ok bool) {
	facts, bytes := o.constants(args.Facts()), args.Bytes()
	if facts == nil || o.Op(bytes) != ir.Extract {
		return use, false
	}
	use.layout = o.Arg(bytes, 0)
	use.modes, ok = texture.QuadsFor(facts, o.constants(args.Levels()))
	return use, ok
}

// constants returns nil unless all the values are constants.
func (o *optimiser) constants(values []ir.Value) (words []uint32) {
	for _, v := range values {
		bits, ok := o.Constant(v)
		if !ok {
			return nil
		}
		words = append(words, uint32(bits))
	}
	return words
}

func (o *optimiser) turnsOf(block ir.BlockID) uint64 {
	for _, later := range o.Blocks[block:] {
		if slices.ContainsFunc(later.Succs, func(to ir.BlockID) bool { return to <= block }) {
			return loopTurns
		}
	}
	return 1
}

// sampleQuad returns none if this dispatch is better off without the table.
func (s *specialiser) sampleQuad(predicate ir.Value, args texture.SampleArgs[ir.Value], use quadUse, samples uint64, writes []ir.Value) ir.Value {
	layout := s.carry(use.layout)
	table := s.CallAll(texture.QuadTableOfRoutine, args.Size()...)
	entries := s.Mul(s.Widen(table[0]), s.Widen(table[1]))
	suits := s.And(s.LeU(entries, s.Long(maxQuadTableBytes/texture.QuadBytes)),
		s.LeU(s.Mul(entries, s.Long(samplesForEntry)), s.Mul(s.Value(ir.LaunchLanes, ir.I64, 0), s.Long(samples))))
	start := s.Value(ir.Extract, ir.I64, 0, layout)
	for _, write := range writes {
		from := s.Masked(s.carry(s.Old.Arg(write, 0)), uint64(memory.Limit-1))
		suits = s.And(suits, s.Or(s.LeU(s.Add(from, s.carry(s.Old.Arg(write, 1))), start), s.LeU(s.Add(start, args.Bytes()), from)))
	}
	// Both answers are assumed, or the slower module would serve every later dispatch.
	if !s.IsConst(s.known(suits), 1) {
		return 0
	}
	config, _ := s.Constant(s.Arg(layout, 0))
	descriptor := make([]ir.Value, 4)
	for i := range descriptor {
		descriptor[i] = s.Pack(s.Arg(layout, 1+2*i), s.Arg(layout, 2+2*i))
	}
	address := s.Value(ir.QuadTable, ir.I64, config<<32|uint64(use.modes[0]), descriptor...)
	return s.CallDevice(texture.SampleQuadRoutine, predicate, s.Long(0), slices.Concat(args.Facts(), []ir.Value{address}, table, args.At())...)
}

// quadTable computes an ir.QuadTable.
func (l *Launch) quadTable(imm uint64, descriptor *[4]uint64) uint64 {
	key := texture.QuadKey{Config: texture.Config(imm >> 32), Sampler: texture.Sampler{uint32(imm)}}
	for i, pair := range descriptor {
		key.Image[2*i], key.Image[2*i+1] = uint32(pair), uint32(pair>>32)
	}
	address, err := l.Quads.QuadTable(key)
	l.err = cmp.Or(l.err, err)
	return address
}
