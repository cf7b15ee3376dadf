package pm4

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/wavelift/wavelift/internal/amd/register"
)

// statement is a line of the text form, or a part of one between semicolons.
type statement struct {
	line, indent int
	words        []string
}

var (
	// What a listing has before a packet's name.
	offsetColumn = regexp.MustCompile(`^\s*[0-9a-f]{6,}  (?:[A-Z]|unknown)`)
	// How a register with no name is printed.
	numberedRegister = regexp.MustCompile(`(?:(user config|config|context|SH) )?register (0x[0-9a-f]{1,8})\b`)
	bankStarts       = map[string]register.ID{
		register.Config.Name: register.Config.Start, register.SH.Name: register.SH.Start,
		register.Context.Name: register.Context.Start, register.UserConfig.Name: register.UserConfig.Start,
	}
)

// eachStatement splits text. A statement goes on over lines inside parentheses and after a comma.
func eachStatement(text string, visit func(statement) error) error {
	var open strings.Builder
	var s statement
	number, depth := 0, 0
	for line := range strings.Lines(text) {
		number++
		line, _, _ = strings.Cut(line, "#")
		line, _, _ = strings.Cut(line, "//")
		line = strings.TrimRight(line, " \t\r\n")
		if line == "" || strings.HasPrefix(strings.TrimSpace(line), "step ") {
			continue
		}
		if open.Len() == 0 {
			if offsetColumn.MatchString(line) {
				end := len(line) - len(strings.TrimLeft(strings.TrimLeft(line, " \t"), "0123456789abcdef"))
				line = strings.Repeat(" ", end) + line[end:]
			}
			s = statement{line: number, indent: len(line) - len(strings.TrimLeft(line, " \t"))}
		}
		open.WriteString(" " + line)
		depth += strings.Count(line, "(") - strings.Count(line, ")")
		if depth > 0 || strings.HasSuffix(line, ",") {
			continue
		}
		for part := range strings.SplitSeq(nameRegisters(open.String()), ";") {
			s.words = splitWords(part)
			if s.words != nil {
				if err := visit(s); err != nil {
					return err
				}
			}
		}
		open.Reset()
		depth = 0
	}
	if open.Len() != 0 {
		return s.fail(errors.New("the text ends inside parentheses, or after a comma"))
	}
	return nil
}

// nameRegisters makes one word, @ID, of each register that is given by number.
func nameRegisters(text string) string {
	if !strings.Contains(text, "register 0x") {
		return text
	}
	return numberedRegister.ReplaceAllStringFunc(text, func(match string) string {
		parts := numberedRegister.FindStringSubmatch(match)
		offset, _ := strconv.ParseUint(parts[2], 0, 32)
		return fmt.Sprint("@", uint64(bankStarts[parts[1]])+offset)
	})
}

func lookupRegister(name string) (register.ID, bool) {
	if number, numbered := strings.CutPrefix(name, "@"); numbered {
		id, err := strconv.ParseUint(number, 10, 32)
		return register.ID(id), err == nil
	}
	return register.Lookup(name)
}

// splitWords splits at spaces, but not at those in parentheses or around an operator.
func splitWords(text string) (words []string) {
	var word strings.Builder
	depth, continues := 0, false
	for part := range strings.FieldsSeq(text) {
		switch {
		case depth > 0:
			word.WriteByte(' ')
		case word.Len() != 0 && !continues && !strings.ContainsAny(part[:1], "=,>&") && part != "+" && part != "-":
			words = append(words, word.String())
			word.Reset()
		}
		word.WriteString(part)
		depth += strings.Count(part, "(") - strings.Count(part, ")")
		continues = strings.ContainsAny(part[len(part)-1:], "=,+->&")
	}
	if word.Len() != 0 {
		words = append(words, word.String())
	}
	return words
}

// SyntaxError is text that Parse cannot take.
type SyntaxError struct {
	Line int // from 1
	Err  error
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *SyntaxError) Unwrap() error { return e.Err }

// fail gives an error the statement's line, unless it has one. It returns nil for nil.
func (s statement) fail(err error) error {
	if _, placed := err.(*SyntaxError); placed || err == nil {
		return err
	}
	return &SyntaxError{s.line, err}
}

// key is the first word, up to any equals sign.
func (s statement) key() string {
	key, _, _ := strings.Cut(s.words[0], "=")
	return key
}
