package vulkan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/compiler/stage"
)

// Native runs ordinary shaders as an ordinary Vulkan program would: the
// yardstick for translated ones. All that it makes lasts until Close. After an
// error it does nothing more, and Err tells.
type Native struct {
	q    *queue
	undo []func()
	err  error
}

// OpenNative opens the device that New would.
func OpenNative(device int) (*Native, error) {
	in, err := openInstance()
	if err != nil {
		return nil, err
	}
	q, err := startDevice(in, device)
	if err != nil {
		in.close()
		return nil, err
	}
	q.sizedStages = 0 // the driver picks the subgroup size that suits it
	n := &Native{q: q}
	if q.timer.pool == 0 {
		n.Close()
		return nil, fmt.Errorf("%s has no clock to time work with", q.name())
	}
	return n, nil
}

// Name is the device's name.
func (n *Native) Name() string { return n.q.name() }

// Err returns the first error.
func (n *Native) Err() error {
	if n.err == nil {
		n.err = n.q.instance.complaints()
	}
	return n.err
}

// Close frees the device.
func (n *Native) Close() {
	n.q.abandon()
	for _, undo := range slices.Backward(n.undo) {
		undo()
	}
	n.q.close()
	n.q.instance.close()
}

func (n *Native) try(step func() error) {
	if n.err == nil {
		n.err = step()
	}
}

// own calls a vkCreate command, and leaves the vkDestroy command to Close.
func own[Info any, Handle ~uintptr](n *Native, make func(vk.Device, *Info, *vk.AllocationCallbacks, *Handle) error,
	destroy func(vk.Device, Handle, *vk.AllocationCallbacks), info *Info) (handle Handle) {
	n.try(func() (err error) {
		handle, err = create(n.q.device, make, info)
		n.undo = append(n.undo, func() { destroy(n.q.handle, handle, nil) })
		return err
	})
	return handle
}

// submit runs commands after all earlier ones, and returns their device time.
func (n *Native) submit(record func(vk.CommandBuffer)) time.Duration {
	q, before := n.q, n.q.timer.total()
	n.try(func() error {
		if err := errors.Join(q.wait(context.Background()), q.record(context.Background(), false)); err != nil {
			return err
		}
		q.CmdResetQueryPool(q.commands.batch, q.timer.pool, 0, 2)
		q.barrier(&fullBarrier)
		q.timer.start(q.commands.batch)
		record(q.commands.batch)
		return q.wait(context.Background())
	})
	return q.timer.total() - before
}

// A Resource is what a native shader can have bound.
type Resource interface{ descriptor() vk.WriteDescriptorSet }

// NativeBuffer is a storage buffer in the device's own memory.
type NativeBuffer struct{ buffer }

// Address is the buffer's device address.
func (b *NativeBuffer) Address() uint64 { return b.address }

func (b *NativeBuffer) descriptor() vk.WriteDescriptorSet {
	return vk.WriteDescriptorSet{DescriptorType: vk.DescriptorTypeStorageBuffer, PBufferInfo: &vk.DescriptorBufferInfo{Buffer: b.handle, Range: b.size}}
}

// Buffer makes a buffer of undefined contents.
func (n *Native) Buffer(size uint64) *NativeBuffer {
	b := new(NativeBuffer)
	n.try(func() error {
		made, err := n.q.deviceBuffer(size, addressable)
		if err == nil {
			b.buffer, n.undo = *made, append(n.undo, func() { n.q.destroy(made) })
		}
		return err
	})
	return b
}

// Upload makes a buffer that holds data.
func (n *Native) Upload(data []byte) *NativeBuffer {
	b := n.Buffer(uint64(len(data)))
	n.try(func() error { return n.q.upload(context.Background(), []transfer{{host: data, buffer: &b.buffer}}) })
	return b
}

// Download returns a buffer's contents.
func (n *Native) Download(b *NativeBuffer) []byte {
	data := make([]byte, b.size)
	n.try(func() error { return n.q.download(context.Background(), []transfer{{host: data, buffer: &b.buffer}}) })
	return data
}

