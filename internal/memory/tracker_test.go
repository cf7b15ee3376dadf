package memory

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

// The model lies across the edge of a page of watches.
const modelBytes, modelAt = 96, Address(1<<watchPageBits - 48)

// modelByte is what should be known of one byte.
type modelByte struct {
	newest, device         byte
	filled                 bool // with word, by the last write
	word                   uint32
	staleOnHost, maybe     bool
	staleOnDevice, written bool // the latter since the last signal
	dirtyBit               bool
}

// trackerModel keeps a host's and a device's copy right with a Tracker, as a back end does.
type trackerModel struct {
	*testing.T
	Tracker
	random   *rand.Rand
	space    Space
	host     []byte
	bytes    [modelBytes]modelByte
	watches  map[*Watch]bool // whether each has heard of this step
	inFlight []*modelReadback
}

type modelReadback struct {
	*Readback
	Range
	bytes   []byte
	current [modelBytes]bool
}

func (m *trackerModel) someRange() Range {
	start := m.random.Uint64N(modelBytes)
	return Range{modelAt + Address(start), 1 + m.random.Uint64N(min(modelBytes-start, 40))}
}

func (m *trackerModel) each(r Range, f func(i int, b *modelByte)) {
	for i := int(r.Start - modelAt); i < int(r.End()-modelAt); i++ {
		f(i, &m.bytes[i])
	}
}

// change does something that may write all of r, and checks which watches hear of it.
func (m *trackerModel) change(r Range, exempt *Watch, tell func(), f func(i int, b *modelByte)) {
	version := m.Version
	for w := range m.watches {
		m.watches[w] = false
	}
	tell()
	for w, heard := range m.watches {
		if want := w.Overlaps(r) && w != exempt; heard != want {
			m.Fatalf("the watch of %v heard of %v: %v", w.Range, r, heard)
		}
	}
	if m.Version == version {
		m.Fatal("the version did not change")
	}
	m.each(r, func(i int, b *modelByte) {
		b.filled = false
		for _, readback := range m.inFlight {
			readback.current[i] = false
		}
		f(i, b)
	})
}

func (m *trackerModel) hostWrite(r Range) {
	m.change(r, nil, func() { m.HostWrote(r) }, func(i int, b *modelByte) {
		m.host[i] = byte(m.random.Uint32())
		*b = modelByte{newest: m.host[i], device: b.device, staleOnDevice: true}
	})
}

func (m *trackerModel) fill(r Range) {
	r, word := r.Rounded(4), 0x0403_0201*m.random.Uint32N(3)
	m.change(r, nil, func() { m.Fill(r, word) }, func(i int, b *modelByte) {
		*b = modelByte{newest: byte(word >> (i % 4 * 8)), device: b.device, filled: true, word: word, staleOnDevice: true, written: true}
	})
}

// upload takes the fills from the tracker, and the rest from the host.
func (m *trackerModel) upload(r Range) {
	for _, stale := range m.StaleOnDevice.Within(r) {
		m.each(stale, func(i int, b *modelByte) { b.device = m.host[i] })
		for part, word := range m.Fills(stale) {
			m.each(part, func(i int, b *modelByte) { b.device = byte(word >> (i % 4 * 8)) })
		}
	}
	m.StaleOnDevice.Remove(r)
	m.each(r, func(i int, b *modelByte) {
		b.staleOnDevice = false
		if b.device != b.newest {
			m.Fatalf("the device has %#x in byte %d, want %#x", b.device, i, b.newest)
		}
	})
}

// deviceWrite writes some of r. It either owns to all of r, or sets dirty bits for what it writes.
func (m *trackerModel) deviceWrite(r Range, setsBits bool) {
	m.upload(r)
	var own *Watch
	tell := func() { m.DeviceMayDirty(r) }
	if !setsBits {
		for w := range m.watches {
			if w.Owner == 0 {
				own = w
			}
		}
		tell = func() { m.DeviceWrote(r, func(w *Watch) bool { return w == own }) }
	}
	m.change(r, own, tell, func(i int, b *modelByte) {
		if !setsBits {
			b.staleOnHost, b.written = true, true
		}
		b.maybe = b.maybe || setsBits
		if m.random.IntN(2) == 0 {
			b.newest, b.dirtyBit = byte(m.random.Uint32()), b.dirtyBit || setsBits
			b.device = b.newest
		}
	})
}

func (m *trackerModel) fetchDirtyBits() {
	m.each(Range{modelAt, modelBytes}, func(i int, b *modelByte) {
		if b.dirtyBit {
			m.FoundDirty(Range{modelAt + Address(i), 1})
			b.staleOnHost, b.written = true, true
		}
		b.dirtyBit, b.maybe = false, false
	})
	m.MaybeDirty.Clear()
}

