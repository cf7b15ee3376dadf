package gospv

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/arena"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// splicedLimit is the size up to which a body is not worth a function, once its
// dead code is gone.
const splicedLimit = 24

func (c *Compiler) typeOf(k kind) spv.ID {
	switch {
	case k == boolean:
		return c.module.Bool()
	case k == single, k == double && c.doubles == nil:
		return c.module.Float(int(k.width()))
	}
	return c.module.Int(int(k.width()))
}

func (c *Compiler) constant(k kind, bits uint64) spv.ID {
	if k == boolean {
		return c.module.Truth(bits != 0)
	}
	return c.module.Const(c.typeOf(k), bits)
}

// emitCall returns b's outputs for the arguments. It writes b in place if its
// size is within the limit, and else calls its function.
func (c *Compiler) emitCall(f *spv.Function, b *body, args []spv.ID, limit int) []spv.ID {
	if b.size <= limit {
		return c.emitBody(f, b, args)
	}
	types := make([]spv.ID, len(b.outputs))
	for i, v := range b.outputs {
		types[i] = c.typeOf(b.insts[v].kind)
	}
	var result spv.ID
	switch len(types) {
	case 0:
		result = c.module.Void()
	case 1:
		result = types[0]
	default:
		result = c.module.Struct(types...)
	}
	if c.functions[b] == nil {
		c.emitFunction(b, result)
	}
	var needed []spv.ID
	for i, arg := range args {
		if b.needs(i) {
			needed = append(needed, arg)
		}
	}
	all := f.Call(result, c.functions[b], needed...)
	if len(types) == 1 {
		return []spv.ID{all}
	}
	outputs := make([]spv.ID, len(types))
	for i, t := range types {
		outputs[i] = f.Op(spv.OpCompositeExtract, t, all, spv.ID(i))
	}
	return outputs
}

func (c *Compiler) emitFunction(b *body, result spv.ID) {
	var types []spv.ID
	for i, v := range b.params {
		if b.needs(i) {
			types = append(types, c.typeOf(b.insts[v].kind))
		}
	}
	f := c.module.Function(result, types...)
	c.functions[b] = f
	args, rest := make([]spv.ID, len(b.params)), f.Params
	for i := range args {
		if b.needs(i) {
			args[i], rest = rest[0], rest[1:]
		}
	}
	outputs := c.emitBody(f, b, args)
	if len(outputs) > 1 {
		outputs = []spv.ID{f.Op(spv.OpCompositeConstruct, result, outputs...)}
	}
	f.Return(outputs...)
}

// emitter writes one copy of a body.
type emitter struct {
	*Compiler
	*body
	f   *spv.Function
	ids []spv.ID
}

func (c *Compiler) emitBody(f *spv.Function, b *body, args []spv.ID) []spv.ID {
	w := &emitter{c, b, f, arena.Make[spv.ID](c.module.Arena, len(b.insts))}
	for i, v := range b.params {
		w.ids[v] = args[i]
	}
	w.region(b.top)
	return w.list(b.outputs)
}

func (w *emitter) id(v value) spv.ID {
	if in := &w.insts[v]; w.ids[v] == 0 && in.op == opConstant {
		w.ids[v] = w.constant(in.kind, in.must)
	}
	return w.ids[v]
}

// list returns the ids of values; one that is dead has none.
func (w *emitter) list(values []value) []spv.ID {
	ids := make([]spv.ID, len(values))
	for i, v := range values {
		if w.live[v] {
			ids[i] = w.id(v)
		}
	}
	return ids
}

func (w *emitter) region(r *region) {
	var outputs []spv.ID // of the last call or load; its results follow it directly
	for _, v := range r.code {
		if !w.live[v] {
			continue
		}
		switch in := &w.insts[v]; in.op {
		case opBranch:
			w.branch(in)
		case opLoop:
			w.loop(v)
		case opCall:
			outputs = w.emitCall(w.f, in.callee, w.list(in.list), splicedLimit)
		case opResult:
			w.ids[v] = outputs[in.number()]
		case opPick:
			w.ids[v] = w.lookUp(in)
		case opLoad:
			outputs = w.load(int(w.insts[in.args[2]].must), w.id(in.args[0]), w.id(in.args[1]))
		case opUnbound:
			w.ids[v] = w.unbound(w.id(in.args[0]), w.id(in.args[1]))
		case opStore8, opStore16, opStore32:
			w.memory.Store(w.f, 1<<(in.op-opStore8), w.id(in.args[0]), w.id(in.args[1]), w.id(in.args[2]))
		default:
			w.ids[v] = w.operation(in)
		}
	}
}

func (w *emitter) load(count int, payload, address spv.ID) []spv.ID {
	if wide, ok := w.memory.(WideMemory); ok && count > 1 {
		return wide.LoadWords(w.f, count, payload, address)
	}
	words := []spv.ID{w.memory.Load32(w.f, payload, address)}
	for i := 1; i < count; i++ {
		words = append(words, w.memory.Load32(w.f, payload, w.f.Op(spv.OpIAdd, w.module.Int(64), address, w.module.U64(uint64(4*i)))))
	}
	return words
}

func (w *emitter) unbound(payload, address spv.ID) spv.ID {
	if sparse, ok := w.memory.(SparseMemory); ok {
		return sparse.Unbound(w.f, payload, address)
	}
	return w.module.Truth(false)
}

