package pipelines

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/diskcache"
)

// Shaders are a pipeline's modules. It needs only the first.
type Shaders [3][]uint32

// The places in Shaders.
const (
	FirstShader = iota // a compute, vertex or mesh shader
	GeometryShader
	FragmentShader
)

// description is all that a pipeline is made from.
type description struct {
	state
	modules Shaders
}

// state has no pointers, so its bytes can go to disk.
type state struct {
	words         [len(Shaders{})]int // in each module
	graphics      bool
	fullSubgroups bool
	assembly      Assembly
	fixed         FixedState
	formats       AttachmentFormats
}

func describe(s state, modules Shaders) *description {
	for i, module := range modules {
		s.words[i] = len(module)
	}
	return &description{s, modules}
}

func (p *description) marshal() []byte {
	return slices.Concat(device.BytesOf([]state{p.state}), device.BytesOf(slices.Concat(p.modules[:]...)))
}

// unmarshal may return nonsense for what another build wrote, which then has another key.
func unmarshal(data []byte) *description {
	var s [1]state
	var modules Shaders
	data = data[copy(device.BytesOf(s[:]), data):]
	for i, words := range s[0].words {
		modules[i] = make([]uint32, min(max(words, 0), len(data)/4))
		data = data[copy(device.BytesOf(modules[i]), data):]
	}
	return describe(s[0], modules)
}

func (c *Compiler) keyOf(p *description) diskcache.Key {
	d := &c.device.Properties
	return diskcache.KeyOf(fmt.Append(nil, d.VendorID, d.DeviceID, d.DriverVersion, d.PipelineCacheUUID, c.device.SizedStages, p.state),
		device.BytesOf(p.modules[FirstShader]), device.BytesOf(p.modules[GeometryShader]), device.BytesOf(p.modules[FragmentShader]))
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
