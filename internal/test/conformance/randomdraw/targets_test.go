package randomdraw

import (
	"encoding/binary"
	"math"
	"math/rand/v2"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/test/scene"
)

// The values of NUMBER_TYPE.
const (
	unorm, snorm, unsigned, signed, srgb, float = 0, 1, 4, 5, 6, 7
)

// colorFormat is a FORMAT, a NUMBER_TYPE and the image format that they make.
type colorFormat struct{ layout, number, image uint32 }

func (f colorFormat) integer() bool { return f.number == unsigned || f.number == signed }

var colorFormats = func() []colorFormat {
	all := []colorFormat{
		{14, float, 77}, {10, srgb, 130}, {10, srgb, 130}, {10, unorm, 56}, {10, unorm, 56}, {10, unorm, 56}, {12, float, 71}, {12, float, 71},
		{2, float, 13}, {5, float, 29}, {6, float, 36}, {6, float, 36}, {4, float, 22}, {11, float, 64},
		{4, unsigned, 20}, {4, signed, 21}, {11, unsigned, 62}, {11, signed, 63}, {14, unsigned, 75}, {14, signed, 76},
		{8, unorm, 44}, {9, unorm, 50}, {9, unsigned, 54}, {16, unorm, 133}, {17, unorm, 134}, {18, unorm, 135}, {19, unorm, 136},
	}
	for _, f := range []colorFormat{{1, unorm, 1}, {2, unorm, 7}, {3, unorm, 14}, {5, unorm, 23}, {10, unorm, 56}, {12, unorm, 65}} {
		for _, number := range []uint32{unorm, snorm, unsigned, signed} {
			all = append(all, colorFormat{f.layout, number, f.image + number})
		}
	}
	return all
}()

var config, _ = texture.ConfigOf(profile.GFX1030)

// surface is a target, with its channels in the order of memory.
type surface struct {
	texture.Target
	*texture.Plane
	name          string
	width, height int
	format        colorFormat // of a colour target

	blended, feedsBack bool // in some draw; a factor follows from the destination
}

// each yields the offset in the scene's surfaces of every element, with its x, y, layer and sample.
func (s *surface) each(yield func(int, [4]int) bool) {
	for layer := range s.Last - s.Target.First + 1 {
		for sample := range uint32(1) << s.SampleBits {
			sheet := s.Sheet(layer, sample)
			for i := range s.width * s.height {
				x, y := i%s.width, i/s.width
				if !yield(int(s.Address-scene.Surfaces)+int(s.Offset(sheet, x, y)), [4]int{x, y, int(layer), int(sample)}) {
					return
				}
			}
		}
	}
}

// targets are a family's.
type targets struct {
	samples        int // their log
	layered        bool
	colors         [8]*surface
	depth, stencil *surface
	all            []*surface
	bytes          int
	registers      scene.Registers
}

const (
	tiledDepth, tiledColor = 24, 27
	depth16, depth32       = 7, 22
)

func newTargets(c chooser) *targets {
	t := &targets{samples: [...]int{0, 2, 2, 2, 2, 1, 3}[c.sometimes("samples", 25, 7)], layered: c.chance("layers", 15), registers: scene.Registers{}}
	slot := 0
	for i := range oneOf(c, "colours", 1, 1, 1, 1, 1, 1, 0, 2, 2, 3) {
		slot += c.in("colour", i).sometimes("gap", 15, 2)
		t.addColor(c.in("colour", i), slot)
		slot++
	}
	stencil := c.chance("stencil", 40)
	depth := oneOf(c, "depth", 0, depth32, depth32, depth32, depth16)
	if stencil && depth == depth16 && !c.chance("stencil beside 16 bits", 10) {
		depth = depth32
	}
	if stencil || depth != 0 {
		t.addDepth(c.in("depth", 0), uint32(depth), stencil)
	}
	return t
}

// shape chooses a target's size, level and layers.
func (t *targets) shape(c chooser) texture.Target {
	s := texture.Target{Selects: 0xfac, SampleBits: uint32(t.samples), Width: uint32(24 - c.sometimes("width", 30, 8)), Height: uint32(16 - c.sometimes("height", 30, 6))}
	if t.samples == 0 {
		s.MaxLevel = uint32(c.sometimes("levels", 20, 3))
		s.Level = uint32(c.below("level", int(s.MaxLevel)+1))
		s.Width, s.Height = s.Width<<s.Level, s.Height<<s.Level
	}
	s.First = uint32(c.sometimes("first layer", 15, 3))
	s.Last = s.First
	if t.layered {
		s.Last += uint32(2 - c.sometimes("fewer layers", 15, 2))
	}
	return s
}

func (t *targets) add(name string, s texture.Target) *surface {
	const alignment = 64 << 10
	s.Address = uint64(scene.Surfaces + t.bytes)
	made := &surface{Target: s, Plane: texture.NewPlane(config, s.Descriptor()), name: name, width: int(s.Width >> s.Level), height: int(s.Height >> s.Level)}
	t.all, t.bytes = append(t.all, made), t.bytes+(int(made.Bytes)+alignment-1)&^(alignment-1)
	return made
}

