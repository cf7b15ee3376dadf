package device

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
)

// Buffer is a run of memory with allocations of its own.
type Buffer struct {
	Handle  vk.Buffer // of the first view
	Size    uint64
	Address uint64 // for shaders, if it was made addressable
	Bytes   []byte // nil unless the host can reach it
	Zeroed  bool   // it was made with zeros

	views    []vk.Buffer // one, or one that starts at each multiple of MaxView
	memories []vk.DeviceMemory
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

// DeviceBuffer makes a buffer for shaders.
func (d *Device) DeviceBuffer(size uint64, usage vk.BufferUsageFlags) (*Buffer, error) {
	switch usage |= copyable; {
	case size > d.MaxAllocation:
		return d.vastBuffer(size, usage)
	case d.Unified:
		return d.newBuffer(size, usage, LocalMemory|cachedMemory, LocalMemory)
	}
	return d.newBuffer(size, usage, LocalMemory)
}

// HostBuffer makes a mapped buffer for copies.
func (d *Device) HostBuffer(size uint64) (*Buffer, error) {
	return d.newBuffer(size, copyable, cachedMemory, visibleMemory)
}

// ConstantBuffer makes a buffer of some words for shaders. It returns nil for none.
func (d *Device) ConstantBuffer(words []uint32) (*Buffer, error) {
	if len(words) == 0 {
		return nil, nil
	}
	b, err := d.newBuffer(uint64(4*len(words)), Addressable, LocalMemory|visibleMemory, visibleMemory)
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

func (d *Device) addMemory(b *Buffer, info *vk.MemoryAllocateInfo, usage vk.BufferUsageFlags) (vk.DeviceMemory, error) {
	if usage&vk.BufferUsageShaderDeviceAddressBit != 0 {
		vk.Link(&info.PNext, vk.MemoryAllocateFlagsInfo{Flags: vk.MemoryAllocateDeviceAddressBit}.Tagged())
	}
	memory, err := Create(d, d.AllocateMemory, info)
	b.memories = append(b.memories, memory)
	return memory, err
}

func (d *Device) addressOf(view vk.Buffer) uint64 {
	return d.GetBufferDeviceAddress(d.Handle, vk.BufferDeviceAddressInfo{Buffer: view}.Tagged())
}

// chooseMemory returns the first kind of memory that meets some needs, and its type.
func (d *Device) chooseMemory(needs *vk.MemoryRequirements, kinds ...vk.MemoryPropertyFlags) (vk.MemoryPropertyFlags, uint32, error) {
	for _, kind := range kinds {
		index, ok := d.MemoryType(needs.MemoryTypeBits, kind)
		if !ok {
			continue
		}
		if heap := d.memory.MemoryHeaps[d.memory.MemoryTypes[index].HeapIndex].Size; needs.Size > heap {
			return 0, 0, fmt.Errorf("it has %d bytes of memory", heap)
		}
		return kind, index, nil
	}
	return 0, 0, errors.New("it has no suitable kind of memory")
}

// newBuffer takes the first kind of memory that the buffer can have.
func (d *Device) newBuffer(size uint64, usage vk.BufferUsageFlags, kinds ...vk.MemoryPropertyFlags) (*Buffer, error) {
	return d.built(size, func(b *Buffer) error {
		view, needs, err := d.addView(b, vk.BufferCreateInfo{Size: size, Usage: usage}.Tagged())
		if err != nil {
			return err
		}
		kind, index, err := d.chooseMemory(&needs, kinds...)
		if err != nil {
			return err
		}
		memory, err := d.addMemory(b, vk.MemoryAllocateInfo{AllocationSize: needs.Size, MemoryTypeIndex: index}.Tagged(), usage)
		if err == nil {
			err = d.BindBufferMemory(d.Handle, view, memory, 0)
		}
		if err == nil && usage&vk.BufferUsageShaderDeviceAddressBit != 0 {
			b.Address = d.addressOf(view)
		}
		if err == nil && kind&visibleMemory != 0 {
			var start unsafe.Pointer
			if err = d.MapMemory(d.Handle, memory, 0, vk.WholeSize, 0, &start); err == nil {
				b.Bytes = unsafe.Slice((*byte)(start), size)
			}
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
	for _, memory := range b.memories {
		d.FreeMemory(d.Handle, memory, nil)
	}
	runtime.KeepAlive(b.Bytes) // which the driver may have imported
}
