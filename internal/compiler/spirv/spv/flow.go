package spv

import "github.com/wavelift/wavelift/internal/compiler/arena"

// If writes a structured selection. otherwise may be nil, and either arm may
// end its block itself.
func (f *Function) If(condition ID, then, otherwise func()) {
	m := f.Module
	yes, merge := m.NewID(), m.NewID()
	no := merge
	if otherwise != nil {
		no = m.NewID()
	}
	f.Do(OpSelectionMerge, merge, ID(SelectionControlNone))
	f.Do(OpBranchConditional, condition, yes, no)
	f.Arm(yes, then)
	if otherwise != nil {
		f.Branch(merge)
		f.Arm(no, otherwise)
	}
	f.Label(merge)
}

// Arm writes one arm of a selection, for a caller that has written the branch to it.
func (f *Function) Arm(label ID, write func()) {
	f.Label(label)
	f.enter(label)
	write()
	f.leave()
}

// Choose is If for arms that each give values of the types and leave their
// block open. It returns the values of the arm that ran.
func (f *Function) Choose(condition ID, types []ID, then, otherwise func() []ID) []ID {
	var yes, no []ID
	var yesBlock, noBlock ID
	f.If(condition,
		func() { yes = then(); yesBlock = f.block },
		func() { no = otherwise(); noBlock = f.block })
	return f.merge(types, yes, yesBlock, no, noBlock)
}

// When is Choose for an else arm that has no code.
func (f *Function) When(condition ID, types []ID, then func() []ID, otherwise []ID) []ID {
	var yes []ID
	var yesBlock ID
	noBlock := f.block
	f.If(condition, func() { yes = then(); yesBlock = f.block }, nil)
	return f.merge(types, yes, yesBlock, otherwise, noBlock)
}

func (f *Function) merge(types, yes []ID, yesBlock ID, no []ID, noBlock ID) []ID {
	values := arena.Room[ID](f.Module.Arena, len(types))
	for i, t := range types {
		values = append(values, f.Op(OpPhi, t, yes[i], yesBlock, no[i], noBlock))
	}
	return values
}

// ChooseOne is Choose for one value.
func (f *Function) ChooseOne(condition, t ID, then, otherwise func() ID) ID {
	return f.Choose(condition, []ID{t}, func() []ID { return []ID{then()} }, func() []ID { return []ID{otherwise()} })[0]
}

// Loop is a structured loop that is being written:
//
//	l := f.Loop([]ID{u32}, []ID{zero})
//	l.While(f.Op(OpULessThan, boolean, l.Values[0], n))
//	...
//	l.End(f.Op(OpIAdd, u32, l.Values[0], one))
type Loop struct {
	Values                  []ID // at the start of an iteration; usable after the loop too
	Header, Continue, Merge ID

	f    *Function
	phis []Phi
}

// Loop opens a loop that carries values of the types from one iteration to the next.
func (f *Function) Loop(types, initial []ID) *Loop {
	m := f.Module
	l := arena.Ptr(m.Arena, Loop{Header: m.NewID(), Continue: m.NewID(), Merge: m.NewID(), f: f})
	before := f.block
	f.Label(l.Header)
	f.enter(l.Header)
	for i, t := range types {
		phi := f.Phi(t, 2)
		phi.Set(0, initial[i], before)
		l.phis, l.Values = append(l.phis, phi), append(l.Values, phi.ID)
	}
	f.Do(OpLoopMerge, l.Merge, l.Continue, ID(LoopControlNone))
	f.Label(m.NewID())
	return l
}

// While leaves the loop unless the condition holds.
func (l *Loop) While(condition ID) {
	stay := l.f.Module.NewID()
	l.f.Do(OpBranchConditional, condition, stay, l.Merge)
	l.f.Label(stay)
}

// End closes the loop, with the values for the next iteration, and opens the block
// after it. Unless the caller has started the Continue block, End does.
func (l *Loop) End(next ...ID) {
	f := l.f
	if f.block != l.Continue {
		f.Label(l.Continue)
	}
	for i, phi := range l.phis {
		phi.Set(1, next[i], l.Continue)
	}
	f.Branch(l.Header)
	f.leave()
	f.Label(l.Merge)
}
