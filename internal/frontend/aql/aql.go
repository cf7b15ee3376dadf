// Package aql is the packet processor of HSA's queues, which ROCm uses in place of PM4.
// It turns kernel dispatches into work items, and hands the PM4 of vendor packets on.
//
// Barriers and completion signals are for whoever owns the ring. A program's threads change
// signals with atomics at any time, so only their own process can: see internal/host/drm.
package aql

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/frontend/codeobject"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// PacketBytes is the size of every packet.
const PacketBytes = 64

var le = binary.LittleEndian

// Machine is the rest of the GPU. Its methods mean what those of a cp.Machine do.
type Machine interface {
	Read(at memory.Address, into []byte, why backend.Cause) error
	Record(ctx context.Context, c work.Command) error
	// RunPM4 runs a command buffer on a compute queue.
	RunPM4(ctx context.Context, at memory.Address, dwords uint32) error
}

// Processor runs packets. It is not safe for concurrent use.
type Processor struct {
	Loaded
	// PassOver, if set, is told of a packet's stop, and the next packet runs.
	PassOver func(error)

	gpu     *profile.Profile
	machine Machine
}

// New returns a processor that knows no code object.
func New(gpu *profile.Profile, m Machine) *Processor { return &Processor{gpu: gpu, machine: m} }

// The types of packets, in the low byte of the header.
const (
	vendorSpecific = 0
	kernelDispatch = 2

	barrierBit = 1 << 8 // The packet waits for those before it.
)

var typeNames = [...]string{"VENDOR_SPECIFIC", "INVALID", "KERNEL_DISPATCH", "BARRIER_AND", "AGENT_DISPATCH", "BARRIER_OR"}

// Submit runs packets that lie side by side in the ring of the amd_queue_t at an address.
// Work that it started may still be running when it returns.
func (p *Processor) Submit(ctx context.Context, queue memory.Address, packets memory.Range) error {
	if (uint64(packets.Start)|packets.Size)%PacketBytes != 0 {
		return fmt.Errorf("%#x bytes at %v are not whole, aligned AQL packets", packets.Size, packets.Start)
	}
	id, err := p.indexOf(queue, packets.Start)
	for at := packets.Start; at < packets.End() && err == nil; at, id = at+PacketBytes, id+1 {
		place := stop.Place{PacketAddress: uint64(at), PacketOffset: uint64(at - packets.Start)}
		if err = p.run(ctx, codeobject.Pointers{Packet: at, Queue: queue, ID: id}, place); p.PassOver != nil && stop.Is(err) {
			p.PassOver(err)
			err = nil
		}
	}
	return err
}

// indexOf returns a packet's number on its queue: the first from the read index on that has its slot.
func (p *Processor) indexOf(queue, packet memory.Address) (uint64, error) {
	const ringAt, slotsAt, readIndexAt = 8, 24, 128
	var q [readIndexAt + 8]byte
	if err := p.read("the queue", queue, q[:], stop.Place{}); err != nil {
		return 0, err
	}
	slot, slots := uint64(packet-memory.Cut(le.Uint64(q[ringAt:])))/PacketBytes, uint64(le.Uint32(q[slotsAt:]))
	if slot >= slots {
		return 0, &stop.Fault{What: fmt.Sprintf("the packet at %v is not in the ring of the queue at %v", packet, queue), Address: uint64(packet)}
	}
	first := le.Uint64(q[readIndexAt:])
	return first + (slot+slots-first%slots)%slots, nil
}

func (p *Processor) read(what string, at memory.Address, into []byte, place stop.Place) error {
	err := p.machine.Read(at, into, backend.ForPacket)
	if gap, ok := errors.AsType[*memory.UnmappedError](err); ok {
		return &stop.Fault{What: fmt.Sprintf("%s is at the unmapped address %v", what, gap.Address), Address: uint64(gap.Address), Place: place}
	}
	return err
}

func (p *Processor) run(ctx context.Context, at codeobject.Pointers, place stop.Place) error {
	var packet [PacketBytes]byte
	if err := p.read("the packet", at.Packet, packet[:], stop.Place{}); err != nil {
		return err
	}
	kind := packet[0]
	place.Packet = fmt.Sprint(kind)
	if int(kind) < len(typeNames) {
		place.Packet = typeNames[kind]
	}
	switch kind {
	case kernelDispatch:
		return p.dispatch(ctx, decodeDispatch(&packet), at, place)
	case vendorSpecific:
		return p.callPM4(ctx, packet[:], place)
	}
	return stop.Refuse(place, "an AQL packet of type %s: only kernel dispatches and PM4 can be submitted", place.Packet)
}

func decodeDispatch(raw *[PacketBytes]byte) (packet codeobject.Packet) {
	_, _ = binary.Decode(raw[:], le, &packet) // It is shorter than raw.
	packet.Descriptor = memory.Cut(uint64(packet.Descriptor))
	return packet
}

func (p *Processor) dispatch(ctx context.Context, packet codeobject.Packet, at codeobject.Pointers, place stop.Place) error {
	var descriptor [codeobject.DescriptorBytes]byte
	if err := p.read("the kernel's descriptor", packet.Descriptor, descriptor[:], place); err != nil {
		return err
	}
	parts, err := packet.Dispatches(p.gpu, &descriptor, p.program(packet.Descriptor), at)
	if err != nil && !stop.Is(err) {
		err = &stop.Fault{What: err.Error(), Place: place}
	}
	for i := 0; i < len(parts) && err == nil; i++ {
		parts[i].Origin, parts[i].Overlaps = place, i > 0 || packet.Header&barrierBit == 0
		err = p.machine.Record(ctx, &parts[i])
	}
	return err
}

// callPM4 runs AMD's packet that holds an INDIRECT_BUFFER. The runtime flushes caches with it.
func (p *Processor) callPM4(ctx context.Context, packet []byte, place stop.Place) error {
	const formatAt, pm4Format, callAt, callDwords = 2, 1, 4, 4
	if format := packet[formatAt]; format != pm4Format {
		return stop.Refuse(place, "a vendor's AQL packet of format %d: only kernel dispatches and PM4 can be submitted", format)
	}
	return p.machine.RunPM4(ctx, memory.Address(place.PacketAddress)+callAt, callDwords)
}
