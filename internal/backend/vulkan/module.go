package vulkan

import (
	"context"
	"errors"

	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
)

// ParamData is the parameter, of two words, in which RunModule passes the data's device address.
const ParamData = abi.ParamHeaderWords

// RunModule runs a row of workgroups of a module that is no guest's program,
// and so works on data of its own instead of guest memory.
func (b *Backend) RunModule(ctx context.Context, spirv []uint32, data []byte, groups uint32) error {
	return b.queue.runModule(ctx, spirv, data, groups)
}

func (q *queue) runModule(ctx context.Context, spirv []uint32, data []byte, groups uint32) error {
	var space memory.Space
	if _, err := space.Map(0, data); err != nil {
		return err
	}
	p, err := q.compile(spirv)
	if err != nil {
		return err
	}
	m := newMirror(q, &space)
	defer m.heap.destroy()
	if err := m.remap(ctx); err != nil {
		return err
	}
	address := m.spans[0].Device
	params := []uint32{ParamData: uint32(address), uint32(address >> 32)}
	if err := errors.Join(m.push(ctx), q.makeRoom(ctx, params)); err != nil {
		return err
	}
	q.dispatch(p, params, [3]uint32{groups, 1, 1}, &stop.Place{})
	m.written(memory.All)
	return m.pull(ctx, memory.All)
}
