package texture

import (
	"encoding/binary"
	"os"
	"strconv"
	"strings"
	"testing"
)

const testBase = 0x12_3400_0000

// image describes a descriptor. Zero sizes stand for 1, and no selects for XYZW.
type image struct {
	kind                    Dim
	format, mode, selects   uint32
	width, height, depth    uint32
	levels, firstLevel, xor uint32
	sampleBits, firstLayer  uint32
}

func (i image) words() [8]uint32 {
	width, last := max(i.width, 1)-1, max(i.levels, 1)-1+i.sampleBits
	if i.selects == 0 {
		i.selects = xyzw
	}
	return [8]uint32{
		testBase>>8 | i.xor,
		i.format<<20 | width<<30,
		width>>2 | (max(i.height, 1)-1)<<14 | 1<<31,
		i.selects | i.firstLevel<<12 | last<<16 | i.mode<<20 | (8+uint32(i.kind))<<28,
		max(i.depth, 1) - 1 | i.firstLayer<<16,
		last << 4,
	}
}

// bound is an image in memory, which fails the test at an access outside it.
type bound struct {
	t         testing.TB
	shape     Shape
	layout    Layout
	bytes     []byte
	forgetful bool // no bytes are kept, and loads give noise
}

func bind(t testing.TB, config Config, words [8]uint32) *bound {
	return &bound{t: t, shape: ShapeOf(config, words), layout: LayoutOf(config, words)}
}

func (b *bound) at(address uint64, size uint64) []byte {
	offset := address - b.layout.Base
	if offset >= b.layout.Bytes || offset%size != 0 {
		b.t.Fatalf("%d bytes at offset %#x of an image of %#x", size, offset, b.layout.Bytes)
	}
	if b.forgetful {
		return binary.LittleEndian.AppendUint32(nil, uint32(address)*0x9e3779b1)
	}
	if b.bytes == nil {
		b.bytes = make([]byte, b.layout.Bytes)
	}
	return b.bytes[offset:]
}

func (*bound) Unbound(uint64) bool          { return false }
func (b *bound) Load32(a uint64) uint32     { return binary.LittleEndian.Uint32(b.at(a, 4)) }
func (b *bound) Store8(a uint64, v uint32)  { b.at(a, 1)[0] = byte(v) }
func (b *bound) Store16(a uint64, v uint32) { binary.LittleEndian.PutUint16(b.at(a, 2), uint16(v)) }
func (b *bound) Store32(a uint64, v uint32) { binary.LittleEndian.PutUint32(b.at(a, 4), v) }

func (b *bound) offset(at Texel) uint64 {
	address, inside := Locate(b.shape, b.layout, at)
	if !inside {
		b.t.Fatalf("the image lacks %+v", at)
	}
	return address - testBase
}

// fill stores a value in every texel.
func (b *bound) fill(value func(at Texel) [4]uint32) *bound {
	for level := range b.layout.Levels {
		size := Size(Op(Dim3D), b.shape, b.layout, level)
		for i := range size[0] * size[1] * size[2] {
			at := Texel{X: i % size[0], Y: i / size[0] % size[1], Z: i / size[0] / size[1], Level: level}
			Store(b, OpStore, b.shape, b.layout, at, value(at))
		}
	}
	return b
}

// sequence and digest are simple enough to be repeated beside an outside oracle.
type (
	sequence uint32
	digest   uint32
)

func (s *sequence) next() uint32 {
	*s = *s*1664525 + 1013904223
	return uint32(*s >> 8)
}

func (d *digest) add(word uint32) {
	*d = (*d ^ digest(word)) * 16777619
	*d ^= *d >> 15
}

func readTable(t *testing.T, name string) (rows [][]uint32) {
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if line[0] == '#' {
			continue
		}
		var row []uint32
		for _, word := range strings.Fields(line) {
			n, err := strconv.ParseUint(word, 10, 32)
			if err != nil {
				t.Fatal(err)
			}
			row = append(row, uint32(n))
		}
		rows = append(rows, row)
	}
	if len(rows) == 0 {
		t.Fatalf("%s is empty", name)
	}
	return rows
}
