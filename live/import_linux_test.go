package live_test

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/live"
)

func TestAnotherDeviceImportsWhatIsPresented(t *testing.T) {
	testenv.OnEachDriver(t, func(t *testing.T) {
		var v viewer
		imports := 0
		eachPicture(t, wavelift.Vulkan, func(r *rig, name string, s live.Surface, after live.Fence, want []byte) {
			image, err := r.Present(s, after, 3)
			r.must(err)
			if v.Device == nil {
				v.open(t, image)
				t.Logf("%s shares semaphores of the handle type %#x", v.Name(), image.SemaphoreType)
			}
			if image.Memory != live.NoHandle {
				imports++
				v.importImage(s, image)
			}
			if got := v.look(s, image, len(want)); !bytes.Equal(got, want) {
				t.Errorf("%s: the pixels start %x, want %x", name, got[:16], want[:16])
			}
		})
		if imports != 5 {
			t.Errorf("there were %d images for 5 runs of one size and format", imports)
		}
	})
}

// viewer is an embedder's own device, which does as docs/embedding.md says.
type viewer struct {
	*device.Device
	t     *testing.T
	image vk.Image
}

func check(err error) { must(0, err) }

func (v *viewer) open(t *testing.T, image live.Image) {
	instance := must(device.OpenInstance())
	adapters := must(instance.Adapters())
	same := slices.IndexFunc(adapters, func(a *device.Adapter) bool {
		return a.Unusable == nil && a.Identity() == [2][16]byte{image.DeviceUUID, image.DriverUUID}
	})
	v.Device, v.t = must(adapters[same].Open()), t
	t.Cleanup(func() {
		v.Close()
		if err := instance.ValidationMessages(); err != nil {
			t.Error(err)
		}
		instance.Close()
	})
}

// create makes what lasts until the test ends.
func create[Info any, Handle ~uintptr](v *viewer, make func(vk.Device, *Info, *vk.AllocationCallbacks, *Handle) error, destroy func(vk.Device, Handle, *vk.AllocationCallbacks), info *Info) Handle {
	handle := must(device.Create(v.Device, make, info))
	v.t.Cleanup(func() { destroy(v.Handle, handle, nil) })
	return handle
}

func (v *viewer) importImage(s live.Surface, image live.Image) {
	kind := vk.ExternalMemoryHandleTypeFlags(image.MemoryType)
	info := vk.ImageCreateInfo{
		ImageType: vk.ImageType2d, Format: vk.Format(s.Format), Extent: vk.Extent3D{Width: s.Width, Height: s.Height, Depth: 1},
		MipLevels: 1, ArrayLayers: 1, Samples: 1, Usage: vk.ImageUsageFlags(image.Usage),
	}.Tagged()
	vk.Link(&info.PNext, vk.ExternalMemoryImageCreateInfo{HandleTypes: kind}.Tagged())
	v.image = create(v, v.CreateImage, v.DestroyImage, info)
	allocation := vk.MemoryAllocateInfo{AllocationSize: image.Size, MemoryTypeIndex: image.MemoryIndex}.Tagged()
	vk.Link(&allocation.PNext, vk.MemoryDedicatedAllocateInfo{Image: v.image}.Tagged())
	vk.Link(&allocation.PNext, vk.ImportMemoryFdInfoKHR{HandleType: kind, Fd: int32(image.Memory)}.Tagged())
	check(v.BindImageMemory(v.Handle, v.image, create(v, v.AllocateMemory, v.FreeMemory, allocation), 0))
}

func (v *viewer) look(s live.Surface, image live.Image, size int) []byte {
	const external, all = ^uint32(1), vk.PipelineStageAllCommandsBit
	rows := must(v.HostBuffer(uint64(size)))
	defer v.Destroy(rows)
	var commands vk.CommandBuffer
	pool := create(v, v.CreateCommandPool, v.DestroyCommandPool, vk.CommandPoolCreateInfo{QueueFamilyIndex: v.Family}.Tagged())
	check(v.AllocateCommandBuffers(v.Handle, vk.CommandBufferAllocateInfo{CommandPool: pool, CommandBufferCount: 1}.Tagged(), &commands))
	check(v.BeginCommandBuffer(commands, vk.CommandBufferBeginInfo{}.Tagged()))
	v.CmdPipelineBarrier(commands, all, all, 0, 0, nil, 0, nil, 1, vk.ImageMemoryBarrier{
		DstAccessMask: vk.AccessMemoryReadBit, OldLayout: vk.ImageLayoutGeneral, NewLayout: vk.ImageLayoutGeneral, Image: v.image,
		SrcQueueFamilyIndex: external, DstQueueFamilyIndex: v.Family,
		SubresourceRange: vk.ImageSubresourceRange{AspectMask: vk.ImageAspectColorBit, LevelCount: 1, LayerCount: 1},
	}.Tagged())
	v.CmdCopyImageToBuffer(commands, v.image, vk.ImageLayoutGeneral, rows.Handle, 1, &vk.BufferImageCopy{
		ImageSubresource: vk.ImageSubresourceLayers{AspectMask: vk.ImageAspectColorBit, LayerCount: 1}, ImageExtent: vk.Extent3D{Width: s.Width, Height: s.Height, Depth: 1},
	})
	v.CmdPipelineBarrier(commands, all, vk.PipelineStageHostBit, 0, 1, vk.MemoryBarrier{SrcAccessMask: vk.AccessMemoryWriteBit, DstAccessMask: vk.AccessHostReadBit}.Tagged(), 0, nil, 0, nil)

	submit := vk.SubmitInfo{CommandBufferCount: 1, PCommandBuffers: &commands}.Tagged()
	if image.Semaphore != live.NoHandle {
		semaphore := create(v, v.CreateSemaphore, v.DestroySemaphore, vk.SemaphoreCreateInfo{}.Tagged())
		check(v.ImportSemaphoreFdKHR(v.Handle, vk.ImportSemaphoreFdInfoKHR{
			Semaphore: semaphore, Flags: vk.SemaphoreImportTemporaryBit, HandleType: vk.ExternalSemaphoreHandleTypeFlags(image.SemaphoreType), Fd: int32(image.Semaphore),
		}.Tagged()))
		submit.WaitSemaphoreCount, submit.PWaitSemaphores, submit.PWaitDstStageMask = 1, &semaphore, new(all)
	}
	fence := create(v, v.CreateFence, v.DestroyFence, vk.FenceCreateInfo{}.Tagged())
	check(errors.Join(v.EndCommandBuffer(commands), v.QueueSubmit(v.Queue, 1, submit, fence), v.WaitForFences(v.Handle, 1, &fence, vk.True, math.MaxInt64)))
	return slices.Clone(rows.Bytes)
}
