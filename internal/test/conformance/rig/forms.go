package rig

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/wavelift/wavelift/isa"
)

// ALUForms returns one instruction for each scalar and vector ALU opcode, from
// which a test can read the number, widths and types of the operands.
func ALUForms(target isa.Target) (forms []isa.Inst) {
	const v0 = uint64(isa.V0)
	for _, e := range []struct {
		bits, shift, count uint64
		sources            []uint64
	}{
		{0xbe80_0000, 8, 256, []uint64{0}},  // SOP1
		{0x8000_0000, 23, 96, []uint64{0}},  // SOP2
		{0xbf00_0000, 16, 128, []uint64{0}}, // SOPC
		{0xd400_0000, 16, 1024, []uint64{(v0 | v0<<9 | v0<<18) << 32, (v0 | v0<<9) << 32, v0 << 32, 0}}, // VOP3
		{0xcc00_0000, 16, 128, []uint64{(v0 | v0<<9 | v0<<18) << 32, (v0 | v0<<9) << 32}},               // VOP3P
		{0, 25, 62, []uint64{v0}},           // VOP2
		{0x7e00_0000, 9, 256, []uint64{v0}}, // VOP1
	} {
		for number := range e.count {
			for _, sources := range e.sources {
				code := binary.LittleEndian.AppendUint64(nil, e.bits|number<<e.shift|sources)
				if in, err := target.Decode(code); err == nil {
					forms = append(forms, in)
				}
			}
		}
	}
	slices.SortStableFunc(forms, func(a, b isa.Inst) int { return cmp.Compare(a.Opcode, b.Opcode) })
	return slices.CompactFunc(forms, func(a, b isa.Inst) bool { return a.Opcode == b.Opcode })
}

// Registers names a run of registers in the file "s" or "v".
func Registers(file string, first, count int) string {
	if count == 1 {
		return fmt.Sprint(file, first)
	}
	return fmt.Sprintf("%s[%d:%d]", file, first, first+count-1)
}
