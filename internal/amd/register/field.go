package register

import (
	"fmt"
	"strconv"
	"strings"
)

// Field is a named run of bits, in a register or in a packet.
type Field struct {
	Name       string
	Low, Width uint8
	values     string
}

// ParseField reads a field of one of our own tables: NAME[HIGH:LOW], NAME[BIT]
// or, for a whole dword, NAME. The names of its values may follow, as =$LIST
// for a list in registers.txt or as =A,B,5:C, which counts up from 0 and skips
// to a number where one is given.
func ParseField(spec string) Field {
	spec, values, _ := strings.Cut(spec, "=")
	name, bits, partial := strings.Cut(strings.TrimSuffix(spec, "]"), "[")
	if strings.HasPrefix(values, "$") {
		values = table.valueLists[values]
	}
	if !partial {
		return Field{name, 0, 32, values}
	}
	high, low, wide := strings.Cut(bits, ":")
	if !wide {
		low = high
	}
	return Field{name, uint8(number(low)), uint8(number(high) - number(low) + 1), values}
}

// Mask has the field's bits set.
func (f *Field) Mask() uint32 { return (1<<f.Width - 1) << f.Low }

// Of extracts the field from a dword.
func (f *Field) Of(word uint32) uint32 { return word & f.Mask() >> f.Low }

// IsSet reports whether the field is other than zero.
func (f *Field) IsSet(word uint32) bool { return word&f.Mask() != 0 }

// Tells reports whether a value is worth printing: it is not a nameless zero.
func (f *Field) Tells(value uint64) bool { return value != 0 || f.valueName(0) != "" }

// Format gives a value's name, or else its number.
func (f *Field) Format(value uint64) string {
	if name := f.valueName(value); name != "" {
		return name
	}
	if value < 10 || f.Width <= 16 {
		return strconv.FormatUint(value, 10)
	}
	return fmt.Sprintf("%#x", value)
}

func (f *Field) valueName(value uint64) string {
	var next uint64
	for name := range strings.SplitSeq(f.values, ",") {
		if at, rest, skips := strings.Cut(name, ":"); skips {
			next, name = number(at), rest
		}
		if next == value {
			return name
		}
		next++
	}
	return ""
}
