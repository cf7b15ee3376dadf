package gpu

import (
	"context"
	"slices"
	"time"

	"github.com/wavelift/wavelift/internal/backend"
)

// Stats are the totals of a GPU's finished work.
type Stats struct {
	backend.Stats
	HostTime time.Duration // in Submit, Resume and Launch, less their waits for the device
	Moves    []Move
	Warnings []string
}

// Stats returns the totals so far.
func (g *GPU) Stats() Stats {
	if g.engine == nil {
		return g.final
	}
	stats := Stats{Stats: g.engine.Stats(), HostTime: g.hostTime, Warnings: slices.Clone(g.commands.Warnings)}
	if g.fallback != nil {
		stats.Moves = slices.Clone(g.fallback.moves)
	}
	return stats
}

// timed starts work on behalf of ctx, and counts the time that the host spends on it.
func (g *GPU) timed(ctx context.Context, start func() error) error {
	if g.engine == nil {
		return ErrClosed
	}
	began, waited := time.Now(), g.primary.Stats().WaitTime
	g.machine.ctx = ctx
	err := start()
	g.machine.ctx = context.Background()
	g.hostTime += time.Since(began) - (g.primary.Stats().WaitTime - waited)
	return err
}
