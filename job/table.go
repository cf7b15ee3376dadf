package job

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// document is a job file being read. It keeps the first error, and reads that
// fail give zero values, so that a reader need look only once in a while.
type document struct {
	path string
	text []byte
	err  error
}

// table is a TOML table. Keys are matched exactly, and every value has one
// type, which decoding into a struct would not ensure.
type table struct {
	*document
	at     keyPath
	values map[string]any
}

func parseDocument(path, text string) (table, error) {
	root := table{document: &document{path: path, text: []byte(text)}}
	if err := checkShape(path, root.text); err != nil {
		return root, err
	}
	err := toml.Unmarshal(root.text, &root.values)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		lines := strings.Split(text, "\n")
		shown := strings.TrimSpace(lines[max(min(line, len(lines)), 1)-1])
		advice := ""
		if strings.Contains(shown, `\`) {
			advice = ": " + backslashAdvice
		} else if strings.ContainsAny(shown, "\u00a0“”‘’") {
			advice = ": TOML takes only plain spaces and straight quotes"
		}
		return root, fmt.Errorf("%s:%d: %s, in %.60q%s", path, line, strings.TrimPrefix(syntax.Error(), "toml: "), shown, advice)
	} else if err != nil {
		return root, fmt.Errorf("%s: %w", path, err)
	}
	return root, nil
}

// fail reports something wrong with a key, or for "" with the whole table.
func (t table) fail(key, format string, args ...any) {
	at := t.at
	if key != "" {
		at = at.child(key)
	}
	t.failAt(at, at, fmt.Errorf(format, args...))
}

// failAt reports an error about one value, on the line of another.
func (d *document) failAt(about, line keyPath, err error) {
	if d.err != nil {
		return
	}
	where := d.path
	if number := lineOf(d.text, line); number > 0 {
		where += ":" + strconv.Itoa(number)
	}
	if len(about) > 0 {
		where += ": " + about.String()
	}
	d.err = fmt.Errorf("%s: %w", where, err)
}

func (t table) has(key string) bool { return t.values[key] != nil }

// allow fails on any other key than those listed.
func (t table) allow(keys ...string) {
	for _, key := range slices.Sorted(maps.Keys(t.values)) {
		if !slices.Contains(keys, key) {
			t.failAt(t.at, t.at.child(key), fmt.Errorf("unknown key %.40q: the keys here are %s", key, strings.Join(keys, ", ")))
		}
	}
}

func (t table) require(keys ...string) {
	for _, key := range keys {
		if !t.has(key) {
			t.fail("", "the key %q is missing", key)
		}
	}
}

// oneOf returns which of the keys the table has. It must have exactly one.
func (t table) oneOf(keys ...string) string {
	present := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !t.has(key) })
	switch len(present) {
	case 0:
		t.fail("", "it needs one of the keys %s", strings.Join(keys, ", "))
	case 1:
		return present[0]
	default:
		t.fail(present[1], "it cannot stand together with %q", present[0])
	}
	return ""
}

// exclude fails on any of some keys, which cannot stand with one that the table has.
func (t table) exclude(key string, others ...string) {
	if i := slices.IndexFunc(others, t.has); i >= 0 {
		t.fail(others[i], "it cannot stand together with %q", key)
	}
}

// get returns a key's value, or the zero value if there is no such key.
func get[T any](t table, key, wanted string) T {
	value, ok := t.values[key].(T)
	if !ok && t.has(key) {
		t.fail(key, "%s is not %s", show(t.values[key]), wanted)
	}
	return value
}

func (t table) string(key string) string { return get[string](t, key, "a string") }
func (t table) bool(key string) bool     { return get[bool](t, key, "true or false") }
func (t table) list(key string) []any    { return get[[]any](t, key, "a list") }

// choice returns a string that must be one of those listed, or "" if it is left out.
func (t table) choice(key string, choices ...string) string {
	value := t.string(key)
	if t.has(key) && !slices.Contains(choices, value) {
		t.fail(key, "%q is not one of %s", value, strings.Join(choices, ", "))
		return ""
	}
	return value
}

// unsigned returns an integer from 0 to limit; 0 if it is left out.
func (t table) unsigned(key string, limit int64) uint64 {
	if !t.has(key) {
		return 0
	}
	return uint64(t.integer(key, t.values[key], 0, limit))
}

// counts returns a list of integers from 0 up.
func (t table) counts(key string) (counts []uint64) {
	for _, value := range t.list(key) {
		counts = append(counts, uint64(t.integer(key, value, 0, math.MaxInt64)))
	}
	return counts
}

// integer checks a value that is, or is in, the value of a key.
func (t table) integer(key string, value any, least, most int64) int64 {
	n, ok := value.(int64)
	switch {
	case !ok:
		t.fail(key, "%s is not an integer", show(value))
	case n < least:
		t.fail(key, "%d is less than %d", n, least)
	case n > most:
		t.fail(key, "%d (%#[1]x) is more than the limit, %d (%#[2]x)", n, most)
	default:
		return n
	}
	return 0
}

// float checks a value that is, or is in, the value of a key.
func (t table) float(key string, value any) float64 {
	switch n := value.(type) {
	case int64:
		return float64(n)
	case float64:
		return n
	}
	t.fail(key, "%s is not a number", show(value))
	return 0
}

// single is float, rounded to 32 bits.
func (t table) single(key string, value any) float32 {
	wide := t.float(key, value)
	narrow := float32(wide)
	if math.IsInf(float64(narrow), 0) && !math.IsInf(wide, 0) {
		t.fail(key, "%v is too large for f32", wide)
	}
	return narrow
}

// long returns an integer up to limit, or a string that spells any 64 bits,
// since TOML's own integers are signed.
func (t table) long(key string, limit int64) uint64 {
	text, ok := t.values[key].(string)
	if !ok {
		return t.unsigned(key, limit)
	}
	// Base 0 would take a leading zero for octal.
	base := 10
	if strings.HasPrefix(strings.ToLower(text), "0x") {
		base = 0
	}
	n, err := strconv.ParseUint(text, base, 64)
	if err != nil {
		t.fail(key, "%s is not a 64-bit number such as \"0xffff800000001000\"", show(text))
	}
	return n
}

// tables returns the tables of a list.
func (t table) tables(key string) []table {
	var tables []table
	for i, value := range get[[]any](t, key, "a list of tables") {
		values, ok := value.(map[string]any)
		if !ok {
			t.fail(key, "%s is not a table", show(value))
		}
		tables = append(tables, table{t.document, t.at.child(key).element(i), values})
	}
	return tables
}

func show(value any) string {
	switch value := value.(type) {
	case string:
		return fmt.Sprintf("%.40q", value)
	case float64:
		return fmt.Sprintf("the float %v", value)
	case []any:
		return "a list"
	case map[string]any:
		return "a single table"
	}
	return fmt.Sprint(value)
}
