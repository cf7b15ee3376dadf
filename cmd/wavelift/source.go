package main

import (
	"fmt"
	"io"

	"github.com/wavelift/wavelift/internal/debug/source"
)

// indented returns whole lines.
func indented(lines []string) (text string) {
	for _, line := range lines {
		text += "  " + line + "\n"
	}
	return text
}

// sourceHeadings puts a comment above each run of instructions that are from one line of source.
type sourceHeadings struct{ last string }

func (h *sourceHeadings) print(w io.Writer, indent string, stack source.Stack) {
	if heading := stack.Heading(); heading != h.last && heading != "" {
		h.last = heading
		fmt.Fprintf(w, "%s; %s\n", indent, heading)
	}
}
