package texture

import (
	"testing"

	"github.com/wavelift/wavelift/internal/amd/profile"
)

const (
	r32Uint  = 20
	r32Float = 22
	rgba8    = 56
	rgba32F  = 77
)

var formatOfSize = map[uint32]uint32{1: 5, 2: 11, 4: r32Uint, 8: 62, 16: 75}

func TestTilingAgainstAddrlib(t *testing.T) {
	for _, row := range readTable(t, "testdata/addrlib.txt") {
		i := image{
			kind: Dim2DArray, mode: row[2], format: formatOfSize[row[3]], sampleBits: row[4],
			width: row[5], height: row[6], depth: row[7], levels: row[8], xor: row[9],
		}
		if row[1] != 0 {
			i.kind = Dim3D
		} else if i.sampleBits != 0 {
			i.kind = Dim2DMSAAArray
		}
		b := bind(t, Config(row[0]), i.words())
		var sum digest
		var last uint64
		random := sequence(1)
		for level := range i.levels {
			size := Size(Op(i.kind), b.shape, b.layout, level)
			for range 64 {
				last = b.offset(Texel{random.next() % size[0], random.next() % size[1], random.next() % size[2], level, random.next() % (1 << i.sampleBits)})
				sum.add(uint32(last))
			}
		}
		if got := [3]uint32{uint32(b.layout.Bytes), uint32(last), uint32(sum)}; got != [3]uint32(row[10:]) || b.shape.problem() != NoProblem {
			t.Errorf("RB+ %d, %+v: got %v and %v, want %v", row[0], i, got, b.shape.problem(), row[10:])
		}
	}
}

// The terms were measured on a PS5 by the OOPS project.
func TestTilingAgainstTheConsole(t *testing.T) {
	config, err := ConfigOf(profile.PS5)
	if err != nil {
		t.Fatal(err)
	}
	for mode, terms := range map[uint32][2][7]uint32{
		modeR: {{0x4, 0x8, 0x80, 0x100, 0x2200, 0x800, 0x8400}, {0x10, 0x20, 0x40, 0x1100, 0x200, 0x400, 0x4800}},
		modeZ: {{0x4, 0x10, 0x40, 0x100, 0x2200, 0x800, 0x8400}, {0x8, 0x20, 0x80, 0x1100, 0x200, 0x400, 0x4800}},
	} {
		const width, height = 300, 200
		b := bind(t, config, image{kind: Dim2D, format: r32Uint, mode: mode, width: width, height: height}.words())
		for i := range uint32(width * height) {
			x, y := i%width, i/width
			offset := (y/128*3 + x/128) << 16
			for bit := range 7 {
				offset ^= x>>bit&1*terms[0][bit] ^ y>>bit&1*terms[1][bit]
			}
			b.Store32(testBase+uint64(offset), i)
		}
		for i := range uint32(width * height) {
			if got := Load(b, 0, b.shape, b.layout, Texel{X: i % width, Y: i / width}); got[0] != i {
				t.Fatalf("mode %d: texel %d holds %d", mode, i, got[0])
			}
		}
	}
}

func TestKnownOffsets(t *testing.T) {
	pitched := image{kind: Dim2D, format: rgba8, width: 100, height: 2, depth: 256}
	for _, c := range []struct {
		name   string
		config Config
		image  image
		at     Texel
		want   uint64
	}{
		{"rows pad to 256 bytes", 0, image{kind: Dim2D, format: rgba8, width: 100, height: 2}, Texel{Y: 1}, 512},
		{"each slice of a linear volume has a chain", 0, image{kind: Dim3D, format: rgba8, width: 4, height: 4, depth: 4, levels: 2}, Texel{X: 2, Y: 2, Z: 2}, 0x1008},
		{"DEPTH is no pitch on the console", 0, pitched, Texel{Y: 1}, 512},
		{"DEPTH is a pitch on gfx1030", configRBPlus | configPitchInDepth, pitched, Texel{Y: 1}, 1024},
		{"a view starts at its first layer", 0, image{kind: Dim2DArray, format: rgba8, width: 4, height: 4, depth: 5, firstLayer: 3}, Texel{Z: 1}, 4 * 1024},
		{"a compressed element is 4 x 4", 0, image{kind: Dim2D, format: 169, width: 130, height: 8}, Texel{X: 9, Y: 5}, 512 + 16},
		{"96 bits", 0, image{kind: Dim2D, format: 74, width: 22, height: 2}, Texel{X: 1, Y: 1}, 512 + 12},
	} {
		if got := bind(t, c.config, c.image.words()).offset(c.at); got != c.want {
			t.Errorf("%s: offset %#x, want %#x", c.name, got, c.want)
		}
	}
}

func TestOutsideTheView(t *testing.T) {
	b := bind(t, 0, image{kind: Dim2DArray, format: 1, selects: 0o1004, mode: 22, width: 9, height: 5, depth: 3, levels: 3, firstLevel: 1}.words())
	b.fill(func(Texel) [4]uint32 { return floats(1, 0, 0, 0) })
	for _, at := range []Texel{{X: 4}, {Y: 2}, {Z: 3}, {Level: 2}, {X: 2, Level: 1}, {X: 1 << 31}, {Level: 16}} {
		Store(b, OpStore, b.shape, b.layout, at, [4]uint32{})
		if got := Load(b, 0, b.shape, b.layout, at); got != floats(0, 0, 0, 1) {
			t.Errorf("%+v loads as %x", at, got)
		}
	}
	if got := Load(b, 0, b.shape, b.layout, Texel{}); got != floats(1, 0, 0, 1) {
		t.Errorf("the first texel became %x", got)
	}
	for level, want := range [][4]uint32{{4, 2, 3, 2}, {2, 1, 3, 2}, {0, 0, 0, 2}} {
		if got := Size(Op(Dim2DArray), b.shape, b.layout, uint32(level)); got != want {
			t.Errorf("level %d has size %v, want %v", level, got, want)
		}
	}
}

func TestShapeHasNoAddressOrSize(t *testing.T) {
	small := image{kind: Dim2DArray, format: rgba8, mode: modeR, width: 8, height: 8, levels: 2}
	large := image{kind: Dim2DArray, format: rgba8, mode: modeR, width: 999, height: 77, depth: 9, levels: 7, firstLevel: 2, firstLayer: 1, xor: 0x12345}
	if a, b := ShapeOf(0, small.words()), ShapeOf(0, large.words()); a != b {
		t.Errorf("the shapes differ: %x and %x", a, b)
	}
}

func TestConfigOf(t *testing.T) {
	if config, err := ConfigOf(profile.GFX1030); err != nil || config != configRBPlus|configPitchInDepth {
		t.Errorf("gfx1030 has %v, %v", config, err)
	}
	if _, err := ConfigOf(&profile.Profile{AddrConfig: 3}); err == nil {
		t.Error("eight pipes are taken for sixteen")
	}
}
