package vulkan

import (
	"cmp"
	"context"
	"image"
	"os"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
)

// Slots is how many images other devices can be shown at a time.
const Slots = 8

// Picture is the first pixels of a surface, and their Vulkan format.
type Picture struct {
	Config     texture.Config
	Descriptor [8]uint32
	Size       image.Point
	Format     uint32
}

// Export has the fields of live.Image. The caller must close its handles.
type Export struct {
	Memory, Semaphore         uintptr
	MemoryType, SemaphoreType uint32
	Size                      uint64
	MemoryIndex, Usage        uint32
	DeviceUUID, DriverUUID    [16]byte
}

// slot is an image that another device has imported.
type slot struct {
	device.SharedImage
	size   image.Point
	format vk.Format
}

// Present submits all work so far, with a copy of a picture to a slot's image behind it.
// It waits for that only if the device cannot export a semaphore.
func (b *Backend) Present(ctx context.Context, index uint32, p Picture) (Export, error) {
	sharing, identity := b.device.Caps.Sharing, b.device.Identity()
	e := Export{
		Memory: device.NoHandle, Semaphore: device.NoHandle, MemoryType: uint32(sharing.Memory), SemaphoreType: uint32(sharing.Semaphore),
		Usage: uint32(device.SharedUsage), DeviceUUID: identity[0], DriverUUID: identity[1],
	}
	err := b.enter(ctx)
	if err == nil {
		err = b.present(&b.slots[index], p, &e)
	}
	if err = b.report(err); err == nil {
		return e, nil
	}
	if e.Memory != device.NoHandle { // Nobody will import it, so the next call must make another.
		b.slots[index].format = vk.FormatUndefined
	}
	for _, handle := range []uintptr{e.Memory, e.Semaphore} {
		if handle != device.NoHandle {
			os.NewFile(handle, "").Close()
		}
	}
	return Export{}, err
}

func (b *Backend) present(s *slot, p Picture, e *Export) (err error) {
	d, format, view := b.device, vk.Format(p.Format), texture.ViewOf(p.Config, p.Descriptor)
	if err := b.buffers.Remap(); err != nil {
		return err
	}
	if !b.buffers.Mapped(memory.Range{Start: memory.Address(view.Start), Size: view.Size}) {
		return stop.Refuse(stop.Place{}, "some of the surface is unbound sparse memory")
	}
	if s.size != p.Size || s.format != format {
		old := s.SharedImage
		b.sched.Free(func() { d.DestroyShared(old) })
		*s = slot{}
		if s.SharedImage, e.Memory, err = d.NewSharedImage(format, uint32(p.Size.X), uint32(p.Size.Y)); err != nil {
			return stop.Refuse(stop.Place{}, "%s: %v", b.Name(), err)
		}
		s.size, s.format = p.Size, format
	}
	e.Size, e.MemoryIndex = s.Size, s.MemoryIndex
	if err := b.textures.CopyTo(s.Handle, format, p.Size, p.Config, p.Descriptor); err != nil {
		return err
	}
	semaphore, err := d.NewSharedSemaphore()
	if err = cmp.Or(err, b.sched.Release(s.Handle, semaphore)); err == nil && semaphore == 0 {
		return b.sched.Wait(backend.ForCaller)
	}
	defer b.sched.Free(func() { d.DestroySemaphore(d.Handle, semaphore, nil) })
	if err != nil {
		return err
	}
	handle, err := d.ExportSemaphore(semaphore)
	if err == nil {
		e.Semaphore = handle
	}
	return err
}
