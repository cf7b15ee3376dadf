package cpu

import (
	"context"
	"errors"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/cpu/paging"
	"github.com/wavelift/wavelift/internal/backend/geometry"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/work"
)

// Positions runs a draw's vertex work ahead of the draw, to learn where its vertices land.
type Positions struct{ cpu *cpu }

// NewPositions returns one that reads some memory, and never writes it.
func NewPositions(space *paging.Memory, o backend.Options) Positions {
	return Positions{open(space, o, false)}
}

var errOffGrid = errors.New("a vertex is off the grid")

// OnGrid reports whether every vertex that clipping leaves snaps to a position with only so
// many bits of fraction. It is false if the vertex work stops, or cannot run without a trace.
func (p Positions) OnGrid(ctx context.Context, d *work.Draw, bits uint32) bool {
	if d.Assembly.Topology == work.Patches || d.Rings.Bytes != 0 || d.StreamOut != nil || d.Statistics != nil {
		return false
	}
	vertex, err := p.cpu.prepare(&d.Vertex)
	if err != nil || vertex.mayWrite() {
		return false
	}
	g := drawing{cpu: p.cpu, Draw: d, ctx: ctx, workers: p.cpu.workers, programs: map[*work.Dispatch]*program{&d.Vertex: vertex}}
	g.consume = func() error {
		if g.bin.FractionBits() > bits {
			return errOffGrid
		}
		return nil
	}
	g.bin.Begin(d, g.space)
	return geometry.Feed(ctx, d, g.space, g.runBatch) == nil
}

// mayWrite reports whether the program may change guest memory. Any use of an image may, by eliminating a fast clear.
func (p *program) mayWrite() bool {
	for b := range p.Blocks {
		for _, v := range p.Blocks[b].Values {
			switch n := &p.Nodes[v]; {
			case n.Op == ir.CallMemory, n.Op == ir.Call && p.Callee(v) == texture.LayoutOfBuiltin:
				return true
			case n.IsAccess() && n.Op != ir.Load && n.Access().Space != ir.LDS && n.Access().Space != ir.Scratch:
				return true
			}
		}
	}
	return false
}
