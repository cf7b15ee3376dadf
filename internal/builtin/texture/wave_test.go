package texture

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// logged is memory of noise that notes each address when it is first loaded.
type logged struct {
	*bound
	loads []uint64
}

func (l *logged) Load32(address uint64) uint32 {
	if !slices.Contains(l.loads, address) {
		l.loads = append(l.loads, address)
	}
	return l.bound.Load32(address)
}

func anyOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomSample(t testing.TB, r *rand.Rand) (*bound, SampleDescriptors) {
	i := image{kind: anyOf(r, Dim2D, Dim2D, Dim2D, Dim2DArray, Dim(r.IntN(6)), Dim3D, DimCube), format: anyOf(r, rgba8, rgba8, r.Uint32N(183)), mode: anyOf[uint32](r, 0, 1, 5, 9, 21, 25, modeZ, modeR),
		selects: r.Uint32N(1 << 12), width: anyOf(r, 1+r.Uint32N(300), 1<<14), height: 1 + r.Uint32N(70), depth: 1 + r.Uint32N(3), levels: anyOf(r, 1, 1+r.Uint32N(9))}
	if i.kind == DimCube {
		i.width, i.depth = i.height, 6*i.depth
	}
	i.firstLevel = r.Uint32N(i.levels)
	if i.mode >= firstXORMode {
		i.xor = r.Uint32N(16)
	}
	b := bind(t, Config(r.IntN(2))|anyOf(r, 0, configRepeatsChannels), i.words())
	b.forgetful = true
	p := Sampler{r.Uint32() &^ anyOf[uint32](r, 0, 0o444, 0o555|7<<9|3<<29|samplerUnnormalized|samplerForceDegamma, 0o555|7<<9|3<<29|samplerUnnormalized), anyOf(r, allLevels, r.Uint32()), r.Uint32() &^ anyOf[uint32](r, 0, 0x3fff), r.Uint32()}
	op := Op(anyOf(r, i.kind, i.kind, Dim2D, Dim2DArray)) | OpSample | anyOf(r, 0, OpGradients, OpGradients, OpUnnormalized)
	op |= anyOf(r, 0, Op(r.Uint32())&(OpGather|OpCompare|OpOffset|OpBaseLevel|3*OpChannel))
	return b, SampleDescriptors{op, b.shape, p, b.layout}
}

func TestWaveSamplerMatchesSample(t *testing.T) {
	const lanes = 32
	r, served, staged := rand.New(rand.NewPCG(1, 2)), 0, 0
	noise := make([]byte, 16<<20)
	rand.NewChaCha8([32]byte{}).Read(noise)
	for range 9000 {
		b, d := randomSample(t, r)
		w := NewWaveSampler(d)
		if w == nil || b.layout.Bytes == 0 {
			continue
		}
		served++
		var at [WavePointWords][]uint32
		for i := range at {
			at[i] = make([]uint32, lanes)
			for lane := range lanes {
				at[i][lane] = anyOf(r, r.Uint32(), 0, asBits(r.Float32()*4-1.5), asBits(r.Float32()), asBits(r.Float32()/32), asBits(float32(r.IntN(40000)-999)/512))
				if lane%4 != 0 && (i >= pointLOD && i < pointReference && r.IntN(30) != 0 || r.IntN(3) == 0) {
					at[i][lane] = at[i][lane-1]
				}
			}
		}
		var atHand []byte
		if (w.staged || w.nearest) && b.layout.Bytes <= uint64(len(noise)) && served%8 != 0 {
			atHand, b.bytes, b.forgetful = noise[:b.layout.Bytes], noise, false
			staged++
		}
		mask, got, want := uint64(r.Uint32()|r.Uint32()), &logged{bound: b}, &logged{bound: b}
		results := [4][]uint32{make([]uint32, lanes), make([]uint32, lanes), make([]uint32, lanes), make([]uint32, lanes)}
		w.Sample(got, atHand, mask, &at, &results)
		for lane := range lanes {
			word := func(i int) uint32 { return at[i][lane] }
			p := Point{Coordinates: [3]uint32{word(0), word(1), word(2)}, LOD: word(3), MinLOD: word(4), Gradients: [2][3]uint32{{word(5), word(6), word(7)}, {word(8), word(9), word(10)}},
				Reference: word(11), Offsets: word(12), Border: [4]uint32{word(13), word(14), word(15), word(16)}}
			if mask>>lane&1 == 0 {
				continue
			}
			value := Sample(want, d.Op, d.Shape, d.Sampler, d.Layout, p)
			if own := [4]uint32{results[0][lane], results[1][lane], results[2][lane], results[3][lane]}; own != value {
				t.Fatalf("%+x at %+x gives %x, not %x", d, p, own, value)
			}
		}
		if atHand == nil && !slices.Equal(got.loads, want.loads) {
			t.Fatalf("%+x loads %x, not %x", d, got.loads, want.loads)
		}
	}
	if served < 1000 || staged < 200 {
		t.Errorf("only %d samples were served, and %d in stages", served, staged)
	}
}

