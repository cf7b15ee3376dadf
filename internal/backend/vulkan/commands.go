package vulkan

import (
	"context"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/stop"
)

// stagingBytes bounds the memory that copies pass through.
const stagingBytes = 16 << 20

// step is the kind of command that a batch ends with.
type step uint8

const (
	unknownStep step = iota
	dispatchStep
	copyStep         // further copies must not overlap these
	transferStep     // of a target's texels
	stageStep        // a draw's dispatch, which may overlap those of other draws
	orderedStageStep // one that may not
)

type barrier struct {
	from, to vk.PipelineStageFlags
	memory   *vk.MemoryBarrier
}

func newBarrier(from vk.PipelineStageFlags, writes vk.AccessFlags, to vk.PipelineStageFlags, uses vk.AccessFlags) barrier {
	return barrier{from, to, vk.MemoryBarrier{SrcAccessMask: writes, DstAccessMask: uses}.Tagged()}
}

const (
	shaderStage = vk.PipelineStageComputeShaderBit
	shaderUses  = vk.AccessShaderReadBit | vk.AccessShaderWriteBit
	allStages   = vk.PipelineStageAllCommandsBit
	allWrites   = vk.AccessMemoryWriteBit
	allUses     = allWrites | vk.AccessMemoryReadBit
)

var (
	dispatchBarrier = newBarrier(shaderStage, vk.AccessShaderWriteBit, shaderStage, shaderUses)
	fullBarrier     = newBarrier(allStages, allWrites, allStages, allUses)
	finalBarrier    = newBarrier(allStages, allWrites, allStages|vk.PipelineStageHostBit, allUses|vk.AccessHostReadBit|vk.AccessHostWriteBit)
)

func (q *queue) barrier(b *barrier) {
	q.CmdPipelineBarrier(q.commands.batch, b.from, b.to, 0, 1, b.memory, 0, nil, 0, nil)
}

// begin records what must come between the last step and the next.
func (q *queue) begin(next step) {
	if next < stageStep {
		q.endPass()
	}
	if next == copyStep || next == transferStep {
		q.timer.stop(q.commands.batch)
	}
	switch {
	case next == q.last && (next == copyStep || next == stageStep):
	case next == q.last && next == dispatchStep:
		q.barrier(&dispatchBarrier)
	default:
		q.barrier(&fullBarrier)
	}
	q.last = next
}

// slotBytes is how much of the ring a dispatch takes.
func (q *queue) slotBytes(params []uint32) uint64 {
	return alignUp(uint64(4*len(params)), q.properties.Limits.MinUniformBufferOffsetAlignment)
}

// makeRoom must come before each dispatch. It waits only if the batch is full.
func (q *queue) makeRoom(ctx context.Context, params []uint32) error {
	return q.record(ctx, q.ringUsed+q.slotBytes(params) > ringBytes || q.timer.full())
}

// enter puts the parameters of a module's launch in the ring, and returns their
// offset. It fills their serial.
func (q *queue) enter(p *pipeline, params []uint32, origin *stop.Place) (offset uint32) {
	params[abi.ParamSerial] = uint32(len(q.launches))
	q.launches = append(q.launches, launch{p, *origin})
	copy(q.parameters.bytes[q.ringUsed:], bytesOf(params))
	offset = uint32(q.ringUsed)
	q.ringUsed += q.slotBytes(params)
	return offset
}

// dispatch records a dispatch.
func (q *queue) dispatch(p *pipeline, params []uint32, groups [3]uint32, origin *stop.Place) {
	q.begin(dispatchStep)
	q.launch(p, params, groups, origin)
}

// launch records a dispatch whose step has begun.
func (q *queue) launch(p *pipeline, params []uint32, groups [3]uint32, origin *stop.Place) {
	batch := q.commands.batch
	q.ringOffset = q.enter(p, params, origin)
	if q.bound != p {
		q.CmdBindPipeline(batch, vk.PipelineBindPointCompute, p.handle)
		q.bound = p
	}
	q.CmdBindDescriptorSets(batch, vk.PipelineBindPointCompute, q.bindings.layout, 0, 1, &q.bindings.set, 1, &q.ringOffset)
	if !p.warm && q.properties.DeviceType == vk.PhysicalDeviceTypeCpu {
		// lavapipe compiles at the first dispatch, which is not device time.
		q.timer.stop(batch)
		q.CmdDispatch(batch, 0, 0, 0)
		q.barrier(&dispatchBarrier)
	}
	p.warm = true
	q.timer.start(batch)
	q.CmdDispatch(batch, groups[0], groups[1], groups[2])
}

func (q *queue) copy(to *buffer, toOffset uint64, from *buffer, fromOffset, size uint64) {
	q.begin(copyStep)
	q.region = vk.BufferCopy{SrcOffset: fromOffset, DstOffset: toOffset, Size: size}
	q.CmdCopyBuffer(q.commands.batch, from.handle, to.handle, 1, &q.region)
}

// transfer pairs bytes of the host with their place on the device.
type transfer struct {
	host   []byte
	buffer *buffer
	offset uint64
}

// stage takes as much of size bytes of the staging buffer as is left.
func (q *queue) stage(size int) (offset uint64, bytes []byte) {
	offset = q.stagingUsed
	end := min(offset+uint64(size), stagingBytes)
	q.stagingUsed = alignUp(end, 16)
	return offset, q.staging.bytes[offset:end]
}

// upload copies to places that do not overlap, after all work so far. It waits
// only if the staging buffer fills.
func (q *queue) upload(ctx context.Context, transfers []transfer) error {
	for _, t := range transfers {
		for len(t.host) > 0 {
			if q.stagingUsed == stagingBytes {
				if err := q.wait(ctx); err != nil {
					return err
				}
			}
			if q.state == idle && t.buffer.bytes != nil {
				copy(t.buffer.bytes[t.offset:], t.host)
				break
			}
			if err := q.record(ctx, false); err != nil {
				return err
			}
			offset, staged := q.stage(len(t.host))
			n := uint64(copy(staged, t.host))
			q.copy(t.buffer, t.offset, q.staging, offset, n)
			t.host, t.offset = t.host[n:], t.offset+n
		}
	}
	if q.last == copyStep {
		q.last = unknownStep
	}
	return nil
}

// download copies to the host what all work so far leaves.
func (q *queue) download(ctx context.Context, transfers []transfer) error {
	type arrival struct{ to, from []byte }
	var due []arrival
	receive := func() error {
		if err := q.wait(ctx); err != nil {
			return err
		}
		for _, a := range due {
			copy(a.to, a.from)
		}
		due = due[:0]
		return nil
	}
	for _, t := range transfers {
		if t.buffer.bytes != nil {
			due = append(due, arrival{t.host, t.buffer.bytes[t.offset:]})
			continue
		}
		for len(t.host) > 0 {
			if q.stagingUsed == stagingBytes {
				if err := receive(); err != nil {
					return err
				}
			}
			if err := q.record(ctx, false); err != nil {
				return err
			}
			offset, staged := q.stage(len(t.host))
			n := uint64(len(staged))
			q.copy(q.staging, offset, t.buffer, t.offset, n)
			due = append(due, arrival{t.host, staged})
			t.host, t.offset = t.host[n:], t.offset+n
		}
	}
	return receive()
}
