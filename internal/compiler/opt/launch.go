package opt

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// Launch is what a dispatch starts with.
type Launch struct {
	UserData *[work.MaxUserData]uint32
	// LastGroup bounds the ids of the groups.
	LastGroup [3]uint32
	Memory    abi.Memory
	Device    abi.Device // may be nil
	History   History    // likewise

	err    error // memory's own
	missed bool  // a LaunchLoad met unmapped memory

	word [4]byte // scratch

	// A preamble reads descriptors a dword at a time, so it keeps the bytes around the last.
	nearby      []byte
	nearbyStart memory.Address
}

// compute gives the result of an invariant operation other than a call.
func (l *Launch) compute(n *ir.Node, argType ir.Type, in []uint64) uint64 {
	switch n.Op {
	case ir.Const:
		return n.Imm
	case ir.UserData:
		return uint64(l.UserData[n.Imm])
	case ir.LastGroup:
		return uint64(l.LastGroup[n.Imm])
	case ir.LaunchLoad:
		return l.load(in[0] != 0, memory.Cut(in[1]))
	case ir.DrawParam, ir.OnDevice, ir.ImageHandle, ir.ImageTable:
		return l.askDevice(n, in)
	case ir.MappingBefore, ir.MappingAfter, ir.MappingDevice:
		at := memory.Cut(in[0])
		switch mapping, mapped := l.Memory.Mapping(at, n.Imm != 0); {
		case !mapped:
			return 0
		case n.Op == ir.MappingBefore:
			return uint64(at - mapping.Start)
		case n.Op == ir.MappingAfter:
			return uint64(mapping.End() - at)
		default:
			return mapping.Device + uint64(at-mapping.Start)
		}
	}
	return ir.EvalOne(n.Op, argType, n.Imm, in)
}

func (l *Launch) askDevice(n *ir.Node, in []uint64) uint64 {
	words := func(to []uint32, from []uint64) {
		for i := range to {
			to[i] = uint32(from[i])
		}
	}
	switch {
	case l.Device == nil:
		return 0
	case n.Op == ir.DrawParam:
		return uint64(l.Device.DrawParam(int(n.Imm)))
	case n.Op == ir.OnDevice:
		return builtin.Bit(l.Device.OnDevice(memory.Range{Start: memory.Cut(in[0]), Size: in[1]}))
	case n.Op == ir.ImageHandle:
		key := abi.ImageKey{Op: uint32(n.Imm)}
		words(key.Image[:], in)
		words(key.Sampler[:], in[8:])
		return uint64(l.Device.ImageHandle(key))
	}
	key := abi.TableKey{Op: uint32(n.Imm), Images: memory.Cut(in[0]), Samplers: memory.Cut(in[1]), Stride: uint32(in[6]), Count: uint32(in[7])}
	words(key.Sampler[:], in[2:])
	table, err := l.Device.ImageTable(key)
	l.err = cmp.Or(l.err, err)
	return [...]uint64{ir.TableAddress: table.Address, ir.TableCount: uint64(table.Count), ir.TableComplete: builtin.Bit(table.Complete)}[n.Imm>>32]
}

func (l *Launch) loadNearby(enabled bool, at memory.Address) uint64 {
	if enabled && l.Device != nil {
		if uint64(at-l.nearbyStart) >= uint64(len(l.nearby)) {
			l.nearbyStart, l.nearby = l.Device.HostBytes(at)
		}
		if rest := l.nearby[min(uint64(at-l.nearbyStart), uint64(len(l.nearby))):]; len(rest) >= 4 {
			return uint64(binary.LittleEndian.Uint32(rest))
		}
	}
	return l.load(enabled, at)
}

func (l *Launch) load(enabled bool, at memory.Address) uint64 {
	if !enabled {
		return 0
	}
	err := l.Memory.Read(at, l.word[:])
	if err == nil {
		return uint64(binary.LittleEndian.Uint32(l.word[:]))
	}
	if _, gap := errors.AsType[*memory.UnmappedError](err); gap {
		l.missed = true
	} else {
		l.err = cmp.Or(l.err, err)
	}
	return 0
}

// invariants finds the values of a function that are the same throughout a
// dispatch, and what they are in one. The function may still be growing.
type invariants struct {
	f         *ir.Func
	launch    *Launch
	state     []invariance
	evaluator ir.Evaluator
}

type invariance uint8

const (
	unexamined invariance = iota
	invariant
	variable
)

func (o *optimiser) invariantsOf(f *ir.Func) *invariants {
	in := &invariants{f: f, launch: o.Launch}
	in.evaluator = ir.Evaluator{Func: f, Input: in.input}
	return in
}

// readsLaunch reports whether only the host can compute an operation.
func readsLaunch(op ir.Op) bool {
	return op == ir.UserData || op >= ir.LaunchLoad && op <= ir.MappingDevice
}

// has reports whether v is an invariant whose value can be asked for.
func (in *invariants) has(v ir.Value) bool {
	if in.launch == nil {
		return in.f.Op(v) == ir.Const
	}
	if int(v) >= len(in.state) {
		in.state = append(in.state, make([]invariance, len(in.f.Nodes)-len(in.state))...)
	}
	if in.state[v] == unexamined {
		op, state := in.f.Op(v), variable
		pure := op == ir.Const || op == ir.Call || op == ir.Extract || op.Evaluable() || readsLaunch(op)
		if pure && in.all(in.f.Args(v)) {
			state = invariant
		}
		in.state[v] = state
	}
	return in.state[v] == invariant
}

