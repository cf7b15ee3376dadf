package cp

import (
	"strings"

	"github.com/wavelift/wavelift/internal/amd/metadata"
	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/work"
)

// The NUMBER_TYPE of a colour target.
const (
	numberUnorm = iota
	numberSnorm
	_
	_
	numberUint
	numberSint
	numberSRGB
	numberFloat
)

const color8888, color5999 = 10, 24

// colorFormats has the image format for each FORMAT and NUMBER_TYPE, or 0.
var colorFormats = [32][8]uint32{
	1:         {1, 2, 3, 4, 5, 6, 128},
	2:         {7, 8, 9, 10, 11, 12, 0, 13},
	3:         {14, 15, 16, 17, 18, 19, 129},
	4:         {numberUint: 20, 21, 0, 22},
	5:         {23, 24, 25, 26, 27, 28, 0, 29},
	6:         {numberFloat: 36},
	7:         {numberFloat: 43},
	8:         {44, 45, 46, 47, 48, 49},
	9:         {50, 51, 52, 53, 54, 55},
	color8888: {56, 57, 58, 59, 60, 61, 130},
	11:        {numberUint: 62, 63, 0, 64},
	12:        {65, 66, 67, 68, 69, 70, 0, 71},
	14:        {numberUint: 75, 76, 0, 77},
	16:        {133},
	17:        {134},
	18:        {135},
	19:        {136},
	color5999: {numberFloat: 132},
}

// channelOrders spells an element from its low bits up, for each number of
// channels and each COMP_SWAP.
var channelOrders = [5][4]string{
	1: {"R", "G", "B", "A"},
	2: {"RG", "RA", "GR", "AR"},
	3: {"RGB", "RGA", "BGR", "AGR"},
	4: {"RGBA", "BGRA", "ABGR", "ARGB"},
}

func selectsOf(order string) (selects uint32) {
	for i, channel := range "RGBA" {
		if at := strings.IndexRune(order, channel); at >= 0 {
			selects |= uint32(4+at) << (3 * i)
		} else if channel == 'A' {
			selects |= 1 << (3 * i)
		}
	}
	return selects
}

// colors decodes the colour targets. It reports whether the draw is one of
// those that only make a target's texels plain.
func (d *decoder) colors() (onlyEliminates bool) {
	const disable, normal, resolve, lastMode = 0, 1, 3, 6
	control := d.open(register.CB_COLOR_CONTROL)
	switch mode := control.get("MODE"); {
	case mode == disable:
	case mode == normal:
		d.shadedColors(control)
	case mode == resolve:
		d.Resolve = true
		from, to := d.colorSurface(0), d.colorSurface(1)
		if !from.Exists() || to.Samples != 1 {
			d.unsupported("CB_RESOLVE whose target 0 is missing, or whose target 1 has not one sample")
		}
		d.Colors[0], d.Colors[1] = work.ColorTarget{Surface: from, Logic: work.LogicCopy}, work.ColorTarget{Surface: to, Mask: 15, Logic: work.LogicCopy}
	case mode > lastMode:
		d.refuseValue(control, "MODE")
	default:
		d.Colors[0].Surface = d.colorSurface(0)
		return true
	}
	return false
}

// shadedColors pairs the exports that have a format, in order, with the targets
// that CB_SHADER_MASK names.
func (d *decoder) shadedColors(control setting) {
	formats, shaded, written := d.open(register.SPI_SHADER_COL_FORMAT).bits, d.open(register.CB_SHADER_MASK).bits, d.open(register.CB_TARGET_MASK).bits
	export := -1
	for i := range d.Colors {
		if shaded>>(4*i)&15 == 0 {
			continue
		}
		for export++; export < work.MaxTargets && formats>>(4*export)&15 == 0; {
			export++
		}
		mask := uint8(shaded & written >> (4 * i) & 15)
		if export >= work.MaxTargets || mask == 0 {
			continue
		}
		if s := d.colorSurface(i); s.Exists() {
			d.Colors[i] = work.ColorTarget{Surface: s, Export: uint8(export), Mask: mask, Logic: work.LogicCopy}
			d.blend(i, control, work.ExportFormat(formats>>(4*export)&15))
		}
	}
}

