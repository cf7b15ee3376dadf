package pipelines

import (
	"fmt"

	"github.com/wavelift/wavelift/internal/amd/descriptor"
	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/stage"
)

// hostLayout is the bits of red, green, blue and alpha in some host formats.
type hostLayout struct {
	widths, offsets [4]uint8
	formats         byNumber
}

type byNumber = map[texture.Number]vk.Format

const unorm, snorm, unsigned, signed, float, srgb = texture.Unorm, texture.Snorm, texture.Uint, texture.Sint, texture.Float, texture.SRGB

// even is the layout of some channels of one width, red first.
func even(width uint8, channels int, formats byNumber) hostLayout {
	l := hostLayout{formats: formats}
	for i := range channels {
		l.widths[i], l.offsets[i] = width, uint8(i)*width
	}
	return l
}

// hostLayouts have the smaller first among those with the same widths.
var hostLayouts = []hostLayout{
	even(8, 1, byNumber{unorm: vk.FormatR8Unorm, snorm: vk.FormatR8Snorm, unsigned: vk.FormatR8Uint, signed: vk.FormatR8Sint, srgb: vk.FormatR8Srgb}),
	even(8, 2, byNumber{unorm: vk.FormatR8g8Unorm, snorm: vk.FormatR8g8Snorm, unsigned: vk.FormatR8g8Uint, signed: vk.FormatR8g8Sint, srgb: vk.FormatR8g8Srgb}),
	even(8, 4, byNumber{unorm: vk.FormatR8g8b8a8Unorm, snorm: vk.FormatR8g8b8a8Snorm, unsigned: vk.FormatR8g8b8a8Uint, signed: vk.FormatR8g8b8a8Sint, srgb: vk.FormatR8g8b8a8Srgb}),
	even(16, 1, byNumber{unorm: vk.FormatR16Unorm, snorm: vk.FormatR16Snorm, unsigned: vk.FormatR16Uint, signed: vk.FormatR16Sint, float: vk.FormatR16Sfloat}),
	even(16, 2, byNumber{unorm: vk.FormatR16g16Unorm, snorm: vk.FormatR16g16Snorm, unsigned: vk.FormatR16g16Uint, signed: vk.FormatR16g16Sint, float: vk.FormatR16g16Sfloat}),
	even(16, 4, byNumber{unorm: vk.FormatR16g16b16a16Unorm, snorm: vk.FormatR16g16b16a16Snorm, unsigned: vk.FormatR16g16b16a16Uint, signed: vk.FormatR16g16b16a16Sint, float: vk.FormatR16g16b16a16Sfloat}),
	even(32, 1, byNumber{unsigned: vk.FormatR32Uint, signed: vk.FormatR32Sint, float: vk.FormatR32Sfloat}),
	even(32, 2, byNumber{unsigned: vk.FormatR32g32Uint, signed: vk.FormatR32g32Sint, float: vk.FormatR32g32Sfloat}),
	even(32, 4, byNumber{unsigned: vk.FormatR32g32b32a32Uint, signed: vk.FormatR32g32b32a32Sint, float: vk.FormatR32g32b32a32Sfloat}),
	{[4]uint8{10, 10, 10, 2}, [4]uint8{0, 10, 20, 30}, byNumber{unorm: vk.FormatA2b10g10r10UnormPack32, snorm: vk.FormatA2b10g10r10SnormPack32,
		unsigned: vk.FormatA2b10g10r10UintPack32, signed: vk.FormatA2b10g10r10SintPack32}},
	{[4]uint8{11, 11, 10}, [4]uint8{0, 11, 22}, byNumber{float: vk.FormatB10g11r11UfloatPack32}},
	{[4]uint8{5, 6, 5}, [4]uint8{11, 5, 0}, byNumber{unorm: vk.FormatR5g6b5UnormPack16}},
	{[4]uint8{5, 5, 5, 1}, [4]uint8{10, 5, 0, 15}, byNumber{unorm: vk.FormatA1r5g5b5UnormPack16}},
	{[4]uint8{4, 4, 4, 4}, [4]uint8{12, 8, 4, 0}, byNumber{unorm: vk.FormatR4g4b4a4UnormPack16}},
	{[4]uint8{4, 4, 4, 4}, [4]uint8{4, 8, 12, 0}, byNumber{unorm: vk.FormatB4g4r4a4UnormPack16}},
}

