package geometry

import "github.com/wavelift/wavelift/internal/work"

// runGeometry runs the batch of a geometry program that is not NGG, and then
// has the strips that its lanes emitted copied from the ring.
func (f *feeder) runGeometry() error {
	b, state := &f.emitters.Batch, &f.Geometry.State
	for g := range b.Groups {
		b.Group[work.RingOffset][g] = uint32(g) * state.Waves() * state.RingBytes
	}
	b.Messages = make([][]uint8, b.Groups*b.Lanes)
	if err := f.runBatch(&f.Geometry, b, 1); err != nil {
		return err
	}
	for stream := range uint32(work.MaxStreams) {
		if stream != f.Rings.Rasterised && f.StreamOut == nil && f.Statistics == nil {
			continue
		}
		const block = 16
		start, dwords := f.Rings.Starts[stream], f.Rings.Starts[stream+1]-f.Rings.Starts[stream]
		f.vertices.stream = stream
		for i, messages := range b.Messages {
			wave, lane := uint32(i)/state.Wave, uint32(i)%state.Wave
			if err := f.copyStrips(messages, wave*state.RingBytes/4+start*state.Wave+lane/block*block*dwords+lane%block, block); err != nil {
				return err
			}
		}
	}
	return f.flush(&f.vertices)
}

// copyStrips assembles what one lane emitted to the current stream. A vertex's
// id is where its first dword is in the ring.
func (f *feeder) copyStrips(messages []uint8, first, step uint32) error {
	p := &f.vertices
	give := func(lane, vertex uint32) { p.set(work.VertexID, lane, vertex) }
	vertsPerPrim := uint32(f.Rings.Shapes[p.stream].Vertices())
	var emitted, inStrip uint32
	for _, m := range messages {
		if uint32(m>>work.MessageStreamShift) != p.stream {
			continue
		}
		if m&work.MessageEmit != 0 && emitted < f.Rings.MaxVertices {
			emitted, inStrip = emitted+1, inStrip+1
			if inStrip >= vertsPerPrim {
				last := first + (emitted-1)*step
				keys := [3]uint32{last - 2*step, last - step, last}
				if inStrip%2 == 0 && vertsPerPrim == 3 && f.Raster.ProvokingLast {
					keys[0], keys[1] = keys[1], keys[0]
				} else if inStrip%2 == 0 && vertsPerPrim == 3 {
					keys[1], keys[2] = keys[2], keys[1]
				}
				if f.Statistics != nil {
					f.Statistics.Emitted++
				}
				p.startsStrip = inStrip == vertsPerPrim && f.Raster.Stipple.Continues
				if err := f.pack(p, 0, keys[3-vertsPerPrim:], give); err != nil {
					return err
				}
			}
		}
		if m&work.MessageCut != 0 {
			inStrip = 0
		}
	}
	return nil
}
