package cp_test

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/frontend/cp"
)

func TestSDMA(t *testing.T) {
	r := newRig(t)
	r.succeeds(r.submit(cp.DMA,
		words{0x8000_000b, data, 0, 0x1111_1111, 31},       // fills eight dwords
		words{0x0002_0000, 0xff, 0xff},                     // nothing, and two dwords of padding
		words{2, data + 4, 0, 1, 0x0403_0201, 0x0807_0605}, // writes two
		words{1, 2, 0, data + 5, 0, data + 13, 0},          // copies three bytes
		words{0xb, data + 17, 0, 0x22, 1},                  // fills two bytes
		words{9, data, 0, 7, 4}, words{5, data + 20, 0, 1}, // skips a fence
		words{9, data, 0, 0x1111_1111, 4}, words{5, data + 24, 0, 2}))
	r.expect(data, 0x1111_1111, 0x0403_0201, 0x0807_0605, 0x0403_0211, 0x1122_2211, 0x1111_1111, 2, 0x1111_1111, 0)

	r.stops(r.submit(cp.DMA, words{0xb000_0008, data + 32, 0, 5, 0xf, 0xfff << 16}, words{5, data, 0, 9}), hung, "holds 0x0")
	r.put(data+32, words{0x15})
	r.succeeds(r.Resume(t.Context(), cp.DMA))
	r.expect(data, 9)
}

func TestSDMAWindows(t *testing.T) {
	const linear, tiled, other, back = data, data + 1<<16, data + 2<<16, data + 3<<16
	const image, standard4KB, render64KB = 15 << 16, 2 | 5<<3 | 1<<9, 2 | 27<<3 | 1<<9 // of 16 x 16 words
	r := newRig(t)
	r.put(linear, words{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12})
	r.succeeds(r.submit(cp.DMA,
		words{0x501, tiled, 0, 3 | 1<<16, image, 15, standard4KB, linear, 0, 1, 3 << 16, 11, 1 | 2<<16, 0},
		words{0x601, tiled, 0, 3 | 1<<16, image, 15, standard4KB, other, 0, 7 | 9<<16, image, 15, render64KB, 1 | 2<<16, 0},
		words{0x8000_0501, other, 0, 7 | 9<<16, image, 15, render64KB, back, 0, 0, 1 << 16, 5, 1 | 2<<16, 0},
		words{0x4000_0401, back, 0, 1, 1 << 13, 5, back + 32, 0, 0, 0, 2, 2 << 16, 0}))
	// In the standard tiling, the bits of such a word's number are x0, x1, y0, y1, y2, x2.
	r.expect(tiled+4*7, 2, 0, 0, 0, 6, 0, 0, 0, 10)
	r.expect(tiled+4*36, 3, 0, 0, 0, 7, 0, 0, 0, 11)
	r.expect(back, 2, 3, 6, 7, 10, 11, 0, 0, 3, 7, 11, 0)
}

// The image's DCC says that it is opaque black.
func TestSDMAEliminatesFastClears(t *testing.T) {
	const dcc, bytes4 = second, 10 | 1<<8
	r := newRig(t)
	r.put(dcc, slices.Repeat(words{0x4040_4040}, 1024))
	r.succeeds(r.submit(cp.DMA, words{0x8008_0501, data, 0, 0, 15 << 16, 15, 2 | 27<<3 | 1<<9, data + 1<<16, 0, 0, 0, 0, 0, 0, dcc, 0, bytes4}))
	if len(r.fills) != 1 || r.fills[0].Element != [4]uint32{0xff00_0000} {
		t.Errorf("the clears are %+v", r.fills)
	}
	r.expect(dcc, 0xffff_ffff)
}

var badSDMA = []struct {
	want    outcome
	mention string
	packet  words
}{
	{refused, "opcode 6 and sub-opcode 0", words{6, 0}},
	{refused, "bits 0x40000 in its dword 0", words{0x4_0001, 0, 0, data, 0, data + 4, 0}},
	{refused, "overwrites its source", words{1, 7, 0, data, 0, data + 4, 0}},
	{refused, "of a register", words{0x3000_0008, 0, 0, 0, 0, 0xfff << 16}},
	{refused, "passes the edge", words{0x501, data, 0, 15, 15 << 16, 15, 2 | 5<<3 | 1<<9, second, 0, 0, 0, 0, 1, 0}},
	{refused, "the dword 0x22f", words{0x501, data, 0, 0, 0, 0, 7 | 5<<3 | 1<<9, second, 0, 0, 0, 0, 0, 0}},
	{refused, "elements of 32 bytes", words{0xa000_0401, data, 0, 0, 0, 0, second, 0, 0, 0, 0, 0, 0}},
	{faulted, "runs past the end", words{2, data, 0, 1, 0}},
	{faulted, "skips 1 dwords", words{9, data, 0, 1, 1}},
	{faulted, "not mapped", words{5, unmapped, 0, 1}},
}

func TestBadSDMA(t *testing.T) {
	r := newRig(t)
	for _, test := range badSDMA {
		if place := r.stops(r.submit(cp.DMA, words{0}, test.packet), test.want, test.mention); place.PacketOffset != 4 {
			t.Errorf("%s: the place is %v", test.mention, place)
		}
	}
}

// FuzzSDMA is FuzzSubmit for the DMA queue.
func FuzzSDMA(f *testing.F) {
	for _, test := range badSDMA {
		seed, _ := binary.Append(nil, binary.LittleEndian, test.packet)
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		r := &rig{t: t}
		r.Processor = cp.New(profile.GFX1030, r)
		r.Map(commands, append(slices.Clone(stream), 0))
		r.Map(data, make([]byte, 1<<16))
		r.Map(second, make([]byte, 1<<16))
		if err := r.Submit(t.Context(), cp.DMA, commands, uint32(len(stream)/4)); err != nil {
			if kind, place := classify(err); kind == "" || place.Packet == "" {
				t.Fatal(err)
			}
		}
	})
}
