package vulkan

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/stop"
)

// pipeline is a module that the driver has compiled.
type pipeline struct {
	handle    vk.Pipeline
	ldsBuffer uint32 // bytes for each workgroup
	loops     bool
	// stop makes the error for a stop record that this module filled.
	stop func(site uint32, value uint64, origin stop.Place) error
	warm bool // it has been dispatched
}

// compile makes a pipeline, which the queue owns.
func (q *queue) compile(spirv []uint32) (*pipeline, error) {
	handle, err := q.computePipeline(spirv, q.fullSubgroups)
	if err != nil {
		return nil, err
	}
	return &pipeline{handle: handle}, nil
}

func (q *queue) computePipeline(spirv []uint32, fullSubgroups bool) (vk.Pipeline, error) {
	stage, err := q.shaderStage(vk.ShaderStageComputeBit, spirv)
	if err != nil {
		return 0, err
	}
	defer q.DestroyShaderModule(q.handle, stage.Module, nil)
	if fullSubgroups {
		stage.Flags |= vk.PipelineShaderStageCreateRequireFullSubgroupsBit
	}
	info := vk.ComputePipelineCreateInfo{Stage: *stage, Layout: q.bindings.layout}.Tagged()
	return q.cachedPipeline(func(cache vk.PipelineCache, made *vk.Pipeline) error {
		return q.CreateComputePipelines(q.handle, cache, 1, info, nil, made)
	}, fullSubgroups, spirv)
}

// shaderStage makes a shader module, which the caller destroys.
func (d *device) shaderStage(kind vk.ShaderStageFlags, spirv []uint32) (*vk.PipelineShaderStageCreateInfo, error) {
	module, err := create(d, d.CreateShaderModule, vk.ShaderModuleCreateInfo{CodeSize: uintptr(4 * len(spirv)), PCode: &spirv[0]}.Tagged())
	stage := vk.PipelineShaderStageCreateInfo{Stage: kind, Module: module, PName: vk.CString("main")}.Tagged()
	if d.sizedStages&kind != 0 {
		vk.Link(&stage.PNext, vk.PipelineShaderStageRequiredSubgroupSizeCreateInfo{RequiredSubgroupSize: d.host.Subgroup}.Tagged())
	}
	return stage, err
}

var unsafeInFileName = regexp.MustCompile(`\W`)

// dump writes a module to the directory that WAVELIFT_DUMP_SPIRV names, if any.
func dump(program string, spirv []uint32) error {
	directory := os.Getenv("WAVELIFT_DUMP_SPIRV")
	if directory == "" {
		return nil
	}
	code := bytesOf(spirv)
	name := fmt.Sprintf("%.64s-%.6x.spv", unsafeInFileName.ReplaceAllString(program, "_"), sha256.Sum256(code))
	err := os.MkdirAll(directory, 0o777)
	if err == nil {
		err = os.WriteFile(filepath.Join(directory, name), code, 0o666)
	}
	if err != nil {
		return fmt.Errorf("WAVELIFT_DUMP_SPIRV: %w", err)
	}
	return nil
}