func (in *invariants) all(values []ir.Value) bool {
	return !slices.ContainsFunc(values, func(v ir.Value) bool { return !in.has(v) })
}

// value is for an invariant.
func (in *invariants) value(v ir.Value) uint64 {
	bits, _ := in.evaluator.Eval(v)
	return bits
}

func (in *invariants) input(v ir.Value) (bits uint64, known bool) {
	args, _ := in.evaluator.EvalAll(nil, in.f.Args(v))
	return in.launch.compute(&in.f.Nodes[v], firstType(in.f, v), args), true
}

func firstType(f *ir.Func, v ir.Value) ir.Type {
	if args := f.Args(v); len(args) > 0 {
		return f.Type(args[0])
	}
	return ir.Void
}

// specialiser builds values that may rely on the dispatch, and guards what they rely on.
type specialiser struct {
	*ir.Builder
	Old           *ir.Func
	before, after *invariants // of the old function and of the new
	carried       map[ir.Value]ir.Value
}

// withGuards lets a pass that edits the program in place add guards to it.
func (o *optimiser) withGuards(build func(s *specialiser)) {
	count := len(o.Blocks[0].Values)
	build(o.inPlace())
	if len(o.Blocks[0].Values) > count {
		o.DropDeadValues()
	}
}

func (o *optimiser) inPlace() *specialiser {
	in := o.invariantsOf(o.Func)
	return &specialiser{ir.NewEditor(o.Func), o.Func, in, in, map[ir.Value]ir.Value{}}
}

// respecialiser is a specialiser that rewrites the program.
type respecialiser struct {
	*specialiser
	rewriter *ir.Rewriter
	// dwords are the results of old loads that were taken apart.
	dwords [][]ir.Value
}

// respecialiser prepares a rewrite in which visit sees all but the Extracts of
// loads that it has taken apart.
func (o *optimiser) respecialiser(visit func(s *respecialiser, v ir.Value, args []ir.Value) ir.Value) *respecialiser {
	r := ir.NewRewriter(o.Func)
	s := &respecialiser{&specialiser{&r.Builder, r.Old, o.invariantsOf(r.Old), o.invariantsOf(r.Func), map[ir.Value]ir.Value{}},
		r, ir.ByValue[[]ir.Value](r.Old)}
	r.Visit = func(v ir.Value, args []ir.Value) ir.Value {
		if r.Old.Op(v) == ir.Extract {
			if dwords := s.dwords[r.Old.Arg(v, 0)]; dwords != nil {
				return dwords[r.Old.Nodes[v].Imm]
			}
		}
		return visit(s, v, args)
	}
	return s
}

// takeApart gives an old load its result, dword by dword.
func (s *respecialiser) takeApart(load ir.Value, dwords []ir.Value) ir.Value {
	s.dwords[load] = dwords
	return dwords[0]
}

// Copy computes what an old value does, from new arguments.
func (s *specialiser) Copy(old ir.Value, args []ir.Value) ir.Value {
	n := s.Old.Nodes[old]
	return s.Value(n.Op, n.Type, n.Imm, args...)
}

// carry copies an old invariant to here, wherever it was defined.
func (s *specialiser) carry(old ir.Value) ir.Value {
	if v := s.carried[old]; v != 0 && s.Available(v) {
		return v
	}
	if bits, ok := s.Old.Constant(old); ok {
		return s.Const(s.Old.Type(old), bits)
	}
	var args []ir.Value
	for _, arg := range s.Old.Args(old) {
		args = append(args, s.carry(arg))
	}
	s.carried[old] = s.Copy(old, args)
	return s.carried[old]
}

// known returns an invariant as a constant, and anything else as it is.
func (s *specialiser) known(v ir.Value) ir.Value {
	if !s.after.has(v) || s.Op(v) == ir.Const {
		return v
	}
	bits := s.after.value(v)
	s.Value(ir.Guard, ir.Void, bits, v)
	return s.Like(v, bits)
}

// holds reports whether a condition may be relied on. One that is false in
// this dispatch gets no guard, since the general code serves both.
func (s *specialiser) holds(cond ir.Value) bool {
	return s.after.has(cond) && s.after.value(cond) != 0 && s.IsConst(s.known(cond), 1)
}

// room is MappingBefore or MappingAfter, for a load or a store.
func (s *specialiser) room(op ir.Op, address ir.Value, stores bool) ir.Value {
	return s.Value(op, ir.I64, builtin.Bit(stores), address)
}

func (s *specialiser) deviceAddress(address ir.Value) ir.Value {
	return s.Value(ir.MappingDevice, ir.I64, 0, address)
}

// isMapped is the condition that some bytes from an invariant address on are mapped, for a load or a store.
func (s *specialiser) isMapped(address, size ir.Value, stores bool) ir.Value {
	return s.LeU(size, s.room(ir.MappingAfter, address, stores))
}

// less subtracts, and stops at zero.
func (s *specialiser) less(x, y ir.Value) ir.Value {
	if s.IsConst(y, 0) {
		return x
	}
	return s.Sub(s.Binary(ir.MaxU, x, y), y)
}

// atEntry builds in the first block, for a guard that serves them all.
func (s *specialiser) atEntry(build func()) {
	here := s.Block
	s.Block = 0
	build()
	s.Block = here
}
