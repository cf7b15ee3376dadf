package vulkan

import (
	"fmt"
	"math"
	"testing"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// exportingHalves packs the four floats that resultsAt has for the pixel.
var exportingHalves = fmt.Sprintf(`
	s_mov_b64 s[0:1], %#x
	v_cvt_u32_f32 v2, v2
	v_cvt_u32_f32 v3, v3
	v_mad_u32_u24 v2, v3, %d, v2
	v_lshlrev_b32 v2, 4, v2
	global_load_dwordx4 v[8:11], v2, s[0:1]
	v_cvt_pkrtz_f16_f32 v8, v8, v9
	v_cvt_pkrtz_f16_f32 v9, v10, v11
	exp mrt0 v8, v8, v9, v9 done compr vm`, uint64(resultsAt), sceneWidth)

// A colour that is not blended must have the guest's very bits.
func TestDrawHalfExports(t *testing.T) {
	all := scenes{}
	for name, c := range map[string]struct {
		format     uint32
		showsNoNaN bool
	}{"unorm8": {formatRGBA8, true}, "snorm8": {57, false}, "unorm10": {50, true}, "unorm16": {65, false}, "f16": {71, false}, "f32": {formatRGBA32Float, false}} {
		all[name] = func(s *scene) {
			edges := []float32{0, 0.5, 1, 0x1p-149, 0x1p-24, 0x1.fffp-25, 0x1.fffp-15, 65504, 65520, math.MaxFloat32, float32(math.Inf(1))}
			if c.showsNoNaN {
				edges = append(edges, math.Float32frombits(0x7f80_0001), math.Float32frombits(0x7fc0_0000))
			}
			colors := make([]uint32, 4*sceneWidth*sceneHeight)
			for i := range colors {
				x := [...]float32{edges[s.random.IntN(len(edges))], s.random.Float32(), float32(math.Exp2(s.random.Float64()*48 - 28))}[i%3]
				colors[i] = math.Float32bits(x) | s.random.Uint32N(4)/3<<31
			}
			s.write(resultsAt, bytesOf(colors))
			s.Pixel.State.Colors[0] = work.ExportHalves
			s.inputs(work.HasPerspectiveCenter | work.HasX | work.HasY)
			s.program(&s.Pixel, exportingHalves)
			s.color(0, c.format, selectsRGBA)
			s.draw(s.corner(0, 0), s.corner(80, 0), s.corner(0, 50))
			s.must(s.device.Finish())
			s.must(s.device.Read(s.Context(), memory.All, backend.ForCaller))
			for i, got := range s.sides[0].bytes {
				if want := s.sides[1].bytes[i]; got != want {
					s.Fatalf("the byte at %v is %#x, want %#x", codeAt+memory.Address(i), got, want)
				}
			}
		}
	}
	againstTheCPU(t, all)
}
