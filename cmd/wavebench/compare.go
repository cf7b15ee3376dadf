package main

import (
	"encoding/binary"
	"fmt"
	"math"
)

// likeness says when two results are the same, in the terms of a job's [[expect]].
type likeness struct {
	Type                string // "u8", "u32" or "f32"
	Tolerance, Relative float64
	Outliers            int
}

func (l likeness) check(got, want []byte) error {
	if len(got) != len(want) {
		return fmt.Errorf("it has %d bytes, not %d", len(got), len(want))
	}
	size, value := 4, func(b []byte) float64 { return float64(binary.LittleEndian.Uint32(b)) }
	switch l.Type {
	case "u8":
		size, value = 1, func(b []byte) float64 { return float64(b[0]) }
	case "f32":
		value = func(b []byte) float64 { return float64(math.Float32frombits(binary.LittleEndian.Uint32(b))) }
	}
	misses, first := 0, 0
	for at := 0; at < len(want); at += size {
		if g, w := value(got[at:]), value(want[at:]); !(math.Abs(g-w) <= l.Tolerance+l.Relative*math.Abs(w)) {
			misses++
			if misses == 1 {
				first = at
			}
		}
	}
	if misses > l.Outliers {
		return fmt.Errorf("%d of %d values differ: value %d is %v, not %v", misses, len(want)/size, first/size, value(got[first:]), value(want[first:]))
	}
	return nil
}

func wordsOf(data []byte) []uint32 {
	words := make([]uint32, len(data)/4)
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(data[4*i:])
	}
	return words
}