func TestBufferWaveMatchesLocate(t *testing.T) {
	r, whole := rand.New(rand.NewPCG(3, 4)), 0
	number := func() uint32 {
		return anyOf(r, 0, r.Uint32N(8), r.Uint32N(70), r.Uint32N(70), -r.Uint32N(20), r.Uint32())
	}
	for range 5000 {
		b := BufferOf([4]uint32{r.Uint32(), number()<<16&^(1<<31) | r.Uint32()&r.Uint32()&r.Uint32()&(1<<31), number(), r.Uint32()})
		var located, indices, offsets [32]uint32
		for i := range indices {
			indices[i], offsets[i] = number(), number()
		}
		a := BufferAccess{ScalarOffset: number(), Bytes: anyOf[uint32](r, 1, 2, 4, 8, 12, 16), Whole: r.IntN(2) == 0}
		inside, partly := b.LocateWave(located[:], indices[:], offsets[:], a.ScalarOffset, a.Bytes)
		whole += int(inside & 1)
		for lane := range uint32(len(located)) {
			a.Lane, a.Index, a.Offset = lane, indices[lane], offsets[lane]
			start, alone := b.LocateWhole(a)
			for dword := range (a.Bytes + 3) / 4 {
				address, passes := b.Locate(a, dword)
				if alone && (!passes || address != start+4*uint64(dword)) {
					t.Fatalf("%+v of %+v is not whole at %#x", a, b, start)
				}
				if partly>>lane&1 == 0 && (passes != (inside>>lane&1 != 0) || address != b.Base()+uint64(located[lane]+4*dword)) {
					t.Fatalf("dword %d of %+v of %+v is at %#x (%v), not at offset %#x", dword, a, b, address, passes, located[lane])
				}
			}
		}
	}
	if whole < 500 {
		t.Errorf("only %d accesses were inside", whole)
	}
}

func TestWavesConvertAsLanesDo(t *testing.T) {
	const lanes = 4
	r := rand.New(rand.NewPCG(5, 6))
	for i := range uint32(len(encodings) * 50) {
		format, selects := i%uint32(len(encodings)), r.Uint32N(1<<12)
		var words, decoded, encoded Lanes
		for c := range words {
			for lane := range lanes {
				words[c][lane] = anyOf(r, r.Uint32(), r.Uint32N(300), asBits(r.Float32()*3-1.5), words[c][max(lane-1, 0)])
			}
		}
		f := Format{encodingOf(format), selects}
		DecodeWave(format, selects, words.First(lanes), decoded.First(lanes))
		f.EncodeWave(words.First(lanes), &encoded)
		for lane := range lanes {
			if want := DecodeElement(format, selects, words.Of(lane)); decoded.Of(lane) != want {
				t.Fatalf("format %d with selects %o decodes %x as %x, not %x", format, selects, words.Of(lane), decoded.Of(lane), want)
			}
			if want := f.Encode(words.Of(lane)); encoded.Of(lane) != want {
				t.Fatalf("format %d with selects %o encodes %x as %x, not %x", format, selects, words.Of(lane), encoded.Of(lane), want)
			}
		}
	}
}

// BenchmarkWaveSample is for 64 lanes in quads.
func BenchmarkWaveSample(b *testing.B) {
	texture := bind(b, configRBPlus, image{kind: Dim2D, format: rgba8, mode: modeR, width: 256, height: 256, levels: 9}.words())
	var at [WavePointWords][]uint32
	for i := range at {
		at[i] = make([]uint32, 64)
	}
	for lane := range 64 {
		at[0][lane], at[1][lane], at[pointGradients][lane] = asBits(float32(lane)/99), asBits(0.7), asBits(0.01+float32(lane/4)/9999)
	}
	results, bytes := [4][]uint32{make([]uint32, 64), make([]uint32, 64), make([]uint32, 64), make([]uint32, 64)}, make([]byte, texture.layout.Bytes)
	for _, c := range []struct {
		name    string
		sampler Sampler
	}{{"nearest", Sampler{}}, {"bilinear", Sampler{0, 0, linear}}, {"trilinear", Sampler{0, allLevels, linear | mipLinear}}} {
		d := SampleDescriptors{Op(Dim2D) | OpSample | OpGradients, texture.shape, c.sampler, texture.layout}
		b.Run(c.name+"/wave", func(b *testing.B) {
			for w := NewWaveSampler(d); b.Loop(); {
				w.Sample(nil, bytes, 1<<64-1, &at, &results)
			}
		})
		b.Run(c.name+"/lanes", func(b *testing.B) {
			for b.Loop() {
				for lane := range 64 {
					Sample(flat{}, d.Op, d.Shape, d.Sampler, d.Layout, Point{Coordinates: [3]uint32{at[0][lane], at[1][lane]}, Gradients: [2][3]uint32{{at[pointGradients][lane]}}})
				}
			}
		})
	}
}
