package isa

import (
	"slices"
	"strconv"
	"strings"
)

// maxRepeated bounds the bytes of source that repetitions may stand for.
const maxRepeated = 1 << 20

// nesting is 1 for a statement that opens a repetition, and -1 for one that closes it.
func nesting(statement []token) int {
	for len(statement) > 2 && statement[1].text == ":" {
		statement = statement[2:]
	}
	if word := statement[0].text; strings.HasPrefix(word, ".") && statement[1].text != "=" {
		switch strings.ToLower(word) {
		case ".rept", ".rep", ".irp":
			return 1
		case ".endr":
			return -1
		}
	}
	return 0
}

// repetition is what a .rept or an .irp asks for.
type repetition struct {
	at        token
	turns     int64
	parameter string
	values    []string // for each turn, if there is a parameter
}

func (p *parser) repetition() repetition {
	p.labels()
	r := repetition{at: p.next()}
	if strings.EqualFold(r.at.text, ".irp") {
		if p.peek().kind != tokenWord {
			p.fail("expected the name of a parameter, found %v", p.peek())
		}
		r.parameter = p.next().text
		p.expect(",")
		for !p.atEnd() {
			r.values = append(r.values, p.argument())
		}
		r.turns = int64(len(r.values))
	} else {
		r.turns = p.integer(0, maxRepeated)
	}
	p.expectEnd()
	return r
}

// argument reads up to a comma, or to a space that has no operator beside it.
func (p *parser) argument() string {
	var text strings.Builder
	for open := 0; !p.atEnd() && (open > 0 || !p.accept(",")); {
		t := p.next()
		if open > 0 && !t.glued {
			text.WriteByte(' ')
		}
		text.WriteString(strings.Trim(t.text, `"`))
		switch t.text {
		case "(":
			open++
		case ")":
			open--
		}
		if next := p.peek(); open <= 0 && !next.glued && next.text != "," && precedence[t.text]+precedence[next.text] == 0 {
			break
		}
	}
	return text.String()
}

// repeat assembles the repetition that starts statements, and returns how many it spans.
func (a *assembler) repeat(statements [][]token) (span int, err error) {
	p := parser{assembler: a, tokens: statements[0]}
	r := p.repetition()
	if p.err != nil {
		return 0, p.err
	}
	for open := 1; open > 0; open += nesting(statements[span]) {
		span++
		if span == len(statements) {
			return 0, &sourceError{r.at, r.at.text + " has no .endr"}
		}
	}
	for turn := range r.turns {
		body, err := a.substitute(&r, turn, statements[1:span])
		if err != nil {
			return 0, err
		}
		if err := a.statements(body); err != nil {
			return 0, err
		}
	}
	p = parser{assembler: a, tokens: statements[span]}
	p.labels()
	p.next()
	p.expectEnd()
	if p.err != nil {
		return 0, p.err
	}
	return span + 1, nil
}

// substitute returns the body of one turn.
func (a *assembler) substitute(r *repetition, turn int64, body [][]token) (result [][]token, err error) {
	a.repeated++
	for _, statement := range body {
		var tokens []token
		for rest := statement; len(rest) > 0 && a.repeated <= maxRepeated; {
			// A value joins what it touches, as in v\n, so such a run is scanned again.
			n := 1
			for n < len(rest) && rest[n].glued {
				n++
			}
			run := rest[:n]
			rest = rest[n:]
			if slices.ContainsFunc(run, func(t token) bool { return t.text == `\` }) {
				text := r.spell(run, turn, maxRepeated-a.repeated)
				a.repeated += len(text)
				if a.repeated > maxRepeated {
					break
				}
				if run, err = rescan(text, run[0]); err != nil {
					return nil, err
				}
			}
			for _, t := range run {
				a.repeated += 1 + len(t.text)
			}
			tokens = append(tokens, run...)
		}
		if len(tokens) > 1 {
			result = append(result, tokens)
		}
	}
	if a.repeated > maxRepeated {
		return nil, &sourceError{r.at, "the repetitions stand for more than " + strconv.Itoa(maxRepeated>>20) + " MiB of source"}
	}
	return result, nil
}

// spell writes a run of tokens with the turn's values. It gives up once it is past room bytes.
func (r *repetition) spell(run []token, turn int64, room int) string {
	var text strings.Builder
	starts := func(words ...string) bool {
		return len(run) >= len(words) && slices.EqualFunc(run[:len(words)], words, func(t token, word string) bool { return t.text == word })
	}
	for len(run) > 0 && text.Len() <= room {
		switch {
		case starts(`\`, "+"):
			text.WriteString(strconv.FormatInt(turn, 10))
		case starts(`\`, r.parameter):
			text.WriteString(r.values[turn])
		default:
			text.WriteString(run[0].text)
			run = run[1:]
			continue
		}
		run = run[2:]
		if starts(`\`, "(", ")") {
			run = run[3:]
		}
	}
	return text.String()
}

// rescan splits text, which has no line break, into tokens that all have one place.
func rescan(text string, at token) ([]token, error) {
	statements, err := tokenize(text)
	if err != nil {
		return nil, &sourceError{at, strconv.Quote(text) + " leaves a comment or a string open"}
	}
	if len(statements) == 0 {
		return nil, nil
	}
	tokens := statements[0][:len(statements[0])-1]
	for i := range tokens {
		tokens[i].line, tokens[i].column = at.line, at.column
	}
	return tokens, nil
}
