// Package native runs ordinary shaders as an ordinary Vulkan program would: the
// yardstick for translated ones.
package native

import (
	"errors"
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/pipelines"
	"github.com/wavelift/wavelift/internal/backend/vulkan/sched"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/compiler/stage"
)

// Device is an open device. All that it makes lasts until Close. After an error it
// does nothing more, and Err tells.
type Device struct {
	d     *device.Device
	in    *device.Instance
	sched *sched.Scheduler
	undo  []func()
	err   error
}

// Open opens the device that vulkan.New would.
func Open(index int) (*Device, error) {
	n := new(Device)
	var compiler *pipelines.Compiler
	var err error
	if n.in, err = device.OpenInstance(); err == nil {
		n.undo = append(n.undo, n.in.Close)
		n.d, err = device.Choose(n.in, index, (*device.Adapter).Open)
	}
	if err == nil {
		n.undo = append(n.undo, n.d.Close)
		compiler, err = pipelines.NewCompiler(n.d)
	}
	if err == nil {
		n.undo = append(n.undo, compiler.Close)
		n.sched, err = sched.New(n.d, compiler, true)
	}
	if err == nil {
		n.undo = append(n.undo, n.sched.Close)
		if n.d.TimestampBits == 0 {
			err = fmt.Errorf("%s has no clock to time work with", n.Name())
		}
	}
	if err != nil {
		n.Close()
		return nil, err
	}
	return n, nil
}

// Name is the device's name.
func (n *Device) Name() string { return n.d.Name() }

// Err returns the first error.
func (n *Device) Err() error {
	if n.err == nil {
		n.err = n.in.ValidationMessages()
	}
	return n.err
}

// Close frees the device.
func (n *Device) Close() {
	if n.sched != nil {
		n.sched.Abandon()
	}
	for _, undo := range slices.Backward(n.undo) {
		undo()
	}
}

const shaderStages = vk.ShaderStageComputeBit | vk.ShaderStageVertexBit | vk.ShaderStageFragmentBit

func (n *Device) ownPipeline(p vk.Pipeline) {
	n.undo = append(n.undo, func() { n.d.DestroyPipeline(n.d.Handle, p, nil) })
}

func (n *Device) try(step func() error) {
	if n.err == nil {
		n.err = step()
	}
}

// own calls a vkCreate command, and leaves the vkDestroy command to Close.
func own[Info any, Handle ~uintptr](n *Device, make func(vk.Device, *Info, *vk.AllocationCallbacks, *Handle) error,
	destroy func(vk.Device, Handle, *vk.AllocationCallbacks), info *Info) (handle Handle) {
	n.try(func() (err error) {
		handle, err = device.Create(n.d, make, info)
		n.undo = append(n.undo, func() { destroy(n.d.Handle, handle, nil) })
		return err
	})
	return handle
}

func (n *Device) submit(record func(vk.CommandBuffer)) (elapsed time.Duration) {
	n.try(func() (err error) {
		elapsed, err = n.sched.Time(record)
		return err
	})
	return elapsed
}

// A Resource is what a native shader can have bound.
type Resource interface{ descriptor() vk.WriteDescriptorSet }

// Buffer is a storage buffer in the device's own memory.
type Buffer struct{ buffer device.Buffer }

// Address is the buffer's device address.
func (b *Buffer) Address() uint64 { return b.buffer.Address }

func (b *Buffer) descriptor() vk.WriteDescriptorSet {
	return vk.WriteDescriptorSet{DescriptorType: vk.DescriptorTypeStorageBuffer, PBufferInfo: &vk.DescriptorBufferInfo{Buffer: b.buffer.Handle, Range: b.buffer.Size}}
}

// Buffer makes a buffer of undefined contents.
func (n *Device) Buffer(size uint64) *Buffer {
	b := new(Buffer)
	n.try(func() error {
		made, err := n.d.DeviceBuffer(size, device.Addressable)
		if err == nil {
			b.buffer, n.undo = *made, append(n.undo, func() { n.d.Destroy(made) })
		}
		return err
	})
	return b
}

// Upload makes a buffer that holds data.
func (n *Device) Upload(data []byte) *Buffer {
	b := n.Buffer(uint64(len(data)))
	n.try(func() error { return n.sched.UploadAlone(sched.Slice{Buffer: &b.buffer}, data) })
	return b
}

