// Package pipelines turns modules and a draw's fixed functions into the driver's
// pipelines.
package pipelines

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/diskcache"
)

const diskBytes = 256 << 20

// Compiler makes pipelines, and owns them until they are freed. Workers may call
// Compute and Graphics; the rest is for the back end's own goroutine.
type Compiler struct {
	Layout Layout

	device *device.Device
	disk   *diskcache.Cache
	own    map[any]vk.Pipeline // of modules that are no guest's program

	lock      sync.Mutex
	owned     map[vk.Pipeline]bool
	preloader *preloader // nil without Preload

	workers   chan struct{} // has an element for each that is busy
	building  sync.WaitGroup
	started   atomic.Int32 // futures that are not done
	abandoned atomic.Bool
}

// NewCompiler makes the layout.
func NewCompiler(d *device.Device) (*Compiler, error) {
	c := &Compiler{device: d, disk: diskcache.Open("pipelines", diskBytes), owned: map[vk.Pipeline]bool{}, own: map[any]vk.Pipeline{},
		workers: make(chan struct{}, runtime.GOMAXPROCS(0))}
	if err := c.Layout.create(d); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Count is how many pipelines it owns, once the workers are done.
func (c *Compiler) Count() int {
	c.building.Wait()
	return len(c.owned)
}

// Free destroys a pipeline that no work uses. It may be null.
func (c *Compiler) Free(p vk.Pipeline) {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.device.DestroyPipeline(c.device.Handle, p, nil)
	delete(c.owned, p)
}

// Close waits for the workers, and frees everything. The device must be idle.
func (c *Compiler) Close() {
	c.building.Wait()
	for p := range c.owned {
		c.Free(p)
	}
	c.Layout.destroy(c.device)
}

// Compute makes a pipeline. A guest's program needs full subgroups.
func (c *Compiler) Compute(spirv []uint32, fullSubgroups bool) (vk.Pipeline, error) {
	return c.make(describe(state{fullSubgroups: fullSubgroups && c.device.FullSubgroups}, Shaders{spirv}))
}

func (c *Compiler) createCompute(p *description, cache vk.PipelineCache) (pipeline vk.Pipeline, err error) {
	d := c.device
	shader, err := c.shaderStage(vk.ShaderStageComputeBit, p.modules[FirstShader])
	if err != nil {
		return 0, err
	}
	defer d.DestroyShaderModule(d.Handle, shader.Module, nil)
	if p.fullSubgroups {
		shader.Flags |= vk.PipelineShaderStageCreateRequireFullSubgroupsBit
	}
	err = d.CreateComputePipelines(d.Handle, cache, 1, vk.ComputePipelineCreateInfo{Stage: *shader, Layout: c.Layout.Handle}.Tagged(), nil, &pipeline)
	return pipeline, err
}

// Once returns the pipeline for a key, which build makes the first time.
func (c *Compiler) Once(key any, build func() (vk.Pipeline, error)) (p vk.Pipeline, err error) {
	p = c.own[key]
	if p == 0 {
		if p, err = build(); err == nil {
			c.own[key] = p
		}
	}
	return p, err
}

// Kernel is Once for a compute shader of ours.
func (c *Compiler) Kernel(name string, key any, write func() ([]uint32, error)) (vk.Pipeline, error) {
	return c.Once(key, func() (vk.Pipeline, error) {
		spirv, err := OwnModule(name, write)
		if err != nil {
			return 0, err
		}
		return c.Compute(spirv, false)
	})
}

// BuiltinKernel is Kernel for a stage.Kernel of a built-in that takes no constants.
func (c *Compiler) BuiltinKernel(r *builtin.Function) (vk.Pipeline, error) {
	return c.Kernel(r.Name, r, func() ([]uint32, error) { return stage.Kernel(r) })
}

// shaderStage makes a shader module, which the caller destroys.
func (c *Compiler) shaderStage(kind vk.ShaderStageFlags, spirv []uint32) (*vk.PipelineShaderStageCreateInfo, error) {
	d := c.device
	module, err := device.Create(d, d.CreateShaderModule, vk.ShaderModuleCreateInfo{CodeSize: uintptr(4 * len(spirv)), PCode: &spirv[0]}.Tagged())
	shader := vk.PipelineShaderStageCreateInfo{Stage: kind, Module: module, PName: vk.CString("main")}.Tagged()
	if d.SizedStages&kind != 0 {
		vk.Link(&shader.PNext, vk.PipelineShaderStageRequiredSubgroupSizeCreateInfo{RequiredSubgroupSize: d.Host.Subgroup}.Tagged())
	}
	return shader, err
}

// HasCompiled reports whether an earlier run has given the driver a guest's compute
// program. A driver that has a cache of its own leaves an entry with a header alone.
func (c *Compiler) HasCompiled(spirv []uint32) bool {
	return c.disk.Get(c.keyOf(describe(state{fullSubgroups: c.device.FullSubgroups}, Shaders{spirv}))) != nil
}
