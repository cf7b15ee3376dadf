package vulkan

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/internal/work"
)

// An opaque colour covers an infinity and a NaN with SIMPLE_FLOAT, and otherwise gives a NaN.
func TestBlendingOverFloatsThatAreNotFinite(t *testing.T) {
	testenv.OnEachDriver(t, func(t *testing.T) {
		s := newScene(t, backend.Options{})
		for _, keepsNaNs := range []bool{false, true} {
			s.start(t, 1)
			c, over := &s.Colors[0], work.Blend{Source: work.SourceAlpha, Destination: work.SourceAlpha + work.OneMinus}
			c.Blended, c.Color, c.Alpha, c.KeepsNaNs = true, over, over, keepsNaNs
			all := bytesOfSurface(&c.Surface)
			before := bytesOf(slices.Repeat([]uint32{0x7f80_0000, 0x7fc0_0000}, int(all.Size/8)))
			s.write(all.Start, before)
			s.write(verticesAt, bytesOf([]sceneVertex{s.corner(0, 0), s.corner(9, 0), s.corner(0, 9)}))
			s.program(&s.Pixel, "v_mov_b32 v8, 2.0\nv_mov_b32 v9, 2.0\nv_mov_b32 v10, 2.0\nv_mov_b32 v11, 1.0"+exportV8)
			s.Assembly.Count = 3

			err := s.device.Record(s.Context(), &s.Draw)
			s.must(s.device.Read(s.Context(), all, backend.ForCaller))
			after := s.sides[0].bytes[all.Start-codeAt:][:all.Size]
			if _, refused := errors.AsType[*stop.Refusal](err); refused && strings.Contains(err.Error(), "blend factors") {
				if !slices.Equal(after, before) {
					t.Errorf("the refused draw changed its target")
				}
				continue
			}
			s.must(err)
			got := make([]float32, 4)
			copy(bytesOf(got), after)
			if isNaN := math.IsNaN(float64(got[0])); keepsNaNs != isNaN || !keepsNaNs && !slices.Equal(got, []float32{2, 2, 2, 1}) {
				t.Errorf("keeping NaNs %v: got %v", keepsNaNs, got)
			}
		}
	})
}

func TestAFaultInAHelperLaneAlone(t *testing.T) {
	testenv.OnEachDriver(t, func(t *testing.T) {
		s := newScene(t, backend.Options{})
		s.inputs(work.HasPerspectiveCenter | work.HasPixel)
		s.program(&s.Pixel, fmt.Sprintf(`
			s_mov_b64 s[2:3], exec
			s_wqm_b64 exec, exec
			s_mov_b64 s[0:1], %#x
			v_and_b32 v3, 1, v2
			v_lshlrev_b32 v3, 28, v3
			global_load_dword v8, v3, s[0:1]
			s_waitcnt vmcnt(0)
			v_mov_b32 v8, v8 quad_perm:[1,1,1,1]
			s_mov_b64 exec, s[2:3]`, uint64(resultsAt))+exportV8)
		s.write(verticesAt, bytesOf([]sceneVertex{s.corner(0, 0), s.corner(1.5, 0), s.corner(0, 1.5)})) // only pixel (0, 0)
		s.Assembly.Count = 3
		for _, side := range s.sides {
			err := errors.Join(side.Record(s.Context(), &s.Draw), side.Finish())
			if fault, ok := errors.AsType[*stop.Fault](err); !ok || fault.Address != uint64(resultsAt)+1<<28 {
				t.Errorf("%T: got %v", side.Backend, err)
			}
		}
	})
}
