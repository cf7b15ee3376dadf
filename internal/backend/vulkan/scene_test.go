package vulkan

import (
	"errors"
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/cpu"
	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

// A scene's memory is one region, in these parts.
const (
	codeAt memory.Address = 0x10_0000 + iota<<16
	verticesAt
	indicesAt
	resultsAt
	surfacesAt
	sceneEnd = surfacesAt + 2<<20

	sceneWidth, sceneHeight = 37, 22
)

// Image formats, selects and swizzle modes.
const (
	formatR8Uint, formatR16Unorm, formatR32Float = 5, 7, 22
	formatRGBA8, formatRGBA32Float               = 56, 77
	selectsRGBA, selectsRed                      = 0xfac, 4 | 1<<9
	tiledDepth, tiledColor                       = 24, 27
)

// sceneVertex is what the vertex program passes on.
type sceneVertex struct {
	position   [4]float32
	size, _    float32
	place, _   uint32 // the layer, and from bit 16 the viewport
	distances  [4]float32
	parameters [2][4]float32
}

var passingOn = fmt.Sprintf(`
	s_mov_b64 s[0:1], %#x
	v_mad_u32_u24 v0, v3, 3, v0
	v_mul_u32_u24 v0, 80, v0
	global_load_dwordx4 v[4:7], v0, s[0:1]
	global_load_dwordx4 v[8:11], v0, s[0:1] offset:16
	global_load_dwordx4 v[12:15], v0, s[0:1] offset:32
	global_load_dwordx4 v[16:19], v0, s[0:1] offset:48
	global_load_dwordx4 v[20:23], v0, s[0:1] offset:64
	exp pos0 v4, v5, v6, v7
	exp pos1 v8, v9, v10, v11
	exp pos2 v12, v13, v14, v15 done
	exp param0 v16, v17, v18, v19
	exp param1 v20, v21, v22, v23`, uint64(verticesAt))

// interpolating leaves an attribute in four registers.
func interpolating(attribute, first int) (source string) {
	for i, channel := range "xyzw" {
		source += fmt.Sprintf("v_interp_p1_f32 v%d, v0, attr%d.%c\nv_interp_p2_f32 v%[1]d, v1, attr%[2]d.%[3]c\n", first+i, attribute, channel)
	}
	return source
}

const exportV8 = "\nexp mrt0 v8, v9, v10, v11 done vm\n"

var (
	shading  = interpolating(0, 8) + exportV8
	shading2 = interpolating(0, 8) + interpolating(1, 12) + "exp mrt1 v12, v13, v14, v15" + exportV8
)

// side is a back end and its memory.
type side struct {
	backend.Backend
	space memory.Space
	bytes []byte
}

// scene gives the device and the CPU's rasteriser the same work. It starts with
// a draw of smooth triangles into a target of floats, all full of noise.
type scene struct {
	testing.TB
	work.Draw
	device   *Backend
	sides    [2]side // the device's, then the CPU's
	random   *rand.Rand
	surfaces []work.Surface
	nextCode memory.Address
	next     memory.Address // surface

	route backend.Route // that the last draw took

	tolerance float64 // of a channel, beyond one step of its format
	outliers  int     // samples
	blends    bool    // see blendSteps
}

func newScene(t testing.TB, o backend.Options) *scene {
	s := new(scene)
	s.device = open(t, &s.sides[0].space, o)
	s.sides[0].Backend, s.sides[1].Backend = s.device, cpu.New(&s.sides[1].space, backend.Options{Budget: backend.DefaultBudget})
	s.TB = t
	for i := range s.sides {
		s.sides[i].bytes = make([]byte, sceneEnd-codeAt)
		_, err := s.sides[i].space.Map(codeAt, s.sides[i].bytes)
		s.must(err)
	}
	s.start(t, 1)
	return s
}

// plainDraw is a draw of triangles that has no programs, viewport or targets yet.
func plainDraw(state work.State) work.Draw {
	d := work.Draw{
		Vertex: work.Dispatch{State: state}, Pixel: work.Dispatch{State: state}, Shaded: true,
		Assembly: work.Assembly{Topology: work.TriangleList, Instances: 1, MaxIndex: math.MaxUint32, GroupVertices: 64, GroupPrimitives: 64, Invocations: 1, Amplification: 1},
		Raster: work.Raster{
			Shape: work.Triangles, ClipSides: true, ClipNear: true, ClipFar: true, NearAtZero: true, GuardBand: [2]float32{64, 64}, DiscardBand: [2]float32{2, 2},
			WindowRule: math.MaxUint16, SubpixelBits: 8, Front: work.Face{Fill: work.Triangles}, Back: work.Face{Fill: work.Triangles},
			PointSize: [2]float32{1, 1}, MaxPointSize: 64, LineWidth: 1, PositionAt: work.AtCenter,
		},
		Multisample: work.Multisample{Samples: 1, Masks: [4]uint8{1, 1, 1, 1}, Shadings: 1},
		Tests:       work.Tests{DepthTest: work.Always},
	}
	d.Vertex.State.Graphics = work.Graphics{Stage: work.Vertex, Vectors: [3]bool{true, true}}
	d.Pixel.State.Graphics = work.Graphics{Stage: work.Pixel, Attributes: 2, Colors: [work.MaxTargets]work.ExportFormat{work.ExportRGBA, work.ExportRGBA}, Depth: work.ExportRGBA}
	return d
}

func (s *scene) start(t testing.TB, seed uint64) {
	s.TB, s.random, s.surfaces, s.nextCode, s.next, s.tolerance, s.outliers = t, rand.New(rand.NewPCG(seed, 0)), nil, codeAt, surfacesAt, 2e-4, 0
	s.blends = false
	s.write(codeAt, make([]byte, sceneEnd-codeAt))
	clear(s.device.draw.unfit)
	state := work.State{GPU: profile.GFX1030, Wave: 64, Group: [3]uint32{64, 1, 1}, Mode: 0x1c0, VGPRs: 64}
	s.Draw = plainDraw(state)
	s.Fenced, s.Counted = true, true
	s.Raster.Viewports[0] = work.Viewport{Scale: [3]float32{16, 16, 1}, Offset: [3]float32{16, 16, 0}, MaxDepth: 1, Scissor: image.Rect(0, 0, sceneWidth, sceneHeight)}
	s.Attributes[1].Parameter = 1
	s.inputs(work.HasPerspectiveCenter)
	s.program(&s.Vertex, passingOn)
	s.program(&s.Pixel, shading)
	s.color(0, formatRGBA32Float, selectsRGBA)
}

func (s *scene) must(err error) {
	if err != nil {
		s.Helper()
		s.Fatal(err)
	}
}

func (s *scene) write(at memory.Address, data []byte) {
	r := memory.Range{Start: at, Size: uint64(len(data))}
	for i := range s.sides {
		s.must(s.sides[i].Read(s.Context(), r, backend.ForCaller))
		s.must(s.sides[i].space.Write(at, data))
		s.sides[i].Invalidate(r)
	}
}

func (s *scene) program(d *work.Dispatch, source string) {
	s.Helper()
	code, err := isa.Target{Wave64: true}.Assemble(source + "\ns_endpgm")
	s.must(err)
	s.write(s.nextCode, bytesOf(code))
	d.Program.Entry, s.nextCode = s.nextCode, s.nextCode+0x2000
}

func (s *scene) inputs(set work.PixelInputs) { s.Pixel.State.Placed, s.Pixel.State.Loaded = set, set }

var sceneConfig, _ = texture.ConfigOf(profile.GFX1030)

// eachElement calls visit with the offset in memory of every sample of a surface.
func eachElement(of *work.Surface, visit func(p *texture.Plane, offset int, where [4]int)) {
	p := texture.NewPlane(sceneConfig, of.Image)
	for layer := range of.Layers {
		for sample := range of.Samples {
			for i := range int(of.Width * of.Height) {
				x, y := i%int(of.Width), i/int(of.Width)
				visit(p, int(p.Base-uint64(codeAt))+int(p.Offset(p.Sheet(layer, sample), x, y)), [4]int{x, y, int(layer), int(sample)})
			}
		}
	}
}

// surface adds a surface of noise. Its address, size and samples need not be set.
func (s *scene) surface(t texture.Target) work.Surface {
	t.Address, t.Width, t.Height = uint64(s.next), sceneWidth<<t.Level, sceneHeight<<t.Level
	for 1<<t.SampleBits < s.Multisample.Samples {
		t.SampleBits++
	}
	made := work.Surface{Image: t.Descriptor(), Width: sceneWidth, Height: sceneHeight, Layers: t.Last - t.First + 1, Samples: 1 << t.SampleBits}
	noise := make([]byte, texture.LayoutOf(sceneConfig, made.Image).Bytes)
	eachElement(&made, func(p *texture.Plane, offset int, _ [4]int) {
		var color [4]uint32
		for i := range color {
			color[i] = math.Float32bits(s.random.Float32())
			if p.Integer() {
				color[i] = s.random.Uint32N(256)
			}
		}
		element := p.Encode(color)
		copy(noise[offset-int(s.next-codeAt):], bytesOf(element[:])[:p.ElementBytes()])
	})
	s.write(s.next, noise)
	s.surfaces, s.next = append(s.surfaces, made), s.next+memory.Address(device.AlignUp(uint64(len(noise)), 1<<16))
	return made
}

func (s *scene) color(i int, format, selects uint32) *work.ColorTarget {
	s.Colors[i] = work.ColorTarget{
		Surface: s.surface(texture.Target{Format: format, Selects: selects, SwizzleMode: tiledColor}),
		Export:  uint8(i), Mask: 15, Logic: work.LogicCopy, Clamped: true,
	}
	return &s.Colors[i]
}

func (s *scene) depth(format uint32, test work.Compare) {
	s.Tests.Depth = s.surface(texture.Target{Format: format, Selects: selectsRed, SwizzleMode: tiledDepth})
	s.Tests.DepthTest, s.Tests.WritesDepth = test, true
}

func (s *scene) stencil(front, back work.StencilTest) {
	s.Tests.Stencil = s.surface(texture.Target{Format: formatR8Uint, Selects: selectsRed, SwizzleMode: tiledDepth})
	s.Tests.Front, s.Tests.Back = front, back
}

var fourSamples = work.Multisample{Samples: 4, Masks: [4]uint8{15, 15, 15, 15}, Centroid: [work.MaxSamples]uint8{0, 1, 2, 3}, Shadings: 1,
	Offsets: [4][work.MaxSamples][2]int8(slices.Repeat([][work.MaxSamples][2]int8{{{-2, -6}, {6, -2}, {-6, 2}, {2, 6}}}, 4))}

// multisample must come before the targets that have the samples.
func (s *scene) multisample() {
	s.Multisample = fourSamples
	s.color(0, formatRGBA32Float, selectsRGBA)
}

// corner is a vertex at a place in pixels, with random parameters.
func (s *scene) corner(x, y float32) sceneVertex {
	v := sceneVertex{position: [4]float32{x/16 - 1, y/16 - 1, s.random.Float32(), 1}, size: 6 * s.random.Float32()}
	for i := range 4 {
		v.distances[i], v.parameters[0][i], v.parameters[1][i] = s.random.Float32()-0.25, s.random.Float32(), s.random.Float32()
	}
	return v
}

// scatter returns vertices in perspective, on a grid that gives many ties.
func (s *scene) scatter(n int) (vertices []sceneVertex) {
	for range n {
		v, w := s.corner(float32(s.random.IntN(4*44))/4-4, float32(s.random.IntN(4*30))/4-4), float32(int(1)<<s.random.IntN(3))
		for i := range v.position {
			v.position[i] *= w
		}
		vertices = append(vertices, v)
	}
	return vertices
}

// draw draws some vertices, or as many as there are indices. It skips the test
// if this device lacks something that others have.
func (s *scene) draw(vertices ...sceneVertex) {
	s.Helper()
	s.write(verticesAt, bytesOf(vertices))
	if s.Assembly.IndexBytes == 0 {
		s.Assembly.Count = uint32(len(vertices)) - 3*(s.Assembly.Instances-1)
	}
	s.again()
}

var optionalCapabilities = []string{"a depth bounds test", "stencil values from the pixel program", "stencils beside depths of 16 bits", "Vulkan's format", "image format"}

func (s *scene) again() {
	s.Helper()
	before := s.device.Stats().Draws
	for i := range s.sides {
		err := s.sides[i].Record(s.Context(), &s.Draw)
		if _, refused := errors.AsType[*stop.Refusal](err); refused && slices.ContainsFunc(optionalCapabilities, func(what string) bool { return strings.Contains(err.Error(), what) }) {
			s.Skip(err)
		}
		s.must(err)
	}
	s.noteRoute(before)
}

func (s *scene) noteRoute(before [backend.Routes]uint64) {
	for route, n := range s.device.Stats().Draws {
		if n != before[route] {
			s.route = backend.Route(route)
		}
	}
}

func (s *scene) indexed(size uint32, indices ...uint32) {
	var data []byte
	for _, index := range indices {
		data = append(data, bytesOf([]uint32{index})[:size]...)
	}
	s.write(indicesAt, data)
	a := &s.Assembly
	a.Indices, a.IndexBytes, a.Count, a.IndexCount = indicesAt, size, uint32(len(indices)), uint32(len(indices))
}

// compare checks the surfaces within the tolerance, and all other bytes exactly.
func (s *scene) compare() {
	s.Helper()
	s.must(s.device.Finish())
	s.must(s.device.Read(s.Context(), memory.All, backend.ForCaller))
	got, want := slices.Clone(s.sides[0].bytes), s.sides[1].bytes
	var misses []string
	for i := range s.surfaces {
		eachElement(&s.surfaces[i], func(p *texture.Plane, offset int, where [4]int) {
			var g, w [4]uint32
			copy(bytesOf(g[:])[:p.ElementBytes()], got[offset:])
			copy(bytesOf(w[:])[:p.ElementBytes()], want[offset:])
			if g != w && !s.near(p.Format, p.Decode(g), p.Decode(w)) {
				misses = append(misses, fmt.Sprintf("surface %d at %v has %#x, want %#x", i, where, g, w))
			}
			copy(got[offset:], bytesOf(w[:])[:p.ElementBytes()])
		})
	}
	if len(misses) > s.outliers {
		s.Errorf("%d samples differ:\n%s", len(misses), strings.Join(misses[:min(len(misses), 6)], "\n"))
	}
	for i := range got {
		if got[i] != want[i] {
			s.Fatalf("the byte at %v is %#x, want %#x", codeAt+memory.Address(i), got[i], want[i])
		}
	}
}

// blendSteps is how far a host's blend of 8-bit channels may be from the guest's.
// Vulkan asks for no more precision than the target has. The source, both factors
// and both products may so be rounded, by half a step each, and the guest's result
// is too. The six halves are not all reached at once, so they make less than three.
const blendSteps = 2

func (s *scene) near(f texture.Format, got, want [4]uint32) bool {
	for channel := range got {
		g, w := float64(math.Float32frombits(got[channel])), float64(math.Float32frombits(want[channel]))
		_, width := f.Field(channel)
		step := 0.0
		switch f.Number() {
		case texture.Unorm:
			step = 1 / float64(int(1)<<width-1)
			if s.blends && width == 8 {
				step *= blendSteps
			}
		case texture.Snorm, texture.SRGB:
			step = 2.5 / float64(int(1)<<width-1)
		case texture.Float:
			step = math.Abs(w) * map[uint32]float64{10: 0x1p-5, 11: 0x1p-6, 16: 0x1p-10}[width]
		}
		if got[channel] != want[channel] && (f.Integer() || !(math.Abs(g-w) <= step+s.tolerance)) {
			return false
		}
	}
	return true
}

// passed returns the totals of samples.
func (s *scene) passed() (totals [2]uint64) {
	for i := range s.sides {
		var err error
		totals[i], err = s.sides[i].Samples()
		s.must(err)
	}
	return totals
}

type scenes map[string]func(s *scene)

// againstTheCPU runs scenes on each driver, and compares what they leave.
func againstTheCPU(t *testing.T, all scenes) {
	testenv.OnEachDriver(t, func(t *testing.T) {
		s := newScene(t, backend.Options{})
		for name, paint := range all {
			t.Run(name, func(t *testing.T) {
				s.start(t, *sceneSeed)
				before := s.passed()
				paint(s)
				s.compare()
				after := s.passed()
				got, want := int(after[0]-before[0]), int(after[1]-before[1])
				if want == 0 && s.Counted || max(got-want, want-got) > s.outliers {
					t.Errorf("%d samples passed, want %d, and some", got, want)
				}
			})
		}
	})
}
