package isa

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
)

// Assemble turns source in LLVM's syntax into machine code. Without an encoding
// suffix, an instruction gets the encoding that llvm-mc would give it.
//
// A line holds labels ("name:") and then an instruction, a directive or
// "name = expression". Comments start with ";", "//" or "#", or lie between
// "/*" and "*/". Expressions have the operators + - * / % & | ^ ~ << >>, with
// the GNU assembler's precedence, and "." is the current address. The code's
// load address is unknown, so a label can be a branch's target, be subtracted
// from another, or be written name@rel32@lo and name@rel32@hi after s_getpc_b64.
// A label may be a number, and used again: 1b is the last "1:" and 1f the next.
//
// The directives are:
//
//	.byte .short .long .quad    integers of 1, 2, 4 and 8 bytes; .int and .word are .long
//	.float .double              floating-point numbers
//	.fill COUNT[, SIZE[, N]]    COUNT integers; .zero, .skip and .space BYTES[, N] are of size 1
//	.p2align LOG2[, BYTE]       pad, by default with s_nop; .p2alignl pads with a dword
//	.balign BYTES[, BYTE]       the same; so is .align
//	.set NAME, VALUE            define a symbol; so does .equ
//	.rept COUNT ... .endr       repeat the lines between; \+ counts the turns from 0
//	.irp NAME, A, B ... .endr   repeat them with \NAME as A, then as B; \() may end the name
//
// Repetitions nest, and may stand for 1 MiB of source in all.
//
// .text, .globl, .global, .local, .weak, .hidden, .protected, .type, .size and
// .amdgcn_target are ignored. An error gives the line and the column.
func (t Target) Assemble(source string) ([]byte, error) { return t.assemble(source, nil) }

func (t Target) assemble(source string, emitted func(line, start, end int)) ([]byte, error) {
	if int(t.Chip) >= len(chipNames) {
		return nil, fmt.Errorf("there is no %v", t.Chip)
	}
	statements, err := tokenize(source)
	if err != nil {
		return nil, err
	}
	// The first pass places the labels. More are needed only for symbols that
	// are defined from others further down. The final one uses the values.
	a := assembler{Target: t, emitted: emitted, symbols: make(map[string]symbol)}
	for repeated := 0; ; {
		if err := a.run(statements); err != nil {
			return nil, err
		}
		repeated += a.repeated
		switch {
		case a.final:
			return a.code, nil
		case a.unresolved == nil:
			a.final = true
		case a.pass == maxPasses || repeated > 3*maxRepeated: // so a short source never takes long
			return nil, &sourceError{*a.unresolved, a.unresolved.text + " is defined in terms of itself, or of too long a chain"}
		}
	}
}

const (
	maxPasses   = 16
	maxCodeSize = 64 << 20
	sNop        = 0xbf800000
)

type symbol struct {
	value
	pass    int // the last one that met its definition
	label   bool
	guessed bool
}

type assembler struct {
	Target
	code     []byte
	symbols  map[string]symbol
	locals   map[uint64]int // how often this pass has met each numbered label
	pass     int
	final    bool
	emitted  func(line, start, end int) // if not nil, it is told of each statement's bytes
	repeated int                        // bytes of source that this pass's repetitions have stood for

	lateValues []value // what each late definition gave in the last pass, in order
	lateCount  int
	unresolved *token // a symbol whose value this pass has changed
}

func (a *assembler) run(statements [][]token) error {
	a.code, a.unresolved, a.lateCount, a.repeated = a.code[:0], nil, 0, 0
	a.pass, a.locals = a.pass+1, map[uint64]int{}
	for _, s := range versionSymbols {
		a.symbols[s.name] = symbol{value: value{n: int64(s.value)}, pass: a.pass}
	}
	return a.statements(statements)
}

func (a *assembler) statements(rest [][]token) error {
	for len(rest) > 0 {
		if nesting(rest[0]) > 0 {
			span, err := a.repeat(rest)
			if err != nil {
				return err
			}
			rest = rest[span:]
			continue
		}
		p, start := parser{assembler: a, tokens: rest[0]}, len(a.code)
		p.statement()
		if p.err != nil {
			return p.err
		} else if a.final && a.emitted != nil {
			a.emitted(rest[0][0].line, start, len(a.code))
		}
		rest = rest[1:]
	}
	return nil
}

func (a *assembler) here() value { return value{n: int64(len(a.code)), addresses: 1, late: true} }

func (p *parser) labels() {
	for p.ahead(1).text == ":" {
		name := p.next()
		p.next()
		if name.kind == tokenNumber {
			p.defineLocal(name)
		} else {
			p.define(name, p.here(), true)
		}
	}
}

