package vulkan

import (
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/stage"
)

const (
	ringBytes       = 1 << 20
	stopRecordBytes = 4 * abi.SpanTable
	controlBytes    = stopRecordBytes + 4*abi.SpanWords<<maxSpanBits
)

const shaderStages = vk.ShaderStageComputeBit | vk.ShaderStageVertexBit | vk.ShaderStageFragmentBit

// bindings are the descriptor set that every translated module uses. Both buffers are
// in the device's own memory: over a bus, each read would stall a shader.
type bindings struct {
	ring    *buffer // the parameters of a batch's dispatches, by dynamic offset
	control *buffer

	setLayouts [3]vk.DescriptorSetLayout // by set; stage.VertexSet is set 0 again
	layout     vk.PipelineLayout
	pool       vk.DescriptorPool
	set        vk.DescriptorSet
}

func (b *bindings) create(d *device) (err error) {
	// The last dispatch's binding is as long as any other.
	if b.ring, err = d.deviceBuffer(ringBytes+abi.MaxParameterBytes, vk.BufferUsageUniformBufferBit); err != nil {
		return err
	}
	if b.control, err = d.deviceBuffer(controlBytes, vk.BufferUsageStorageBufferBit); err != nil {
		return err
	}
	writes := []vk.WriteDescriptorSet{
		{DstBinding: abi.ParameterBinding, DescriptorType: vk.DescriptorTypeUniformBufferDynamic,
			PBufferInfo: &vk.DescriptorBufferInfo{Buffer: b.ring.handle, Range: abi.MaxParameterBytes}},
		{DstBinding: abi.ControlBinding, DescriptorType: vk.DescriptorTypeStorageBuffer,
			PBufferInfo: &vk.DescriptorBufferInfo{Buffer: b.control.handle, Range: controlBytes}},
	}
	count := uint32(len(writes))
	slots, sizes := make([]vk.DescriptorSetLayoutBinding, count), make([]vk.DescriptorPoolSize, count)
	for i, w := range writes {
		slots[i] = vk.DescriptorSetLayoutBinding{Binding: w.DstBinding, DescriptorType: w.DescriptorType, DescriptorCount: 1, StageFlags: shaderStages}
		sizes[i] = vk.DescriptorPoolSize{Type: w.DescriptorType, DescriptorCount: 1}
	}

	var images []vk.DescriptorSetLayoutBinding
	for plane, binding := range planeBindings {
		images = append(images, vk.DescriptorSetLayoutBinding{Binding: uint32(plane), DescriptorType: binding.kind, DescriptorCount: 1, StageFlags: vk.ShaderStageComputeBit})
	}
	for set, slots := range [][]vk.DescriptorSetLayoutBinding{slots, stage.VertexSet: slots, stage.ImageSet: images} {
		b.setLayouts[set], err = create(d, d.CreateDescriptorSetLayout, vk.DescriptorSetLayoutCreateInfo{BindingCount: uint32(len(slots)), PBindings: &slots[0]}.Tagged())
		if err != nil {
			return err
		}
	}
	b.layout, err = create(d, d.CreatePipelineLayout, vk.PipelineLayoutCreateInfo{
		SetLayoutCount: uint32(len(b.setLayouts)), PSetLayouts: &b.setLayouts[0],
		PushConstantRangeCount: 1, PPushConstantRanges: &vk.PushConstantRange{StageFlags: shaderStages, Size: stage.PushBytes},
	}.Tagged())
	if err != nil {
		return err
	}
	if b.pool, b.set, err = d.newSet(b.setLayouts[0], sizes); err != nil {
		return err
	}
	for _, w := range writes {
		w.DstSet, w.DescriptorCount = b.set, 1
		d.UpdateDescriptorSets(d.handle, 1, w.Tagged(), 0, nil)
	}
	return nil
}

// newSet makes a descriptor set in a pool of its own.
func (d *device) newSet(layout vk.DescriptorSetLayout, sizes []vk.DescriptorPoolSize) (pool vk.DescriptorPool, set vk.DescriptorSet, err error) {
	pool, err = create(d, d.CreateDescriptorPool, vk.DescriptorPoolCreateInfo{MaxSets: 1, PoolSizeCount: uint32(len(sizes)), PPoolSizes: &sizes[0]}.Tagged())
	if err == nil {
		err = d.AllocateDescriptorSets(d.handle, vk.DescriptorSetAllocateInfo{DescriptorPool: pool, DescriptorSetCount: 1, PSetLayouts: &layout}.Tagged(), &set)
	}
	return pool, set, err
}

func (b *bindings) destroy(d *device) {
	d.DestroyDescriptorPool(d.handle, b.pool, nil)
	d.DestroyPipelineLayout(d.handle, b.layout, nil)
	for _, layout := range b.setLayouts {
		d.DestroyDescriptorSetLayout(d.handle, layout, nil)
	}
	d.destroy(b.control)
	d.destroy(b.ring)
}
