package device

import (
	"fmt"
	"strings"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/compiler/stage"
)

// Capabilities are what a device can do beyond compute.
type Capabilities struct {
	Missing string // what it lacks to draw at all

	LogicOps, DepthBounds                                       bool
	DepthClip, UnrestrictedDepth, StencilExport, TestedCoverage bool
	DepthBiasClamp, DrawIndex, Predicates, Interlock            bool
	Mesh                                                        stage.MeshLimits

	// Bindless: shaders can sample from abi.ImageSet.
	Bindless bool
	// ImageHandles is the size of its array.
	ImageHandles uint32
	// RobustFetches: a texel outside a view reads as zeros.
	RobustFetches, Anisotropy, MirrorClamp bool

	Sharing Sharing

	sparseBinding, importsHostMemory bool
}

// take enables a feature if the device has it.
func take(on *vk.Bool32, has vk.Bool32) bool {
	*on = has
	return has == vk.True
}

func (a *Adapter) chooseMemoryFeatures(use func(extension string) bool) {
	has := queryFeatures(a, vk.PhysicalDeviceVulkan12Features{}.Tagged())
	a.Caps.sparseBinding = a.familyBindsSparse && take(&a.features.Features.SparseBinding, has.SparseBinding)
	a.Caps.importsHostMemory = a.Quirks.HostAddresses && use(vk.EXTExternalMemoryHostExtensionName)
	a.chooseSharing(use)
	if use(vk.EXTConditionalRenderingExtensionName) {
		offered, on := vk.PhysicalDeviceConditionalRenderingFeaturesEXT{}.Tagged(), vk.PhysicalDeviceConditionalRenderingFeaturesEXT{}.Tagged()
		queryFeatures(a, offered)
		vk.Link(&a.features.PNext, on)
		a.Caps.Predicates = take(&on.ConditionalRendering, offered.ConditionalRendering)
	}
}

// chooseImageFeatures enables what host textures use. Without it they take the built-ins.
func (a *Adapter) chooseImageFeatures(use func(extension string) bool) {
	has12 := vk.PhysicalDeviceVulkan12Features{}.Tagged()
	has, on, on12, c := queryFeatures(a, has12), &a.features.Features, a.features12, &a.Caps
	c.Bindless = a.Version() >= vulkan13 &&
		take(&on.ShaderSampledImageArrayDynamicIndexing, has.ShaderSampledImageArrayDynamicIndexing) &&
		take(&on.ImageCubeArray, has.ImageCubeArray) &&
		take(&on.ShaderStorageImageExtendedFormats, has.ShaderStorageImageExtendedFormats) &&
		take(&on12.ShaderSampledImageArrayNonUniformIndexing, has12.ShaderSampledImageArrayNonUniformIndexing) &&
		take(&on12.RuntimeDescriptorArray, has12.RuntimeDescriptorArray) &&
		take(&on12.DescriptorBindingPartiallyBound, has12.DescriptorBindingPartiallyBound) &&
		take(&on12.DescriptorBindingSampledImageUpdateAfterBind, has12.DescriptorBindingSampledImageUpdateAfterBind) &&
		take(&on12.DescriptorBindingUpdateUnusedWhilePending, has12.DescriptorBindingUpdateUnusedWhilePending)
	// The other sets have a few sampled images too.
	const mostHandles, others = 1 << 16, 8
	most := a.properties12
	c.ImageHandles = min(mostHandles, most.MaxPerStageDescriptorUpdateAfterBindSamplers, most.MaxDescriptorSetUpdateAfterBindSamplers,
		most.MaxPerStageDescriptorUpdateAfterBindSampledImages-others, most.MaxDescriptorSetUpdateAfterBindSampledImages-others)
	take(&on.TextureCompressionBC, has.TextureCompressionBC)
	c.Anisotropy, c.MirrorClamp = take(&on.SamplerAnisotropy, has.SamplerAnisotropy), take(&on12.SamplerMirrorClampToEdge, has12.SamplerMirrorClampToEdge)
	if c.Bindless && use(vk.EXTRobustness2ExtensionName) {
		offered, on := vk.PhysicalDeviceRobustness2FeaturesEXT{}.Tagged(), vk.PhysicalDeviceRobustness2FeaturesEXT{}.Tagged()
		queryFeatures(a, offered)
		vk.Link(&a.features.PNext, on)
		c.RobustFetches = take(&on.RobustImageAccess2, offered.RobustImageAccess2)
	}
}

// chooseMesh enables mesh shaders if their subgroups are as compute's are.
func (a *Adapter) chooseMesh(use func(extension string) bool) {
	if !a.oneSubgroupSize || !a.Caps.DrawIndex || a.properties11.SubgroupSupportedStages&vk.ShaderStageMeshBitEXT == 0 || !use(vk.EXTMeshShaderExtensionName) {
		return
	}
	offered, on := vk.PhysicalDeviceMeshShaderFeaturesEXT{}.Tagged(), vk.PhysicalDeviceMeshShaderFeaturesEXT{}.Tagged()
	most := vk.PhysicalDeviceMeshShaderPropertiesEXT{}.Tagged()
	queryFeatures(a, offered)
	queryProperties(a, most)
	vk.Link(&a.features.PNext, on)
	if take(&on.MeshShader, offered.MeshShader) {
		a.Caps.Mesh = stage.MeshLimits{
			Invocations: min(most.MaxMeshWorkGroupInvocations, most.MaxMeshWorkGroupSize[0]), SharedBytes: most.MaxMeshSharedMemorySize,
			Vertices: min(most.MaxMeshOutputVertices, most.MaxMeshOutputPrimitives), OutputBytes: most.MaxMeshOutputMemorySize,
			Layers: most.MaxMeshOutputLayers,
		}
	}
}

