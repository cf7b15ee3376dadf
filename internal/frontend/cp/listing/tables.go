package listing

import (
	"encoding/binary"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/pm4"
)

var tableBanks = map[pm4.Opcode]register.Bank{
	pm4.LoadSHRegIndex: register.SH, pm4.LoadContextRegIndex: register.Context, pm4.LoadUConfigRegIndex: register.UserConfig,
}

// describeTable lists the pairs that a packet loads from an address. The console's library
// sets nearly every register so.
func (p *printer) describeTable(packet pm4.Packet) (lines []string) {
	const hole = 0xffff_ffff
	field := func(name string) uint64 { value, _ := packet.Field(name); return value }
	if p.memory == nil || field("DATA_FORMAT") == 0 || field("INDEX") != 0 {
		return nil
	}
	table := make([]byte, 8*field("NUM_DWORDS"))
	if err := p.memory.Read(memory.Cut(field("ADDRESS")), table); err != nil {
		return []string{err.Error()}
	}
	for pair := range slices.Chunk(table, 8) {
		if offset := binary.LittleEndian.Uint32(pair); offset != hole {
			id := tableBanks[packet.Opcode()].Start + register.ID(uint16(offset))
			lines = append(lines, id.Assignment(binary.LittleEndian.Uint32(pair[4:])))
		}
	}
	return lines
}
