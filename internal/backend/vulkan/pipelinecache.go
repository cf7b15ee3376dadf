package vulkan

import (
	"fmt"
	"unsafe"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/diskcache"
)

const (
	pipelineCacheBytes = 256 << 20
	// cacheHeaderBytes is all that a driver gives if it keeps nothing, as lavapipe does.
	cacheHeaderBytes = 32
)

// cachedPipeline makes a pipeline, which the queue owns, from what
// the driver said of it in an earlier run. Each has a VkPipelineCache of its own,
// so that a run reads only what it needs, and runs do not undo each other's work.
func (q *queue) cachedPipeline(build func(vk.PipelineCache, *vk.Pipeline) error, state any, modules ...[]uint32) (vk.Pipeline, error) {
	p := &q.properties
	parts := [][]byte{fmt.Append(nil, p.VendorID, p.DeviceID, p.DriverVersion, p.PipelineCacheUUID, q.sizedStages, state)}
	for _, module := range modules {
		parts = append(parts, bytesOf(module))
	}
	key := diskcache.KeyOf(parts...)
	earlier := q.disk.Get(key)
	// With no cache the handle is null, and the pipeline is made without one.
	cache, _ := create(q.device, q.CreatePipelineCache, vk.PipelineCacheCreateInfo{
		InitialDataSize: uintptr(len(earlier)), PInitialData: unsafe.Pointer(unsafe.SliceData(earlier)),
	}.Tagged())
	defer q.DestroyPipelineCache(q.handle, cache, nil)

	var pipeline vk.Pipeline
	if err := build(cache, &pipeline); err != nil {
		return 0, err
	}
	q.pipelines = append(q.pipelines, pipeline)

	var size uintptr
	if cache != 0 && q.disk != nil && q.GetPipelineCacheData(q.handle, cache, &size, nil) == nil && size > max(cacheHeaderBytes, uintptr(len(earlier))) {
		data := make([]byte, size)
		if q.GetPipelineCacheData(q.handle, cache, &size, unsafe.Pointer(&data[0])) == nil {
			q.disk.Put(key, data[:size])
		}
	}
	return pipeline, nil
}
