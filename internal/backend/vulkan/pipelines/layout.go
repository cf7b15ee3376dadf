package pipelines

import (
	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/compiler/stage"
)

// Layout is the one pipeline layout that every module uses.
type Layout struct {
	Handle vk.PipelineLayout
	Stages vk.ShaderStageFlags // all that the device has

	// Parameters is that of set 0 and of stage.VertexSet, Transfer that of
	// stage.ImageSet, and Images that of abi.ImageSet if the device is bindless.
	Parameters, Transfer, Images vk.DescriptorSetLayout
}

// TransferBindings are those of stage.ImageSet: one for each stage.Plane, and
// then stage.ResolveBinding.
var TransferBindings = [...]vk.DescriptorType{
	vk.DescriptorTypeStorageImage, vk.DescriptorTypeSampledImage, vk.DescriptorTypeSampledImage, vk.DescriptorTypeSampledImage,
}

func (l *Layout) create(d *device.Device) (err error) {
	l.Stages = vk.ShaderStageComputeBit | vk.ShaderStageVertexBit | vk.ShaderStageFragmentBit
	if d.Caps.Mesh != (stage.MeshLimits{}) {
		l.Stages |= vk.ShaderStageMeshBitEXT
	}
	if d.Quirks.DrawsDegenerates {
		l.Stages |= vk.ShaderStageGeometryBit
	}
	setLayout := func(count uint32, bindless bool, kinds ...vk.DescriptorType) (layout vk.DescriptorSetLayout) {
		var bindings []vk.DescriptorSetLayoutBinding
		for i, kind := range kinds {
			bindings = append(bindings, vk.DescriptorSetLayoutBinding{Binding: uint32(i), DescriptorType: kind, DescriptorCount: count, StageFlags: l.Stages})
		}
		info := vk.DescriptorSetLayoutCreateInfo{BindingCount: uint32(len(bindings)), PBindings: &bindings[0]}.Tagged()
		if bindless {
			flags := vk.DescriptorBindingUpdateAfterBindBit | vk.DescriptorBindingUpdateUnusedWhilePendingBit | vk.DescriptorBindingPartiallyBoundBit
			info.Flags = vk.DescriptorSetLayoutCreateUpdateAfterBindPoolBit
			vk.Link(&info.PNext, vk.DescriptorSetLayoutBindingFlagsCreateInfo{BindingCount: 1, PBindingFlags: &flags}.Tagged())
		}
		if err == nil {
			layout, err = device.Create(d, d.CreateDescriptorSetLayout, info)
		}
		return layout
	}
	l.Parameters = setLayout(1, false, vk.DescriptorTypeUniformBufferDynamic, vk.DescriptorTypeStorageBuffer)
	l.Transfer = setLayout(1, false, TransferBindings[:]...)
	sets := []vk.DescriptorSetLayout{l.Parameters, stage.VertexSet: l.Parameters, stage.ImageSet: l.Transfer}
	if d.Caps.Bindless {
		l.Images = setLayout(d.Caps.ImageHandles, true, vk.DescriptorTypeCombinedImageSampler)
		sets = append(sets, l.Images)
	}
	if err == nil {
		l.Handle, err = device.Create(d, d.CreatePipelineLayout, vk.PipelineLayoutCreateInfo{
			SetLayoutCount: uint32(len(sets)), PSetLayouts: &sets[0],
			PushConstantRangeCount: 1, PPushConstantRanges: &vk.PushConstantRange{StageFlags: l.Stages, Size: stage.PushBytes},
		}.Tagged())
	}
	return err
}

func (l *Layout) destroy(d *device.Device) {
	d.DestroyPipelineLayout(d.Handle, l.Handle, nil)
	for _, layout := range []vk.DescriptorSetLayout{l.Parameters, l.Transfer, l.Images} {
		d.DestroyDescriptorSetLayout(d.Handle, layout, nil)
	}
}
