package opt

import (
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/ranges"
)

// promoteScratch keeps in values the dwords of scratch that are only ever
// written whole, at constant addresses: spills, and the variables of
// unoptimised code. Masks and stack pointers that pass through them come to
// light, and with those more addresses.
func (o *optimiser) promoteScratch() {
	const rounds = 4
	for round := 0; round < rounds && o.Accesses(ir.Scratch); round++ {
		written, read := o.otherScratch(ir.Store), o.otherScratch(ir.Load)
		promotes := func(v ir.Value) bool {
			address, whole := scratchDword(o.Func, v)
			return whole && !written(address) && (o.Op(v) == ir.Load || !read(address))
		}
		if !o.Some(promotes) {
			return
		}
		type place struct {
			block   ir.BlockID
			address uint64
		}
		r, latest := ir.NewRewriter(o.Func), map[place]ir.Value{}
		var value func(p place) ir.Value
		value = func(p place) ir.Value {
			if p.block == 0 && latest[p] == 0 {
				return r.Word(0)
			}
			if latest[p] == 0 {
				v := r.NewMerge(p.block, ir.I32, true, func(pred ir.BlockID) ir.Value { return value(place{pred, p.address}) })
				latest[p] = v
			}
			return latest[p]
		}
		r.Visit = func(v ir.Value, args []ir.Value) ir.Value {
			address, ok := scratchDword(r.Old, v)
			if !ok || written(address) {
				return r.Copy(v, args)
			}
			p := place{r.Block, address}
			switch {
			case r.Old.Op(v) == ir.Load:
				return r.Select(args[0], value(p), r.Word(0))
			case r.IsConst(args[0], 1):
				latest[p] = args[2]
			default:
				latest[p] = r.Select(args[0], args[2], value(p))
			}
			if read(address) {
				return r.Copy(v, args)
			}
			return 0
		}
		o.finish(r)
		o.forwardSpills()
	}
}

func isScratch(n *ir.Node) bool { return n.IsAccess() && n.Access().Space == ir.Scratch }

// scratchDword matches an access to one fixed dword of scratch.
func scratchDword(f *ir.Func, v ir.Value) (address uint64, ok bool) {
	if n := &f.Nodes[v]; !isScratch(n) || n.Access().Bytes != 4 {
		return 0, false
	}
	address, ok = f.Constant(f.Arg(v, 1))
	return address, ok && address%4 == 0
}

// otherScratch says which dwords the remaining loads, or stores, may touch.
func (o *optimiser) otherScratch(op ir.Op) func(address uint64) bool {
	fixed, others := map[uint64]bool{}, ranges.Interval{Low: 1 << 32}
	for v := range o.All {
		if _, whole := scratchDword(o.Func, v); whole || o.Op(v) != op || !isScratch(&o.Nodes[v]) {
			continue
		}
		at := o.ranges().Of(o.Arg(v, 1))
		end := at.High + uint64(o.Nodes[v].Access().Bytes) - 1
		if at.Exact() {
			fixed[at.Low&^3], fixed[end&^3] = true, true
		} else {
			others = others.Union(ranges.Interval{Low: at.Low, High: end})
		}
	}
	return func(address uint64) bool {
		return fixed[address] || others.Overlaps(ranges.Interval{Low: address, High: address + 3})
	}
}
