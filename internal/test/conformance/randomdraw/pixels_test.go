package randomdraw

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/test/scene"
	"github.com/wavelift/wavelift/internal/work"
)

// pixelProgram is one that is being written. Attribute 0 is in v24 to v27, and attribute 1 in v28 to v31.
type pixelProgram struct {
	strings.Builder
	loaded work.PixelInputs
}

func (p *pixelProgram) add(needs work.PixelInputs, format string, args ...any) {
	p.loaded |= needs
	fmt.Fprintf(p, format+"\n", args...)
}

const logicCopy = 0xc

// pixels chooses the pixel program, and what becomes of its exports.
func (s *state) pixels(c chooser, logic int) {
	r, p := s.Registers, &pixelProgram{loaded: work.HasPerspectiveCenter}
	perSample := s.samples != 0 && c.chance("each sample", 30)
	if perSample {
		r.Set("PA_SC_MODE_CNTL_1 PS_ITER_SAMPLE=1; DB_EQAA PS_ITER_SAMPLES=%d; SPI_BARYC_CNTL POS_FLOAT_LOCATION=%d", s.samples, 2*c.below("position at sample", 2))
	}
	if mask := 0xffff &^ c.sometimes("sample mask", 10, 256) * 0x10001; s.samples != 0 {
		r.Set("PA_SC_AA_MASK_X0Y0_X1Y0 =%d; PA_SC_AA_MASK_X0Y1_X1Y1 =%[1]d", mask)
	}
	// A logic operation would spread a last bit over the whole channel.
	s.inputs(c, p, perSample, logic == logicCopy)
	s.decisions(c, p)
	s.colorExports(c, p, logic)
	p.add(0, "exp null off, off, off, off done vm")
	s.SetPixel(scene.Program{Source: p.String(), Wave64: c.chance("pixel wave64", 50)}, p.loaded)
}

func (s *state) inputs(c chooser, p *pixelProgram, perSample, maySmooth bool) {
	type weights struct {
		work.PixelInputs
		vgpr int
	}
	r, at := s.Registers, []weights{{work.HasPerspectiveCenter, scene.PerspectiveCenter}, {work.HasLinearCenter, scene.LinearCenter}}
	if perSample {
		at = append(at, weights{work.HasPerspectiveSample, scene.PerspectiveSample}, weights{work.HasLinearSample, scene.LinearSample})
	} else if s.samples != 0 {
		at = append(at, weights{work.HasPerspectiveCentroid, scene.PerspectiveCentroid})
	}
	smooth, w := maySmooth && c.chance("smooth", 20), oneOf(c, "weights", at...)
	if s.planes && w.vgpr == scene.PerspectiveCentroid {
		w = at[0]
	}
	s.inexact = s.inexact || smooth
	r.Set("SPI_PS_INPUT_CNTL_0 FLAT_SHADE=%v; SPI_PS_INPUT_CNTL_1 FLAT_SHADE=1", !smooth)
	if smooth && s.geometry.VertsPerPrim == 1 && c.chance("sprite", 70) {
		r.Set("SPI_PS_INPUT_CNTL_0 PT_SPRITE_TEX=1; SPI_INTERP_CONTROL_0 PNT_SPRITE_ENA=1 PNT_SPRITE_OVRD_X=2 PNT_SPRITE_OVRD_Y=3 PNT_SPRITE_OVRD_Z=4 PNT_SPRITE_OVRD_W=1 PNT_SPRITE_TOP_1=%d", c.below("sprite top", 2))
	}
	if value := c.sometimes("default", 5, 5); value != 0 {
		r.Set("SPI_PS_INPUT_CNTL_1 =0 OFFSET=32 DEFAULT_VAL=%d", value-1)
	}
	for attribute, weights := range []int{w.vgpr, scene.PerspectiveCenter} {
		// Outside a partly covered pixel's primitive the weights may be infinite, which spoils even a flat attribute.
		if first := 24 + 4*attribute; smooth && attribute == 0 || s.samples == 0 && c.chance("interpolates flat", 30) {
			p.add(w.PixelInputs, "%s", scene.Interpolate(attribute, weights, first))
		} else {
			p.add(0, "%s", scene.Provoking(attribute, first))
		}
	}
	s.whole = smooth && w.vgpr == scene.PerspectiveCentroid

	if c.chance("reads position", 15) {
		p.add(work.HasX|work.HasY, "v_mul_f32 v24, 0x3d000000, v%d\nv_mul_f32 v29, 0x3d800000, v%d", scene.X, scene.Y)
	}
	if c.chance("reads face", 20) {
		p.add(work.HasFace, "v_mul_f32 v25, v25, v%d\nv_add_f32 v25, 0.5, v25", scene.Face)
	}
	if c.chance("reads sample and layer", 15) {
		p.add(work.HasAncillary, "v_bfe_u32 v32, v%d, 8, 4\nv_bfe_u32 v33, v%[1]d, 16, 11\nv_lshl_or_b32 v32, v33, 3, v32\nv_cvt_f32_u32 v32, v32\nv_mul_f32 v26, 0x3d000000, v32", scene.Ancillary)
	}
	if !perSample && (s.samples == 0 || !s.planes) && c.chance("reads coverage", 15) {
		s.whole = true
		p.add(work.HasCoverage, "v_cvt_f32_u32 v32, v%d\nv_mul_f32 v24, 0x3b800000, v32", scene.Coverage)
	}
	if maySmooth && c.chance("reads z and w", 8) {
		p.add(work.HasZ|work.HasW, "v_mov_b32 v24, v%d\nv_mul_f32 v25, 0x3e800000, v%d", scene.Z, scene.W)
		s.inexact = true
	}
}

