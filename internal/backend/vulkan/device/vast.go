package device

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/hostmem"
)

// vastBuffer makes a buffer that is larger than an allocation may be, and whose
// device addresses still have no gap.
func (d *Device) vastBuffer(size uint64, usage vk.BufferUsageFlags) (*Buffer, error) {
	switch {
	case d.Caps.importsHostMemory && d.Quirks.HostAddresses:
		return d.built(size, func(b *Buffer) error { return d.importPieces(b, usage) })
	case d.Caps.sparseBinding:
		return d.built(size, func(b *Buffer) error { return d.bindPieces(b, usage) })
	}
	return nil, fmt.Errorf("it allocates at most %d bytes at a time", d.MaxAllocation)
}

func (d *Device) addPiece(b *Buffer, info *vk.MemoryAllocateInfo) (vk.DeviceMemory, error) {
	piece, err := d.allocateMemory(info, true)
	b.pieces = append(b.pieces, piece)
	return piece, err
}

// bindPieces backs one sparse buffer with several allocations.
func (d *Device) bindPieces(b *Buffer, usage vk.BufferUsageFlags) error {
	view, needs, err := d.addView(b, vk.BufferCreateInfo{Flags: vk.BufferCreateSparseBindingBit, Size: b.Size, Usage: usage}.Tagged())
	if err != nil {
		return err
	}
	index, ok := d.MemoryType(needs.MemoryTypeBits, LocalMemory)
	if !ok || needs.Size > d.LocalBytes() {
		return fmt.Errorf("it has %d bytes of memory", d.LocalBytes())
	}
	var binds []vk.SparseMemoryBind
	for offset := uint64(0); offset < needs.Size; offset += MaxView {
		bind := vk.SparseMemoryBind{ResourceOffset: offset, Size: min(needs.Size-offset, MaxView)}
		if bind.Memory, err = d.addPiece(b, vk.MemoryAllocateInfo{AllocationSize: bind.Size, MemoryTypeIndex: index}.Tagged()); err != nil {
			return err
		}
		binds = append(binds, bind)
	}
	b.Address = d.addressOf(view)
	info := vk.BindSparseInfo{BufferBindCount: 1, PBufferBinds: &vk.SparseBufferMemoryBindInfo{Buffer: view, BindCount: uint32(len(binds)), PBinds: &binds[0]}}
	return errors.Join(d.QueueBindSparse(d.Queue, 1, info.Tagged(), 0), d.QueueWaitIdle(d.Queue))
}

// importPieces imports host memory in overlapping views. Its pages cost nothing
// until they are written.
func (d *Device) importPieces(b *Buffer, usage vk.BufferUsageFlags) error {
	const page, kind = 64 << 10, vk.ExternalMemoryHandleTypeHostAllocationBitEXT
	size := AlignUp(b.Size, page)
	host, err := hostmem.Reserve(int(size + page))
	b.imported = host
	if err != nil {
		return err
	}
	host = host[-uintptr(unsafe.Pointer(&host[0]))%page:][:size]
	b.Bytes, b.Zeroed, b.Address = host[:b.Size], true, uint64(uintptr(unsafe.Pointer(&host[0])))
	for offset := uint64(0); offset < size; offset += MaxView {
		start, length := unsafe.Pointer(&host[offset]), min(size-offset, 2*MaxView)
		info := vk.BufferCreateInfo{Size: length, Usage: usage}.Tagged()
		vk.Link(&info.PNext, vk.ExternalMemoryBufferCreateInfo{HandleTypes: kind}.Tagged())
		view, needs, err := d.addView(b, info)
		if err != nil {
			return err
		}
		index, _ := d.MemoryType(needs.MemoryTypeBits, visibleMemory) // Vulkan promises one
		allocation := vk.MemoryAllocateInfo{AllocationSize: length, MemoryTypeIndex: index}.Tagged()
		vk.Link(&allocation.PNext, vk.ImportMemoryHostPointerInfoEXT{HandleType: kind, PHostPointer: start}.Tagged())
		memory, err := d.addPiece(b, allocation)
		if err == nil {
			err = d.BindBufferMemory(d.Handle, view, memory, 0)
		}
		if err != nil {
			return err
		}
		if d.addressOf(view) != b.Address+offset {
			return errors.New("it gives imported memory addresses of its own")
		}
	}
	return nil
}
