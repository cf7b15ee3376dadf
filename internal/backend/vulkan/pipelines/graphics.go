package pipelines

import (
	"image"

	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/work"
)

// FixedState is a graphics pipeline's state. It is comparable.
type FixedState struct {
	viewports uint32

	cull                 vk.CullModeFlags
	front                vk.FrontFace
	clampDepth           bool
	bias                 depthBias
	clipDepth            bool
	samples, sampleMask  uint32
	perSample            bool
	depthTest            bool
	writesDepth, bounded bool
	depthCompare         vk.CompareOp
	bounds               [2]float32
	stencilTest          bool
	stencil              [2]vk.StencilOpState // front and back

	colors  uint32
	blends  [work.MaxTargets]vk.PipelineColorBlendAttachmentState
	logical bool
	logicOp vk.LogicOp
}

type depthBias struct{ units, slope, clamp float32 }

// WithoutColor returns the state with no writes to an attachment.
func (s FixedState) WithoutColor(attachment int) FixedState {
	s.blends[attachment].ColorWriteMask = 0
	return s
}

// LoadState is the state that draws every sample's colour, its depth, or some bits of its stencil.
func LoadState(samples uint32, plane stage.Plane, stencilBits uint8) *FixedState {
	s := &FixedState{viewports: 1, samples: samples, sampleMask: 1<<samples - 1, perSample: samples > 1}
	switch plane {
	case stage.ColorPlane:
		s.colors, s.blends[0].ColorWriteMask = 1, 0xf
	case stage.DepthPlane:
		s.depthTest, s.depthCompare, s.writesDepth = true, vk.CompareOpAlways, true
	default:
		replace := vk.StencilOpState{PassOp: vk.StencilOpReplace, CompareOp: vk.CompareOpAlways, WriteMask: uint32(stencilBits)}
		s.stencilTest, s.stencil = true, [2]vk.StencilOpState{replace, replace}
	}
	return s
}

// Assembly is how a pipeline makes triangles.
type Assembly struct {
	Topology vk.PrimitiveTopology
	Restart  bool
	Mesh     bool // by a mesh shader instead
}

// TriangleList is that of the vertex shaders that are ours.
var TriangleList = Assembly{Topology: vk.PrimitiveTopologyTriangleList}

// AttachmentFormats are those of a render pass.
type AttachmentFormats struct {
	Colors         [work.MaxTargets]vk.Format
	Depth, Stencil vk.Format
}

// DynamicState is what changes too often to be in a pipeline.
type DynamicState struct {
	viewports  []vk.Viewport
	scissors   []vk.Rect2D
	constants  [4]float32
	references [2]uint8 // front and back
}

var dynamicStates = []vk.DynamicState{vk.DynamicStateViewport, vk.DynamicStateScissor, vk.DynamicStateBlendConstants, vk.DynamicStateStencilReference}

// LoadDynamicState is what goes with a LoadState.
func LoadDynamicState(area image.Rectangle) *DynamicState {
	return &DynamicState{
		viewports: []vk.Viewport{{Width: float32(area.Dx()), Height: float32(area.Dy()), MaxDepth: 1}},
		scissors:  []vk.Rect2D{RectOf(area)}, references: [2]uint8{0xff, 0xff},
	}
}

// Set records the state.
func (s *DynamicState) Set(d *device.Device, commands vk.CommandBuffer) {
	d.CmdSetViewport(commands, 0, uint32(len(s.viewports)), &s.viewports[0])
	d.CmdSetScissor(commands, 0, uint32(len(s.scissors)), &s.scissors[0])
	d.CmdSetBlendConstants(commands, &s.constants)
	d.CmdSetStencilReference(commands, vk.StencilFaceFrontBit, uint32(s.references[0]))
	d.CmdSetStencilReference(commands, vk.StencilFaceBackBit, uint32(s.references[1]))
}

// RectOf converts a rectangle.
func RectOf(r image.Rectangle) vk.Rect2D {
	return vk.Rect2D{Offset: vk.Offset2D{X: int32(r.Min.X), Y: int32(r.Min.Y)}, Extent: vk.Extent2D{Width: uint32(r.Dx()), Height: uint32(r.Dy())}}
}

// RenderingInfo starts that of a render pass. With no colour attachment it has one that is
// unused, as its pipelines do: once lavapipe 26.2 has bound a pipeline with none, it gives every
// attachment the first one's blend state for the rest of the command buffer.
func RenderingInfo(area image.Rectangle, layers uint32) *vk.RenderingInfo {
	return vk.RenderingInfo{RenderArea: RectOf(area), LayerCount: layers, ColorAttachmentCount: 1, PColorAttachments: vk.RenderingAttachmentInfo{}.Tagged()}.Tagged()
}

