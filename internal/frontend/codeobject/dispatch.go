package codeobject

import (
	"fmt"

	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

const ldsGranule = 512

// Dispatch returns a dispatch of the kernel with no groups yet.
func (k *Kernel) Dispatch(group [3]uint32, lds uint32, site Site) (*work.Dispatch, error) {
	if err := k.checkShape(&Launch{Grid: [3]uint32{1, 1, 1}, Group: group, LDS: lds}); err != nil {
		return nil, err
	}
	d := &work.Dispatch{
		Program: work.Program{Entry: site.Image + memory.Address(k.entry), Name: k.Title(), Source: k.Source()},
		State:   k.descriptor.state(),
	}
	for _, offset := range k.object.functions {
		d.Program.Functions = append(d.Program.Functions, site.Image+memory.Address(offset))
	}
	d.Program.Pointed = d.Program.Functions[:k.object.pointed]
	d.State.GPU, d.State.Group = site.GPU, group
	d.State.LDSBytes = uint32(roundUp(uint64(k.descriptor.LDSBytes+lds), ldsGranule))
	d.LDSAsked = k.descriptor.LDSBytes + lds
	var next uint32
	for _, value := range k.userData(&d.State, site) {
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
		return nil, fmt.Errorf("the code object is damaged: kernel %s asks for %d user SGPRs and has room for %d", k.Name, next, d.State.UserSGPRs)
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

func (k *Kernel) userData(s *work.State, site Site) (values []userValue) {
	pair := func(v uint64) []uint32 { return []uint32{uint32(v), uint32(v >> 32)} }
	for _, value := range []userValue{
		{wantsScratchBuffer, "scratch_buffer", scratchBuffer(s.Wave), true},
		{wantsPacket, "dispatch_packet", pair(uint64(site.Block + packetAt)), false},
		{wantsQueue, "queue", pair(uint64(site.Block + queueAt)), false},
		{wantsArguments, "kernel_arguments", pair(uint64(site.Block + argumentsAt)), false},
		{wantsDispatchID, "dispatch_id", pair(site.ID), false},
		{wantsFlatScratch, "flat_scratch", pair(0), true},
		{wantsScratchSize, "scratch_size", []uint32{s.ScratchBytes}, true},
	} {
		if k.descriptor.Properties&value.wanted != 0 {
			values = append(values, value)
		}
	}
	return values
}

// UserDataNames says what each user SGPR holds.
func (k *Kernel) UserDataNames() (names []string) {
	state := k.descriptor.state()
	for _, value := range k.userData(&state, Site{}) {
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
