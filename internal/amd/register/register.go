// Package register names the GPU's registers and their fields.
package register

//go:generate go run ./gen

import (
	_ "embed"
	"fmt"
	"iter"
	"math"
	"strconv"
	"strings"
	"sync/atomic"
)

// ID is a register's offset in dwords, counted over all banks.
type ID uint32

// Bank is a run of registers that one kind of packet addresses.
type Bank struct {
	Name       string
	Start, End ID
}

// The banks.
var (
	Config     = Bank{"config", 0x2000, 0x2c00}
	SH         = Bank{"SH", 0x2c00, 0x3000}
	Context    = Bank{"context", 0xa000, 0xc000}
	UserConfig = Bank{"user config", 0xc000, Limit}
)

// Limit is the first offset past every bank.
const Limit ID = 0x10000

// Holds reports whether a register is in the bank.
func (b Bank) Holds(id ID) bool { return b.Start <= id && id < b.End }

// Bank returns the bank that holds the register, if one does.
func (id ID) Bank() (Bank, bool) {
	for _, bank := range [...]Bank{SH, Context, UserConfig, Config} {
		if bank.Holds(id) {
			return bank, true
		}
	}
	return Bank{}, false
}

// Lookup finds a register by name.
func Lookup(name string) (ID, bool) {
	id, ok := table.byName[name]
	return id, ok
}

// Named is Lookup for a name in the source. It panics if there is none.
func Named(name string) ID {
	id, ok := Lookup(name)
	if !ok {
		panic("no register is named " + name)
	}
	return id
}

func (id ID) String() string {
	if entry := id.entry(); entry.name != "" {
		return entry.name
	}
	if bank, ok := id.Bank(); ok {
		return fmt.Sprintf("%s register %#x", bank.Name, uint32(id-bank.Start))
	}
	return fmt.Sprintf("register %#x", uint32(id))
}

// Fields lists the register's fields, lowest first. A plain number has none.
// The caller must not change the slice.
func (id ID) Fields() []Field {
	e := id.entry()
	if parsed := e.parsed.Load(); parsed != nil {
		return *parsed
	}
	return e.parse()
}

func (e *entry) parse() (fields []Field) {
	for spec := range strings.FieldsSeq(e.fields) {
		fields = append(fields, ParseField(spec))
	}
	e.parsed.Store(&fields)
	return fields
}

// Field finds a field by a name in the source. It panics if there is none.
func (id ID) Field(name string) Field {
	for _, field := range id.Fields() {
		if field.Name == name {
			return field
		}
	}
	panic(fmt.Sprintf("%v has no field %s", id, name))
}

// Describe spells out what a value of the register means: its fields that are
// not zero or whose zero has a name, and any bits that belong to no field.
func (id ID) Describe(value uint32) []string {
	if id.entry().float {
		return []string{fmt.Sprint(math.Float32frombits(value))}
	}
	var parts []string
	fields, stray := id.Fields(), value
	for _, field := range fields {
		stray &^= field.Mask()
		if v := uint64(field.Of(value)); field.Tells(v) {
			parts = append(parts, field.Name+"="+field.Format(v))
		}
	}
	if stray != 0 && len(fields) > 0 {
		parts = append(parts, fmt.Sprintf("undefined=%#x", stray))
	}
	return parts
}

// ClearState yields the registers to which CLEAR_STATE gives a value other than zero.
func ClearState() iter.Seq2[ID, uint32] {
	return func(yield func(ID, uint32) bool) {
		for _, id := range table.preset {
			if !yield(id, id.entry().clear) {
				return
			}
		}
	}
}

//go:embed registers.txt
var source string

var table = parseTable(source)

type index struct {
	entries    []entry       // the first is for the registers that have no name
	byID       [Limit]uint16 // into entries
	byName     map[string]ID
	preset     []ID
	valueLists map[string]string
}

type entry struct {
	name   string
	clear  uint32
	float  bool
	fields string // parsed on demand: most runs look at a handful
	parsed atomic.Pointer[[]Field]
}

func (id ID) entry() *entry {
	if id >= Limit {
		return &table.entries[0]
	}
	return &table.entries[table.byID[id]]
}

func parseTable(source string) *index {
	const roomFor = 1400
	t := &index{entries: make([]entry, 1, roomFor), byName: make(map[string]ID, roomFor), valueLists: map[string]string{}}
	for line := range strings.Lines(source) {
		first, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch {
		case first == "" || first == "#":
		case first[0] == '$':
			t.valueLists[first] = rest
		default:
			t.addRun(ID(number("0x"+first)), rest)
		}
	}
	return t
}

func (t *index) addRun(first ID, line string) {
	pattern, line, _ := strings.Cut(line, " ")
	option := func(prefix, otherwise string) (value string) {
		rest, ok := strings.CutPrefix(line, prefix)
		if !ok {
			return otherwise
		}
		value, line, _ = strings.Cut(rest, " ")
		return value
	}
	count, stride, _ := strings.Cut(option("x", "1+0"), "+")
	preset := uint32(number(option("=", "0")))
	fields, float := line, line == "float"
	if float {
		fields = ""
	}
	for i := range number(count) {
		id := first + ID(i*number(stride))
		name := strings.Replace(pattern, "#", strconv.FormatUint(i, 10), 1)
		t.byID[id], t.byName[name] = uint16(len(t.entries)), id
		t.entries = append(t.entries, entry{name: name, clear: preset, float: float, fields: fields})
		if preset != 0 {
			t.preset = append(t.preset, id)
		}
	}
}

// number reads a number in one of our own tables.
func number(text string) uint64 {
	n, err := strconv.ParseUint(text, 0, 32)
	if err != nil {
		panic(err)
	}
	return n
}
