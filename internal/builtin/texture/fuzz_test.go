package texture

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"
)

// access is all that an image instruction is given.
type access struct {
	Config  Config
	Op      Op
	Image   [8]uint32
	Sampler Sampler
	Texel   Texel
	Point   Point
}

// try checks that an access neither panics nor leaves its image. A device runs
// on after a refusal, so that holds for those that Check refuses too.
func (a access) try(t *testing.T) {
	DescribeImage(a.Image)
	DescribeSampler(a.Sampler)
	b := bind(t, a.Config, a.Image)
	if Check(a.Op, b.shape, a.Sampler) >= ProblemCount {
		t.Fatal("a problem has no name")
	}
	if b.layout.Bytes > MaxImageBytes {
		return
	}
	b.forgetful = true
	Store(b, a.Op, b.shape, b.layout, a.Texel, Load(b, a.Op, b.shape, b.layout, a.Texel))
	Size(a.Op, b.shape, b.layout, a.Texel.Level)
	Sample(b, a.Op, b.shape, a.Sampler, b.layout, a.Point)
}

func accessOf(data []byte) (a access) {
	padded := append(bytes.Clone(data), make([]byte, binary.Size(a))...)
	if _, err := binary.Decode(padded, binary.LittleEndian, &a); err != nil {
		panic(err)
	}
	return a
}

func FuzzAccess(f *testing.F) {
	for _, i := range []image{
		{kind: Dim2D, format: rgba8, mode: modeR, width: 70, height: 33, levels: 7},
		{kind: Dim3D, format: 179, mode: 21, width: 9, height: 5, depth: 20, levels: 3},
		{kind: DimCube, format: r32Float, width: 4, height: 4, depth: 6},
	} {
		seed, err := binary.Append(nil, binary.LittleEndian, access{Op: Op(i.kind) | OpSample, Image: i.words(), Sampler: Sampler{0, allLevels, linear | mipLinear}})
		if err != nil {
			f.Fatal(err)
		}
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) { accessOf(data).try(t) })
}

func TestRandomAccesses(t *testing.T) {
	source := rand.NewChaCha8([32]byte{})
	random, data := rand.New(source), make([]byte, binary.Size(access{}))
	for range 20_000 {
		source.Read(data)
		a := accessOf(data)
		a.Image[1] &^= 256 << 20
		a.Image[2] &= 0x3f<<14 | 0xf
		a.Image[4] &= 0x3000f
		a.Texel = Texel{random.Uint32N(40), random.Uint32N(40), random.Uint32N(4), random.Uint32N(2), random.Uint32N(2)}
		a.try(t)
	}
}
