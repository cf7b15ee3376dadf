package pipelines

import (
	"math/bits"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/work"
)

var blendFactors = [...]vk.BlendFactor{
	work.Zero: vk.BlendFactorZero, vk.BlendFactorOne,
	work.SourceColor: vk.BlendFactorSrcColor, vk.BlendFactorOneMinusSrcColor,
	work.SourceAlpha: vk.BlendFactorSrcAlpha, vk.BlendFactorOneMinusSrcAlpha,
	work.DestinationColor: vk.BlendFactorDstColor, vk.BlendFactorOneMinusDstColor,
	work.DestinationAlpha: vk.BlendFactorDstAlpha, vk.BlendFactorOneMinusDstAlpha,
	work.ConstantColor: vk.BlendFactorConstantColor, vk.BlendFactorOneMinusConstantColor,
	work.ConstantAlpha: vk.BlendFactorConstantAlpha, vk.BlendFactorOneMinusConstantAlpha,
	work.SecondColor: vk.BlendFactorSrc1Color, vk.BlendFactorOneMinusSrc1Color,
	work.SecondAlpha: vk.BlendFactorSrc1Alpha, vk.BlendFactorOneMinusSrc1Alpha,
	work.SaturatedAlpha: vk.BlendFactorSrcAlphaSaturate,
}

var blendOps = [...]vk.BlendOp{
	work.Add: vk.BlendOpAdd, work.Subtract: vk.BlendOpSubtract, work.ReverseSubtract: vk.BlendOpReverseSubtract,
	work.Minimum: vk.BlendOpMin, work.Maximum: vk.BlendOpMax,
}

// planColors gives each target that is written the next attachment.
func (p *planner) planColors() {
	for i := range p.Colors {
		c := &p.Colors[i]
		if !c.Exists() || c.Mask == 0 || !p.Shaded && !p.Resolve {
			continue
		}
		format, err := p.formats.Color(c.Image)
		if err != nil {
			p.refuse("%v", err)
			continue
		}
		n := len(p.Attachments)
		p.Attachments = append(p.Attachments, Attachment{Index: i, Format: format})
		output, state := &p.pixel.Colors[n], &p.fixed.blends[n]
		*output = stage.Output{Export: c.Export, Format: format.ColorFormat, Blended: c.Blended, KeepsNaNs: c.KeepsNaNs,
			Factors: [2]work.Factor{work.One, work.One}, Fused: !p.device.Quirks.RoundsFMATwice}
		for host, channel := range format.Channels {
			state.ColorWriteMask |= vk.ColorComponentFlags(c.Mask >> channel.Guest & 1 << host)
		}
		if c.Blended {
			p.planBlend(c, format, output, state)
			p.planNonFinite(c, &p.Attachments[n])
		}
	}
	if p.Resolve {
		var err error
		if p.Source, err = p.formats.Color(p.Colors[0].Image); err != nil {
			p.refuse("%v", err)
		}
	}
	p.pixel.Count, p.fixed.colors = len(p.Attachments), uint32(len(p.Attachments))
	if p.pixel.DualSource && len(p.Attachments) > 1 {
		p.refuse("a second source beside a second target")
	}
	p.planLogic()
}

