package isa

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

type tokenKind uint8

const (
	tokenEnd    tokenKind = iota // of a statement
	tokenWord                    // a mnemonic, register, symbol or directive
	tokenNumber                  // whatever starts with a digit
	tokenString
	tokenMark
)

type token struct {
	kind         tokenKind
	text         string
	line, column int
	glued        bool // it touches the token before it
}

func (t token) String() string {
	if t.kind == tokenEnd {
		return "the end of the line"
	}
	return strconv.Quote(t.text)
}

// A sourceError is a mistake at a place in the assembler's input.
type sourceError struct {
	at      token
	message string
}

func (e *sourceError) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.at.line, e.at.column, e.message)
}

// tokenize splits source into statements, each of which ends in a tokenEnd.
func tokenize(source string) (statements [][]token, err error) {
	var tokens []token
	at := token{line: 1, column: 1}
	for rest := strings.TrimPrefix(source, "\ufeff") + "\n"; rest != ""; {
		n, keep := 1, false
		switch c := rest[0]; {
		case c == '\n':
			if len(tokens) > 0 {
				statements = append(statements, append(tokens, token{line: at.line, column: at.column}))
				tokens = nil
			}
		case c == ' ' || c == '\t' || c == '\r':
		case c == ';' || c == '#' || strings.HasPrefix(rest, "//"):
			n = strings.IndexByte(rest, '\n')
		case strings.HasPrefix(rest, "/*"):
			n = strings.Index(rest[2:], "*/") + 4
			if n < 4 {
				return nil, &sourceError{at, "the comment never ends"}
			}
		default:
			at.kind, n = scan(rest)
			if n == 0 {
				return nil, &sourceError{at, "the string never ends"}
			}
			keep = true
		}
		at.text, rest = rest[:n], rest[n:]
		if keep {
			tokens = append(tokens, at)
		}
		at.glued = keep
		for _, r := range at.text {
			at.column++
			if r == '\n' {
				at.line, at.column = at.line+1, 1
			}
		}
	}
	return statements, nil
}

// scan returns the kind and length of the token that starts text, which ends in a newline.
func scan(text string) (kind tokenKind, n int) {
	switch c := text[0]; {
	case c == '"':
		n = strings.IndexAny(text[1:], "\"\n") + 2
		if text[n-1] != '"' {
			return tokenString, 0
		}
		return tokenString, n
	case isDigit(c) || c == '.' && isDigit(text[1]):
		decimal := !strings.HasPrefix(text, "0x") && !strings.HasPrefix(text, "0X")
		for isWordByte(text[n]) || decimal && (text[n] == '-' || text[n] == '+') && text[n-1]|0x20 == 'e' {
			n++
		}
		return tokenNumber, n
	case isWordByte(c):
		for isWordByte(text[n]) {
			n++
		}
		return tokenWord, n
	case strings.HasPrefix(text, "<<") || strings.HasPrefix(text, ">>"):
		return tokenMark, 2
	}
	_, n = utf8.DecodeRuneInString(text)
	return tokenMark, n
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isWordByte(c byte) bool {
	return isDigit(c) || c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' || c == '.' || c == '$'
}

// A parser reads one statement. Its first error sticks, and moves it to the
// statement's end, so that callers need not check after every step.
type parser struct {
	*assembler
	tokens []token
	cursor int
	depth  int // of the expression being read
	err    *sourceError
	// guessed is set once the statement has used a symbol with no value yet.
	guessed   bool
	undefined token // the first symbol that it used ahead of any definition
}

func (p *parser) ahead(n int) token { return p.tokens[min(p.cursor+n, len(p.tokens)-1)] }
func (p *parser) peek() token       { return p.ahead(0) }
func (p *parser) previous() token   { return p.tokens[max(p.cursor-1, 0)] }
func (p *parser) atEnd() bool       { return p.peek().kind == tokenEnd }
func (p *parser) atCall() bool      { return p.peek().kind == tokenWord && p.ahead(1).text == "(" }

func (p *parser) next() token {
	t := p.peek()
	if t.kind != tokenEnd {
		p.cursor++
	}
	return t
}

func (p *parser) fail(format string, args ...any) { p.failAt(p.peek(), format, args...) }

func (p *parser) failAt(at token, format string, args ...any) {
	if p.err == nil {
		p.err = &sourceError{at, fmt.Sprintf(format, args...)}
	}
	p.cursor = len(p.tokens) - 1
}

func (p *parser) accept(text string) bool {
	if p.peek().text != text {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.fail("expected %q, found %v", text, p.peek())
	}
}

func (p *parser) expectEnd() {
	if !p.atEnd() {
		p.fail("expected the end of the line, found %v", p.peek())
	}
}

// acceptCall reads name and its opening parenthesis, if they come next.
func (p *parser) acceptCall(name string) bool {
	return p.atCall() && p.accept(name) && p.accept("(")
}

// oneOf reads one of words and returns its index.
func (p *parser) oneOf(words ...string) uint8 {
	word := p.next()
	i := slices.Index(words, word.text)
	if i < 0 {
		p.failAt(word, "expected one of %s, found %v", strings.Join(words, ", "), word)
	}
	return uint8(max(i, 0))
}
