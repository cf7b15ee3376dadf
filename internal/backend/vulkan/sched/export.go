package sched

import "github.com/wavelift/wavelift/internal/backend/vulkan/vk"

// Release hands a colour image to another device, and submits the batch. The semaphore,
// unless it is null, is signalled when that is done.
func (s *Scheduler) Release(image vk.Image, semaphore vk.Semaphore) error {
	const external = ^uint32(1) // VK_QUEUE_FAMILY_EXTERNAL
	s.device.CmdPipelineBarrier(s.Commands(), allStages, allStages, 0, 0, nil, 0, nil, 1, vk.ImageMemoryBarrier{
		SrcAccessMask: vk.AccessMemoryWriteBit, OldLayout: vk.ImageLayoutGeneral, NewLayout: vk.ImageLayoutGeneral, Image: image,
		SrcQueueFamilyIndex: s.device.Family, DstQueueFamilyIndex: external,
		SubresourceRange: vk.ImageSubresourceRange{AspectMask: vk.ImageAspectColorBit, LevelCount: 1, LayerCount: 1},
	}.Tagged())
	s.recording.signals = semaphore
	return s.Flush()
}