var logicalForms = map[spv.Op]spv.Op{and: spv.OpLogicalAnd, or: spv.OpLogicalOr, xor: spv.OpLogicalNotEqual}

func (w *emitter) operation(in *inst) spv.ID {
	op, t, operands := in.op, w.typeOf(in.kind), in.operands()
	if op == xor && in.kind == boolean && w.insts[operands[1]].op == opConstant {
		return w.f.Op(spv.OpLogicalNot, t, w.id(operands[0]))
	}
	ids := make([]spv.ID, 0, len(inst{}.args))
	for _, v := range operands {
		ids = append(ids, w.id(v))
	}
	if w.emulates(in) {
		return w.emulate(op, slices.Clone(ids))
	}
	switch op {
	case and, or, xor:
		if in.kind == boolean {
			op = logicalForms[op]
		}
	case spv.OpFAdd, spv.OpFSub, spv.OpFMul, spv.OpFDiv,
		spv.OpConvertUToF, spv.OpConvertSToF, spv.OpFConvert: // Mesa would merge two roundings
		return w.f.Exact(op, t, ids...)
	case opFma, opRoundEven, opNMin, opNMax:
		return w.f.ExactExt(spv.GLSL(op&^opGLSL), t, ids...)
	}
	if op&opGLSL != 0 {
		return w.f.Ext(spv.GLSL(op&^opGLSL), t, ids...)
	}
	return w.f.Op(op, t, ids...)
}

// liveCost is the region's cost without its dead code, or -1 if all is dead.
func (w *emitter) liveCost(r *region) int {
	total := -1
	for _, v := range r.code {
		if w.live[v] {
			total = max(total, 0) + w.cost(&w.insts[v])
		}
	}
	return total
}

func (w *emitter) branch(in *inst) {
	f, condition := w.f, w.id(in.args[0])
	costs := [2]int{w.liveCost(in.regions[0]), w.liveCost(in.regions[1])}
	flat := costs[0]+costs[1] <= selectLimit
	from := [2]spv.ID{f.Block(), f.Block()}
	if flat {
		w.region(in.regions[0])
		w.region(in.regions[1])
	} else {
		merge := w.module.NewID()
		targets := [2]spv.ID{merge, merge}
		for i, cost := range costs {
			if cost >= 0 {
				targets[i] = w.module.NewID()
			}
		}
		f.Do(spv.OpSelectionMerge, merge, spv.ID(spv.SelectionControlNone))
		f.Do(spv.OpBranchConditional, condition, targets[0], targets[1])
		for i, arm := range in.regions {
			if targets[i] != merge {
				f.Arm(targets[i], func() { w.region(arm) })
				from[i] = f.Block()
				f.Branch(merge)
			}
		}
		f.Label(merge)
	}
	for _, v := range in.phis {
		if !w.live[v] {
			continue
		}
		phi := &w.insts[v]
		if t, yes, no := w.typeOf(phi.kind), w.id(phi.args[0]), w.id(phi.args[1]); flat {
			w.ids[v] = f.Op(spv.OpSelect, t, condition, yes, no)
		} else {
			w.ids[v] = f.Op(spv.OpPhi, t, yes, from[0], no, from[1])
		}
	}
}

// loop tests at the head, and hands values to the code after it through phis
// there. Otherwise lavapipe 22.3 would overwrite them in a lane that has left
// while others go on.
func (w *emitter) loop(owner value) {
	in, m := &w.insts[owner], w.module
	w.loops = true
	carried := slices.DeleteFunc(slices.Clone(in.phis), func(v value) bool { return !w.live[v] })
	escaping := w.escaping(owner)
	types, initial := []spv.ID{m.Bool()}, []spv.ID{m.Truth(true)}
	for _, v := range carried {
		types, initial = append(types, w.typeOf(w.insts[v].kind)), append(initial, w.id(w.insts[v].args[0]))
	}
	for _, v := range escaping {
		types, initial = append(types, w.typeOf(w.insts[v].kind)), append(initial, w.constant(w.insts[v].kind, 0))
	}

	l := w.f.Loop(types, initial)
	l.While(l.Values[0])
	for i, v := range carried {
		w.ids[v] = l.Values[1+i]
	}
	w.region(in.regions[0])
	next := []spv.ID{w.id(in.args[0])}
	for _, v := range carried {
		next = append(next, w.id(w.insts[v].args[1]))
	}
	l.End(append(next, w.list(escaping)...)...)
	for i, v := range escaping {
		w.ids[v] = l.Values[1+len(carried)+i]
	}
}

// escaping lists the values of a loop that are used after it.
func (b *body) escaping(loop value) (list []value) {
	first := b.insts[loop].first
	note := func(operands []value) {
		for _, v := range operands {
			if in := &b.insts[v]; first <= v && v < loop && b.live[v] && in.region != nil && in.kind != void && !slices.Contains(list, v) {
				list = append(list, v)
			}
		}
	}
	for v := range value(len(b.insts)) {
		if in := &b.insts[v]; b.live[v] && (v < first || v > loop) {
			note(in.operands())
			if in.op == opCall {
				note(in.list)
			}
		}
	}
	note(b.outputs)
	return list
}
