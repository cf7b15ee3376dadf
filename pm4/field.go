package pm4

import (
	"strings"

	"github.com/wavelift/wavelift/internal/amd/register"
)

// Field is a named part of a packet's body. Looking one up once and keeping it
// makes reading it cheap.
type Field struct {
	bits register.Field
	word int // in the packet, so the body starts at 1

	mask  uint64 // over that dword and the next
	shift uint8
}

func newField(bits register.Field, word int) Field {
	f := Field{bits: bits, word: word, mask: (1<<bits.Width - 1) << bits.Low}
	if !f.wide() {
		f.shift = bits.Low
	}
	return f
}

// Field finds a field of the opcode's packets by name. Where the opcode has two
// forms that both have the name, it is the shorter form's.
func (op Opcode) Field(name string) (Field, bool) {
	for _, l := range layouts[op] {
		if field, ok := l.field(name); ok {
			return field, true
		}
	}
	return Field{}, false
}

// Field returns the value of the named field, if the packet has it.
func (p Packet) Field(name string) (value uint64, ok bool) {
	if l := p.layout(); l != nil {
		if field, ok := l.field(name); ok && field.word < len(p) {
			return field.Of(p), true
		}
	}
	return 0, false
}

// Of returns the field's value in a packet; dwords that the packet lacks count as zero.
func (f Field) Of(p Packet) uint64 {
	var value uint64
	if f.word < len(p) {
		value = uint64(p[f.word])
	}
	if f.word+1 < len(p) {
		value |= uint64(p[f.word+1]) << 32
	}
	return value & f.mask >> (f.shift & 63)
}

// Format returns NAME=VALUE for the field in a packet, with the value's name if it has one.
func (f Field) Format(p Packet) string { return f.bits.Name + "=" + f.bits.Format(f.Of(p)) }

func (f Field) wide() bool { return f.bits.Low+f.bits.Width > 32 }

// valueMask has the bits that a value of the field may have.
func (f Field) valueMask() uint64 { return f.mask >> f.shift }

// layout is a form with its text parsed.
type layout struct {
	form
	fields []Field
	dwords int // of the body that the fields describe; data may follow
}

var layouts = parseForms()

func parseForms() (parsed [256][]*layout) {
	for op, opcode := range opcodes {
		for _, form := range opcode.forms {
			l := &layout{form: form}
			for i, word := range strings.Split(form.text, "|") {
				for spec := range strings.FieldsSeq(word) {
					field := newField(register.ParseField(spec), 1+i)
					l.fields, l.dwords = append(l.fields, field), field.word
					if field.wide() {
						l.dwords++
					}
				}
			}
			parsed[op] = append(parsed[op], l)
		}
	}
	return parsed
}

// usualDwords is the length of a body that has every field, and no data.
func (l *layout) usualDwords() int { return max(l.dwords, l.fewest) }

func (l *layout) field(name string) (Field, bool) {
	for _, field := range l.fields {
		if field.bits.Name == name {
			return field, true
		}
	}
	return Field{}, false
}

// layout returns nil if the opcode has no form of the packet's length.
func (p Packet) layout() *layout {
	for _, l := range layouts[p.Opcode()] {
		if n := len(p) - 1; l.fewest <= n && n <= l.most {
			return l
		}
	}
	return nil
}