// Download returns a buffer's contents.
func (n *Device) Download(b *Buffer) []byte {
	data := make([]byte, b.buffer.Size)
	n.try(func() error {
		got, err := n.sched.Download(sched.Slice{Buffer: &b.buffer}, b.buffer.Size, backend.ForCaller)
		copy(data, got)
		return err
	})
	return data
}

// A Run carries out prepared work once, and returns its device time.
type Run func() time.Duration

// Dispatch prepares a dispatch. The resources are set 0, in order.
func (n *Device) Dispatch(spirv []uint32, groups [3]uint32, constants []uint32, resources ...Resource) Run {
	d := n.d
	layout, set := n.layout(resources)
	var pipeline vk.Pipeline
	info := vk.ComputePipelineCreateInfo{Stage: n.stage(vk.ShaderStageComputeBit, spirv), Layout: layout}.Tagged()
	n.try(func() error { return d.CreateComputePipelines(d.Handle, 0, 1, info, nil, &pipeline) })
	n.ownPipeline(pipeline)
	return func() time.Duration {
		return n.submit(func(batch vk.CommandBuffer) {
			d.CmdBindPipeline(batch, vk.PipelineBindPointCompute, pipeline)
			d.CmdBindDescriptorSets(batch, vk.PipelineBindPointCompute, layout, 0, 1, &set, 0, nil)
			n.push(batch, layout, constants)
			d.CmdDispatch(batch, groups[0], groups[1], groups[2])
		})
	}
}

func (n *Device) stage(kind vk.ShaderStageFlags, spirv []uint32) vk.PipelineShaderStageCreateInfo {
	if len(spirv) == 0 {
		n.try(func() error { return errors.New("a shader is missing") })
	}
	module := own(n, n.d.CreateShaderModule, n.d.DestroyShaderModule,
		vk.ShaderModuleCreateInfo{CodeSize: uintptr(4 * len(spirv)), PCode: unsafe.SliceData(spirv)}.Tagged())
	return *vk.PipelineShaderStageCreateInfo{Stage: kind, Module: module, PName: vk.CString("main")}.Tagged()
}

func (n *Device) push(batch vk.CommandBuffer, layout vk.PipelineLayout, constants []uint32) {
	if len(constants) > 0 {
		n.d.CmdPushConstants(batch, layout, shaderStages, 0, uint32(4*len(constants)), unsafe.Pointer(&constants[0]))
	}
}

// layout makes a pipeline layout, and its one set.
func (n *Device) layout(resources []Resource) (layout vk.PipelineLayout, set vk.DescriptorSet) {
	d := n.d
	var slots []vk.DescriptorSetLayoutBinding
	kinds := []vk.DescriptorType{vk.DescriptorTypeStorageBuffer} // a pool may not be empty
	for i, r := range resources {
		kind := r.descriptor().DescriptorType
		slots = append(slots, vk.DescriptorSetLayoutBinding{Binding: uint32(i), DescriptorType: kind, DescriptorCount: 1, StageFlags: shaderStages})
		kinds = append(kinds, kind)
	}
	setLayout := own(n, d.CreateDescriptorSetLayout, d.DestroyDescriptorSetLayout,
		vk.DescriptorSetLayoutCreateInfo{BindingCount: uint32(len(slots)), PBindings: unsafe.SliceData(slots)}.Tagged())
	layout = own(n, d.CreatePipelineLayout, d.DestroyPipelineLayout, vk.PipelineLayoutCreateInfo{
		SetLayoutCount: 1, PSetLayouts: &setLayout,
		PushConstantRangeCount: 1, PPushConstantRanges: &vk.PushConstantRange{StageFlags: shaderStages, Size: stage.PushBytes},
	}.Tagged())
	n.try(func() error {
		pool, made, err := d.NewSet(setLayout, 0, 1, kinds...)
		set, n.undo = made, append(n.undo, func() { d.DestroyDescriptorPool(d.Handle, pool, nil) })
		for i := 0; i < len(resources) && err == nil; i++ {
			write := resources[i].descriptor()
			write.DstSet, write.DstBinding, write.DescriptorCount = set, uint32(i), 1
			d.UpdateDescriptorSets(d.Handle, 1, write.Tagged(), 0, nil)
		}
		return err
	})
	return layout, set
}
