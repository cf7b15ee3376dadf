package sched

import (
	"unsafe"

	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/pipelines"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/stop"
)

// The sizes of a batch.
const (
	ParameterRingBytes = 2 << 20
	InputBytes         = 8 << 20
	ScratchBytes       = 32 << 20
)

const (
	// MaxMappingBits bounds the table of mappings.
	MaxMappingBits  = 16
	stopRecordBytes = 4 * abi.MappingTable
	controlBytes    = allRecordsBytes + 4*abi.MappingWords<<MaxMappingBits
	// overread is for lavapipe, which makes some loads that a shader skips.
	overread = 4 << 10
)

// sharedBuffers are in the device's own memory, since over a bus each read would
// stall a shader. One batch runs at a time, so all use the same.
type sharedBuffers struct {
	parameters *device.Buffer
	// Set 0 and stage.VertexSet each have a control block. Nothing orders the stages of a
	// pass, so the validation layer takes their atomics on one stop record for a hazard.
	controls [2]*device.Buffer
	pools    [2]vk.DescriptorPool
	sets     [2]vk.DescriptorSet
	images   vk.DescriptorSet // abi.ImageSet, if there is one

	// These are made when they are first needed.
	inputs, scratch *device.Buffer
	scratchUsed     uint64
	state           *device.Buffer // a deviceState
	queries         vk.QueryPool
}

func (b *sharedBuffers) create(d *device.Device, layout *pipelines.Layout) (err error) {
	// The last launch's binding is as long as any other.
	if b.parameters, err = d.DeviceBuffer(ParameterRingBytes+abi.MaxParameterBytes, vk.BufferUsageUniformBufferBit); err != nil {
		return err
	}
	for i := range b.sets {
		if b.controls[i], err = d.DeviceBuffer(controlBytes, predicateUsage(d)); err != nil {
			return err
		}
		writes := []vk.WriteDescriptorSet{
			{DstBinding: abi.ParameterBinding, DescriptorType: vk.DescriptorTypeUniformBufferDynamic,
				PBufferInfo: &vk.DescriptorBufferInfo{Buffer: b.parameters.Handle, Range: abi.MaxParameterBytes}},
			{DstBinding: abi.ControlBinding, DescriptorType: vk.DescriptorTypeStorageBuffer,
				PBufferInfo: &vk.DescriptorBufferInfo{Buffer: b.controls[i].Handle, Range: controlBytes}},
		}
		if b.pools[i], b.sets[i], err = d.NewSet(layout.Parameters, 0, 1, writes[0].DescriptorType, writes[1].DescriptorType); err != nil {
			return err
		}
		for _, w := range writes {
			d.Describe(b.sets[i], w)
		}
	}
	return nil
}

// predicateUsage is that of a buffer which holds predicates.
func predicateUsage(d *device.Device) vk.BufferUsageFlags {
	if d.Caps.Predicates {
		return device.Addressable | vk.BufferUsageConditionalRenderingBitEXT
	}
	return device.Addressable
}

func (b *sharedBuffers) destroy(d *device.Device) {
	for _, pool := range b.pools {
		d.DestroyDescriptorPool(d.Handle, pool, nil)
	}
	d.DestroyQueryPool(d.Handle, b.queries, nil)
	for _, buffer := range append(b.controls[:], b.parameters, b.inputs, b.scratch, b.state) {
		d.Destroy(buffer)
	}
}

// Slice is a place in a buffer.
type Slice struct {
	Buffer *device.Buffer
	Offset uint64
}

// Address is its device address, as two words.
func (s Slice) Address() [2]uint32 { return Split(s.Buffer.Address + s.Offset) }

// Split returns the halves of an address.
func Split(address uint64) [2]uint32 { return [2]uint32{uint32(address), uint32(address >> 32)} }

// MappingTables are where modules look addresses up. Both must hold the same.
func (s *Scheduler) MappingTables() [2]Slice {
	offset := 4 * uint64(s.device.Host.RecordWords())
	return [...]Slice{{s.shared.controls[0], offset}, {s.shared.controls[1], offset}}
}

// ParameterBytes is how much of a batch some parameters take.
func (s *Scheduler) ParameterBytes(params []uint32) uint32 {
	return uint32(device.AlignUp(uint64(4*len(params)), s.device.Properties.Limits.MinUniformBufferOffsetAlignment))
}

// Enter adds a launch's parameters to the batch, with their serial, and returns their offset.
func (s *Scheduler) Enter(module Stopper, params []uint32, origin *stop.Place) (offset uint32) {
	b := s.recording
	params[abi.ParamSerial] = s.Refusal(module, origin).Serial
	copy(b.parameters.Bytes[b.parametersUsed:], device.BytesOf(params))
	offset = b.parametersUsed
	b.parametersUsed += s.ParameterBytes(params)
	return offset
}

// Inputs returns words that the device gets ahead of the batch, and where.
func (s *Scheduler) Inputs(bytes uint32) ([]uint32, Slice) {
	b := s.recording
	offset := b.inputsUsed
	b.inputsUsed += bytes
	return unsafe.Slice((*uint32)(unsafe.Pointer(&b.inputs.Bytes[offset])), bytes/4), Slice{s.shared.inputs, uint64(offset)}
}

// Scratch returns device memory that lasts until the draws so far and the next
// have been recorded.
func (s *Scheduler) Scratch(bytes uint64) (Slice, error) {
	shared := &s.shared
	if old := shared.scratch; old == nil || bytes+overread > old.Size {
		grown, err := s.device.DeviceBuffer(max(bytes, ScratchBytes)+overread, device.Addressable|vk.BufferUsageIndirectBufferBit)
		if err != nil {
			return Slice{}, err
		}
		s.Free(func() { s.device.Destroy(old) })
		shared.scratch, shared.scratchUsed = grown, 0
	}
	if shared.scratchUsed+bytes+overread > shared.scratch.Size {
		s.Barrier()
		shared.scratchUsed = 0
	}
	offset := shared.scratchUsed
	shared.scratchUsed += device.AlignUp(bytes, abi.MappingAlignment)
	return Slice{shared.scratch, offset}, nil
}

// UseImages makes a descriptor set abi.ImageSet from now on.
func (s *Scheduler) UseImages(set vk.DescriptorSet) {
	s.shared.images = set
	if s.recording != nil {
		s.bindImages()
	}
}

func (s *Scheduler) bindImages() {
	if s.shared.images == 0 {
		return
	}
	for _, point := range []vk.PipelineBindPoint{vk.PipelineBindPointCompute, vk.PipelineBindPointGraphics} {
		s.BindSet(point, abi.ImageSet, s.shared.images)
	}
}

// BindSet binds a descriptor set that has no dynamic offset.
func (s *Scheduler) BindSet(point vk.PipelineBindPoint, index uint32, set vk.DescriptorSet) {
	s.device.CmdBindDescriptorSets(s.Commands(), point, s.pipelines.Layout.Handle, index, 1, &set, 0, nil)
}

// Push sets the push constants.
func Push[T any](s *Scheduler, constants *T) {
	layout := &s.pipelines.Layout
	s.device.CmdPushConstants(s.Commands(), layout.Handle, layout.Stages, 0, uint32(unsafe.Sizeof(*constants)), unsafe.Pointer(constants))
}