// ofTarget is one of the registers that each target has a block of.
func (d *decoder) ofTarget(first register.ID, i int) setting { return d.nth(first, 15, i) }

func (d *decoder) colorSurface(i int) work.Surface {
	info := d.ofTarget(register.CB_COLOR0_INFO, i)
	if !info.has("FORMAT") {
		return work.Surface{}
	}
	d.refuseSet(info, "ENDIAN", "NBC_TILING")
	number, swap := info.get("NUMBER_TYPE"), info.get("COMP_SWAP")
	format := colorFormats[info.get("FORMAT")][number]
	order := channelOrders[texture.FormatOf([8]uint32{1: format << 20}).Channels()][swap]
	if alpha := strings.IndexByte(order, 'A'); format == 0 || number == numberSRGB && alpha >= 0 && alpha != 3 {
		d.unsupported("%s in %v", strings.Join(info.id.Describe(info.bits & 0x1f7c)[1:4], " "), info.id)
		return work.Surface{}
	}
	if info.has("ROUND_MODE") && (number == numberUnorm || number == numberSnorm || number == numberSRGB) {
		d.refuseValue(info, "ROUND_MODE")
	}

	const volume = 2
	view, samples := d.ofTarget(register.CB_COLOR0_VIEW, i), d.ofTarget(register.CB_COLOR0_ATTRIB, i)
	size, tiling := d.nth(register.CB_COLOR0_ATTRIB2, 1, i), d.nth(register.CB_COLOR0_ATTRIB3, 1, i)
	if samples.get("NUM_SAMPLES") != samples.get("NUM_FRAGMENTS") {
		d.unsupported("NUM_SAMPLES and NUM_FRAGMENTS that differ in %v", samples.id)
	}
	s := d.surface(info, texture.Target{
		Address: uint64(address(d.ofTarget(register.CB_COLOR0_BASE, i), d.nth(register.CB_COLOR0_BASE_EXT, 1, i))),
		Format:  format, Selects: selectsOf(order), SwizzleMode: tiling.get("COLOR_SW_MODE"), Volume: tiling.get("RESOURCE_TYPE") == volume,
		Width: size.get("MIP0_WIDTH") + 1, Height: size.get("MIP0_HEIGHT") + 1, Level: view.get("MIP_LEVEL"), MaxLevel: size.get("MAX_MIP"),
		First: view.get("SLICE_START"), Last: view.get("SLICE_MAX"), SampleBits: samples.get("NUM_FRAGMENTS"),
	})

	low, high := d.ofTarget(register.CB_COLOR0_CLEAR_WORD0, i).bits, d.ofTarget(register.CB_COLOR0_CLEAR_WORD1, i).bits
	meta := metadata.Surface{Surface: s, Clear: [4]uint32{low, high}, HasClear: true, AlphaLast: swap < 2}
	if len(order) == 1 {
		meta.AlphaLast = order == "A"
	}
	if f := texture.FormatOf(s.Image); f.ElementBytes() == 16 { // one word serves red, green and blue
		meta.Clear = f.Encode([4]uint32{low, low, low, high})
	}
	if info.has("FAST_CLEAR") {
		meta.Kind, meta.Address = metadata.CMask, address(d.ofTarget(register.CB_COLOR0_CMASK, i), d.nth(register.CB_COLOR0_CMASK_BASE_EXT, 1, i))
		meta.PipeAligned = tiling.has("CMASK_PIPE_ALIGNED")
		d.metadata = append(d.metadata, meta)
	}
	if info.has("DCC_ENABLE") {
		meta.Kind, meta.Address = metadata.DCC, address(d.ofTarget(register.CB_COLOR0_DCC_BASE, i), d.nth(register.CB_COLOR0_DCC_BASE_EXT, 1, i))
		meta.PipeAligned = tiling.has("DCC_PIPE_ALIGNED")
		d.metadata = append(d.metadata, meta)
	}
	return s
}

