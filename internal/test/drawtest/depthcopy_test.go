package drawtest

import (
	"fmt"
	"image"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/pm4"
)

const (
	// Depths and stencils are read at the first two, and written at the others.
	planes, planeBytes = 0x100_0000, 0x10_0000

	forceDepth   = " FORCE_Z_VALID=1 FORCE_Z_DIRTY=1"
	forceStencil = " FORCE_STENCIL_VALID=1 FORCE_STENCIL_DIRTY=1"
)

// copyCase is a target, the triangle that is drawn, and the texels that should be copied.
type copyCase struct {
	texture.Target
	format, xor uint32 // DB_Z_INFO's, and the pipe-bank XOR of the copy
	force       string
	triangle    []vertex
	tiles       []image.Rectangle
}

// bindApart gives every word of the planes its own value, which for a depth is a NaN.
func (r *rig) bindApart(c *copyCase) (before []uint32) {
	r.must(r.gpu.Map(planes, make([]byte, 4*planeBytes)))
	for i := range uint32(planeBytes) {
		before = append(before, 0x7f80_0001+i*7)
	}
	r.write(planes, before)
	r.set("PA_CL_GB_VERT_CLIP_ADJ", floats(64, 64, 64, 64)...)
	r.set("DB_Z_READ_BASE", planes>>8, (planes+planeBytes)>>8, (planes+2*planeBytes)>>8+c.xor, (planes+3*planeBytes)>>8+c.xor)
	r.state(fmt.Sprintf(`DB_Z_INFO FORMAT=%d SW_MODE=24 NUM_SAMPLES=%d MAXMIP=%d; DB_STENCIL_INFO FORMAT=1 SW_MODE=24 TILE_STENCIL_DISABLE=1
		DB_DEPTH_SIZE_XY X_MAX=%d Y_MAX=%d; DB_DEPTH_VIEW MIPID=%d SLICE_START=%d SLICE_MAX=%d; DB_RENDER_OVERRIDE %s; CB_COLOR_CONTROL`,
		c.format, c.SampleBits, c.MaxLevel, c.Width-1, c.Height-1, c.Level, c.First, c.Last, c.force))
	if c.SampleBits == 2 {
		r.state("PA_SC_AA_CONFIG MSAA_NUM_SAMPLES=2; PA_SC_MODE_CNTL_0 MSAA_ENABLE=1")
		for _, pixel := range []string{"X0Y0", "X1Y0", "X0Y1", "X1Y1"} {
			r.set("PA_SC_AA_SAMPLE_LOCS_PIXEL_"+pixel+"_0", 0x622a_e6ae)
		}
	}
	return before
}

// copied returns a plane's words with the case's texels copied into them, byte by byte.
func (r *rig) copied(c *copyCase, format uint32, from, to []uint32) []uint32 {
	config, _ := texture.ConfigOf(r.guest)
	t := c.Target
	t.Format, t.SwizzleMode = format, 24
	source := texture.NewPlane(config, t.Descriptor())
	t.Address = uint64(c.xor) << 8
	target := texture.NewPlane(config, t.Descriptor())
	for _, area := range c.tiles {
		for i := range area.Dx() * area.Dy() << c.SampleBits {
			x, y, sample := area.Min.X+i%area.Dx(), area.Min.Y+i/area.Dx()%area.Dy(), uint32(i/area.Dx()/area.Dy())
			for b := range uint32(source.ElementBytes()) {
				s, d := source.Offset(source.Sheet(0, sample), x, y)+b, target.Offset(target.Sheet(0, sample), x, y)+b
				to[d/4] = to[d/4]&^(255<<(d%4*8)) | from[s/4]>>(s%4*8)&255<<(d%4*8)
			}
		}
	}
	return to
}

func TestDepthCopies(t *testing.T) {
	huge, small := []vertex{at(0, 0, 0), at(250, 0, 0), at(0, 250, 0)}, []vertex{at(9, 1, 0), at(21, 1, 0), at(9, 13, 0)}
	ofSmall := []image.Rectangle{image.Rect(8, 0, 24, 8), image.Rect(8, 8, 16, 16)}
	all, target := cases{}, texture.Target{Width: 136, Height: 40}
	for name, c := range map[string]copyCase{
		"both planes":       {texture.Target{Width: 136, Height: 40}, 3, 0, forceDepth + forceStencil, huge, []image.Rectangle{image.Rect(0, 0, 136, 40)}},
		"some tiles":        {target, 3, 5, forceDepth, small, ofSmall},
		"stencils":          {target, 3, 0, forceStencil, small, ofSmall},
		"samples":           {texture.Target{Width: 24, Height: 16, SampleBits: 2}, 3, 0, forceDepth + forceStencil, small, ofSmall},
		"a level and layer": {texture.Target{Width: 64, Height: 64, Level: 1, MaxLevel: 2, First: 1, Last: 2}, 1, 3, forceDepth, small, ofSmall},
	} {
		all[name] = func(r *rig) {
			before := r.bindApart(&c)
			r.draw(c.triangle...)
			plane := func(i int) []uint32 { return before[i*planeBytes/4:][:planeBytes/4] }
			if c.force != forceStencil {
				r.copied(&c, map[uint32]uint32{1: 7, 3: 22}[c.format], plane(0), plane(2))
			}
			if c.force != forceDepth {
				r.copied(&c, 5, plane(1), plane(3))
			}
			for i, got := range r.read(planes, len(before)) {
				if got != before[i] {
					r.Fatalf("plane %d holds %#x at %#x, want %#x", 4*i/planeBytes, got, 4*i%planeBytes, before[i])
				}
			}
		}
	}
	all["a pending clear"] = func(r *rig) {
		r.bindApart(&copyCase{Target: target, format: 3, force: forceDepth})
		r.state(fmt.Sprintf("DB_Z_INFO FORMAT=3 SW_MODE=24 TILE_SURFACE_ENABLE=1; DB_HTILE_DATA_BASE =%d; DB_HTILE_SURFACE PIPE_ALIGNED=1; DB_DEPTH_CLEAR =0x3f000000", metadataAt>>8))
		r.vertices(huge)
		r.write(results, []uint32{3, 1, 0, 0})
		r.packet(pm4.SetBase, 1, results, 0)
		r.packet(pm4.DrawIndirect, 0, 0, 0, 2)
		r.must(r.submit())
		r.expect(planes+2*planeBytes, floats(0.5, 0.5)...)
	}
	all["the guest's memory at the coverage target"] = func(r *rig) {
		at, words := work.CoverageTarget, floats(1, 2, 3, 4)
		r.must(r.gpu.Map(at, make([]byte, 4*planeBytes)))
		r.write(at, words)
		r.bindApart(&copyCase{Target: target, format: 3, force: forceDepth})
		stops[*wavelift.Refusal]("CB_COLOR_CONTROL", "which the guest has mapped")(r)
		r.expect(at, words...)
	}
	for state, want := range map[string]string{
		"DB_RENDER_OVERRIDE FORCE_Z_DIRTY=1":              "not FORCE_Z_VALID",
		"DB_DEPTH_CONTROL STENCIL_ENABLE=1 STENCILFUNC=1": "a stencil test, and a copy",
		"DB_Z_WRITE_BASE =0x10100":                        "overlap",
	} {
		all[state] = func(r *rig) {
			r.bindApart(&copyCase{Target: target, format: 3, force: forceDepth})
			stops[*wavelift.Refusal](state, want)(r)
		}
	}
	onEachBackend(t, all)
}
