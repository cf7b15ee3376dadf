package pm4

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wavelift/wavelift/internal/amd/register"
)

var opcodeNames = func() map[string]Opcode {
	names := map[string]Opcode{}
	for op := range opcodes {
		if Opcode(op).Known() {
			names[opcodes[op].name] = Opcode(op)
		}
	}
	return names
}()

// packetText is what the statements of one packet have given.
type packetText struct {
	scope
	op     Opcode
	flags  Flags
	pairs  [][2]string // for its fields, and those of a register in it
	data   []uint32
	raw    bool   // the data are all of the body
	dwords int    // of the body, if that is shorter than the fields
	header uint32 // of a type-2 filler
	times  uint64

	nextRegister register.ID // of a packet that sets them, once it has one
}

var (
	timesText    = regexp.MustCompile(`^\((\d{1,9}) times\)$`)
	reservedText = regexp.MustCompile(`^WORD([1-9]\d?)_RESERVED$`)
	listedWord   = regexp.MustCompile(`^[0-9a-f]{8}$`)
)

// packet returns the dwords of a packet's statement and of those that are indented under it.
func (s scope) packet(op Opcode, words []string, under []statement) ([]uint32, error) {
	t := packetText{scope: s, op: op, times: 1, raw: layouts[op] == nil}
	for _, word := range words {
		if err := t.addWord(word); err != nil {
			return nil, err
		}
	}
	for _, line := range under {
		if err := t.addLine(line); err != nil {
			return nil, line.fail(err)
		}
	}
	packet, err := t.build()
	if err == nil && t.times*uint64(len(packet)) > maxParsedDwords {
		err = errTooLong
	}
	if err != nil {
		return nil, err
	}
	return slices.Repeat(packet, int(t.times)), nil
}

func (t *packetText) addWord(word string) error {
	name, text, assigned := strings.Cut(word, "=")
	number := func(width uint8) (uint32, error) {
		v, err := t.evaluate(text)
		n, tooWide := v.narrowed(text, width)
		return n, cmp.Or(err, tooWide)
	}
	var n uint32
	var err error
	switch {
	case word == "predicated":
		t.flags |= Predicated
	case word == "compute":
		t.flags |= Compute
	case timesText.MatchString(word):
		t.times, err = strconv.ParseUint(timesText.FindStringSubmatch(word)[1], 10, 32)
	case !assigned:
		err = fmt.Errorf("%.40q is not FIELD=VALUE, predicated or compute", word)
	case name == "flags":
		n, err = number(8)
		t.flags |= Flags(n)
	case name == "dwords":
		n, err = number(16)
		t.dwords = int(n)
	case name == "header" && t.op == NOP:
		if t.header, err = number(32); err == nil && t.header>>30 != typeFiller {
			err = fmt.Errorf("header=%s is not of type 2", text)
		}
	default:
		t.pairs = append(t.pairs, [2]string{name, text})
	}
	return err
}

func (t *packetText) addLine(line statement) error {
	if id, ok := lookupRegister(line.key()); ok {
		writes, err := t.writes(id, line.words)
		for i := 0; i < len(writes) && err == nil; i++ {
			err = t.addRegister(writes[i])
		}
		return err
	}
	switch {
	case line.words[0] == "malformed:":
		t.raw = true
	case line.words[0] == ".long":
		words, err := t.long(line.words[1:])
		t.data = append(t.data, words...)
		return err
	default:
		for _, word := range line.words {
			if !listedWord.MatchString(word) {
				return fmt.Errorf("%.40q is not a register, or a word of eight hexadecimal digits: other data go after .long", word)
			}
			n, _ := strconv.ParseUint(word, 16, 32)
			t.data = append(t.data, uint32(n))
		}
	}
	return nil
}

func (t *packetText) addRegister(w write) error {
	if _, holds := t.op.Field(w.id.String()); holds {
		t.pairs = append(t.pairs, [2]string{w.id.String(), fmt.Sprint(w.value)})
		return nil
	}
	switch {
	case t.raw || layouts[t.op][0].text != set:
		return fmt.Errorf("%v does not hold %v: to set that, indent it no further than the packet", t.op, w.id)
	case t.data == nil:
		t.pairs = append(t.pairs, [2]string{"REG_OFFSET", fmt.Sprint("@", uint32(w.id))})
	case w.id != t.nextRegister:
		return fmt.Errorf("%v is not the next register, so it needs a packet of its own", w.id)
	}
	t.data, t.nextRegister = append(t.data, w.value), w.id+1
	return nil
}

