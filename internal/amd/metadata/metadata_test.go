package metadata_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/metadata"
	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

const (
	texels = 0x1000_0000
	base   = 0x2000_0000
	size   = 1 << 20

	rgba8, renderTiling = 56, 27
)

var gpu = profile.GFX1030

// machine keeps the bytes of all that it is asked, and which words fills have left.
type machine struct {
	memory.Space
	bytes    []byte
	declines bool // fills
	constant map[uint32]*memory.Set

	clears        []work.Clear
	fills         []work.Fill
	read, written memory.Set
}

func newMachine(t testing.TB, word uint32, known bool) *machine {
	m := &machine{bytes: make([]byte, size), constant: map[uint32]*memory.Set{}}
	if _, err := m.Map(base, m.bytes); err != nil {
		t.Fatal(err)
	}
	if err := m.Record(&work.Fill{Range: memory.Range{Start: base, Size: size}, Word: word}); err != nil {
		t.Fatal(err)
	}
	m.fills, m.written = nil, nil
	if !known {
		clear(m.constant)
	}
	return m
}

func (m *machine) Read(at memory.Address, into []byte) error {
	m.read.Add(memory.Range{Start: at, Size: uint64(len(into))})
	return m.Space.Read(at, into)
}

func (m *machine) Write(at memory.Address, data []byte) error {
	r := memory.Range{Start: at, Size: uint64(len(data))}
	if err := m.CheckWritable(r); err != nil {
		return err
	}
	m.written.Add(r)
	for _, set := range m.constant {
		set.Remove(r)
	}
	return m.Space.Write(at, data)
}

func (m *machine) Constant(r memory.Range) (uint32, bool) {
	if r.Start < base || r.End() > base+size {
		return 0, false
	}
	word := binary.LittleEndian.Uint32(m.bytes[r.Start-base:])
	set := m.constant[word]
	return word, set != nil && slices.ContainsFunc(*set, func(run memory.Range) bool { return run.Holds(r) })
}

func (m *machine) Record(c work.Command) error {
	fill, ok := c.(*work.Fill)
	if !ok {
		m.clears = append(m.clears, *c.(*work.Clear))
		return nil
	}
	if m.declines || m.Check(fill.Range) != nil {
		return backend.ErrNeedsHost
	}
	m.fills = append(m.fills, *fill)
	err := m.Write(fill.Start, bytes.Repeat(binary.LittleEndian.AppendUint32(nil, fill.Word), int(fill.Size/4)))
	if m.constant[fill.Word] == nil {
		m.constant[fill.Word] = new(memory.Set)
	}
	m.constant[fill.Word].Add(fill.Range)
	return err
}

// descriptor gives a colour image DCC at base.
func descriptor(t texture.Target) [8]uint32 {
	t.Address, t.Format, t.Selects, t.SwizzleMode = texels, rgba8, 0xfac, renderTiling
	d := t.Descriptor()
	d[6], d[7] = 1<<21|1<<22, base>>16
	return d
}

// A block of DCC that is not pipe-aligned has 4 KiB, for 512 x 512 texels of four
// bytes: addrlib's GetMetaBlkSize. So 1920 x 1080 has 4 x 3 of them.
var (
	screen    = descriptor(texture.Target{Width: 1920, Height: 1080})
	screenDCC = memory.Range{Start: base, Size: 12 << 12}
)

func TestWholeClear(t *testing.T) {
	const opaqueBlack = 0x4040_4040
	for name, known := range map[string]bool{"constant": true, "read": false} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, opaqueBlack, known)
			for range 2 {
				if err := metadata.EliminateImage(m, gpu, screen); err != nil {
					t.Fatal(err)
				}
				if known && len(m.read) != 0 {
					t.Errorf("read %v", m.read)
				}
				m.read, known = nil, true
			}
			if len(m.clears) != 1 || m.clears[0].Area != image.Rect(0, 0, 1920, 1080) || m.clears[0].Element != [4]uint32{0xff00_0000} {
				t.Errorf("clears: %+v", m.clears)
			}
			if want := []work.Fill{{Range: screenDCC, Word: 0xffff_ffff}}; !slices.Equal(m.fills, want) {
				t.Errorf("fills: %v, want %v", m.fills, want)
			}
		})
	}
	if got := metadata.ImageRange(gpu, screen); got != screenDCC {
		t.Errorf("the range is %v, want %v", got, screenDCC)
	}
}