func (m *trackerModel) beginReadback(r Range) {
	m.fetchDirtyBits()
	readback := &modelReadback{Readback: m.BeginReadback(Set{r}), Range: r}
	m.each(r, func(i int, b *modelByte) {
		readback.bytes, readback.current[i] = append(readback.bytes, b.device), true
	})
	m.inFlight = append(m.inFlight, readback)
}

// land delivers the oldest readback, in two pieces.
func (m *trackerModel) land() {
	readback := m.inFlight[0]
	half := len(readback.bytes) / 2
	m.Land(readback.Readback, &m.space, readback.Start, readback.bytes[:half])
	m.Land(readback.Readback, &m.space, readback.Start+Address(half), readback.bytes[half:])
	m.EndReadback(readback.Readback)
	m.each(readback.Range, func(i int, b *modelByte) { b.staleOnHost = b.staleOnHost && !readback.current[i] })
	m.inFlight = m.inFlight[1:]
}

func (m *trackerModel) read(r Range) {
	for m.beginReadback(r); len(m.inFlight) > 0; {
		m.land()
	}
	m.WriteFills(&m.space, r)
	if !m.OnHost(r) {
		m.Fatalf("%v has been read, and is not on the host", r)
	}
}

func (m *trackerModel) check() {
	m.each(Range{modelAt, modelBytes}, func(i int, b *modelByte) {
		one := Range{modelAt + Address(i), 1}
		switch {
		case m.OnHost(one) && m.host[i] != b.newest,
			m.StaleOnDevice.Overlaps(one) != b.staleOnDevice,
			m.StaleOnDevice.Overlaps(one) && m.StaleOnHost.Overlaps(one),
			m.MaybeDirty.Overlaps(one) != b.maybe,
			m.Unsignalled.Overlaps(one) != b.written,
			(b.staleOnHost || b.maybe) && !m.OnDevice(one),
			// A fill that the host lacks is also read back once the device may have written it.
			m.OnDevice(one) && !b.staleOnHost && !b.maybe && !b.written:
			m.Fatalf("byte %d is %+v, the host has %#x, and the tracker is %+v", i, *b, m.host[i], m.Tracker)
		}
	})
	r := m.someRange()
	first := m.bytes[r.Start-modelAt]
	want := r.Start%4 == 0
	m.each(r, func(_ int, b *modelByte) { want = want && b.filled && b.word == first.word })
	if word, ok := m.Constant(r); ok != want || ok && word != first.word {
		m.Fatalf("Constant(%v) is %#x, %v; want %#x, %v", r, word, ok, first.word, want)
	}
}

// moveWatch replaces the watch with some number.
func (m *trackerModel) moveWatch(number int, to Range) {
	for w := range m.watches {
		if w.Owner == number {
			m.Unwatch(w)
			delete(m.watches, w)
			w.Changed = func() { m.Fatal("a watch that has ended was called") }
		}
	}
	w := &Watch{Range: to, Owner: number}
	w.Changed, m.watches[w] = func() { m.watches[w] = true }, false
	m.Watch(w)
}

func TestTrackerAgainstAModel(t *testing.T) {
	for seed := range uint64(200) {
		m := &trackerModel{T: t, random: rand.New(rand.NewPCG(seed, 0)), host: make([]byte, modelBytes), watches: map[*Watch]bool{}}
		for at := 0; at < modelBytes; at += modelBytes / 3 {
			if _, err := m.space.Map(modelAt+Address(at), m.host[at:][:modelBytes/3]); err != nil {
				t.Fatal(err)
			}
		}
		for range 150 {
			switch r := m.someRange(); m.random.IntN(10) {
			case 0:
				m.hostWrite(r)
			case 1, 2:
				m.fill(r)
			case 3:
				m.deviceWrite(r, false)
			case 4:
				m.deviceWrite(r, true)
			case 5:
				m.beginReadback(r)
			case 6:
				if len(m.inFlight) > 0 {
					m.land()
				}
			case 7:
				m.read(r)
			case 8:
				m.upload(r)
			case 9:
				m.moveWatch(m.random.IntN(4), r)
			}
			m.check()
		}
		m.read(Range{modelAt, modelBytes})
		m.check()
	}
}

func TestAChangeOfAllMemoryReachesEveryWatch(t *testing.T) {
	var tracker Tracker
	heard := make([]byte, 3)
	for i, r := range []Range{{0, 1}, {5<<watchPageBits - 1, 2}, {Limit - 4, 4}} {
		tracker.Watch(&Watch{Range: r, Changed: func() { heard[i] = 1 }})
	}
	tracker.DeviceMayDirty(All)
	if !bytes.Equal(heard, slices.Repeat([]byte{1}, 3)) {
		t.Errorf("the watches that heard are %v", heard)
	}
}
