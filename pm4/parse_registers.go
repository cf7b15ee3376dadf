package pm4

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/amd/register"
)

// write is one register's value.
type write struct {
	id    register.ID
	value uint32
}

// writes reads NAME = VALUE, ... or NAME FIELD=VALUE ..., or both as a listing has them.
func (s scope) writes(id register.ID, words []string) ([]write, error) {
	_, list, assigned := strings.Cut(words[0], "=")
	fields := words[1:]
	if before, _, _ := strings.Cut(list, "("); strings.Contains(before, "=") {
		fields, assigned = append([]string{list}, fields...), false
	}
	if !assigned {
		if len(fields) == 0 {
			return nil, fmt.Errorf("%v needs a value or fields", id)
		}
		value, err := s.composed(id, fields)
		return []write{{id, value}}, err
	}
	writes, err := s.run(id, list)
	if err != nil || len(fields) == 0 {
		return writes, err
	} else if listed := id.IsFloat() && strings.HasPrefix(list, "0x"); len(writes) != 1 || !listed && !strings.Contains(fields[0], "=") {
		return nil, fmt.Errorf("%.40q follows the value of %v: put commas between values", fields[0], id)
	}
	spelt, err := s.composed(id, fields)
	bothNaN := id.IsFloat() && isNaN(spelt) && isNaN(writes[0].value)
	if err == nil && spelt != writes[0].value && !bothNaN {
		err = fmt.Errorf("%v is 0x%08x, but what follows comes to 0x%08x: keep one of the two", id, writes[0].value, spelt)
	}
	return writes, err
}

func isNaN(bits uint32) bool { return math.IsNaN(float64(math.Float32frombits(bits))) }

// run gives a list's values to a register and those after it.
func (s scope) run(id register.ID, list string) (writes []write, err error) {
	for _, item := range splitList(list) {
		if id.IsFloat() && decimalText.MatchString(item) {
			item += ".0"
		}
		words, err := s.dwords(item)
		if err != nil {
			return nil, fmt.Errorf("%v: %w", id, err)
		}
		if len(words) == addressDwords {
			if high, ok := id.HighPart(); ok {
				if words[0]%256 != 0 {
					return nil, fmt.Errorf("%v takes an address that is a multiple of 256, and %.40s is not", id, item)
				}
				writes = append(writes, write{id, words[1]<<24 | words[0]>>8}, write{high, words[1] >> 8 & 0xff})
				id++
				if id == high {
					id++
				}
				continue
			}
		}
		if err := checkFit(id, item, len(words)); err != nil {
			return nil, err
		}
		for _, word := range words {
			writes, id = append(writes, write{id, word}), id+1
		}
	}
	return writes, nil
}

const addressDwords = 2

// checkFit refuses an item whose bits would mean something else in the registers that it fills.
func checkFit(id register.ID, item string, dwords int) error {
	isUserData := func(id register.ID) bool { return strings.Contains(id.String(), "_USER_DATA_") }
	isNarrow := func(f register.Field) bool { return f.Width < 32 }
	switch isFloat := floatText.MatchString(item); {
	case dwords == addressDwords && !isUserData(id):
		return fmt.Errorf("%v does not hold an address as a whole: take a part of %.40s with >> or &", id, item)
	case dwords > 1 && !(isUserData(id) && isUserData(id+register.ID(dwords-1))):
		return fmt.Errorf("%.40s has %d dwords, and those from %v on are not all user data", item, dwords, id)
	case isFloat && slices.ContainsFunc(id.Fields(), isNarrow):
		return fmt.Errorf("%v does not hold the float %.40s: it has %s", id, item, fieldNames(id.Fields()))
	case !isFloat && id.IsFloat() && !strings.HasPrefix(item, "0x"):
		return fmt.Errorf("%v takes a float, or its bits in hexadecimal, and %.40s is neither", id, item)
	}
	return nil
}

// composed is the inverse of register.ID.Describe.
func (s scope) composed(id register.ID, pairs []string) (word uint32, err error) {
	if id.IsFloat() && len(pairs) == 1 {
		v, err := parseFloat(pairs[0])
		return uint32(v.bits), err
	}
	var given []string
	for _, pair := range pairs {
		name, text, _ := strings.Cut(pair, "=")
		f, ok := registerField(id, name)
		if !ok {
			return 0, fmt.Errorf("%v has no field %.40s: it has %s", id, name, cmp.Or(fieldNames(id.Fields()), "none"))
		} else if slices.Contains(given, name) {
			return 0, fmt.Errorf("%s is given twice", name)
		}
		given = append(given, name)
		v, err := s.fieldValue(&f, text)
		bits, tooWide := v.narrowed(text, f.Width)
		if err = cmp.Or(err, tooWide); err != nil {
			return 0, fmt.Errorf("%s: %w", name, err)
		}
		word |= bits << f.Low
	}
	return word, nil
}

func registerField(id register.ID, name string) (register.Field, bool) {
	for _, f := range id.Fields() {
		if f.Name == name {
			return f, true
		}
	}
	return register.Field{Name: name, Width: 32}, name == "undefined"
}

func fieldNames(fields []register.Field) string {
	var names []string
	for _, f := range fields {
		names = append(names, f.Name)
	}
	return strings.Join(names, ", ")
}

// setPackets returns a packet for each run of neighbours.
func setPackets(writes []write) (words []uint32, err error) {
	for len(writes) > 0 {
		first, values := writes[0].id, []uint32(nil)
		for ; len(writes) > 0 && writes[0].id == first+register.ID(len(values)); writes = writes[1:] {
			values = append(values, writes[0].value)
		}
		packet, err := setFrom(first, values)
		if err != nil {
			return nil, err
		}
		words = append(words, packet...)
	}
	return words, nil
}
