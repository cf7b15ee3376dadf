package isa

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// A value is the result of an expression.
type value struct {
	n int64
	// addresses counts the labels added, less those subtracted. Unless it is 0,
	// the value depends on where the code is loaded.
	addresses int
	// late is set if the value rests on a label or on a symbol defined further
	// down. It is right only in the final pass, so no size may depend on it.
	late bool
}

// precedence is the GNU assembler's, not C's.
var precedence = map[string]int{
	"+": 1, "-": 1, "|": 2, "&": 2, "^": 2, "*": 3, "/": 3, "%": 3, "<<": 3, ">>": 3,
}

const maxExpressionDepth = 200

func (p *parser) expression() value { return p.binary(1) }

func (p *parser) binary(weakest int) value {
	left := p.primary()
	for precedence[p.peek().text] >= weakest {
		operator := p.next()
		left = p.apply(operator, left, p.binary(precedence[operator.text]+1))
	}
	return left
}

func (p *parser) apply(operator token, a, b value) value {
	result := value{late: a.late || b.late}
	resolved := p.final || !result.late
	switch operator.text {
	case "+":
		return value{a.n + b.n, a.addresses + b.addresses, result.late}
	case "-":
		return value{a.n - b.n, a.addresses - b.addresses, result.late}
	case "|":
		result.n = a.n | b.n
	case "&":
		result.n = a.n & b.n
	case "^":
		result.n = a.n ^ b.n
	case "*":
		result.n = a.n * b.n
	case "<<":
		result.n = a.n << uint64(b.n)
	case ">>":
		result.n = int64(uint64(a.n) >> uint64(b.n))
	case "/", "%":
		switch {
		case b.n == 0 && resolved:
			p.failAt(operator, "division by zero")
		case b.n != 0 && operator.text == "/":
			result.n = a.n / b.n
		case b.n != 0:
			result.n = a.n % b.n
		}
	}
	if resolved && (a.addresses != 0 || b.addresses != 0) {
		p.failAt(operator, "an address can only be added or subtracted")
	}
	return result
}

func (p *parser) primary() (v value) {
	p.depth++
	if p.depth > maxExpressionDepth {
		p.fail("the expression is nested too deeply")
	}
	switch t := p.next(); {
	case t.text == "(":
		v = p.expression()
		p.expect(")")
	case t.text == "+" || t.text == "-":
		v = p.apply(t, value{}, p.primary())
	case t.text == "~":
		v = p.apply(token{text: "^", line: t.line, column: t.column}, value{n: -1}, p.primary())
	case t.text == ".":
		v = p.here()
	case p.localReference(t) != "":
		v = p.symbol(t, p.localReference(t))
	case t.kind == tokenNumber:
		n, err := strconv.ParseUint(t.text, 0, 64)
		if err != nil {
			p.failAt(t, "expected an integer of at most 64 bits, found %v", t)
		}
		v.n = int64(n)
	case t.kind == tokenWord && !isRegisterName(t.text):
		v = p.symbol(t, t.text)
	default:
		p.failAt(t, "expected a number or a symbol, found %v", t)
	}
	p.depth--
	return v
}

func (p *parser) symbol(name token, key string) value {
	s, defined := p.symbols[key]
	switch {
	case !defined && p.pass > 1:
		p.failAt(name, "%s is not defined", name.text)
	case !defined:
		s.value, p.undefined = value{addresses: 1}, cmp.Or(p.undefined, name)
	}
	s.late = s.late || s.pass != p.pass
	p.guessed = p.guessed || !defined || s.guessed
	if !p.accept("@") {
		return s.value
	}

	// name@rel32@lo and @hi are the halves of the distance from the literal.
	p.expect("rel32")
	p.expect("@")
	high := p.oneOf("lo", "hi") == 1
	v := value{s.n - int64(len(p.code)+4), s.addresses - 1, true}
	for precedence[p.peek().text] == 1 {
		operator := p.next()
		v = p.apply(operator, v, p.binary(2))
	}
	if high {
		v.n >>= 32
	}
	return v
}

// number reads an expression whose value does not depend on the load address.
// A late value is 0 until the final pass.
func (p *parser) number(read func() value) value {
	at := p.peek()
	v := read()
	switch {
	case v.late && !p.final:
		return value{late: true}
	case v.addresses != 0:
		p.failAt(at, "the code's address is not known: subtract another label")
	}
	return v
}

// integer reads a value from low to high that is known at this point.
func (p *parser) integer(low, high int64) int64 {
	at := p.peek()
	v := p.expression()
	if v.late {
		p.failAt(at, "expected a value that is known at this point, found %v", at)
	}
	return p.within(at, v.n, low, high)
}

func (p *parser) within(at token, n, low, high int64) int64 {
	if n < low || n > high {
		p.failAt(at, "%d is out of range: expected %d to %d", n, low, high)
		return low
	}
	return n
}

// namedInteger reads prefix and one of names, or a number up to high.
func (p *parser) namedInteger(prefix string, names []string, high int64) int64 {
	name, prefixed := strings.CutPrefix(p.peek().text, prefix)
	if !prefixed {
		return p.integer(0, high)
	}
	i := slices.Index(names, name)
	if i < 0 || name == "" {
		p.fail("%v has no %s here", p.Chip, p.peek().text)
		return 0
	}
	p.next()
	return int64(i)
}

// list reads [a,b,...] and packs it, width bits for each value.
func (p *parser) list(fewest, most, width uint8) (packed uint32) {
	p.expect("[")
	var count uint8
	for more := true; more; more = count < most && p.accept(",") {
		packed |= uint32(p.integer(0, 1<<width-1)) << (count * width)
		count++
	}
	if count < fewest {
		p.fail("expected %d values, found %d", fewest, count)
	}
	p.expect("]")
	return packed
}
