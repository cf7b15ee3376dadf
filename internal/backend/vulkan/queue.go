package vulkan

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/diskcache"
	"github.com/wavelift/wavelift/internal/stop"
)

// pollInterval is how soon a wait notices that its context has ended.
const pollInterval = 20 * time.Millisecond

// errLoopCut is the stop of a batch that set abi.StopLoopCut.
var errLoopCut = errors.New("the Vulkan device ended a loop early")

// batchState is where the queue's one batch is in its round.
type batchState uint8

const (
	idle batchState = iota
	recording
	submitted // between calls, only after a wait was cancelled
)

// queue records dispatches and copies into a batch, in which each sees all that
// came before it. The batch is submitted when something waits for it.
//
// Its methods return the device's errors and the context's. The guest's are
// left in stopped.
type queue struct {
	*device
	bindings  bindings
	pipelines []vk.Pipeline
	disk      *diskcache.Cache // of pipelines
	timer     timer
	counter   counter
	arena     arena
	pass      pass

	target vk.Queue
	pool   vk.CommandPool
	// The prologue is recorded last, when the batch's parameters are known.
	commands struct{ prologue, batch vk.CommandBuffer }
	fence    vk.Fence

	parameters *buffer // the host's side of the ring
	staging    *buffer
	stopRecord *buffer // the host's copy

	state       batchState
	last        step
	bound       *pipeline
	ringUsed    uint64
	stagingUsed uint64
	launches    []launch // by serial

	// Arguments of frequent commands, which would otherwise be allocated.
	ringOffset uint32
	region     vk.BufferCopy

	failed  error // nothing works after this
	stopped error // the first stop that nobody has been told of
}

// launch is what explains a dispatch's stop.
type launch struct {
	pipeline *pipeline
	origin   stop.Place
}

func openQueue(a *adapter) (*queue, error) {
	d, err := openDevice(a)
	if err != nil {
		return nil, err
	}
	q := &queue{device: d, disk: diskcache.Open("pipelines", pipelineCacheBytes)}
	if err := q.create(); err != nil {
		q.close()
		return nil, err
	}
	return q, nil
}

func (q *queue) create() (err error) {
	q.GetDeviceQueue(q.handle, q.family, 0, &q.target)
	if q.pool, err = create(q.device, q.CreateCommandPool, vk.CommandPoolCreateInfo{QueueFamilyIndex: q.family}.Tagged()); err != nil {
		return err
	}
	err = q.AllocateCommandBuffers(q.handle, vk.CommandBufferAllocateInfo{CommandPool: q.pool, CommandBufferCount: 2}.Tagged(), &q.commands.prologue)
	if err != nil {
		return err
	}
	if q.fence, err = create(q.device, q.CreateFence, vk.FenceCreateInfo{}.Tagged()); err != nil {
		return err
	}
	if q.parameters, err = q.hostBuffer(ringBytes); err != nil {
		return err
	}
	if q.staging, err = q.hostBuffer(stagingBytes); err != nil {
		return err
	}
	if q.stopRecord, err = q.hostBuffer(stopRecordBytes); err != nil {
		return err
	}
	if err := q.timer.create(q.device); err != nil {
		return err
	}
	return q.bindings.create(q.device)
}

// abandon drops the work that has not been submitted, and outwaits the rest.
// Then any buffer may be destroyed.
func (q *queue) abandon() {
	_ = q.DeviceWaitIdle(q.handle) // a lost device is idle
	q.DestroyCommandPool(q.handle, q.pool, nil)
	q.pool, q.failed = 0, errClosed
}

// close closes the device too.
func (q *queue) close() {
	q.abandon()
	for _, p := range q.pipelines {
		q.DestroyPipeline(q.handle, p, nil)
	}
	q.bindings.destroy(q.device)
	q.timer.destroy()
	q.counter.destroy()
	q.arena.destroy(q.device)
	q.destroy(q.stopRecord)
	q.destroy(q.staging)
	q.destroy(q.parameters)
	q.DestroyFence(q.handle, q.fence, nil)
	lifecycle.Lock()
	defer lifecycle.Unlock()
	q.DestroyDevice(q.handle, nil)
}

var beginOnce = vk.CommandBufferBeginInfo{Flags: vk.CommandBufferUsageOneTimeSubmitBit}.Tagged()

