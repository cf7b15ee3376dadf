// Package device opens Vulkan devices, says what each can do, and makes their buffers.
package device

import (
	"unsafe"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
)

// Device is an open adapter. It makes buffers.
type Device struct {
	*Adapter
	*vk.DeviceCommands
	Handle vk.Device
	Queue  vk.Queue
	// Unified: the host reads the device's memory as fast as its own.
	Unified bool

	allocator *allocator
}

// Open opens the device.
func (a *Adapter) Open() (*Device, error) {
	if a.Unusable != nil {
		return nil, a.Unusable
	}
	lifecycle.Lock()
	defer lifecycle.Unlock()
	d := &Device{Adapter: a}
	err := a.instance.CreateDevice(a.physical, vk.DeviceCreateInfo{
		PNext:                unsafe.Pointer(a.features),
		QueueCreateInfoCount: 1,
		PQueueCreateInfos: vk.DeviceQueueCreateInfo{
			QueueFamilyIndex: a.Family, QueueCount: 1, PQueuePriorities: new(float32(1)),
		}.Tagged(),
		EnabledExtensionCount:   uint32(len(a.extensions)),
		PpEnabledExtensionNames: vk.CStrings(a.extensions),
	}.Tagged(), nil, &d.Handle)
	if err != nil {
		return nil, err
	}
	d.DeviceCommands = a.instance.Commands(d.Handle)
	d.allocator = d.newAllocator()
	d.GetDeviceQueue(d.Handle, a.Family, 0, &d.Queue)

	// A small window onto the device's memory does not count.
	local, _ := d.MemoryType(^uint32(0), LocalMemory)
	both, ok := d.MemoryType(^uint32(0), LocalMemory|cachedMemory)
	d.Unified = ok && d.memory.MemoryTypes[both].HeapIndex == d.memory.MemoryTypes[local].HeapIndex
	return d, nil
}

// MemoryType returns the best allowed type that has the flags.
func (d *Device) MemoryType(allowed uint32, flags vk.MemoryPropertyFlags) (uint32, bool) {
	if types := typesFor(&d.memory, allowed, flags); types != nil {
		return types[0], true
	}
	return 0, false
}

// Close follows the destruction of all that was made.
func (d *Device) Close() {
	lifecycle.Lock()
	defer lifecycle.Unlock()
	d.DestroyDevice(d.Handle, nil)
}

// LocalBytes is the size of the device's own memory.
func (d *Device) LocalBytes() uint64 {
	local, _ := d.MemoryType(^uint32(0), LocalMemory)
	return d.memory.MemoryHeaps[d.memory.MemoryTypes[local].HeapIndex].Size
}

// NewSet makes a descriptor set in a pool of its own, with count descriptors for each kind.
func (d *Device) NewSet(layout vk.DescriptorSetLayout, flags vk.DescriptorPoolCreateFlags, count uint32, kinds ...vk.DescriptorType) (pool vk.DescriptorPool, set vk.DescriptorSet, err error) {
	sizes := make([]vk.DescriptorPoolSize, len(kinds))
	for i, kind := range kinds {
		sizes[i] = vk.DescriptorPoolSize{Type: kind, DescriptorCount: count}
	}
	pool, err = Create(d, d.CreateDescriptorPool, vk.DescriptorPoolCreateInfo{Flags: flags, MaxSets: 1, PoolSizeCount: uint32(len(sizes)), PPoolSizes: &sizes[0]}.Tagged())
	if err == nil {
		err = d.AllocateDescriptorSets(d.Handle, vk.DescriptorSetAllocateInfo{DescriptorPool: pool, DescriptorSetCount: 1, PSetLayouts: &layout}.Tagged(), &set)
	}
	return pool, set, err
}

// Describe writes one descriptor of a set.
func (d *Device) Describe(set vk.DescriptorSet, w vk.WriteDescriptorSet) {
	w.DstSet, w.DescriptorCount = set, 1
	d.UpdateDescriptorSets(d.Handle, 1, w.Tagged(), 0, nil)
}

// Create calls a vkCreate command. After a failure the handle is null, and so
// safe to destroy.
func Create[Info any, Handle ~uintptr](d *Device, command func(vk.Device, *Info, *vk.AllocationCallbacks, *Handle) error, info *Info) (Handle, error) {
	var handle Handle
	if err := command(d.Handle, info, nil, &handle); err != nil {
		return 0, err
	}
	return handle, nil
}

// AlignUp rounds n up to a multiple of a power of two.
func AlignUp(n, to uint64) uint64 { return (n + to - 1) &^ (to - 1) }

// BytesOf views words as bytes. Guest, device and host are all little-endian.
func BytesOf[T any](words []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), uintptr(len(words))*unsafe.Sizeof(words[0]))
}
