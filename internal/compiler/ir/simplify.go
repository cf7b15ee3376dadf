package ir

import "math/bits"

// simplify returns a cheaper value that equals a computation, or 0.
func (b *Builder) simplify(op Op, t Type, imm uint64, a operands) Value {
	x, y, z := a.x, a.y, a.z
	if b.Op(x) == Const || op == Extract && b.Op(x) == Call {
		if v := b.fold(op, t, imm, []Value{x, y, z, a.w}[:a.count()]); v != 0 {
			return v
		}
	}
	switch op {
	case Add, Sub, Mul, DivU, Carry:
		return b.simplifyArithmetic(op, t, x, y)
	case And, Or, Xor:
		return b.simplifyLogic(op, t, x, y)
	case Shl, ShrU, ShrS:
		return b.simplifyShift(op, t, x, y)
	case Eq, LtU, LtS:
		return b.simplifyCompare(op, x, y)
	case Select:
		return b.simplifySelect(t, x, y, z)
	case Pack:
		return b.simplifyPack(x, y)
	case Low, High:
		return b.simplifyHalf(op, x)
	case Ballot, LaneBit, Any, Shuffle, FirstLane:
		return b.simplifyCrossLane(op, t, x, y)
	case Not:
		if b.Op(x) == Not {
			return b.operand(x, 0)
		}
	case MinU, MinS, MaxU, MaxS:
		if x == y || op == MaxU && b.IsConst(y, 0) {
			return x
		}
	case AddCarry:
		if carry, ok := b.Constant(z); ok {
			return b.Plus(b.Add(x, y), int64(carry))
		}
	case FloatCompare:
		if imm == 0 || imm == 15 {
			return b.Truth(imm != 0)
		}
	case LaunchLoad:
		if b.IsConst(x, 0) {
			return b.Word(0)
		}
	}
	return 0
}

// fold evaluates an operation on constants.
func (b *Builder) fold(op Op, t Type, imm uint64, args []Value) Value {
	switch {
	case op == Call:
		return b.foldCall(t, imm, args)
	case op == Extract && b.Op(args[0]) == Const:
		return b.Const(t, 0)
	case op == Extract && b.Op(args[0]) == Call:
		if results := b.callOnConstants(b.Nodes[args[0]].Imm, b.Args(args[0])); results != nil {
			return b.Const(t, results[imm])
		}
	case op.Evaluable():
		var in [4]uint64
		for i, arg := range args {
			var ok bool
			in[i], ok = b.Constant(arg)
			if !ok {
				return 0
			}
		}
		Eval(op, b.Type(args[0]), imm, in[3:], in[:1], in[1:2], in[2:3])
		return b.Const(t, in[3])
	}
	return 0
}

func (b *Builder) foldCall(t Type, imm uint64, args []Value) Value {
	if t != Tuple {
		if results := b.callOnConstants(imm, args); results != nil {
			return b.Const(t, results[0])
		}
	}
	return 0
}

func (b *Builder) callOnConstants(imm uint64, args []Value) []uint64 {
	for _, arg := range args {
		if b.Op(arg) != Const {
			return nil
		}
	}
	in := make([]uint64, len(args))
	for i, arg := range args {
		in[i] = b.Nodes[arg].Imm
	}
	return b.EvalCall(imm, in)
}

// WithConstant matches op(inner, constant).
func (f *Func) WithConstant(v Value, op Op) (inner Value, constant uint64, ok bool) {
	n := &f.Nodes[v]
	if n.Op != op {
		return 0, 0, false
	}
	second := &f.Nodes[n.inline[1]]
	return n.inline[0], second.Imm, second.Op == Const
}

// LaneWritten matches a Select that replaces one lane, as v_writelane does.
func (f *Func) LaneWritten(v Value) (lane uint64, ok bool) {
	if f.Op(v) != Select {
		return 0, false
	}
	tested, lane, ok := f.WithConstant(f.operand(v, 0), Eq)
	return lane, ok && f.Op(tested) == Lane
}

func (b *Builder) simplifyArithmetic(op Op, t Type, x, y Value) Value {
	n, constant := b.Constant(y)
	switch {
	case op == Sub && x == y:
		return b.Const(t, 0)
	case op == Sub && b.Op(x) == Add && b.operand(x, 0) == y:
		return b.operand(x, 1)
	case op == Add && (b.countsLanesBelow(x, Low) && b.countsLanesBelow(y, High) || b.countsLanesBelow(y, Low) && b.countsLanesBelow(x, High)):
		return b.Lane() // as v_mbcnt gives it
	case !constant:
		return 0
	case op == Sub:
		return b.Add(x, b.Const(t, -n))
	case op == Add && n == 0:
		return x
	case op == Add:
		if inner, m, ok := b.WithConstant(x, Add); ok {
			return b.Add(inner, b.Const(t, m+n))
		}
	case op == Carry:
		if n == 0 {
			return b.Truth(false)
		}
	case n == 0:
		return y
	case n&(n-1) == 0 && op == Mul:
		return b.Up(x, uint32(bits.TrailingZeros64(n)))
	case n&(n-1) == 0:
		return b.Down(x, uint32(bits.TrailingZeros64(n)))
	}
	return 0
}