// record makes the batch ready for commands. If the caller found no room in
// it, that is a new batch.
func (q *queue) record(ctx context.Context, full bool) error {
	if full || q.state == submitted || q.failed != nil {
		if err := q.wait(ctx); err != nil {
			return err
		}
	}
	if q.state == recording {
		return nil
	}
	q.state = recording
	return q.fail(q.BeginCommandBuffer(q.commands.batch, beginOnce))
}

// wait returns when all work is done.
func (q *queue) wait(ctx context.Context) error {
	if q.failed != nil || q.state == idle {
		return q.failed
	}
	if q.state == recording {
		if err := q.submit(); err != nil {
			return q.fail(err)
		}
		q.state = submitted
	}
	for {
		err := q.WaitForFences(q.handle, 1, &q.fence, vk.True, uint64(pollInterval))
		if err == nil {
			return q.fail(q.retire())
		}
		if !errors.Is(err, vk.Timeout) {
			return q.fail(err)
		}
		if err := ctx.Err(); err != nil {
			return fmt.Errorf("gave up waiting for %s: %w", q.name(), err)
		}
	}
}

func (q *queue) submit() error {
	prologue, batch := q.commands.prologue, q.commands.batch
	control := q.bindings.control
	q.endPass()
	q.timer.stop(batch)
	if err := q.BeginCommandBuffer(prologue, beginOnce); err != nil {
		return err
	}
	if len(q.launches) > 0 {
		q.timer.reset(prologue)
		q.counter.reset(prologue)
		if a := &q.arena; a.inputsUsed > 0 {
			q.CmdCopyBuffer(prologue, a.gathered.handle, a.inputs.handle, 1, &vk.BufferCopy{Size: uint64(a.inputsUsed)})
		}
		q.CmdFillBuffer(prologue, control.handle, 0, stopRecordBytes, 0)
		q.CmdCopyBuffer(prologue, q.parameters.handle, q.bindings.ring.handle, 1, &vk.BufferCopy{Size: q.ringUsed})
		q.copy(q.stopRecord, 0, control, 0, stopRecordBytes)
	}
	q.barrier(&finalBarrier)
	if err := errors.Join(q.EndCommandBuffer(prologue), q.EndCommandBuffer(batch)); err != nil {
		return err
	}
	return q.QueueSubmit(q.target, 1, vk.SubmitInfo{CommandBufferCount: 2, PCommandBuffers: &q.commands.prologue}.Tagged(), q.fence)
}

// retire takes the results of a finished batch, and empties it.
func (q *queue) retire() error {
	if len(q.launches) > 0 {
		q.readStopRecord()
	}
	q.state, q.last, q.bound = idle, unknownStep, nil
	q.ringUsed, q.stagingUsed, q.launches = 0, 0, q.launches[:0]
	q.arena.inputsUsed, q.arena.recordsUsed = 0, 0
	return errors.Join(q.timer.collect(), q.counter.collect(), q.ResetFences(q.handle, 1, &q.fence), q.ResetCommandPool(q.handle, q.pool, 0))
}

func (q *queue) readStopRecord() {
	var record [abi.SpanTable]uint32
	copy(bytesOf(record[:]), q.stopRecord.bytes)
	site, serial := record[abi.StopSite], record[abi.StopSerial]
	switch {
	case record[abi.StopLoopCut] != 0:
		q.stopped = errLoopCut
	case site == 0 || q.stopped != nil:
	case serial >= uint32(len(q.launches)):
		q.stopped = fmt.Errorf("%s reported a stop in dispatch %d of a batch of %d", q.name(), serial, len(q.launches))
	default:
		l := q.launches[serial]
		q.stopped = l.pipeline.stop(site, uint64(record[abi.StopValue])|uint64(record[abi.StopValue+1])<<32, l.origin)
	}
}

// fail makes an error of the device, if there is one, its last word.
func (q *queue) fail(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, vk.ErrorDeviceLost):
		q.failed = fmt.Errorf("the Vulkan device %s was lost, with the results that it held: %w", q.name(), err)
	default:
		q.failed = fmt.Errorf("the Vulkan device %s failed: %w", q.name(), err)
	}
	return q.failed
}
