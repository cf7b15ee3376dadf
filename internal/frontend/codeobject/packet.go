package codeobject

import (
	"encoding/binary"
	"errors"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// Packet is the start of an hsa_kernel_dispatch_packet_t.
type Packet struct {
	Header, Dimensions     uint16
	Group                  [3]uint16
	_                      uint16
	Grid                   [3]uint32 // in work-items
	ScratchBytes, LDSBytes uint32    // all that a lane and a group get
	Descriptor, Arguments  memory.Address
}

// Dispatches returns the work that a packet asks for, given the bytes of its kernel's
// descriptor. As the hardware does, it knows nothing of the kernel's metadata.
func (p *Packet) Dispatches(gpu *profile.Profile, raw *[DescriptorBytes]byte, program work.Program, at Pointers) ([]work.Dispatch, error) {
	var d kernelDescriptor
	_, _ = binary.Decode(raw[:], le, &d) // The size is right.
	// The runtime's own kernels have an older descriptor, with other things in these places.
	d.LDSBytes, d.ScratchBytes, d.Preload = p.LDSBytes, p.ScratchBytes, 0
	program.Entry = memory.Cut(uint64(p.Descriptor) + uint64(d.EntryOffset))

	l := Launch{Grid: p.Grid, Group: [3]uint32{uint32(p.Group[0]), uint32(p.Group[1]), uint32(p.Group[2])}}
	if p.Dimensions&3 == 0 {
		return nil, errors.New("the grid has no dimensions")
	} else if volume(l.Grid) == 0 {
		return nil, nil
	}
	if err := d.check(program.Label()); err != nil {
		return nil, err
	}
	if err := d.checkLimits(&l); err != nil {
		return nil, err
	}
	at.Arguments = p.Arguments
	whole, err := d.dispatch(gpu, program, &l, at)
	if err != nil {
		return nil, err
	}
	whole.State.Interrupts = true
	return l.cover(whole), nil
}

// KernelDescribedAt returns the kernel whose descriptor is at an offset in the image, or nil.
func (o *Object) KernelDescribedAt(descriptor uint64) *Kernel {
	for _, k := range o.Kernels {
		if k.descriptorAt == descriptor {
			return k
		}
	}
	return nil
}
