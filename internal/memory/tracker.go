package memory

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"
	"sort"
)

// Tracker knows who has the newest copy of each byte: the host, a device, both,
// or a fill that neither has carried out. It keeps ranges, so its cost follows
// what has changed and never what is mapped. The zero value has every byte on
// both sides.
type Tracker struct {
	// StaleOnDevice awaits an upload or a fill, and StaleOnHost a readback. No byte is in both.
	StaleOnDevice, StaleOnHost Set
	// MaybeDirty is stale on the host in the pages that the device has marked.
	MaybeDirty Set
	// Unsignalled is what commands have written since a signal last showed it.
	Unsignalled Set

	// Version changes whenever what a launch could read does.
	Version uint64
	// OnWatch, if set, hears of each new watch.
	OnWatch func(Range)

	fills     []fill // by address
	unwritten Set    // of the fills: the host's bytes do not have them yet
	readbacks []*Readback
	watches   watches
}

type fill struct {
	Range
	word uint32
}

// Forget drops all that is known of r, which is no longer mapped.
func (t *Tracker) Forget(r Range) {
	t.supersede(r)
	t.StaleOnDevice.Remove(r)
	t.StaleOnHost.Remove(r)
	t.MaybeDirty.Remove(r)
	t.Unsignalled.Remove(r)
	t.watches.notify(r, nil)
}

// HostWrote notes that the host has the newest bytes of all of r.
func (t *Tracker) HostWrote(r Range) {
	t.Forget(r)
	t.StaleOnDevice.Add(r)
}

// HostFilled is HostWrote for bytes that all hold one word.
func (t *Tracker) HostFilled(r Range, word uint32) {
	t.HostWrote(r)
	at := t.firstFill(r.Start)
	if at > 0 && t.fills[at-1].End() == r.Start && t.fills[at-1].word == word {
		at--
		r, t.fills = Between(t.fills[at].Start, r.End()), slices.Delete(t.fills, at, at+1)
	}
	if at < len(t.fills) && t.fills[at].Start == r.End() && t.fills[at].word == word {
		r, t.fills = Between(r.Start, t.fills[at].End()), slices.Delete(t.fills, at, at+1)
	}
	t.fills = slices.Insert(t.fills, at, fill{r, word})
}

// Fill notes a command that repeats a word over aligned dwords. Each side
// carries it out only if it comes to need the bytes.
func (t *Tracker) Fill(r Range, word uint32) {
	t.HostFilled(r, word)
	t.unwritten.Add(r)
	t.Unsignalled.Add(r)
}

// DeviceWrote notes work that may write any of r, which the device has. Every
// watch but the writer's own hears of it.
func (t *Tracker) DeviceWrote(r Range, writer func(*Watch) bool) {
	t.supersede(r)
	t.FoundDirty(r)
	t.watches.notify(r, writer)
}

// DeviceMayDirty notes work that sets dirty bits for the pages of r that it writes.
func (t *Tracker) DeviceMayDirty(r Range) {
	for _, part := range t.unwritten.Overlapping(r) {
		t.StaleOnHost.Add(part.Common(r))
	}
	t.supersede(r)
	t.MaybeDirty.Add(r)
	t.watches.notify(r, nil)
}

// FoundDirty notes that the device has written r, of which the watches know.
func (t *Tracker) FoundDirty(r Range) {
	t.StaleOnHost.Add(r)
	t.Unsignalled.Add(r)
}

// supersede drops what was known of the bytes of r, which are changing.
func (t *Tracker) supersede(r Range) {
	t.Version++
	t.unwritten.Remove(r)
	for _, readback := range t.readbacks {
		readback.Current.Remove(r)
	}
	first := t.firstFill(r.Start)
	end := first
	for end < len(t.fills) && t.fills[end].Overlaps(r) {
		end++
	}
	if first == end {
		return
	}
	rest := make([]fill, 0, 2)
	if f := t.fills[first]; f.Start < r.Start {
		rest = append(rest, fill{Between(f.Start, r.Start), f.word})
	}
	if f := t.fills[end-1]; f.End() > r.End() {
		rest = append(rest, fill{Between(r.End(), f.End()), f.word})
	}
	t.fills = slices.Replace(t.fills, first, end, rest...)
}

func (t *Tracker) firstFill(at Address) int {
	return sort.Search(len(t.fills), func(i int) bool { return t.fills[i].End() > at })
}

// Constant reports whether every aligned dword of r is known to be one word.
func (t *Tracker) Constant(r Range) (word uint32, ok bool) {
	if i := t.firstFill(r.Start); i < len(t.fills) && t.fills[i].Holds(r) && r.Start%4 == 0 {
		return t.fills[i].word, true
	}
	return 0, false
}

// Fills yields the parts of r that are constant, each with the word at its aligned addresses.
func (t *Tracker) Fills(r Range) iter.Seq2[Range, uint32] {
	return func(yield func(Range, uint32) bool) {
		for _, f := range t.fills[t.firstFill(r.Start):] {
			if !f.Overlaps(r) || !yield(f.Common(r), f.word) {
				return
			}
		}
	}
}

// OnDevice reports whether the host would have to wait for some of r.
func (t *Tracker) OnDevice(r Range) bool {
	return t.StaleOnHost.Overlaps(r) || t.MaybeDirty.Overlaps(r)
}

// OnHost reports whether the host's bytes of r are the newest as they stand.
func (t *Tracker) OnHost(r Range) bool { return !t.OnDevice(r) && !t.unwritten.Overlaps(r) }

// WriteFills gives the host's bytes of r the fills that they lack.
func (t *Tracker) WriteFills(s *Space, r Range) {
	for _, lacking := range t.unwritten.Overlapping(r) {
		for part, word := range t.Fills(lacking.Common(r)) {
			for at, bytes := range s.Pieces(part) {
				var pattern [4]byte
				binary.LittleEndian.PutUint32(pattern[:], bits.RotateLeft32(word, -8*int(at%4)))
				for done := copy(bytes, pattern[:]); done < len(bytes); done *= 2 {
					copy(bytes[done:], bytes[:done])
				}
			}
		}
	}
	t.unwritten.Remove(r)
}

// Readback is a copy that is on its way to the host.
type Readback struct {
	// Current is the part that the host lacks, and that nobody has written since.
	Current Set
}

// BeginReadback follows the recording of a copy of some ranges.
func (t *Tracker) BeginReadback(ranges Set) *Readback {
	readback := &Readback{Current: t.StaleOnHost.Within(ranges...)}
	t.readbacks = append(t.readbacks, readback)
	return readback
}

// Land gives the host what is current of a piece of a readback.
func (t *Tracker) Land(readback *Readback, s *Space, at Address, bytes []byte) {
	piece := Range{at, uint64(len(bytes))}
	for _, current := range readback.Current.Overlapping(piece) {
		current = current.Common(piece)
		for to, host := range s.Pieces(current) {
			copy(host, bytes[to-at:])
		}
		t.StaleOnHost.Remove(current)
	}
}

// EndReadback follows the last piece, or the loss of the rest.
func (t *Tracker) EndReadback(readback *Readback) {
	t.readbacks = slices.DeleteFunc(t.readbacks, func(other *Readback) bool { return other == readback })
}
