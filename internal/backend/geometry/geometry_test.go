package geometry

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/wavelift/wavelift/internal/work"
)

// assembled feeds a draw with no indices, and spells each primitive's vertex ids.
func assembled(t *testing.T, d *work.Draw, corners int) (primitives []string) {
	d.Assembly.Instances, d.Assembly.Invocations, d.Assembly.Amplification, d.Assembly.MaxIndex = 1, 1, 1, 1<<32-1
	d.Assembly.GroupVertices, d.Assembly.GroupPrimitives = 8, 3
	d.Vertex.State = work.State{Graphics: work.Graphics{Stage: work.Primitive}, Wave: 32, Group: [3]uint32{32, 1, 1}}
	err := Feed(t.Context(), d, nil, func(_ *work.Dispatch, b *Batch) error {
		input := func(in work.Input, group int, lane uint32) uint32 {
			if b.Lane[in] == nil {
				return 0
			}
			return b.Lane[in][group*b.Lanes+int(lane)]
		}
		for g := range b.Groups {
			if b.Group[work.VertexCount][g] > 8 || b.Group[work.PrimitiveCount][g] > 3 {
				t.Fatalf("a group has %d vertices and %d primitives", b.Group[work.VertexCount][g], b.Group[work.PrimitiveCount][g])
			}
			for p := range b.Group[work.PrimitiveCount][g] {
				text := ""
				for c := range work.Input(corners) {
					text += fmt.Sprintf("%x", input(work.VertexID, g, input(work.VertexIndex+c, g, p)))
				}
				primitives = append(primitives, text)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return primitives
}

// The orders are those of the Vulkan specification, and of OpenGL's for the
// topologies that only it has.
func TestTopologies(t *testing.T) {
	for _, c := range []struct {
		topology    work.Topology
		count       uint32
		geometry    bool
		first, last string
	}{
		{work.LineList, 5, false, "01 23", "01 23"},
		{work.LineLoop, 3, false, "01 12 20", "01 12 20"},
		{work.TriangleList, 2, false, "", ""},
		{work.TriangleStrip, 6, false, "012 132 234 354", "012 213 234 435"},
		{work.TriangleFan, 5, false, "120 230 340", "012 023 034"},
		{work.Polygon, 4, false, "012 023", "120 230"},
		{work.QuadList, 9, false, "012 023 456 467", "013 123 457 567"},
		{work.QuadStrip, 6, false, "013 032 235 254", "013 203 235 425"},
		{work.LineStripAdjacent, 5, false, "12 23", "12 23"},
		{work.LineListAdjacent, 8, true, "0123 4567", "0123 4567"},
		{work.TriangleListAdjacent, 12, false, "024 68a", "024 68a"},
		{work.TriangleStripAdjacent, 6, true, "012543", "012543"},
		{work.TriangleStripAdjacent, 10, true, "012643 256840 426987", "012643 402568 426987"},
	} {
		for last, want := range map[bool]string{false: c.first, true: c.last} {
			d := work.Draw{Assembly: work.Assembly{Topology: c.topology, Count: c.count, Geometry: c.geometry}, Raster: work.Raster{ProvokingLast: last}}
			first, _, _ := strings.Cut(want, " ")
			if got := assembled(t, &d, len(first)); !slices.Equal(got, strings.Fields(want)) {
				t.Errorf("topology %d, provoking last %v: got %v, want %s", c.topology, last, got, want)
			}
		}
	}
}

func TestALongDrawLosesNothingBetweenBatches(t *testing.T) {
	const count = 10_000
	got := assembled(t, &work.Draw{Assembly: work.Assembly{Topology: work.TriangleFan, Count: count}}, 3)
	for i, text := range got {
		if want := fmt.Sprintf("%x%x0", i+1, i+2); text != want || len(got) != count-2 {
			t.Fatalf("of %d triangles, number %d is %s, want %s", len(got), i, text, want)
		}
	}
}

// The recorded jobs compare the cuts themselves with another tessellator's.
func TestTrianglesTileTheDomain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		state := work.Tessellation{
			Domain:    work.Domain(rapid.IntRange(1, 2).Draw(t, "domain")),
			Spacing:   work.Spacing(rapid.IntRange(0, 3).Draw(t, "spacing")),
			Clockwise: true, MaxFactor: 64,
		}
		factors := rapid.SliceOfN(rapid.Float32Range(0.25, 70), 6, 6).Draw(t, "factors")
		m := new(tessellator).cut(&state, [6]float32(factors))
		var twice int64
		for c := range slices.Chunk(m.indices, 3) {
			p, q, r := m.points[c[0]], m.points[c[1]], m.points[c[2]]
			twice += (int64(q.u)-int64(p.u))*(int64(r.v)-int64(p.v)) - (int64(q.v)-int64(p.v))*(int64(r.u)-int64(p.u))
		}
		if want := int64(state.Domain) << 32; twice != want {
			t.Fatalf("twice the area is %#x, want %#x", twice, want)
		}
	})
}

// The points, as u,v in hexadecimal, are those that lavapipe gives a geometry shader.
func TestPointsComeRingByRing(t *testing.T) {
	for _, c := range []struct {
		domain  work.Domain
		spacing work.Spacing
		factors [6]float32
		want    string
	}{
		{work.TriangleDomain, work.IntegerSpacing, [6]float32{1, 1, 1, 1}, "0,10000 0,0 10000,0"},
		{work.TriangleDomain, work.IntegerSpacing, [6]float32{1, 2, 1, 4},
			"0,10000 0,0 8000,0 10000,0 2aab,aaaa 2aab,6aaa 2aaa,2aab 6aaa,2aab aaaa,2aab 6aaa,6aab 5555,5555"},
		{work.QuadDomain, work.IntegerSpacing, [6]float32{1, 1, 1, 1, 1, 1}, "0,0 10000,0 10000,10000 0,10000"},
		{work.QuadDomain, work.IntegerSpacing, [6]float32{1, 2, 1, 1, 4, 2}, "0,10000 0,0 8000,0 10000,0 10000,10000 4000,8000 8000,8000 c000,8000"},
		{work.QuadDomain, work.IntegerSpacing, [6]float32{1, 1, 1, 1, 2, 4}, "0,10000 0,0 10000,0 10000,10000 8000,c000 8000,8000 8000,4000"},
		{work.QuadDomain, work.OddSpacing, [6]float32{1, 1, 3, 1, 1, 1},
			"0,10000 0,0 10000,0 10000,5555 10000,aaab 10000,10000 0,10000 0,0 10000,0 10000,10000"},
		{work.Isolines, work.IntegerSpacing, [6]float32{2, 2}, "0,0 8000,0 10000,0 0,8000 8000,8000 10000,8000"},
	} {
		m := new(tessellator).cut(&work.Tessellation{Domain: c.domain, Spacing: c.spacing, Points: true, MaxFactor: 64}, c.factors)
		var got []string
		for _, i := range m.indices {
			got = append(got, fmt.Sprintf("%x,%x", m.points[i].u, m.points[i].v))
		}
		if m.vertsPerPrim != 1 || !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("domain %d, factors %v: got %v, want %s", c.domain, c.factors, got, c.want)
		}
	}
}
