package pipelines

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/diskcache"
)

// description is all that a pipeline is made from.
type description struct {
	state
	modules [2][]uint32 // a compute shader, or a vertex or mesh shader and perhaps a fragment shader
}

// state has no pointers, so its bytes can go to disk.
type state struct {
	words         [2]int // in each module
	graphics      bool
	fullSubgroups bool
	assembly      Assembly
	fixed         FixedState
	formats       AttachmentFormats
}

func describe(s state, first, second []uint32) *description {
	s.words = [2]int{len(first), len(second)}
	return &description{s, [2][]uint32{first, second}}
}

func (p *description) marshal() []byte {
	return slices.Concat(device.BytesOf([]state{p.state}), device.BytesOf(p.modules[0]), device.BytesOf(p.modules[1]))
}

// unmarshal may return nonsense for what another build wrote, which then has another key.
func unmarshal(data []byte) *description {
	var s [1]state
	data = data[copy(device.BytesOf(s[:]), data):]
	words := make([]uint32, len(data)/4)
	copy(device.BytesOf(words), data)
	first := min(max(s[0].words[0], 0), len(words))
	return describe(s[0], words[:first], words[first:])
}

func (c *Compiler) keyOf(p *description) diskcache.Key {
	d := &c.device.Properties
	return diskcache.KeyOf(fmt.Append(nil, d.VendorID, d.DeviceID, d.DriverVersion, d.PipelineCacheUUID, c.device.SizedStages, p.state),
		device.BytesOf(p.modules[0]), device.BytesOf(p.modules[1]))
}

// viaDisk makes a pipeline from what the driver said of it in an earlier run. Each
// has a VkPipelineCache of its own, so that a run reads only what it needs, and
// runs do not undo each other's work.
func (c *Compiler) viaDisk(p *description, key diskcache.Key) (vk.Pipeline, error) {
	d, earlier := c.device, c.disk.Get(key)
	// With no cache the handle is null, and the pipeline is made without one.
	cache, _ := device.Create(d, d.CreatePipelineCache, vk.PipelineCacheCreateInfo{
		InitialDataSize: uintptr(len(earlier)), PInitialData: unsafe.Pointer(unsafe.SliceData(earlier)),
	}.Tagged())
	defer d.DestroyPipelineCache(d.Handle, cache, nil)

	create := c.createCompute
	if p.graphics {
		create = c.createGraphics
	}
	pipeline, err := create(p, cache)
	if err != nil {
		return 0, err
	}
	c.lock.Lock()
	c.owned[pipeline] = true
	c.lock.Unlock()

	var size uintptr
	if cache != 0 && c.disk != nil && d.GetPipelineCacheData(d.Handle, cache, &size, nil) == nil && size > uintptr(len(earlier)) {
		data := make([]byte, size)
		if d.GetPipelineCacheData(d.Handle, cache, &size, unsafe.Pointer(&data[0])) == nil {
			c.disk.Put(key, data[:size])
		}
	}
	return pipeline, nil
}
