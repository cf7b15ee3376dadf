package vulkan

import (
	"strings"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/compiler/stage"
)

// drawAbilities is what a device can do for draws.
type drawAbilities struct {
	missing string // what it lacks to draw at all

	// Samples that fail the depth bounds still write stencils, and depths if the test is early.
	writesOutOfBounds bool

	logicOps, depthBounds, multisampledStorage                  bool
	depthClip, unrestrictedDepth, stencilExport, testedCoverage bool

	flaws stage.Flaws
}

// varyingComponents is how many a vertex shader may need to pass on.
const varyingComponents = 128

// chooseDrawFeatures enables what draws use. A device that lacks some of it
// still computes.
func (a *adapter) chooseDrawFeatures(use func(extension string) bool) {
	has12 := vk.PhysicalDeviceVulkan12Features{}.Tagged()
	has, on, on12, limits := queryFeatures(a, has12), &a.features.Features, a.features12, &a.properties.Limits
	var missing []string
	need := func(name string, met bool) {
		if !met {
			missing = append(missing, name)
		}
	}
	take := func(on *vk.Bool32, has vk.Bool32) bool {
		*on = has
		return has == vk.True
	}
	need("Vulkan 1.3", a.version() >= vulkan13)
	need("a graphics queue", a.familyDraws)
	need("viewports of 16,384 pixels", min(limits.MaxViewportDimensions[0], limits.MaxViewportDimensions[1]) >= 2*setup.HalfViewport)
	need("128 varyings", min(limits.MaxVertexOutputComponents, limits.MaxFragmentInputComponents) >= varyingComponents)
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
	if missing != nil {
		a.draws.missing = strings.Join(missing, "; ")
		return
	}

	vk.Link(&a.features.PNext, vk.PhysicalDeviceDynamicRenderingFeatures{DynamicRendering: vk.True}.Tagged())
	a.draws = drawAbilities{
		logicOps:            take(&on.LogicOp, has.LogicOp),
		depthBounds:         take(&on.DepthBounds, has.DepthBounds),
		multisampledStorage: take(&on.ShaderStorageImageMultisample, has.ShaderStorageImageMultisample),
		testedCoverage:      use(vk.EXTPostDepthCoverageExtensionName),
		stencilExport:       use(vk.EXTShaderStencilExportExtensionName),
	}
	// lavapipe 22.3 has these, and 26.2 does not. Making up for them is right on any host.
	if a.properties12.DriverID == vk.DriverIdMesaLlvmpipe && vk.Version(a.properties.DriverVersion) < vk.MakeVersion(26, 2, 0) {
		a.draws.flaws = stage.Flaws{HelpersCannotLoad: true, DividesAtCenter: true}
	}
	a.draws.writesOutOfBounds = a.properties12.DriverID == vk.DriverIdMesaLlvmpipe
	if use(vk.EXTDepthClipEnableExtensionName) {
		clip := vk.PhysicalDeviceDepthClipEnableFeaturesEXT{}.Tagged()
		queryFeatures(a, clip)
		vk.Link(&a.features.PNext, clip)
		a.draws.depthClip = clip.DepthClipEnable == vk.True
	}
	a.draws.unrestrictedDepth = a.draws.depthClip && use(vk.EXTDepthRangeUnrestrictedExtensionName)
}
