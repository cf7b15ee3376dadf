package cpu

import (
	"github.com/wavelift/wavelift/internal/backend/cpu/raster"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/work"
)

// announce tells whoever watches that a group of a draw starts.
func (w *worker) announce() {
	if w.hooks.Group == nil || w.State.Stage == work.Compute {
		return
	}
	group := observe.Group{Stage: w.State.Stage.String(), Program: &w.Program, State: &w.State}
	if w.State.Stage == work.Pixel {
		group.Pixels = w.raster.Pixels()
	} else {
		group.VertexIDs = w.batch.vertexIDs(int(w.id[0]))
	}
	w.hooks.Group(&group)
}

func (b *batch) given(count work.GroupInput, group int) uint32 {
	if counts := b.Group[count]; group < len(counts) {
		return counts[group]
	}
	return 0
}

func (b *batch) vertexIDs(group int) []uint32 {
	ids := make([]uint32, min(int(b.given(work.VertexCount, group)), b.Lanes))
	if all := b.Lane[work.VertexID]; all != nil {
		copy(ids, all[group*b.Lanes:])
	}
	return ids
}

// drawWatch is how far whoever watches a draw's primitives has been told.
type drawWatch struct {
	observe.Hooks
	groups, primitives uint32
}

// keepsPrimitives reports whether the vertex stage makes no primitives of its own.
func (g *drawing) keepsPrimitives() bool { return !g.Assembly.Geometry && g.Rings.Bytes == 0 }

// addWatched is Bin.Add for the vertices in some lanes of a group.
func (g *drawing) addWatched(b *batch, group int, own raster.Vertex, corners []raster.Vertex, lanes [3]uint32) {
	area := g.bin.Area()
	g.bin.Add(own, corners...)
	p := observe.Primitive{Number: g.watch.primitives, Dropped: g.bin.Area() == area}
	// A program that culls moves the vertices that are left to the first lanes.
	ids := b.vertexIDs(group)
	exported, _ := work.UnpackAllocReq(b.vertex(group, 0)[work.GSAllocReq])
	inPlace := g.keepsPrimitives() && g.Assembly.Topology != work.Patches && int(exported) == len(ids)
	for i, outputs := range corners {
		v := observe.Vertex{Group: g.watch.groups, Lane: lanes[i], Outputs: outputs}
		if inPlace {
			v.ID = &ids[v.Lane]
		}
		p.Vertices = append(p.Vertices, v)
	}
	g.watch.primitives++
	g.watch.Primitive(&p)
}

// endWatchedGroup follows a group that has exported some primitives.
func (g *drawing) endWatchedGroup(b *batch, group int, exported uint32) {
	g.watch.groups++
	if given := b.given(work.PrimitiveCount, group); g.watch.Culled != nil && g.keepsPrimitives() && exported < given {
		g.watch.Culled(given - exported)
	}
}
