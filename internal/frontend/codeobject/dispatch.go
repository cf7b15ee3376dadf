package codeobject

import (
	"fmt"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

const ldsGranule = 512

// Dispatch returns a dispatch of the kernel with no groups yet.
func (k *Kernel) Dispatch(group [3]uint32, lds uint32, site Site) (*work.Dispatch, error) {
	if err := k.checkShape(&Launch{Grid: [3]uint32{1, 1, 1}, Group: group, LDS: lds}); err != nil {
		return nil, err
	}
	return k.descriptor.dispatch(site.GPU, k.Program(site.Image), &Launch{Group: group, LDS: lds}, site.pointers())
}

// Program returns the kernel's program, if the object's image is at an address.
func (k *Kernel) Program(image memory.Address) work.Program {
	p := work.Program{Entry: image + memory.Address(k.entry), Name: k.Title(), Source: k.Source()}
	for _, offset := range k.object.functions {
		p.Functions = append(p.Functions, image+memory.Address(offset))
	}
	p.Pointed = p.Functions[:k.object.pointed]
	return p
}

// Pointers are what a kernel can ask to be told of its launch.
type Pointers struct {
	Packet, Queue, Arguments memory.Address
	ID                       uint64
}

func (s Site) pointers() Pointers {
	return Pointers{s.Block + packetAt, s.Block + queueAt, s.Block + argumentsAt, s.ID}
}

func (k *kernelDescriptor) dispatch(gpu *profile.Profile, program work.Program, l *Launch, at Pointers) (*work.Dispatch, error) {
	d := &work.Dispatch{Program: program, State: k.state()}
	d.State.GPU, d.State.Group = gpu, l.Group
	d.State.LDSBytes = uint32(roundUp(uint64(k.LDSBytes+l.LDS), ldsGranule))
	d.LDSAsked = k.LDSBytes + l.LDS
	var next uint32
	for _, value := range k.userData(&d.State, at) {
		for _, word := range value.words {
			d.UserData[next] = word
			if value.fixed {
				d.State.FixedSGPRs |= 1 << next
				d.State.Fixed[next] = word
			}
			next++
		}
	}
	if next > d.State.UserSGPRs {
		return nil, fmt.Errorf("the code object is damaged: kernel %s asks for %d user SGPRs and has room for %d", program.Label(), next, d.State.UserSGPRs)
	}
	return d, nil
}

// userValue is something that a kernel can ask to find in its user SGPRs.
type userValue struct {
	wanted property
	name   string
	words  []uint32
	fixed  bool
}

func (k *kernelDescriptor) userData(s *work.State, at Pointers) (values []userValue) {
	pair := func(v uint64) []uint32 { return []uint32{uint32(v), uint32(v >> 32)} }
	for _, value := range []userValue{
		{wantsScratchBuffer, "scratch_buffer", scratchBuffer(s.Wave), true},
		{wantsPacket, "dispatch_packet", pair(uint64(at.Packet)), false},
		{wantsQueue, "queue", pair(uint64(at.Queue)), false},
		{wantsArguments, "kernel_arguments", pair(uint64(at.Arguments)), false},
		{wantsDispatchID, "dispatch_id", pair(at.ID), false},
		{wantsFlatScratch, "flat_scratch", pair(0), true},
		{wantsScratchSize, "scratch_size", []uint32{s.ScratchBytes}, true},
	} {
		if k.Properties&value.wanted != 0 {
			values = append(values, value)
		}
	}
	return values
}

// UserDataNames says what each user SGPR holds.
func (k *Kernel) UserDataNames() (names []string) {
	state := k.descriptor.state()
	for _, value := range k.descriptor.userData(&state, Pointers{}) {
		for i := range value.words {
			if len(value.words) == 2 {
				names = append(names, value.name+[]string{".low", ".high"}[i])
			} else {
				names = append(names, value.name)
			}
		}
	}
	return names
}

// Arguments returns all arguments, the hidden ones included.
func (k *Kernel) Arguments() []argument { return k.metadata.Arguments }