func (p *parser) statement() {
	p.labels()
	switch first := p.peek(); {
	case p.atEnd():
	case p.ahead(1).text == "=":
		p.assignment("=")
	case first.kind != tokenWord:
		p.fail("expected an instruction, a label or a directive, found %v", first)
	case strings.HasPrefix(first.text, "."):
		p.directive()
	case len(p.code)%4 != 0:
		p.fail("an instruction must start at a multiple of 4 bytes")
	default:
		p.instruction()
	}
	p.expectEnd()
}

func (p *parser) assignment(separator string) {
	name := p.next()
	p.expect(separator)
	v := p.expression()
	p.define(name, v, false)
	if !v.late {
		return
	}
	if p.lateCount == len(p.lateValues) {
		p.lateValues = append(p.lateValues, value{})
	}
	if p.lateValues[p.lateCount] != v || p.guessed {
		p.lateValues[p.lateCount], p.unresolved = v, &name
	}
	p.lateCount++
}

func (p *parser) define(name token, v value, label bool) {
	switch old := p.symbols[name.text]; {
	case name.kind != tokenWord || name.text == "." || isRegisterName(name.text):
		p.failAt(name, "%v cannot be the name of a symbol", name)
	case old.pass == p.pass && (label || old.label):
		p.failAt(name, "%s is defined already", name.text)
	}
	p.symbols[name.text] = symbol{v, p.pass, label, p.guessed}
}

var dataSizes = map[string]int{
	".byte": 1, ".short": 2, ".2byte": 2, ".long": 4, ".int": 4, ".word": 4, ".4byte": 4, ".quad": 8, ".8byte": 8,
}

func (p *parser) directive() {
	at := p.next()
	optional := func(otherwise, low, high int64) int64 {
		if p.accept(",") {
			return p.integer(low, high)
		}
		return otherwise
	}
	switch name := strings.ToLower(at.text); name {
	case ".text", ".globl", ".global", ".local", ".weak", ".hidden", ".protected", ".type", ".size", ".amdgcn_target":
		p.cursor = len(p.tokens) - 1
	case ".set", ".equ":
		p.assignment(",")
	case ".endr":
		p.failAt(at, ".endr has no .rept or .irp")
	case ".float":
		p.floats(4)
	case ".double":
		p.floats(8)
	case ".zero", ".space", ".skip":
		p.fill(at, p.integer(0, maxCodeSize), 1, optional(0, -128, 255))
	case ".fill":
		count, size := p.integer(0, maxCodeSize), optional(1, 1, 8)
		p.fill(at, count, size, int64(uint32(optional(0, math.MinInt32, math.MaxUint32))))
	case ".p2align":
		p.align(at, 1<<p.integer(0, 24), 1, optional(0, -128, 255))
	case ".p2alignl":
		p.align(at, 1<<p.integer(0, 24), 4, optional(0, math.MinInt32, math.MaxUint32))
	case ".balign", ".align":
		p.align(at, p.integer(1, 1<<24), 1, optional(0, -128, 255))
	default:
		if dataSizes[name] == 0 {
			p.failAt(at, "unknown directive %v", at)
			return
		}
		p.integers(dataSizes[name])
	}
}

func (p *parser) emit(n int64, size int) {
	p.code = binary.LittleEndian.AppendUint64(p.code, uint64(n))[:len(p.code)+size]
}

func (p *parser) integers(size int) {
	for more := !p.atEnd(); more; more = p.accept(",") {
		at := p.peek()
		n := p.number(p.expression).n
		if size < 8 {
			p.within(at, n, -1<<(8*size-1), 1<<(8*size)-1)
		}
		p.emit(n, size)
	}
}

func (p *parser) floats(size int) {
	for more := !p.atEnd(); more; more = p.accept(",") {
		at := p.peek()
		f, ok := p.float()
		if !ok {
			f = float64(p.integer(math.MinInt64, math.MaxInt64))
		}
		p.emit(int64(p.floatBits(at, f, F32, 8*uint(size))), size)
	}
}

func (p *parser) fill(at token, count, size, n int64) {
	if int64(len(p.code))+count*size > maxCodeSize {
		p.failAt(at, "the code would be larger than %d MiB", maxCodeSize>>20)
		return
	}
	for range count {
		p.emit(n, int(size))
	}
}

// align pads with n, in units of size bytes. As in LLVM, bytes of 0 mean s_nop.
func (p *parser) align(at token, boundary, size, n int64) {
	gap := -int64(len(p.code)) & (boundary - 1)
	switch {
	case boundary&(boundary-1) != 0:
		p.failAt(at, "an alignment must be a power of two")
	case gap%size != 0:
		p.failAt(at, "%d bytes of padding are not a whole number of dwords", gap)
	case size == 1 && n == 0:
		p.fill(at, gap%4, 1, 0)
		p.fill(at, gap/4, 4, sNop)
	default:
		p.fill(at, gap/size, size, n)
	}
}
