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
	// NoWindows has every pointer looked up, for a host on which that is as fast.
	NoWindows bool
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

var passes = []struct {
	name string
	run  func(*optimiser)
}{
	{"spills", (*optimiser).forwardSpills},
	{"scratch", (*optimiser).promoteScratch},
	{"hoist", (*optimiser).hoistLoads},
	{"modes", (*optimiser).checkModes},
	{"masks", (*optimiser).splitMasks},
	{"logic", (*optimiser).simplifyLogic},
	{"images", (*optimiser).resolveImages},
	{"overlaps", (*optimiser).orderOverlaps},
	{"hazards", (*optimiser).orderAccesses},
	{"barriers", (*optimiser).findEvenBarriers},
	{"lane-local", (*optimiser).separateLanes},
	{"threading", (*optimiser).threadJumps},
	{"loops", (*optimiser).boundLoops},
	{"memory", (*optimiser).checkAccesses},
	{"checks", (*optimiser).eliminateChecks},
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
