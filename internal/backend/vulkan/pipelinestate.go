package vulkan

import (
	"image"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/work"
)

// fixedState is a graphics pipeline's state. It is comparable.
type fixedState struct {
	viewports uint32

	cull                 vk.CullModeFlags
	front                vk.FrontFace
	clampDepth           bool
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

// assembly is how a pipeline's vertices make triangles.
type assembly struct {
	topology vk.PrimitiveTopology
	restart  bool
}

var triangleList = assembly{topology: vk.PrimitiveTopologyTriangleList}

// attachmentFormats are those of a render pass.
type attachmentFormats struct {
	colors         [work.MaxTargets]vk.Format
	depth, stencil vk.Format
}

// dynamicState is what changes too often to be in a pipeline.
type dynamicState struct {
	viewports  []vk.Viewport
	scissors   []vk.Rect2D
	constants  [4]float32
	references [2]uint8 // front and back
}

var dynamicStates = []vk.DynamicState{vk.DynamicStateViewport, vk.DynamicStateScissor, vk.DynamicStateBlendConstants, vk.DynamicStateStencilReference}

func (q *queue) setDynamic(s *dynamicState) {
	batch := q.commands.batch
	q.CmdSetViewport(batch, 0, uint32(len(s.viewports)), &s.viewports[0])
	q.CmdSetScissor(batch, 0, uint32(len(s.scissors)), &s.scissors[0])
	q.CmdSetBlendConstants(batch, &s.constants)
	q.CmdSetStencilReference(batch, vk.StencilFaceFrontBit, uint32(s.references[0]))
	q.CmdSetStencilReference(batch, vk.StencilFaceBackBit, uint32(s.references[1]))
}

func rectOf(r image.Rectangle) vk.Rect2D {
	return vk.Rect2D{Offset: vk.Offset2D{X: int32(r.Min.X), Y: int32(r.Min.Y)}, Extent: vk.Extent2D{Width: uint32(r.Dx()), Height: uint32(r.Dy())}}
}

func truth(b bool) vk.Bool32 {
	if b {
		return vk.True
	}
	return vk.False
}

// graphicsPipeline makes a pipeline, which lasts as long as the queue. It needs
// no fragment shader.
func (q *queue) graphicsPipeline(a assembly, s *fixedState, formats *attachmentFormats, vertex, fragment []uint32) (vk.Pipeline, error) {
	var stages []vk.PipelineShaderStageCreateInfo
	for i, spirv := range [][]uint32{vertex, fragment} {
		if spirv == nil {
			continue
		}
		stage, err := q.shaderStage([]vk.ShaderStageFlags{vk.ShaderStageVertexBit, vk.ShaderStageFragmentBit}[i], spirv)
		if err != nil {
			return 0, err
		}
		defer q.DestroyShaderModule(q.handle, stage.Module, nil)
		stages = append(stages, *stage)
	}
	raster := vk.PipelineRasterizationStateCreateInfo{
		DepthClampEnable: truth(s.clampDepth), CullMode: s.cull, FrontFace: s.front, LineWidth: 1,
	}.Tagged()
	if q.draws.depthClip {
		vk.Link(&raster.PNext, vk.PipelineRasterizationDepthClipStateCreateInfoEXT{DepthClipEnable: truth(s.clipDepth)}.Tagged())
	}
	info := vk.GraphicsPipelineCreateInfo{
		StageCount: uint32(len(stages)), PStages: &stages[0], Layout: q.bindings.layout,
		PVertexInputState:   vk.PipelineVertexInputStateCreateInfo{}.Tagged(),
		PInputAssemblyState: vk.PipelineInputAssemblyStateCreateInfo{Topology: a.topology, PrimitiveRestartEnable: truth(a.restart)}.Tagged(),
		PViewportState:      vk.PipelineViewportStateCreateInfo{ViewportCount: s.viewports, ScissorCount: s.viewports}.Tagged(),
		PRasterizationState: raster,
		PMultisampleState: vk.PipelineMultisampleStateCreateInfo{
			RasterizationSamples: vk.SampleCountFlags(s.samples), SampleShadingEnable: truth(s.perSample), MinSampleShading: 1,
			PSampleMask: new(vk.SampleMask(s.sampleMask)),
		}.Tagged(),
		PDepthStencilState: vk.PipelineDepthStencilStateCreateInfo{
			DepthTestEnable: truth(s.depthTest), DepthWriteEnable: truth(s.writesDepth), DepthCompareOp: s.depthCompare,
			DepthBoundsTestEnable: truth(s.bounded), MinDepthBounds: s.bounds[0], MaxDepthBounds: s.bounds[1],
			StencilTestEnable: truth(s.stencilTest), Front: s.stencil[0], Back: s.stencil[1],
		}.Tagged(),
		PColorBlendState: vk.PipelineColorBlendStateCreateInfo{
			LogicOpEnable: truth(s.logical), LogicOp: s.logicOp, AttachmentCount: s.colors, PAttachments: &s.blends[0],
		}.Tagged(),
		PDynamicState: vk.PipelineDynamicStateCreateInfo{DynamicStateCount: uint32(len(dynamicStates)), PDynamicStates: &dynamicStates[0]}.Tagged(),
	}.Tagged()
	vk.Link(&info.PNext, vk.PipelineRenderingCreateInfo{
		ColorAttachmentCount: s.colors, PColorAttachmentFormats: &formats.colors[0],
		DepthAttachmentFormat: formats.depth, StencilAttachmentFormat: formats.stencil,
	}.Tagged())
	return q.cachedPipeline(func(cache vk.PipelineCache, made *vk.Pipeline) error {
		return q.CreateGraphicsPipelines(q.handle, cache, 1, info, nil, made)
	}, []any{a, *s, *formats}, vertex, fragment)
}