// decisions adds what bears on the tests and on coverage.
func (s *state) decisions(c chooser, p *pixelProgram) {
	r := s.Registers
	r.Set("DB_SHADER_CONTROL Z_ORDER=%d DEPTH_BEFORE_SHADER=%v", c.below("z order", 2), c.chance("early tests", 6))
	if c.chance("discards", 25) { // by the bit of s0 that the pixel and the primitive choose
		p.add(work.HasPixel, "v_lshrrev_b32 v32, 14, v%d\nv_add3_u32 v32, v32, v%[1]d, v30\nv_bfe_u32 v32, s0, v32, 1\nv_cmpx_eq_u32 0, v32", scene.Pixel)
		r.Set("DB_SHADER_CONTROL KILL_ENABLE=1")
	}
	if s.samples != 0 && c.chance("alpha to coverage", 20) {
		r.Set("DB_ALPHA_TO_MASK =%d ALPHA_TO_MASK_ENABLE=1", c.below("dither", 256)<<8)
	}
	depth, stencil, mask := s.depth != nil && c.chance("exports depth", 15), s.stencil != nil && !s.freeOperand && c.chance("exports stencil", 10), s.samples != 0 && c.chance("exports mask", 20)
	if depth || stencil || mask { // the depth is a multiple of 1/16
		p.add(0, "v_mul_f32 v32, 0x41800000, v28\nv_floor_f32 v32, v32\nv_mul_f32 v32, 0x3d800000, v32\nv_and_b32 v33, 0x33, v29\nexp mrtz v32, v33, v30, off")
		r.Set("SPI_SHADER_Z_FORMAT =%d; DB_SHADER_CONTROL Z_EXPORT_ENABLE=%v STENCIL_TEST_VAL_EXPORT_ENABLE=%v MASK_EXPORT_ENABLE=%v", work.ExportRGBA, depth, stencil, mask)
	}
}

var exportFormats = map[uint32][]work.ExportFormat{
	unorm:    {work.ExportRGBA, work.ExportHalves, work.ExportHalves, work.ExportUnorm16},
	snorm:    {work.ExportRGBA, work.ExportHalves, work.ExportSnorm16},
	srgb:     {work.ExportRGBA, work.ExportHalves},
	float:    {work.ExportRGBA, work.ExportRGBA, work.ExportHalves, work.ExportHalves, work.ExportR, work.ExportRG, work.ExportRA},
	unsigned: {work.ExportRGBA, work.ExportUint16},
	signed:   {work.ExportRGBA, work.ExportSint16},
}

