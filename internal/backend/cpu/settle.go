package cpu

import (
	"slices"
	"sync"

	"github.com/wavelift/wavelift/internal/amd/metadata"
	"github.com/wavelift/wavelift/internal/backend/cpu/raster"
)

// settledImages are those of a run whose fast clears have been carried out.
type settledImages struct {
	lock        sync.Mutex
	descriptors [][8]uint32
}

// settle carries out the clears that are pending in an image, as the program is
// about to use its descriptor. So it does not matter how the program found that.
func (w *wave) settle(s *step) error {
	var d [8]uint32
	for i := range d {
		d[i] = uint32(w.values[s.in[1+i]])
	}
	if !metadata.HasKeys(d) {
		return nil
	}
	w.settled.lock.Lock()
	defer w.settled.lock.Unlock()
	if slices.Contains(w.settled.descriptors, d) {
		return nil
	}
	if err := metadata.SettleImage(&raster.Memory{Space: w.space, GPU: w.State.GPU}, w.State.GPU, d); err != nil {
		return metadata.Placed(err, w.program.code.Place(w.Dispatch, s.At))
	}
	w.settled.descriptors = append(w.settled.descriptors, d)
	return nil
}
