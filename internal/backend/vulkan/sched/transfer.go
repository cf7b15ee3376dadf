package sched

import (
	"cmp"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
)

// Copies pass through staging buffers of one size. A batch is submitted once it
// has taken its share, and the host waits if too many are in flight.
const (
	StagingBytes   = 4 << 20
	stagingInBatch = 4
	maxStaging     = 16
)

type stagingPool struct {
	free []*device.Buffer
	lent int
}

func (p *stagingPool) take(d *device.Device, returned []*device.Buffer) {
	p.free, p.lent = append(p.free, returned...), p.lent-len(returned)
	for len(p.free) > maxStaging {
		d.Destroy(p.free[0])
		p.free = p.free[1:]
	}
}

func (p *stagingPool) destroy(d *device.Device) {
	for _, b := range p.free {
		d.Destroy(b)
	}
}

// stage reserves a batch, and takes up to size bytes of staging memory that last
// until it is done.
func (s *Scheduler) stage(size uint64) (at Slice, bytes []byte, err error) {
	if b := s.recording; b != nil && len(b.staging) == stagingInBatch && b.staged == StagingBytes {
		err = s.Flush()
	}
	for err == nil && s.staging.lent >= maxStaging && len(s.inFlight) > 0 {
		err = s.waitFor(1, backend.ForResources)
	}
	if err = cmp.Or(err, s.Reserve(Needs{})); err != nil {
		return at, nil, err
	}
	b, pool := s.recording, &s.staging
	if len(b.staging) == 0 || b.staged == StagingBytes {
		if len(pool.free) == 0 {
			made, err := s.device.HostBuffer(StagingBytes)
			if err != nil {
				return at, nil, s.Fail(err)
			}
			pool.free = append(pool.free, made)
		}
		last := len(pool.free) - 1
		b.staging, b.staged, pool.free, pool.lent = append(b.staging, pool.free[last]), 0, pool.free[:last], pool.lent+1
	}
	at = Slice{b.staging[len(b.staging)-1], b.staged}
	end := min(at.Offset+size, StagingBytes)
	b.staged = device.AlignUp(end, 16)
	return at, at.Buffer.Bytes[at.Offset:end], nil
}

// BeginTransfer keeps the commands up to the next dispatch or draw out of DeviceTime.
func (s *Scheduler) BeginTransfer() { s.recording.timer.stop(s.device, s.Commands()) }

// Copy records a copy, which the caller has ordered.
func (s *Scheduler) Copy(to *device.Buffer, toOffset uint64, from *device.Buffer, fromOffset, size uint64) {
	s.BeginTransfer()
	for done := uint64(0); done < size; done += device.MaxView {
		source, sourceOffset := from.At(fromOffset + done)
		target, targetOffset := to.At(toOffset + done)
		s.order.region = vk.BufferCopy{SrcOffset: sourceOffset, DstOffset: targetOffset, Size: min(size-done, device.MaxView)}
		s.device.CmdCopyBuffer(s.Commands(), source, target, 1, &s.order.region)
	}
}

// Fill records a fill of aligned dwords, which the caller has ordered.
func (s *Scheduler) Fill(to Slice, size uint64, word uint32) {
	s.BeginTransfer()
	for done := uint64(0); done < size; done += device.MaxView {
		target, offset := to.Buffer.At(to.Offset + done)
		s.device.CmdFillBuffer(s.Commands(), target, offset, min(size-done, device.MaxView), word)
	}
}

// Upload copies bytes to the device. It calls order before each piece, with its
// offset and size.
func (s *Scheduler) Upload(to Slice, bytes []byte, order func(offset, size uint64)) error {
	s.Counters.Uploaded += uint64(len(bytes))
	if s.Idle() && s.device.Unified && to.Buffer.Bytes != nil {
		copy(to.Buffer.Bytes[to.Offset:], bytes)
		return nil
	}
	for done := uint64(0); done < uint64(len(bytes)); {
		from, staged, err := s.stage(uint64(len(bytes)) - done)
		if err != nil {
			return err
		}
		size := uint64(copy(staged, bytes[done:]))
		order(done, size)
		s.Copy(to.Buffer, to.Offset+done, from.Buffer, from.Offset, size)
		done += size
	}
	return nil
}

// UploadAlone is Upload between barriers.
func (s *Scheduler) UploadAlone(to Slice, bytes []byte) error {
	return s.Upload(to, bytes, func(_, _ uint64) { s.Barrier() })
}

// Readback copies bytes to the host, where arrive gets each piece once its batch
// is done. It calls order as Upload does.
func (s *Scheduler) Readback(from Slice, size uint64, order func(offset, size uint64), arrive func(offset uint64, bytes []byte, sound bool)) error {
	s.Counters.ReadBack += size
	for done := uint64(0); done < size; {
		to, staged, err := s.stage(size - done)
		if err != nil {
			return err
		}
		offset := done
		order(offset, uint64(len(staged)))
		s.Copy(to.Buffer, to.Offset, from.Buffer, from.Offset+offset, uint64(len(staged)))
		s.OnDone(func(sound bool) { arrive(offset, staged, sound) })
		done += uint64(len(staged))
	}
	return nil
}

// Download waits for all work, and returns what it leaves in a part of a buffer.
func (s *Scheduler) Download(from Slice, size uint64, why backend.Cause) ([]byte, error) {
	bytes := make([]byte, size)
	err := s.Readback(from, size, func(_, _ uint64) { s.Barrier() }, func(offset uint64, piece []byte, _ bool) { copy(bytes[offset:], piece) })
	if err != nil {
		return nil, err
	}
	return bytes, s.Wait(why)
}
