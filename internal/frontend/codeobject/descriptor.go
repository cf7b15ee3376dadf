package codeobject

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/wavelift/wavelift/internal/amd/descriptor"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

const (
	descriptorSuffix = ".kd"
	DescriptorBytes  = 64
)

// kernelDescriptor is a kernel descriptor, laid out as in the file.
type kernelDescriptor struct {
	LDSBytes, ScratchBytes, ArgumentBytes uint32
	_                                     [4]byte
	EntryOffset                           int64 // from the descriptor
	_                                     [20]byte
	Rsrc3, Rsrc1, Rsrc2                   uint32
	Properties                            property
	Preload                               uint16
	_                                     [4]byte
}

// property is a set of bits of KERNEL_CODE_PROPERTIES.
type property uint16

// The first seven ask for user SGPRs, which come in this order.
const (
	wantsScratchBuffer property = 1 << iota
	wantsPacket
	wantsQueue
	wantsArguments
	wantsDispatchID
	wantsFlatScratch
	wantsScratchSize

	wave32          property = 1 << 10
	dynamicStack    property = 1 << 11
	knownProperties          = wantsScratchSize<<1 - 1 | wave32 | dynamicStack
)

const (
	// A stack whose depth the compiler could not bound is trusted only if the
	// compiler was told to assume at least trustedStack bytes. Otherwise it
	// gets stackAllowance bytes more.
	trustedStack   = 1024
	stackAllowance = 4096

	maxWaveScratch = 8191 << 10 // COMPUTE_TMPRING_SIZE.WAVESIZE
	maxVGPRs       = 256
	exceptionBits  = 0x7f00_6000 // of RSRC2
)

// descriptorAt reads the descriptor that a symbol names, if it names one.
func (f *File) descriptorAt(symbol elf.Symbol) (d kernelDescriptor, ok bool) {
	if !strings.HasSuffix(symbol.Name, descriptorSuffix) || symbol.Section == elf.SHN_UNDEF || int(symbol.Section) >= len(f.elf.Sections) {
		return d, false
	}
	section := f.elf.Sections[symbol.Section]
	raw, _ := slice(f.contents(section), symbol.Value-section.Addr, DescriptorBytes)
	_, err := binary.Decode(raw, le, &d)
	return d, err == nil
}

func (d *kernelDescriptor) wave() uint32 {
	if d.Properties&wave32 != 0 {
		return 32
	}
	return 64
}

func (d *kernelDescriptor) vgprs() uint32 {
	granules := d.Rsrc1&0x3f + 1
	if d.wave() == 32 {
		return min(granules*8, maxVGPRs)
	}
	return min(granules*4+d.sharedVGPRs(), maxVGPRs)
}

func (d *kernelDescriptor) sharedVGPRs() uint32 {
	if d.wave() == 32 {
		return 0
	}
	return d.Rsrc3 & 0xf * 8
}

func (d *kernelDescriptor) scratchBytes() uint64 {
	size := roundUp(uint64(d.ScratchBytes), 4)
	if d.Properties&dynamicStack != 0 && size < trustedStack {
		size += stackAllowance
	}
	return size
}

// check rejects a descriptor that the hardware, or we, could not start.
func (d *kernelDescriptor) check(kernel string) error {
	where := stop.Place{Program: kernel}
	switch {
	case d.Properties&^knownProperties != 0:
		return stop.Refuse(where, "kernel code properties %#x", uint16(d.Properties&^knownProperties))
	case d.Preload != 0:
		return stop.Refuse(where, "preloaded kernel arguments")
	case d.Rsrc2&exceptionBits != 0:
		return stop.Refuse(where, "exceptions that trap (COMPUTE_PGM_RSRC2 bits %#x)", d.Rsrc2&exceptionBits)
	case d.scratchBytes()*uint64(d.wave()) > maxWaveScratch:
		return fmt.Errorf("kernel %s asks for %d bytes of scratch for each lane, and the hardware has at most %d", kernel, d.ScratchBytes, maxWaveScratch/d.wave())
	}
	return nil
}

// state returns the part of a dispatch's state that the descriptor decides.
func (d *kernelDescriptor) state() work.State {
	bit := func(n int) bool { return d.Rsrc2>>n&1 != 0 }
	return work.State{
		Wave:          d.wave(),
		Mode:          work.ModeOf(d.Rsrc1),
		VGPRs:         d.vgprs(),
		SharedVGPRs:   d.sharedVGPRs(),
		ScratchBytes:  uint32(d.scratchBytes()),
		UserSGPRs:     d.Rsrc2 >> 1 & 0x1f,
		TrapHandler:   true,
		ScratchOffset: bit(0),
		GroupIDs:      [3]bool{bit(7), bit(8), bit(9)},
		GroupInfo:     bit(10),
		ThreadIDs:     min(d.Rsrc2>>11&3+1, 3),
	}
}

// scratchBuffer is the private segment's buffer descriptor. Its base is 0,
// because scratch is an address space of its own.
func scratchBuffer(wave uint32) [4]uint32 {
	const format32Uint = 20
	var d [4]uint32
	set := func(f descriptor.BufferField, value uint32) { d = f.With(d, value) }
	set(descriptor.BufferSwizzle, 1)
	set(descriptor.BufferRecords, ^uint32(0))
	set(descriptor.BufferSelects, descriptor.SelectXYZW)
	set(descriptor.BufferFormat, format32Uint)
	set(descriptor.BufferIndexStride, 1+wave/32) // 8 << this is the wave's size
	set(descriptor.BufferAddLane, 1)
	set(descriptor.BufferResourceLevel, 1)
	set(descriptor.BufferCheck, descriptor.CheckNotEmpty)
	return d
}
