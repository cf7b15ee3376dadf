package check

import (
	"fmt"
	"strings"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

var (
	blendControl   = register.Named("CB_BLEND0_CONTROL")
	blendEnable    = blendControl.Field("ENABLE")
	colorInfo      = register.Named("CB_COLOR0_INFO")
	colorFormat    = colorInfo.Field("FORMAT")
	inputControl   = register.Named("SPI_PS_INPUT_CNTL_0")
	inputOffset    = inputControl.Field("OFFSET")
	inputIsSprite  = inputControl.Field("PT_SPRITE_TEX")
	pixelInputs    = register.Named("SPI_PS_IN_CONTROL")
	interpolants   = pixelInputs.Field("NUM_INTERP")
	vertexOutputs  = register.Named("SPI_VS_OUT_CONFIG")
	exportCount    = vertexOutputs.Field("VS_EXPORT_COUNT")
	exportsNothing = vertexOutputs.Field("NO_PC_EXPORT")
)

const (
	colorStride    = 15 // between the registers of two targets
	firstParameter = 32 // as an export's target
)

// drawState is what the rules for draws remember.
type drawState struct {
	blends [work.MaxTargets]blendHistory

	exported     uint32 // a bit for each parameter that the draw's vertex program exported
	interpolated [work.MaxParameters]*explain.Place
}

// blendHistory is what has happened to a target's blend control.
type blendHistory struct {
	written, sinceDraw bool
	atDraw             uint32 // its value at the last draw
}

func (c *checker) noteWrite(id register.ID) {
	if n := id - blendControl; n < work.MaxTargets {
		c.state.blends[n].written, c.state.blends[n].sinceDraw = true, true
	}
}

func (s *drawState) beginItem() {
	s.exported = 0
	clear(s.interpolated[:])
}

func (s *drawState) noteParameters(e *explain.Event) {
	if e.Encoding == isa.EXP && e.Imm >= firstParameter {
		s.exported |= 1 << (e.Imm - firstParameter)
	} else if n := int(e.Imm >> 2); strings.HasPrefix(e.Name, "v_interp") && n < len(s.interpolated) && s.interpolated[n] == nil {
		s.interpolated[n] = new(e.Where(explain.NoLane))
	}
}

// reportState reports a draw's state once, however many draws have it.
func (c *checker) reportState(rule Rule, place explain.Place, advice, format string, args ...any) {
	if c.isNew(Cause{rule: rule, detail: fmt.Sprintf(format, args...)}) {
		c.report(rule, place, advice, format, args...)
	}
}

// checkInterpolants looks at a draw that stopped, and reports whether it has
// more inputs than parameters.
func (c *checker) checkInterpolants() (found bool) {
	r := c.Registers
	inputs, count := min(interpolants.Of(r[pixelInputs]), work.MaxParameters), exportCount.Of(r[vertexOutputs])
	exported, told := count+1, fmt.Sprintf("VS_EXPORT_COUNT is %d", count)
	if exportsNothing.IsSet(r[vertexOutputs]) {
		exported, told = 0, "NO_PC_EXPORT is set"
	}
	for i := range inputs {
		control := r[inputControl+register.ID(i)]
		if n := inputOffset.Of(control); n >= exported && n < work.MaxParameters && !inputIsSprite.IsSet(control) {
			found = true
			c.reportState(Interpolant, c.Place,
				fmt.Sprintf("export param%d and set VS_EXPORT_COUNT to %d in %v; or give the input a default, with OFFSET 0x20 in %v; or lower NUM_INTERP",
					n, n, vertexOutputs, inputControl+register.ID(i)),
				"NUM_INTERP is %d and input %d reads parameter %d, but %s, so only %d parameters are exported; the console hangs on this", inputs, i, n, told, exported)
		}
	}
	return found
}

// checkDraw looks at a draw that ran.
func (c *checker) checkDraw(item *explain.Item) {
	d := item.Draw
	for i, place := range c.state.interpolated {
		a := &d.Attributes[i]
		if place != nil && a.Source != work.Constant && a.Sprite == [4]work.SpriteChannel{} && c.state.exported>>a.Parameter&1 == 0 && c.limit == 0 {
			c.reportState(Interpolant, *place, fmt.Sprintf("export param%d, or point OFFSET in %v at a parameter that is exported", a.Parameter, inputControl+register.ID(i)),
				"attr%d reads parameter %d, which the vertex program never exports; on hardware it holds what an earlier draw left", i, a.Parameter)
		}
	}
	for i := range d.Colors {
		if d.Colors[i].Exists() && !d.Resolve {
			c.checkFreshness(item, i)
			c.checkBlend(item, i)
		}
	}
	for i := range c.state.blends {
		c.state.blends[i].atDraw, c.state.blends[i].sinceDraw = c.Registers[blendControl+register.ID(i)], false
	}
}

// checkFreshness finds a control that is treated as if it followed target 0's.
func (c *checker) checkFreshness(item *explain.Item, i int) {
	control, own, first := blendControl+register.ID(i), &c.state.blends[i], &c.state.blends[0]
	advice := fmt.Sprintf("write %v before the draw: each target has its own", control)
	switch now := c.Registers[blendControl]; {
	case i == 0:
	case !own.written && (blendEnable.IsSet(now) || c.gpu == console):
		c.reportState(StaleBlend, item.Place, advice,
			"target %d is drawn to, but the job never writes %v; it is not copied from target 0, and on hardware holds what earlier work left", i, control)
	case own.written && !own.sinceDraw && own.atDraw == first.atDraw && now != first.atDraw:
		c.reportState(StaleBlend, item.Place, advice,
			"%v has changed since the last draw, and %v, which was equal to it, was not written; target %d still blends as before", blendControl, control, i)
	}
}

func (c *checker) checkBlend(item *explain.Item, i int) {
	const color8888 = 10
	target, control := &item.Draw.Colors[i], blendControl+register.ID(i)
	if c.gpu != console || !target.Blended {
		return
	}
	info := colorInfo + register.ID(colorStride*i)
	if item.Draw.Pixel.State.Colors[target.Export] != work.ExportRGBA || colorFormat.Of(c.Registers[info]) != color8888 {
		return
	}
	c.reportState(FaultyExport, item.Place, "export packed halves (v_cvt_pkrtz_f16_f32, exp compr), with FP16_ABGR in SPI_SHADER_COL_FORMAT",
		"a 32_ABGR export is blended into target %d, which is 8_8_8_8; on the console that misplaces bytes, and takes the constant's green from its alpha", i)
	uses := func(b work.Blend, f work.Factor) bool {
		return b.Source&^work.OneMinus == f || b.Destination&^work.OneMinus == f
	}
	if uses(target.Color, work.ConstantColor) && (uses(target.Color, work.ConstantAlpha) || uses(target.Alpha, work.ConstantAlpha)) {
		c.reportState(MixedConstants, item.Place, "use one kind of constant in this blend, and multiply by the other in the pixel program",
			"%v has both a constant colour and a constant alpha factor; on the console green and alpha can share one constant, so no values suit both", control)
	}
}
