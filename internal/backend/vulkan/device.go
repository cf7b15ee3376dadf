package vulkan

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
)

// device is an open adapter. It makes buffers.
type device struct {
	*adapter
	*vk.DeviceCommands
	handle vk.Device
	// unified: the host reads the device's memory as fast as its own.
	unified bool
}

// The kinds of memory.
const (
	localMemory   = vk.MemoryPropertyDeviceLocalBit
	visibleMemory = vk.MemoryPropertyHostVisibleBit | vk.MemoryPropertyHostCoherentBit
	cachedMemory  = visibleMemory | vk.MemoryPropertyHostCachedBit
)

func openDevice(a *adapter) (*device, error) {
	lifecycle.Lock()
	defer lifecycle.Unlock()
	d := &device{adapter: a}
	err := a.instance.CreateDevice(a.physical, vk.DeviceCreateInfo{
		PNext:                unsafe.Pointer(a.features),
		QueueCreateInfoCount: 1,
		PQueueCreateInfos: vk.DeviceQueueCreateInfo{
			QueueFamilyIndex: a.family, QueueCount: 1, PQueuePriorities: new(float32(1)),
		}.Tagged(),
		EnabledExtensionCount:   uint32(len(a.extensions)),
		PpEnabledExtensionNames: vk.CStrings(a.extensions),
	}.Tagged(), nil, &d.handle)
	if err != nil {
		return nil, err
	}
	d.DeviceCommands = a.instance.Commands(d.handle)

	// A small window onto the device's memory does not count.
	local, _ := d.memoryType(^uint32(0), localMemory)
	both, ok := d.memoryType(^uint32(0), localMemory|cachedMemory)
	d.unified = ok && d.memory.MemoryTypes[both].HeapIndex == d.memory.MemoryTypes[local].HeapIndex
	return d, nil
}

// memoryType returns the first allowed type that has the flags. Drivers list
// the plainest and fastest first.
func (d *device) memoryType(allowed uint32, flags vk.MemoryPropertyFlags) (uint32, bool) {
	for i := range d.memory.MemoryTypeCount {
		if allowed>>i&1 != 0 && d.memory.MemoryTypes[i].PropertyFlags&flags == flags {
			return i, true
		}
	}
	return 0, false
}

// buffer is a Vulkan buffer with an allocation of its own.
type buffer struct {
	handle  vk.Buffer
	memory  vk.DeviceMemory
	size    uint64
	address uint64 // for shaders, if it was made addressable
	bytes   []byte // nil unless the host can reach it
}

const (
	copyable    = vk.BufferUsageTransferSrcBit | vk.BufferUsageTransferDstBit
	addressable = vk.BufferUsageStorageBufferBit | vk.BufferUsageShaderDeviceAddressBit
)

// deviceBuffer makes a buffer for shaders.
func (d *device) deviceBuffer(size uint64, usage vk.BufferUsageFlags) (*buffer, error) {
	if d.unified {
		return d.newBuffer(size, usage|copyable, localMemory|cachedMemory, localMemory)
	}
	return d.newBuffer(size, usage|copyable, localMemory)
}

// hostBuffer makes a mapped buffer for copies.
func (d *device) hostBuffer(size uint64) (*buffer, error) {
	return d.newBuffer(size, copyable, cachedMemory, visibleMemory)
}

// newBuffer takes the first kind of memory that the buffer can have.
func (d *device) newBuffer(size uint64, usage vk.BufferUsageFlags, kinds ...vk.MemoryPropertyFlags) (*buffer, error) {
	if most := d.properties11.MaxMemoryAllocationSize; size > most {
		return nil, fmt.Errorf("it allocates at most %d bytes at a time", most)
	}
	b := &buffer{size: size}
	if err := d.CreateBuffer(d.handle, vk.BufferCreateInfo{Size: size, Usage: usage}.Tagged(), nil, &b.handle); err != nil {
		return nil, err
	}
	if err := d.back(b, usage&vk.BufferUsageShaderDeviceAddressBit != 0, kinds); err != nil {
		d.destroy(b)
		return nil, err
	}
	return b, nil
}

// back gives a buffer its memory.
func (d *device) back(b *buffer, addressed bool, kinds []vk.MemoryPropertyFlags) error {
	var needs vk.MemoryRequirements
	d.GetBufferMemoryRequirements(d.handle, b.handle, &needs)
	for _, kind := range kinds {
		index, ok := d.memoryType(needs.MemoryTypeBits, kind)
		if !ok {
			continue
		}
		if heap := d.memory.MemoryHeaps[d.memory.MemoryTypes[index].HeapIndex].Size; needs.Size > heap {
			return fmt.Errorf("it has %d bytes of memory", heap)
		}
		info := vk.MemoryAllocateInfo{AllocationSize: needs.Size, MemoryTypeIndex: index}.Tagged()
		if addressed {
			vk.Link(&info.PNext, vk.MemoryAllocateFlagsInfo{Flags: vk.MemoryAllocateDeviceAddressBit}.Tagged())
		}
		var err error
		if b.memory, err = create(d, d.AllocateMemory, info); err != nil {
			return err
		}
		if err := d.BindBufferMemory(d.handle, b.handle, b.memory, 0); err != nil {
			return err
		}
		if addressed {
			b.address = d.GetBufferDeviceAddress(d.handle, vk.BufferDeviceAddressInfo{Buffer: b.handle}.Tagged())
		}
		if kind&visibleMemory != 0 {
			var start unsafe.Pointer
			if err := d.MapMemory(d.handle, b.memory, 0, vk.WholeSize, 0, &start); err != nil {
				return err
			}
			b.bytes = unsafe.Slice((*byte)(start), b.size)
		}
		return nil
	}
	return errors.New("it has no suitable kind of memory")
}

// destroy frees a buffer that no work uses. It may be nil.
func (d *device) destroy(b *buffer) {
	if b != nil {
		d.DestroyBuffer(d.handle, b.handle, nil)
		d.FreeMemory(d.handle, b.memory, nil)
	}
}

// create calls a vkCreate command. After a failure the handle is null, and so
// safe to destroy.
func create[Info any, Handle ~uintptr](d *device, command func(vk.Device, *Info, *vk.AllocationCallbacks, *Handle) error, info *Info) (Handle, error) {
	var handle Handle
	if err := command(d.handle, info, nil, &handle); err != nil {
		return 0, err
	}
	return handle, nil
}

// alignUp rounds n up to a multiple of a power of two.
func alignUp(n, to uint64) uint64 { return (n + to - 1) &^ (to - 1) }

// bytesOf views words as bytes. Guest, device and host are all little-endian.
func bytesOf[T any](words []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), uintptr(len(words))*unsafe.Sizeof(words[0]))
}
