package isa

import (
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/x448/float16"
)

// namedRegisters also has the src_ names without their prefix, as LLVM does.
var namedRegisters = sync.OnceValue(func() map[string]Operand {
	named := make(map[string]Operand)
	for r, name := range registerNames {
		named[name] = Operand{Reg: r, Dwords: 1}
		named[strings.TrimPrefix(name, "src_")] = named[name]
	}
	for r, name := range pairNames {
		named[name] = Operand{Reg: r, Dwords: 2}
	}
	return named
})

// cutNumber splits a word such as v12 that is prefix and a decimal number.
func cutNumber(word, prefix string) (n int64, ok bool) {
	digits, prefixed := strings.CutPrefix(word, prefix)
	if !prefixed || digits == "" || strings.Trim(digits, "0123456789") != "" {
		return 0, false
	}
	n, _ = strconv.ParseInt(digits, 10, 64) // saturates
	return n, true
}

func isRegisterName(word string) bool {
	for _, file := range registerFiles {
		if _, ok := cutNumber(word, file.prefix); ok {
			return true
		}
	}
	return namedRegisters()[word].Dwords != 0
}

// registerAhead reports whether a register starts n tokens on.
func (p *parser) registerAhead(n int) bool {
	word := p.ahead(n).text
	return isRegisterName(word) || p.ahead(n+1).text == "[" && isRegisterName(word+"0")
}

func (p *parser) register() Operand {
	if !p.registerAhead(0) {
		p.fail("expected a register, found %v", p.peek())
		return Operand{}
	}
	word := p.next()
	for _, file := range registerFiles {
		first, numbered := cutNumber(word.text, file.prefix)
		last := first
		if word.text == file.prefix {
			p.expect("[")
			first = p.integer(0, math.MaxInt16)
			last = first
			if p.accept(":") {
				last = p.integer(first, first+31)
			}
			p.expect("]")
		} else if !numbered {
			continue
		}
		if count := int64(file.end - file.first); last >= count && !(file.first == S0 && first < count && last == int64(VCCHi)) {
			p.failAt(word, "the last register is %s%d", file.prefix, count-1)
		}
		return Operand{Reg: file.first + Reg(first), Dwords: uint8(last - first + 1)}
	}
	return namedRegisters()[word.text]
}

// operand reads registers or a constant, with the modifiers around it.
func (p *instParser) operand(s shape) Operand {
	var o Operand
	var closers []string
	opened := func(found bool, closer string) bool {
		if found {
			closers = append(closers, closer)
		}
		return found
	}
	next := p.ahead(1).text
	neg := opened(p.acceptCall("neg"), ")") || (p.registerAhead(1) || next == "|" || next == "abs" || next == "sext") && p.accept("-")
	bars := opened(p.accept("|"), "|")
	abs := bars || opened(p.acceptCall("abs"), ")")
	sext := opened(p.acceptCall("sext"), ")")

	switch {
	case p.atEnd():
		p.fail("%s needs another operand", p.op.name)
	case !s.exists() && p.accept("off"):
	case !s.exists() || p.registerAhead(0):
		o = p.register()
		if o.Reg == Null || o.Reg.class() == classStatus {
			o.Dwords = max(p.dwords(s), 1) // as wide as their place
		}
	default:
		// A short encoding has no bits for abs and neg, so a constant absorbs them.
		absorbs := p.in.Encoding.isShortALU() && p.in.Extension == Plain && s.isFloat()
		o = p.constant(s, bars, absorbs && abs, absorbs && neg)
		abs, neg = abs && !absorbs, neg && !absorbs
	}
	o.Abs, o.Neg, o.Sext = abs, neg, sext
	for i := len(closers) - 1; i >= 0; i-- {
		p.expect(closers[i])
	}
	return o
}

// constant reads a number and makes it an inline constant or the literal.
// Between bars it reads no operators, since | is one.
func (p *instParser) constant(s shape, betweenBars, abs, neg bool) Operand {
	at, t := p.peek(), p.op.textType(s)
	width := uint(32)
	if t == F16 || t == B16 {
		width = 16
	} else if p.dwords(s) == 2 {
		width = 64
	}

	var v value
	f, isFloat := p.float()
	switch {
	case isFloat:
		v.n = int64(p.floatBits(at, f, t, width))
	case betweenBars:
		v = p.number(p.primary)
	default:
		v = p.number(p.expression)
	}
	sign := int64(1) << (width - 1)
	if t == PkF16 {
		sign = 1 << 15
	}
	if (abs || neg) && (v.late || t == F64 && !isFloat) {
		p.failAt(at, "abs and neg need the VOP3 encoding here")
	}
	if !isFloat && width < 64 {
		p.within(at, v.n, -1<<(width-1), 1<<width-1)
	}
	if abs {
		v.n &^= sign
	}
	if neg {
		v.n ^= sign
	}

	o := Operand{Reg: inlineFor(uint64(v.n), t), Dwords: p.dwords(s)}
	if t == Mask && width == 64 {
		o.Reg = inlineFor(uint64(v.n), B64)
	}
	if o.Reg != Literal && !v.late && !s.isLiteral() {
		return o
	}
	literal := uint32(v.n)
	switch {
	case t == B16 && isFloat:
		literal = uint32(p.floatBits(at, f, F16, 16))
	case width == 16:
		literal &= 0xffff
	case width == 64 && !isFloat:
		p.within(at, v.n, math.MinInt32, math.MaxUint32)
	case width == 64 && (t != F64 || literal != 0):
		p.failAt(at, "%v does not fit in a 32-bit literal", f)
	case width == 64:
		literal = uint32(v.n >> 32)
	}
	if p.hasLiteral && p.in.Literal != literal && (p.final || !v.late && !p.lateLiteral) {
		p.failAt(at, "an instruction can hold only one literal")
	}
	p.in.Literal, p.hasLiteral, p.lateLiteral = literal, true, v.late
	o.Reg = Literal
	return o
}

// float reads a floating-point number, if one comes next.
func (p *parser) float() (f float64, ok bool) {
	skip, sign := 0, 1.0
	if p.peek().text == "-" {
		skip, sign = 1, -1
	}
	t := p.ahead(skip)
	if t.kind != tokenNumber || !strings.ContainsAny(t.text, ".eE") || strings.ContainsAny(t.text, "xX") {
		return 0, false
	}
	p.cursor += skip + 1
	f, err := strconv.ParseFloat(t.text, 64)
	if err != nil {
		p.failAt(t, "%v is not a number", t)
	}
	return sign * f, true
}

// floatBits rounds f to the float that an operand of this type and width reads.
func (p *parser) floatBits(at token, f float64, t Type, width uint) uint64 {
	if width == 64 {
		return math.Float64bits(f)
	}
	single := float32(f)
	bits, rounded, smallest := math.Float32bits(single), float64(single), 0x1p-126
	if t == F16 || t == PkF16 {
		// Rounding to odd first keeps the second rounding right.
		if math.Abs(rounded) > math.Abs(f) {
			bits--
		}
		if rounded != f {
			bits |= 1
		}
		half := float16.Fromfloat32(math.Float32frombits(bits))
		bits, rounded, smallest = uint32(half), float64(half.Float32()), 0x1p-14
	}
	if math.IsInf(rounded, 0) || rounded != f && math.Abs(rounded) < smallest {
		p.failAt(at, "%v is outside the range of the operand's type", f)
	}
	return uint64(bits)
}
