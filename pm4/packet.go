// Package pm4 decodes, builds, prints and parses the packets of RDNA2 command buffers.
//
// Packets, registers and register fields have AMD's names. The fields of a
// packet have the names that [Packet.String] prints.
package pm4

import (
	"errors"
	"fmt"
)

// Packet is one packet's dwords: the header, then the body. It is never empty.
type Packet []uint32

// Flags are the low byte of a header.
type Flags uint8

// The flags with a known meaning.
const (
	Predicated Flags = 1 << 0 // SET_PREDICATION decides whether the packet runs
	Compute    Flags = 1 << 1 // the packet is about compute state
)

const (
	typeFiller  = 2
	typeCommand = 3
	bareNOP     = 0xffff1000 // its count of all ones means no body
	maxBody     = 0x4000
)

// Length returns the number of dwords, header included, of the packet that a
// header starts. Headers of types 0 and 1, which RDNA2 does not have, are errors.
func Length(header uint32) (int, error) {
	switch kind := header >> 30; {
	case kind == typeFiller, header&^0xff == bareNOP:
		return 1, nil
	case kind == typeCommand:
		return int(header>>16)%maxBody + 2, nil
	default:
		return 0, fmt.Errorf("header 0x%08x is of type %d, and packets are of type 2 or 3", header, kind)
	}
}

// Decode returns the first packet of a stream, as a slice of it.
func Decode(stream []uint32) (Packet, error) {
	if len(stream) == 0 {
		return nil, errors.New("the stream is empty")
	}
	n, err := Length(stream[0])
	if err != nil {
		return nil, err
	}
	if n > len(stream) {
		return nil, fmt.Errorf("%v has %d dwords, but the stream ends after %d", Packet(stream).Opcode(), n, len(stream))
	}
	return stream[:n:n], nil
}

// Opcode returns what the packet does. A type-2 filler is a NOP.
func (p Packet) Opcode() Opcode {
	if p[0]>>30 == typeFiller {
		return NOP
	}
	return Opcode(p[0] >> 8)
}

// Flags returns the header's low byte.
func (p Packet) Flags() Flags {
	if p[0]>>30 == typeFiller {
		return 0
	}
	return Flags(p[0])
}

// Body returns the dwords after the header.
func (p Packet) Body() []uint32 { return p[1:] }

// Check returns an error if the opcode's body is known and never has this length.
func (p Packet) Check() error {
	if usual := usualLengths[p.Opcode()]; usual.fewest < len(p) && len(p) <= usual.most+1 {
		return nil
	}
	return p.checkAllForms()
}

// usualLengths has the body's limits in each opcode's first form.
var usualLengths = func() (lengths [256]struct{ fewest, most int }) {
	for op := range opcodes {
		if forms := opcodes[op].forms; len(forms) > 0 {
			lengths[op].fewest, lengths[op].most = forms[0].fewest, forms[0].most
		}
	}
	return lengths
}()

func (p Packet) checkAllForms() error {
	layouts := layouts[p.Opcode()]
	if len(layouts) == 0 || p.layout() != nil {
		return nil
	}
	first, last := layouts[0], layouts[len(layouts)-1]
	want := fmt.Sprint(first.fewest)
	switch {
	case last.most == maxBody:
		want += " or more"
	case last.most != first.fewest:
		want += fmt.Sprint(" or ", last.most)
	}
	return fmt.Errorf("%v has a body of %d dwords, and takes %s", p.Opcode(), len(p.Body()), want)
}
