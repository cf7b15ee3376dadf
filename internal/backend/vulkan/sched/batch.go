package sched

import (
	"errors"

	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
)

// batch is one submission to the device, and what lives as long.
type batch struct {
	pool vk.CommandPool
	// The first of buffers is the prologue, which is recorded last, when the batch's
	// parameters are known. The last that is in use is commands.
	buffers   []vk.CommandBuffer
	inUse     int
	commands  vk.CommandBuffer
	deferred  []deferredDispatch
	condition *vk.ConditionalRenderingBeginInfoEXT // while commands is predicated

	fence   vk.Fence
	signals vk.Semaphore // beside that, if it is not null
	timer   timer

	// These are gathered on the host, and the prologue copies them to the device.
	parameters, inputs         *device.Buffer
	parametersUsed, inputsUsed uint32

	stopRecord *device.Buffer
	ownRecords *device.Buffer // made when they are first needed
	staging    []*device.Buffer
	staged     uint64 // bytes of the last of those

	firstLaunch   uint64 // the number of that with serial 0
	firstUnproven uint64 // of the first that may stop, or Never
	inherits      bool   // it starts with the stop record of the batch before
	skips         bool   // its next commands are predicated on that record

	launches  []launch // by serial
	looked    int      // how many there were at the last Feed
	work      uint64   // see BatchWork
	queries   uint32   // occlusion queries, with those of gathered draws
	callbacks []callback
	garbage   []func()
}

type callback struct {
	call  func(sound bool)
	sound bool
}

var beginOnce = vk.CommandBufferBeginInfo{Flags: vk.CommandBufferUsageOneTimeSubmitBit}.Tagged()

func (b *batch) create(d *device.Device, timed bool) (err error) {
	if b.pool, err = device.Create(d, d.CreateCommandPool, vk.CommandPoolCreateInfo{QueueFamilyIndex: d.Family}.Tagged()); err != nil {
		return err
	}
	if b.fence, err = device.Create(d, d.CreateFence, vk.FenceCreateInfo{}.Tagged()); err != nil {
		return err
	}
	if b.parameters, err = d.HostBuffer(ParameterRingBytes); err != nil {
		return err
	}
	if b.stopRecord, err = d.HostBuffer(2 * stopRecordBytes); err != nil || !timed {
		return err
	}
	return b.timer.create(d)
}

func (b *batch) prologue() vk.CommandBuffer { return b.buffers[0] }

// nextBuffer returns the command buffer after those in use.
func (b *batch) nextBuffer(d *device.Device) (next vk.CommandBuffer, err error) {
	if b.inUse == len(b.buffers) {
		if err := d.AllocateCommandBuffers(d.Handle, vk.CommandBufferAllocateInfo{CommandPool: b.pool, CommandBufferCount: 1}.Tagged(), &next); err != nil {
			return 0, err
		}
		b.buffers = append(b.buffers, next)
	}
	next = b.buffers[b.inUse]
	b.inUse++
	return next, d.BeginCommandBuffer(next, beginOnce)
}

// beginCommands has the batch go on in a new command buffer.
func (s *Scheduler) beginCommands() error {
	next, err := s.recording.nextBuffer(s.device)
	if err != nil {
		return s.Fail(err)
	}
	s.recording.commands, s.order.bound = next, 0
	s.bindImages()
	return nil
}

// addInputs makes what only draws in compute need.
func (b *batch) addInputs(d *device.Device, shared *sharedBuffers) (err error) {
	if shared.inputs == nil {
		if shared.inputs, err = d.DeviceBuffer(InputBytes+overread, device.Addressable|vk.BufferUsageIndirectBufferBit); err != nil {
			return err
		}
	}
	b.inputs, err = d.HostBuffer(InputBytes)
	return err
}

func (b *batch) destroy(d *device.Device) {
	d.DestroyCommandPool(d.Handle, b.pool, nil)
	d.DestroyFence(d.Handle, b.fence, nil)
	d.DestroyQueryPool(d.Handle, b.timer.pool, nil)
	for _, buffer := range []*device.Buffer{b.parameters, b.inputs, b.stopRecord, b.ownRecords} {
		d.Destroy(buffer)
	}
}

func (b *batch) hasRoom(n Needs) bool {
	return b.parametersUsed+n.Parameters <= ParameterRingBytes && b.inputsUsed+n.Inputs <= InputBytes && !b.timer.full() && b.queries < maxQueries-1
}

func (s *Scheduler) submit() error {
	d, b, shared := s.device, s.recording, &s.shared
	s.EndPass()
	if err := s.sumSamples(0, 0); err != nil {
		return err
	}
	b.timer.stop(d, b.commands)
	prologue := b.prologue()
	b.timer.reset(d, prologue)
	if b.queries > 0 {
		d.CmdResetQueryPool(prologue, shared.queries, 0, b.queries)
	}
	copyAhead := func(to, from *device.Buffer, size uint32) {
		if size > 0 {
			d.CmdCopyBuffer(prologue, from.Handle, to.Handle, 1, &vk.BufferCopy{Size: uint64(size)})
		}
	}
	copyAhead(shared.inputs, b.inputs, b.inputsUsed)
	copyAhead(shared.parameters, b.parameters, b.parametersUsed)
	if len(b.launches) > 0 && s.passOver != nil {
		s.Barrier()
		if err := s.copyOwnRecords(b); err != nil {
			return err
		}
	} else if len(b.launches) > 0 {
		s.Barrier()
		for i, control := range shared.controls {
			if !b.inherits {
				d.CmdFillBuffer(prologue, control.Handle, 0, stopRecordBytes, 0)
			}
			s.Copy(b.stopRecord, uint64(i*stopRecordBytes), control, 0, stopRecordBytes)
		}
	}
	// This also keeps the next prologue from the buffers that all batches share.
	s.record(&finalBarrier)
	if err := errors.Join(d.EndCommandBuffer(prologue), s.finishDeferred(), d.EndCommandBuffer(b.commands)); err != nil {
		return err
	}
	info := vk.SubmitInfo{CommandBufferCount: uint32(b.inUse), PCommandBuffers: &b.buffers[0]}.Tagged()
	if b.signals != 0 {
		info.SignalSemaphoreCount, info.PSignalSemaphores, b.signals = 1, new(b.signals), 0
	}
	return d.QueueSubmit(d.Queue, 1, info, b.fence)
}

// retire takes the results of a finished batch, and empties it.
func (s *Scheduler) retire(b *batch) error {
	d := s.device
	s.takeStop(b)
	for _, c := range b.callbacks {
		c.call(c.sound)
	}
	s.release(b)
	clear(b.launches)
	clear(b.callbacks)
	b.launches, b.callbacks = b.launches[:0], b.callbacks[:0]
	b.inUse, b.parametersUsed, b.inputsUsed, b.looked, b.queries, b.work = 0, 0, 0, 0, 0, 0
	elapsed, err := b.timer.collect(d)
	s.elapsed += elapsed
	return errors.Join(err, d.ResetFences(d.Handle, 1, &b.fence), d.ResetCommandPool(d.Handle, b.pool, 0))
}

// release gives up what a batch has kept alive.
func (s *Scheduler) release(b *batch) {
	for _, destroy := range b.garbage {
		destroy()
	}
	s.staging.take(s.device, b.staging)
	b.garbage, b.staging = nil, b.staging[:0]
}
