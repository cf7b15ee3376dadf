package ir

import "github.com/wavelift/wavelift/internal/compiler/arena"

// LaneTables evaluates what follows from the lanes' numbers and from some inputs,
// in each lane of some waves. It does so on demand, and the function may still be growing.
type LaneTables struct {
	Func  *Func
	Waves int
	// Input, if it is set, gives a WaveIndex, a LaneInput or a WaveInput, or returns nil.
	Input func(n *Node) func(wave, lane int) uint64
	// Given, unless it is 0, is a value that is taken to have GivenBits in all lanes.
	Given     Value
	GivenBits uint64
	// Votes has Ballot and Any evaluated too.
	Votes bool
	// Limit, unless it is 0, is the Count at which no more tables are computed.
	Limit int
	// Arena, if it is set, holds the tables.
	Arena *arena.Arena

	follows []answer // by value
	tables  arena.Map[[]uint64]
}

type answer uint8

const (
	unasked answer = iota
	yes
	no
)

// Has reports whether v has a table, and computes none.
func (t *LaneTables) Has(v Value) bool {
	f := t.Func
	if int(v) >= len(t.follows) {
		grown := arena.Make[answer](f.Arena, max(len(f.Nodes), 2*len(t.follows)))
		copy(grown, t.follows)
		t.follows = grown
	}
	if t.follows[v] == unasked {
		found := no
		if t.has(v) {
			found = yes
		}
		t.follows[v] = found
	}
	return t.follows[v] == yes
}

func (t *LaneTables) has(v Value) bool {
	switch n := &t.Func.Nodes[v]; {
	case n.Op == Const:
		return n.Type != Tuple
	case n.Op == Lane || v == t.Given && v != 0:
		return true
	case n.Op == WaveIndex || n.Op == LaneInput || n.Op == WaveInput:
		return t.Input != nil && t.Input(n) != nil
	case !n.Op.Evaluable() && n.Op != LaneBit && !(t.Votes && (n.Op == Ballot || n.Op == Any)):
		return false
	}
	for _, arg := range t.Func.Args(v) {
		if !t.Has(arg) {
			return false
		}
	}
	return true
}

// Of returns what v is in each lane of one wave after another, or nil if that is not known.
func (t *LaneTables) Of(v Value) []uint64 {
	if !t.Has(v) {
		return nil
	}
	table, begun := t.tables.Get(uint64(v))
	if !begun && (t.Limit == 0 || t.Count() < t.Limit) {
		t.tables.At(t.Arena, uint64(v))
		table = t.compute(v)
		*t.tables.At(t.Arena, uint64(v)) = table
	}
	return table
}

// Count returns how many tables there are.
func (t *LaneTables) Count() int { return t.tables.Len() }

// Give sets Given and GivenBits. The tables must have been forgotten.
func (t *LaneTables) Give(v Value, bits uint64) {
	if v != t.Given {
		clear(t.follows)
	}
	t.Given, t.GivenBits = v, bits
}

// Forget drops the tables, as it must before their arena is released.
func (t *LaneTables) Forget() { t.tables = arena.Map[[]uint64]{} }

func (t *LaneTables) compute(v Value) []uint64 {
	f := t.Func
	n, args, size := &f.Nodes[v], f.Args(v), int(f.Wave)
	if v == t.Given {
		n, args = &Node{Op: Const, Imm: t.GivenBits}, nil
	}
	var in [3][]uint64
	for i, arg := range args {
		in[i] = t.Of(arg)
		if in[i] == nil {
			return nil
		}
	}
	table := arena.Room[uint64](t.Arena, t.Waves*size)[:t.Waves*size]
	fill := func(at func(wave, lane int) uint64) {
		for wave := range t.Waves {
			for lane := range size {
				table[wave*size+lane] = at(wave, lane)
			}
		}
	}
	switch n.Op {
	case Const:
		for i := range table {
			table[i] = n.Imm
		}
	case Lane:
		fill(func(_, lane int) uint64 { return uint64(lane) })
	case WaveIndex, LaneInput, WaveInput:
		fill(t.Input(n))
	case LaneBit:
		fill(func(wave, lane int) uint64 { return in[0][wave*size] >> lane & 1 })
	case Ballot, Any:
		masks := make([]uint64, t.Waves)
		for i, holds := range in[0] {
			if n.Op == Ballot {
				holds <<= i % size
			}
			masks[i/size] |= holds
		}
		fill(func(wave, _ int) uint64 { return masks[wave] })
	default:
		Eval(n.Op, f.Type(args[0]), n.Imm, table, in[0], in[1], in[2])
	}
	return table
}
