package raster

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/backend/cpu/paging"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// Memory is guest memory, and the layouts of the surfaces that were used last.
type Memory struct {
	*paging.Memory
	GPU     *profile.Profile
	layouts map[[8]uint32]*texture.Plane
}

// target is a surface in guest memory. Its Plane is nil if there is none.
type target struct {
	*texture.Plane
	space      *paging.Memory
	bytes      []byte // from its base, as far as one writable region goes
	size       int    // of an element
	layers     uint32
	normalised bool
	first      [work.MaxSamples]texture.Slice // of layer 0
}

func (m *Memory) open(s *work.Surface) (t target) {
	if !s.Exists() {
		return t
	}
	const remembered = 64
	t.Plane = m.layouts[s.Image]
	if t.Plane == nil {
		if len(m.layouts)%remembered == 0 {
			m.layouts = map[[8]uint32]*texture.Plane{}
		}
		config, _ := texture.ConfigOf(m.GPU) // whoever made the surface has checked
		t.Plane = texture.NewPlane(config, s.Image)
		m.layouts[s.Image] = t.Plane
	}
	if region := m.Find(memory.Address(t.Base)); region != nil && !region.ReadOnly {
		t.bytes = region.Bytes[memory.Address(t.Base)-region.Start:]
	}
	_, high := t.Range()
	t.space, t.size, t.layers, t.normalised = m.Memory, t.ElementBytes(), s.Layers, high == 1
	for sample := range s.Samples {
		t.first[sample] = t.Sheet(0, sample)
	}
	return t
}

func (t *target) element(at uint32) memory.Range {
	return memory.Range{Start: memory.Cut(t.Base + uint64(at)), Size: uint64(t.size)}
}

// holds reports whether an element is in the target's own bytes.
func (t *target) holds(at uint32) bool { return uint64(at)+uint64(t.size) <= uint64(len(t.bytes)) }

func (t *target) load(at uint32) (element [4]uint32, err error) {
	t.space.Touch(t.element(at), false)
	if t.holds(at) {
		return texture.ReadElement(t.bytes[at:], t.size), nil
	}
	far := make([]byte, t.size)
	err = t.space.Read(t.element(at).Start, far)
	return texture.ReadElement(far, t.size), err
}

func (t *target) store(at uint32, element [4]uint32) error {
	t.space.Touch(t.element(at), true)
	if t.holds(at) {
		texture.WriteElement(t.bytes[at:], t.size, &element)
		return nil
	}
	far := make([]byte, t.size)
	texture.WriteElement(far, t.size, &element)
	return t.space.Write(t.element(at).Start, far)
}

// storeQuad stores the elements of four lanes in the samples that are alive in all of a
// quad's pixels. It gives up, and reports false, at one that is not in the target's own bytes.
func (t *target) storeQuad(q *quad, elements *texture.Lanes, lane int) bool {
	for samples := q.alive[0]; samples != 0; samples &= samples - 1 {
		sheet := t.sheet(q.layer, bits.TrailingZeros8(samples))
		a, b, c, d := t.Offset(sheet, q.x, q.y), t.Offset(sheet, q.x+1, q.y), t.Offset(sheet, q.x, q.y+1), t.Offset(sheet, q.x+1, q.y+1)
		if !t.holds(max(a, b, c, d)) {
			return false
		}
		for word := range t.size / 4 {
			to, from := t.bytes[4*word:], (*[4]uint32)(elements[word][lane:])
			binary.LittleEndian.PutUint32(to[a:], from[0])
			binary.LittleEndian.PutUint32(to[b:], from[1])
			binary.LittleEndian.PutUint32(to[c:], from[2])
			binary.LittleEndian.PutUint32(to[d:], from[3])
		}
		if t.size < 4 {
			for i, at := range [4]uint32{a, b, c, d} {
				texture.WriteElement(t.bytes[at:], t.size, &[4]uint32{elements[0][lane+i]})
			}
		}
	}
	return true
}

// Clear carries out a clear. It fails with a *memory.UnmappedError.
func (m *Memory) Clear(f *work.Clear) error {
	t := m.open(&f.Surface)
	for sample := range f.Surface.Samples {
		sheet := t.Sheet(f.Layer, sample)
		for y := f.Area.Min.Y; y < f.Area.Max.Y; y++ {
			for x := f.Area.Min.X; x < f.Area.Max.X; x++ {
				if at := t.Offset(sheet, x, y); m.Fetch == nil && t.holds(at) {
					texture.WriteElement(t.bytes[at:], t.size, &f.Element)
				} else if err := t.store(at, f.Element); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// sheet is Sheet, but a layer that the target lacks stands for its last.
func (t *target) sheet(layer uint32, sample int) texture.Slice {
	if layer == 0 {
		return t.first[sample]
	}
	return t.Sheet(min(layer, t.layers-1), uint32(sample))
}

// place finds a sample of one of a quad's pixels.
func (t *target) place(q *quad, i, sample int) uint32 {
	return t.Offset(t.sheet(q.layer, sample), q.x+i&1, q.y+i>>1)
}

func (p *Worker) load(t *target, at uint32) [4]uint32 {
	element, err := t.load(at)
	if err != nil {
		p.fault(t, err)
	}
	return element
}

func (p *Worker) store(t *target, at uint32, element [4]uint32) {
	if err := t.store(at, element); err != nil {
		p.fault(t, err)
	}
}

// loadWord is load for a depth or a stencil.
func (p *Worker) loadWord(t *target, at uint32) uint32 {
	switch {
	case !p.inPlace || !t.holds(at):
		return p.load(t, at)[0]
	case t.size == 1:
		return uint32(t.bytes[at])
	case t.size == 2:
		return uint32(binary.LittleEndian.Uint16(t.bytes[at:]))
	}
	return binary.LittleEndian.Uint32(t.bytes[at:])
}

func (p *Worker) storeWord(t *target, at, word uint32) {
	switch {
	case !p.inPlace || !t.holds(at):
		p.store(t, at, [4]uint32{word})
	case t.size == 1:
		t.bytes[at] = uint8(word)
	case t.size == 2:
		binary.LittleEndian.PutUint16(t.bytes[at:], uint16(word))
	default:
		binary.LittleEndian.PutUint32(t.bytes[at:], word)
	}
}

func (p *Worker) fault(t *target, err error) {
	if gap, ok := errors.AsType[*memory.UnmappedError](err); ok {
		err = &stop.Fault{What: fmt.Sprintf("drawing to the target at %#x: %v", t.Base, gap), Address: uint64(gap.Address), Place: p.Origin}
	}
	if p.err == nil {
		p.err = err
	}
}
