package gpu

import (
	"testing"

	"github.com/wavelift/wavelift/internal/memory"
)

func placeMany(t testing.TB, space *memory.Space, p *placer, count int) (last memory.Address) {
	for i := range count {
		data := make([]byte, 1+i%3)
		at, err := p.place(space, uint64(len(data)))
		if err != nil || at%narrowGap != 0 || space.Find(at-narrowGap) != nil || space.Find(at+narrowGap) != nil {
			t.Fatalf("region %d is at %v: %v", i, at, err)
		}
		if _, err := space.Map(at, data); err != nil {
			t.Fatal(err)
		}
		last = at
	}
	return last
}

// A search that began at the first region would find the hole, and take quadratic time.
func TestPlacingGoesOnFromTheLastRegion(t *testing.T) {
	var space memory.Space
	var p placer
	hole := placeMany(t, &space, &p, 10_000)
	last := placeMany(t, &space, &p, 10)
	if err := space.Unmap(hole); err != nil {
		t.Fatal(err)
	}
	if next := placeMany(t, &space, &p, 1); next <= last {
		t.Errorf("after %v comes %v", last, next)
	}
	p.narrow = placesEnd
	if placeMany(t, &space, &p, 1) != hole {
		t.Error("at the end of the addresses, the hole is not used")
	}
}

func BenchmarkPlace60000(b *testing.B) {
	for b.Loop() {
		placeMany(b, new(memory.Space), new(placer), 60_000)
	}
}
