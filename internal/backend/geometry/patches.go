package geometry

import (
	"encoding/binary"
	"math"

	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// addPatch puts a patch in the hull program's open group, or in a new one.
func (f *feeder) addPatch(id uint32, vertices []uint32) error {
	t, b := &f.Tessellation, &f.patches
	if b.Groups == 0 || *b.last(work.VertexCount) == t.GroupPatches*t.InputPoints {
		factorBytes := t.GroupPatches * 4 * t.Domain.Factors()
		if n := uint32(b.Groups); b.full() || n == t.Buffers || uint64((n+1)*factorBytes) > t.Factors.Size {
			if err := f.flushPatches(); err != nil {
				return err
			}
		}
		n := uint32(b.Groups)
		b.open()
		*b.last(work.PatchOffset), *b.last(work.FactorOffset) = n*t.BufferBytes, n*factorBytes
	}
	inGroup := *b.last(work.VertexCount) / t.InputPoints
	for _, vertex := range vertices {
		lane := b.claim(work.VertexCount)
		b.set(work.VertexID, lane, vertex)
		b.set(work.InstanceID, lane, f.instance)
	}
	for point := range t.OutputPoints {
		lane := b.claim(work.PrimitiveCount)
		b.set(work.PatchID, lane, id)
		b.set(work.PatchInGroup, lane, inGroup)
		b.set(work.Invocation, lane, point)
	}
	return nil
}

// flushPatches runs the hull batch and all that comes of it, which frees the rings.
func (f *feeder) flushPatches() error {
	t, b := &f.Tessellation, &f.patches
	defer b.reset(&f.Hull)
	if err := f.runBatch(&f.Hull, b, 1); err != nil || b.Groups == 0 {
		return err
	}
	for g := range b.Groups {
		count, stride := b.Group[work.VertexCount][g]/t.InputPoints, 4*t.Domain.Factors()
		f.factors = append(f.factors[:0], make([]byte, count*stride)...)
		f.read("tessellation factors", t.Factors.Start+memory.Address(b.Group[work.FactorOffset][g]), f.factors)
		if f.err != nil {
			return f.err
		}
		f.front.patchOffset = b.Group[work.PatchOffset][g]
		for patch := range count {
			var factors [6]float32
			for i := range t.Domain.Factors() {
				factors[i] = math.Float32frombits(binary.LittleEndian.Uint32(f.factors[patch*stride+4*i:]))
			}
			id := uint32(0)
			if ids := b.Lane[work.PatchID]; ids != nil {
				id = ids[g*b.Lanes+int(patch*t.OutputPoints)]
			}
			if err := f.addTessellated(id, patch, f.tessellator.cut(t, factors)); err != nil {
				return err
			}
		}
	}
	return f.flush(f.front)
}

func (f *feeder) addTessellated(id, inGroup uint32, m *mesh) error {
	f.front.forgetVertices()
	give := func(lane, point uint32) {
		f.front.set(work.DomainU, lane, math.Float32bits(m.points[point].u.float()))
		f.front.set(work.DomainV, lane, math.Float32bits(m.points[point].v.float()))
		f.front.set(work.PatchID, lane, id)
		f.front.set(work.PatchInGroup, lane, inGroup)
	}
	for i := 0; i < len(m.indices); i += m.vertsPerPrim {
		if err := f.pack(f.front, id, m.indices[i:][:m.vertsPerPrim], give); err != nil {
			return err
		}
	}
	return nil
}
