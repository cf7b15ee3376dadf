package lift

import (
	"strings"

	"github.com/wavelift/wavelift/isa"
)

// Level says how faithfully an opcode is carried out.
type Level string

// The levels.
const (
	Exact       Level = "exact"
	Approximate Level = "approximate"
	Refused     Level = "refused"
)

// Support is an opcode's level, with the bound or the reason.
type Support struct {
	Level Level  `json:"level"`
	Note  string `json:"note,omitempty"`
}

// inexact has the opcodes that have a meaning, but not an exact one.
var inexact = map[string]Support{}

// approximate gives the bound of some space-separated mnemonics.
func approximate(names, bound string) {
	for name := range strings.FieldsSeq(names) {
		inexact[name] = Support{Approximate, bound}
	}
}

// defineRefused defines instructions that are refused for a reason.
func defineRefused(names, reason string) {
	define(names, func(l *lifter) { l.refuse("%v is not supported: %s", l.in.Opcode, reason) })
	for name := range strings.FieldsSeq(names) {
		inexact[name] = Support{Refused, reason}
	}
}

// SupportOf reads an opcode's support from the tables that lifting uses.
func SupportOf(op isa.Opcode) Support {
	name := op.String()
	support, noted := inexact[name]
	switch {
	case byName[name].meaning == nil:
		return Support{Refused, "it has no meaning yet"}
	case noted:
		return support
	case strings.HasPrefix(name, "image_sample") || name == "image_get_lod":
		return Support{Approximate, "levels of detail and filter weights: see docs/images.md"}
	}
	return Support{Level: Exact}
}
