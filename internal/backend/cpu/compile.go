package cpu

import (
	"slices"

	"github.com/wavelift/wavelift/internal/backend/cpu/simd"
	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/lift"
	"github.com/wavelift/wavelift/internal/work"
)

// compiler turns the values of a function into steps on registers.
type compiler struct {
	*program
	block      *block      // being filled
	isVector   []bool      // by register
	results    [][]operand // by value; several for a tuple
	broadcasts []operand   // by uniform value: the same in every lane, if a step has asked for that
	literals   map[literal]register
}

// literal identifies a register that holds a constant.
type literal struct {
	bits     uint64
	isVector bool
}

func compile(f *ir.Func, code *lift.Code, reference bool) *program {
	c := &compiler{
		program:  &program{Func: f, code: code, reference: reference, all: ^uint64(0) >> (64 - f.Wave), outputs: int(work.Position), blocks: make([]block, len(f.Blocks))},
		isVector: []bool{false}, results: make([][]operand, len(f.Nodes)), broadcasts: make([]operand, len(f.Nodes)), literals: map[literal]register{},
	}
	for b := range f.Blocks {
		c.block = &c.blocks[b]
		c.block.steps, c.block.weight = make([]step, 0, len(f.Blocks[b].Values)), int64(f.Blocks[b].Weight)
		for _, phi := range f.Blocks[b].Phis {
			c.results[phi] = []operand{c.newOperand(f.Type(phi), f.Divergent(phi))}
		}
		for _, v := range f.Blocks[b].Values {
			c.lower(v)
		}
	}
	for b := range f.Blocks {
		if cond := f.Blocks[b].Cond; cond != 0 {
			c.blocks[b].cond = c.operandOf(cond).low
		}
		for i, succ := range f.Blocks[b].Succs {
			c.blocks[b].edges[i] = c.edgeMoves(ir.BlockID(b), succ)
		}
	}
	c.insertBroadcasts()
	c.allocate()
	return c.program
}

func (c *compiler) lower(v ir.Value) {
	switch n := &c.Nodes[v]; {
	case n.Op == ir.Extract:
		c.results[v] = c.results[c.Arg(v, 0)][n.Imm:][:1]
		return
	case n.Op == ir.Barrier:
		c.emit(step{opcode: barrier})
		return
	case n.Op == ir.Export:
		c.outputs = max(c.outputs, int(n.Imm)+1)
	case n.Op == ir.Call:
		c.block.weight += c.weightOf(v)
	}
	if c.reference || !c.lowerFast(v) {
		c.emit(step{operation: c.operationOf(v)})
	}
}

// weightOf is what a call costs from the budget, on any host and in either form.
func (c *compiler) weightOf(call ir.Value) int64 {
	const slow = 16
	switch c.Callee(call) {
	case softfloat.Add32Builtin, softfloat.Mul32Builtin, softfloat.FMA32Builtin:
		if mode, known := c.modeOf(call); known && mode&3 == 0 { // it rounds to nearest
			return 0
		}
	}
	return slow
}

// modeOf returns the last argument, which is MODE for a float operation.
func (c *compiler) modeOf(v ir.Value) (mode uint64, known bool) {
	return c.Constant(c.Args(v)[len(c.Args(v))-1])
}

func (c *compiler) emit(s step) { c.block.steps = append(c.block.steps, s) }

// operationOf gives v's results their registers.
func (c *compiler) operationOf(v ir.Value) *operation {
	args, results := c.Args(v), c.ResultCount(v)
	operands := make([]operand, len(args)+results)
	o := &operation{Node: c.Nodes[v], value: v, lanes: 1, in: operands[:len(args)], out: operands[len(args):]}
	if o.Divergent || o.Op.CrossLane() || o.Op == ir.Export {
		o.lanes = c.all
	}
	if len(args) > 0 {
		o.argType = c.Type(args[0])
	}
	for i, arg := range args {
		o.in[i] = c.operandOf(arg)
	}
	for i := range o.out {
		t := o.Type
		if o.Op == ir.Load {
			t = ir.I32
		} else if t == ir.Tuple {
			t = ir.TypeOf(c.Callee(v).Results[i])
		}
		o.out[i] = c.newOperand(t, o.Divergent)
	}
	c.results[v] = slices.Clone(o.out)
	return o
}

func (c *compiler) newRegister(isVector bool) register {
	c.isVector = append(c.isVector, isVector)
	return register(len(c.isVector) - 1)
}

func (c *compiler) newOperand(t ir.Type, divergent bool) operand {
	switch {
	case !divergent:
		return operand{form: scalar, low: c.newRegister(false)}
	case t == ir.Bool:
		return operand{form: mask, low: c.newRegister(false)}
	case t == ir.I32:
		return operand{form: words, low: c.newRegister(true)}
	}
	return operand{longs, c.newRegister(true), c.newRegister(true)}
}

