//go:build linux

package shared

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestCarryStoresOnlyChangedBytes(t *testing.T) {
	side := rapid.SliceOfN(rapid.SampledFrom([]byte{0, 1, 0x7f, 0x80, 0xff}), 200, 200)
	rapid.Check(t, func(t *rapid.T) {
		to, from, shadow := side.Draw(t, "to"), side.Draw(t, "from"), side.Draw(t, "shadow")
		start, end := rapid.IntRange(0, 9).Draw(t, "start"), rapid.IntRange(9, 200).Draw(t, "end")
		want := slices.Clone(to)
		for i := start; i < end; i++ {
			if from[i] != shadow[i] {
				want[i] = from[i]
			}
		}
		carry(to[start:end], from[start:end], shadow[start:end])
		if !bytes.Equal(to, want) || !bytes.Equal(shadow[start:end], from[start:end]) {
			t.Fatalf("to is %x, want %x; the shadow is %x", to, want, shadow)
		}
	})
}

// BenchmarkCarry alternates between two pictures that have the same alpha.
func BenchmarkCarry(b *testing.B) {
	const size = 1 << 20
	to, shadow, pictures := make([]byte, size), make([]byte, size), [2][]byte{make([]byte, size), make([]byte, size)}
	for i := range size {
		if i%4 != 3 {
			pictures[0][i] = byte(rand.N(4))
		}
	}
	b.SetBytes(size)
	for i := 0; b.Loop(); i++ {
		carry(to, pictures[i%2], shadow)
	}
}
