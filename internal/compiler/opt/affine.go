package opt

import (
	"cmp"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/descriptor"
	"github.com/wavelift/wavelift/internal/compiler/arena"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/ranges"
)

// Addresses that are apart in their low 24 bits are apart. In those bits sums
// and products are linear, however they are widened, and so are 24-bit products.
const (
	affineBits = 24
	affineMask = 1<<affineBits - 1
	maxAffine  = 256 // values that one proof looks at
)

// affineAddress says how a value differs among the lanes of a wave. In work-item i its
// low bits are those of a uniform + fixed[i] + scaled[i]×pitch.
type affineAddress struct {
	fixed, scaled laneTable
	pitch         ir.Value // an invariant, or 0
}

// laneTable is by work-item, or nil for zeros.
type laneTable []uint64

func (t laneTable) at(item int) uint64 {
	if t == nil {
		return 0
	}
	return t[item]
}

var uniformAddress = &affineAddress{}

// affines works out those of the values that one address is made from.
type affines struct {
	*addresses
	found map[ir.Value]*affineAddress // nil where there is none
}

// laneBytes is the bytes that a lane touches: some pieces, at offsets from its address.
type laneBytes struct {
	offsets     []int64
	size        int64 // of a piece
	mayCoincide bool  // lanes with equal addresses count as one
}

// bytesApart reports whether no two lanes of a wave share bytes at an address.
func (a *addresses) bytesApart(at address, e laneBytes) bool {
	// The tables are large, and dead after one proof.
	a.lanes.Arena = arena.New()
	defer a.lanes.Arena.Release()
	defer a.lanes.Forget()
	s := &affines{a, map[ir.Value]*affineAddress{}}
	p := s.ofAddress(at)
	if p == nil || a.aliased {
		return false
	}
	allowed := p.pitchesApart(int(a.Wave), a.lanes.Waves, e)
	if p.pitch == 0 || allowed.Low > allowed.High {
		return allowed.Low <= allowed.High
	}
	pitch := a.carry(p.pitch)
	return a.holds(a.LeU(a.Plus(pitch, -int64(allowed.Low)), a.Like(pitch, allowed.High-allowed.Low)))
}

func (s *affines) ofAddress(at address) *affineAddress {
	resource, index, offset := at[:4], at[4], at[5]
	if !at.inBuffer() {
		return s.of(at[0])
	} else if !s.before.all(resource) {
		return nil
	}
	words := []ir.Value{1: s.carry(resource[1]), 3: s.carry(resource[3])}
	switch {
	case !s.holds(s.Is(s.Or(s.Field(words, descriptor.BufferSwizzle), s.Field(words, descriptor.BufferAddLane)), 0)):
		return nil
	case !s.Divergent(index):
		return s.of(offset)
	}
	stride, _ := s.Constant(s.known(s.Field(words, descriptor.BufferStride)))
	return s.plus(s.of(offset), s.times(s.of(index), stride))
}

func (s *affines) of(v ir.Value) *affineAddress {
	if !s.Divergent(v) {
		return uniformAddress
	}
	found, seen := s.found[v]
	if seen || len(s.found) > maxAffine {
		return found
	}
	s.found[v] = nil
	if table := s.lanes.Of(v); table != nil {
		found = &affineAddress{fixed: table}
	} else {
		found = s.derive(v)
	}
	s.found[v] = found
	return found
}

func (s *affines) derive(v ir.Value) *affineAddress {
	op, args := s.Op(v), s.Args(v)
	x, constant, withConstant := s.WithConstant(v, op)
	switch {
	case op == ir.Low, op == ir.Pack, op == ir.And && withConstant && constant&affineMask == affineMask:
		return s.of(args[0])
	case op == ir.Add, op == ir.Or && (s.fitsBelow(args[0], args[1]) || s.fitsBelow(args[1], args[0])):
		return s.plus(s.of(args[0]), s.of(args[1]))
	case op == ir.Sub:
		return s.plus(s.of(args[0]), s.times(s.of(args[1]), affineMask))
	case op == ir.Shl && withConstant && constant < 32:
		return s.times(s.of(x), 1<<constant)
	case (op == ir.ShrS || op == ir.ShrU) && withConstant && constant <= 32 && s.Op(x) == ir.Pack && s.IsConst(s.Arg(x, 0), 0):
		return s.times(s.of(s.Arg(x, 1)), 1<<(32-constant)) // how LLVM widens and scales at once
	case op == ir.Mul && withConstant:
		return s.times(s.of(x), constant)
	case op == ir.Mul:
		return cmp.Or(s.pitched(args[0], args[1]), s.pitched(args[1], args[0]))
	case op == ir.Select && !s.Divergent(args[0]):
		return s.common(v, args[1:])
	case op == ir.Phi:
		return s.common(v, args)
	}
	return nil
}