func (t *targets) addColor(c chooser, slot int) {
	f, s, swap := oneOf(c, "format", colorFormats...), t.shape(c), c.sometimes("swap", 40, 4)
	s.Format, s.SwizzleMode = f.image, tiledColor
	if t.samples == 0 {
		s.SwizzleMode = oneOf[uint32](c, "tiling", 0, 1, 2, 5, 6, 9, 10, 21, 22, 25, 26, tiledColor, tiledColor)
	}
	switch f.layout { // no host has other orders
	case 9, 17:
		swap &= 1
	case 8, 18:
		swap |= 2
	}
	if f.number == srgb {
		swap &= 1 // alpha must come last
	}
	t.colors[slot] = t.add("colour "+string(rune('0'+slot)), s)
	t.colors[slot].format = f
	t.registers.Set(`CB_COLOR%d_BASE =%d; CB_COLOR%[1]d_INFO FORMAT=%[3]d NUMBER_TYPE=%d COMP_SWAP=%d BLEND_CLAMP=%v SIMPLE_FLOAT=1`,
		slot, t.colors[slot].Address>>8, f.layout, f.number, swap, f.number != float && !f.integer())
	t.registers.Set(`CB_COLOR%d_VIEW SLICE_START=%d SLICE_MAX=%d MIP_LEVEL=%d; CB_COLOR%[1]d_ATTRIB NUM_SAMPLES=%[5]d NUM_FRAGMENTS=%[5]d FORCE_DST_ALPHA_1=%v`,
		slot, s.First, s.Last, s.Level, t.samples, c.chance("opaque", 10))
	t.registers.Set(`CB_COLOR%d_ATTRIB2 MIP0_WIDTH=%d MIP0_HEIGHT=%d MAX_MIP=%d; CB_COLOR%[1]d_ATTRIB3 COLOR_SW_MODE=%[5]d RESOURCE_TYPE=1 MIP0_DEPTH=%d`,
		slot, s.Width-1, s.Height-1, s.MaxLevel, s.SwizzleMode, s.Last)
}

func (t *targets) addDepth(c chooser, depth uint32, stencil bool) {
	s := t.shape(c)
	s.SwizzleMode = tiledDepth
	t.registers.Set("DB_Z_INFO SW_MODE=%d NUM_SAMPLES=%d MAXMIP=%d; DB_DEPTH_SIZE_XY X_MAX=%d Y_MAX=%d; DB_DEPTH_VIEW SLICE_START=%d SLICE_MAX=%d MIPID=%d",
		tiledDepth, t.samples, s.MaxLevel, s.Width-1, s.Height-1, s.First, s.Last, s.Level)
	s.Format = depth
	if depth != 0 {
		t.depth = t.add("depth", s)
		t.registers.Set("DB_Z_INFO FORMAT=%d; DB_Z_READ_BASE =%d; DB_Z_WRITE_BASE =%[2]d", map[uint32]int{depth16: 1, depth32: 3}[depth], t.depth.Address>>8)
	}
	s.Format = 5
	if stencil {
		t.stencil = t.add("stencil", s)
		t.registers.Set("DB_STENCIL_INFO FORMAT=1 SW_MODE=%d; DB_STENCIL_READ_BASE =%d; DB_STENCIL_WRITE_BASE =%[2]d", tiledDepth, t.stencil.Address>>8)
	}
}

// depthNudge keeps a stored depth, or a bound, apart from the depths of draws
// where the host's rounding would decide a tie.
func (t *targets) depthNudge() float32 {
	if t.depth != nil && t.depth.Target.Format == depth16 {
		return 1.0 / 1024
	}
	return 0
}

// stencilValue is one of so few that references meet them, with those at which counts wrap.
func stencilValue(r *rand.Rand) uint32 {
	return []uint32{0, 1, 2, 0x11, 0x33, 0x80, 0xfe, 0xff, r.Uint32N(256)}[r.IntN(9)]
}

// noise returns what the surfaces hold at first.
func (t *targets) noise(r *rand.Rand) []byte {
	bytes := make([]byte, t.bytes)
	for _, s := range t.all {
		var palette [32][]byte
		for i := range palette {
			var color [4]uint32
			for c := range color {
				switch {
				case s == t.depth:
					color[c] = math.Float32bits(float32(r.IntN(16))/16 + t.depthNudge())
				case s == t.stencil:
					color[c] = stencilValue(r)
				case s.Integer():
					color[c] = r.Uint32() >> r.IntN(32)
				default:
					color[c] = math.Float32bits(r.Float32())
				}
			}
			element, _ := binary.Append(nil, binary.LittleEndian, s.Encode(color))
			palette[i] = element[:s.ElementBytes()]
		}
		for at := range s.each {
			copy(bytes[at:], palette[r.IntN(len(palette))])
		}
	}
	return bytes
}
