package opt

import (
	"cmp"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/descriptor"
	"github.com/wavelift/wavelift/internal/compiler/arena"
	"github.com/wavelift/wavelift/internal/compiler/ir"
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
	fixed, scaled []uint64 // by work-item
	pitch         ir.Value // an invariant, or 0
	exact         bool     // the whole value is fixed[i]
}

// affines works out those of the values that one address is made from.
type affines struct {
	*addresses
	scratch *arena.Arena // for the tables, which are large, and dead after one proof
	zero    []uint64
	found   map[ir.Value]*affineAddress // nil where there is none
}

func (a *addresses) newAffines(scratch *arena.Arena) *affines {
	return &affines{a, scratch, arena.Make[uint64](scratch, int(a.waves*a.Wave)), map[ir.Value]*affineAddress{}}
}

// laneBytes is the bytes that a lane touches: some pieces, at offsets from its address.
type laneBytes struct {
	offsets     []int64
	size        int64 // of a piece
	mayCoincide bool  // lanes with equal addresses count as one
}

// bytesApart reports whether no two lanes of a wave share bytes at an address.
func (a *addresses) bytesApart(at address, e laneBytes) bool {
	scratch := arena.New()
	defer scratch.Release()
	p := a.newAffines(scratch).ofAddress(at)
	if p == nil || a.aliased {
		return false
	}
	allowed := p.pitchesApart(a.Wave, e)
	if p.pitch == 0 || allowed.low > allowed.high {
		return allowed.low <= allowed.high
	}
	pitch := a.carry(p.pitch)
	return a.holds(a.LeU(a.Plus(pitch, -int64(allowed.low)), a.Like(pitch, allowed.high-allowed.low)))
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
	found, seen := s.found[v]
	if seen || len(s.found) > maxAffine {
		return found
	}
	s.found[v] = nil
	if found = s.evaluate(v); found == nil && s.Divergent(v) {
		found = s.derive(v)
	} else if found == nil {
		found = &affineAddress{fixed: s.zero, scaled: s.zero}
	}
	s.found[v] = found
	return found
}

func (s *affines) table(at func(item int) uint64) []uint64 {
	table := arena.Make[uint64](s.scratch, len(s.zero))
	for item := range table {
		table[item] = at(item)
	}
	return table
}

// evaluate returns nil unless v follows from the work-item alone.
func (s *affines) evaluate(v ir.Value) *affineAddress {
	var table []uint64
	switch n := &s.Nodes[v]; {
	case n.Op == ir.Const:
		table = s.table(func(int) uint64 { return n.Imm })
	case n.Op == ir.Lane:
		table = s.table(func(item int) uint64 { return uint64(item) % uint64(s.Wave) })
	case n.Op == ir.WaveIndex:
		table = s.table(func(item int) uint64 { return uint64(item) / uint64(s.Wave) })
	case n.Op.Evaluable():
		var in [3][]uint64
		for i, arg := range s.Args(v) {
			operand := s.of(arg)
			if operand == nil || !operand.exact {
				return nil
			}
			in[i] = operand.fixed
		}
		table = arena.Make[uint64](s.scratch, len(s.zero))
		ir.Eval(n.Op, firstType(s.Func, v), n.Imm, table, in[0], in[1], in[2])
	default:
		return nil
	}
	return &affineAddress{fixed: table, scaled: s.zero, exact: true}
}

func (s *affines) derive(v ir.Value) *affineAddress {
	op, args := s.Op(v), s.Args(v)
	x, constant, withConstant := s.WithConstant(v, op)
	switch {
	case op == ir.Low, op == ir.Pack, op == ir.And && withConstant && constant&affineMask == affineMask:
		return s.times(s.of(args[0]), 1)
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
	return s.Type(x) == ir.I32 && s.bounds()[x].high < 1<<s.aligned()[y]
}

func (s *affines) times(x *affineAddress, factor uint64) *affineAddress {
	if x == nil {
		return nil
	}
	scale := func(table []uint64) []uint64 { return s.table(func(i int) uint64 { return table[i] * factor }) }
	return &affineAddress{fixed: scale(x.fixed), scaled: scale(x.scaled), pitch: x.pitch}
}

func (s *affines) plus(x, y *affineAddress) *affineAddress {
	if x == nil || y == nil || x.pitch != 0 && y.pitch != 0 && x.pitch != y.pitch {
		return nil
	}
	sum := func(a, b []uint64) []uint64 { return s.table(func(i int) uint64 { return a[i] + b[i] }) }
	return &affineAddress{fixed: sum(x.fixed, y.fixed), scaled: sum(x.scaled, y.scaled), pitch: cmp.Or(x.pitch, y.pitch)}
}

func (s *affines) pitched(v, pitch ir.Value) *affineAddress {
	if x := s.of(v); x != nil && x.pitch == 0 && s.before.has(pitch) {
		return &affineAddress{fixed: s.zero, scaled: x.fixed, pitch: pitch}
	}
	return nil
}

// common is the affineAddress that all of v's sources have. A loop's other values are
// worked out as if its first's were that; if not, the whole proof fails with v.
func (s *affines) common(v ir.Value, sources []ir.Value) *affineAddress {
	first := s.times(s.of(sources[0]), 1)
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
func (s *affines) inStep(a, b []uint64) bool {
	for i := range a {
		if first := i - i%int(s.Wave); (a[i]-b[i]-a[first]+b[first])&affineMask != 0 {
			return false
		}
	}
	return true
}

// pitchesApart returns the pitches that keep the laneBytess of any two lanes of a wave
// apart. The interval may be empty.
func (p *affineAddress) pitchesApart(wave uint32, e laneBytes) interval {
	type place struct{ row, column int64 }
	from := func(first, x uint64) int64 { return int64(x-first) << (64 - affineBits) >> (64 - affineBits) }
	allowed, none := interval{0, affineMask}, interval{1, 0}
	inOrder := func(a, b place) int { return cmp.Or(cmp.Compare(a.row, b.row), cmp.Compare(a.column, b.column)) }
	var lanes, places []place
	for first := 0; first < len(p.fixed); first += int(wave) {
		lanes, places = lanes[:0], places[:0]
		for item := first; item < first+int(wave); item++ {
			lanes = append(lanes, place{from(p.scaled[first], p.scaled[item]), from(p.fixed[first], p.fixed[item])})
		}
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
				allowed = interval{max(allowed.low, uint64((width+step-1)/step)), min(allowed.high, uint64((affineMask-width)/height))}
			} else if at.column-places[i].column < e.size {
				return none
			}
		}
	}
	return allowed
}