func (b *Builder) simplifyLogic(op Op, t Type, x, y Value) Value {
	// An And is absorbed by zero and leaves all ones alone; an Or is the reverse.
	absorbs, keeps := uint64(0), t.Ones()
	if op != And {
		absorbs, keeps = keeps, absorbs
	}
	opposite := b.Op(x) == Not && b.operand(x, 0) == y || b.Op(y) == Not && b.operand(y, 0) == x
	switch {
	case b.IsConst(y, keeps):
		return x
	case op == Xor && b.IsConst(y, absorbs):
		return b.Not(x)
	case op == Xor && x == y:
		return b.Const(t, 0)
	case x == y:
		return x
	case b.IsConst(y, absorbs) || opposite:
		return b.Const(t, absorbs)
	case op != Xor && b.Op(y) == op && (b.operand(y, 0) == x || b.operand(y, 1) == x):
		return y
	}
	if inner, m, ok := b.WithConstant(x, op); ok && b.Op(y) == Const {
		return b.Binary(op, inner, b.Binary(op, b.Const(t, m), y))
	}
	if n, ok := b.Constant(y); ok && op == And {
		return b.simplifyMask(x, n)
	}
	return 0
}

// simplifyMask drops the part of x that a constant mask hides, as when a half
// register is written and read back.
func (b *Builder) simplifyMask(x Value, mask uint64) Value {
	if b.PossibleBits(x)&^mask == 0 {
		return x
	}
	if b.PossibleBits(x)&mask == 0 {
		return b.Like(x, 0)
	}
	for i := 0; i < 2 && b.Op(x) == Or; i++ {
		if b.PossibleBits(b.operand(x, i))&mask == 0 {
			return b.Once(ownKey(And, mask, x), func() Value { return b.Masked(b.operand(x, 1-i), mask) })
		}
	}
	return 0
}

// PossibleBits has the bits that the operations just before v do not clear.
func (f *Func) PossibleBits(v Value) uint64 {
	const depth = 4 // enough for a word that is packed from some fields
	return f.possibleBitsWithin(v, depth)
}

func (f *Func) possibleBitsWithin(v Value, depth int) uint64 {
	op, ones := f.Op(v), f.Type(v).Ones()
	arg := func(i int) uint64 { return f.possibleBitsWithin(f.operand(v, i), depth-1) }
	switch {
	case op == Const:
		return f.Nodes[v].Imm
	case op == Lane:
		return uint64(f.Wave - 1)
	case depth == 0 || f.Type(v) == Bool:
	case op == And:
		return arg(0) & arg(1)
	case op == Or:
		return arg(0) | arg(1)
	case op == MinU:
		return 1<<bits.Len64(min(arg(0), arg(1))) - 1
	case op == Shl, op == ShrU:
		if n, ok := f.Constant(f.operand(v, 1)); ok && op == Shl {
			return arg(0) << n & ones
		} else if ok {
			return arg(0) >> n
		}
	}
	return ones
}

func (b *Builder) simplifyShift(op Op, t Type, x, count Value) Value {
	n, constant := b.Constant(count)
	switch {
	case b.IsConst(x, 0), constant && n == 0:
		return x
	case constant && n >= t.Bits():
		return b.Binary(op, x, b.Word(uint32(n%t.Bits())))
	case t == I64 && constant && n == 32 && op == Shl:
		return b.Pack(b.Word(0), b.Low(x))
	case t == I64 && constant && n == 32 && op == ShrU:
		return b.Widen(b.High(x))
	case constant && op == ShrU:
		if b.PossibleBits(x)>>n == 0 {
			return b.Like(x, 0)
		}
		if inner, m, ok := b.WithConstant(x, Or); ok && b.PossibleBits(inner)>>n == 0 {
			return b.Const(t, m>>n)
		}
	case constant && op == ShrS:
		if inner, m, ok := b.WithConstant(x, Shl); ok && m == n && b.PossibleBits(inner) < t.SignBit()>>n {
			return inner
		}
	}
	return 0
}

// countsLanesBelow matches the count of one half of the mask of the lanes below this one.
func (b *Builder) countsLanesBelow(v Value, half Op) bool {
	if b.Op(v) != PopCount || b.Op(b.operand(v, 0)) != half {
		return false
	}
	bit, less, ok := b.WithConstant(b.operand(b.operand(v, 0), 0), Add)
	return ok && less == I64.Ones() && b.Op(bit) == Shl && b.IsConst(b.operand(bit, 0), 1) && b.Op(b.operand(bit, 1)) == Lane
}

