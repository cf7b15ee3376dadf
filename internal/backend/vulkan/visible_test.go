package vulkan

import (
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// kernel is one wave, with the results' address in s[0:1] and its lane in v0.
func (s *scene) kernel(source string) *work.Dispatch {
	d := &work.Dispatch{State: s.Vertex.State, Groups: [3]uint32{1, 1, 1}}
	d.State.Graphics, d.State.ThreadIDs = work.Graphics{}, 1
	s.program(d, fmt.Sprintf("s_mov_b64 s[0:1], %#x\n", uint64(resultsAt))+source)
	return d
}

func (s *scene) dispatch(d *work.Dispatch) {
	s.Helper()
	for i := range s.sides {
		s.must(s.sides[i].Record(s.Context(), d))
	}
}

func (s *scene) fill(of work.Surface, layer uint32, element ...uint32) {
	f := work.Clear{GPU: profile.GFX1030, Surface: of, Layer: layer, Area: of.Bounds()}
	copy(f.Element[:], element)
	for i := range s.sides {
		s.must(s.sides[i].Record(s.Context(), &f))
	}
}

// paint covers some of the target, from its corner, with a colour that both sides give exactly.
func (s *scene) paint(size, red float32) {
	s.Helper()
	s.program(&s.Pixel, fmt.Sprintf("v_mov_b32 v8, %#x\nv_mov_b32 v9, 0.5\nv_mov_b32 v10, 0\nv_mov_b32 v11, 1.0", math.Float32bits(red))+exportV8)
	s.draw(s.corner(0, 0), s.corner(size, 0), s.corner(0, size))
}

func bytesOfSurface(of *work.Surface) memory.Range {
	v := texture.ViewOf(sceneConfig, of.Image)
	return memory.Range{Start: memory.Address(v.Start), Size: v.Size}
}

// expectDirty checks whether a surface's latest texels are only in its image.
func (s *scene) expectDirty(of work.Surface, want bool) {
	s.Helper()
	got := s.device.textures.Hides(bytesOfSurface(&of), nil)
	if got != want {
		s.Errorf("the surface is only in its image: %v, want %v", got, want)
	}
}

// scatteredStores returns a kernel that stores to the first surface through
// pointers. They lie in another mapping, so the fast path misses, and only a dirty bit tells.
func (s *scene) scatteredStores() *work.Dispatch {
	const pointersAt = 2 * sceneEnd
	pointers := make([]memory.Address, 64)
	for i, n := range s.random.Perm(256)[:64] {
		pointers[i] = surfacesAt + memory.Address(4*n)
	}
	for i := range s.sides {
		space := &s.sides[i].space
		_, err := space.Map(pointersAt, bytesOf(slices.Clone(pointers)))
		s.must(err)
		s.Cleanup(func() { s.must(space.Unmap(pointersAt)) })
	}
	return s.kernel(fmt.Sprintf(`s_mov_b64 s[0:1], %#x
		v_lshlrev_b32 v1, 3, v0
		global_load_dwordx2 v[2:3], v1, s[0:1]
		v_cvt_f32_u32 v0, v0
		global_store_dword v[2:3], v0, off`, uint64(pointersAt)))
}

// A draw that covers all but a corner follows each store, so that a stale image
// would be written back over it.
func TestStoresIntoABoundTarget(t *testing.T) {
	between := func(store func(s *scene) *work.Dispatch, then func(s *scene)) func(s *scene) {
		return func(s *scene) {
			d := store(s)
			s.paint(100, 0.25)
			s.dispatch(d)
			then(s)
			s.Raster.Viewports[0].Offset[0] += 30
			s.again()
		}
	}
	bounded := func(s *scene) *work.Dispatch {
		return s.kernel(fmt.Sprintf("s_mov_b64 s[0:1], %#x\nv_lshlrev_b32 v1, 4, v0\nglobal_store_dword v1, v1, s[0:1]", uint64(surfacesAt)))
	}
	againstTheCPU(t, scenes{
		"within a bound": between(bounded, func(*scene) {}),
		"with its mark unread": between((*scene).scatteredStores, func(s *scene) {
			s.device.Invalidate(memory.Between(codeAt, verticesAt)) // or reading the draw's code would fetch the dirty bits
		}),
		"after its mark was read": between((*scene).scatteredStores, func(s *scene) { s.must(s.device.buffers.FindDirtyPages()) }),
	})
}

func TestTargetsAreWrittenBackOnlyWithinAccessRanges(t *testing.T) {
	const keep = "\nv_lshlrev_b32 v1, 2, v0\nglobal_store_dword v1, v2, s[0:1]"
	first := uint64(surfacesAt)
	all := scenes{
		"by a draw some time after the fence": func(s *scene) {
			s.program(&s.Vertex, "v_and_b32 v0, 15, v0\nv_mov_b32 v3, 0"+passingOn)
			s.paint(100, 0.25)
			drawn := s.Colors[0].Surface
			s.color(0, formatRGBA32Float, selectsRGBA)
			s.paint(9, 0.75)
			s.expectDirty(drawn, true)
			s.program(&s.Pixel, fmt.Sprintf("s_mov_b64 s[0:1], %#x\nv_mov_b32 v3, 0\nglobal_load_dwordx4 v[8:11], v3, s[0:1]", first)+exportV8)
			s.Fenced = false
			s.again()
		},
		"as indices": func(s *scene) {
			s.write(verticesAt, bytesOf(s.triangles()))
			s.program(&s.Pixel, "v_mov_b32 v8, 0\nv_mov_b32 v9, 1\nv_mov_b32 v10, 2\nv_mov_b32 v11, 3"+exportV8)
			indices := s.color(0, 75, selectsRGBA).Surface
			s.Colors[0] = work.ColorTarget{Surface: indices, Mask: 15, Logic: work.LogicCopy}
			s.draw(s.corner(0, 0), s.corner(99, 0), s.corner(0, 99))
			s.color(0, formatRGBA32Float, selectsRGBA)
			s.program(&s.Pixel, shading)
			a := &s.Assembly
			a.Indices, a.IndexBytes, a.IndexCount = memory.Address(indices.Image[0])<<8, 4, 3
			s.again()
			s.expectVertexShader(true)
		},
	}
	for name, c := range map[string]struct {
		source  string
		reaches bool
	}{
		"no load":           {"v_mov_b32 v2, 7", false},
		"up to the target":  {fmt.Sprintf("s_mov_b64 s[2:3], %#x\nv_lshlrev_b32 v1, 2, v0\nglobal_load_dword v2, v1, s[2:3]", first-256), false},
		"a dword into it":   {fmt.Sprintf("s_mov_b64 s[2:3], %#x\nv_lshlrev_b32 v1, 2, v0\nglobal_load_dword v2, v1, s[2:3]", first-252), true},
		"by a loaded index": {fmt.Sprintf("v_mov_b32 v1, 0\nglobal_load_dword v1, v1, s[0:1]\ns_mov_b64 s[2:3], %#x\nglobal_load_dword v2, v1, s[2:3] offset:8", first-8), true},
	} {
		all[name] = func(s *scene) {
			d := s.kernel(c.source + keep)
			s.paint(100, 0.25)
			s.dispatch(d)
			s.expectDirty(s.Colors[0].Surface, !c.reaches)
		}
	}
	againstTheCPU(t, all)
}

func TestWholeFillsStayOnTheImage(t *testing.T) {
	all := scenes{
		"one layer of two": func(s *scene) {
			s.Colors[0].Surface = s.surface(texture.Target{Format: formatRGBA8, Selects: selectsRGBA, SwizzleMode: tiledColor, Last: 1})
			s.paint(9, 0.25)
			s.fill(s.Colors[0].Surface, 1, 0x11223344)
			s.expectDirty(s.Colors[0].Surface, true)
		},
		"under another view of its bytes": func(s *scene) {
			first := s.color(0, formatRGBA8, selectsRGBA).Surface
			s.paint(9, 0.25)
			s.Colors[0].Image[3] ^= selectsRGBA ^ 0xf2e
			s.paint(20, 0.75)
			s.fill(first, 0, 0x11223344)
			s.paint(5, 1)
		},
		"depths and stencils": func(s *scene) {
			keep := work.StencilTest{Test: work.Always}
			s.depth(formatR32Float, work.Less)
			s.stencil(keep, keep)
			s.draw(s.triangles()...)
			s.fill(s.Tests.Depth, 0, math.Float32bits(0.7))
			s.expectDirty(s.Tests.Depth, true)
			s.fill(s.Tests.Stencil, 0, 0xa5)
			s.draw(s.triangles()...)
		},
		"16-bit depths": func(s *scene) {
			s.depth(formatR16Unorm, work.Always)
			s.paint(9, 0.25)
			for _, depth := range []uint32{1, 0x7fff, 0x8000, 0xfffe, 0xffff} {
				s.fill(s.Tests.Depth, 0, depth)
				s.expectDirty(s.Tests.Depth, true)
				s.expectSameBytes(s.Tests.Depth)
			}
		},
	}
	for _, f := range [][2]uint32{{1, 4 << 9}, {formatRGBA8, 0x977}, {36, 0x3ac}, {133, 0x3ac}, {71, 0xf2e}, {formatRGBA32Float, 0x977}} {
		for _, mode := range []uint32{0, tiledColor} {
			all[fmt.Sprintf("format %d in swizzle mode %d", f[0], mode)] = func(s *scene) {
				s.Colors[0].Surface = s.surface(texture.Target{Format: f[0], Selects: f[1], SwizzleMode: mode})
				s.paint(9, 0.25)
				s.fill(s.Colors[0].Surface, 0, 0x11223344, 0x25364758, 0x3f000001, 0x3e000002)
				s.expectDirty(s.Colors[0].Surface, true)
				s.expectSameBytes(s.Colors[0].Surface)
			}
		}
	}
	againstTheCPU(t, all)
}

func (s *scene) expectSameBytes(of work.Surface) {
	s.Helper()
	bytes := bytesOfSurface(&of)
	s.must(s.device.Read(s.Context(), bytes, backend.ForCaller))
	if at := bytes.Start - codeAt; !slices.Equal(s.sides[0].bytes[at:][:bytes.Size], s.sides[1].bytes[at:][:bytes.Size]) {
		s.Error("the surface's bytes differ from the CPU's")
	}
}

func TestLinearTargets(t *testing.T) {
	all := scenes{}
	for _, f := range [][2]uint32{{1, selectsRed}, {formatRGBA8, selectsRGBA}, {formatRGBA8, 0xf2e}, {formatRGBA32Float, selectsRGBA}} {
		all[fmt.Sprintf("format %d as %#x", f[0], f[1])] = func(s *scene) {
			s.Colors[0].Surface = s.surface(texture.Target{Format: f[0], Selects: f[1], First: 1, Last: 2})
			s.Raster.Viewports[0].Scissor = image.Rect(3, 2, 30, 19)
			s.draw(s.triangles()...)
		}
	}
	againstTheCPU(t, all)
}

// The image has three levels in two layers, each with one block of DCC, the smallest first.
func TestAClearIsNotMissedInAnImageChosenAtRunTime(t *testing.T) {
	const dccAt, blockBytes, levels = indicesAt, 4096, 3
	all := scenes{}
	for block := range 2 * levels {
		all[fmt.Sprint("block ", block)] = func(s *scene) {
			s.Counted = false
			d := texture.Target{Address: uint64(surfacesAt), Format: formatRGBA8, Selects: selectsRGBA, SwizzleMode: tiledColor, Width: 512, Height: 512, Last: 1}.Descriptor()
			d[3], d[5] = d[3]&^0xff000|1<<16, d[5]&^0xf0|(levels-1)<<4 // the view leaves out the smallest level
			d[6], d[7] = 1<<21, uint32(dccAt>>16)
			dcc := slices.Repeat([]byte{0xff}, 2*levels*blockBytes)
			clear(dcc[block*blockBytes:][:blockBytes])
			s.write(dccAt, dcc)
			s.write(resultsAt+256, bytesOf(d[:]))
			load := s.kernel(`v_lshlrev_b32 v1, 2, v0
				global_load_dword v1, v1, s[0:1]
				v_readfirstlane_b32 s2, v1
				s_load_dwordx8 s[8:15], s[0:1], s2 offset:256
				v_mov_b32 v1, 0
				v_mov_b32 v2, 1
				v_mov_b32 v3, 1
				image_load_mip v4, v[0:3], s[8:15] dmask:1 dim:SQ_RSRC_IMG_2D_ARRAY`)
			err := errors.Join(s.device.Record(s.Context(), load), s.device.Finish())
			_, refused := errors.AsType[*stop.Refusal](err)
			if read := block == levels+1; read != (err != nil) || read && !(refused && strings.Contains(err.Error(), "chosen at run time")) {
				s.Errorf("the DCC is that of the texels: %v, and the dispatch gave %v", read, err)
			}
		}
	}
	againstTheCPU(t, all)
}
