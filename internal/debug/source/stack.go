package source

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Frame is a position in a function.
type Frame struct {
	Function string `json:"function,omitempty"`
	File     string `json:"file"` // as seen from where it was compiled
	Line     int    `json:"line"`
	Column   int    `json:"column,omitempty"`
	Path     string `json:"path"` // of the file
}

func (f Frame) String() string {
	if f.Column == 0 {
		return f.FileLine()
	}
	return fmt.Sprintf("%s:%d", f.FileLine(), f.Column)
}

// FileLine is the position without its column.
func (f Frame) FileLine() string { return fmt.Sprintf("%s:%d", Printable(f.File), f.Line) }

// MarshalJSON adds the text.
func (f Frame) MarshalJSON() ([]byte, error) {
	type fields Frame
	return json.Marshal(struct {
		fields
		Text string `json:"text,omitempty"`
	}{fields(f), f.Text()})
}

var systemFile = regexp.MustCompile(`^/usr/(include|lib)/|^/opt/rocm|/include/hip/|/lib/clang/|/(ockl|ocml|opencl)/src/`)

// IsSystem reports whether the file came with the compiler or an installed library.
func (f Frame) IsSystem() bool { return systemFile.MatchString(f.Path) }

// Text returns the line without its indentation, or "" if the file is not there.
func (f Frame) Text() string {
	lines, known := files.Load(f.Path)
	if !known {
		lines, _ = files.LoadOrStore(f.Path, readLines(f.Path))
	}
	if lines := lines.([]string); f.Line >= 1 && f.Line <= len(lines) {
		return Printable(strings.TrimSpace(lines[f.Line-1]))
	}
	return ""
}

var files sync.Map // of lines, by path

// A code object can name any file, and a report that quotes it may be passed on. So only these are read.
var extensions = strings.Fields(".hip .cu .cuh .cl .clcpp .c .cc .cpp .cxx .h .hh .hpp .hxx .inc .inl .ipp .tcc .s")

func readLines(name string) []string {
	const largest = 64 << 20
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > largest || !slices.Contains(extensions, strings.ToLower(path.Ext(name))) {
		return nil
	}
	text, _ := os.ReadFile(name)
	return strings.Split(string(text), "\n")
}

// Printable keeps a text from the guest to one line, with no escapes for a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// Stack is an instruction's frame, and then those of the calls that led to it.
type Stack []Frame

// Own leaves out the inner frames that are in system files, unless all are.
func (s Stack) Own() Stack {
	return s[max(slices.IndexFunc(s, func(f Frame) bool { return !f.IsSystem() }), 0):]
}

// String is the position of the first of the user's own frames, or "".
func (s Stack) String() string {
	if len(s) == 0 {
		return ""
	}
	return s.Own()[0].String()
}

// Lines has a line of text for each of the user's own frames, and after it the source line.
func (s Stack) Lines() (lines []string) {
	for i, f := range s.Own() {
		heading := f.String()
		if i > 0 {
			heading = "called from " + heading
		}
		if f.Function != "" {
			heading += ", in " + Printable(f.Function)
		}
		lines = append(lines, heading)
		if f.Text() != "" {
			lines = append(lines, fmt.Sprintf("%5d | %s", f.Line, f.Text()))
		}
	}
	return lines
}

// Heading is one line for a listing: the user's own frames without their columns, and the text of the first.
func (s Stack) Heading() string {
	if len(s) == 0 {
		return ""
	}
	var lines []string
	for _, f := range s.Own() {
		lines = append(lines, f.FileLine())
	}
	return strings.TrimSuffix(strings.Join(lines, ", called from ")+": "+s.Own()[0].Text(), ": ")
}
