package cp

import (
	"encoding/binary"

	"github.com/wavelift/wavelift/internal/amd/register"
)

// shadowing keeps the registers that packets set in an image of their bank, so that
// a driver can load them again after other work has had the GPU.
type shadowing struct {
	enables uint32                   // of CONTEXT_CONTROL
	images  map[register.ID]location // by the start of a bank: that of its last LOAD_*_REG
}

func (s *shadowing) setImage(bank register.Bank, image location) {
	if s.images == nil {
		s.images = map[register.ID]location{}
	}
	s.images[bank.Start] = image
}

// shadow follows a packet's write of a run of registers.
func (q *queue) shadow(first register.ID, count int) error {
	if q.shadowing.enables == 0 || q.shadowing.enables&enableBit(first) == 0 {
		return nil
	}
	bank, _ := first.Bank()
	image, known := q.shadowing.images[bank.Start]
	if !known {
		return q.refuse("shadowing %v is not supported before a LOAD_*_REG has given its bank an address", first)
	}
	values, _ := binary.Append(nil, binary.LittleEndian, q.registers[first:][:count])
	return q.store(image.plus(4*uint64(first-bank.Start)), values)
}
