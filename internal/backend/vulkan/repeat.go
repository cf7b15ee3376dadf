package vulkan

import (
	"fmt"

	"github.com/wavelift/wavelift/internal/amd/metadata"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/compiler"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/opt"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/work"
)

// Most draws of a frame repeat the last one's state, with other user data and counts.
// They keep its modules, targets and pipeline, and redo only the steps of the
// preambles that depend on what has changed.

// repeatable is what must be as the last draw left it. The zero value matches no draw.
type repeatable struct {
	serial, version, pass uint64
	predicated            bool
}

func (r *drawRun) situation() repeatable {
	return repeatable{r.Serial, r.tracker.Version, r.sched.PassNumber(), r.Predicated}
}

func (r *drawRun) remember() {
	if r.route <= backend.MeshShader && !r.shape.Tessellated && !r.isIndirect() && r.guest.draw.Items != 0 &&
		!r.vertex.narrowed && !r.vertex.stores() && (r.pixel.program == nil || !r.pixel.narrowed && !r.pixel.stores()) {
		r.last = r.situation()
	}
}

// repeat records the draw if it can do so from the last.
func (r *drawRun) repeat() (repeated bool, err error) {
	if r.Serial == 0 || r.Fenced || r.isIndirect() || r.last != r.situation() || r.sched.Context.Err() != nil {
		return false, nil
	}
	r.kept.program = nil // the stage will have only the accesses that have changed
	before := r.guest.draw
	if r.measure() != r.shape {
		return false, nil
	}
	if r.route == backend.MeshShader && r.shape.Meshlets {
		if err := r.findMeshlets(); err != nil {
			return false, err
		}
	}
	r.guest.images.Clear()
	if fits, err := r.rebind(&r.vertex, &r.Vertex, r.renumbered(&before)); !fits {
		return false, err
	}
	if r.pixel.program != nil {
		if fits, err := r.rebind(&r.pixel, &r.Pixel, 0); !fits {
			return false, err
		}
	}
	if err := r.textures.Prepare(&r.guest.images); err != nil {
		return false, metadata.Placed(err, r.Origin)
	}
	if r.last != r.situation() {
		return false, nil
	}
	return true, r.recordShaded()
}

func differences(a, b []uint32) (changed opt.Inputs) {
	for i := range a {
		if a[i] != b[i] {
			changed |= 1 << i
		}
	}
	return changed
}

// rebind gives a launch other user data, and acquires what it may read because of those.
func (r *drawRun) rebind(l *launch, d *work.Dispatch, changed opt.Inputs) (fits bool, err error) {
	changed |= differences(l.UserData[:], d.UserData[:])
	if changed == 0 {
		return true, nil
	} else if !l.Module.Lifted.JumpsAlike(d, &r.guest) {
		return false, nil
	}
	l.UserData = d.UserData
	fits, err = r.programs.cache.Rebind(&l.Binding, changed, &l.UserData, &r.guest)
	if !fits || l.stores() || r.loose(l, &r.written) {
		return false, err
	}
	if l.Module.ImageBuiltins { // if this clears anything, the draw starts afresh
		if err := r.eliminateFastClears(l.Module, &l.Dispatch); err != nil {
			return false, err
		}
	}
	err = r.acquireAll(l, &r.written)
	return err == nil, err
}

func (r *drawRun) renumbered(before *stage.DrawParams) opt.Inputs {
	return differences(stage.Words(before), stage.Words(&r.guest.draw)) << opt.DrawParams
}

// renumber passes the vertex stage those of the draw's numbers that were not known
// when it was bound. No guard and no access depends on them.
func (r *drawRun) renumber(before *stage.DrawParams) error {
	l := &r.vertex
	r.kept.numbers = r.guest.draw
	fits, err := r.programs.cache.Rebind(&compiler.Binding{Module: l.Module, Params: l.Params}, r.renumbered(before), &l.UserData, &r.guest)
	if !fits && err == nil {
		return fmt.Errorf("internal error: %s does not fit the numbers of its draw", l.Program.Label())
	}
	return err
}

// keptVertex is what the vertex stage was last bound to. The zero value matches no draw.
type keptVertex struct {
	program *program
	variant vertexVariant
	state   work.State
	numbers stage.DrawParams
	version uint64
}

// bindOrKeepVertex spares most of the preamble of a vertex program that serves the next material too.
func (r *drawRun) bindOrKeepVertex(v vertexVariant) error {
	const mostReads = 32 // those of earlier draws are not told from the ones that still hold
	l, kept := &r.vertex, &r.kept
	if kept.program != nil && kept.version == r.tracker.Version && l.Program.Entry == r.Vertex.Program.Entry && kept.variant == v &&
		kept.state == r.Vertex.State && !l.narrowed && !l.stores() && len(l.Reads) < mostReads && l.Module.Lifted.JumpsAlike(&r.Vertex, &r.guest) {
		changed := differences(l.UserData[:], r.Vertex.UserData[:]) | r.renumbered(&kept.numbers)
		l.UserData, l.Origin, kept.numbers = r.Vertex.UserData, r.Vertex.Origin, r.guest.draw
		more := compiler.Binding{Module: l.Module, Params: l.Params, Accesses: abi.Accesses{Reads: l.Reads[len(l.Reads):]}}
		if fits, _ := r.programs.cache.Rebind(&more, changed, &l.UserData, &r.guest); fits && len(more.Writes)+len(more.MaybeDirty) == 0 {
			l.program, l.Reads = kept.program, append(l.Reads, more.Reads...)
			return nil
		}
	}
	kept.program, l.Dispatch = nil, r.Vertex
	l.State.Group[0] = v.Lanes
	version := r.tracker.Version
	err := r.bind(l, v)
	if err == nil && !l.program.hasImages {
		*kept = keptVertex{l.program, v, r.Vertex.State, r.guest.draw, version}
	}
	return err
}