// channelOrders are the guest's channels that the host's may hold.
var channelOrders = [][4]uint8{{0, 1, 2, 3}, {2, 1, 0, 3}, {1, 0, 2, 3}, {0, 2, 1, 3}, {1, 2, 0, 3}, {2, 0, 1, 3}}

// RawFormats are by the bytes of an element.
var RawFormats = map[uint8]vk.Format{1: vk.FormatR8Uint, 2: vk.FormatR16Uint, 4: vk.FormatR32Uint, 8: vk.FormatR32g32Uint, 16: vk.FormatR32g32b32a32Uint}

// ColorFormat is the host's format for a colour target.
type ColorFormat struct {
	stage.ColorFormat
	Host   vk.Format
	blends bool
}

// fit pairs the channels, if each that the guest has finds one as wide.
func (l *hostLayout) fit(guest texture.Format, order [4]uint8) (f stage.ColorFormat, ok bool) {
	f.Number = guest.Number()
	bits := 0
	for i, channel := range order {
		offset, width := guest.Field(int(channel))
		if width != 0 && width != uint32(l.widths[i]) {
			return f, false
		}
		f.Channels[i] = stage.ColorChannel{Guest: channel, Width: uint8(width), GuestOffset: uint8(offset), HostOffset: l.offsets[i]}
		bits += int(l.widths[i])
	}
	f.Bytes = uint8(bits / 8)
	return f, true
}

// bestFit prefers the order that leaves the channels in place, so that texels can be copied.
func (l *hostLayout) bestFit(guest texture.Format) (best stage.ColorFormat, ok bool) {
	for _, order := range channelOrders {
		if f, fits := l.fit(guest, order); fits && (!ok || f.InPlace() && !best.InPlace()) {
			best, ok = f, true
		}
	}
	return best, ok
}

// Formats finds a device's formats for the guest's.
type Formats struct {
	device *device.Device
	colors map[texture.Format]*ColorFormat
}

// NewFormats returns those of a device.
func NewFormats(d *device.Device) *Formats { return &Formats{d, map[texture.Format]*ColorFormat{}} }

// Color returns the first format that holds a render target's every value.
func (fs *Formats) Color(image [8]uint32) (*ColorFormat, error) {
	guest := texture.FormatOf(image)
	if fs.colors[guest] == nil {
		fs.colors[guest] = fs.find(guest, vk.FormatFeatureColorAttachmentBit)
	}
	if fs.colors[guest] == nil {
		return nil, fmt.Errorf("a colour target of image format %d", descriptor.ImageFormat.Of(image))
	}
	return fs.colors[guest], nil
}

func (fs *Formats) find(guest texture.Format, needed vk.FormatFeatureFlags) *ColorFormat {
	for i := range hostLayouts {
		host, ok := hostLayouts[i].formats[guest.Number()]
		if !ok {
			continue
		}
		f, fits := hostLayouts[i].bestFit(guest)
		if features := fs.device.FormatFeatures(host); fits && features&needed != 0 {
			return &ColorFormat{f, host, features&vk.FormatFeatureColorAttachmentBlendBit != 0}
		}
	}
	return nil
}

