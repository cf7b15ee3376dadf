//go:build linux || windows

package server

import (
	"context"
	"errors"
	"fmt"

	"github.com/wavelift/wavelift/internal/gpu"
	"github.com/wavelift/wavelift/internal/host/shared"
)

// Presentation asks for a surface as it is once a fence is done: as packed rows, if it
// has room for those, and otherwise in one of the images that other devices can import.
type Presentation struct {
	gpu.Surface
	After Fence
	Rows  []byte
	file  *shared.File // which has the room instead
	Slot  uint32
	// Done is called from the GPU's goroutine, unless the GPU is lost or closed first.
	// An error is about this presentation alone.
	Done func(gpu.Image, error)
}

// Present waits for no queue, since a guest's queue may well be waiting for the flip.
func (g *GPU) Present(p Presentation) error {
	if err := errors.Join(p.Check(), g.CheckFence(p.After)); err != nil {
		return err
	}
	if p.Slot >= gpu.Slots {
		return fmt.Errorf("there is no slot %d: there are %d", p.Slot, gpu.Slots)
	}
	if p.Rows != nil && uint64(len(p.Rows)) < p.RowsSize() {
		return fmt.Errorf("the pixels take %d bytes, and there is room for %d", p.RowsSize(), len(p.Rows))
	}
	g.start(task{kind: presentImage, after: p.After, file: p.file, presentation: &p})
	return nil
}

func (r *runner) present(ctx context.Context, t *task) (err error) {
	p := t.presentation
	if p.file != nil {
		if p.Rows, err = r.canvas.Show(p.file, p.RowsSize()); err != nil {
			p.Done(gpu.Image{}, err)
			return nil
		}
	}
	if err := r.memory.Refresh(ctx); err != nil {
		return err
	}
	var image gpu.Image
	if p.Rows != nil {
		err = r.gpu.ReadPixels(ctx, p.Surface, p.Rows)
	} else {
		image, err = r.gpu.Present(ctx, p.Surface, p.Slot)
	}
	if _, own := errors.AsType[gpu.PresentError](err); err != nil && !own {
		return err
	}
	p.Done(image, err)
	return r.memory.Signal(ctx, nil) // for the fast clears that it has eliminated
}