// chooseDrawFeatures enables what draws use. A device that lacks some of it
// still computes.
func (a *Adapter) chooseDrawFeatures(use func(extension string) bool) {
	has12 := vk.PhysicalDeviceVulkan12Features{}.Tagged()
	has, on, on12, limits := queryFeatures(a, has12), &a.features.Features, a.features12, &a.Properties.Limits
	var missing []string
	need := func(name string, met bool) {
		if !met {
			missing = append(missing, name)
		}
	}
	need("Vulkan 1.3", a.Version() >= vulkan13)
	need("a graphics queue", a.familyDraws)
	need("viewports of 16,384 pixels", min(limits.MaxViewportDimensions[0], limits.MaxViewportDimensions[1]) >= 2*setup.HalfViewport)
	need(fmt.Sprint(stage.VaryingComponents, " varying components"), min(limits.MaxVertexOutputComponents, limits.MaxFragmentInputComponents) >= stage.VaryingComponents)
	need("subgroups in fragment shaders", a.properties11.SubgroupSupportedStages&vk.ShaderStageFragmentBit != 0)
	need("multiDrawIndirect", take(&on.MultiDrawIndirect, has.MultiDrawIndirect))
	need("fullDrawIndexUint32", take(&on.FullDrawIndexUint32, has.FullDrawIndexUint32))
	need("vertexPipelineStoresAndAtomics", take(&on.VertexPipelineStoresAndAtomics, has.VertexPipelineStoresAndAtomics))
	need("fragmentStoresAndAtomics", take(&on.FragmentStoresAndAtomics, has.FragmentStoresAndAtomics))
	need("independentBlend", take(&on.IndependentBlend, has.IndependentBlend))
	need("dualSrcBlend", take(&on.DualSrcBlend, has.DualSrcBlend))
	need("depthClamp", take(&on.DepthClamp, has.DepthClamp))
	need("multiViewport", take(&on.MultiViewport, has.MultiViewport))
	need("sampleRateShading", take(&on.SampleRateShading, has.SampleRateShading))
	need("occlusionQueryPrecise", take(&on.OcclusionQueryPrecise, has.OcclusionQueryPrecise))
	need("shaderClipDistance", take(&on.ShaderClipDistance, has.ShaderClipDistance))
	need("shaderStorageImageExtendedFormats", take(&on.ShaderStorageImageExtendedFormats, has.ShaderStorageImageExtendedFormats))
	need("shaderOutputLayer", take(&on12.ShaderOutputLayer, has12.ShaderOutputLayer))
	need("shaderOutputViewportIndex", take(&on12.ShaderOutputViewportIndex, has12.ShaderOutputViewportIndex))
	need("geometryShader", !a.Quirks.DrawsDegenerates || take(&on.GeometryShader, has.GeometryShader))
	if missing != nil {
		a.Caps.Missing = strings.Join(missing, "; ")
		return
	}

	vk.Link(&a.features.PNext, vk.PhysicalDeviceDynamicRenderingFeatures{DynamicRendering: vk.True}.Tagged())
	c := &a.Caps
	c.LogicOps, c.DepthBounds = take(&on.LogicOp, has.LogicOp), take(&on.DepthBounds, has.DepthBounds)
	c.DepthBiasClamp = take(&on.DepthBiasClamp, has.DepthBiasClamp)
	c.TestedCoverage, c.StencilExport = use(vk.EXTPostDepthCoverageExtensionName), use(vk.EXTShaderStencilExportExtensionName)
	a.chooseMesh(use)
	if use(vk.EXTFragmentShaderInterlockExtensionName) {
		offered, on := vk.PhysicalDeviceFragmentShaderInterlockFeaturesEXT{}.Tagged(), vk.PhysicalDeviceFragmentShaderInterlockFeaturesEXT{}.Tagged()
		queryFeatures(a, offered)
		vk.Link(&a.features.PNext, on)
		c.Interlock = take(&on.FragmentShaderPixelInterlock, offered.FragmentShaderPixelInterlock)
	}
	if use(vk.EXTDepthClipEnableExtensionName) {
		clip := vk.PhysicalDeviceDepthClipEnableFeaturesEXT{}.Tagged()
		queryFeatures(a, clip)
		vk.Link(&a.features.PNext, clip)
		c.DepthClip = clip.DepthClipEnable == vk.True
	}
	c.UnrestrictedDepth = c.DepthClip && use(vk.EXTDepthRangeUnrestrictedExtensionName)
}