var packers = map[work.ExportFormat]string{
	work.ExportHalves: "v_cvt_pkrtz_f16_f32", work.ExportUnorm16: "v_cvt_pknorm_u16_f32", work.ExportSnorm16: "v_cvt_pknorm_i16_f32",
	work.ExportUint16: "v_cvt_pk_u16_u32", work.ExportSint16: "v_cvt_pk_i16_i32",
}

func (s *state) colorExports(c chooser, p *pixelProgram, logic int) {
	r, exports := s.Registers, 0
	r.Set("CB_SHADER_MASK =0; CB_COLOR_CONTROL ROP3=%d", logic*0x11)
	export := func(format work.ExportFormat, integer bool) {
		for i := range 4 { // each export has other channels
			from := 24 + exports%2*4 + (i+exports/2)%4
			p.add(0, "v_mov_b32 v%d, v%d", 32+i, from)
			if integer {
				p.add(0, "v_mul_f32 v%d, 0x43c00000, v%[1]d\nv_cvt_i32_f32 v%[1]d, v%[1]d", 32+i)
			}
		}
		if pack, packed := packers[format]; packed {
			p.add(0, "%s v32, v32, v33\n%[1]s v33, v34, v35\nexp mrt%d v32, v32, v33, v33 compr", pack, exports)
		} else {
			p.add(0, "exp mrt%d v32, v33, v34, v35", exports)
		}
		r.Set("SPI_SHADER_COL_FORMAT COL%d_EXPORT_FORMAT=%d", exports, format)
		exports++
	}
	alone := !slices.ContainsFunc(s.colors[1:], func(t *surface) bool { return t != nil })
	for slot, target := range s.colors {
		if target == nil {
			continue
		}
		c := c.in("colour", slot)
		format := oneOf(c, "export", exportFormats[target.format.number]...)
		export(format, target.format.integer())
		r.Set("CB_SHADER_MASK OUTPUT%d_ENABLE=15; CB_TARGET_MASK TARGET%[1]d_ENABLE=%d", slot, 15-c.sometimes("write mask", 25, 16))
		if percent := map[bool]int{false: 50, true: 10}[target.format.number == snorm]; logic == logicCopy && !target.format.integer() && c.chance("blend", percent) {
			second := alone && c.chance("second source", 15)
			s.blend(c, slot, second)
			if second {
				export(format, false)
			}
		}
	}
}

func (s *state) blend(c chooser, slot int, second bool) {
	const zero, one, minimum, maximum = 0, 1, 2, 3
	ofDestination := []int{6, 7, 8, 9, 10}
	factors := append([]int{one, zero, 2, 3, 4, 5, 13, 14, 19, 20}, ofDestination...)
	if second {
		factors = append(factors, 15, 16, 17, 18, 15, 16, 17, 18)
	}
	target, control := s.colors[slot], register.CB_BLEND0_CONTROL+register.ID(slot)
	target.blended = true
	s.Registers.Set("%v ENABLE=1 SEPARATE_ALPHA_BLEND=%v", control, c.chance("separate alpha", 60))
	for _, part := range []string{"COLOR", "ALPHA"} {
		op, source, destination := oneOf(c, part+" op", 0, 0, 0, 1, 4, minimum, maximum), oneOf(c, part+" source", factors...), oneOf(c, part+" destination", factors...)
		if op == minimum || op == maximum {
			source, destination = factors[c.sometimes(part+" factor", 25, 6)], one
		}
		target.feedsBack = target.feedsBack || slices.Contains(ofDestination, source) || slices.Contains(ofDestination, destination)
		s.Registers.Set("%v %s_COMB_FCN=%d %[2]s_SRCBLEND=%[4]d %[2]s_DESTBLEND=%[5]d", control, part, op, source, destination)
	}
}
