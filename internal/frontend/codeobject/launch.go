package codeobject

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// Launch is one run of a kernel.
type Launch struct {
	Grid, Group [3]uint32 // in work-items
	LDS         uint32    // dynamic bytes
	Arguments   [][]byte  // the explicit ones
}

// Site is where a launch finds things in guest memory.
type Site struct {
	GPU   *profile.Profile
	Image memory.Address // of the kernel's Object
	Block memory.Address // of the launch's block, aligned to BlockAlign
	ID    uint64         // the dispatch id
}

// A launch's block holds its dispatch packet, its queue and its arguments.
const (
	packetAt    = 0
	queueAt     = 64
	argumentsAt = 512

	BlockAlign    = 256
	MaxBlockBytes = 64 << 10
)

// MaxWorkItems bounds a grid. A larger one would run for days, so it is taken
// for a mistake.
const MaxWorkItems = 1 << 40

// Check returns an error unless the kernel can be launched so.
func (k *Kernel) Check(l *Launch) error {
	if err := k.descriptor.check(k.Name); err != nil {
		return err
	}
	if err := k.checkShape(l); err != nil {
		return err
	}
	for axis, size := range l.Group {
		if k.metadata.WholeGroups != 0 && l.Grid[axis]%size != 0 {
			return fmt.Errorf("grid %v is not a multiple of group %v, as kernel %s was compiled to expect (.uniform_work_group_size)", l.Grid, l.Group, k.Name)
		}
	}
	return k.checkArguments(l.Arguments)
}

// volume is a float because products of three words overflow integers. As floats they stay ordered.
func volume(v [3]uint32) float64 { return float64(v[0]) * float64(v[1]) * float64(v[2]) }

// checkLimits is about the hardware, and checkShape about the kernel's metadata too.
func (d *kernelDescriptor) checkLimits(l *Launch) error {
	switch group := volume(l.Group); {
	case volume(l.Grid) == 0:
		return fmt.Errorf("grid %v is empty", l.Grid)
	case volume(l.Grid) > MaxWorkItems:
		return fmt.Errorf("grid %v has more than 2^40 work-items", l.Grid)
	case group == 0:
		return fmt.Errorf("group %v is empty", l.Group)
	case group > work.MaxGroupSize:
		return fmt.Errorf("group %v has more than the hardware's %d work-items", l.Group, work.MaxGroupSize)
	case uint64(d.LDSBytes)+uint64(l.LDS) > work.MaxLDSBytes:
		return fmt.Errorf("%d static and %d dynamic bytes of lds are more than the hardware's %d", d.LDSBytes, l.LDS, work.MaxLDSBytes)
	}
	return nil
}

func (k *Kernel) checkShape(l *Launch) error {
	if err := k.descriptor.checkLimits(l); err != nil {
		return err
	}
	switch required := k.metadata.RequiredGroup; {
	case k.requiresGroup() && !slices.Equal(required, l.Group[:]):
		return fmt.Errorf("group %v is not the %v that kernel %s was compiled for", l.Group, required, k.Name)
	case volume(l.Group) > float64(k.maxGroupSize()):
		return fmt.Errorf("group %v has more than the %d work-items that kernel %s was compiled for", l.Group, k.maxGroupSize(), k.Name)
	}
	return nil
}

func (k *Kernel) requiresGroup() bool {
	return len(k.metadata.RequiredGroup) == 3 && !slices.Contains(k.metadata.RequiredGroup, 0)
}

func (k *Kernel) maxGroupSize() uint32 {
	return uint32(min(cmp.Or(k.metadata.MaxGroupSize, work.MaxGroupSize), work.MaxGroupSize))
}

// Group returns the group that the kernel requires, or else the largest one
// of one dimension that it allows.
func (k *Kernel) Group() [3]uint32 {
	if k.requiresGroup() {
		return [3]uint32(k.metadata.RequiredGroup)
	}
	return [3]uint32{k.maxGroupSize(), 1, 1}
}

// ArgumentSizes returns the bytes of each explicit argument.
func (k *Kernel) ArgumentSizes() []uint64 {
	var sizes []uint64
	for _, a := range k.explicit() {
		sizes = append(sizes, a.Size)
	}
	return sizes
}

func (k *Kernel) explicit() []argument {
	return slices.DeleteFunc(slices.Clone(k.metadata.Arguments), argument.hidden)
}

