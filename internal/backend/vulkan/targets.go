package vulkan

import (
	"fmt"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/backend/vulkan/pipelines"
	"github.com/wavelift/wavelift/internal/backend/vulkan/textures"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// drawnTo is what the texture cache last heard of a draw. The zero value is nothing.
type drawnTo struct {
	plan          *pipelines.Plan
	gpu           *profile.Profile
	version, pass uint64
}

// drawsAsBefore reports whether the draw has the targets of that one, and has nothing to add.
func (r *drawRun) drawsAsBefore() bool {
	d := &r.drawn
	return d.plan != nil && d.version == r.tracker.Version && d.pass == r.sched.PassNumber() && d.gpu == r.Vertex.State.GPU && r.plan.DrawsLike(d.plan)
}

func (r *drawRun) findTargets() error {
	r.targets, r.written, r.resolved, r.drawn = textures.Targets{}, textures.Targets{}, textures.Target{}, drawnTo{}
	config, err := texture.ConfigOf(r.Vertex.State.GPU)
	if err != nil || !r.rasterises {
		return err
	}
	for i, a := range r.plan.Attachments {
		if r.targets.Colors[i], err = r.textures.Color(config, &r.Colors[a.Index].Surface, a.Format); err != nil {
			return err
		}
	}
	r.written = r.targets
	if t := &r.Tests; t.Depth.Exists() || t.Stencil.Exists() {
		r.targets.Depth, err = r.textures.Depth(config, &t.Depth, &t.Stencil)
		if r.writesDepth() || r.plan.WritesStencil {
			r.written.Depth = r.targets.Depth
		}
	}
	if r.Resolve && err == nil {
		r.resolved, err = r.textures.Color(config, &r.Colors[0].Surface, r.plan.Source)
	}
	if err == nil {
		err = r.checkTargets(config)
	}
	if err == nil {
		r.written.Claim(r.space)
	}
	return err
}

// checkTargets is checkTarget for all that the draw may change.
func (r *drawRun) checkTargets(config texture.Config) (err error) {
	check := func(s *work.Surface, written bool) {
		if written && err == nil {
			err = r.checkTarget(surfaceBytes(config, s))
		}
	}
	for _, a := range r.plan.Attachments {
		check(&r.Colors[a.Index].Surface, true)
	}
	check(&r.Tests.Depth, r.writesDepth())
	check(&r.Tests.Stencil, r.plan.WritesStencil)
	return err
}

// checkTarget leaves read-only bytes to the CPU, which can tell whether a pixel is stored there.
func (b *Backend) checkTarget(bytes memory.Range) error {
	if b.space.CheckWritable(bytes) != nil {
		return fmt.Errorf("a target whose %d bytes at %v are not all writable", bytes.Size, bytes.Start)
	}
	return nil
}

func (r *drawRun) prepareDepths() error {
	if !r.rasterises || !r.Tests.Depth.Exists() {
		return nil
	}
	what, err := r.textures.PrepareDepths(&r.targets.Depth, r.Draw, &r.guest)
	if what != "" {
		return r.unsupported(r.Origin, what)
	}
	return err
}

func (r *drawRun) writesDepth() bool { return r.Tests.WritesDepth && r.Tests.Depth.Exists() }

func (r *drawRun) noteDrawn() {
	for i := range r.plan.Attachments {
		r.textures.Drawn(&r.targets.Colors[i], stage.ColorPlane, r.plan.Area, &r.targets)
	}
	if r.writesDepth() {
		r.textures.Drawn(&r.targets.Depth, stage.DepthPlane, r.plan.Area, &r.targets)
	}
	if r.plan.WritesStencil {
		r.textures.Drawn(&r.targets.Depth, stage.StencilPlane, r.plan.Area, &r.targets)
	}
	r.drawn = drawnTo{r.plan, r.Vertex.State.GPU, r.tracker.Version, r.sched.PassNumber()}
}
