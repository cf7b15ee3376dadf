package pm4

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/builtin/texture"
)

// Region is guest memory that the text form may name.
type Region struct{ Address, Size uint64 }

// scope has the regions by name.
type scope map[string]Region

// value is what an expression comes to.
type value struct {
	bits uint64
	kind valueKind
}

type valueKind uint8

const (
	integer valueKind = iota
	float             // of 32 bits
	address           // a region's, with any offset
)

var (
	floatText   = regexp.MustCompile(`^[-+]?(\d+\.\d*(e[-+]?\d+)?|\d+e[-+]?\d+|Inf)$|^NaN$`)
	decimalText = regexp.MustCompile(`^-?\d+$`)
)

// evaluate reads a float, or SUM[>>SHIFT][&MASK].
func (s scope) evaluate(text string) (value, error) {
	if floatText.MatchString(text) {
		return parseFloat(text)
	}
	text, mask, masked := strings.Cut(text, "&")
	text, shift, shifted := strings.Cut(text, ">>")
	v, err := s.sum(text)
	if shifted && err == nil {
		var by value
		by, err = s.term(shift)
		v = value{v.bits >> by.bits, integer}
	}
	if masked && err == nil {
		var with value
		with, err = s.term(mask)
		v = value{v.bits & with.bits, integer}
	}
	return v, err
}

func parseFloat(text string) (value, error) {
	f, err := strconv.ParseFloat(text, 32)
	if err != nil {
		return value{}, fmt.Errorf("%.40s is not a float of 32 bits", text)
	}
	return value{uint64(math.Float32bits(float32(f))), float}, nil
}

func (s scope) sum(text string) (total value, err error) {
	addresses := 0 // so that the difference of two is a number
	for first := true; text != "" || first; first = false {
		sign := 1
		if rest, minus := strings.CutPrefix(text, "-"); minus {
			sign, text = -1, rest
		} else if !first {
			text = text[1:]
		}
		end := strings.IndexAny(text, "+-")
		if end < 0 {
			end = len(text)
		}
		v, err := s.term(text[:end])
		if err != nil {
			return value{}, err
		}
		total.bits += uint64(sign) * v.bits
		if v.kind == address {
			addresses += sign
		}
		text = text[end:]
	}
	if addresses == 1 {
		total.kind = address
	}
	return total, nil
}

func (s scope) term(text string) (value, error) {
	base := 10 // base 0 would take a leading zero for octal
	if strings.HasPrefix(text, "0x") {
		base = 0
	}
	if n, err := strconv.ParseUint(text, base, 64); err == nil {
		if base == 10 && text[0] == '0' && n >= 8 { // as a listing's words have, which are hexadecimal
			return value{}, fmt.Errorf("%.40s has a leading zero: leave that out, or put 0x before it", text)
		}
		return value{n, integer}, nil
	}
	name, part, _ := strings.Cut(text, ".")
	switch region, ok := s[name]; {
	case text == "":
		return value{}, errors.New("a value is missing")
	case ok && name == text:
		return value{region.Address, address}, nil
	case ok && part == "size":
		return value{region.Size, integer}, nil
	case ok && part == "dwords":
		return value{region.Size / 4, integer}, nil
	}
	return value{}, fmt.Errorf("%.40q is not a number, and no region has that name", text)
}

// narrowed returns the value in a field of up to 32 bits, which may be signed.
func (v value) narrowed(text string, width uint8) (uint32, error) {
	switch {
	case v.kind == address:
		return 0, fmt.Errorf("an address does not fit %d bits: take a part of %.40s with >> or &", width, text)
	case v.kind == float && width < 32:
		return 0, fmt.Errorf("the float %.40s does not fit %d bits", text, width)
	case v.bits>>width != 0 && int64(v.bits)>>(width-1) != -1:
		return 0, fmt.Errorf("%.40s does not fit %d bits", text, width)
	}
	return uint32(v.bits & (1<<width - 1)), nil
}

// fieldValue also takes the names of the field's values.
func (s scope) fieldValue(f *register.Field, text string) (value, error) {
	if n, ok := f.ValueNamed(text); ok {
		return value{n, integer}, nil
	}
	v, err := s.evaluate(text)
	if names := f.ValueNames(); err != nil && names != nil {
		err = fmt.Errorf("%.40q is not a number or one of %s", text, strings.Join(names, ", "))
	}
	return v, err
}

// splitList splits at the commas that are not in parentheses.
func splitList(text string) (items []string) {
	depth, start := 0, 0
	for i, c := range text + "," {
		switch {
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == ',' && (depth == 0 || i == len(text)):
			items, start = append(items, text[start:i]), i+1
		}
	}
	return items
}

// dwords returns what one item of a list fills: a descriptor, both halves of an address, or a dword.
func (s scope) dwords(item string) ([]uint32, error) {
	if kind, fields, ok := strings.Cut(item, "("); ok && strings.HasSuffix(fields, ")") {
		return s.descriptor(kind, fields[:len(fields)-1])
	}
	v, err := s.evaluate(item)
	if err == nil && v.kind == address {
		return []uint32{uint32(v.bits), uint32(v.bits >> 32)}, nil
	}
	word, tooWide := v.narrowed(item, 32)
	return []uint32{word}, cmp.Or(err, tooWide)
}

func (s scope) descriptor(kind, fields string) ([]uint32, error) {
	return texture.Compose(kind, splitWords(fields), func(text string) (uint64, error) {
		v, err := s.evaluate(text)
		if err == nil && v.kind == float {
			err = fmt.Errorf("the field cannot hold %.40s", text)
		}
		return v.bits, err
	})
}

// ParseDescriptor returns the words of a "buffer", "image" or "sampler" descriptor, from
// NAME=VALUE pairs as "wavelift pm4" prints them.
func ParseDescriptor(kind, fields string, regions map[string]Region) ([]uint32, error) {
	return scope(regions).descriptor(kind, fields)
}
