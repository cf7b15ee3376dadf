package ir

import "github.com/wavelift/wavelift/internal/amd/descriptor"

// The methods here are short ways to call Value.

func (b *Builder) Word(bits uint32) Value { return b.Const(I32, uint64(bits)) }
func (b *Builder) Long(bits uint64) Value { return b.Const(I64, bits) }
func (b *Builder) Truth(holds bool) Value { return b.Const(Bool, bit(holds)) }

// Like returns a constant of v's type.
func (b *Builder) Like(v Value, bits uint64) Value { return b.Const(b.Type(v), bits) }

// Binary applies an operation whose result has the type of x.
func (b *Builder) Binary(op Op, x, y Value) Value {
	return b.apply(op, b.Type(x), 0, operands{x: x, y: y})
}

// Unary applies an operation whose result has the type of x.
func (b *Builder) Unary(op Op, x Value) Value { return b.apply(op, b.Type(x), 0, operands{x: x}) }

func (b *Builder) Add(x, y Value) Value    { return b.Binary(Add, x, y) }
func (b *Builder) Sub(x, y Value) Value    { return b.Binary(Sub, x, y) }
func (b *Builder) Mul(x, y Value) Value    { return b.Binary(Mul, x, y) }
func (b *Builder) And(x, y Value) Value    { return b.Binary(And, x, y) }
func (b *Builder) Or(x, y Value) Value     { return b.Binary(Or, x, y) }
func (b *Builder) Xor(x, y Value) Value    { return b.Binary(Xor, x, y) }
func (b *Builder) Shl(x, y Value) Value    { return b.Binary(Shl, x, y) }
func (b *Builder) ShrU(x, y Value) Value   { return b.Binary(ShrU, x, y) }
func (b *Builder) ShrS(x, y Value) Value   { return b.Binary(ShrS, x, y) }
func (b *Builder) Not(x Value) Value       { return b.Unary(Not, x) }
func (b *Builder) AndNot(x, y Value) Value { return b.And(x, b.Not(y)) }
func (b *Builder) Known(x Value) Value     { return b.Unary(Known, x) }

// Plus adds a constant.
func (b *Builder) Plus(x Value, n int64) Value {
	if n == 0 {
		return x
	}
	return b.Add(x, b.Like(x, uint64(n)))
}

// Masked keeps the bits of x that a constant has.
func (b *Builder) Masked(x Value, mask uint64) Value { return b.And(x, b.Like(x, mask)) }

// Up and Down shift by a constant, bringing in zeros.
func (b *Builder) Up(x Value, n uint32) Value   { return b.Shl(x, b.Word(n)) }
func (b *Builder) Down(x Value, n uint32) Value { return b.ShrU(x, b.Word(n)) }

func (b *Builder) Eq(x, y Value) Value  { return b.apply(Eq, Bool, 0, operands{x: x, y: y}) }
func (b *Builder) LtU(x, y Value) Value { return b.apply(LtU, Bool, 0, operands{x: x, y: y}) }
func (b *Builder) LtS(x, y Value) Value { return b.apply(LtS, Bool, 0, operands{x: x, y: y}) }
func (b *Builder) LeU(x, y Value) Value { return b.Not(b.LtU(y, x)) }

// Is compares with a constant.
func (b *Builder) Is(x Value, bits uint64) Value { return b.Eq(x, b.Like(x, bits)) }
func (b *Builder) NonZero(x Value) Value         { return b.Not(b.Is(x, 0)) }

func (b *Builder) Select(cond, x, y Value) Value {
	return b.apply(Select, b.Type(x), 0, operands{x: cond, y: x, z: y})
}

// Number is 1 where cond holds and 0 elsewhere.
func (b *Builder) Number(cond Value) Value { return b.Select(cond, b.Word(1), b.Word(0)) }

func (b *Builder) Pack(low, high Value) Value {
	return b.apply(Pack, I64, 0, operands{x: low, y: high})
}
func (b *Builder) Low(x Value) Value  { return b.apply(Low, I32, 0, operands{x: x}) }
func (b *Builder) High(x Value) Value { return b.apply(High, I32, 0, operands{x: x}) }

// Widen zero-extends an integer to 64 bits.
func (b *Builder) Widen(x Value) Value {
	if b.Type(x) == I64 {
		return x
	}
	return b.Pack(x, b.Word(0))
}

// WidenSigned sign-extends an I32.
func (b *Builder) WidenSigned(x Value) Value { return b.Pack(x, b.ShrS(x, b.Word(31))) }

// Bits extracts a run of bits, zero-extended.
func (b *Builder) Bits(x Value, start, width uint32) Value {
	x = b.Down(x, start)
	if uint64(start+width) >= b.Type(x).Bits() {
		return x
	}
	return b.Masked(x, 1<<width-1)
}

// SignedBits extracts a run of bits, sign-extended.
func (b *Builder) SignedBits(x Value, start, width uint32) Value {
	spare := uint32(b.Type(x).Bits()) - width
	return b.ShrS(b.Up(x, spare-start), b.Word(spare))
}

// Bit tests one bit.
func (b *Builder) Bit(x Value, i uint32) Value { return b.NonZero(b.Masked(x, 1<<i)) }

// Field extracts a field from a buffer descriptor's words.
func (b *Builder) Field(words []Value, field descriptor.BufferField) Value {
	f := descriptor.Field(field)
	return b.Bits(words[f.Word()], f.Start(), f.Width())
}

func (b *Builder) Lane() Value { return b.Value(Lane, I32, 0) }
func (b *Builder) Ballot(cond Value) Value {
	return b.apply(Ballot, b.MaskType(), 0, operands{x: cond})
}
func (b *Builder) LaneBit(mask Value) Value { return b.apply(LaneBit, Bool, 0, operands{x: mask}) }
func (b *Builder) Any(cond Value) Value     { return b.apply(Any, Bool, 0, operands{x: cond}) }
func (b *Builder) Shuffle(x, lane Value) Value {
	return b.apply(Shuffle, I32, 0, operands{x: x, y: lane})
}
