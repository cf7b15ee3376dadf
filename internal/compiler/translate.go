// Package compiler takes a program from guest memory to a SPIR-V module, and
// keeps the modules for later dispatches.
package compiler

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/lift"
	"github.com/wavelift/wavelift/internal/compiler/opt"
	"github.com/wavelift/wavelift/internal/compiler/spirv"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// Target is what a module is made for, besides its program. It is comparable.
type Target struct {
	Host      abi.Host
	HostFloat bool    // take the host's denormals and fma
	DirtyBits bool    // see opt.Options
	Aliased   bool    // likewise
	Variant   Variant // nil for a dispatch
	// ReproducibleAbove is the words, if not 0, beyond which approximate instructions must give the CPU's bits.
	ReproducibleAbove int
}

// Variant fits a graphics program to the pipeline around it. It is comparable.
type Variant interface {
	// Adapt rewrites a lifted program, leaving f as it is, and guards what it takes
	// from d's user data.
	Adapt(f *ir.Func, d *work.Dispatch) (stage.Adapted, error)
}

// Module is a translated program.
type Module struct {
	*spirv.Module
	Preamble      *opt.Preamble
	Lifted        *lift.Program
	Shader        spirv.Stage     // the graphics stage that it is, or nil
	Geometry      *stage.Geometry // its buffers, if it is a stage of a draw that runs as compute
	ImageBuiltins bool            // see opt.Program
	Stats         backend.ProgramStats
	TranslateTime time.Duration
	Restored      bool // from the disk

	target   Target
	dispatch work.Dispatch // the first, for messages
}

// Translate makes a module of a dispatch's lifted program. Without a launch it
// serves any dispatch with the same state.
func Translate(lifted *lift.Program, d *work.Dispatch, target Target, launch *opt.Launch) (*Module, error) {
	if err := lifted.Refusals(d, lifted.Func); err != nil {
		return nil, err
	}
	m, adapted, err := newModule(lifted, d, target)
	if err != nil {
		return nil, err
	}
	f, stage := adapted.Func, adapted.Stage
	s := &d.State
	host := spirv.HostFor(stage, target.Host)
	options := opt.Options{Waves: s.Waves(), GuestLDS: s.LDSBytes, Launch: launch, DirtyBits: target.DirtyBits, Aliased: target.Aliased, Inspect: inspector(d),
		NoFastPaths: spirv.HoldsMappings(host), SkipsBranches: host.SkipsBranches}
	// A frame has too many draws for longer preambles, and a loop that is cut short proves nothing by ending.
	options.KeepsChecks = target.Variant != nil || host.CutsLoops
	if os.Getenv("WAVELIFT_LOWERING") != "" {
		options.WholeWaves = "WAVELIFT_LOWERING is set"
	} else if spirv.HasGroups(stage) && s.Waves()*s.Wave > host.MaxInvocations {
		options.WholeWaves = "the group has more lanes than the device has invocations"
	}
	if target.Variant == nil && s.Wave > spirv.FewCopies*host.Subgroup {
		options.ExchangesBelow = host.SharedBytes
	}
	program, err := opt.Run(f, options)
	if err == nil {
		if stage != nil && !program.LaneLocal {
			program.Func = stage.Finish(program.Func)
		}
		defer program.Release()
		o := spirv.Options{Host: host, HostFloat: target.HostFloat, FullSubgroups: launch != nil,
			Waves: s.Waves(), LDSBytes: program.LDSBytes, ScratchBytes: s.ScratchBytes, Stage: stage, Dispatch: s.Stage == work.Compute}
		m.Module, err = spirv.Emit(program, o)
		if err == nil && m.Approximates && m.sharesWorkWithCPU() {
			o.Reproducible = true
			m.Module, err = spirv.Emit(program, o)
		}
	}
	if unsupported, ok := errors.AsType[*opt.Unsupported](err); ok {
		return nil, stop.Refuse(lifted.Place(d, unsupported.At), "%s", unsupported.What)
	} else if err != nil {
		return nil, err
	}
	m.Preamble, m.ImageBuiltins = program.Preamble, program.ImageBuiltins
	m.Stats = backend.ProgramStats{Name: d.Program.Label(), Wave: s.Wave, Lowering: string(m.Lowering), Why: program.Why}
	return m, nil
}

// sharesWorkWithCPU reports whether some dispatches of a module are to run there, as one does that calls its host.
func (m *Module) sharesWorkWithCPU() bool {
	limit := m.target.ReproducibleAbove
	return limit != 0 && len(m.Words) > limit || m.MayInterrupt()
}

// newModule returns a module with no code yet, and what to write it from.
func newModule(lifted *lift.Program, d *work.Dispatch, target Target) (*Module, stage.Adapted, error) {
	m := &Module{Lifted: lifted, target: target, dispatch: *d}
	if target.Variant == nil {
		return m, stage.Adapted{Func: lifted.Func}, nil
	}
	adapted, err := target.Variant.Adapt(lifted.Func, d)
	m.Geometry = adapted.Geometry
	if m.Geometry == nil {
		m.Shader = adapted.Stage
	}
	return m, adapted, err
}

// inspector prints the IR after the pass that WAVELIFT_DUMP_IR names, or after
// "all". Any other value, such as "none", still has each pass verified.
func inspector(d *work.Dispatch) func(string, *ir.Func) {
	wanted := os.Getenv("WAVELIFT_DUMP_IR")
	if wanted == "" {
		return nil
	}
	return func(pass string, f *ir.Func) {
		if wanted == pass || wanted == "all" {
			fmt.Fprintf(os.Stderr, "%s after %s:\n%v\n", d.Program.Label(), pass, f)
		}
	}
}

// MayStop reports whether the module can fill a stop record.
func (m *Module) MayStop() bool { return len(m.Sites) > 0 }

// MayInterrupt reports whether the program may call its host, at which the module stops.
func (m *Module) MayInterrupt() bool {
	return slices.ContainsFunc(m.Sites, func(s spirv.Site) bool { return s.Problem == ir.Interrupt })
}

// Stop returns the error for a stop record that the module filled.
func (m *Module) Stop(site uint32, value uint64, origin stop.Place) error {
	if site == 0 || int(site) > len(m.Sites) {
		return fmt.Errorf("internal error: %s stopped at site %d of %d", m.Stats.Name, site, len(m.Sites))
	}
	d, s := m.dispatch, m.Sites[site-1]
	d.Origin = origin
	if s.Problem == (ir.Problem{}) {
		return ir.OutOfBudget(m.Lifted.Place(&d, s.At))
	}
	return m.Lifted.Stopped(&d, m.Lifted.Func, s.At, s.Problem, value)
}
