package stage

import (
	"math"
	"slices"

	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
	"github.com/wavelift/wavelift/internal/work"
)

// Outputs says what a fragment shader gives to each of the host's attachments.
type Outputs struct {
	Count      int
	Colors     [work.MaxTargets]Output
	DualSource bool // colour 1 is the second source of the one attachment
}

// Output is a colour for an attachment.
type Output struct {
	Export  uint8
	Format  ColorFormat
	Blended bool
	// The source factors of colour and of alpha that the shader applies, since a
	// host applies none to a minimum or a maximum.
	Factors   [2]work.Factor
	KeepsNaNs bool // see work.ColorTarget
	Fused     bool // the host rounds a fused multiply-add once
}

// ColorFormat pairs a target's format with one of the host's.
type ColorFormat struct {
	Number   texture.Number
	Bytes    uint8 // of the host's element
	Channels [4]ColorChannel
}

// ColorChannel is a channel of a host's format, and the guest's that it holds.
// Red, green and blue may change places, since blending treats them alike.
type ColorChannel struct {
	Guest                          uint8 // 0 to 3: red to alpha
	Width, GuestOffset, HostOffset uint8 // in bits; no width if it holds nothing
}

// RawFormat is that of elements that are moved as they are.
func RawFormat(bytes uint8) ColorFormat {
	f := ColorFormat{Number: texture.Uint, Bytes: bytes}
	for i := range (bytes + 3) / 4 {
		f.Channels[i] = ColorChannel{Guest: i, Width: 8 * min(bytes, 4), GuestOffset: 32 * i, HostOffset: 32 * i}
	}
	return f
}

// InPlace reports whether each channel has the same bits on both sides.
func (f *ColorFormat) InPlace() bool {
	return !slices.ContainsFunc(f.Channels[:], func(c ColorChannel) bool { return c.Width != 0 && c.GuestOffset != c.HostOffset })
}

// ToHost returns the host's element for one of the guest's.
func (f *ColorFormat) ToHost(element [4]uint32) (moved [4]uint32) {
	for _, c := range f.Channels {
		moved[c.HostOffset/32] |= element[c.GuestOffset/32] >> (c.GuestOffset % 32) & (1<<c.Width - 1) << (c.HostOffset % 32)
	}
	return moved
}

// Steps is how many a channel has between 0 and 1, or 0 unless they are even.
func (f *ColorFormat) Steps(channel int) float32 {
	switch most := uint32(1)<<f.Channels[channel].Width - 1; {
	case f.Number == texture.Unorm, f.Number == texture.SRGB && channel == 3:
		return float32(most)
	case f.Number == texture.Snorm:
		return float32(most >> 1)
	}
	return 0
}

// write is told which exports are halves already.
func (o *Outputs) write(w *writer, export func(work.Output) spv.ID, isHalf func(work.Output) bool) {
	for i, out := range o.Colors[:o.Count] {
		color := out.color(w, export)
		for _, c := range out.Format.Channels {
			const exponentBits = 5
			small := out.Format.Number == texture.Float && c.Width > exponentBits && c.Width <= 16
			if small && !out.Blended && !(c.Width == 16 && isHalf(work.Color(int(out.Export), int(c.Guest)))) {
				color[c.Guest] = w.call(setup.TowardZeroBuiltin, unknown(color[c.Guest]), known(uint32(min(c.Width, 15)-exponentBits)))[0]
			}
		}
		out.declare(w, i, color)
	}
	if o.DualSource {
		second := Output{Export: 1, Format: o.Colors[0].Format, Blended: true, Factors: [2]work.Factor{work.One, work.One}}
		w.m.Decorate(second.declare(w, 0, second.color(w, export)), spv.DecorationIndex, 1)
	}
}

// color returns red to alpha, times the factors.
func (o *Output) color(w *writer, export func(work.Output) spv.ID) (color [4]spv.ID) {
	m := w.m
	clamped := func(n uint8, channel int) spv.ID {
		x := w.float(export(work.Color(int(n), channel)))
		switch o.Format.Number {
		case texture.Unorm, texture.SRGB:
			return w.Ext(spv.GLSLNClamp, w.f32, x, m.F32(0), m.F32(1))
		case texture.Snorm:
			return w.Ext(spv.GLSLNClamp, w.f32, x, m.F32(-1), m.F32(1))
		}
		return x
	}
	for channel := range color {
		factor := o.Factors[channel/3]
		if factor == work.One {
			color[channel] = export(work.Color(int(o.Export), channel))
			continue
		}
		by := m.F32(0)
		switch factor &^ work.OneMinus {
		case work.SourceColor:
			by = clamped(o.Export, channel)
		case work.SourceAlpha:
			by = clamped(o.Export, 3)
		}
		if factor&work.OneMinus != 0 {
			by = w.Op(spv.OpFSub, w.f32, m.F32(1), by)
		}
		product := w.Op(spv.OpFMul, w.f32, clamped(o.Export, channel), by)
		if factor == work.Zero || !o.KeepsNaNs {
			product = w.Op(spv.OpSelect, w.f32, w.Op(spv.OpFOrdEqual, w.boolean, by, m.F32(0)), m.F32(0), product)
		}
		color[channel] = w.bits(product)
	}
	return color
}

// round prepares a colour for a format with even steps.
func (o *Output) round(w *writer, color spv.ID, steps float32) spv.ID {
	x, count, fused := unknown(color), known(math.Float32bits(steps)), knownTruth(o.Fused)
	switch signed := o.Format.Number == texture.Snorm; {
	case o.Blended && signed:
		return w.call(setup.ClearOfTiesBuiltin, x, count)[0]
	case o.Blended:
		return w.call(setup.UnsignedClearOfTiesBuiltin, x, count)[0]
	case signed:
		return w.call(setup.QuantiseSignedBuiltin, x, count, fused)[0]
	}
	return w.call(setup.QuantiseBuiltin, x, count, fused)[0]
}

// declare stores a colour to a new output, and returns that.
func (o *Output) declare(w *writer, location int, color [4]spv.ID) spv.ID {
	m, t := w.m, w.f32
	var words [4]spv.ID
	for i, c := range o.Format.Channels {
		words[i] = color[c.Guest]
		if steps := o.Format.Steps(i); steps != 0 {
			words[i] = o.round(w, words[i], steps)
		}
		// A host may wrap an integer that is too large for its channel.
		switch most := uint32(1)<<c.Width - 1; o.Format.Number {
		case texture.Uint:
			t, words[i] = w.u32, w.Ext(spv.GLSLUMin, w.u32, words[i], m.U32(most))
		case texture.Sint:
			t, words[i] = m.Declare(spv.OpTypeInt, 0, 32, 1), w.Ext(spv.GLSLSClamp, w.u32, words[i], m.U32(^(most>>1)), m.U32(most>>1))
		}
	}
	variable := m.Global(spv.StorageClassOutput, m.Vector(t, 4))
	m.Decorate(variable, spv.DecorationLocation, uint32(location))
	w.Do(spv.OpStore, variable, w.vector(t, words[:]...))
	return variable
}
