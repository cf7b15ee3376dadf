package spirv

import (
	"slices"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/compiler/arena"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// values has the ids of the program's values. A value that is used outside the
// nest that defines it also has variables, as do phis. A driver turns those
// back into SSA form.
type values struct {
	info      []valueInfo // by value
	ids       []spv.ID    // by cell: slot after slot, each with its elements
	variables []spv.ID
	arriving  [2 * ir.Tuple][]spv.ID // the variables of phis, by type and by whether they vary
}

type valueInfo struct {
	start    int32 // its first cell
	home     regionID
	from, to int32  // those of its home
	constant spv.ID // of a Const, once it is declared
	escapes  bool   // means nothing for a Const
	barriers uint8  // see barriersOf
}

func (e *emitter) allocateValues() {
	e.info = ir.ByValue[valueInfo](e.Func)
	cells := 0
	place := func(list []ir.Value, p regionID) {
		from, to := e.regions[p].from, e.regions[p].to
		for _, v := range list {
			info := &e.info[v]
			info.start, info.home, info.from, info.to = int32(cells), p, from, to
			if e.slots == 1 && e.Type(v) != ir.Tuple {
				cells++
			} else {
				cells += e.copies(v) * e.ResultCount(v)
			}
		}
	}
	for b := range e.Blocks {
		place(e.Blocks[b].Phis, e.first[b])
	}
	for p := range e.regions {
		place(e.regions[p].values, regionID(p))
	}
	e.ids, e.variables = e.idList(cells), e.idList(cells)
	e.findEscapes()
}

func (e *emitter) idList(n int) []spv.ID { return arena.Make[spv.ID](e.Arena, n) }

func (info *valueInfo) inScopeAt(position int32) bool {
	return uint32(position-info.from) <= uint32(info.to-info.from)
}

// use notes that the value is used at a position. A branch here would often be mispredicted.
func (info *valueInfo) use(position int32) {
	info.escapes = builtin.Bit(info.escapes)|builtin.Bit(!info.inScopeAt(position)) != 0
}

func (e *emitter) inScope(v ir.Value) bool { return e.info[v].inScopeAt(e.position) }

// atHand reports whether v may be used here, though it is no argument.
func (e *emitter) atHand(v ir.Value) bool {
	if _, inLoop := e.inThisSlot[v]; e.inThisSlot != nil && e.Divergent(v) && !inLoop {
		return false
	}
	return e.inScope(v) && e.ids[e.cell(v, 0, 0)] != 0
}

func (e *emitter) findEscapes() {
	for i := range int32(len(e.statements)) {
		switch s := &e.statements[i]; s.kind {
		case runRegion:
			for _, v := range e.regions[s.region].values {
				for _, arg := range e.Args(v) {
					e.info[arg].use(i)
				}
			}
		case branchOn:
			e.info[e.Blocks[e.regions[s.region].block].Cond].use(i)
		case takeEdge:
			if to := e.regions[s.target].block; s.target != e.ended && e.first[to] == s.target {
				edge := slices.Index(e.Blocks[to].Preds, e.regions[s.region].block)
				for _, phi := range e.Blocks[to].Phis {
					e.info[e.Arg(phi, edge)].use(i)
				}
			}
		}
	}
}

// copies is how many slots of an invocation have a v of their own.
func (e *emitter) copies(v ir.Value) int {
	if e.Divergent(v) {
		return e.slots
	}
	return 1
}

func (e *emitter) typeOf(t ir.Type) spv.ID {
	return e.types[t]
}

func (e *emitter) elementType(v ir.Value, i int) spv.ID {
	switch n := &e.Nodes[v]; {
	case n.Type != ir.Tuple:
		return e.typeOf(n.Type)
	case n.Op == ir.Load || n.Op == ir.Sample || n.Op == ir.SampleQuad:
		return e.u32
	}
	return e.typeOf(ir.TypeOf(e.Callee(v).Results[i]))
}

func (e *emitter) cell(v ir.Value, slot, i int) int {
	if slot > 0 && e.Divergent(v) {
		i += slot * e.ResultCount(v)
	}
	return int(e.info[v].start) + i
}

func (e *emitter) variable(v ir.Value, slot, i int) spv.ID {
	variable := &e.variables[e.cell(v, slot, i)]
	if *variable == 0 {
		*variable = e.f.Local(e.elementType(v, i))
	}
	return *variable
}

func (e *emitter) constant(t ir.Type, bits uint64) spv.ID {
	switch t {
	case ir.Bool:
		return e.m.Truth(bits != 0)
	case ir.I32, ir.Tuple:
		return e.word(uint32(bits))
	}
	return e.m.Const(e.typeOf(t), bits)
}

// id returns v in one slot.
func (e *emitter) id(v ir.Value, slot int) spv.ID {
	info := &e.info[v]
	if info.constant != 0 {
		return info.constant
	}
	if slot == 0 && e.inThisSlot == nil && e.inScope(v) {
		return e.ids[info.start]
	}
	return e.element(v, slot, 0)
}

func (e *emitter) element(v ir.Value, slot, i int) spv.ID {
	switch n := &e.Nodes[v]; {
	case n.Op == ir.Const:
		e.info[v].constant = e.constant(n.Type, n.Imm)
		return e.info[v].constant
	case e.inThisSlot != nil && e.inThisSlot[v] != 0:
		return e.inThisSlot[v]
	case e.inScope(v):
		return e.ids[e.cell(v, slot, i)]
	}
	return e.f.Op(spv.OpLoad, e.elementType(v, i), e.variable(v, slot, i))
}

func (e *emitter) define(v ir.Value, slot int, elements ...spv.ID) {
	for i, id := range elements {
		e.ids[e.cell(v, slot, i)] = id
		if e.info[v].escapes {
			e.f.Do(spv.OpStore, e.variable(v, slot, i), id)
		}
	}
}

// forgetValuesOf clears the variables of what a loop defines, at the start of an
// iteration. They are dead there, but guards hide that, and a driver that carried
// them all around the loop would take minutes to find them registers.
func (e *emitter) forgetValuesOf(l *loop) {
	if e.ended >= 0 || l.depth >= maxLoopNesting { // an iteration may then begin where the last left off
		return
	}
	for _, member := range l.members {
		p := &e.regions[member]
		values := p.values
		if e.first[p.block] == member {
			values = slices.Concat(e.Blocks[p.block].Phis, values)
		}
		for _, v := range values {
			for slot := 0; e.info[v].escapes && slot < e.copies(v); slot++ {
				for i := range e.ResultCount(v) {
					e.f.Do(spv.OpStore, e.variable(v, slot, i), e.m.Null(e.elementType(v, i)))
				}
			}
		}
	}
}

// eachPhi gives each phi of a block the variable in which it arrives. All blocks
// share these, since nothing runs between an edge and its end. That matters where
// guards hide from a driver that most variables are dead.
func (e *emitter) eachPhi(b ir.BlockID, do func(phi ir.Value, slot int, variable spv.ID)) {
	var taken [len(e.arriving)]int
	for _, phi := range e.Blocks[b].Phis {
		kind := 2 * int(e.Type(phi))
		if e.Divergent(phi) {
			kind++
		}
		for slot := range e.copies(phi) {
			if taken[kind] == len(e.arriving[kind]) {
				e.arriving[kind] = append(e.arriving[kind], e.f.Local(e.typeOf(e.Type(phi))))
			}
			do(phi, slot, e.arriving[kind][taken[kind]])
			taken[kind]++
		}
	}
}

func (e *emitter) readPhis(b ir.BlockID) {
	e.eachPhi(b, func(phi ir.Value, slot int, variable spv.ID) {
		e.define(phi, slot, e.f.Op(spv.OpLoad, e.typeOf(e.Type(phi)), variable))
	})
}

func (e *emitter) writePhis(from, to ir.BlockID) {
	edge := slices.Index(e.Blocks[to].Preds, from)
	e.eachPhi(to, func(phi ir.Value, slot int, variable spv.ID) {
		e.f.Do(spv.OpStore, variable, e.id(e.Arg(phi, edge), slot))
	})
}

// The methods below are short ways to write an instruction.

func (e *emitter) word(bits uint32) spv.ID { return e.m.U32(bits) }

func (e *emitter) op(op spv.Op, operands ...spv.ID) spv.ID   { return e.f.Op(op, e.u32, operands...) }
func (e *emitter) long(op spv.Op, operands ...spv.ID) spv.ID { return e.f.Op(op, e.u64, operands...) }
func (e *emitter) test(op spv.Op, operands ...spv.ID) spv.ID {
	return e.f.Op(op, e.boolean, operands...)
}

func (e *emitter) not(x spv.ID) spv.ID { return e.test(spv.OpLogicalNot, x) }

func (e *emitter) and(x, y spv.ID) spv.ID { return e.logical(spv.OpLogicalAnd, true, x, y) }
func (e *emitter) or(x, y spv.ID) spv.ID  { return e.logical(spv.OpLogicalOr, false, x, y) }

func (e *emitter) logical(op spv.Op, neutral bool, x, y spv.ID) spv.ID {
	switch keeps, absorbs := e.m.Truth(neutral), e.m.Truth(!neutral); {
	case x == keeps || y == absorbs:
		return y
	case y == keeps || x == absorbs:
		return x
	}
	return e.test(op, x, y)
}

func (e *emitter) choose(t, cond, x, y spv.ID) spv.ID {
	switch {
	case x == y || cond == e.m.Truth(true):
		return x
	case cond == e.m.Truth(false):
		return y
	}
	return e.f.Op(spv.OpSelect, t, cond, x, y)
}

func (e *emitter) masked(x spv.ID, mask uint32) spv.ID {
	return e.op(spv.OpBitwiseAnd, x, e.word(mask))
}
func (e *emitter) down(x spv.ID, n uint32) spv.ID { return e.op(spv.OpShiftRightLogical, x, e.word(n)) }
func (e *emitter) up(x spv.ID, n uint32) spv.ID   { return e.op(spv.OpShiftLeftLogical, x, e.word(n)) }
func (e *emitter) nonZero(x spv.ID) spv.ID        { return e.test(spv.OpINotEqual, x, e.word(0)) }

func (e *emitter) low(x spv.ID) spv.ID { return e.op(spv.OpUConvert, x) }
func (e *emitter) high(x spv.ID) spv.ID {
	return e.op(spv.OpCompositeExtract, e.f.Bitcast(e.halvesType(), e.u64, x), 1)
}

func (e *emitter) pack(low, high spv.ID) spv.ID {
	if high == e.word(0) {
		return e.long(spv.OpUConvert, low)
	}
	return e.f.Bitcast(e.u64, e.halvesType(), e.f.Op(spv.OpCompositeConstruct, e.halvesType(), low, high))
}

func (e *emitter) halvesType() spv.ID { return e.dwordsType(2) }

func (e *emitter) offsetBy(address spv.ID, bytes int) spv.ID {
	if bytes == 0 {
		return address
	}
	return e.long(spv.OpIAdd, address, e.m.U64(uint64(bytes)))
}

// when does something where a condition holds. It returns the results, which
// elsewhere are the given ones.
func (e *emitter) when(cond spv.ID, types, otherwise []spv.ID, do func() []spv.ID) []spv.ID {
	switch {
	case cond == e.m.Truth(true):
		return do()
	case cond == e.m.Truth(false):
		return otherwise
	case len(types) == 0:
		e.f.If(cond, func() { do() }, nil)
		return nil
	}
	return e.f.When(cond, types, do, otherwise)
}
