package vulkan

import (
	"errors"
	"flag"
	"fmt"
	"image"
	"math"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

var sceneSeed = flag.Uint64("scene-seed", 1, "of the vertices and the noise that draws are tested with")

// A host cuts a triangle at a clip plane in single precision.
const clippedOutliers, clippedTolerance = 3, 0.01

// expectVertexShader checks whether the last draw ran as a host vertex shader.
func (s *scene) expectVertexShader(want bool) {
	s.Helper()
	if (s.route == backend.VertexShader) != want {
		s.Errorf("the draw's route was %v, and a vertex shader was wanted: %v", s.route, want)
	}
}

// shun keeps the vertex program from the routes before one.
func (s *scene) shun(first backend.Route) {
	s.device.draw.unfit[s.Vertex.Program.Entry] = unfit{vertex: first > backend.VertexShader, mesh: first > backend.MeshShader}
}

// eachRoute draws with a vertex shader, and then other vertices by each later route.
func (s *scene) eachRoute(vertices func() []sceneVertex) {
	s.Helper()
	for first := range backend.CPUAssembly {
		s.shun(first)
		s.draw(vertices()...)
		s.expectVertexShader(first == backend.VertexShader)
		s.compare()
	}
	s.shun(backend.VertexShader)
}

func (s *scene) triangles() []sceneVertex { return s.scatter(12) }

func (s *scene) shape(shape work.Shape, topology work.Topology) {
	s.Raster.Shape, s.Assembly.Topology = shape, topology
}

// ngg makes the vertex program a passthrough one, which may change its primitive in v0.
func (s *scene) ngg(change string) {
	s.Vertex.State.Stage, s.Vertex.State.Passthrough, s.Assembly.GroupVertices, s.Assembly.GroupPrimitives = work.Primitive, true, 32, 32
	s.program(&s.Vertex, `s_bfe_u32 s4, s2, 0x9000c
		s_bfe_u32 s5, s2, 0x90016
		s_lshl_b32 s6, s5, 12
		s_or_b32 m0, s4, s6
		s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)
		v_mbcnt_lo_u32_b32 v30, -1, 0
		v_mbcnt_hi_u32_b32 v30, -1, v30
		v_cmpx_gt_u32 s5, v30
		`+change+`
		exp prim v0, off, off, off done
		s_mov_b64 exec, -1
		v_cmpx_gt_u32 s4, v30
		v_mov_b32 v0, v5
		v_mov_b32 v3, v8`+passingOn)
}

func TestDrawAssembly(t *testing.T) {
	againstTheCPU(t, scenes{
		"list": func(s *scene) { s.eachRoute(s.triangles) },
		"flat strips and fans, with restart and culling": func(s *scene) {
			s.Attributes[0].Source, s.Raster.Back.Culled, s.Assembly.Restart, s.Assembly.RestartIndex = work.Flat, true, true, 0xffff
			s.indexed(2, 0, 1, 2, 3, 4, 0xffff, 5, 6, 7, 8, 0xffff, 9, 10, 11)
			for _, s.Assembly.Topology = range []work.Topology{work.TriangleStrip, work.TriangleFan} {
				s.eachRoute(s.triangles)
				s.Raster.FrontClockwise = true
			}
			s.Raster.ProvokingLast = true
			s.draw(s.triangles()...)
			s.expectVertexShader(false)
		},
		"offset, clamp and instances": func(s *scene) {
			s.indexed(4, 5, 6, 7, 0, 8, 30, 1)
			a := &s.Assembly
			a.IndexOffset, a.MinIndex, a.MaxIndex, a.Instances, a.FirstInstance = 1<<32-3, 1, 6, 2, 1
			s.eachRoute(func() []sceneVertex { return s.scatter(16) })
		},
		"NGG that passes its primitives on": func(s *scene) {
			s.ngg("")
			s.eachRoute(s.triangles)
		},
		"NGG that turns them over": func(s *scene) {
			s.ngg("v_bfe_u32 v1, v0, 10, 10\nv_and_b32 v2, 0x3ff, v0\nv_and_b32 v0, 0x3ff00000, v0\nv_lshl_or_b32 v1, v2, 10, v1\nv_or_b32 v0, v0, v1")
			s.Raster.Back.Culled = true
			s.draw(s.scatter(24)...)
			s.expectVertexShader(false)
		},
		"indices that the host cannot read": func(s *scene) {
			s.indexed(1, 0, 1, 2, 3, 7, 4, 5, 6)
			s.Assembly.Topology, s.Assembly.Restart, s.Assembly.RestartIndex = work.TriangleStrip, true, 7
			s.draw(s.triangles()...)
			s.expectVertexShader(false)
		},
		"more groups than one dispatch takes": func(s *scene) {
			s.Assembly.GroupPrimitives = 1
			indices := make([]uint32, 3*(maxChunkGroups+100))
			for i := range 12 {
				indices[len(indices)-1-i], indices[i] = uint32(i), uint32(i+12)
			}
			s.indexed(1, indices...)
			s.draw(s.scatter(24)...)
		},
	})
}

func TestDrawShapes(t *testing.T) {
	lines := func(set func(r *work.Raster)) func(*scene) {
		return func(s *scene) {
			s.shape(work.Lines, work.LineList)
			set(&s.Raster)
			s.tolerance, s.outliers = 2e-3, 2 // corners are snapped to a coarser grid
			s.draw(append(s.scatter(16), s.corner(2.5, 3.5), s.corner(9.5, 3.5), s.corner(9.5, 5.5), s.corner(2.5, 5.5),
				s.corner(30.5, 9.5), s.corner(30.5, 2.5), s.corner(20.5, 20.5), s.corner(12.5, 12.5))...)
		}
	}
	againstTheCPU(t, scenes{
		"sprites": func(s *scene) {
			s.shape(work.Points, work.PointList)
			s.Attributes[0].Sprite = [4]work.SpriteChannel{work.SpriteS, work.SpriteFlippedT, work.NoSprite, work.SpriteOne}
			s.Raster.PointSize = [2]float32{3, 1.5}
			s.draw(s.scatter(20)...)
			s.Raster.UsesPointSize, s.Raster.MinPointSize, s.Raster.MaxPointSize, s.Raster.DiscardBand = true, 1, 5, [2]float32{1, 1}
			s.draw(s.scatter(30)...)
		},
		"lines":         lines(func(r *work.Raster) {}),
		"diamond lines": lines(func(r *work.Raster) { r.DiamondLines = true }),
		"sloped lines":  lines(func(r *work.Raster) { r.SlopedWidth, r.LineWidth = true, 3 }),
		"square lines":  lines(func(r *work.Raster) { r.SquareLines, r.LineWidth = true, 2.5 }),
		"lines that run backwards from far away": func(s *scene) {
			s.shape(work.Lines, work.LineList)
			s.tolerance = 2e-3
			far := func(x, y float32) sceneVertex {
				v := s.corner(x, y)
				for i := range v.position {
					v.position[i] *= 4096
				}
				return v
			}
			for _, s.Raster.DiamondLines = range []bool{false, true} {
				s.draw(far(9.5, 5.5), s.corner(5.5, 5.5), far(20.5, 12.5), s.corner(21.5, 8.5), far(9.25, 15.5), s.corner(5.5, 15.5))
				s.compare()
			}
		},
		"lines that point at the eye": func(s *scene) {
			s.shape(work.Lines, work.LineList)
			ends := []sceneVertex{s.corner(2.5, 15.5), s.corner(9.5, 15.5)} // so that something is drawn
			for i := range 200 {                                            // the two ends differ only by rounding
				near := s.corner(float32(i%20)+0.5, float32(i/20)+0.5)
				far := near
				for j := range far.position {
					near.position[j] *= 1 + float32(i)/7
					far.position[j] *= 33 + float32(i)/3
				}
				ends = append(ends, near, far)
			}
			for _, s.Raster.DiamondLines = range []bool{false, true} {
				s.draw(ends...)
				s.compare()
			}
		},
		"edges and corners": func(s *scene) {
			r := &s.Raster
			r.Front.Fill, r.Back.Fill, r.LineWidth, r.UsesPointSize, s.tolerance, s.outliers = work.Lines, work.Points, 2, true, 2e-3, 2
			s.stencil(work.StencilTest{Test: work.Always, Pass: work.Invert, WriteMask: 0x0f}, work.StencilTest{Test: work.Always, Pass: work.Invert, WriteMask: 0xf0})
			s.draw(s.scatter(18)...)
			r.Front.Fill, r.Back.Fill = work.Triangles, work.Lines
			s.draw(s.triangles()...)
		},
		"rectangles": func(s *scene) {
			s.shape(work.Rectangles, work.RectangleList)
			s.Raster.Front.Culled, s.Raster.Back.Culled = true, true
			s.depth(formatR32Float, work.Always)
			c := s.corner
			s.draw(c(1, 1), c(9, 1), c(1, 8.5), c(20, 2), c(12.5, 2), c(12.5, 9), c(3, 20), c(30, 11), c(30, 20))
		},
	})
}

func TestDrawClipping(t *testing.T) {
	deep := func(s *scene) func() []sceneVertex {
		s.outliers, s.tolerance = clippedOutliers, clippedTolerance
		return func() []sceneVertex {
			vertices := s.triangles()
			for i := range vertices {
				vertices[i].position[2] = (3*s.random.Float32() - 1.5) * vertices[i].position[3]
			}
			return vertices
		}
	}
	againstTheCPU(t, scenes{
		"near and far": func(s *scene) {
			s.depth(formatR32Float, work.Always)
			s.eachRoute(deep(s))
		},
		"from -w, reversed, and clamped": func(s *scene) {
			s.depth(formatR32Float, work.Always)
			v := &s.Raster.Viewports[0]
			s.Raster.NearAtZero, s.Raster.ClipFar, v.Scale[2], v.Offset[2], v.MinDepth, v.MaxDepth = false, false, -0.25, 0.5, 0.3, 0.7
			s.eachRoute(deep(s))
		},
		"distances": func(s *scene) {
			s.Raster.ClipDistances, s.outliers, s.tolerance = 0b1001, clippedOutliers, clippedTolerance
			s.eachRoute(s.triangles)
			s.Raster.ClipDistances, s.Raster.CullDistances = 0, 0b0110
			vertices := s.triangles()
			vertices[9].distances[2], vertices[10].distances[2], vertices[11].distances[2] = -1, -1, -1
			s.draw(vertices...)
		},
		"bands and a mirrored viewport": func(s *scene) {
			s.Raster.GuardBand, s.Raster.DiscardBand, s.outliers, s.tolerance = [2]float32{1.25, 1.5}, [2]float32{1, 1}, 3*clippedOutliers, clippedTolerance
			s.Raster.Viewports[0].Scale, s.Raster.Viewports[0].Offset = [3]float32{-8, 4, 1}, [3]float32{18, 11, 0}
			s.draw(append(s.triangles(), s.corner(33, 0), s.corner(60, 0), s.corner(33, 30))...)
		},
		"viewports and layers": func(s *scene) {
			s.Colors[0].Surface = s.surface(texture.Target{Format: formatRGBA8, Selects: selectsRGBA, SwizzleMode: tiledColor, Level: 1, MaxLevel: 2, First: 1, Last: 3})
			s.Tests.Depth = s.surface(texture.Target{Format: formatR16Unorm, Selects: selectsRed, SwizzleMode: tiledDepth, Last: 2})
			s.Tests.WritesDepth, s.Raster.UsesLayer = true, true
			placed := func() []sceneVertex {
				vertices := s.scatter(24)
				for i := range vertices {
					vertices[i].place = s.random.Uint32N(4) | s.random.Uint32N(3)<<16
				}
				return vertices
			}
			s.eachRoute(placed)
			s.Raster.UsesViewport = true
			s.Raster.Viewports[2] = work.Viewport{Scale: [3]float32{8, -8, 0.5}, Offset: [3]float32{9, 12, 0.25}, MinDepth: 0.3, MaxDepth: 0.6, Scissor: image.Rect(3, 2, 15, 20)}
			s.draw(placed()...)
		},
	})
}

func TestDrawTests(t *testing.T) {
	counting := work.StencilTest{Test: work.Less, Fail: work.Invert, DepthFail: work.SubtractClamped, Pass: work.AddWrapped, Reference: 0x40, Operand: 1, TestMask: 0xff, WriteMask: 0x7f}
	setting := work.StencilTest{Test: work.Greater | work.Equal, Fail: work.SetZero, Pass: work.SetOperand, Reference: 0x09, Operand: 0x50, TestMask: 0x0f, WriteMask: 0xf0}
	againstTheCPU(t, scenes{
		"bias": func(s *scene) {
			s.depth(formatR32Float, work.Always)
			r := &s.Raster
			r.Front.Bias, r.Back.Bias, r.BiasBits, r.FloatBias, r.BiasClamp = work.Bias{Slope: 0.5, Units: 40000}, work.Bias{Slope: -2}, 23, true, 0.03
			s.draw(s.triangles()...)
		},
		"stencil": func(s *scene) {
			s.depth(formatR32Float, work.Less)
			s.stencil(counting, setting)
			s.draw(s.triangles()...)
			s.Tests.Stencil, s.Fenced = work.Surface{}, false
			s.draw(s.triangles()...)
		},
		"stencil alone, loaded bit by bit": func(s *scene) {
			caps := &s.device.device.Caps
			defer func(was bool) { caps.StencilExport = was }(caps.StencilExport)
			caps.StencilExport, s.Shaded = false, false
			s.multisample()
			s.Colors[0] = work.ColorTarget{}
			s.stencil(setting, counting)
			s.draw(s.triangles()...)
		},
		"bounds": func(s *scene) {
			s.depth(formatR32Float, work.Always)
			s.Tests.Bounded, s.Tests.MinBound, s.Tests.MaxBound = true, 0.25, 0.5
			s.draw(s.triangles()...)
		},
		"bounds, early": func(s *scene) {
			s.depth(formatR32Float, work.Always)
			s.Tests.Bounded, s.Tests.MinBound, s.Tests.MaxBound, s.Tests.Early = true, 0.25, 0.5, true
			s.draw(s.triangles()...)
		},
		"bounds and stencils": func(s *scene) {
			s.depth(formatR32Float, work.Less)
			count := work.StencilTest{Test: work.Always, Pass: work.SetOnes, DepthFail: work.SetOnes, WriteMask: 0xff}
			s.stencil(count, count)
			s.Tests.Bounded, s.Tests.MinBound, s.Tests.MaxBound, s.Tests.WritesDepth = true, 0.25, 0.5, false
			s.draw(s.triangles()...)
		},
		"exports and discards": func(s *scene) {
			s.depth(formatR32Float, work.Greater)
			s.Tests.TakesDepth = true
			s.program(&s.Pixel, interpolating(0, 8)+"v_cmpx_lt_f32 0.4, v9\nexp mrtz v8, off, off, off"+exportV8)
			s.draw(s.triangles()...)
		},
		"a stencil export": func(s *scene) {
			replace := work.StencilTest{Test: work.Always, Pass: work.SetReference, WriteMask: 0xff}
			s.stencil(replace, replace)
			s.Tests.TakesReference = true
			s.program(&s.Pixel, interpolating(0, 8)+"v_mov_b32 v3, 0x5a\nexp mrtz off, v3, off, off"+exportV8)
			s.draw(s.triangles()...)
		},
		"depths that are no depths stay as they are": func(s *scene) {
			s.depth(formatR32Float, work.Always)
			s.write(s.next-1<<16, []byte(strings.Repeat("\xef\xbe\xad\xde\x55\x55\x55\x55", 1<<13)))
			s.draw(s.triangles()...)
		},
	})
}

func TestDrawColors(t *testing.T) {
	const bgra, abgr, alphaOnly, redAlpha, rgb = 0xf2e, 0x977, 4 << 9, 4 | 5<<9, 0x3ac
	over := work.Blend{Source: work.SourceAlpha, Destination: work.DestinationAlpha + work.OneMinus}
	tinted := work.Blend{Source: work.ConstantColor, Destination: work.SourceColor + work.OneMinus, Op: work.ReverseSubtract}
	all := scenes{
		"two targets": func(s *scene) {
			s.program(&s.Pixel, shading2)
			a, b := s.color(0, formatRGBA8, bgra), s.color(3, 71, selectsRGBA)
			a.Blended, a.Color, a.Alpha, a.Constant = true, tinted, over, [4]float32{0.1, 0.3, 0.6, 0.9}
			b.Export, b.Mask, s.blends = 1, 0b1010, true
			s.draw(s.scatter(3)...)
		},
		"a second source": func(s *scene) {
			s.program(&s.Pixel, shading2)
			c := s.color(0, formatRGBA8, abgr)
			c.Blended, c.Color, c.Alpha = true, work.Blend{Source: work.SecondColor, Destination: work.SecondAlpha}, work.Blend{Source: work.One}
			s.blends = true
			s.draw(s.scatter(3)...)
		},
		"factors of a minimum": func(s *scene) {
			c := &s.Colors[0]
			c.Blended, c.Color, c.Alpha = true, work.Blend{Source: work.SourceColor, Destination: work.One, Op: work.Minimum},
				work.Blend{Source: work.SourceAlpha + work.OneMinus, Destination: work.One, Op: work.Maximum}
			s.draw(s.triangles()...)
		},
		"a minimum of infinity times zero": func(s *scene) {
			s.program(&s.Pixel, "v_mov_b32 v8, 0x7f800000\nv_mov_b32 v9, v8\nv_mov_b32 v10, v8\nv_mov_b32 v11, v8"+exportV8)
			c, least := &s.Colors[0], work.Blend{Source: work.Zero, Destination: work.One, Op: work.Minimum}
			c.Blended, c.Color, c.Alpha = true, least, least
			s.draw(s.triangles()...)
		},
		"logic on integers that saturate": func(s *scene) {
			s.program(&s.Pixel, "v_mov_b32 v8, 0x35\nv_mov_b32 v9, 300\nv_mov_b32 v10, -300\nv_mov_b32 v11, -2"+exportV8)
			s.color(0, 60, bgra).Logic = 0b0100
			s.draw(s.scatter(6)...)
			s.color(0, 61, selectsRGBA)
			s.draw(s.scatter(6)...)
		},
	}
	for _, f := range [][2]uint32{{1, alphaOnly}, {14, redAlpha}, {130, bgra}, {36, rgb}, {44, abgr}, {133, rgb}, {134, bgra}, {136, abgr}, {23, 0x225}} {
		all[fmt.Sprintf("format %d as %#x", f[0], f[1])] = func(s *scene) {
			c := s.color(0, f[0], f[1])
			c.Blended, c.Color, c.Alpha, s.blends = true, over, over, true
			s.draw(s.corner(0, 0), s.corner(40, 3), s.corner(5, 25))
		}
	}
	againstTheCPU(t, all)
}

// shadeEachSample exports what some code makes of the coverage in v3. v2 is ancillary.
func (s *scene) shadeEachSample(code string) {
	s.multisample()
	s.Multisample.Shadings = 4
	s.inputs(work.HasPerspectiveSample | work.HasAncillary | work.HasCoverage)
	s.program(&s.Pixel, interpolating(0, 8)+code+"\nv_cvt_f32_u32 v11, v3"+exportV8)
}

func TestDrawSamples(t *testing.T) {
	againstTheCPU(t, scenes{
		"depth, a mask and a resolve": func(s *scene) {
			s.multisample()
			from := s.color(0, 130, selectsRGBA).Surface
			s.depth(formatR32Float, work.Less)
			s.Multisample.Masks = [4]uint8{13, 13, 13, 13}
			s.draw(s.corner(0, 0), s.corner(40, 3), s.corner(5, 25))
			s.Multisample, s.Tests = work.Multisample{Samples: 1, Masks: [4]uint8{1, 1, 1, 1}, Shadings: 1}, work.Tests{}
			s.Resolve, s.Shaded, s.Colors[0], s.tolerance = true, false, work.ColorTarget{Surface: from}, 0.005
			s.color(1, 130, 0xf2e)
			s.shape(work.Rectangles, work.RectangleList)
			s.draw(s.corner(2, 2), s.corner(30, 2), s.corner(2, 20))
		},
		"each sample": func(s *scene) {
			s.multisample()
			s.Multisample.Shadings, s.Raster.PositionAt = 4, work.AtSample
			s.inputs(work.HasPerspectiveSample | work.HasX | work.HasAncillary)
			s.program(&s.Pixel, interpolating(0, 8)+"v_mov_b32 v10, v2\nv_cvt_f32_u32 v11, v3"+exportV8)
			s.draw(s.triangles()...)
		},
		"each sample, and its own coverage": func(s *scene) {
			s.shadeEachSample("v_bfe_u32 v4, v2, 8, 4\nv_lshlrev_b32 v4, v4, 1\nv_and_b32 v3, v3, v4")
			s.draw(s.triangles()...)
		},
		"alpha to coverage": func(s *scene) {
			s.multisample()
			s.Multisample.AlphaToCoverage, s.Multisample.Dither, s.Tests.TakesSampleMask, s.outliers = true, [4]uint8{3, 1, 0, 2}, true, 1
			s.program(&s.Pixel, interpolating(0, 8)+"v_mov_b32 v3, 13\nexp mrtz off, off, v3, off"+exportV8)
			s.draw(s.corner(0, 0), s.corner(40, 3), s.corner(5, 25))
		},
	})
}

func TestDrawPixelPrograms(t *testing.T) {
	const derivative = "v_mov_b32_dpp v8, v9 quad_perm:[1,0,3,2]\nv_mov_b32_dpp v10, v9 quad_perm:[2,3,0,1]\ns_mov_b64 exec, s[2:3]" + exportV8
	const wholeQuads = "s_mov_b64 s[2:3], exec\ns_wqm_b64 exec, exec\n"
	againstTheCPU(t, scenes{
		"weights, terms and the position": func(s *scene) {
			s.inputs(work.HasLinearCenter | work.HasZ | work.HasW | work.HasFace)
			s.Attributes[1].Source, s.tolerance = work.Explicit, 1e-3
			s.program(&s.Pixel, "v_interp_mov_f32 v8, p10, attr0.y\nv_interp_mov_f32 v9, p20, attr1.z\nv_add_f32 v8, v8, v9\nv_mul_f32 v9, v1, v4\nv_mov_b32 v10, v2\nv_mov_b32 v11, v3"+exportV8)
			s.draw(s.triangles()...)
		},
		"more attributes than varyings": func(s *scene) {
			source := "v_mov_b32 v8, 0\nv_mov_b32 v9, 0\nv_mov_b32 v10, 0\nv_mov_b32 v11, 0\n"
			for n := range work.MaxParameters {
				s.Attributes[n] = work.Attribute{Parameter: uint8(n % 3), Source: [...]work.AttributeSource{work.Smooth, work.Flat, work.Constant}[n/15], Value: [4]uint32{3: math.Float32bits(1)}}
				source += interpolating(n, 12)
				for i := range 4 {
					source += fmt.Sprintf("v_fmac_f32 v%d, %v, v%d\n", 8+i, float32(n+1)/1024, 12+i)
				}
			}
			s.Pixel.State.Attributes = work.MaxParameters
			s.program(&s.Pixel, source+exportV8)
			s.draw(s.triangles()...)
		},
		"halves": func(s *scene) {
			s.inputs(work.HasPerspectiveCenter | work.HasPixel)
			s.Pixel.State.Colors[0], s.tolerance = work.ExportHalves, 0
			s.program(&s.Pixel, `v_mul_lo_u32 v8, 0x9e3779b1, v2
				v_and_b32 v8, 0xbfffffff, v8
				v_or_b32 v9, 0x30000000, v8
				v_add_nc_u32 v10, 0x0a000000, v9
				v_cvt_pkrtz_f16_f32 v4, v8, v9
				v_cvt_pkrtz_f16_f32 v5, v10, 1.0
				exp mrt0 v4, v4, v5, v5 done compr vm`)
			s.draw(s.triangles()...)
		},
		"neighbours": func(s *scene) {
			s.inputs(work.HasLinearCenter)
			s.program(&s.Pixel, wholeQuads+interpolating(0, 8)+derivative)
			s.eachRoute(s.triangles)
		},
		"what neighbours load": func(s *scene) {
			s.inputs(work.HasPerspectiveCenter | work.HasPixel)
			s.program(&s.Pixel, wholeQuads+fmt.Sprintf("s_mov_b64 s[0:1], %#x\nv_and_b32 v3, 3, v2\nv_lshlrev_b32 v3, 2, v3\nglobal_load_dword v9, v3, s[0:1] offset:48\n", uint64(verticesAt))+derivative)
			s.draw(s.scatter(6)...)
		},
		"where neighbours branch": func(s *scene) {
			s.inputs(work.HasPerspectiveCenter | work.HasPixel)
			s.program(&s.Pixel, wholeQuads+`v_and_b32 v3, 1, v2
				v_mov_b32 v9, 0
				v_cmp_eq_u32 vcc, 1, v3
				s_and_saveexec_b64 s[4:5], vcc
				s_cbranch_execz skip
				v_cvt_f32_u32 v9, v2
				skip: s_mov_b64 exec, s[4:5]
				`+derivative)
			s.draw(s.scatter(6)...)
		},
		"a store from lane 0": func(s *scene) {
			s.shape(work.Points, work.PointList)
			s.program(&s.Pixel, fmt.Sprintf(`s_mov_b32 s4, exec_lo
				s_mov_b32 exec_lo, 1
				v_mov_b32 v4, %#x
				v_mov_b32 v5, 0
				v_mov_b32 v6, 0xbeef
				global_store_dword v[4:5], v6, off
				s_mov_b32 exec_lo, s4
				`, uint64(resultsAt))+shading)
			s.draw(s.corner(16, 16))
		},
		"atomics, with no target": func(s *scene) {
			s.Colors[0] = work.ColorTarget{}
			s.inputs(work.HasPerspectiveCenter | work.HasPixel)
			s.program(&s.Pixel, wholeQuads+fmt.Sprintf("s_mov_b64 s[0:1], %#x\nv_and_b32 v3, 0xfc, v2\ns_and_b64 exec, exec, s[2:3]\nglobal_atomic_add v3, v2, s[0:1]", uint64(resultsAt)))
			s.draw(s.triangles()...)
		},
	})
}

func TestOneTruthForASurface(t *testing.T) {
	againstTheCPU(t, scenes{
		"in two formats, with writes and fills between": func(s *scene) {
			first := s.color(0, formatRGBA8, selectsRGBA)
			first.Blended, first.Color, first.Alpha = true, work.Blend{Source: work.One, Destination: work.One, Op: work.Maximum}, work.Blend{Source: work.One}
			s.Fenced = false
			for i := range 4 {
				s.draw(s.scatter(3)...)
				first.Image[3] ^= selectsRGBA ^ 0xf2e
				s.again()
				s.write(s.next-1<<16+256, []byte{1, 2, 3, 4})
				for n := range s.sides {
					s.must(s.sides[n].Record(s.Context(), &work.Clear{GPU: profile.GFX1030, Surface: first.Surface, Area: image.Rect(9*i, 3, 9*i+7, 12), Element: [4]uint32{0x20406080}}))
				}
			}
		},
		"as a texture's view, with a pipe-bank XOR": func(s *scene) {
			const plain2D = 9
			view := &s.color(0, formatRGBA8, selectsRGBA).Surface
			view.Image[0], view.Image[3] = view.Image[0]|0x40, view.Image[3]&^(15<<28)|plain2D<<28
			s.surfaces[len(s.surfaces)-1] = *view
			s.draw(s.triangles()...)
		},
		"read by the next draw": func(s *scene) {
			s.draw(s.triangles()...)
			s.inputs(work.HasPerspectiveCenter | work.HasPixel)
			s.program(&s.Pixel, fmt.Sprintf("s_mov_b64 s[0:1], %#x\nv_and_b32 v3, 0xff, v2\nv_lshlrev_b32 v3, 8, v3\nglobal_load_dwordx4 v[8:11], v3, s[0:1]", uint64(surfacesAt))+exportV8)
			s.color(0, formatRGBA32Float, selectsRGBA)
			s.Fenced = false
			s.again()
		},
	})
}

func TestDrawsShareAPassAndDoNotWait(t *testing.T) {
	againstTheCPU(t, scenes{"fifty": func(s *scene) {
		s.depth(formatR32Float, work.Less)
		s.draw(s.scatter(150)...)
		s.must(s.device.Finish())
		q, tests := s.device.sched, s.Tests
		q.SerialDraws = false // the points run as compute, and may fault
		passes, waited := q.PassNumber(), waits(s.device)
		s.Fenced, s.Assembly.Count = false, 3
		for i := range uint32(50) {
			s.Assembly.IndexOffset, s.Tests, s.Counted = 3*i, tests, i%7 != 0
			s.shape(work.Triangles, work.TriangleList)
			if i%3 == 1 {
				s.Tests.DepthTest, s.Tests.WritesDepth = work.Always, false
			} else if i%3 == 2 {
				s.shape(work.Points, work.PointList)
			}
			s.again()
		}
		if waits(s.device) != waited {
			s.Error("a draw waited for the device")
		}
		s.must(s.device.Finish())
		if q.PassNumber() != passes+1 {
			s.Errorf("there were %d render passes, want 1", q.PassNumber()-passes)
		}
	}})
}

func TestDrawRefusalsChangeNothing(t *testing.T) {
	all := scenes{}
	for want, spoil := range map[string]func(s *scene){
		"clip rectangles":            func(s *scene) { s.Raster.WindowRule = 2 },
		"not in the standard places": func(s *scene) { s.Multisample.Offsets[2][0] = [2]int8{1, 1} },
		"two references": func(s *scene) {
			s.stencil(work.StencilTest{Test: work.Less, Pass: work.SetOnes, Reference: 9, TestMask: 0xff, WriteMask: 0xff}, work.StencilTest{})
		},
		"minimum or maximum": func(s *scene) {
			s.Colors[0].Blended, s.Colors[0].Color = true, work.Blend{Source: work.One, Destination: work.SourceAlpha, Op: work.Minimum}
		},
		"the coverage of other samples": func(s *scene) { s.shadeEachSample("") },
		"coverage of other": func(s *scene) {
			s.shadeEachSample("v_bfe_u32 v4, v2, 8, 4\nv_lshlrev_b32 v4, v4, 3\nv_and_b32 v3, v3, v4")
		},
		"multisampled points": func(s *scene) {
			s.multisample()
			s.shape(work.Points, work.PointList)
			s.inputs(work.HasPerspectiveCenter | work.HasCoverage)
		},
		"depths from 0.5 to +Inf": func(s *scene) {
			s.depth(formatR32Float, work.Less)
			s.Raster.ClipFar, s.Raster.Viewports[0].MinDepth, s.Raster.Viewports[0].MaxDepth = false, 0.5, float32(math.Inf(1))
		},
		"not all mapped": func(s *scene) { s.Colors[0].Image[0] = uint32(sceneEnd >> 8) },
		"stores from helper lanes": func(s *scene) {
			s.program(&s.Pixel, fmt.Sprintf("s_wqm_b64 exec, exec\ns_mov_b64 s[0:1], %#x\nv_mov_b32 v3, 0\nglobal_store_dword v3, v0, s[0:1]\n", uint64(resultsAt))+shading)
		},
	} {
		all[want] = func(s *scene) {
			s.draw(s.triangles()...)
			spoil(s)
			err := s.device.Record(s.Context(), &s.Draw)
			if _, refused := errors.AsType[*stop.Refusal](err); !refused || !strings.Contains(err.Error(), want) {
				s.Errorf("the draw gave %v", err)
			}
		}
	}
	againstTheCPU(t, all)
}
