package cp

import (
	"fmt"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// Settings are values for some of a queue's registers, to decode one program with.
type Settings map[register.ID]uint32

// Set gives a value to a field. The rest of a register that had none is zero.
func (s Settings) Set(id register.ID, name string, value uint32) {
	f := id.Field(name)
	s[id] = s[id]&^f.Mask() | value<<f.Low&f.Mask()
}

func (s Settings) queue(gpu *profile.Profile) *queue {
	q := newQueue(New(gpu, nil))
	// What a program alone is rarely given, so that it need not be.
	plain := Settings{}
	plain.Set(register.VGT_PRIMITIVE_TYPE, "PRIM_TYPE", 4)
	plain.Set(register.VGT_GS_OUT_PRIM_TYPE, "OUTPRIM_TYPE", 2)
	plain.Set(register.SPI_INTERP_CONTROL_0, "FLAT_SHADE_ENA", 1)
	plain.Set(register.SPI_VS_OUT_CONFIG, "VS_EXPORT_COUNT", work.MaxParameters-1)
	plain[numThreadX+1], plain[numThreadX+2] = 1, 1
	for i := range register.ID(work.MaxParameters) {
		plain[register.SPI_PS_INPUT_CNTL_0+i] = uint32(i)
	}
	for _, settings := range []Settings{plain, s} {
		for id, value := range settings {
			q.set(id, value)
		}
	}
	return q
}

// Compute returns the dispatch that the registers describe, with no grid.
func (s Settings) Compute(gpu *profile.Profile) (*work.Dispatch, error) {
	q := s.queue(gpu)
	d := &work.Dispatch{State: q.registers.computeState()}
	d.State.GPU = gpu
	err := q.checkState(&d.State)
	if fault, ok := err.(*stop.Fault); ok { // no guest has run: it is the caller's mistake
		err = fmt.Errorf("%s", fault.What)
	}
	return d, err
}

// Draw returns the programs and attributes of a draw, and what its pixel
// program decides. It has no targets and no vertices.
func (s Settings) Draw(gpu *profile.Profile) (*work.Draw, error) {
	q := s.queue(gpu)
	q.set(drawInitiator, 2)          // no indices
	q.set(pixelRegisters.address, 1) // there is a pixel program
	d := newDecoder(q, new(decodedDraw))
	d.geometry()
	d.tests()
	d.pixelStage()
	if err := d.err(); err != nil {
		return nil, err
	}
	return &d.Draw, q.setArguments(d.decodedDraw, drawCall{}, work.Indirect{})
}
