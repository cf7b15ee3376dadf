package tessellator

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/wavelift/wavelift/internal/work"
)

// BenchmarkLanes reports how well triangles fill groups. A patch's factors are
// within 1 of each other, and from 3 to 16.
func BenchmarkLanes(b *testing.B) {
	mode := ModeOf(&work.Tessellation{Domain: work.TriangleDomain, Spacing: work.OddSpacing})
	for _, lanes := range []uint32{32, 64, 128} {
		b.Run(fmt.Sprint(lanes), func(b *testing.B) {
			random, size := rand.New(rand.NewPCG(1, 2)), Size{lanes, lanes}
			var launched, vertices, triangles float64
			for b.Loop() {
				var factors [6]float32
				least := 3 + 12*random.Float32()
				for i := range factors {
					factors[i] = least + random.Float32()
				}
				p := PatchOf(mode, 0, 64, factors)
				for group := range Groups(mode, size, p) {
					v, t := CountsOf(mode, size, p, group)
					launched, vertices, triangles = launched+float64(lanes), vertices+float64(v), triangles+float64(t)
				}
			}
			b.ReportMetric(launched/triangles, "lanes/triangle")
			b.ReportMetric(vertices/triangles, "vertices/triangle")
		})
	}
}
