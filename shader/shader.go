// Package shader is the translator alone: it turns RDNA2 machine code into
// SPIR-V for a described host, and needs no device.
//
// A module made here assumes nothing about the memory that it will run on, and
// looks each address up in a table. docs/translate.md says how to run one.
package shader

import (
	"cmp"
	"fmt"
	"math/bits"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/compiler"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/lift"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// Options say what a module is made for. The zero value serves.
type Options struct {
	// Host is the device, as wavelift.Devices finds it. If nil, it is DefaultHost.
	Host *wavelift.Probe
	// HostFloat takes the host's denormals and fma.
	HostFloat bool
	// Spans is how many entries the span table has: a power of two, 32 if 0.
	Spans uint32
	// Address is where the code lies in guest memory: DefaultAddress if 0.
	Address uint64
	// Group is a kernel's workgroup. If zero, it is the one that the kernel
	// requires, or else the largest row that it allows. For a compute Program it
	// takes the place of COMPUTE_NUM_THREAD_X, _Y and _Z.
	Group [3]uint32
	// LDS is a kernel's dynamic LDS, in bytes.
	LDS uint32
}

// DefaultAddress is where code lies unless Options say otherwise.
const DefaultAddress = 0x7f00_0000_0000

// DefaultHost describes a recent NVIDIA GPU.
func DefaultHost() *wavelift.Probe {
	return &wavelift.Probe{Subgroup: 32, MaxInvocations: 1024, SharedBytes: 48 << 10,
		Int64Atomics: true, PreservesSpecials: true, AccurateRoots: true,
		F32: &wavelift.FloatUnit{FusedFMA: true}, F64: &wavelift.FloatUnit{FusedFMA: true, KeepsDenormals: true}}
}

func (o *Options) address() memory.Address { return memory.Address(cmp.Or(o.Address, DefaultAddress)) }

func (o *Options) target() (compiler.Target, error) {
	p, spans := o.Host, cmp.Or(o.Spans, 32)
	switch {
	case bits.OnesCount32(spans) != 1 || spans > 1<<16:
		return compiler.Target{}, fmt.Errorf("a span table of %d entries: it takes a power of two up to 65536", spans)
	case bits.OnesCount32(p.Subgroup) != 1 || p.Subgroup > 128:
		return compiler.Target{}, fmt.Errorf("a host subgroup of %d: it takes a power of two up to 128", p.Subgroup)
	case p.F32 == nil || p.MaxInvocations == 0 || p.SharedBytes < 4:
		return compiler.Target{}, fmt.Errorf("the host's f32, max_invocations and shared_bytes must be given")
	case o.address()%256 != 0 || o.address() >= memory.Limit:
		return compiler.Target{}, fmt.Errorf("address %v is not a multiple of 256 below 2^48", o.address())
	}
	host := abi.Host{Subgroup: p.Subgroup, MaxInvocations: p.MaxInvocations, SharedBytes: p.SharedBytes,
		MappingBits: uint32(bits.TrailingZeros32(spans)), Float64: p.F64 != nil, Int64Atomics: p.Int64Atomics,
		PreservesSpecials: p.PreservesSpecials, MaximalReconvergence: p.MaximalReconvergence,
		F32: abi.FloatUnit(*p.F32), AccurateRoots: p.AccurateRoots, CutsLoops: p.CutsLoops,
		AccurateExp2: p.AccurateExp2, ExactMinMax: p.ExactMinMax, ExactHalves: p.ExactHalves, SaturatesToInt: p.SaturatesToInt}
	if p.F64 != nil {
		host.F64 = abi.FloatUnit(*p.F64)
	}
	return compiler.Target{Host: host, HostFloat: o.HostFloat}, nil
}

// translateProgram translates a dispatch's program. meanings names its user
// SGPRs, and plain is nil for a compute program.
func translateProgram(d *work.Dispatch, code memory.Reader, meanings []string, o Options, plain *stage.Plain) (*Module, error) {
	o.Host = cmp.Or(o.Host, DefaultHost())
	target, err := o.target()
	if err != nil {
		return nil, err
	}
	d.State.KeepsClears = true
	lifted, err := lift.Temporary(&d.Program, &d.State, code, lift.Pruned)
	defer lifted.Func.Release()
	if err != nil {
		return nil, err
	}
	if plain != nil {
		return translateStage(lifted, d, o, target, plain)
	}
	m, err := compiler.Translate(lifted, d, target, nil)
	if err != nil {
		return nil, err
	}
	return describe(m, d, meanings, o, target), nil
}
