package vulkan

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// A host image outlives the guest's, so it may hold a plane or a layer whose memory
// has become another target of the same draw.
func TestATargetInTheUnusedPartOfAnother(t *testing.T) {
	reuse := func(s *scene, unused, depth work.Surface) {
		s.surfaces = nil // all bytes are compared exactly
		earlier := s.Tests
		drawEarlier := func() {
			s.Colors[0], s.Tests, s.Shaded, s.Fenced = work.ColorTarget{}, earlier, false, true
			vertices := []sceneVertex{s.corner(0, 0), s.corner(99, 0), s.corner(0, 99)}
			for i := range vertices {
				vertices[i].position[2], vertices[i].place = 0.25, earlier.Depth.Layers-1
			}
			s.draw(vertices...)
		}
		drawEarlier()

		color := depth
		color.Image = texture.Target{Address: uint64(bytesOfSurface(&unused).Start), Format: formatRGBA8, Selects: selectsRGBA,
			SwizzleMode: tiledColor, Width: sceneWidth, Height: sceneHeight}.Descriptor()
		s.Colors[0], s.Tests, s.Shaded = work.ColorTarget{Surface: color, Mask: 15, Logic: work.LogicCopy}, work.Tests{Depth: depth, DepthTest: work.Always}, true
		s.paint(100, 0.25)
		s.paint(20, 0.75)
		detiles := s.device.Stats().Detiles
		s.again()
		if now := s.device.Stats().Detiles; now != detiles {
			s.Errorf("a further draw took %d detiles", now-detiles)
		}
		drawEarlier()
	}
	againstTheCPU(t, scenes{
		"its stencils": func(s *scene) {
			invert := work.StencilTest{Test: work.Always, Pass: work.Invert, WriteMask: 0x0f}
			s.depth(formatR32Float, work.Always)
			s.stencil(invert, invert)
			reuse(s, s.Tests.Stencil, s.Tests.Depth)
		},
		"its second layer": func(s *scene) {
			both := s.surface(texture.Target{Format: formatR16Unorm, Selects: selectsRed, SwizzleMode: tiledDepth, Last: 1})
			s.Tests, s.Raster.UsesLayer = work.Tests{Depth: both, DepthTest: work.Less, WritesDepth: true}, true
			first, second := both, both
			first.Image[4], first.Layers, second.Image[4], second.Layers = 0, 1, 1<<16|1, 1
			reuse(s, second, first)
		},
	})
}

// oddDepths gives the depth target some words by turns, and has its bytes compared exactly.
func (s *scene) oddDepths(words ...uint32) {
	all := bytesOfSurface(&s.Tests.Depth)
	s.write(all.Start, bytesOf(slices.Repeat(words, int(all.Size)))[:all.Size])
	s.surfaces = s.surfaces[:len(s.surfaces)-1]
}

func (s *scene) drawAtDepth(test work.Compare, size, depth float32) {
	s.Tests.DepthTest = test
	s.Raster.Viewports[0].Scale[2], s.Raster.Viewports[0].Offset[2] = 0, depth
	s.paint(size, depth)
}

func TestDepthsThatNoDrawCanLoad(t *testing.T) {
	const nan, otherNaN, half, minusTwo, infinity = 0xffff_ffff, 0x7f80_0123, 0x3f00_0000, 0xc000_0000, 0x7f80_0000
	againstTheCPU(t, scenes{
		"NaNs stay, and fail tests": func(s *scene) {
			if !s.device.device.Caps.UnrestrictedDepth {
				s.Skip("the device holds only depths from 0 to 1")
			}
			s.multisample()
			s.depth(formatR32Float, work.Less)
			s.oddDepths(nan, half, otherNaN, minusTwo, infinity, 1<<31|infinity, 1, 1<<31, half)
			s.drawAtDepth(work.Less|work.Equal, 30, 0.25)
			s.drawAtDepth(work.Greater, 20, 0.75)
			s.drawAtDepth(work.Less|work.Greater, 10, 0.5)
			s.drawAtDepth(work.Less, 40, 0.375)
		},
		"a device that holds only 0 to 1": func(s *scene) {
			caps := &s.device.device.Caps
			defer func(had bool) { caps.UnrestrictedDepth = had }(caps.UnrestrictedDepth)
			caps.UnrestrictedDepth = false
			s.depth(formatR32Float, work.Less)
			s.drawAtDepth(work.Less, 30, 0.25)
			s.oddDepths(half, half, minusTwo)
			if err := s.device.Record(s.Context(), &s.Draw); err == nil || !strings.Contains(err.Error(), "other floats than those from 0 to 1") {
				s.Errorf("got %v", err)
			}
			s.fill(s.Tests.Depth, 0, half)
			s.drawAtDepth(work.Less, 20, 0.125)
			s.expectSameBytes(s.Tests.Depth)
		},
	})
}

func TestAReadOnlyTargetIsLeftToTheCPU(t *testing.T) {
	s := newScene(t, backend.Options{})
	s.write(verticesAt, bytesOf(s.triangles()))
	s.Assembly.Count = 3
	s.sides[0].space.Find(codeAt).ReadOnly = true
	for _, c := range []work.Command{&s.Draw, &work.Clear{GPU: s.Vertex.State.GPU, Surface: s.Colors[0].Surface, Area: s.Colors[0].Surface.Bounds()}} {
		if err := s.device.Record(t.Context(), c); !errors.As(err, new(*stop.Refusal)) || !strings.Contains(err.Error(), "not all writable") {
			t.Errorf("a %T gives %v", c, err)
		}
	}
}
