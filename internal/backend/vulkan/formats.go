package vulkan

import (
	"fmt"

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

// rawFormats are by the bytes of an element.
var rawFormats = map[uint8]vk.Format{1: vk.FormatR8Uint, 2: vk.FormatR16Uint, 4: vk.FormatR32Uint, 8: vk.FormatR32g32Uint, 16: vk.FormatR32g32b32a32Uint}

// colorFormat is the host's format for a colour target.
type colorFormat struct {
	stage.ColorFormat
	host   vk.Format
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

// findColorFormat returns the first format that holds a target's every value.
func (a *adapter) findColorFormat(descriptor [8]uint32) (*colorFormat, error) {
	guest := texture.FormatOf(descriptor)
	for i := range hostLayouts {
		host, ok := hostLayouts[i].formats[guest.Number()]
		if !ok {
			continue
		}
		f, fits := hostLayouts[i].bestFit(guest)
		if features := a.formatFeatures(host); fits && features&vk.FormatFeatureColorAttachmentBit != 0 {
			return &colorFormat{f, host, features&vk.FormatFeatureColorAttachmentBlendBit != 0}, nil
		}
	}
	return nil, fmt.Errorf("a colour target of image format %d", descriptor[1]>>20&511)
}

// findDepthFormat returns a format with depths of some bytes, perhaps none, and
// perhaps with stencils.
func (a *adapter) findDepthFormat(depthBytes int, stencil bool) (vk.Format, error) {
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
		if a.formatFeatures(format)&needed == needed {
			return format, nil
		}
	}
	if stencil {
		return 0, fmt.Errorf("stencils beside depths of %d bits", 8*depthBytes)
	}
	return 0, fmt.Errorf("depths of %d bits", 8*depthBytes)
}

func (a *adapter) formatFeatures(format vk.Format) vk.FormatFeatureFlags {
	var properties vk.FormatProperties
	a.instance.GetPhysicalDeviceFormatProperties(a.physical, format, &properties)
	return properties.OptimalTilingFeatures
}

func aspectsOf(format vk.Format) vk.ImageAspectFlags {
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
