package texture

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Evaluate gives the number that a field's text stands for, if it is not a name of the field's own.
type Evaluate func(text string) (uint64, error)

// Compose is the inverse of the Describe functions, for a "buffer", an "image" or a "sampler".
// A field that no NAME=VALUE pair gives has all bits zero, but DST_SEL is XYZW.
func Compose(kind string, pairs []string, evaluate Evaluate) ([]uint32, error) {
	fields, words := bufferFields, make([]uint32, 4)
	switch kind {
	case "buffer":
	case "image":
		fields, words = imageFields, make([]uint32, 8)
	case "sampler":
		fields = samplerFields
	default:
		return nil, fmt.Errorf("%.40q is not buffer, image or sampler", kind)
	}
	fields = slices.Clone(fields)
	for i := range words {
		fields = append(fields, field{fmt.Sprintf("WORD%d_RESERVED", i), 32 * i, 32, nil})
	}
	if kind != "sampler" && !slices.ContainsFunc(pairs, func(pair string) bool { return strings.HasPrefix(pair, "DST_SEL=") }) {
		pairs = append(slices.Clip(pairs), "DST_SEL=XYZW")
	}
	given := map[string]bool{}
	for _, pair := range pairs {
		name, text, _ := strings.Cut(pair, "=")
		i := slices.IndexFunc(fields, func(f field) bool { return f.name == name })
		if i < 0 {
			return nil, fmt.Errorf("%s descriptors have no field %.40s: they have %s", kind, name, fieldNames(fields[:len(fields)-len(words)]))
		} else if given[name] {
			return nil, fmt.Errorf("%s is given twice", name)
		}
		given[name] = true
		f := fields[i]
		value, err := f.parse(kind, text, evaluate)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		for bit := range f.width {
			words[(f.at+bit)/32] |= uint32(value>>bit&1) << ((f.at + bit) % 32)
		}
	}
	return words, nil
}

func fieldNames(fields []field) string {
	var names []string
	for _, f := range fields {
		names = append(names, f.name)
	}
	return strings.Join(names, ", ")
}

// widestShown is the widest field whose text is not simply its value or an address.
const widestShown = 14

func (f field) parse(kind, text string, evaluate Evaluate) (uint64, error) {
	shown := f.shown(kind)
	if level, err := strconv.ParseFloat(text, 64); err == nil && strings.Contains(text, ".") {
		text = fmt.Sprint(level)
	}
	if value, ok := shown[text]; ok {
		return value, nil
	}
	n, err := evaluate(text)
	if err != nil {
		return 0, err
	}
	if value, ok := shown[decimal(n)]; ok {
		return value, nil
	}
	if f.width == 40 { // an address in units of 256 bytes
		if n%256 != 0 {
			return 0, fmt.Errorf("%#x is not a multiple of 256", n)
		}
		n >>= 8
	}
	// A value that has a name may be given by its number, but a size or a level is what it prints as.
	if n>>f.width != 0 || shown != nil && f.showsNumbers() {
		return 0, fmt.Errorf("the field cannot hold %.40s", text)
	}
	return n, nil
}

func (f field) showsNumbers() bool {
	_, err := strconv.ParseFloat(f.show(0), 64)
	return err == nil && f.name != "DST_SEL"
}

var shownValues sync.Map // by kind and field

// shown has a narrow field's values by their text. Of two that print alike it has the first.
func (f field) shown(kind string) map[string]uint64 {
	if f.show == nil || f.width > widestShown {
		return nil
	}
	key := [2]string{kind, f.name}
	if values, ok := shownValues.Load(key); ok {
		return values.(map[string]uint64)
	}
	values := map[string]uint64{}
	for value := uint64(1) << f.width; value > 0; value-- {
		values[f.show(value-1)] = value - 1
	}
	shownValues.Store(key, values)
	return values
}

// Samples is how many each texel has.
func (s Shape) Samples() uint32 { return 1 << s.sampleBits() }
