package raster

import (
	"encoding/binary"
	"math"

	"github.com/wavelift/wavelift/internal/backend/cpu/simd"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/work"
)

type color [4]float32

func colorOf(words [4]uint32) (c color) {
	for i, word := range words {
		c[i] = math.Float32frombits(word)
	}
	return c
}

func (c color) words() (words [4]uint32) {
	for i, x := range c {
		words[i] = math.Float32bits(x)
	}
	return words
}

type colorTarget struct {
	target
	state   *work.ColorTarget
	number  int
	written [4]uint32 // the bits of an element that the mask lets through
	reads   bool      // the result depends on what was there

	bytewise bool // it is four bytes of unorm, with no logic operation
	shifts   [4]uint8
}

func newColorTarget(t target, state *work.ColorTarget, number int) colorTarget {
	written := t.BitsOf(state.Mask)
	shifts, bytewise := t.Bytewise()
	return colorTarget{t, state, number, written, state.Blended || state.Logic != work.LogicCopy || written != t.BitsOf(15),
		bytewise && state.Logic == work.LogicCopy, shifts}
}

// clamped brings a source into the target's range, if the state asks for that.
func (t *colorTarget) clamped(c color) color {
	if low, high := t.Range(); t.state.Clamped && t.normalised {
		for i, x := range c {
			c[i] = clamp(x, low, high)
		}
	}
	return c
}

func (w *Wave) colorExports(n int) *texture.Lanes {
	return (*texture.Lanes)(w.exports[work.Color(n, 0)-work.Discarded:])
}

// write puts a lane's colour in one sample.
func (p *Worker) write(t *colorTarget, q *quad, lane, sample int) {
	if p.hasColor(t) {
		p.writeAt(t, t.place(q, lane%4, sample), lane)
	}
}

func (w *Wave) hasColor(t *colorTarget) bool {
	return w.exported>>(work.Color(int(t.state.Export), 0)-work.Discarded)&15 != 0
}

// writeAt is writeElement, with short cuts for a colour that replaces an element, and for the commonest kind of target.
func (p *Worker) writeAt(t *colorTarget, at uint32, lane int) {
	switch {
	case !p.inPlace || !t.holds(at):
		p.writeElement(t, at, lane)
	case t.bytewise && t.state.Blended:
		p.blendBytes(t, t.bytes[at:][:4], lane)
	case t.bytewise:
		t.merge(t.bytes[at:][:4], p.encoded[t.number][0][lane])
	case !t.reads:
		texture.WriteElement(t.bytes[at:], t.size, new(p.encoded[t.number].Of(lane)))
	default:
		p.writeElement(t, at, lane)
	}
}

func (p *Worker) blendBytes(t *colorTarget, place []byte, lane int) {
	in, source, second, old := &p.blender, p.colorExports(int(t.state.Export)), p.colorExports(1), binary.LittleEndian.Uint32(place)
	for i, shift := range t.shifts {
		in.source[i], in.second[i], in.constant[i] = math.Float32frombits(source[i][lane]), math.Float32frombits(second[i][lane]), t.state.Constant[i]
		if t.state.Clamped {
			in.source[i], in.second[i], in.constant[i] = clamp(in.source[i], 0, 1), clamp(in.second[i], 0, 1), clamp(in.constant[i], 0, 1)
		}
		in.destination[i] = math.Float32frombits(texture.DecodeByte(uint8(old >> (shift & 31))))
	}
	in.keepsNaNs = t.state.KeepsNaNs
	mix := func(how work.Blend, channel int) uint32 {
		return texture.EncodeByte(math.Float32bits(in.mix(how, channel))) << (t.shifts[channel] & 31)
	}
	t.merge(place, mix(t.state.Color, 0)|mix(t.state.Color, 1)|mix(t.state.Color, 2)|mix(t.state.Alpha, 3))
}

// encode converts the whole wave's colours for a target, if writeAt will take them so.
func (p *Worker) encode(t *colorTarget) {
	source, elements := p.colorExports(int(t.state.Export)), &p.encoded[t.number]
	switch lanes := (4*len(p.quads) + 31) &^ 31; {
	case t.bytewise && !t.state.Blended:
		clear(elements[0][:])
		for channel := range source {
			simd.InsertUnorm()(&elements[0][0], &source[channel][0], &elements[0][0], nil, uint64(t.shifts[channel]), lanes)
		}
	case !t.reads:
		t.EncodeWave(source.First(4*len(p.quads)), elements)
	}
}

