package main

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// escaper spells out what a terminal would obey, so that no label, symbol or path
// from a file can drive it. Its escapes are JSON's, so JSON keeps its meaning.
type escaper struct {
	out  io.Writer
	lock sync.Mutex
	held []byte // the start of a character that the next write completes
}

func (e *escaper) Write(text []byte) (int, error) {
	e.lock.Lock()
	defer e.lock.Unlock()
	rest, escaped := append(e.held, text...), make([]byte, 0, len(text))
	for utf8.FullRune(rest) {
		r, size := utf8.DecodeRune(rest)
		if plain := r >= ' ' && r <= '~' || r == '\n' || r == '\t'; plain || size > 1 && !unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			escaped = append(escaped, rest[:size]...)
		} else {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		}
		rest = rest[size:]
	}
	e.held = rest
	if _, err := e.out.Write(escaped); err != nil {
		return 0, err
	}
	return len(text), nil
}

// oneLine keeps a name from starting a line or a column of its own.
var oneLine = strings.NewReplacer("\n", `\n`, "\t", `\t`, "\v", `\v`, "\f", `\f`).Replace
