package source

import (
	"cmp"
	"debug/dwarf"
	"path"
	"slices"
	"sort"
	"strings"
)

// unit is a compilation unit.
type unit struct {
	language  Language
	directory string // in which it was compiled
	rows      []row  // by address
	root      scope  // its children are the functions
}

// row gives the position of the code up to the next row. One that ends a sequence has no file.
type row struct {
	address uint64
	position
}

type position struct {
	file         *dwarf.LineFile
	line, column int
}

// scope is a function, or a call that was inlined.
type scope struct {
	function   string
	parameters []string
	call       position
	ranges     [][2]uint64
	children   []*scope
}

// languages has the values of DW_AT_language that clang gives to kernels.
var languages = map[int64]Language{0x04: HIP, 0x15: OpenCL, 0x1a: HIP, 0x21: HIP, 0x2a: HIP, 0x2b: HIP, 0x30: HIP, 0x37: OpenCL, 0x8100: HIP}

// read takes a reader that stands at the first child of the unit's entry.
func (u *unit) read(data *dwarf.Data, entry *dwarf.Entry, reader *dwarf.Reader) {
	u.language, u.directory = languages[attribute[int64](entry, dwarf.AttrLanguage)], attribute[string](entry, dwarf.AttrCompDir)
	lines, _ := data.LineReader(entry)
	if lines == nil {
		return
	}
	u.readRows(lines)
	if entry.Children {
		u.root.readChildren(data, reader, lines.Files())
	}
}

func attribute[T any](entry *dwarf.Entry, name dwarf.Attr) T {
	value, _ := entry.Val(name).(T)
	return value
}

func (u *unit) readRows(lines *dwarf.LineReader) {
	var ends []row
	for line := (dwarf.LineEntry{}); lines.Next(&line) == nil; {
		if line.EndSequence {
			ends = append(ends, row{address: line.Address})
		} else {
			u.rows = append(u.rows, row{line.Address, position{line.File, line.Line, line.Column}})
		}
	}
	u.rows = append(ends, u.rows...) // a sequence may start where another ends
	slices.SortStableFunc(u.rows, func(a, b row) int { return cmp.Compare(a.address, b.address) })
}

func (s *scope) readChildren(data *dwarf.Data, reader *dwarf.Reader, files []*dwarf.LineFile) {
	// open has a scope for each entry whose children are being read. Blocks and namespaces repeat their parent's.
	for open := []*scope{s}; len(open) > 0; {
		entry, _ := reader.Next()
		if entry == nil {
			return
		}
		inner := open[len(open)-1]
		switch entry.Tag {
		case 0:
			open = open[:len(open)-1]
		case dwarf.TagFormalParameter:
			if len(inner.ranges) > 0 && inner.call.file == nil {
				inner.parameters = append(inner.parameters, nameOf(data, entry))
			}
		case dwarf.TagSubprogram, dwarf.TagInlinedSubroutine:
			outer := inner
			inner = new(scope)
			if entry.Tag == dwarf.TagSubprogram {
				outer = s
			} else if file := attribute[int64](entry, dwarf.AttrCallFile); uint64(file) < uint64(len(files)) {
				inner.call = position{files[file], int(attribute[int64](entry, dwarf.AttrCallLine)), int(attribute[int64](entry, dwarf.AttrCallColumn))}
			}
			inner.ranges, _ = data.Ranges(entry)
			if len(inner.ranges) > 0 {
				inner.function, outer.children = nameOf(data, entry), append(outer.children, inner)
			}
		}
		if entry.Children {
			open = append(open, inner)
		}
	}
}

// nameOf follows an entry to its declaration, if it has no name of its own.
func nameOf(data *dwarf.Data, entry *dwarf.Entry) string {
	const mostLinks = 4
	for range mostLinks {
		next := cmp.Or(attribute[dwarf.Offset](entry, dwarf.AttrAbstractOrigin), attribute[dwarf.Offset](entry, dwarf.AttrSpecification))
		if name := attribute[string](entry, dwarf.AttrName); name != "" || next == 0 {
			return name
		}
		reader := data.Reader()
		reader.Seek(next)
		entry, _ = reader.Next()
		if entry == nil {
			break
		}
	}
	return ""
}

func (s *scope) childAt(address uint64) *scope {
	for _, child := range s.children {
		if slices.ContainsFunc(child.ranges, func(r [2]uint64) bool { return r[0] <= address && address < r[1] }) {
			return child
		}
	}
	return nil
}

// scopesAt returns the function that has an address, and then each inlined call.
func (u *unit) scopesAt(address uint64) (scopes []*scope) {
	for s := u.root.childAt(address); s != nil; s = s.childAt(address) {
		scopes = append(scopes, s)
	}
	return scopes
}

func (u *unit) stack(address uint64) (stack Stack) {
	i := sort.Search(len(u.rows), func(i int) bool { return u.rows[i].address > address }) - 1
	// Code that the compiler merged from several lines has line 0. The line before it is the best guess.
	for ; i > 0 && u.rows[i].file != nil && u.rows[i].line == 0; i-- {
		address = u.rows[i-1].address
	}
	if i < 0 || u.rows[i].file == nil {
		return nil
	}
	at, scopes := u.rows[i].position, u.scopesAt(address)
	if scopes == nil {
		return Stack{u.frame("", at)}
	}
	for _, s := range slices.Backward(scopes) {
		if at.file != nil && at.line != 0 {
			stack = append(stack, u.frame(s.function, at))
		}
		at = s.call
	}
	return stack
}

func (u *unit) frame(function string, at position) Frame {
	full := path.Clean(at.file.Name)
	if !path.IsAbs(full) {
		full = path.Join(u.directory, full)
	}
	return Frame{Function: function, File: strings.TrimPrefix(full, u.directory+"/"), Line: at.line, Column: at.column, Path: full}
}