// fitsBelow reports whether all of x's bits lie below those of y.
func (s *affines) fitsBelow(x, y ir.Value) bool {
	return s.Type(x) == ir.I32 && s.values.Of(x).High < 1<<s.values.Zeros(y)
}

func (s *affines) times(x *affineAddress, factor uint64) *affineAddress {
	if x == nil {
		return nil
	}
	scale := func(table laneTable) laneTable {
		if table == nil {
			return nil
		}
		scaled := arena.Room[uint64](s.lanes.Arena, len(table))[:len(table)]
		for i, x := range table {
			scaled[i] = x * factor
		}
		return scaled
	}
	return &affineAddress{scale(x.fixed), scale(x.scaled), x.pitch}
}

func (s *affines) plus(x, y *affineAddress) *affineAddress {
	if x == nil || y == nil || x.pitch != 0 && y.pitch != 0 && x.pitch != y.pitch {
		return nil
	}
	sum := func(a, b laneTable) laneTable {
		if a == nil {
			return b
		} else if b == nil {
			return a
		}
		total := arena.Room[uint64](s.lanes.Arena, len(a))[:len(a)]
		ir.Eval(ir.Add, ir.I64, 0, total, a, b, nil)
		return total
	}
	return &affineAddress{fixed: sum(x.fixed, y.fixed), scaled: sum(x.scaled, y.scaled), pitch: cmp.Or(x.pitch, y.pitch)}
}

func (s *affines) pitched(v, pitch ir.Value) *affineAddress {
	if x := s.of(v); x != nil && x.pitch == 0 && s.before.has(pitch) {
		return &affineAddress{scaled: x.fixed, pitch: pitch}
	}
	return nil
}

// common is the affineAddress that all of v's sources have. A loop's other values are
// worked out as if its first's were that; if not, the whole proof fails with v.
func (s *affines) common(v ir.Value, sources []ir.Value) *affineAddress {
	first := s.of(sources[0])
	s.found[v] = first
	for _, source := range sources[1:] {
		other := s.of(source)
		if first == nil || other == nil || other.pitch != first.pitch || !s.inStep(other.fixed, first.fixed) || !s.inStep(other.scaled, first.scaled) {
			return nil
		}
	}
	return first
}

// inStep reports whether two tables differ by a uniform.
func (s *affines) inStep(a, b laneTable) bool {
	for first, size := 0, int(s.Wave); first < max(len(a), len(b)); first += size {
		for i := first; i < first+size; i++ {
			if (a.at(i)-b.at(i)-a.at(first)+b.at(first))&affineMask != 0 {
				return false
			}
		}
	}
	return true
}

// pitchesApart returns the pitches that keep the laneBytes of any two lanes of a wave
// apart. The interval may be empty.
func (p *affineAddress) pitchesApart(size, waves int, e laneBytes) ranges.Interval {
	type place struct{ row, column int64 }
	from := func(first, x uint64) int64 { return int64(x-first) << (64 - affineBits) >> (64 - affineBits) }
	allowed, none := ranges.Interval{High: affineMask}, ranges.Interval{Low: 1}
	inOrder := func(a, b place) int {
		if a.row != b.row {
			return cmp.Compare(a.row, b.row)
		}
		return cmp.Compare(a.column, b.column)
	}
	var wave, previous [64]place
	places := make([]place, 0, 2*len(wave))
	for first := 0; first < waves*size; first += size {
		for lane := range size {
			wave[lane] = place{from(p.scaled.at(first), p.scaled.at(first+lane)), from(p.fixed.at(first), p.fixed.at(first+lane))}
		}
		if first > 0 && wave == previous { // as most are
			continue
		}
		previous, places = wave, places[:0]
		lanes := wave[:size]
		if e.mayCoincide {
			slices.SortFunc(lanes, inOrder)
			lanes = slices.Compact(lanes)
		}
		var left, right int64
		for _, at := range lanes {
			for _, offset := range e.offsets {
				column := at.column + offset
				places, left, right = append(places, place{at.row, column}), min(left, column), max(right, column)
			}
		}
		slices.SortFunc(places, inOrder)
		width, height := right-left+e.size, places[len(places)-1].row-places[0].row
		if width > affineMask {
			return none
		}
		for i, at := range places[1:] {
			if step := at.row - places[i].row; step > 0 { // rows may neither overlap nor wrap around
				allowed.Low, allowed.High = max(allowed.Low, uint64((width+step-1)/step)), min(allowed.High, uint64((affineMask-width)/height))
			} else if at.column-places[i].column < e.size {
				return none
			}
		}
	}
	return allowed
}
