package pm4

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/amd/register"
)

// Print writes each packet of a stream after its offset in bytes. It stops, with
// an error that gives the offset, where the stream holds no whole packet.
func Print(w io.Writer, stream []uint32) error {
	for at := 0; at < len(stream); {
		packet, err := Decode(stream[at:])
		if err != nil {
			return fmt.Errorf("offset %#x: %w", 4*at, err)
		}
		if _, err := fmt.Fprintf(w, "%06x  %s\n", 4*at, strings.ReplaceAll(packet.String(), "\n", "\n        ")); err != nil {
			return err
		}
		at += len(packet)
	}
	return nil
}

// String names the packet and its fields, leaving out flags and small fields that
// are zero. Register values and data follow on indented lines. No bit is lost: [Parse]
// gives the packet back.
func (p Packet) String() string {
	if len(p) == 0 {
		return "no packet"
	}
	out := listing{head: p.title()}
	if l := p.layout(); l != nil {
		out.addBody(p, l)
	} else {
		if err := p.Check(); err != nil {
			out.lines = append(out.lines, "malformed: "+err.Error())
		}
		out.addData(p.Body())
	}
	return strings.Join(append([]string{strings.Join(out.head, " ")}, out.lines...), "\n    ")
}

func (p Packet) title() []string {
	title := []string{p.Opcode().String()}
	if !p.Opcode().Known() {
		title = []string{"unknown packet", title[0]}
	}
	if p[0]>>30 == typeFiller {
		title = append(title, fmt.Sprintf("header=%#x", p[0]))
	}
	if p.Flags()&Predicated != 0 {
		title = append(title, "predicated")
	}
	if p.Flags()&Compute != 0 {
		title = append(title, "compute")
	}
	if rest := p.Flags() &^ (Predicated | Compute); rest != 0 {
		title = append(title, fmt.Sprintf("flags=%#x", uint8(rest)))
	}
	return title
}

// banks says where the REG_OFFSET of a packet counts from.
var banks = map[Opcode]register.Bank{
	SetConfigReg: register.Config, LoadConfigReg: register.Config,
	SetSHReg: register.SH, SetSHRegIndex: register.SH, LoadSHReg: register.SH, LoadSHRegIndex: register.SH,
	SetContextReg: register.Context, SetContextRegIndex: register.Context, ContextRegRMW: register.Context,
	LoadContextReg: register.Context, LoadContextRegIndex: register.Context,
	SetUConfigReg: register.UserConfig, SetUConfigRegIndex: register.UserConfig,
	LoadUConfigReg: register.UserConfig, LoadUConfigRegIndex: register.UserConfig,
}

// spaceSelectors gives, for each address that may be a register's, the field
// that is zero when it is.
var spaceSelectors = map[Opcode]map[string]string{
	WriteData:    {"DST_ADDRESS": "DST_SEL"},
	CopyData:     {"SRC_ADDRESS": "SRC_SEL", "DST_ADDRESS": "DST_SEL"},
	WaitRegMem:   {"ADDRESS": "MEM_SPACE"},
	WaitRegMem64: {"ADDRESS": "MEM_SPACE"},
	CondWrite:    {"POLL_ADDRESS": "POLL_SPACE", "WRITE_ADDRESS": "WRITE_SPACE"},
}

// registerIn returns the register that a field points at, if it points at one.
func (p Packet) registerIn(f Field) (register.ID, bool) {
	id := register.ID(f.Of(p))
	switch f.bits.Name {
	case "REGISTER":
		return id, true
	case "REG_OFFSET":
		pairs, _ := p.Field("DATA_FORMAT")
		bank := banks[p.Opcode()]
		return bank.Start + id, pairs == 0 && bank.Holds(bank.Start+id)
	}
	space, selected := p.Field(spaceSelectors[p.Opcode()][f.bits.Name])
	return id, selected && space == 0 && f.Of(p) == uint64(id)
}

type listing struct {
	head  []string // the words of the first line
	lines []string
}

func (out *listing) addBody(p Packet, l *layout) {
	data := p.Body()[min(l.usualDwords(), len(p.Body())):]
	if len(p.Body()) < l.usualDwords() {
		out.head = append(out.head, fmt.Sprint("dwords=", len(p.Body())))
	}
	for _, field := range l.fields {
		if field.word >= len(p) {
			break
		}
		value := field.Of(p)
		if id, ok := register.Lookup(field.bits.Name); ok {
			out.addRegister(id, uint32(value))
		} else if id, ok := p.registerIn(field); ok && l.text == set && len(data) > 0 {
			for i, value := range data {
				out.addRegister(id+register.ID(i), value)
			}
			data = nil
		} else if ok {
			out.head = append(out.head, field.bits.Name+"="+id.String())
		} else if field.bits.Width >= 32 || field.bits.Tells(value) {
			out.head = append(out.head, field.Format(p))
		}
	}
	named := make([]uint32, l.usualDwords())
	for _, field := range l.fields {
		field.put(named, field.valueMask())
	}
	for i, word := range p.Body()[:min(len(named), len(p.Body()))] {
		if rest := word &^ named[i]; rest != 0 {
			out.head = append(out.head, fmt.Sprintf("WORD%d_RESERVED=%#x", 1+i, rest))
		}
	}
	out.addData(data)
}

func (out *listing) addRegister(id register.ID, value uint32) {
	out.lines = append(out.lines, id.Assignment(value))
}

func (out *listing) addData(data []uint32) {
	for row := range slices.Chunk(data, 8) {
		out.lines = append(out.lines, strings.Trim(fmt.Sprintf("%08x", row), "[]"))
	}
}
