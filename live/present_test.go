//go:build linux || windows

package live_test

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/live"
	"github.com/wavelift/wavelift/pm4"
)

// consoleOffset is where a PS5 has a pixel of 4 bytes in 64KB_R_X, as the OOPS project measured.
func consoleOffset(x, y, pitch uint32) (offset uint32) {
	for bit, terms := range [7][2]uint32{{0x4, 0x10}, {0x8, 0x20}, {0x80, 0x40}, {0x100, 0x1100}, {0x2200, 0x200}, {0x800, 0x400}, {0x8400, 0x4800}} {
		offset ^= x>>bit&1*terms[0] ^ y>>bit&1*terms[1]
	}
	return offset + (y/128*((pitch+127)/128)+x/128)<<16
}

// eachPicture leaves surfaces in a PS5's memory, one after the other, and calls check with the pixels of each.
func eachPicture(t *testing.T, backend wavelift.Backend, check func(r *rig, name string, s live.Surface, after live.Fence, want []byte)) {
	r := newRig(t, live.Options{GPU: wavelift.Options{GPU: "ps5", Backend: backend}}, live.Tracked)
	r.submit(live.Compute(0), waitFor(0, 1)) // A queue that waits holds up nothing.
	r.Pause(true)
	random := rand.NewChaCha8([32]byte{})
	scatter := func(name string, s live.Surface, size uint32, offset func(x, y uint32) uint32) {
		want := make([]byte, s.Width*s.Height*size)
		random.Read(want)
		for i := range s.Width * s.Height {
			copy(r.heap.Bytes[data+offset(i%s.Width, i/s.Width):][:size], want[i*size:])
		}
		check(r, name, s, 0, want)
	}
	tiled := live.Surface{Address: data, Width: 203, Height: 150, Format: live.BGRA8, SwizzleMode: 27}
	for range 2 {
		scatter("tiled", tiled, 4, func(x, y uint32) uint32 { return consoleOffset(x, y, 203) })
	}
	scatter("tiled, with a pitch", live.Surface{Address: data, Width: 130, Height: 129, Pitch: 384, Format: live.A2B10G10R10, SwizzleMode: 27}, 4,
		func(x, y uint32) uint32 { return consoleOffset(x, y, 384) })
	scatter("linear", live.Surface{Address: data, Width: 33, Height: 5, Format: live.RGBA16Float}, 8, func(x, y uint32) uint32 { return 512*y + 8*x })
	scatter("linear, with a pitch", live.Surface{Address: data, Width: 3, Height: 5, Pitch: 128, Format: live.RGBA8}, 4, func(x, y uint32) uint32 { return 512*y + 4*x })

	all := func(pixel uint32) []byte { return bytes.Repeat(binary.LittleEndian.AppendUint32(nil, pixel), 203*150) }
	check(r, "drawn", tiled, r.submit(live.Graphics, r.cover(tiled, "v_mov_b32 v0, 0x3e4ccccd")), all(0x33333333))
	const opaqueBlack = 0x40404040
	tiled.DCC = 2 * data
	check(r, "a fast clear", tiled, r.submit(live.Graphics, packet(pm4.DMAData, 2<<29, opaqueBlack, 0, 2*data, 0, 64<<10)), all(0xff000000))
}

func TestReadPixels(t *testing.T) {
	testenv.OnEachBackend(t, func(t *testing.T, backend wavelift.Backend) {
		eachPicture(t, backend, func(r *rig, name string, s live.Surface, after live.Fence, want []byte) {
			got := make([]byte, len(want))
			r.must(r.ReadPixels(s, after, got))
			if !bytes.Equal(got, want) {
				t.Errorf("%s: the pixels start %x, want %x", name, got[:16], want[:16])
			}
		})
	})
}

func TestAWrongSurfaceLeavesTheGPU(t *testing.T) {
	r := newRig(t, live.Options{GPU: wavelift.Options{Backend: wavelift.CPU}}, live.Compared)
	good, room := live.Surface{Address: data, Width: 16, Height: 16, Format: live.RGBA8}, make([]byte, 1024)
	r.words[2*data/4] = 0x12345678
	for want, spoil := range map[string]func(*live.Surface){
		"format 5":           func(s *live.Surface) { s.Format = 5 },
		"0 x 16 pixels":      func(s *live.Surface) { s.Width = 0 },
		"room for 1024":      func(s *live.Surface) { s.Width++ },
		"pitch of 8":         func(s *live.Surface) { s.Pitch = 8 },
		"apart, not 80":      func(s *live.Surface) { s.Pitch = 20 },
		"multiples of 256":   func(s *live.Surface) { s.Address++ },
		"is not mapped":      func(s *live.Surface) { s.Address = heapBytes - 256 },
		"swizzle mode 12 is": func(s *live.Surface) { s.SwizzleMode = 12 },
		"DCC":                func(s *live.Surface) { s.SwizzleMode, s.DCC = 27, 2*data },
	} {
		s := good
		spoil(&s)
		if err := r.ReadPixels(s, 0, room); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := r.Present(good, 0, 0); err == nil || !strings.Contains(err.Error(), "has no images") {
		t.Errorf("the CPU presents with %v", err)
	}
	r.must(r.ReadPixels(good, 0, room))
}