// A Run carries out prepared work once, and returns its device time.
type Run func() time.Duration

// Dispatch prepares a dispatch. The resources are set 0, in order.
func (n *Native) Dispatch(spirv []uint32, groups [3]uint32, constants []uint32, resources ...Resource) Run {
	q := n.q
	layout, set := n.layout(resources)
	var pipeline vk.Pipeline
	info := vk.ComputePipelineCreateInfo{Stage: n.stage(vk.ShaderStageComputeBit, spirv), Layout: layout}.Tagged()
	n.try(func() error { return q.CreateComputePipelines(q.handle, 0, 1, info, nil, &pipeline) })
	q.pipelines = append(q.pipelines, pipeline)
	return func() time.Duration {
		return n.submit(func(batch vk.CommandBuffer) {
			q.CmdBindPipeline(batch, vk.PipelineBindPointCompute, pipeline)
			q.CmdBindDescriptorSets(batch, vk.PipelineBindPointCompute, layout, 0, 1, &set, 0, nil)
			n.push(batch, layout, constants)
			q.CmdDispatch(batch, groups[0], groups[1], groups[2])
		})
	}
}

func (n *Native) stage(kind vk.ShaderStageFlags, spirv []uint32) vk.PipelineShaderStageCreateInfo {
	if len(spirv) == 0 {
		n.try(func() error { return errors.New("a shader is missing") })
	}
	module := own(n, n.q.CreateShaderModule, n.q.DestroyShaderModule,
		vk.ShaderModuleCreateInfo{CodeSize: uintptr(4 * len(spirv)), PCode: unsafe.SliceData(spirv)}.Tagged())
	return *vk.PipelineShaderStageCreateInfo{Stage: kind, Module: module, PName: vk.CString("main")}.Tagged()
}

func (n *Native) push(batch vk.CommandBuffer, layout vk.PipelineLayout, constants []uint32) {
	if len(constants) > 0 {
		n.q.CmdPushConstants(batch, layout, shaderStages, 0, uint32(4*len(constants)), unsafe.Pointer(&constants[0]))
	}
}

// layout makes a pipeline layout, and its one set.
func (n *Native) layout(resources []Resource) (layout vk.PipelineLayout, set vk.DescriptorSet) {
	q := n.q
	var slots []vk.DescriptorSetLayoutBinding
	sizes := []vk.DescriptorPoolSize{{Type: vk.DescriptorTypeStorageBuffer, DescriptorCount: 1}} // a pool may not be empty
	for i, r := range resources {
		kind := r.descriptor().DescriptorType
		slots = append(slots, vk.DescriptorSetLayoutBinding{Binding: uint32(i), DescriptorType: kind, DescriptorCount: 1, StageFlags: shaderStages})
		sizes = append(sizes, vk.DescriptorPoolSize{Type: kind, DescriptorCount: 1})
	}
	setLayout := own(n, q.CreateDescriptorSetLayout, q.DestroyDescriptorSetLayout,
		vk.DescriptorSetLayoutCreateInfo{BindingCount: uint32(len(slots)), PBindings: unsafe.SliceData(slots)}.Tagged())
	layout = own(n, q.CreatePipelineLayout, q.DestroyPipelineLayout, vk.PipelineLayoutCreateInfo{
		SetLayoutCount: 1, PSetLayouts: &setLayout,
		PushConstantRangeCount: 1, PPushConstantRanges: &vk.PushConstantRange{StageFlags: shaderStages, Size: stage.PushBytes},
	}.Tagged())
	n.try(func() error {
		pool, made, err := q.newSet(setLayout, sizes)
		set, n.undo = made, append(n.undo, func() { q.DestroyDescriptorPool(q.handle, pool, nil) })
		for i := 0; i < len(resources) && err == nil; i++ {
			write := resources[i].descriptor()
			write.DstSet, write.DstBinding, write.DescriptorCount = set, uint32(i), 1
			q.UpdateDescriptorSets(q.handle, 1, write.Tagged(), 0, nil)
		}
		return err
	})
	return layout, set
}
