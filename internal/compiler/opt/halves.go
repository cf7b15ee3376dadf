package opt

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// narrowable returns the arguments of an I64 whose low halves alone make its own.
func narrowable(f *ir.Func, v ir.Value) []ir.Value {
	if _, count, ok := f.WithConstant(v, ir.Shl); ok && count < 32 {
		return f.Args(v)[:1]
	}
	if op := f.Op(v); op == ir.Add || op == ir.Sub || op == ir.Mul || op == ir.Select {
		return f.Args(v)[len(f.Args(v))-2:]
	}
	return nil
}

// findHighUses marks the I64 whose high half matters. Compilers multiply and
// add with v_mad_u64_u32, and leave whatever was there in the half that does
// not, which would keep stale registers alive.
func findHighUses(f *ir.Func) ir.ValueSet {
	needsHigh := ir.ByValue[bool](f)
	for b := range f.Blocks {
		for _, phi := range f.Blocks[b].Phis {
			f.MarkArgs(phi, needsHigh, true)
		}
	}
	for b := len(f.Blocks) - 1; b >= 0; b-- {
		for _, v := range slices.Backward(f.Blocks[b].Values) {
			n := &f.Nodes[v]
			f.MarkArgs(v, needsHigh, n.Op != ir.Low && (n.Type != ir.I64 || needsHigh[v] || narrowable(f, v) == nil))
		}
	}
	return needsHigh
}

// low computes the low half of v in 32 bits.
func (m maskSplitter) low(v ir.Value) ir.Value {
	sources := narrowable(m.Func, v)
	if sources == nil {
		return m.Low(v)
	}
	return m.Once(ir.KeyOf(ir.Low, ir.I32, 0, v), func() ir.Value {
		switch m.Op(v) {
		case ir.Select:
			return m.Select(m.Arg(v, 0), m.low(sources[0]), m.low(sources[1]))
		case ir.Shl:
			return m.Shl(m.low(sources[0]), m.Arg(v, 1))
		}
		return m.Binary(m.Op(v), m.low(sources[0]), m.low(sources[1]))
	})
}

func (m maskSplitter) areHalves(low, high ir.Value) bool {
	return m.Op(low) == ir.Phi && m.Op(high) == ir.Phi && m.Nodes[low].Block == m.Nodes[high].Block
}

// pack makes one phi of a pair that carries the halves of a number.
func (m maskSplitter) pack(low, high ir.Value) ir.Value {
	if m.areHalves(low, high) {
		return m.Once(ir.KeyOf(ir.Pack, ir.I64, 0, low, high), func() ir.Value {
			return m.NewMerge(m.Nodes[low].Block, ir.I64, m.Divergent(low) || m.Divergent(high), func(pred ir.BlockID) ir.Value {
				return m.pack(m.EdgeArg(low, pred), m.EdgeArg(high, pred))
			})
		})
	}
	v := m.Pack(low, high)
	if m.Op(v) == ir.Pack || m.Op(low) == ir.Low {
		return v
	}
	return m.repack(v)
}

// repack joins the phis in an operation that the builder has made 64 bits wide.
func (m maskSplitter) repack(v ir.Value) ir.Value {
	op := m.Op(v)
	if op == ir.Pack {
		return m.pack(m.Arg(v, 0), m.Arg(v, 1))
	}
	if op != ir.Add && op != ir.Select || m.Type(v) != ir.I64 {
		return v
	}
	return m.Once(ir.KeyOf(ir.Pack, ir.I64, 0, v), func() ir.Value {
		var args [3]ir.Value
		for i, arg := range m.Args(v) {
			args[i] = m.repack(arg)
		}
		return m.Value(op, ir.I64, 0, args[:len(m.Args(v))]...)
	})
}
