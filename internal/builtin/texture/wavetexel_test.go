package texture

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestWaveImageMatchesLoadAndStore(t *testing.T) {
	const lanes = 32
	r, served := rand.New(rand.NewPCG(3, 4)), 0
	noise := make([]byte, 1<<20)
	rand.NewChaCha8([32]byte{}).Read(noise)
	column := func(value func() uint32) []uint32 {
		words := make([]uint32, lanes)
		for lane := range words {
			words[lane] = value()
		}
		return words
	}
	below := func(n uint32) []uint32 { return column(func() uint32 { return r.Uint32N(n) }) }
	for range 3000 {
		i := image{kind: anyOf(r, Dim1D, Dim2D, Dim2DArray, Dim3D), format: anyOf(r, rgba8, r.Uint32N(183), r.Uint32N(78)), mode: anyOf[uint32](r, 0, 1, 5, 9, 21, 25, modeZ, modeR),
			selects: r.Uint32N(1 << 12), width: 1 + r.Uint32N(90), height: 1 + r.Uint32N(40), depth: 1 + r.Uint32N(3), levels: 1 + r.Uint32N(4)}
		i.firstLevel = r.Uint32N(i.levels)
		if i.mode == modeR && r.IntN(2) == 0 {
			i.kind, i.sampleBits, i.levels, i.firstLevel = Dim2DMSAAArray, 1+r.Uint32N(3), 1, 0
		}
		b := bind(t, Config(r.IntN(2))|anyOf(r, 0, configRepeatsChannels), i.words())
		d := TexelDescriptors{Op(i.kind) | OpStore, b.shape, b.layout}
		w := NewWaveImage(d)
		at, mask := WaveTexels{below(i.width + 1), below(i.height + 1), below(i.depth + 1), below(1), below(9)}, uint64(r.Uint32()|r.Uint32())
		if w == nil || Check(d.Op, d.Shape, Sampler{}) != NoProblem || !w.Serves(noise, mask, &at) {
			continue
		}
		served++
		own := bytes.Clone(noise[:b.layout.Bytes])
		b.bytes = bytes.Clone(own)
		var loaded, stored [4][]uint32
		for c := range 4 {
			loaded[c], stored[c] = below(1), column(func() uint32 { return anyOf(r, 0, 0, 0, 0, r.Uint32(), asBits(r.Float32())) })
		}
		w.Load(own, mask, &at, &loaded)
		w.Store(own, mask, &at, &stored)
		each := func(f func(lane int, at Texel)) {
			for lane := range lanes {
				if mask>>lane&1 != 0 {
					f(lane, Texel{at.X[lane], at.Y[lane], at.Z[lane], 0, at.Sample[lane]})
				}
			}
		}
		ofLane := func(v *[4][]uint32, lane int) [4]uint32 {
			return [4]uint32{v[0][lane], v[1][lane], v[2][lane], v[3][lane]}
		}
		each(func(lane int, at Texel) {
			if want := Load(b, d.Op, d.Shape, d.Layout, at); ofLane(&loaded, lane) != want {
				t.Fatalf("%+v loads %x at %v, not %x", i, ofLane(&loaded, lane), at, want)
			}
		})
		each(func(lane int, at Texel) { Store(b, d.Op, d.Shape, d.Layout, at, ofLane(&stored, lane)) })
		if !bytes.Equal(own, b.bytes) {
			t.Fatalf("%+v stores other bytes", i)
		}
	}
	if served < 1000 {
		t.Errorf("only %d images were served", served)
	}
}