// Truth converts a boolean.
func Truth(b bool) vk.Bool32 {
	if b {
		return vk.True
	}
	return vk.False
}

// Graphics makes a pipeline.
func (c *Compiler) Graphics(a Assembly, s *FixedState, formats *AttachmentFormats, shaders Shaders) (vk.Pipeline, error) {
	return c.make(describe(state{graphics: true, assembly: a, fixed: *s, formats: *formats}, shaders))
}

func (c *Compiler) createGraphics(p *description, cache vk.PipelineCache) (pipeline vk.Pipeline, err error) {
	a, s, formats := p.assembly, &p.fixed, &p.formats
	d, kinds := c.device, []vk.ShaderStageFlags{vk.ShaderStageVertexBit, vk.ShaderStageGeometryBit, vk.ShaderStageFragmentBit}
	if a.Mesh {
		kinds[0] = vk.ShaderStageMeshBitEXT
	}
	var stages []vk.PipelineShaderStageCreateInfo
	for i, spirv := range p.modules {
		if len(spirv) == 0 {
			continue
		}
		shader, err := c.shaderStage(kinds[i], spirv)
		if err != nil {
			return 0, err
		}
		defer d.DestroyShaderModule(d.Handle, shader.Module, nil)
		stages = append(stages, *shader)
	}
	raster := vk.PipelineRasterizationStateCreateInfo{
		DepthClampEnable: Truth(s.clampDepth), CullMode: s.cull, FrontFace: s.front, LineWidth: 1,
		DepthBiasEnable: Truth(s.bias != depthBias{}), DepthBiasConstantFactor: s.bias.units, DepthBiasSlopeFactor: s.bias.slope, DepthBiasClamp: s.bias.clamp,
	}.Tagged()
	if d.Caps.DepthClip {
		vk.Link(&raster.PNext, vk.PipelineRasterizationDepthClipStateCreateInfoEXT{DepthClipEnable: Truth(s.clipDepth)}.Tagged())
	}
	info := vk.GraphicsPipelineCreateInfo{
		StageCount: uint32(len(stages)), PStages: &stages[0], Layout: c.Layout.Handle,
		PVertexInputState:   vk.PipelineVertexInputStateCreateInfo{}.Tagged(),
		PInputAssemblyState: vk.PipelineInputAssemblyStateCreateInfo{Topology: a.Topology, PrimitiveRestartEnable: Truth(a.Restart)}.Tagged(),
		PViewportState:      vk.PipelineViewportStateCreateInfo{ViewportCount: s.viewports, ScissorCount: s.viewports}.Tagged(),
		PRasterizationState: raster,
		PMultisampleState: vk.PipelineMultisampleStateCreateInfo{
			RasterizationSamples: vk.SampleCountFlags(s.samples), SampleShadingEnable: Truth(s.perSample), MinSampleShading: 1,
			PSampleMask: new(vk.SampleMask(s.sampleMask)),
		}.Tagged(),
		PDepthStencilState: vk.PipelineDepthStencilStateCreateInfo{
			DepthTestEnable: Truth(s.depthTest), DepthWriteEnable: Truth(s.writesDepth), DepthCompareOp: s.depthCompare,
			DepthBoundsTestEnable: Truth(s.bounded), MinDepthBounds: s.bounds[0], MaxDepthBounds: s.bounds[1],
			StencilTestEnable: Truth(s.stencilTest), Front: s.stencil[0], Back: s.stencil[1],
		}.Tagged(),
		PColorBlendState: vk.PipelineColorBlendStateCreateInfo{
			LogicOpEnable: Truth(s.logical), LogicOp: s.logicOp, AttachmentCount: max(s.colors, 1), PAttachments: &s.blends[0],
		}.Tagged(),
		PDynamicState: vk.PipelineDynamicStateCreateInfo{DynamicStateCount: uint32(len(dynamicStates)), PDynamicStates: &dynamicStates[0]}.Tagged(),
	}.Tagged()
	vk.Link(&info.PNext, vk.PipelineRenderingCreateInfo{
		ColorAttachmentCount: max(s.colors, 1), PColorAttachmentFormats: &formats.Colors[0],
		DepthAttachmentFormat: formats.Depth, StencilAttachmentFormat: formats.Stencil,
	}.Tagged())
	err = d.CreateGraphicsPipelines(d.Handle, cache, 1, info, nil, &pipeline)
	return pipeline, err
}
