package sched

import (
	"slices"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/memory"
)

type barrier struct {
	to     vk.PipelineStageFlags
	memory *vk.MemoryBarrier
}

const (
	allStages = vk.PipelineStageAllCommandsBit
	allUses   = vk.AccessMemoryWriteBit | vk.AccessMemoryReadBit
)

var (
	fullBarrier  = barrier{allStages, vk.MemoryBarrier{SrcAccessMask: vk.AccessMemoryWriteBit, DstAccessMask: allUses}.Tagged()}
	finalBarrier = barrier{allStages | vk.PipelineStageHostBit,
		vk.MemoryBarrier{SrcAccessMask: vk.AccessMemoryWriteBit, DstAccessMask: allUses | vk.AccessHostReadBit | vk.AccessHostWriteBit}.Tagged()}
)

func (s *Scheduler) record(b *barrier) {
	s.Counters.Barriers++
	s.stops.running = false
	s.device.CmdPipelineBarrier(s.Commands(), allStages, b.to, 0, 1, b.memory, 0, nil, 0, nil)
}

// maxOrdered bounds the ranges that are remembered between two barriers.
const maxOrdered = 64

// order is what the commands since the last barrier touch. Those that keep to
// different guest bytes need none between them, and may overlap on the device.
type order struct {
	reads, writes memory.Set
	opaque        bool // one of them touches something else, or may touch anything

	bound  vk.Pipeline // for compute
	offset uint32      // an argument, which would otherwise be allocated
	region vk.BufferCopy
}

// reset starts a batch, whose first command must follow the prologue.
func (o *order) reset() { o.opaque = true }

// Barrier comes before a command that must follow all so far, and precede all later ones.
func (s *Scheduler) Barrier() {
	s.EndPass()
	s.BarrierAheadOfPass()
}

// BarrierAheadOfPass is Barrier for a command that the gathered draws may follow.
func (s *Scheduler) BarrierAheadOfPass() {
	s.record(&fullBarrier)
	s.order.opaque = true
}

// Order comes before a command that touches only some guest bytes. The gathered
// draws will follow it, unless the caller has ended the pass.
func (s *Scheduler) Order(reads, writes []memory.Range) {
	o := &s.order
	if o.opaque || len(o.reads)+len(o.writes) > maxOrdered || slices.ContainsFunc(reads, o.writes.Overlaps) ||
		slices.ContainsFunc(writes, o.writes.Overlaps) || slices.ContainsFunc(writes, o.reads.Overlaps) {
		s.record(&fullBarrier)
		o.reads, o.writes, o.opaque = o.reads[:0], o.writes[:0], false
	}
	s.Join(reads, writes)
}

// Join is Order for a further part of the last command.
func (s *Scheduler) Join(reads, writes []memory.Range) {
	o := &s.order
	if o.opaque { // a batch has begun
		s.Order(reads, writes)
		return
	}
	for _, r := range reads {
		o.reads.Add(r)
	}
	for _, r := range writes {
		o.writes.Add(r)
	}
}

// LayOut records what must come before an image's first use. It stays in the general layout.
func (s *Scheduler) LayOut(image vk.Image, all vk.ImageSubresourceRange) {
	d := s.device
	d.CmdPipelineBarrier(s.Commands(), allStages, allStages, 0, 0, nil, 0, nil, 1, vk.ImageMemoryBarrier{
		DstAccessMask: allUses, NewLayout: vk.ImageLayoutGeneral, Image: image, SubresourceRange: all,
		SrcQueueFamilyIndex: d.Family, DstQueueFamilyIndex: d.Family,
	}.Tagged())
}
