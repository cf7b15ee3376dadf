package device

import (
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
)

// MaskVariable names the environment variable that cuts every device down to what another has.
const MaskVariable = "WAVELIFT_MASK"

// mask is what a kind of device lacks, of all that the back end asks for.
type mask struct {
	features   []string // fields of Vulkan's structures
	extensions []string
	formats    []vk.Format
	limit      func(*Adapter)
}

var masks = map[string]mask{
	"": {limit: func(*Adapter) {}},
	// Iris Xe, with Mesa's ANV.
	"intel": {
		features:   []string{"ShaderFloat64", "ShaderStorageImageMultisample"},
		extensions: []string{vk.EXTMeshShaderExtensionName, vk.EXTDepthRangeUnrestrictedExtensionName},
		formats:    []vk.Format{vk.FormatD16UnormS8Uint},
		limit:      func(a *Adapter) { lower(&a.Properties.Limits.MaxFragmentInputComponents, 116) },
	},
	// The M1, with MoltenVK.
	"apple": {
		features: []string{"ShaderFloat64", "ShaderStorageImageMultisample", "ShaderBufferInt64Atomics", "LogicOp", "DepthBounds", "SparseBinding", "PipelineStatisticsQuery"},
		extensions: []string{vk.EXTMeshShaderExtensionName, vk.EXTDepthRangeUnrestrictedExtensionName, vk.EXTDepthClipEnableExtensionName,
			vk.EXTConditionalRenderingExtensionName},
		formats: []vk.Format{vk.FormatD16UnormS8Uint},
		limit: func(a *Adapter) {
			limits := &a.Properties.Limits
			lower(&limits.MaxFragmentInputComponents, 124)
			lower(&limits.MaxVertexOutputComponents, 124)
			lower(&limits.MaxComputeSharedMemorySize, 32<<10)
			lower(&limits.MaxSamplerAllocationCount, 1024)
			lower(&a.properties12.MaxPerStageDescriptorUpdateAfterBindSamplers, 1024)
			limits.FramebufferNoAttachmentsSampleCounts &= 1 | 2 | 4
			a.properties11.SubgroupSupportedStages &= vk.ShaderStageComputeBit | vk.ShaderStageFragmentBit
		},
	},
}

func lower(limit *uint32, to uint32) { *limit = min(*limit, to) }

func chosenMask() (mask, error) {
	m, ok := masks[os.Getenv(MaskVariable)]
	if !ok {
		return m, fmt.Errorf("%s is %q, and not one of %s", MaskVariable, os.Getenv(MaskVariable), strings.Join(slices.Sorted(maps.Keys(masks))[1:], ", "))
	}
	return m, nil
}

// strip clears the masked features in the structure that a pointer leads to.
func (m *mask) strip(features any) {
	for _, name := range m.features {
		if field := reflect.ValueOf(features).Elem().FieldByName(name); field.IsValid() {
			field.SetZero()
		}
	}
}
