package pm4

import (
	"fmt"
	"maps"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/register"
)

// Fields gives values to a packet's fields, by name.
type Fields map[string]uint64

// New returns a packet with the given body, whatever that holds.
func New(op Opcode, flags Flags, body ...uint32) (Packet, error) {
	fewest, most := 1, maxBody
	if op == NOP {
		fewest, most = 0, maxBody-1
	}
	if len(body) < fewest || len(body) > most {
		return nil, fmt.Errorf("%v cannot have a body of %d dwords: a header can count %d to %d", op, len(body), fewest, most)
	}
	header := typeCommand<<30 | uint32(len(body)-1)%maxBody<<16 | uint32(op)<<8 | uint32(flags)
	return append(Packet{header}, body...), nil
}

// Build returns a packet with the named fields set and the others zero. Data
// follows the fields, in the packets that carry some. Where the opcode has two
// forms, Build takes the shorter one that has all the fields.
func Build(op Opcode, flags Flags, fields Fields, data ...uint32) (Packet, error) {
	names := slices.Sorted(maps.Keys(fields))
	err := fmt.Errorf("the fields of packet %v are not known", op)
	for _, l := range layouts[op] {
		lacks := func(name string) bool { _, ok := l.field(name); return !ok }
		if i := slices.IndexFunc(names, lacks); i >= 0 {
			err = fmt.Errorf("%v has no field %s", op, names[i])
			continue
		}
		body := make([]uint32, l.usualDwords())
		for _, name := range names {
			field, _ := l.field(name)
			if !field.put(body, fields[name]) {
				return nil, fmt.Errorf("%#x does not fit %s of %v", fields[name], name, op)
			}
		}
		if len(body)+len(data) > l.most {
			return nil, fmt.Errorf("%v has no room for %d dwords of data", op, len(data))
		}
		return New(op, flags, append(body, data...)...)
	}
	return nil, err
}

func (f Field) put(body []uint32, value uint64) (fits bool) {
	if f.wide() {
		body[f.word-1] |= uint32(value)
		body[f.word] |= uint32(value >> 32)
		return value&^f.mask == 0
	}
	body[f.word-1] |= uint32(value) << f.bits.Low
	return value>>f.bits.Width == 0
}

// Set returns the packet that writes values to the named register and those after it.
func Set(name string, values ...uint32) (Packet, error) {
	first, ok := register.Lookup(name)
	if !ok {
		return nil, fmt.Errorf("no register is named %s", name)
	}
	return setFrom(first, values)
}

func setFrom(first register.ID, values []uint32) (Packet, error) {
	bank, ok := first.Bank()
	if !ok {
		return nil, fmt.Errorf("no packet sets %v", first)
	} else if len(values) > int(bank.End-first) {
		return nil, fmt.Errorf("%d values from %v on pass the last %s register", len(values), first, bank.Name)
	}
	return Build(setters[bank], 0, Fields{"REG_OFFSET": uint64(first - bank.Start)}, values...)
}

var setters = map[register.Bank]Opcode{
	register.Config:     SetConfigReg,
	register.SH:         SetSHReg,
	register.Context:    SetContextReg,
	register.UserConfig: SetUConfigReg,
}
