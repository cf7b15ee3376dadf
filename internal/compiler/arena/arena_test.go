package arena

import (
	"slices"
	"testing"
)

func TestSlicesAreApartAndStartAsZeros(t *testing.T) {
	for range 3 { // later turns get storage that was written
		a := New()
		var all [][]int
		for n := range 200 {
			s := Make[int](a, n)
			if slices.ContainsFunc(s, func(x int) bool { return x != 0 }) {
				t.Fatalf("Make gave %v", s)
			}
			for i := range s {
				s[i] = n
			}
			all = append(all, Append(a, append(s, n), n))
		}
		for n, s := range all {
			if !slices.Equal(s, slices.Repeat([]int{n}, n+2)) {
				t.Fatalf("slice %d became %v", n, s)
			}
		}
		a.Release()
	}
}

func TestAMapKeepsItsValuesAsItGrows(t *testing.T) {
	a := New()
	defer a.Release()
	var m Map[int]
	const keys = 1000
	for i := range keys {
		*m.At(a, uint64(i*i)<<20) += i + 1
	}
	for i := range keys {
		if got, ok := m.Get(uint64(i*i) << 20); !ok || got != i+1 {
			t.Fatalf("key %d has %d, %v", i, got, ok)
		}
	}
	if _, ok := m.Get(1); ok || m.Len() != keys {
		t.Errorf("it has %d keys, or one that was never added", m.Len())
	}
}