func (c *compiler) literal(bits uint64, isVector bool) register {
	key := literal{bits, isVector}
	if c.literals[key] == 0 {
		o := c.newOperand(ir.I32, isVector)
		c.literals[key], c.constants = o.low, append(c.constants, constant{o, bits})
	}
	return c.literals[key]
}

func (c *compiler) scalarLiteral(bits uint64) register { return c.literal(bits, false) }
func (c *compiler) vectorLiteral(bits uint32) register { return c.literal(uint64(bits), true) }

func (c *compiler) operandOf(v ir.Value) operand {
	if bits, known := c.Constant(v); known {
		return operand{form: scalar, low: c.scalarLiteral(bits)}
	}
	return c.results[v][0]
}

// inLanes returns v in the form that it would have if it were divergent.
func (c *compiler) inLanes(v ir.Value) operand {
	bits, known := c.Constant(v)
	switch t := c.Type(v); {
	case known && t == ir.Bool:
		return operand{form: mask, low: c.scalarLiteral(bits * c.all)}
	case known && t == ir.I32:
		return operand{form: words, low: c.vectorLiteral(uint32(bits))}
	case known:
		return operand{longs, c.vectorLiteral(uint32(bits)), c.vectorLiteral(uint32(bits >> 32))}
	case c.results[v][0].form != scalar:
		return c.results[v][0]
	case c.broadcasts[v].low == 0:
		c.broadcasts[v] = c.newOperand(t, true)
	}
	return c.broadcasts[v]
}

// insertBroadcasts computes what inLanes has promised, as soon as each scalar is
// written: that is often outside the loop that reads the lanes.
func (c *compiler) insertBroadcasts() {
	wanted := make([][]operand, len(c.isVector))
	for v, broadcast := range c.broadcasts {
		if broadcast.low != 0 {
			source := c.results[v][0].low
			wanted[source] = append(wanted[source], broadcast)
		}
	}
	var after func(written register)
	after = func(written register) {
		if int(written) >= len(wanted) {
			return
		}
		broadcasts := wanted[written]
		wanted[written] = nil
		for _, to := range broadcasts {
			c.broadcast(to, written)
			after(to.low) // a mask is a scalar too, by its Ballot
		}
	}
	for b := range c.blocks {
		c.block = &c.blocks[b]
		steps := c.block.steps
		c.block.steps = make([]step, 0, len(steps)+len(steps)/4)
		for i := 0; b == 0 && i < len(c.constants); i++ { // a value may be another name for one
			after(c.constants[i].low)
		}
		for _, phi := range c.Blocks[b].Phis {
			after(c.results[phi][0].low)
		}
		for i := range steps {
			c.emit(steps[i])
			steps[i].registers(func(r *register, written bool) {
				if written {
					after(*r)
				}
			})
		}
	}
}

func (c *compiler) broadcast(to operand, from register) {
	if to.form == mask {
		c.emit(step{opcode: scalarSelect, d: to.low, a: from, b: c.scalarLiteral(c.all), c: c.scalarLiteral(0)})
		return
	}
	c.emit(step{opcode: vectorKernel, kernel: simd.Broadcast(), d: to.low, s: from})
	if to.form == longs {
		c.emit(step{opcode: vectorKernel, kernel: simd.Broadcast(), d: to.high, s: c.onScalars(scalarShrU, from, c.scalarLiteral(32))})
	}
}

// edgeMoves sets the phis of a block all at once: a register that is both read
// and written is set aside first.
func (c *compiler) edgeMoves(from, to ir.BlockID) (m moves) {
	var pairs []move
	written := map[register]bool{}
	for _, phi := range c.Blocks[to].Phis {
		arg, target := c.EdgeArg(phi, from), c.results[phi][0]
		source := c.operandOf(arg)
		if target.form != scalar {
			source = c.inLanes(arg)
		}
		for _, pair := range [2]move{{target.low, source.low}, {target.high, source.high}} {
			if pair.to != pair.from {
				pairs, written[pair.to] = append(pairs, pair), true
			}
		}
	}
	var aside []move
	for i, pair := range pairs {
		if written[pair.from] {
			pairs[i].from = c.newRegister(c.isVector[pair.from])
			aside = append(aside, move{pairs[i].from, pair.from})
		}
	}
	for _, pair := range append(aside, pairs...) {
		if c.isVector[pair.to] {
			m.vectors = append(m.vectors, pair)
		} else {
			m.scalars = append(m.scalars, pair)
		}
	}
	return m
}
