package device

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
)

// Sharing is the kinds of handle by which other devices can import memory and semaphores.
// Each is 0 if there is none.
type Sharing struct {
	Memory    vk.ExternalMemoryHandleTypeFlags
	Semaphore vk.ExternalSemaphoreHandleTypeFlags
}

// NoHandle stands for no file descriptor or handle.
const NoHandle = ^uintptr(0)

const onWindows = runtime.GOOS == "windows"

func (a *Adapter) chooseSharing(use func(extension string) bool) {
	memory, forMemory, forSemaphores := vk.ExternalMemoryHandleTypeOpaqueFdBit, vk.KHRExternalMemoryFdExtensionName, vk.KHRExternalSemaphoreFdExtensionName
	semaphores := []vk.ExternalSemaphoreHandleTypeFlags{vk.ExternalSemaphoreHandleTypeOpaqueFdBit, vk.ExternalSemaphoreHandleTypeSyncFdBit}
	if onWindows {
		memory, forMemory, forSemaphores = vk.ExternalMemoryHandleTypeOpaqueWin32Bit, vk.KHRExternalMemoryWin32ExtensionName, vk.KHRExternalSemaphoreWin32ExtensionName
		semaphores = []vk.ExternalSemaphoreHandleTypeFlags{vk.ExternalSemaphoreHandleTypeOpaqueWin32Bit}
	}
	if !use(forMemory) {
		return
	}
	a.Caps.Sharing.Memory = memory
	if !use(forSemaphores) {
		return
	}
	for _, kind := range semaphores {
		const both = vk.ExternalSemaphoreFeatureExportableBit | vk.ExternalSemaphoreFeatureImportableBit
		has := vk.ExternalSemaphoreProperties{}.Tagged()
		a.instance.GetPhysicalDeviceExternalSemaphoreProperties(a.physical, vk.PhysicalDeviceExternalSemaphoreInfo{HandleType: kind}.Tagged(), has)
		if has.ExternalSemaphoreFeatures&both == both {
			a.Caps.Sharing.Semaphore = kind
			return
		}
	}
}

// SharedUsage is that of a SharedImage.
const SharedUsage = vk.ImageUsageSampledBit | vk.ImageUsageTransferSrcBit | vk.ImageUsageTransferDstBit

// SharedImage is an image of one level and one layer, with a dedicated allocation that can be exported.
type SharedImage struct {
	Handle      vk.Image
	memory      vk.DeviceMemory
	Size        uint64
	MemoryIndex uint32
}

// NewSharedImage also returns a handle of the image's memory, which the caller must close.
func (d *Device) NewSharedImage(format vk.Format, width, height uint32) (im SharedImage, handle uintptr, err error) {
	if d.Caps.Sharing.Memory == 0 {
		return im, NoHandle, errors.New("it cannot export memory")
	}
	info := vk.ImageCreateInfo{
		ImageType: vk.ImageType2d, Format: format, Extent: vk.Extent3D{Width: width, Height: height, Depth: 1},
		MipLevels: 1, ArrayLayers: 1, Samples: 1, Usage: SharedUsage,
	}.Tagged()
	if !d.exports(info) {
		return im, NoHandle, fmt.Errorf("it cannot export an image of %d x %d pixels in the format %d", width, height, format)
	}
	if err = d.allocateShared(&im, info); err == nil {
		handle, err = d.exportMemory(im.memory)
	}
	if err != nil {
		d.DestroyShared(im)
		return SharedImage{}, NoHandle, err
	}
	return im, handle, nil
}

func (d *Device) exports(info *vk.ImageCreateInfo) bool {
	asked := vk.PhysicalDeviceImageFormatInfo2{Format: info.Format, Type: info.ImageType, Usage: info.Usage}.Tagged()
	vk.Link(&asked.PNext, vk.PhysicalDeviceExternalImageFormatInfo{HandleType: d.Caps.Sharing.Memory}.Tagged())
	external := vk.ExternalImageFormatProperties{}.Tagged()
	has := vk.ImageFormatProperties2{PNext: unsafe.Pointer(external)}.Tagged()
	err := d.instance.GetPhysicalDeviceImageFormatProperties2(d.physical, asked, has)
	most := has.ImageFormatProperties.MaxExtent
	return err == nil && external.ExternalMemoryProperties.ExternalMemoryFeatures&vk.ExternalMemoryFeatureExportableBit != 0 &&
		info.Extent.Width <= most.Width && info.Extent.Height <= most.Height
}

