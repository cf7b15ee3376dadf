package gpu

import (
	"context"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/cpu"
	"github.com/wavelift/wavelift/internal/backend/cpu/paging"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// deviceSubpixelBits is the precision to which the rasterisers of devices snap vertices.
const deviceSubpixelBits = 8

// coarseGrid lets a device take draws that ask for a finer grid than it has, as radeonsi's do.
// If no vertex lands between the lines of the device's grid, the draw is the same on both.
type coarseGrid struct {
	backend.Backend
	memory    paging.Memory
	positions cpu.Positions
}

func newCoarseGrid(device backend.Backend, space *memory.Space, o backend.Options) *coarseGrid {
	g := &coarseGrid{Backend: device, memory: paging.Memory{Space: space}}
	g.positions = cpu.NewPositions(&g.memory, o)
	return g
}

func (g *coarseGrid) Record(ctx context.Context, c work.Command) error {
	d, ok := c.(*work.Draw)
	if !ok || d.Raster.SubpixelBits <= deviceSubpixelBits {
		return g.Backend.Record(ctx, c)
	}
	if !d.Raster.Discard {
		if !backend.Basic(d) {
			return backend.ErrNeedsHost
		}
		g.memory.Fetch = func(r memory.Range) error { return g.Backend.Read(ctx, r, backend.ForFallback) }
		onGrid := g.positions.OnGrid(ctx, d, deviceSubpixelBits)
		if _, earlier := g.memory.Release(); earlier != nil {
			return earlier
		} else if !onGrid {
			return g.Backend.Record(ctx, d)
		}
	}
	coarse := *d
	coarse.Raster.SubpixelBits = deviceSubpixelBits
	coarse.Serial = -d.Serial // The next with this state may be off the grid, and must not count as a repeat.
	return g.Backend.Record(ctx, &coarse)
}
