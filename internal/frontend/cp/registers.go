package cp

import (
	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/pm4"
)

var addrConfig = register.GB_ADDR_CONFIG

// From here on, user config registers are performance counters.
const firstCounter register.ID = 0xd000

// readRegister refuses the registers whose value comes from the hardware itself.
func (q *queue) readRegister(id register.ID) (uint32, error) {
	bank, ok := id.Bank()
	if !ok || id >= firstCounter || bank == register.Config && id != addrConfig {
		return 0, q.refuse("reading %v is not supported", id)
	}
	err := q.need(id, 1)
	return q.registers[id], err
}

// writeRegister is the way of every packet into the register file, because two
// registers start work when they are written.
func (q *queue) writeRegister(id register.ID, value uint32) error {
	if id >= register.Limit || roles[id]&isRegister == 0 {
		return q.refuse("writing %v is not supported", id)
	}
	q.set(id, value)
	if q.hooks.Register != nil {
		q.hooks.Register(id)
	}
	switch {
	case id == initiator:
		return q.launch()
	case id == drawInitiator && value != 0:
		return q.refuse("a draw that starts by a write to %v is not supported", id)
	}
	return nil
}

// registerRun returns the first of n registers at an offset in a bank.
func (q *queue) registerRun(bank *register.Bank, offset, n uint64) (register.ID, error) {
	if offset+n > uint64(bank.End-bank.Start) {
		return 0, q.fault("%d registers from offset %#x pass the last %s register", n, offset, bank.Name)
	}
	return bank.Start + register.ID(offset), nil
}

// writeRegisters is for a run that lies in a bank, and shadows it.
func (q *queue) writeRegisters(first register.ID, values []uint32) error {
	plain := q.hooks.Register == nil && len(q.deferred.writes) == 0
	for i, value := range values {
		if id := first + register.ID(i); plain && roles[id] == isRegister {
			q.registers[id] = value
		} else if err := q.writeRegister(id, value); err != nil {
			return err
		}
	}
	return q.shadow(first, len(values))
}

// The INDEX beside the offset only tells the firmware to keep a copy, or to mask
// off compute units.
var setOffset = field(pm4.SetSHReg, "REG_OFFSET")

func setRegisters(bank register.Bank) func(*queue, pm4.Packet) error {
	return func(q *queue, p pm4.Packet) error {
		values := p.Body()[1:]
		first, err := q.registerRun(&bank, setOffset.Of(p), uint64(len(values)))
		if err != nil {
			return err
		}
		return q.writeRegisters(first, values)
	}
}

var (
	contextRMWOffset = field(pm4.ContextRegRMW, "REG_OFFSET")
	contextRMWMask   = field(pm4.ContextRegRMW, "MASK")
	contextRMWData   = field(pm4.ContextRegRMW, "DATA")
)

func (q *queue) contextRegRMW(p pm4.Packet) error {
	id, err := q.registerRun(&register.Context, contextRMWOffset.Of(p), 1)
	if err == nil {
		err = q.need(id, 1)
	}
	if err != nil {
		return err
	}
	mask := uint32(contextRMWMask.Of(p))
	return q.writeRegisters(id, []uint32{q.registers[id]&^mask | uint32(contextRMWData.Of(p))&mask})
}

var (
	rmwRegister      = field(pm4.RegRMW, "REGISTER")
	rmwAnd           = field(pm4.RegRMW, "AND_MASK")
	rmwAndIsRegister = field(pm4.RegRMW, "AND_MASK_SRC")
	rmwOr            = field(pm4.RegRMW, "OR_MASK")
	rmwOrIsRegister  = field(pm4.RegRMW, "OR_MASK_SRC")
)

func (q *queue) regRMW(p pm4.Packet) error {
	operands := [3]uint64{rmwRegister.Of(p), rmwAnd.Of(p), rmwOr.Of(p)}
	for i, isRegister := range [3]uint64{1, rmwAndIsRegister.Of(p), rmwOrIsRegister.Of(p)} {
		if isRegister != 0 {
			var err error
			if operands[i], err = q.loadValue(registerSpace.at(operands[i]), 4); err != nil {
				return err
			}
		}
	}
	return q.storeValue(registerSpace.at(rmwRegister.Of(p)), operands[0]&operands[1]|operands[2], 4)
}

var clearCommand = field(pm4.ClearState, "CMD")

func (q *queue) clearState(p pm4.Packet) error {
	const justClear, push, pop, pushAndClear = 0, 1, 2, 3
	switch command := clearCommand.Of(p); command {
	case justClear:
		q.setContext(clearedContext)
	case push, pushAndClear:
		if len(q.savedContext) != 0 {
			return q.fault("the context is pushed twice, and there is room for one")
		}
		if err := q.need(drawInitiator, 1); err != nil {
			return err
		}
		q.savedContext = append(q.savedContext, q.registers.context()...)
		if command == pushAndClear {
			q.setContext(clearedContext)
		}
	case pop:
		if len(q.savedContext) == 0 {
			return q.fault("the context is popped, but none was pushed")
		}
		q.setContext(q.savedContext)
		q.savedContext = q.savedContext[:0]
	default:
		return q.refuseField(clearCommand)
	}
	q.spent += clearCost
	return nil
}

// bases are the addresses that SET_BASE gives, which later packets add offsets to.
type bases struct {
	drawArguments, dispatchArguments, registerTable uint64
}

var (
	baseIndex   = field(pm4.SetBase, "BASE_INDEX")
	baseAddress = field(pm4.SetBase, "ADDRESS")
)

func (q *queue) setBase(p pm4.Packet) error {
	const arguments, registerTable = 1, 4
	switch index := baseIndex.Of(p); {
	case index == arguments && p.Flags()&pm4.Compute != 0:
		q.bases.dispatchArguments = baseAddress.Of(p)
	case index == arguments:
		q.bases.drawArguments = baseAddress.Of(p)
	case index == registerTable:
		q.bases.registerTable = baseAddress.Of(p)
	default:
		return q.refuseField(baseIndex)
	}
	return nil
}
