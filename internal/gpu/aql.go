package gpu

import (
	"context"

	"github.com/wavelift/wavelift/internal/frontend/aql"
	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/memory"
)

// SubmitAQL runs packets from the ring of the amd_queue_t at an address.
func (g *GPU) SubmitAQL(ctx context.Context, queue memory.Address, packets memory.Range) error {
	return g.timed(ctx, func() error { return g.firstStop(ctx, g.packets.Submit(ctx, queue, packets)) })
}

// Loaded returns the code objects that AQL packets may name kernels of.
func (g *GPU) Loaded() *aql.Loaded { return &g.packets.Loaded }

func (m *machine) RunPM4(ctx context.Context, at memory.Address, dwords uint32) error {
	return m.gpu.commands.Submit(ctx, cp.AQL, at, dwords)
}
