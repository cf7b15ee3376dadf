package codeobject

import (
	"fmt"
	"slices"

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
	for value := range k.userData {
		words := value.words(&d.State, at)
		for _, word := range words[:len(value.names)] {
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
	fixed  bool
	names  []string // one for each SGPR
}

var userValues = []userValue{
	{wantsScratchBuffer, true, slices.Repeat([]string{"scratch_buffer"}, 4)},
	{wantsPacket, false, halvesOf("dispatch_packet")},
	{wantsQueue, false, halvesOf("queue")},
	{wantsArguments, false, halvesOf("kernel_arguments")},
	{wantsDispatchID, false, halvesOf("dispatch_id")},
	{wantsFlatScratch, true, halvesOf("flat_scratch")},
	{wantsScratchSize, true, []string{"scratch_size"}},
}

func halvesOf(name string) []string { return []string{name + ".low", name + ".high"} }

func (v userValue) words(s *work.State, at Pointers) [4]uint32 {
	var number uint64
	switch v.wanted {
	case wantsScratchBuffer:
		return scratchBuffer(s.Wave)
	case wantsPacket:
		number = uint64(at.Packet)
	case wantsQueue:
		number = uint64(at.Queue)
	case wantsArguments:
		number = uint64(at.Arguments)
	case wantsDispatchID:
		number = at.ID
	case wantsScratchSize:
		number = uint64(s.ScratchBytes)
	}
	return [4]uint32{uint32(number), uint32(number >> 32)}
}

// userData yields the values that the kernel asks for.
func (k *kernelDescriptor) userData(yield func(userValue) bool) {
	for _, value := range userValues {
		if k.Properties&value.wanted != 0 && !yield(value) {
			return
		}
	}
}

// UserDataNames says what each user SGPR holds.
func (k *Kernel) UserDataNames() []string {
	names := make([]string, 0, 16)
	for value := range k.descriptor.userData {
		names = append(names, value.names...)
	}
	return names
}

// Arguments returns all arguments, the hidden ones included.
func (k *Kernel) Arguments() []argument { return k.metadata.Arguments }
