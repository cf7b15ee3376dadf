//go:build linux || windows

package server

import (
	"errors"
	"regexp"
	"strings"

	"github.com/wavelift/wavelift/internal/stop"
)

// causes tells a stop from those that a client has heard of.
type causes map[cause]bool

// cause leaves out what changes from frame to frame: addresses, values and the packet's place.
// What is not supported is one cause wherever it is met. A fault or a hang is that of one instruction.
type cause struct {
	what, where string
	offset      int64
}

// maxCauses bounds those that are remembered. Beyond it all go.
const maxCauses = 1 << 16

var (
	anyNumber  = regexp.MustCompile(`\b(0x[0-9a-f]+|[0-9]+)\b`)
	longNumber = regexp.MustCompile(`\b0x[0-9a-f]{4,}\b`) // A short one is an opcode, or a field's value.
)

func causesOf(err error) (all []cause) {
	at := func(what string, p stop.Place) []cause {
		if p.Program != "" { // One program is launched by several kinds of packet.
			p.Packet = ""
		}
		return []cause{{anyNumber.ReplaceAllString(what, ""), p.Packet + p.Program, p.Offset}}
	}
	if fault, ok := errors.AsType[*stop.Fault](err); ok {
		return at(fault.What, fault.Place)
	}
	if hang, ok := errors.AsType[*stop.Hang](err); ok {
		return at(hang.What, hang.Place)
	}
	if refusal, ok := errors.AsType[*stop.Refusal](err); ok {
		for _, r := range refusal.Reasons {
			mnemonic, _, _ := strings.Cut(r.Place.Instruction, " ")
			all = append(all, cause{what: longNumber.ReplaceAllString(r.What, ""), where: mnemonic})
		}
		return all
	}
	return at(err.Error(), stop.Place{})
}

// add reports whether a stop has a cause that is new.
func (known causes) add(err error) (isNew bool) {
	if len(known) >= maxCauses {
		clear(known)
	}
	for _, c := range causesOf(err) {
		isNew, known[c] = isNew || !known[c], true
	}
	return isNew
}