// opaqueFormats are by the guest's FORMAT. No shader of ours writes their images.
var opaqueFormats = map[uint32]vk.Format{
	132: vk.FormatE5b9g9r9UfloatPack32,
	169: vk.FormatBc1RgbaUnormBlock, 170: vk.FormatBc1RgbaSrgbBlock, 171: vk.FormatBc2UnormBlock, 172: vk.FormatBc2SrgbBlock,
	173: vk.FormatBc3UnormBlock, 174: vk.FormatBc3SrgbBlock, 175: vk.FormatBc4UnormBlock, 176: vk.FormatBc4SnormBlock,
	177: vk.FormatBc5UnormBlock, 178: vk.FormatBc5SnormBlock, 179: vk.FormatBc6hUfloatBlock, 180: vk.FormatBc6hSfloatBlock,
	181: vk.FormatBc7UnormBlock, 182: vk.FormatBc7SrgbBlock,
}

// SampledFormat is a host format whose elements have the guest's bits.
type SampledFormat struct {
	Host    vk.Format
	Swizzle vk.ComponentMapping
	Opaque  bool // its images take only copies
}

// Sampled returns the format for a view of a texture, if there is one.
func (fs *Formats) Sampled(image [8]uint32) (f SampledFormat, ok bool) {
	guest := texture.FormatOf(image)
	sources := [...]vk.ComponentSwizzle{vk.ComponentSwizzleR, vk.ComponentSwizzleG, vk.ComponentSwizzleB, vk.ComponentSwizzleA,
		texture.SourceZero: vk.ComponentSwizzleZero, texture.SourceOne: vk.ComponentSwizzleOne}
	if f.Host, f.Opaque = opaqueFormats[descriptor.ImageFormat.Of(image)]; !f.Opaque {
		plain := fs.find(guest.InMemoryOrder(), vk.FormatFeatureSampledImageBit)
		if plain == nil || !guest.IsPlain() || !plain.InPlace() || int(plain.Bytes) != guest.ElementBytes() {
			return f, false
		}
		f.Host = plain.Host
		for host, c := range plain.Channels {
			sources[c.Guest] = vk.ComponentSwizzleR + vk.ComponentSwizzle(host)
		}
	}
	for channel := guest.Channels(); channel < 4; channel++ {
		sources[channel] = sources[texture.SourceZero+texture.Source(channel/3)]
	}
	from := guest.Sources()
	f.Swizzle = vk.ComponentMapping{R: sources[from[0]], G: sources[from[1]], B: sources[from[2]], A: sources[from[3]]}
	return f, fs.device.FormatFeatures(f.Host)&vk.FormatFeatureSampledImageBit != 0
}

// Depth returns a format with depths of some bytes, perhaps none, and perhaps with stencils.
func (fs *Formats) Depth(depthBytes int, stencil bool) (vk.Format, error) {
	type planes struct {
		depthBytes int
		stencil    bool
	}
	const needed = vk.FormatFeatureDepthStencilAttachmentBit | vk.FormatFeatureSampledImageBit
	for _, format := range map[planes][]vk.Format{
		{2, false}: {vk.FormatD16Unorm},
		{4, false}: {vk.FormatD32Sfloat},
		{2, true}:  {vk.FormatD16UnormS8Uint},
		{4, true}:  {vk.FormatD32SfloatS8Uint},
		{0, true}:  {vk.FormatS8Uint, vk.FormatD32SfloatS8Uint},
	}[planes{depthBytes, stencil}] {
		if fs.device.FormatFeatures(format)&needed == needed {
			return format, nil
		}
	}
	if stencil {
		return 0, fmt.Errorf("stencils beside depths of %d bits", 8*depthBytes)
	}
	return 0, fmt.Errorf("depths of %d bits", 8*depthBytes)
}

// AspectsOf returns all that a format has.
func AspectsOf(format vk.Format) vk.ImageAspectFlags {
	switch format {
	case vk.FormatD16Unorm, vk.FormatD32Sfloat:
		return vk.ImageAspectDepthBit
	case vk.FormatS8Uint:
		return vk.ImageAspectStencilBit
	case vk.FormatD16UnormS8Uint, vk.FormatD32SfloatS8Uint:
		return vk.ImageAspectDepthBit | vk.ImageAspectStencilBit
	}
	return vk.ImageAspectColorBit
}
