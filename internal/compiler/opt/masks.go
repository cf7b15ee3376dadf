package opt

import "github.com/wavelift/wavelift/internal/compiler/ir"

// splitMasks does mask arithmetic on each lane's own bit. The real bits stay
// only where something else reads them. On the way it joins the pairs of phis
// that carry the halves of a wave64 mask or of a pointer, and narrows 64-bit
// arithmetic whose high half goes unused.
func (o *optimiser) splitMasks() {
	o.Own()
	o.analysis = nil
	isMask, needsHigh := findMasks(o.Func), findHighUses(o.Func)
	m := maskSplitter{ir.NewReplacer(o.Func)}
	m.Run(splitOps, func(v, first, second ir.Value) ir.Value {
		switch op, args := m.Op(v), m.Args(v); {
		case op == ir.Known:
			return args[0]
		case op == ir.LaneBit:
			return m.bit(args[0])
		case op == ir.Pack && m.areHalves(args[0], args[1]):
			return m.pack(args[0], args[1])
		case op == ir.Low && !needsHigh[first]:
			return m.low(args[0])
		case op == ir.Eq && m.Type(args[0]) == m.MaskType() && !m.Divergent(v) && (isMask[first] || isMask[second]):
			return m.Not(m.Any(m.Xor(m.bit(args[0]), m.bit(args[1]))))
		}
		return v
	})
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

type maskSplitter struct{ *ir.Replacer }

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
