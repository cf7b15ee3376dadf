package cp

import (
	"fmt"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/work"
)

// pixelStage decodes the pixel program and its inputs, once all else is known.
func (d *decoder) pixelStage() {
	t, control := &d.Tests, d.open(register.DB_SHADER_CONTROL)
	t.Kills = control.has("KILL_ENABLE")
	decides := t.Kills || d.Multisample.AlphaToCoverage || t.TakesDepth || t.TakesReference || t.TakesOperand || t.TakesSampleMask
	const earlyOrders = 1
	t.Early = control.has("DEPTH_BEFORE_SHADER") || control.get("Z_ORDER")&earlyOrders != 0 && !decides
	if t.Early {
		t.TakesDepth, t.TakesReference, t.TakesOperand = false, false, false
	}

	t.TestedCoverage = control.has("PRE_SHADER_DEPTH_COVERAGE_ENABLE")
	if t.TestedCoverage && !t.Early {
		d.unsupported("PRE_SHADER_DEPTH_COVERAGE_ENABLE in %v, and late tests,", control.id)
	}

	colors := slices.ContainsFunc(d.Colors[:], func(c work.ColorTarget) bool { return c.Exists() })
	hasProgram := d.open(pixelRegisters.address).bits != 0
	d.Shaded = !d.Resolve && !d.Raster.Discard && (decides || colors || hasProgram)
	if !d.Shaded {
		return
	}
	inputs := d.open(register.SPI_PS_IN_CONTROL)
	resources := d.program(&d.Pixel, work.Pixel, pixelRegisters, inputs.has("PS_W32_EN"), 1)
	d.refuseSet(resources, "WAVE_CNT_EN")
	d.allocateLDS(&d.Pixel, resources, "EXTRA_LDS_SIZE")

	s := &d.Pixel.State
	s.Placed, s.Loaded = work.PixelInputs(d.open(register.SPI_PS_INPUT_ADDR).bits), work.PixelInputs(d.open(register.SPI_PS_INPUT_ENA).bits)
	s.LoadsRotation = d.open(pixelRegisters.resources).has("LOAD_PROVOKING_VTX")
	s.Ordered = control.has("PRIMITIVE_ORDERED_PIXEL_SHADER")
	s.Collisions = uint8(resources.get("LOAD_COLLISION_WAVEID") + resources.get("LOAD_INTRAWAVE_COLLISION"))
	if !s.Ordered {
		d.refuseSet(resources, "LOAD_COLLISION_WAVEID", "LOAD_INTRAWAVE_COLLISION")
	}
	s.IntegerFace = d.open(register.SPI_BARYC_CNTL).has("FRONT_FACE_ALL_BITS")
	s.Depth = d.exportFormat(d.open(register.SPI_SHADER_Z_FORMAT), 0)
	for i := range s.Colors {
		s.Colors[i] = d.exportFormat(d.open(register.SPI_SHADER_COL_FORMAT), i)
	}
	d.attributes(inputs)
	d.shadingRates()
	d.sampledInputs()
}

// sampledInputs decodes what the program's position and coverage show of the samples.
func (d *decoder) sampledInputs() {
	s, m, baryc := &d.Pixel.State, &d.Multisample, d.open(register.SPI_BARYC_CNTL)
	s.AtCorner = baryc.has("POS_FLOAT_ULC") && s.Loaded&(work.HasX|work.HasY) != 0
	if s.AtCorner && (m.Shadings > 1 || s.HasRates || d.Raster.PositionAt == work.AtCentroid) {
		d.refuseValue(baryc, "POS_FLOAT_ULC")
	}
	s.OneSample = m.Samples > 1 && s.Loaded&work.HasCoverage != 0 && !d.open(register.PA_SC_AA_CONFIG).has("MSAA_EXPOSED_SAMPLES")
}

