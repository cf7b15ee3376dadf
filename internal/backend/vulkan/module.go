package vulkan

import (
	"cmp"
	"context"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/sched"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/stop"
)

// ParamData is the parameter, of two words, in which RunModule passes the data's device address.
const ParamData = (abi.ParamHeaderWords + 3) &^ 3

// RunModule runs a row of workgroups of a module that is no guest's program,
// and so works on data of its own instead of guest memory.
func (b *Backend) RunModule(ctx context.Context, spirv []uint32, data []byte, groups uint32) error {
	if err := b.enter(ctx); err != nil {
		return err
	}
	return b.runModule(spirv, data, groups)
}

func (q queue) runModule(spirv []uint32, data []byte, groups uint32) error {
	pipeline := q.pipelines.Start("a module of its own", func() (vk.Pipeline, error) { return q.pipelines.Compute(spirv, true) })
	if _, err := pipeline.Result(); err != nil {
		return err
	}
	defer q.sched.Free(func() { q.pipelines.Release(pipeline) })
	buffer, err := q.device.DeviceBuffer(uint64(len(data))+abi.MappingAlignment, device.Addressable)
	if err != nil {
		return err
	}
	defer q.sched.Free(func() { q.device.Destroy(buffer) })

	at := sched.Slice{Buffer: buffer}
	params := []uint32{ParamData: at.Address()[0], at.Address()[1]}
	if err := cmp.Or(q.sched.UploadAlone(at, data), q.sched.Reserve(sched.Needs{Parameters: q.sched.ParameterBytes(params)})); err != nil {
		return err
	}
	q.sched.Barrier()
	q.sched.Dispatch(&sched.Program{Pipeline: pipeline}, params, sched.Grid{Groups: [3]uint32{groups, 1, 1}}, &stop.Place{})
	results, err := q.sched.Download(at, uint64(len(data)), backend.ForCaller)
	copy(data, results)
	return err
}