func (k *Kernel) checkArguments(given [][]byte) error {
	if size := k.ArgumentBytes(); size > MaxBlockBytes-argumentsAt {
		return fmt.Errorf("kernel %s has %d bytes of arguments, and the limit is %d", k.Name, size, MaxBlockBytes-argumentsAt)
	}
	wanted := k.explicit()
	if len(given) != len(wanted) {
		return fmt.Errorf("kernel %s takes %d arguments, but args has %d", k.Name, len(wanted), len(given))
	}
	for i, a := range wanted {
		if uint64(len(given[i])) != a.Size {
			return fmt.Errorf("argument %d of kernel %s (%s) takes %d bytes, but args gives it %d", i+1, k.Name, cmp.Or(a.TypeName, a.Kind), a.Size, len(given[i]))
		}
	}
	return nil
}

// ArgumentBytes is the size of all arguments, the hidden ones included.
func (k *Kernel) ArgumentBytes() uint64 {
	return max(k.metadata.ArgumentBytes, uint64(k.descriptor.ArgumentBytes))
}

// BlockBytes is the length of a launch's block. The padding after the
// arguments is for scalar loads that are wider than what they are after.
func (k *Kernel) BlockBytes() uint64 { return roundUp(argumentsAt+k.ArgumentBytes(), BlockAlign) }

// Prepare returns the bytes to put at site.Block, and the dispatches to run then.
func (k *Kernel) Prepare(l *Launch, site Site) (block []byte, dispatches []work.Dispatch, err error) {
	if err := k.Check(l); err != nil {
		return nil, nil, err
	}
	d, err := k.Dispatch(l.Group, l.LDS, site)
	if err != nil {
		return nil, nil, err
	}
	block = make([]byte, k.BlockBytes())
	k.writePacket(block[packetAt:], l, site)
	writeQueue(block[queueAt:])
	k.writeArguments(block[argumentsAt:], l)
	return block, l.cover(d), nil
}

// cover gives a dispatch the groups of the grid.
func (l *Launch) cover(d *work.Dispatch) []work.Dispatch {
	var last [3]uint32
	for axis := range 3 {
		d.Groups[axis] = (l.Grid[axis]-1)/l.Group[axis] + 1
		last[axis] = l.Grid[axis] % l.Group[axis]
	}
	return d.Split(last)
}

// dimensions counts the axes up to the last one that is in use.
func (l *Launch) dimensions() uint16 {
	n := uint16(3)
	for n > 1 && l.Grid[n-1] == 1 && l.Group[n-1] == 1 {
		n--
	}
	return n
}

// writePacket writes an hsa_kernel_dispatch_packet_t.
func (k *Kernel) writePacket(into []byte, l *Launch, site Site) {
	const kernelDispatch, barrier, systemAcquire, systemRelease = 2, 1 << 8, 2 << 9, 2 << 11
	// This cannot fail: the packet has a fixed size, and the block has room.
	_, _ = binary.Encode(into, le, Packet{
		Header: kernelDispatch | barrier | systemAcquire | systemRelease, Dimensions: l.dimensions(),
		Group: [3]uint16{uint16(l.Group[0]), uint16(l.Group[1]), uint16(l.Group[2])}, Grid: l.Grid,
		ScratchBytes: uint32(k.descriptor.scratchBytes()), LDSBytes: k.descriptor.LDSBytes + l.LDS,
		Descriptor: site.Image + memory.Address(k.descriptorAt), Arguments: site.Block + argumentsAt,
	})
}

// writeQueue writes the part of an amd_queue_t that compiled code reads.
func writeQueue(into []byte) {
	const sharedApertureAt, privateApertureAt = 0x40, 0x44
	le.PutUint32(into[sharedApertureAt:], work.SharedAperture)
	le.PutUint32(into[privateApertureAt:], work.PrivateAperture)
}

func (k *Kernel) writeArguments(into []byte, l *Launch) {
	explicit := l.Arguments
	for _, a := range k.metadata.Arguments {
		field := into[a.Offset:][:a.Size]
		if a.hidden() {
			putInteger(field, uint64(l.hidden(a.Kind)))
			continue
		}
		copy(field, explicit[0])
		explicit = explicit[1:]
	}
}

// hidden returns the value of a hidden argument. Global offsets, and pointers
// to services that only a ROCm host has, are 0.
func (l *Launch) hidden(kind string) uint32 {
	if axis := kind[len(kind)-1] - 'x'; axis < 3 {
		switch kind[:len(kind)-1] {
		case "hidden_block_count_": // whole groups only
			return l.Grid[axis] / l.Group[axis]
		case "hidden_group_size_":
			return l.Group[axis]
		case "hidden_remainder_":
			return l.Grid[axis] % l.Group[axis]
		}
	}
	switch kind {
	case "hidden_grid_dims":
		return uint32(l.dimensions())
	case "hidden_dynamic_lds_size":
		return l.LDS
	}
	return 0
}

// putInteger stores as much of value as fits.
func putInteger(field []byte, value uint64) {
	var whole [8]byte
	le.PutUint64(whole[:], value)
	copy(field, whole[:])
}
