package cp

import (
	"encoding/binary"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/pm4"
)

// The bits of both dwords of CONTEXT_CONTROL.
const (
	enableConfig     = 1 << 0
	enableContext    = 1 << 1
	enableUserConfig = 1 << 15
	enableGraphicsSH = 1 << 16
	enableComputeSH  = 1 << 24
	updateEnables    = 1 << 31
)

func (q *queue) contextControl(p pm4.Packet) error {
	load, shadow := p.Body()[0], p.Body()[1]
	if shadow&updateEnables != 0 {
		q.shadowing.enables = shadow &^ updateEnables
	}
	if load&updateEnables != 0 {
		q.skippedLoads = ^load
	}
	return nil
}

// enableBit returns the bit for loading and shadowing a register.
func enableBit(id register.ID) uint32 {
	switch {
	case register.Config.Holds(id):
		return enableConfig
	case register.Context.Holds(id):
		return enableContext
	case register.UserConfig.Holds(id):
		return enableUserConfig
	case id < initiator:
		return enableGraphicsSH
	default:
		return enableComputeSH
	}
}

var (
	loadAddress = field(pm4.LoadSHRegIndex, "ADDRESS")
	loadIndex   = field(pm4.LoadSHRegIndex, "INDEX")
	loadOffset  = field(pm4.LoadSHRegIndex, "REG_OFFSET")
	loadPairs   = field(pm4.LoadSHRegIndex, "DATA_FORMAT")
	loadCount   = field(pm4.LoadSHRegIndex, "NUM_DWORDS")
)

// loadRanges loads runs of registers from an image of their whole bank.
func loadRanges(bank register.Bank) func(*queue, pm4.Packet) error {
	return func(q *queue, p pm4.Packet) error {
		if len(p.Body())%2 != 0 {
			return q.fault("the last run of registers has an offset but no count")
		}
		image := inMemory(loadAddress.Of(p))
		q.shadowing.setImage(bank, image)
		// Each step slides the next run to where the fields of the first one are.
		for run := p; len(run) > 3; run = run[2:] {
			offset := loadOffset.Of(run)
			if q.skippedLoads&enableBit(bank.Start+register.ID(offset)) != 0 {
				continue
			}
			if err := q.loadRun(bank, offset, loadCount.Of(run), image.plus(4*offset)); err != nil {
				return err
			}
		}
		return nil
	}
}

// loadIndexed loads one run of registers, or a table of offsets and values.
func loadIndexed(bank register.Bank) func(*queue, pm4.Packet) error {
	const byAddress, byOffset = 0, 1
	return func(q *queue, p pm4.Packet) error {
		var from location
		switch loadIndex.Of(p) {
		case byAddress:
			from = inMemory(loadAddress.Of(p))
		case byOffset: // which is where the address would have its high half
			from = inMemory(q.bases.registerTable + loadAddress.Of(p)>>32)
		default:
			return q.refuseField(loadIndex)
		}
		if loadPairs.Of(p) != 0 {
			return q.loadTable(bank, loadCount.Of(p), from)
		}
		if err := q.loadRun(bank, loadOffset.Of(p), loadCount.Of(p), from); err != nil {
			return err
		}
		return q.shadow(bank.Start+register.ID(loadOffset.Of(p)), int(loadCount.Of(p)))
	}
}

func (q *queue) loadRun(bank register.Bank, offset, n uint64, from location) error {
	first, err := q.registerRun(&bank, offset, n)
	if err != nil || n == 0 {
		return err
	}
	data, err := q.load(from, 4*n)
	if err != nil {
		return err
	}
	return q.store(inRegister(first), data)
}

func (q *queue) loadTable(bank register.Bank, pairs uint64, from location) error {
	// The console's tables have holes, and selector bits above the offset.
	const hole, offsetBits = 0xffffffff, 0xffff
	if pairs == 0 {
		return nil
	}
	table, err := q.load(from, 8*pairs)
	if err != nil {
		return err
	}
	for ; len(table) > 0; table = table[8:] {
		offset, value := binary.LittleEndian.Uint32(table), binary.LittleEndian.Uint32(table[4:])
		if offset == hole {
			continue
		}
		id, err := q.registerRun(&bank, uint64(offset&offsetBits), 1)
		if err != nil {
			return err
		}
		if err := q.writeRegisters(id, []uint32{value}); err != nil {
			return err
		}
	}
	return nil
}
