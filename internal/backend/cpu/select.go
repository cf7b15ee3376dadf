package cpu

import (
	"slices"

	"github.com/wavelift/wavelift/internal/backend/cpu/simd"
	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// lowerFast selects steps that are quicker than a general one, and reports
// whether there are any for v. They give the same bits in every lane.
func (c *compiler) lowerFast(v ir.Value) bool {
	var result operand
	switch n := &c.Nodes[v]; {
	case n.Op == ir.Call && n.Divergent:
		return c.lowerCall(v)
	case n.Op == ir.Call:
		c.withMemo(v)
		return true
	case n.Op == ir.CallMemory && n.Divergent:
		return c.lowerSample(v) || c.lowerTexel(v)
	case n.Op == ir.Load && n.Divergent && c.lowerLDSRead(v):
		return true
	case n.IsAccess() && n.Divergent:
		c.lowerAccess(v)
		return true
	case n.Op == ir.Known:
		result = c.operandOf(c.Arg(v, 0))
	case n.Op == ir.Ballot:
		result = operand{form: scalar, low: c.inLanes(c.Arg(v, 0)).low}
	case n.Op == ir.LaneBit && !c.Divergent(c.Arg(v, 0)):
		result = operand{form: mask, low: c.operandOf(c.Arg(v, 0)).low}
	case n.Op == ir.Any:
		result = operand{form: scalar, low: c.onScalars(scalarLtU, c.scalarLiteral(0), c.operandOf(c.Arg(v, 0)).low)}
	case n.Op == ir.Shuffle && c.Divergent(c.Arg(v, 1)):
		result = c.newOperand(ir.I32, true)
		c.emit(c.withArgs(step{opcode: vectorKernel, kernel: simd.Shuffle(), d: result.low}, c.Args(v)))
	case !n.Op.Evaluable():
	case !n.Divergent:
		result = operand{form: scalar, low: c.lowerUniform(v)}
	case c.Type(c.Args(v)[len(c.Args(v))-1]) == ir.Bool && n.Type == ir.Bool:
		result = operand{form: mask, low: c.lowerLogic(v)}
	case n.Type == ir.I64 || c.Type(c.Arg(v, 0)) == ir.I64:
		result = c.lowerLongs(v)
	default:
		result = c.lowerWords(v)
	}
	c.results[v] = []operand{result}
	return result.low != 0
}

func (c *compiler) onScalars(op opcode, a, b register) register {
	d := c.newRegister(false)
	c.emit(step{opcode: op, d: d, a: a, b: b})
	return d
}

// onVectors applies an operation that every host has a kernel for.
func (c *compiler) onVectors(op ir.Op, a, b, lanes register) register {
	s := step{opcode: vectorKernel, kernel: simd.Operation(op), a: a, b: b, s: lanes}
	if op == ir.Eq || op == ir.LtU || op == ir.LtS || op == ir.Carry {
		s.opcode = maskKernel
	}
	s.d = c.newRegister(s.opcode == vectorKernel)
	c.emit(s)
	return s.d
}

var (
	scalarOpcodes = map[ir.Op]opcode{ir.And: scalarAnd, ir.Or: scalarOr, ir.Xor: scalarXor, ir.Eq: scalarEq, ir.LtU: scalarLtU, ir.Select: scalarSelect}
	wordOpcodes   = map[ir.Op]opcode{ir.Add: scalarAdd32, ir.Shl: scalarShl32}
)

func (c *compiler) lowerUniform(v ir.Value) register {
	n := &c.Nodes[v]
	var in [3]register
	for i, arg := range c.Args(v) {
		in[i] = c.operandOf(arg).low
	}
	s := step{opcode: scalarOpcodes[n.Op], a: in[0], b: in[1], c: in[2]}
	switch _, count, byConstant := c.WithConstant(v, ir.ShrU); {
	case n.Op == ir.Not:
		s.opcode, s.b = scalarXor, c.scalarLiteral(n.Type.Ones())
	case n.Op == ir.Low:
		s.opcode, s.b = scalarAnd, c.scalarLiteral(ir.I32.Ones())
	case n.Op == ir.High:
		s.opcode, s.b = scalarShrU, c.scalarLiteral(32)
	case byConstant && count < n.Type.Bits():
		s.opcode = scalarShrU
	case s.opcode == general && n.Type == ir.I32:
		s.opcode = wordOpcodes[n.Op]
	}
	if s.opcode == general {
		s.opcode, s.operation = scalarEval, &operation{Node: *n, argType: c.Type(c.Arg(v, 0))}
	}
	s.d = c.newRegister(false)
	c.emit(s)
	return s.d
}

// lowerLogic works on whole masks.
func (c *compiler) lowerLogic(v ir.Value) register {
	switch op := c.Op(v); op {
	case ir.Not:
		return c.onScalars(scalarXor, c.inLanes(c.Arg(v, 0)).low, c.scalarLiteral(c.all))
	case ir.And, ir.Or, ir.Xor:
		return c.onScalars(scalarOpcodes[op], c.inLanes(c.Arg(v, 0)).low, c.inLanes(c.Arg(v, 1)).low)
	}
	return 0
}

// lowerWords takes an operation with no I64.
func (c *compiler) lowerWords(v ir.Value) operand {
	n, args := &c.Nodes[v], c.Args(v)
	s := step{opcode: vectorKernel, kernel: simd.Operation(n.Op)}
	switch n.Op {
	case ir.Not:
		return operand{form: words, low: c.onVectors(ir.Xor, c.inLanes(args[0]).low, c.vectorLiteral(1<<32-1), 0)}
	case ir.FloatToInt:
		s.kernel = simd.FloatToInt(n.Imm != 0)
	case ir.FloatCompare:
		if mode, known := c.modeOf(v); known {
			s.kernel, s.s, args = simd.FloatCompare(mode), c.scalarLiteral(n.Imm), args[:2]
		}
	}
	if s.kernel == nil {
		return operand{}
	}
	if n.Type == ir.Bool {
		s.opcode = maskKernel
	}
	result := c.newOperand(n.Type, true)
	s.d = result.low
	c.emit(c.withArgs(s, args))
	return result
}

// withArgs passes a kernel its arguments.
func (c *compiler) withArgs(s step, args []ir.Value) step {
	vectors := []*register{&s.a, &s.b, &s.c}
	for _, arg := range args {
		if o := c.inLanes(arg); o.form == mask {
			s.s = o.low
		} else {
			*vectors[0], vectors = o.low, vectors[1:]
		}
	}
	return s
}

// lowerLongs works on each half, of which the second is often never read.
func (c *compiler) lowerLongs(v ir.Value) operand {
	arg := func(i int) operand { return c.inLanes(c.Arg(v, i)) }
	switch op := c.Op(v); op {
	case ir.Pack:
		return operand{longs, arg(0).low, arg(1).low}
	case ir.Low:
		return operand{form: words, low: arg(0).low}
	case ir.High:
		return operand{form: words, low: arg(0).high}
	case ir.And, ir.Or, ir.Xor:
		x, y := arg(0), arg(1)
		return operand{longs, c.onVectors(op, x.low, y.low, 0), c.onVectors(op, x.high, y.high, 0)}
	case ir.Select:
		cond, x, y := arg(0).low, arg(1), arg(2)
		return operand{longs, c.onVectors(op, x.low, y.low, cond), c.onVectors(op, x.high, y.high, cond)}
	case ir.Add:
		x, y := arg(0), arg(1)
		return operand{longs, c.onVectors(op, x.low, y.low, 0), c.onVectors(ir.AddCarry, x.high, y.high, c.onVectors(ir.Carry, x.low, y.low, 0))}
	case ir.Mul:
		if x, y := arg(0), arg(1); simd.Operation(ir.MulHighU) != nil {
			high := c.onVectors(ir.MulHighU, x.low, y.low, 0)
			for _, factors := range [2][2]register{{x.low, y.high}, {x.high, y.low}} {
				if !slices.Contains(factors[:], c.vectorLiteral(0)) {
					high = c.onVectors(ir.Add, high, c.onVectors(op, factors[0], factors[1], 0), 0)
				}
			}
			return operand{longs, c.onVectors(op, x.low, y.low, 0), high}
		}
	case ir.Eq:
		x, y := arg(0), arg(1)
		return operand{form: mask, low: c.onScalars(scalarAnd, c.onVectors(op, x.low, y.low, 0), c.onVectors(op, x.high, y.high, 0))}
	case ir.LtU, ir.LtS:
		x, y := arg(0), arg(1)
		byLow := c.onScalars(scalarAnd, c.onVectors(ir.Eq, x.high, y.high, 0), c.onVectors(ir.LtU, x.low, y.low, 0))
		return operand{form: mask, low: c.onScalars(scalarOr, c.onVectors(op, x.high, y.high, 0), byLow)}
	case ir.Shl, ir.ShrU, ir.ShrS:
		if count, known := c.Constant(c.Arg(v, 1)); known && count > 0 && count < 32 {
			return c.shiftLongs(op, arg(0), uint32(count))
		} else if op == ir.ShrU {
			return c.shiftLongsDown(arg(0), arg(1).low)
		}
	}
	return operand{}
}

func (c *compiler) shiftLongs(op ir.Op, x operand, count uint32) operand {
	shift := func(op ir.Op, half register, count uint32) register {
		return c.onVectors(op, half, c.vectorLiteral(count), 0)
	}
	if op == ir.Shl {
		return operand{longs, shift(op, x.low, count), c.onVectors(ir.Or, shift(op, x.high, count), shift(ir.ShrU, x.low, 32-count), 0)}
	}
	return operand{longs, c.onVectors(ir.Or, shift(ir.ShrU, x.low, count), shift(ir.Shl, x.high, 32-count), 0), shift(op, x.high, count)}
}

// shiftLongsDown takes any count, of which a shift of words sees the low five bits.
func (c *compiler) shiftLongsDown(x operand, count register) operand {
	on := func(op ir.Op, a, b register) register { return c.onVectors(op, a, b, 0) }
	zero, high := c.vectorLiteral(0), on(ir.ShrU, x.high, count)
	carried := on(ir.Shl, on(ir.Add, x.high, x.high), on(ir.Xor, count, c.vectorLiteral(31)))
	near := on(ir.Eq, on(ir.And, count, c.vectorLiteral(32)), zero)
	return operand{longs, c.onVectors(ir.Select, on(ir.Or, on(ir.ShrU, x.low, count), carried), high, near), c.onVectors(ir.Select, high, zero, near)}
}

func (c *compiler) lowerCall(v ir.Value) bool {
	args := c.Args(v)
	switch c.Callee(v) {
	case texture.GradientsBuiltin:
		return c.lowerGradients(v)
	case texture.DecodeElementBuiltin:
		return c.lowerDecode(v)
	case texture.NarrowBuiltin:
		return c.lowerHalf(v, narrow, softfloat.F32ToF16RTZBuiltin)
	case texture.WidenBuiltin:
		return c.lowerHalf(v, widen, softfloat.F16ToF32Builtin)
	}
	mode, known := c.modeOf(v)
	if kernel := simd.DoubleKernelOf(c.Callee(v), mode); known && kernel != nil {
		c.lowerDoubles(v, kernel)
		return true
	}
	kernel := simd.KernelOf(c.Callee(v), mode)
	if !known || kernel == nil {
		return false
	}
	o := c.operationOf(v)
	c.emit(c.withArgs(step{opcode: vectorKernel, kernel: kernel, d: o.out[0].low, operation: o}, args[:len(args)-1]))
	return true
}

func (c *compiler) lowerDoubles(v ir.Value, kernel simd.DoubleKernel) {
	o, args := c.operationOf(v), c.Args(v)
	for i, arg := range args[:len(args)-1] {
		o.in[i] = c.inLanes(arg)
	}
	o.onDoubles = kernel
	c.emit(step{opcode: doubleKernel, operation: o})
}

func (c *compiler) lowerGradients(v ir.Value) bool {
	dim, known := c.Constant(c.Arg(v, 0))
	if !known || texture.Dim(dim) == texture.DimCube || simd.Difference() == nil {
		return false
	}
	origin, neighbours := c.Args(v)[1:4], c.Args(v)[4:]
	for i, neighbour := range neighbours {
		result := operand{form: words, low: c.vectorLiteral(0)}
		if neighbour != origin[i%3] {
			result.low = c.newRegister(true)
			c.emit(c.withArgs(step{opcode: vectorKernel, kernel: simd.Difference(), d: result.low}, []ir.Value{neighbour, origin[i%3]}))
		}
		c.results[v] = append(c.results[v], result)
	}
	return true
}

// lowerAccess has the parts of an address and the data in lanes, as a bulk access needs them.
func (c *compiler) lowerAccess(v ir.Value) {
	o := c.operationOf(v)
	for i, arg := range c.Args(v) {
		if o.Op != ir.Atomic && (o.Access().Space != ir.Buffer || i == bufferIndex || i == bufferOffset || i > bufferScalarOffset) {
			o.in[i] = c.inLanes(arg)
		}
	}
	c.emit(step{operation: o})
}

// lowerLDSRead matches a load of a dword that can take in the values before it: the
// sum that is its address, and the range check that is its predicate.
func (c *compiler) lowerLDSRead(v ir.Value) bool {
	if a := c.Nodes[v].Access(); a.Space != ir.LDS || a.Bytes != 4 {
		return false
	}
	terms, address := []ir.Value{c.Arg(v, 0)}, c.Arg(v, 1)
	if c.Op(terms[0]) == ir.And {
		terms = c.Args(terms[0])
	}
	for i, check := range terms {
		checked, limit, ok := c.WithConstant(check, ir.LtU)
		if !ok || checked != address {
			continue
		}
		s := step{opcode: ldsRead, d: c.newRegister(true), s: c.scalarLiteral(c.all), operation: &operation{window: simd.Window{Limit: uint32(limit)}}}
		if base, offset, ok := c.WithConstant(address, ir.Add); ok {
			address, s.window.Offset = base, uint32(offset)
		}
		s.a = c.inLanes(address).low
		if len(terms) == 2 {
			s.s = c.inLanes(terms[1-i]).low
		}
		c.results[v] = []operand{{form: words, low: s.d}}
		c.emit(s)
		return true
	}
	return false
}
