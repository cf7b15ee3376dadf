package cpu

import (
	"slices"
	"sync"

	"github.com/wavelift/wavelift/internal/amd/metadata"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/cpu/raster"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// eliminatedImages are those of a run whose fast clears have been carried out.
type eliminatedImages struct {
	lock        sync.Mutex
	descriptors [][8]uint32
}

// eliminateFastClears carries out the clears that are pending in an image, as the program is
// about to use its descriptor. So it does not matter how the program found that.
func (w *wave) eliminateFastClears(o *operation) error {
	var d [8]uint32
	for i := range d {
		d[i] = uint32(w.lane(o.in[1+i], 0))
	}
	if w.hooks.Image != nil {
		w.hooks.Image(d)
	}
	if !metadata.HasMetadata(d) {
		return nil
	}
	w.eliminated.lock.Lock()
	defer w.eliminated.lock.Unlock()
	if slices.Contains(w.eliminated.descriptors, d) {
		return nil
	}
	if err := metadata.EliminateImage(&hostMemory{raster.Memory{Memory: w.space, GPU: w.State.GPU}, w.hooks.Eliminated}, w.State.GPU, d); err != nil {
		return metadata.Placed(err, w.program.code.Place(w.Dispatch, o.At))
	}
	w.eliminated.descriptors = append(w.eliminated.descriptors, d)
	return nil
}

// hostMemory is guest memory as a metadata.Machine.
type hostMemory struct {
	raster.Memory
	eliminated func(*work.Clear) // or nil
}

func (*hostMemory) Constant(memory.Range) (uint32, bool) { return 0, false }

func (m *hostMemory) Record(c work.Command) error {
	if c, ok := c.(*work.Clear); ok {
		if m.eliminated != nil {
			m.eliminated(c)
		}
		return m.Clear(c)
	}
	return backend.ErrNeedsHost
}