func (t *packetText) build() (Packet, error) {
	switch {
	case t.header != 0 && (t.pairs != nil || t.data != nil || t.flags != 0):
		return nil, errors.New("a NOP of type 2 has only its header")
	case t.header != 0:
		return Packet{t.header}, nil
	case t.raw && t.pairs != nil:
		return nil, fmt.Errorf("the fields of %v are not known: give its body after .long", t.op)
	case t.raw && t.data == nil:
		return New(t.op, t.flags, 0)
	case t.raw:
		return New(t.op, t.flags, t.data...)
	}
	// Of two forms, it is the shorter one that has all the fields.
	var missing string
	var names []register.Field
	for _, l := range layouts[t.op] {
		i := slices.IndexFunc(t.pairs, func(pair [2]string) bool { _, ok := l.anyField(pair[0]); return !ok })
		if i < 0 {
			return t.buildAs(l)
		}
		missing = t.pairs[i][0]
		for _, f := range l.fields {
			names = append(names, f.bits)
		}
	}
	return nil, fmt.Errorf("%v has no field %.40s: it has %s", t.op, missing, cmp.Or(fieldNames(names), "none"))
}

func (t *packetText) buildAs(l *layout) (Packet, error) {
	body := make([]uint32, l.usualDwords())
	given := make([]uint32, len(body))
	for _, pair := range t.pairs {
		name := pair[0]
		f, _ := l.anyField(name)
		if mask := f.valueMask(); !reservedText.MatchString(name) {
			if f.Of(append(Packet{0}, given...)) != 0 {
				return nil, fmt.Errorf("%s is given twice", name)
			}
			f.put(given, mask)
		}
		value, err := t.packetValue(f, pair[1])
		if err == nil && !f.put(body, value) {
			err = fmt.Errorf("%#x has bits outside %#x", value, f.mask)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	if t.dwords != 0 {
		if t.dwords < l.fewest || t.dwords > len(body) || slices.ContainsFunc(body[t.dwords:], func(w uint32) bool { return w != 0 }) {
			return nil, fmt.Errorf("%v with these fields cannot have dwords=%d", t.op, t.dwords)
		}
		body = body[:t.dwords]
	}
	if t.data != nil && l.most != maxBody {
		return nil, fmt.Errorf("%v carries no data", t.op)
	}
	return New(t.op, t.flags, append(body, t.data...)...)
}

// anyField also finds the fields of a register that the packet holds, and a dword's reserved bits.
func (l *layout) anyField(name string) (Field, bool) {
	if f, ok := l.field(name); ok {
		return f, true
	}
	for _, f := range l.fields {
		if id, holds := register.Lookup(f.bits.Name); holds {
			if bits, ok := registerField(id, name); ok && name != "undefined" {
				return newField(bits, f.word), true
			}
		}
	}
	if match := reservedText.FindStringSubmatch(name); match != nil {
		word, _ := strconv.Atoi(match[1])
		return newField(register.Field{Name: name, Width: 32}, word), word <= l.usualDwords()
	}
	return Field{}, false
}

// packetValue also takes a register, for a field that can point at one.
func (t *packetText) packetValue(f Field, text string) (uint64, error) {
	if id, ok := lookupRegister(text); ok {
		bank := banks[t.op]
		switch name := f.bits.Name; {
		case name == "REGISTER" || spaceSelectors[t.op][name] != "":
			return uint64(id), nil
		case strings.HasSuffix(name, "_LOC"):
			bank = register.SH
		case name != "REG_OFFSET":
			return 0, fmt.Errorf("it cannot hold the register %v", id)
		}
		if !bank.Holds(id) {
			return 0, fmt.Errorf("%v is not among the %s registers", id, bank.Name)
		}
		return uint64(id - bank.Start), nil
	}
	v, err := t.fieldValue(&f.bits, text)
	if err != nil || f.wide() {
		return v.bits, err
	}
	n, err := v.narrowed(text, f.bits.Width)
	return uint64(n), err
}