func TestAClearInReadOnlyMemoryIsRefused(t *testing.T) {
	m := newMachine(t, 0x4040_4040, true)
	m.Find(base).ReadOnly = true
	if err := metadata.EliminateImage(m, gpu, screen); !errors.As(err, new(*stop.Refusal)) {
		t.Errorf("got %v", err)
	}
}

func TestUncompressedIsReadOnce(t *testing.T) {
	for _, declines := range []bool{false, true} {
		m := newMachine(t, 0xffff_ffff, false)
		m.declines = declines
		if err := metadata.EliminateImage(m, gpu, screen); err != nil {
			t.Fatal(err)
		}
		if _, known := m.Constant(screenDCC); known == declines || declines && len(m.written) != 0 || len(m.clears) != 0 {
			t.Errorf("declines=%v: constant=%v, wrote %v, cleared %v", declines, known, m.written, m.clears)
		}
	}
}

// Whatever the Machine knows or declines, the same bytes and clears result, inside ImageRange.
func TestRoutesAgree(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		target := texture.Target{Width: 1 + random.Uint32N(2100), Height: 1 + random.Uint32N(1100), MaxLevel: random.Uint32N(4), First: random.Uint32N(2)}
		target.Level, target.Last = random.Uint32N(target.MaxLevel+1), target.First+random.Uint32N(2)
		d := descriptor(target)
		d[3] = d[3]&^(15<<16) | target.MaxLevel<<16 // all levels from there on
		known, host := newMachine(t, 0, true), newMachine(t, 0, false)
		host.declines = true
		for _, m := range []*machine{known, host} {
			if err := metadata.EliminateImage(m, gpu, d); err != nil {
				t.Fatal(err)
			}
		}
		if !bytes.Equal(known.bytes, host.bytes) || !slices.Equal(known.clears, host.clears) || len(host.clears) == 0 || len(known.read) != 0 {
			t.Fatalf("%+v: wrote %v and %v, cleared %v and %v, read %v", target, known.written, host.written, known.clears, host.clears, known.read)
		}
		all := metadata.ImageRange(gpu, d)
		if touched := memory.Between(host.read[0].Start, host.read[len(host.read)-1].End()); touched != all {
			t.Fatalf("%+v: read %v, and the range is %v", target, host.read, all)
		}
	}
}

// Depth and stencil share HTILE's words, so each plane must leave the other's bits.
func TestHTileKeepsOtherBits(t *testing.T) {
	const d32 = 22
	target := texture.Target{Address: texels, Format: d32, Selects: 4, SwizzleMode: depthTiling, Width: 64, Height: 64}
	s := metadata.Surface{
		Surface: work.Surface{Image: target.Descriptor(), Width: 64, Height: 64, Layers: 1, Samples: 1},
		Kind:    metadata.HTileDepth, Address: base, Clear: [4]uint32{0x3f80_0000}, HasClear: true,
	}
	for _, mixed := range []bool{false, true} {
		m, second := newMachine(t, 0xfffc_00f0, true), uint32(0xfffc_00ff)
		if mixed {
			m.Write(base+5, []byte{3})
			second |= 0x300
		}
		if err := metadata.Eliminate(m, gpu, &s); err != nil {
			t.Fatal(err)
		}
		if got, want := binary.LittleEndian.Uint64(m.bytes), uint64(second)<<32|0xfffc_00ff; got != want || len(m.clears) != 1 {
			t.Errorf("mixed=%v: HTILE starts with %#x, want %#x; %d clears", mixed, got, want, len(m.clears))
		}
		if !slices.Equal(m.written, memory.Set{s.Range(gpu)}) {
			t.Errorf("wrote %v, and the range is %v", m.written, s.Range(gpu))
		}
	}
}

func BenchmarkNothingPending(b *testing.B) {
	for name, known := range map[string]bool{"constant": true, "read": false} {
		b.Run(name, func(b *testing.B) {
			m := newMachine(b, 0xffff_ffff, known)
			m.declines = true
			b.ReportAllocs()
			for b.Loop() {
				if err := metadata.EliminateImage(m, gpu, screen); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
