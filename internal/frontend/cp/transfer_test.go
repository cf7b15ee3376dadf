package cp_test

import (
	"slices"
	"testing"
)

func dma(control, from, to, command uint32) words {
	return packet(0x50, control, from, 0, to, 0, command)
}

// The console's controls.
const dmaFill, dmaCopy = 0xc0300000, 0xe0300000

func TestDMACountsBytes(t *testing.T) {
	r := newRig(t)
	r.put(data, words{0x44332211, 0x88776655})
	r.run(dma(dmaCopy, data+2, data+9, 3), dma(dmaFill, 0xddccbbaa, data+16, 7), dma(dmaFill, 1, unmapped, 0))
	r.expect(data+8, 0x55443300, 0, 0xddccbbaa, 0x00ccbbaa)
}

func TestDMAOfManyChunks(t *testing.T) {
	r := newRig(t)
	const size = 3<<20 + 8
	r.run(dma(dmaFill, 7, data, size), write(data+2<<20, 8), dma(dmaCopy, data, second, size), dma(dmaCopy, second+4, second, size-4))
	r.expect(second+2<<20-8, 7, 8, 7)
	r.expect(second+size-8, 7, 7, 0)
}

func TestDMASelectors(t *testing.T) {
	r := newRig(t)
	r.put(data, words{1, 2, 3})
	r.run(
		dma(0x6010_0000, data, 0xfff0, 12|1<<27|1<<29),    // to the GDS
		dma(0x4010_0000, 9, 0xfff4, 4),                    // filling it
		dma(0x2030_0000, 0xfff0, data+16, 12|1<<26|1<<28), // and back
		dma(0x6020_0000, unmapped, unmapped, 64),          // a prefetch
		dma(0, data, 0xb900, 8|1<<27),                     // to registers
		dma(0, 0xb904, data+28, 4|1<<26))
	r.expect(data+16, 1, 9, 3, 2)
}

func TestWriteAndCopyData(t *testing.T) {
	r := newRig(t)
	r.put(data+0x20, slices.Repeat(words{0xee}, 10))
	r.run(
		packet(0x37, 0x100100, data, 0, 1, 2),
		packet(0x37, 0x10200, data+8, 0, 3, 4), // without increment
		packet(0x37, 0, 0x2e40, 0, 5, 6),
		packet(0x37, 0x300, 0x40, 0, 7),
		packet(0x40, 0x501, data, 0, data+0x20, 0),
		packet(0x40, 0x10202, data, 0, data+0x28, 0),
		packet(0x40, 0x10500, 0x2e40, 0, data+0x30, 0),
		packet(0x40, 0x10505, 8, 9, data+0x38, 0),
		packet(0x40, 0x503, 0x40, 0, data+0x40, 0))
	r.expect(data, 1, 2, 4, 0)
	r.expect(data+0x20, 1, 0xee, 1, 2, 5, 6, 8, 9, 7, 0xee)
}

func TestAtomics(t *testing.T) {
	const minusOne = 0xffffffff
	for _, test := range []struct {
		op                      uint32
		old, data, compare, new uint64
	}{
		{0x07, 1, 2, 0, 2},
		{0x08, minusOne, 2, minusOne, 2}, {0x08, 1, 2, 3, 1},
		{0x0f, 5<<32 | minusOne, 2, 0, 5<<32 | 1}, {0x2f, 5<<32 | minusOne, 2, 0, 6<<32 | 1},
		{0x10, 1, 2, 0, minusOne},
		{0x11, 1, minusOne, 0, minusOne}, {0x12, 1, minusOne, 0, 1}, {0x31, 1, minusOne, 0, 1},
		{0x13, 1, minusOne, 0, 1}, {0x14, 1, minusOne, 0, minusOne},
		{0x15, 6, 3, 0, 2}, {0x16, 6, 3, 0, 7}, {0x17, 6, 3, 0, 5},
		{0x18, 5, 5, 0, 0}, {0x18, 4, 5, 0, 5}, {0x18, 0x7fffffff, minusOne, 0, 0x80000000},
		{0x19, 0, 5, 0, 5}, {0x19, 6, 5, 0, 5}, {0x19, 5, 5, 0, 4},
		{0x28, 1 << 40, 2, 1 << 41, 1 << 40},
	} {
		r := newRig(t)
		split := func(v uint64) words { return words{uint32(v), uint32(v >> 32)} }
		r.put(data, split(test.old))
		r.run(packet(0x1e, slices.Concat(words{test.op, data, 0}, split(test.data), split(test.compare), words{0})...),
			packet(0x40, 0x506, 0, 0, data+8, 0))
		r.expect(data, append(split(test.new), uint32(test.old))...)
	}
}
