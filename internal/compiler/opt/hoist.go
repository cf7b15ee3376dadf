package opt

import (
	"slices"

	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// maxHoisted bounds the dwords that the host reads for each dispatch.
const maxHoisted = 384

// hoistLoads has the host do the scalar loads whose addresses follow from the
// user data, such as those of kernel arguments and descriptors, and makes a
// constant of each Known that follows from these.
func (o *optimiser) hoistLoads() {
	if o.Launch == nil {
		return
	}
	room := maxHoisted
	if acquiresScalars(o.Func) {
		room = 0
	}
	o.finish(o.respecialiser(func(s *respecialiser, v ir.Value, args []ir.Value) ir.Value {
		switch n := &s.Old.Nodes[v]; {
		case n.Op == ir.Known && s.after.has(args[0]) && (n.Imm == ir.Required || o.Launch.History.admits(v, s.after.value(args[0]))):
			return s.known(args[0])
		case n.Op == ir.Load && n.Access().Flags&(ir.Scalar|ir.Coherent) == ir.Scalar && room > 0 && s.after.all(args):
			count := len(s.Nodes)
			if dwords := s.loadAtLaunch(n.Access(), args); dwords != nil {
				if int(dwords[0]) >= count { // not a repeat
					room -= len(dwords)
				}
				return s.takeApart(v, dwords)
			}
		}
		return s.Copy(v, args)
	}).rewriter)
}

// acquiresScalars reports whether scalar loads may be meant to see the dispatch's own stores.
func acquiresScalars(f *ir.Func) bool {
	return f.Has(ir.Fence) && f.Some(func(v ir.Value) bool { return f.Op(v) == ir.Fence && ir.FenceKind(f.Nodes[v].Imm) == ir.AcquireScalar })
}

// loadAtLaunch returns nil if the load would fault, which is for the program
// to find out: it may never get there. It also leaves a constant buffer to the
// device if the host would have to wait for it.
func (s *specialiser) loadAtLaunch(a ir.Access, args []ir.Value) (dwords []ir.Value) {
	predicate, address, _ := a.Split(args)
	whole := false
	if a.Space == ir.Buffer {
		b := s.buffer(address)
		if s.IsConst(s.known(s.Value(ir.OnDevice, ir.Bool, 0, b.base, s.Widen(b.records))), 1) {
			return nil
		}
		// One guard costs the host less than a range check for each dword.
		whole = s.holds(b.holds(4 * uint32(a.Dwords())))
	}
	for i := range uint32(a.Dwords()) {
		var at ir.Value
		inside := predicate
		if a.Space == ir.Buffer {
			b := s.buffer(address)
			at = s.Add(b.base, s.Widen(b.within(4*i)))
			if !whole {
				inside = s.And(inside, b.holds(4*i+4))
			}
		} else {
			at = s.Plus(address[0], int64(4*i))
		}
		if s.after.value(s.AndNot(inside, s.isMapped(at, s.Long(4), false))) != 0 {
			return nil
		}
		dwords = append(dwords, s.Value(ir.LaunchLoad, ir.I32, 0, inside, at))
	}
	return dwords
}

// checkModes refuses a float mode that is set from data.
func (o *optimiser) checkModes() {
	if !o.Has(ir.Known) {
		return
	}
	fromData := ir.ByValue[bool](o.Func)
	write := ir.ByValue[ir.Value](o.Func) // a Known of data that a value is made from
	o.Fixpoint(func(v ir.Value) bool {
		op, before, wasData := o.Op(v), write[v], fromData[v]
		plain := op == ir.Phi || op.Evaluable()
		fromData[v] = !plain || slices.ContainsFunc(o.Args(v), func(arg ir.Value) bool { return fromData[arg] })
		for _, arg := range o.Args(v) {
			if plain && write[v] == 0 {
				write[v] = write[arg]
			}
		}
		if op == ir.Known && fromData[v] {
			write[v] = v
		}
		return write[v] != before || fromData[v] != wasData
	})
	for v := range o.All {
		op, args := o.Op(v), o.Args(v)
		takesMode := op == ir.FloatCompare || op == ir.Atomic || op == ir.Call && o.Callee(v).Source == softfloat.Add32Builtin.Source
		if takesMode && write[args[len(args)-1]] != 0 {
			o.err = &Unsupported{"a write of the mode register whose value is not known at translation", o.Nodes[write[args[len(args)-1]]].At}
			return
		}
	}
}
