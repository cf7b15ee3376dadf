package stage

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// laneTables evaluates what follows from the lanes' numbers and from given inputs,
// in each lane of some waves.
type laneTables struct {
	f     *ir.Func
	waves int
	// input, unless it is nil, says what a LaneInput or a WaveInput is, or returns nil.
	input  func(n *ir.Node) func(wave, lane int) uint64
	tables map[ir.Value][]uint64
}

// of returns what v is in each lane of one wave after another, or nil if that is not known.
func (t *laneTables) of(v ir.Value) []uint64 {
	table, known := t.tables[v]
	if known || v == 0 {
		return table
	}
	if t.tables == nil {
		t.tables = map[ir.Value][]uint64{}
	}
	table = t.evaluate(v)
	t.tables[v] = table
	return table
}

func (t *laneTables) evaluate(v ir.Value) []uint64 {
	n, args, size := &t.f.Nodes[v], t.f.Args(v), int(t.f.Wave)
	fill := func(at func(wave, lane int) uint64) []uint64 {
		if at == nil {
			return nil
		}
		table := make([]uint64, t.waves*size)
		for i := range table {
			table[i] = at(i/size, i%size)
		}
		return table
	}
	switch {
	case n.Op == ir.Const && n.Type != ir.Tuple:
		return fill(func(_, _ int) uint64 { return n.Imm })
	case n.Op == ir.Lane:
		return fill(func(_, lane int) uint64 { return uint64(lane) })
	case (n.Op == ir.LaneInput || n.Op == ir.WaveInput) && t.input != nil:
		return fill(t.input(n))
	case !n.Op.Evaluable() && n.Op != ir.LaneBit && n.Op != ir.Ballot && n.Op != ir.Any,
		slices.ContainsFunc(args, func(arg ir.Value) bool { return t.of(arg) == nil }):
		return nil
	}
	var in [3][]uint64
	for i, arg := range args {
		in[i] = t.of(arg)
	}
	switch n.Op {
	case ir.LaneBit:
		return fill(func(wave, lane int) uint64 { return in[0][wave*size] >> lane & 1 })
	case ir.Ballot, ir.Any:
		masks := make([]uint64, t.waves)
		for i, holds := range in[0] {
			if n.Op == ir.Ballot {
				holds <<= i % size
			}
			masks[i/size] |= holds
		}
		return fill(func(wave, _ int) uint64 { return masks[wave] })
	}
	table := make([]uint64, t.waves*size)
	ir.Eval(n.Op, t.f.Type(args[0]), n.Imm, table, in[0], in[1], in[2])
	return table
}
