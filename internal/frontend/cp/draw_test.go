package cp_test

import (
	"context"
	"slices"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/work"
)

func setContext(offset uint32, values ...uint32) words {
	return packet(0x69, append(words{offset}, values...)...)
}

// Offsets in the SH bank, and in the context's.
const (
	vertexUserData = 0x4c
	pixelUserData  = 0x0c
	lineWidth      = 0x282
)

// drawState is enough for a draw with no targets. Its vertex program has four user
// SGPRs, and its pixel program two.
var drawState = slices.Concat(
	packet(0x79, 0x242, 4),  // triangles
	setContext(0x2f9, 0x2d), // PA_SU_VTX_CNTL
	setSH(0x48, 0x100, 0, 0, 4<<1),
	setSH(0x08, 0x200, 0, 0, 2<<1),
)

func drawAuto(count uint32) words { return packet(0x2d, count, 2) }

func (r *rig) serials() (serials []uint64) {
	for i := range r.draws {
		serials = append(serials, r.draws[i].Serial)
	}
	return serials
}

func TestSerials(t *testing.T) {
	r := newRig(t)
	r.run(drawState, setContext(lineWidth, 8), drawAuto(3), setContext(lineWidth, 16), drawAuto(3))
	first, other := r.draws[0].Serial, r.draws[1].Serial
	if first == 0 || other == 0 || first == other {
		t.Fatalf("two states have the serials %d and %d", first, other)
	}
	r.draws = nil
	r.run(setContext(lineWidth, 8), drawAuto(3),
		setSH(vertexUserData, 7), packet(0x2f, 5), drawAuto(6), // arguments
		group64, drawAuto(3), // compute state
		setContext(0x1b0, 9), drawAuto(3), // an attribute that there is not
		packet(0x12, 3), drawState, setContext(lineWidth, 16), drawAuto(3), // push and clear
		packet(0x12, 2), drawAuto(3), // pop
	)
	if got, want := r.serials(), []uint64{first, first, first, first, other, first}; !slices.Equal(got, want) {
		t.Errorf("serials %v, want %v", got, want)
	}
	if d := r.draws[1]; d.Vertex.UserData[0] != 7 || d.Assembly.Count != 6 || d.Assembly.Instances != 5 || d.Raster.LineWidth != 1 || r.draws[4].Raster.LineWidth != 2 {
		t.Errorf("user data %v, %+v, lines of %v", d.Vertex.UserData, d.Assembly, d.Raster.LineWidth)
	}

	second := newRig(t)
	second.run(drawState, setContext(lineWidth, 24), drawAuto(3), setContext(0x2e5, 1), drawAuto(3)) // then with stream-out
	if got := second.serials(); got[0] == first || got[0] == other || got[0] == 0 || got[1] != 0 {
		t.Errorf("another processor gives the serials %v, after %d and %d", got, first, other)
	}
}

// A state that keeps coming back keeps its serial, however many others pass.
func TestDrawCacheIsBounded(t *testing.T) {
	r := newRig(t)
	state := func(width uint32) uint64 {
		r.draws = r.draws[:0]
		r.run(setContext(lineWidth, width), drawAuto(3))
		if got := r.draws[0].Raster.LineWidth; got != float32(width)/8 {
			t.Fatalf("lines of %v for a WIDTH of %d", got, width)
		}
		return r.draws[0].Serial
	}
	r.run(drawState)
	hot, cold := state(0), state(1)
	for width := range uint32(2 * cp.Generation) {
		state(2 + width)
		if width%1000 == 0 && state(0) != hot {
			t.Fatalf("a new serial after %d states", width)
		}
	}
	if state(1) == cold {
		t.Error("nothing was dropped")
	}
}

func TestWalkStartsNoWork(t *testing.T) {
	r := newRig(t)
	packets := 0
	dwords := r.put(commands, group64, setSH(0x201, 1, 1, 1), setSH(0x200, 1))
	r.succeeds(cp.NewWalker(profile.GFX1030, &r.Space).Walk(t.Context(), cp.Graphics, commands, uint32(dwords), func(cp.Visit) error {
		packets++
		return nil
	}))
	if packets != 3 {
		t.Errorf("%d packets", packets)
	}
}

// idleRig takes draws and does nothing.
type idleRig struct{ *rig }

func (idleRig) Record(context.Context, work.Command) error { return nil }

// manyDraws gives each draw its user data, and some state to each of so many.
func manyDraws(t testing.TB, draws, each int, state func(n uint32) words) (submit func()) {
	r := newRig(t)
	p, stream := cp.New(profile.GFX1030, idleRig{r}), []words{drawState}
	for i := range draws {
		if i%each == 0 {
			stream = append(stream, state(uint32(i/each)))
		}
		stream = append(stream, setSH(vertexUserData, uint32(i), 1, 2, 3), packet(0x27, 300, data, 0, 300, 0))
	}
	dwords := uint32(r.put(commands, stream...))
	return func() { r.succeeds(p.Submit(context.Background(), cp.Graphics, commands, dwords)) }
}

func nthProgram(n uint32) words { return setSH(0x08, 0x200+n) }

func TestDrawsAllocateNothing(t *testing.T) {
	if n := testing.AllocsPerRun(3, manyDraws(t, 200, 10, nthProgram)); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkDraws(b *testing.B) {
	for _, c := range []struct {
		name        string
		draws, each int
	}{{"frame", 2000, 45}, {"cached-state-each", 2000, 1}, {"new-state-each", 4 * cp.Generation, 1}} {
		b.Run(c.name, func(b *testing.B) {
			submit := manyDraws(b, c.draws, c.each, nthProgram)
			submit()
			b.ReportAllocs()
			for b.Loop() {
				submit()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*c.draws), "ns/draw")
		})
	}
}
