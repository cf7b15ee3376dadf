package texture

import (
	"math"
	"math/rand/v2"
	"testing"
)

// withTable is an image of noise, and after it a quad table.
type withTable struct {
	*bound
	words map[uint64]uint32
}

const tableBase = 1 << 46

func (w withTable) Store32(address uint64, value uint32) { w.words[address] = value }

func (w withTable) Load32(address uint64) uint32 {
	if address < tableBase {
		// Floats have all kinds of exponent, the last too.
		return w.bound.Load32(address) | uint32(address)%12/8*0x7f807c00
	}
	word, ok := w.words[address]
	if !ok {
		w.t.Fatalf("offset %#x is outside the table", address-tableBase)
	}
	return word
}

func TestQuadTablesGiveWhatImagesGive(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 12))
	n := random.Uint32N
	coordinate := func() uint32 {
		return []uint32{random.Uint32(), asBits(float32(n(65))/16 - 1), asBits(random.Float32()*3 - 1), asBits(float32(math.Inf(int(n(2)) - 1)))}[n(4)]
	}
	for accepted := 0; accepted < 500; {
		i := image{kind: Dim2D, format: []uint32{r32Float, n(183)}[n(2)], mode: n(2) * modeR, selects: n(2) * n(1<<12), width: 1<<n(4) + n(2), height: 1 + n(9), levels: 1 + n(2)*n(3)}
		op := Op(Dim2D) | OpSample | Op(n(2))*OpCompare | Op(n(4)/3)*(OpGather|Op(n(2))*OpBaseLevel|Op(n(4))*OpChannel)
		p := Sampler{n(64)&(n(64)|0o22) | n(8)<<compareShift | n(2)*n(3)<<29, n(2)*n(0x200) | allLevels, n(16)<<20 | n(3)<<26 | n(2)*n(1<<14)}
		at, b := Point{LOD: asBits(float32(n(2) * n(3)))}, bind(t, configRBPlus, i.words())
		modes, ok := QuadsFor(append([]uint32{uint32(op), b.shape.Texel, b.shape.Form}, p[:]...), []uint32{at.LOD, 0})
		if !ok {
			continue
		}
		accepted, b.forgetful = accepted+1, true
		m, table := withTable{b, map[uint64]uint32{}}, QuadTableOf(i.width, i.height)
		for entry := range uint32(12 * 12) {
			StoreQuad(m, b.shape, modes, b.layout, tableBase, entry%12, entry/12)
		}
		if len(m.words) != int(4*table.Pitch*table.Rows) {
			t.Fatalf("%+v has a table of %d words", i, len(m.words))
		}
		for range 100 {
			at.Coordinates, at.Reference = [3]uint32{coordinate(), coordinate()}, coordinate()
			got := SampleQuad(m, op, b.shape, p, tableBase, table, [2]uint32(at.Coordinates[:]), at.Reference)
			for c, want := range Sample(m, op, b.shape, p, b.layout, at) {
				if got[c] != want && asFloat(got[c]) != asFloat(want) && !(isNaN(got[c]) && isNaN(want)) {
					t.Fatalf("%+v, op %#x, %s, at %x: component %d is %#x, want %#x", i, op, DescribeSampler(p), at.Coordinates, c, got[c], want)
				}
			}
		}
	}
}