// factors is indexed by the fields of CB_BLEND_CONTROL, but for the two that
// stand for both factors at once.
var factors = map[uint32]work.Factor{
	0: work.Zero, 1: work.One,
	2: work.SourceColor, 3: work.SourceColor + work.OneMinus, 4: work.SourceAlpha, 5: work.SourceAlpha + work.OneMinus,
	6: work.DestinationAlpha, 7: work.DestinationAlpha + work.OneMinus, 8: work.DestinationColor, 9: work.DestinationColor + work.OneMinus,
	10: work.SaturatedAlpha, 13: work.ConstantColor, 14: work.ConstantColor + work.OneMinus,
	15: work.SecondColor, 16: work.SecondColor + work.OneMinus, 17: work.SecondAlpha, 18: work.SecondAlpha + work.OneMinus,
	19: work.ConstantAlpha, 20: work.ConstantAlpha + work.OneMinus,
}

func (d *decoder) blend(i int, common setting, export work.ExportFormat) {
	c, control, info := &d.Colors[i], d.nth(register.CB_BLEND0_CONTROL, 1, i), d.ofTarget(register.CB_COLOR0_INFO, i)
	format := texture.FormatOf(c.Image)
	if integers := export == work.ExportUint16 || export == work.ExportSint16; export >= work.ExportHalves && export != work.ExportRGBA && integers != format.Integer() {
		d.unsupported("export format %d for a target whose NUMBER_TYPE is %d (%v)", export, info.get("NUMBER_TYPE"), info.id)
	}
	if info.get("FORMAT") == color5999 && c.Mask&7 != 0 && c.Mask&7 != 7 {
		d.unsupported("a mask that splits the channels of a 5_9_9_9 target (%v)", info.id)
	}
	c.Blended, c.Clamped = control.has("ENABLE") && !info.has("BLEND_BYPASS") && !format.Integer(), info.has("BLEND_CLAMP")

	const copySource = 0xcc
	if rop := common.get("ROP3"); rop != copySource && !control.has("DISABLE_ROP3") && info.get("NUMBER_TYPE") != numberFloat {
		c.Logic = uint8(rop & 15)
		if rop>>4 != rop&15 || c.Blended {
			d.unsupported("ROP3=%#x in %v, with a pattern or with blending,", rop, common.id)
		}
	}
	if !c.Blended {
		return
	}
	c.KeepsNaNs = !info.has("SIMPLE_FLOAT") && info.get("NUMBER_TYPE") == numberFloat
	opaque := d.ofTarget(register.CB_COLOR0_ATTRIB, i).has("FORCE_DST_ALPHA_1")
	c.Color = d.equation(control, "COLOR_SRCBLEND", "COLOR_DESTBLEND", "COLOR_COMB_FCN", opaque)
	c.Alpha = c.Color
	if control.has("SEPARATE_ALPHA_BLEND") {
		c.Alpha = d.equation(control, "ALPHA_SRCBLEND", "ALPHA_DESTBLEND", "ALPHA_COMB_FCN", opaque)
	}
	for channel := range c.Constant {
		c.Constant[channel] = d.nth(register.CB_BLEND_RED, 1, channel).float()
	}
	if d.gpu.FaultyWideBlend && export == work.ExportRGBA && info.get("FORMAT") == color8888 {
		c.Constant[1] = c.Constant[3]
		d.warn("blending a 32_ABGR export into an 8_8_8_8 target is faulty on the console: the constant colour's green is its alpha, " +
			"which is reproduced, and three pixels of each quad can get misplaced bytes, which is not. Export FP16_ABGR instead")
	}
}

func (d *decoder) equation(control setting, source, destination, op string, opaque bool) work.Blend {
	factor := func(name string) work.Factor {
		f, ok := factors[control.get(name)]
		if !ok {
			d.refuseValue(control, name)
		}
		if opaque && f&^work.OneMinus == work.DestinationAlpha {
			return work.One - f&work.OneMinus
		}
		return f
	}
	b := work.Blend{Op: work.BlendOp(control.get(op))}
	if b.Op > work.ReverseSubtract {
		d.refuseValue(control, op)
	}
	const bothSourceAlpha, bothInverse = 11, 12
	if both := control.get(source); both == bothSourceAlpha || both == bothInverse {
		b.Source = work.SourceAlpha + work.Factor(both-bothSourceAlpha)
		b.Destination = b.Source ^ work.OneMinus
	} else {
		b.Source, b.Destination = factor(source), factor(destination)
	}
	return b
}
