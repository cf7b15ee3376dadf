package opt

import "github.com/wavelift/wavelift/internal/compiler/ir"

// splitMasks does mask arithmetic on each lane's own bit. The real bits stay
// only where something else reads them. On the way it joins the pairs of phis
// that carry the halves of a wave64 mask or of a pointer, and narrows 64-bit
// arithmetic whose high half goes unused.
func (o *optimiser) splitMasks() {
	isMask, needsHigh := findMasks(o.Func), findHighUses(o.Func)
	m := maskSplitter{ir.NewRewriter(o.Func)}
	m.Only = splitOps
	m.Visit = func(v ir.Value, args []ir.Value) ir.Value {
		switch old := m.Old; old.Op(v) {
		case ir.Known:
			return args[0]
		case ir.Pack:
			return m.pack(args[0], args[1])
		case ir.Low:
			if !needsHigh[old.Arg(v, 0)] {
				return m.low(args[0])
			}
		case ir.LaneBit:
			return m.bit(args[0])
		case ir.Eq:
			x, y := old.Arg(v, 0), old.Arg(v, 1)
			if old.Type(x) == old.MaskType() && !old.Divergent(v) && (isMask[x] || isMask[y]) {
				return m.Not(m.Any(m.Xor(m.bit(args[0]), m.bit(args[1]))))
			}
		}
		return m.Copy(v, args)
	}
	o.finish(m.Rewriter)
}

var (
	splitOps  = ir.Ops(ir.Known, ir.Pack, ir.Low, ir.LaneBit, ir.Eq)
	movesBits = ir.Ops(ir.And, ir.Or, ir.Xor, ir.Not, ir.Select, ir.Phi, ir.Pack, ir.Low, ir.High)
	ballots   = ir.Ops(ir.Ballot)
)

// findMasks marks the integers whose bits may come from a Ballot. No boolean is made
// of those by moving bits.
func findMasks(f *ir.Func) ir.ValueSet {
	isMask := ir.ByValue[bool](f)
	for _, v := range f.Find(ballots) {
		isMask[v] = true
	}
	f.Propagate(isMask, movesBits)
	return isMask
}

type maskSplitter struct{ *ir.Rewriter }

// bit returns this lane's bit of a mask.
func (m maskSplitter) bit(mask ir.Value) ir.Value {
	op := m.Op(mask)
	if !isConnective(op) && op != ir.Select && op != ir.Phi {
		return m.LaneBit(mask)
	}
	return m.Once(ir.KeyOf(ir.LaneBit, ir.Bool, 0, mask), func() ir.Value {
		switch args := m.Args(mask); op {
		case ir.Phi:
			return m.NewMerge(m.Nodes[mask].Block, ir.Bool, true, func(pred ir.BlockID) ir.Value { return m.bit(m.EdgeArg(mask, pred)) })
		case ir.Not:
			return m.Not(m.bit(args[0]))
		case ir.Select:
			return m.Select(args[0], m.bit(args[1]), m.bit(args[2]))
		default:
			return m.Binary(op, m.bit(args[0]), m.bit(args[1]))
		}
	})
}