func (p *planner) planBlend(c *work.ColorTarget, format *ColorFormat, output *stage.Output, state *vk.PipelineColorBlendAttachmentState) {
	if !format.blends {
		p.refuse("blending into Vulkan's format %d", format.Host)
	}
	if !c.Clamped && format.Number != texture.Float {
		p.refuse("blending into a normalised target without BLEND_CLAMP")
	}
	opaque := format.Channels[3].Width == 0
	readsAlpha := false
	factor := func(f work.Factor) vk.BlendFactor {
		switch f &^ work.OneMinus {
		case work.DestinationAlpha:
			if opaque { // the host's format may have one
				f = work.One - f&work.OneMinus
			}
		case work.SaturatedAlpha:
			readsAlpha = true
			if opaque && format.Number != texture.Float && format.Number != texture.Snorm {
				f = work.Zero
			}
		case work.SourceAlpha:
			readsAlpha = true
		case work.ConstantColor, work.ConstantAlpha:
			p.planConstant(c, format)
		case work.SecondColor, work.SecondAlpha:
			p.pixel.DualSource = true
		}
		return blendFactors[f]
	}
	equation := func(b work.Blend, early *work.Factor) (source, destination vk.BlendFactor, op vk.BlendOp) {
		if b.Op != work.Minimum && b.Op != work.Maximum {
			return factor(b.Source), factor(b.Destination), blendOps[b.Op]
		}
		*early = b.Source
		if b.Source >= work.DestinationColor || b.Destination != work.One {
			p.refuse("a minimum or maximum blend with factors that do not follow from the source alone")
		}
		return vk.BlendFactorOne, vk.BlendFactorOne, blendOps[b.Op]
	}

	state.BlendEnable = vk.True
	if c.Mask&7 != 0 {
		state.SrcColorBlendFactor, state.DstColorBlendFactor, state.ColorBlendOp = equation(c.Color, &output.Factors[0])
	}
	colorReadsAlpha := readsAlpha
	if c.Mask&8 != 0 && !opaque {
		state.SrcAlphaBlendFactor, state.DstAlphaBlendFactor, state.AlphaBlendOp = equation(c.Alpha, &output.Factors[1])
	}
	// What the shader has multiplied is no longer the source.
	if output.Factors[1] != work.One && colorReadsAlpha {
		p.refuse("a minimum or maximum of alphas with a factor, beside colours that are blended by alpha")
	}
}

// planNonFinite deals with factors that may come to 0 beside a float that is not finite.
func (p *planner) planNonFinite(c *work.ColorTarget, a *Attachment) {
	varies := func(b work.Blend) bool {
		return b.Op != work.Minimum && b.Op != work.Maximum && max(b.Source, b.Destination) > work.One
	}
	switch {
	case a.Format.Number != texture.Float, !(c.Mask&7 != 0 && varies(c.Color) || c.Mask&8 != 0 && varies(c.Alpha)):
	case p.device.Quirks.BlendsToNaNs:
		a.MayMakeNaNs, p.MayMakeNaNs = true, true
	case c.KeepsNaNs: // the host's factor of 0 gives 0
		p.refuse("blend factors for floats without SIMPLE_FLOAT")
	}
}

// planConstant sets the constant colour, of which Vulkan has one for all targets.
func (p *planner) planConstant(c *work.ColorTarget, format *ColorFormat) {
	var constant [4]float32
	for host, channel := range format.Channels {
		constant[host] = c.Constant[channel.Guest]
	}
	if p.hasConstant && constant != p.constant {
		p.refuse("targets with different blend constants")
	}
	for host, x := range constant {
		own := x
		if steps := format.Steps(host); steps != 0 {
			own = setup.ClearOfTies(x, steps)
		}
		if p.hasConstant && own != p.Dynamic.constants[host] { // it would show in the finer target
			own = x
		}
		p.Dynamic.constants[host] = own
	}
	p.constant, p.hasConstant = constant, true
}

// planLogic sets the logic operation. Vulkan has one for all targets, which
// passes floats and sRGB through and turns all blending off.
func (p *planner) planLogic() {
	logic := uint8(work.LogicCopy)
	for _, c := range p.Attachments {
		if own := p.Colors[c.Index].Logic; own != work.LogicCopy {
			logic = own
		}
	}
	if logic == work.LogicCopy {
		return
	}
	p.fixed.logical, p.fixed.logicOp = true, vk.LogicOp(bits.Reverse8(logic)>>4)
	if !p.device.Caps.LogicOps {
		p.refuse("a logic operation")
	}
	for _, c := range p.Attachments {
		applied := logic
		if c.Format.Number == texture.Float || c.Format.Number == texture.SRGB {
			applied = work.LogicCopy
		}
		if target := &p.Colors[c.Index]; target.Blended || target.Logic != applied {
			p.refuse("a logic operation on sRGB, or on only some targets")
		}
		integer := c.Format.Number == texture.Uint || c.Format.Number == texture.Sint
		if p.device.Quirks.SaturatesLogic && integer && c.Format.Channels[0].Width%8 != 0 {
			p.refuse("a logic operation on packed integers")
		}
	}
}
