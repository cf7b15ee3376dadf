package vulkan

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

const (
	counts  = "s_bfe_u32 s4, s2, 0x9000c\ns_bfe_u32 s5, s2, 0x90016\n" // of vertices and of primitives
	request = "s_lshl_b32 s6, s5, 12\ns_or_b32 m0, s4, s6\ns_sendmsg sendmsg(MSG_GS_ALLOC_REQ)\n"
	// exporting passes on the wave's primitives and vertices.
	exporting = `v_mbcnt_lo_u32_b32 v30, -1, 0
		v_mbcnt_hi_u32_b32 v30, -1, v30
		s_bfe_u32 s7, s3, 0x80008
		v_cmpx_gt_u32 s7, v30
		exp prim v0, off, off, off done
		s_mov_b64 exec, -1
		s_and_b32 s7, s3, 0xff
		v_cmpx_gt_u32 s7, v30
		v_mov_b32 v0, v5
		v_mov_b32 v3, v8`
)

func (s *scene) passthrough(source string) {
	s.Vertex.State.Stage, s.Vertex.State.Passthrough = work.Primitive, true
	s.program(&s.Vertex, source)
}

// expectStop draws on both sides, each of which must stop in one way.
func (s *scene) expectStop(kind any, want string) {
	s.Helper()
	for _, side := range s.sides {
		if err := cmp.Or(side.Record(s.Context(), &s.Draw), side.Finish()); !errors.As(err, kind) || !strings.Contains(err.Error(), want) {
			s.Errorf("%T gave %v, want a %T that says %q", side.Backend, err, kind, want)
		}
	}
}

func TestDrawBadAllocations(t *testing.T) {
	all := scenes{}
	for name, c := range map[string]struct {
		source string
		kind   any
		want   string
	}{
		"none":                   {"", new(*stop.Hang), "without sending GS_ALLOC_REQ"},
		"only for a full wave":   {counts + "s_cmp_lt_u32 s5, 64\ns_cbranch_scc1 past\n" + request + "past: ", new(*stop.Hang), "without sending GS_ALLOC_REQ"},
		"two":                    {counts + request + request, new(*stop.Hang), "more than once"},
		"more than the lanes":    {counts + "s_mov_b32 s4, 65\n" + request, new(*stop.Hang), "asks for 65 vertices"},
		"a vertex too few":       {counts + "s_sub_u32 s4, s4, 1\n" + request, new(*stop.Fault), "has vertex 5"},
		"a vertex per primitive": {counts + "s_mov_b32 s4, s5\n" + request, new(*stop.Fault), "which GS_ALLOC_REQ did not ask for"},
		"no vertices":            {counts + "s_mov_b32 s4, 0\n" + request, new(*stop.Fault), "which GS_ALLOC_REQ did not ask for"},
	} {
		all[name] = func(s *scene) {
			s.Counted, s.Raster.Front.Culled, s.Raster.Back.Culled, s.Assembly.Count = false, true, true, 6
			s.Vertex.State.Group[0] = 128
			s.passthrough(c.source + exporting)
			for route := range backend.CPUAssembly + 1 {
				s.from(route)
				s.expectStop(c.kind, c.want)
			}
		}
	}
	againstTheCPU(t, all)
}

func TestDrawGroupsOfNGG(t *testing.T) {
	againstTheCPU(t, scenes{
		"waves with nothing to do are not launched": func(s *scene) {
			s.Vertex.State.Group[0] = 192
			s.passthrough(counts + request + exporting + passingOn)
			s.onEveryRoute(s.triangles)
		},
		"its counts are data": func(s *scene) {
			s.passthrough(counts + request + exporting + strings.Replace(passingOn, "exp param0", "v_cvt_f32_u32 v16, s4\nv_cvt_f32_u32 v17, s5\nexp param0", 1))
			s.draw(s.corner(0, 0), s.corner(40, 3), s.corner(5, 25))
		},
		"its EXEC is data": func(s *scene) {
			s.passthrough(counts + request + exporting + strings.Replace(passingOn, "exp param0", "v_and_b32 v16, exec_lo, v0\nv_cvt_f32_u32 v16, v16\nexp param0", 1))
			s.draw(s.corner(0, 0), s.corner(40, 3), s.corner(5, 25))
		},
		"a vertex of another wave": func(s *scene) {
			s.Vertex.State.Group[0], s.Assembly.GroupVertices = 128, 128
			first := "s_bfe_u32 s7, s3, 0x40018\ns_cmp_lg_u32 s7, 0\ns_cbranch_scc1 past\n"
			s.passthrough(counts + first + request + "past: " + exporting + passingOn)
			s.from(backend.CPUAssembly)
			s.draw(s.scatter(90)...)
			s.compare()
			s.Raster.Front.Culled, s.Raster.Back.Culled = true, true
			s.passthrough(counts + "s_sub_u32 s4, s4, 1\n" + first + request + "past: " + exporting)
			s.expectStop(new(*stop.Fault), fmt.Sprint("has vertex ", 89))
			s.passthrough(counts + request + exporting)
			s.expectStop(new(*stop.Hang), "more than once")
		},
	})
}