func (d *Device) allocateShared(im *SharedImage, info *vk.ImageCreateInfo) (err error) {
	vk.Link(&info.PNext, vk.ExternalMemoryImageCreateInfo{HandleTypes: d.Caps.Sharing.Memory}.Tagged())
	if im.Handle, err = Create(d, d.CreateImage, info); err != nil {
		return err
	}
	var needs vk.MemoryRequirements
	d.GetImageMemoryRequirements(d.Handle, im.Handle, &needs)
	types := typesFor(&d.memory, needs.MemoryTypeBits, LocalMemory, anyMemory)
	if len(types) == 0 {
		return errors.New("it has no suitable kind of memory")
	}
	im.Size, im.MemoryIndex = needs.Size, types[0]
	allocation := vk.MemoryAllocateInfo{AllocationSize: im.Size, MemoryTypeIndex: im.MemoryIndex}.Tagged()
	vk.Link(&allocation.PNext, vk.MemoryDedicatedAllocateInfo{Image: im.Handle}.Tagged())
	vk.Link(&allocation.PNext, vk.ExportMemoryAllocateInfo{HandleTypes: d.Caps.Sharing.Memory}.Tagged())
	if im.memory, err = Create(d, d.AllocateMemory, allocation); err != nil {
		return err
	}
	return d.BindImageMemory(d.Handle, im.Handle, im.memory, 0)
}

func (d *Device) exportMemory(memory vk.DeviceMemory) (handle uintptr, err error) {
	if onWindows {
		err = d.GetMemoryWin32HandleKHR(d.Handle, vk.MemoryGetWin32HandleInfoKHR{Memory: memory, HandleType: d.Caps.Sharing.Memory}.Tagged(), &handle)
		return handle, err
	}
	var fd int32
	err = d.GetMemoryFdKHR(d.Handle, vk.MemoryGetFdInfoKHR{Memory: memory, HandleType: d.Caps.Sharing.Memory}.Tagged(), &fd)
	return uintptr(fd), err
}

// DestroyShared frees an image that no work of this device uses. Those who have imported it keep its memory.
func (d *Device) DestroyShared(im SharedImage) {
	d.DestroyImage(d.Handle, im.Handle, nil)
	d.FreeMemory(d.Handle, im.memory, nil)
}

// NewSharedSemaphore returns a binary semaphore that can be exported, or null if none can.
func (d *Device) NewSharedSemaphore() (vk.Semaphore, error) {
	if d.Caps.Sharing.Semaphore == 0 {
		return 0, nil
	}
	info := vk.SemaphoreCreateInfo{}.Tagged()
	vk.Link(&info.PNext, vk.ExportSemaphoreCreateInfo{HandleTypes: d.Caps.Sharing.Semaphore}.Tagged())
	return Create(d, d.CreateSemaphore, info)
}

// ExportSemaphore returns a handle of a semaphore whose signal has been submitted. A sync
// file that has been signalled already may be NoHandle.
func (d *Device) ExportSemaphore(s vk.Semaphore) (handle uintptr, err error) {
	if onWindows {
		err = d.GetSemaphoreWin32HandleKHR(d.Handle, vk.SemaphoreGetWin32HandleInfoKHR{Semaphore: s, HandleType: d.Caps.Sharing.Semaphore}.Tagged(), &handle)
		return handle, err
	}
	var fd int32
	err = d.GetSemaphoreFdKHR(d.Handle, vk.SemaphoreGetFdInfoKHR{Semaphore: s, HandleType: d.Caps.Sharing.Semaphore}.Tagged(), &fd)
	return uintptr(fd), err
}