func (b *Builder) simplifyCompare(op Op, x, y Value) Value {
	n, constant := b.Constant(y)
	switch {
	case x == y:
		return b.Truth(op == Eq)
	case op == LtU && constant && (n == 0 || n > b.PossibleBits(x)):
		return b.Truth(n != 0)
	case op == Eq && constant && n&^b.PossibleBits(x) != 0:
		return b.Truth(false)
	case constant && b.Op(x) == Select && b.Op(b.operand(x, 1)) == Const && b.Op(b.operand(x, 2)) == Const:
		return b.Select(b.operand(x, 0), b.Value(op, Bool, 0, b.operand(x, 1), y), b.Value(op, Bool, 0, b.operand(x, 2), y))
	}
	return 0
}

func (b *Builder) simplifySelect(t Type, cond, x, y Value) Value {
	switch {
	case x == y || b.IsConst(cond, 1):
		return x
	case b.IsConst(cond, 0):
		return y
	case b.Op(cond) == Not:
		return b.Select(b.operand(cond, 0), y, x)
	case b.Op(x) == Select && b.operand(x, 0) == cond:
		return b.Select(cond, b.operand(x, 1), y)
	case b.Op(y) == Select && b.operand(y, 0) == cond:
		return b.Select(cond, x, b.operand(y, 2))
	case t == Bool:
		return b.Or(b.And(cond, x), b.AndNot(y, cond))
	}
	return 0
}

// simplifyPack recovers 64-bit operations that the guest did in halves.
func (b *Builder) simplifyPack(low, high Value) Value {
	switch lowOp, highOp := b.Op(low), b.Op(high); {
	case lowOp == Low && highOp == High && b.operand(low, 0) == b.operand(high, 0):
		return b.operand(low, 0)
	case lowOp == Select && highOp == Select && b.operand(low, 0) == b.operand(high, 0),
		highOp == AddCarry && b.Op(b.operand(high, 2)) == Carry:
		return b.Once(ownKey(Pack, 0, low, high), func() Value { return b.joinHalves(low, high) })
	}
	return 0
}

func (b *Builder) joinHalves(low, high Value) Value {
	if b.Op(high) == Select {
		return b.Select(b.operand(low, 0), b.Pack(b.operand(low, 1), b.operand(high, 1)), b.Pack(b.operand(low, 2), b.operand(high, 2)))
	}
	p, q := b.operand(b.operand(high, 2), 0), b.operand(b.operand(high, 2), 1)
	if b.Add(p, q) != low {
		return 0
	}
	// Either pairing gives the sum; the likelier one keeps a pointer whole.
	r, s := b.operand(high, 0), b.operand(high, 1)
	if b.affinity(p, s)+b.affinity(q, r) > b.affinity(p, r)+b.affinity(q, s) {
		r, s = s, r
	}
	return b.Add(b.Pack(p, r), b.Pack(q, s))
}

// affinity scores how likely two words are the halves of one number.
func (b *Builder) affinity(low, high Value) int {
	l, h := &b.Nodes[low], &b.Nodes[high]
	switch {
	case (l.Op == Low || l.Op == Extract) && (h.Op == High || h.Op == Extract) && b.operand(low, 0) == b.operand(high, 0),
		h.Op == AddCarry && l.Op == Add, h.Op == ShrS && b.operand(high, 0) == low:
		return 4
	case l.Op == h.Op && l.Divergent == h.Divergent:
		return 2
	case l.Divergent == h.Divergent && h.Op != Const:
		return 1
	}
	return 0
}

func (b *Builder) simplifyHalf(op Op, x Value) Value {
	switch {
	case b.Op(x) == Pack && op == Low:
		return b.operand(x, 0)
	case b.Op(x) == Pack:
		return b.operand(x, 1)
	}
	return 0
}

func (b *Builder) simplifyCrossLane(op Op, t Type, x, y Value) Value {
	switch {
	case op == LaneBit && b.Op(x) == Ballot:
		return b.operand(x, 0)
	case op == LaneBit && (b.IsConst(x, 0) || b.IsConst(x, b.MaskType().Ones())):
		return b.Truth(!b.IsConst(x, 0))
	case op == LaneBit:
		return 0
	case op == Ballot && b.Op(x) == LaneBit:
		return b.operand(x, 0)
	case op == Ballot && !b.Divergent(x):
		return b.Select(x, b.Const(t, t.Ones()), b.Const(t, 0))
	case !b.Divergent(x), op == Shuffle && b.Op(y) == Lane:
		return x
	case op == Any && b.Op(x) == And:
		uniform, other := b.operand(x, 0), b.operand(x, 1)
		if b.Divergent(uniform) {
			uniform, other = other, uniform
		}
		if !b.Divergent(uniform) {
			return b.Once(ownKey(Any, 0, x), func() Value { return b.And(uniform, b.Any(other)) })
		}
	case op == FirstLane && !b.Divergent(y):
		return b.Shuffle(x, b.Word(0))
	}
	return 0
}