// attributes are those of vertices, then those of the primitive or else a generated one.
func (d *decoder) attributes(inputs setting) {
	s, perVertex, perPrimitive := &d.Pixel.State, inputs.get("NUM_INTERP"), inputs.get("NUM_PRIM_INTERP")
	count := perVertex + perPrimitive + inputs.get("PARAM_GEN")
	if count > work.MaxParameters {
		d.unsupported("%d attributes (NUM_INTERP and others in %v)", count, inputs.id)
		return
	}
	s.Attributes, s.Generated = count, inputs.has("PARAM_GEN")
	if s.Generated || d.Vertex.State.Stage != work.Primitive {
		d.refuseSet(inputs, "NUM_PRIM_INTERP")
	}
	for i := range perVertex + perPrimitive {
		d.Attributes[i] = d.attribute(int(i), i >= perVertex)
	}
	if s.Generated {
		d.Attributes[count-1] = work.Attribute{Source: work.Constant, Sprite: [4]work.SpriteChannel{2: work.SpriteS, 3: work.SpriteT}}
	}
}

func (d *decoder) exportFormat(formats setting, i int) work.ExportFormat {
	f := work.ExportFormat(formats.bits >> (4 * i) & 15)
	if f > work.ExportRGBA {
		d.refuseValue(formats, formats.fields[i].Name)
	}
	return f
}

func (d *decoder) attribute(i int, perPrimitive bool) work.Attribute {
	const noParameter = 32
	control, common := d.nth(register.SPI_PS_INPUT_CNTL_0, 1, i), d.open(register.SPI_INTERP_CONTROL_0)
	control.fields = register.SPI_PS_INPUT_CNTL_0.Fields() // the later ones lack some
	d.refuseSet(control, "CYL_WRAP", "PT_SPRITE_TEX_ATTR1")
	offset, flat, halves := control.get("OFFSET"), control.has("FLAT_SHADE"), control.has("FP16_INTERP_MODE")
	a := work.Attribute{Parameter: uint8(offset % noParameter)}
	switch {
	case offset >= noParameter && flat:
		a.Source = work.Explicit
		if perPrimitive {
			d.refuseSet(control, "FLAT_SHADE")
		}
	case offset >= noParameter && halves:
		a.Source, a.Value = work.Constant, defaultValue(control.get("DEFAULT_VAL"), 0x3c00)
		for c, high := range defaultValue(control.get("DEFAULT_VAL_ATTR1"), 0x3c00) {
			a.Value[c] |= high << 16
		}
	case offset >= noParameter:
		a.Source, a.Value = work.Constant, defaultValue(control.get("DEFAULT_VAL"), 0x3f80_0000)
	case perPrimitive:
		a.Source = work.PerPrimitive
		d.refuseSet(control, "FP16_INTERP_MODE", "PT_SPRITE_TEX")
	case flat && common.has("FLAT_SHADE_ENA"):
		a.Source = work.Flat
	case halves:
		a.Source = work.Halves
		d.refuseSet(control, "USE_DEFAULT_ATTR1")
	}
	if control.has("PT_SPRITE_TEX") && common.has("PNT_SPRITE_ENA") {
		d.refuseSet(control, "FP16_INTERP_MODE")
		choices := [8]work.SpriteChannel{work.SpriteZero, work.SpriteOne, work.SpriteS, work.SpriteT + work.SpriteChannel(common.get("PNT_SPRITE_TOP_1"))}
		for c := range a.Sprite {
			a.Sprite[c] = choices[common.bits>>(2+3*c)&7]
		}
	} else if a.Source != work.Constant {
		d.requireParameter(i, a)
	}
	return a
}

// defaultValue has ones in x, y and z for bit 1 of the choice, and in w for bit 0.
func defaultValue(choice, one uint32) [4]uint32 {
	return [4]uint32{choice >> 1 * one, choice >> 1 * one, choice >> 1 * one, choice & 1 * one}
}

func (d *decoder) requireParameter(attribute int, a work.Attribute) {
	config, parameter := d.open(register.SPI_VS_OUT_CONFIG), a.Parameter
	exported := config.get("VS_EXPORT_COUNT") + 1
	if a.Source == work.PerPrimitive {
		exported += config.get("PRIM_EXPORT_COUNT")
	}
	if config.has("NO_PC_EXPORT") {
		exported = 0
	}
	if uint32(parameter) < exported {
		return
	}
	what := fmt.Sprintf("a parameter that is interpolated but not exported (NUM_INTERP is %d and attribute %d reads parameter %d, but VS_EXPORT_COUNT gives %d parameters)",
		d.Pixel.State.Attributes, attribute, parameter, exported)
	if !d.gpu.HangsOnMissingParameter {
		d.unsupported("%s", what)
	} else if d.hang == "" {
		d.hang = "the pixel program waits for " + what
	}
}
