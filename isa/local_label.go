package isa

import (
	"fmt"
	"strconv"
)

// A label that is a number may be defined many times. Each definition becomes
// a symbol with a name that no source can spell.
func localName(number uint64, definition int) string { return fmt.Sprintf("%d:%d", number, definition) }

func (p *parser) defineLocal(name token) {
	number, err := strconv.ParseUint(name.text, 10, 64)
	if err != nil {
		p.failAt(name, "%v cannot be the name of a symbol", name)
	}
	p.locals[number]++
	p.symbols[localName(number, p.locals[number])] = symbol{value: p.here(), pass: p.pass, label: true}
}

// localReference returns the symbol that a token such as 1b or 1f stands for, or "".
func (p *parser) localReference(t token) string {
	if t.kind != tokenNumber {
		return ""
	}
	digits, direction := t.text[:len(t.text)-1], t.text[len(t.text)-1]
	if direction != 'b' && direction != 'f' {
		return ""
	}
	number, err := strconv.ParseUint(digits, 10, 64)
	switch {
	case err != nil:
		return ""
	case direction == 'f':
		return localName(number, p.locals[number]+1)
	}
	return localName(number, p.locals[number])
}
