package metadata_test

import (
	"encoding/binary"
	"fmt"
	"image"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/metadata"
	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

const depthTiling = 24

var formatOfSize = map[uint32]uint32{1: 5, 2: 11, 4: 20, 8: 62, 16: 75}

// addrlibCase is a line of testdata/addrlib.txt.
type addrlibCase struct {
	gpu *profile.Profile
	metadata.Surface
	target texture.Target
	bytes  uint64
	texels [][]uint32 // x, y, layer and nibble
}

func addrlibCases(t *testing.T) (cases []addrlibCase) {
	text, err := os.ReadFile("testdata/addrlib.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if line[0] == '#' {
			continue
		}
		var row []uint32
		for word := range strings.FieldsSeq(line) {
			n, err := strconv.ParseUint(word, 10, 32)
			if err != nil {
				t.Fatal(err)
			}
			row = append(row, uint32(n))
		}
		c := addrlibCase{gpu: []*profile.Profile{profile.GFX1013, profile.GFX1030}[row[0]], bytes: uint64(row[9]), texels: slices.Collect(slices.Chunk(row[10:], 4))}
		c.target = texture.Target{Address: texels, Format: formatOfSize[row[3]], Selects: 0xfac, SwizzleMode: renderTiling, SampleBits: row[4], Width: row[5], Height: row[6], Last: row[7] - 1}
		c.Kind = metadata.Kind(row[1])
		if c.Kind == metadata.HTileDepth {
			c.target.SwizzleMode = depthTiling
		}
		c.Surface.Surface = work.Surface{Image: c.target.Descriptor(), Width: row[5], Height: row[6], Layers: row[7], Samples: 1 << row[4]}
		c.Address, c.PipeAligned, c.HasClear = base+memory.Address(row[8])<<8, row[2] != 0, true
		cases = append(cases, c)
	}
	return cases
}

// words is a builtin.Memory of metadata.
type words struct{ *machine }

func (m words) Load32(at uint64) uint32 { return binary.LittleEndian.Uint32(m.bytes[at-base:]) }
func (words) Unbound(uint64) bool       { return false }
func (words) Store8(uint64, uint32)     {}
func (words) Store16(uint64, uint32)    {}
func (words) Store32(uint64, uint32)    {}

// Clearing the value that addrlib gives for a texel clears its tile and no other.
func TestTilesAgainstAddrlib(t *testing.T) {
	m := newMachine(t, 0, false)
	m.declines = true
	for _, c := range addrlibCases(t) {
		name := fmt.Sprintf("%s, kind %d, aligned %v, %+v", c.gpu.Name, c.Kind, c.PipeAligned, c.target)
		if got := c.Range(c.gpu); got.Start != base || got.Size != c.bytes {
			t.Errorf("%s: the metadata is at %v, and should have %d bytes", name, got, c.bytes)
		}
		for _, texel := range c.texels {
			// A view of one layer needs only that layer's metadata, which is moved to base.
			x, y, layer, slice := texel[0], texel[1], texel[2], uint32(c.bytes)/c.Layers
			s, target, nibble := c.Surface, c.target, texel[3]-2*layer*slice
			target.First, target.Last = layer, layer
			s.Image, s.Layers, s.Address = target.Descriptor(), 1, s.Address-memory.Address(layer*slice)
			for i := range m.bytes[:slice] {
				m.bytes[i] = 0xff
			}
			m.bytes[nibble/2] = 0
			if c.Kind == metadata.CMask {
				m.bytes[nibble/2] = 0xf0 >> (nibble % 2 * 4)
			}
			if c.Kind != metadata.CMask {
				expectPending(t, name, words{m}, c.gpu, &s, x, y)
			}
			m.clears = nil
			if err := metadata.Eliminate(m, c.gpu, &s); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			tile := 64
			if c.Kind == metadata.DCC {
				tile = 256 / texture.FormatOf(s.Image).ElementBytes()
			}
			found := false
			for _, clear := range m.clears {
				found, tile = found || image.Pt(int(x), int(y)).In(clear.Area), tile-clear.Area.Dx()*clear.Area.Dy()
			}
			if !found || tile < 0 {
				t.Errorf("%s: texel %v gives the clears %+v", name, texel, m.clears)
			}
		}
	}
}

// expectPending checks that a program sees a clear at one texel, and none two tiles away.
func expectPending(t *testing.T, name string, m words, gpu *profile.Profile, s *metadata.Surface, x, y uint32) {
	d := s.Image
	d[6], d[7] = 1<<21|uint32(s.Address)>>8<<24, uint32(s.Address>>16)
	if s.PipeAligned {
		d[6] |= 1 << 19
	}
	config, _ := texture.ConfigOf(gpu)
	for _, column := range []uint32{x, x ^ 32} {
		_, pending := metadata.PendingAt(m, metadata.ChipOf(gpu), texture.ShapeOf(config, d), texture.LayoutOf(config, d), d, texture.Texel{X: column, Y: y})
		if pending != (column == x) {
			t.Errorf("%s: with a clear at (%d, %d), pending is %v in column %d", name, x, y, pending, column)
		}
	}
}

func TestNeighbouringTilesShareAClear(t *testing.T) {
	m := newMachine(t, 0xffff_ffff, false)
	clear(m.bytes[:64]) // unaligned DCC is in Morton order
	if err := metadata.EliminateImage(m, gpu, screen); err != nil || len(m.clears) != 1 || m.clears[0].Area != image.Rect(0, 0, 64, 64) {
		t.Errorf("got %v and the clears %+v", err, m.clears)
	}
	if word, known := m.Constant(screenDCC); !known || word != 0xffff_ffff {
		t.Errorf("the metadata is known to be %#x: %v", word, known)
	}
}

// A fill's word need not give all its tiles one value.
func TestAFillOfSeveralValues(t *testing.T) {
	m := newMachine(t, 0xffff_c000, true)
	if err := metadata.EliminateImage(m, gpu, descriptor(texture.Target{Width: 16, Height: 16})); err != nil {
		t.Fatal(err)
	}
	if len(m.clears) != 2 || m.clears[0].Area != image.Rect(0, 0, 8, 8) || m.clears[1].Area != image.Rect(8, 0, 16, 8) || m.clears[1].Element[0] != 0xffff_ffff {
		t.Errorf("clears: %+v", m.clears)
	}
}

func TestASampleSeesTheClearsOfItsTexels(t *testing.T) {
	m := newMachine(t, 0xffff_ffff, false)
	m.bytes[3] = 0 // the tile at (8, 8)
	d, linear := descriptor(texture.Target{Width: 32, Height: 32}), texture.Sampler{0o222, 0, 1<<20 | 1<<22}
	config, _ := texture.ConfigOf(gpu)
	for x, want := range map[float32]bool{7.5: false, 7.6: true, 16.4: true, 16.5: false} {
		at := texture.Point{Coordinates: [3]uint32{math.Float32bits(x / 32), math.Float32bits(0.3)}}
		op := texture.OpSample | texture.Op(texture.Dim2D)
		if _, got := metadata.PendingInSample(words{m}, metadata.ChipOf(gpu), texture.ShapeOf(config, d), texture.LayoutOf(config, d), d, op, linear, at); got != want {
			t.Errorf("at x = %v, pending is %v", x, got)
		}
	}
}