// merge stores the channels of a bytewise element that the mask lets through.
func (t *colorTarget) merge(place []byte, element uint32) {
	if t.reads {
		element = binary.LittleEndian.Uint32(place)&^t.written[0] | element&t.written[0]
	}
	binary.LittleEndian.PutUint32(place, element)
}

func (p *Worker) writeElement(t *colorTarget, at uint32, lane int) {
	source := p.colorExports(int(t.state.Export)).Of(lane)
	var old [4]uint32
	if t.reads || p.observe != nil {
		old = p.load(&t.target, at)
	}
	result := source
	if t.state.Blended {
		b := blender{t.clamped(colorOf(source)), t.clamped(colorOf(p.colorExports(1).Of(lane))), colorOf(t.Decode(old)), t.clamped(t.state.Constant), t.state.KeepsNaNs}
		result = color{b.mix(t.state.Color, 0), b.mix(t.state.Color, 1), b.mix(t.state.Color, 2), b.mix(t.state.Alpha, 3)}.words()
	}
	element := t.Encode(result)
	for i := 0; t.reads && i < len(element); i++ {
		element[i] = old[i]&^t.written[i] | logic(t.state.Logic, element[i], old[i])&t.written[i]
	}
	p.store(&t.target, at, element)
	if p.observe != nil {
		p.colors = append(p.colors, observe.Color{Target: uint32(t.number), Address: t.Base + uint64(at), Bytes: uint32(t.size),
			Exported: source, Before: t.Decode(old), After: t.Decode(element)})
	}
}

func logic(table uint8, source, destination uint32) (result uint32) {
	for row, holds := range [4]uint32{^source &^ destination, destination &^ source, source &^ destination, source & destination} {
		result |= holds & -uint32(table>>row&1)
	}
	return result
}

type blender struct {
	source, second, destination, constant color
	keepsNaNs                             bool
}

func (b *blender) mix(how work.Blend, channel int) float32 {
	s, d := b.scaled(b.source[channel], how.Source, channel), b.scaled(b.destination[channel], how.Destination, channel)
	switch how.Op {
	case work.Add:
		return s + d
	case work.Subtract:
		return s - d
	case work.ReverseSubtract:
		return d - s
	}
	if s < d == (how.Op == work.Minimum) && s == s || d != d {
		return s
	}
	return d
}

func (b *blender) scaled(x float32, f work.Factor, channel int) float32 {
	var factor float32
	switch f &^ work.OneMinus {
	case work.SourceColor:
		factor = b.source[channel]
	case work.SourceAlpha:
		factor = b.source[3]
	case work.DestinationColor:
		factor = b.destination[channel]
	case work.DestinationAlpha:
		factor = b.destination[3]
	case work.ConstantColor:
		factor = b.constant[channel]
	case work.ConstantAlpha:
		factor = b.constant[3]
	case work.SecondColor:
		factor = b.second[channel]
	case work.SecondAlpha:
		factor = b.second[3]
	case work.SaturatedAlpha:
		factor = 1
		if channel != 3 {
			factor = min(b.source[3], 1-b.destination[3])
		}
	}
	if f&work.OneMinus != 0 {
		factor = 1 - factor
	}
	if factor == 0 && (f == work.Zero || !b.keepsNaNs) { // even if x is not finite
		return 0
	}
	return float32(x * factor)
}

// resolve averages a pixel's samples. Of integers it takes the first.
func (p *Worker) resolve(q *quad, i int) {
	from, to := &p.Bin.colors[0], &p.Bin.colors[1]
	result := from.Decode(p.load(&from.target, from.place(q, i, 0)))
	if samples := int(from.state.Samples); !from.Integer() {
		var mean color
		for sample := range samples {
			for c, x := range colorOf(from.Decode(p.load(&from.target, from.place(q, i, sample)))) {
				mean[c] += float32(x / float32(samples))
			}
		}
		result = mean.words()
	}
	p.store(&to.target, to.place(q, i, 0), to.Encode(result))
}
