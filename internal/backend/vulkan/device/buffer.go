package device

import (
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/hostmem"
)

// Buffer is a run of memory.
type Buffer struct {
	Handle  vk.Buffer // of the first view
	Size    uint64
	Address uint64 // for shaders, if it was made addressable
	Bytes   []byte // nil unless the host can reach it
	Zeroed  bool   // it was made with zeros

	views    []vk.Buffer // one, or one that starts at each multiple of MaxView
	memory   Memory
	pieces   []vk.DeviceMemory // instead, if it is vast
	imported []byte            // the host memory behind those, or nil
}

// MaxView is the most bytes that are sure to lie in one Vulkan buffer.
const MaxView = 1 << 30

// At returns a Vulkan buffer that has MaxView bytes from an offset on, or all the rest.
func (b *Buffer) At(offset uint64) (vk.Buffer, uint64) {
	view := min(offset/MaxView, uint64(len(b.views)-1))
	return b.views[view], offset - view*MaxView
}

// What buffers are used for.
const (
	copyable    = vk.BufferUsageTransferSrcBit | vk.BufferUsageTransferDstBit
	Addressable = vk.BufferUsageStorageBufferBit | vk.BufferUsageShaderDeviceAddressBit
)

// DeviceBuffer makes a buffer for shaders, in the host's memory if the device's is full.
func (d *Device) DeviceBuffer(size uint64, usage vk.BufferUsageFlags) (*Buffer, error) {
	const unified = LocalMemory | cachedMemory
	usage |= copyable
	switch {
	case size > d.MaxAllocation:
		return d.vastBuffer(size, usage)
	case d.Unified:
		return d.newBuffer(size, usage, unified, unified, LocalMemory, anyMemory)
	}
	return d.newBuffer(size, usage, unified, LocalMemory, anyMemory)
}

// HostBuffer makes a mapped buffer for copies.
func (d *Device) HostBuffer(size uint64) (*Buffer, error) {
	return d.newBuffer(size, copyable, visibleMemory, cachedMemory, visibleMemory)
}

// ConstantBuffer makes a buffer of some words for shaders. It returns nil for none.
func (d *Device) ConstantBuffer(words []uint32) (*Buffer, error) {
	if len(words) == 0 {
		return nil, nil
	}
	b, err := d.newBuffer(uint64(4*len(words)), Addressable, visibleMemory, LocalMemory|visibleMemory, visibleMemory)
	if err == nil {
		copy(b.Bytes, BytesOf(words))
	}
	return b, err
}

// built returns a buffer once build has made its parts, and frees them if that fails.
func (d *Device) built(size uint64, build func(*Buffer) error) (*Buffer, error) {
	b := &Buffer{Size: size}
	if err := build(b); err != nil {
		d.Destroy(b)
		return nil, err
	}
	return b, nil
}

func (d *Device) addView(b *Buffer, info *vk.BufferCreateInfo) (view vk.Buffer, needs vk.MemoryRequirements, err error) {
	if view, err = Create(d, d.CreateBuffer, info); err == nil {
		b.views = append(b.views, view)
		b.Handle = b.views[0]
		d.GetBufferMemoryRequirements(d.Handle, view, &needs)
	}
	return view, needs, err
}

func (d *Device) addressOf(view vk.Buffer) uint64 {
	return d.GetBufferDeviceAddress(d.Handle, vk.BufferDeviceAddressInfo{Buffer: view}.Tagged())
}

// newBuffer takes the first kind of memory that has room. It is mapped if it is of the kind mapped.
func (d *Device) newBuffer(size uint64, usage vk.BufferUsageFlags, mapped vk.MemoryPropertyFlags, kinds ...vk.MemoryPropertyFlags) (*Buffer, error) {
	return d.built(size, func(b *Buffer) error {
		view, needs, err := d.addView(b, vk.BufferCreateInfo{Size: size, Usage: usage}.Tagged())
		if err != nil {
			return err
		}
		if b.memory, err = d.allocator.take(&needs, false, kinds...); err != nil {
			return err
		}
		if err := d.BindBufferMemory(d.Handle, view, b.memory.block.handle, uint64(b.memory.Start)); err != nil {
			return err
		}
		if usage&vk.BufferUsageShaderDeviceAddressBit != 0 {
			b.Address = d.addressOf(view)
		}
		b.Bytes, err = d.bytesOf(b.memory, mapped)
		if b.Bytes != nil {
			b.Bytes = b.Bytes[:size:size]
		}
		return err
	})
}

// Destroy frees a buffer that no work uses. It may be nil.
func (d *Device) Destroy(b *Buffer) {
	if b == nil {
		return
	}
	for _, view := range b.views {
		d.DestroyBuffer(d.Handle, view, nil)
	}
	d.Free(b.memory)
	for _, piece := range b.pieces {
		d.FreeMemory(d.Handle, piece, nil)
	}
	if b.imported != nil {
		hostmem.Release(b.imported)
	}
}
