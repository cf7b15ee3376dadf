// Package opt makes a lifted program ready for a device. It specialises the
// program for a dispatch, turns lane masks into booleans, proves where it can
// that lanes need not share a wave, and gives memory accesses their checks.
//
// A pass finds the function tidy and leaves it so. docs/architecture.md has the
// reasoning behind each.
package opt

import (
	"errors"
	"fmt"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/ranges"
)

// Options say what a program is optimised for.
type Options struct {
	Waves uint32 // in a workgroup
	// Launch is the dispatch to specialise for. Without one, the program
	// assumes nothing, and its parameters are its user data.
	Launch *Launch
	// WholeWaves, if not empty, is a reason to rule out the lane-local form.
	WholeWaves string
	// GuestLDS is the bytes of LDS that the program has. Lanes may exchange values
	// between there and ExchangesBelow, if that makes it lane-local.
	GuestLDS, ExchangesBelow uint32
	// NoFastPaths has every pointer looked up, for a host on which that is as fast.
	NoFastPaths bool
	// SkipsBranches is that of abi.Host.
	SkipsBranches bool
	// KeepsChecks leaves all range checks to the device.
	KeepsChecks bool
	// DirtyBits has stores note their pages, where they could be anywhere in a large range.
	DirtyBits bool
	// Aliased: addresses that differ by a multiple of abi.AccessAlignment may have the same bytes.
	Aliased bool
	// Inspect, if set, sees the verified function after each pass.
	Inspect func(pass string, f *ir.Func)
}

// Program is an optimised program. It has no Buffer access and nothing that
// belongs in a preamble.
type Program struct {
	*ir.Func
	Preamble *Preamble
	// LaneLocal: no operation crosses lanes, and each lane branches by itself.
	// A WaveSync is then met by the whole group, and Divergent means nothing.
	LaneLocal bool
	Why       string // it is not lane-local
	LDSBytes  uint32 // with any for exchanges
	// EvenBarriers: all waves of a group meet the same barriers.
	EvenBarriers bool
	// ImageBuiltins: some image instruction works on guest memory, not on a host image.
	ImageBuiltins bool
}

// Unsupported is an instruction that no module can carry out.
type Unsupported struct {
	What string
	At   ir.Offset
}

func (u *Unsupported) Error() string { return u.What }

type optimiser struct {
	Options
	Program
	analysis   *ranges.Analysis
	unevenSync ir.Value // a WaveSync that cannot be the whole group's
	err        error
}

// passes are in their order. Each comment says why the pass stands there, what it needs
// besides a tidy function, and how it works.
var passes = []struct {
	name string
	run  func(*optimiser)
}{
	// First, since any later pass may need to see through a spilled pointer or mask. It
	// needs nothing. It forwards lane writes to lane reads, and adds phis on demand.
	{"spills", (*optimiser).forwardSpills},
	// It needs constant addresses, for which a spilled stack pointer has to be forwarded.
	// It is mem2reg, with the SSA construction of Braun and others.
	{"scratch", (*optimiser).promoteScratch},
	// Before the analyses, which can then take arguments and descriptors for invariants. It
	// needs a launch. It is partial evaluation, with a guard for each constant that it makes.
	{"hoist", (*optimiser).hoistLoads},
	// It needs hoist to have folded every Known that it can, and masks to have kept the
	// rest. It is a forward taint analysis, and changes nothing.
	{"modes", (*optimiser).checkModes},
	// Before logic, which understands only booleans. It needs nothing, and leaves no Known.
	// It pushes LaneBit, Pack and Low up through bitwise operations and phis.
	{"masks", (*optimiser).splitMasks},
	// It needs masks as booleans. It comes before all that match addresses, which the selects
	// of inactive lanes would hide. With a BDD, a forward sweep gives each boolean a formula,
	// and a backward sweep finds in which lanes each value is demanded.
	{"logic", (*optimiser).simplifyLogic},
	// It needs indices that logic has stripped, and descriptors that are still scalar loads.
	// Before hazards, since it may drop calls that access memory. It matches base + stride × index.
	{"images", (*optimiser).resolveImages},
	// It needs the stores of an instruction still in a row. Before hazards, which orders
	// the loops that it makes. It tests congruence, and then affine lane addresses.
	{"overlaps", (*optimiser).orderOverlaps},
	// It needs every access still in its guest space. Before barriers, which judges the
	// WaveSyncs that it adds. It is a forward dataflow analysis of pending alias sets.
	{"hazards", (*optimiser).orderAccesses},
	// It needs every WaveSync in place, and branches still uniform. It is a divergence
	// analysis among waves, with control dependence from post-dominators.
	{"barriers", (*optimiser).findEvenBarriers},
	// It needs what overlaps and barriers found, and all that crosses lanes in view. It runs
	// an inactive lane symbolically along both edges of each branch on a vote.
	{"lane-local", (*optimiser).separateLanes},
	// It needs lanes that branch by themselves, and a launch. Before loops, to which it
	// shows counters. It is jump threading, through latches.
	{"threading", (*optimiser).threadJumps},
	// It needs the final shape of loops, which no later pass changes but by folding. It
	// finds induction variables, and bounds trip counts by interval arithmetic.
	{"loops", (*optimiser).boundLoops},
	// After all that reason about guest addresses, since it replaces them with the
	// device's. It leaves no Buffer access. It gives each access a bounds-checked fast path.
	{"memory", (*optimiser).checkAccesses},
	// It needs a launch, and the compares that memory has spelt out. It is bounds-check
	// elimination, by intervals whose ends the preamble computes.
	{"checks", (*optimiser).eliminateChecks},
	// Last, since any pass may add guards, and none can see through a Param. It needs
	// nothing. It cuts the invariants out of the function, as a straight-line preamble.
	{"parameters", (*optimiser).extractPreamble},
}

// Run optimises a temporary copy of f. The error is an *Unsupported, or memory's own.
func Run(f *ir.Func, options Options) (*Program, error) {
	o := &optimiser{Options: options, Program: Program{Func: f.Borrow(), LDSBytes: options.GuestLDS}}
	for _, pass := range passes {
		pass.run(o)
		if o.Launch != nil && o.Launch.err != nil {
			return nil, o.Launch.err
		}
		if errors.Is(o.err, errTooManyParameters) && o.Launch != nil {
			options.Launch = nil
			return Run(f, options)
		}
		if o.err != nil {
			return nil, o.err
		}
		if o.Inspect != nil {
			if err := o.Verify(); err != nil {
				return nil, fmt.Errorf("internal error: after the pass %q: %w", pass.name, err)
			}
			o.Inspect(pass.name, o.Func)
		}
	}
	return &o.Program, nil
}

// ranges returns the analysis of the function, which passes share until one rewrites it.
func (o *optimiser) ranges() *ranges.Analysis {
	if f := o.Func; o.analysis == nil || o.analysis.Func() != f {
		o.analysis = ranges.New(f)
		o.analysis.Input = func(v ir.Value) (ranges.Interval, bool) {
			return ranges.Interval{High: uint64(o.Waves - 1)}, f.Op(v) == ir.WaveIndex
		}
	}
	return o.analysis
}

// finish runs a rewrite, and makes its result the program.
func (o *optimiser) finish(r *ir.Rewriter) {
	o.Func = r.Run()
	r.Old.Release()
	if r.Again {
		o.Func = ir.Simplify(o.Func)
	}
}
