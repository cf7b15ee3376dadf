package register

import (
	"fmt"
	"regexp"
	"strings"
)

// ValueNames lists the names that the field's values have.
func (f *Field) ValueNames() (names []string) {
	for name := range strings.FieldsFuncSeq(f.values, func(c rune) bool { return c == ',' }) {
		names = append(names, name[strings.IndexByte(name, ':')+1:])
	}
	return names
}

// ValueNamed is the inverse of Format, for a value that has a name.
func (f *Field) ValueNamed(name string) (value uint64, ok bool) {
	for entry := range strings.SplitSeq(f.values, ",") {
		if at, rest, skips := strings.Cut(entry, ":"); skips {
			value, entry = number(at), rest
		}
		if entry == name && name != "" {
			return value, true
		}
		value++
	}
	return 0, false
}

// IsFloat reports whether the register holds a float.
func (id ID) IsFloat() bool { return id.entry().float }

// Assignment is a value as a listing shows it: NAME = 0xBITS, and then what Describe gives.
func (id ID) Assignment(value uint32) string {
	return strings.TrimSpace(fmt.Sprintf("%v = 0x%08x  %s", id, value, strings.Join(id.Describe(value), " ")))
}

var highParts = []struct {
	low  *regexp.Regexp
	high string
}{
	{regexp.MustCompile(`^(\w+_PGM)_LO(_.S)?$`), "${1}_HI$2"},
	{regexp.MustCompile(`^(CB_COLOR\d(?:_CMASK|_FMASK|_DCC)?)(?:_BASE)?$`), "${1}_BASE_EXT"},
	{regexp.MustCompile(`^(DB_\w+_BASE|TA_\w+_ADDR|VGT_TF_MEMORY_BASE)$`), "${1}_HI"},
}

// HighPart returns the register with bits 47:40 of an address, if this one has bits 39:8.
func (id ID) HighPart() (ID, bool) {
	for _, part := range highParts {
		if name := id.String(); part.low.MatchString(name) {
			return Lookup(part.low.ReplaceAllString(name, part.high))
		}
	}
	return 0, false
}
