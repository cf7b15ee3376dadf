// Package spirv writes an optimised program as a SPIR-V module that keeps to
// package abi.
//
// An invocation carries one lane, or in the folded lowering several: its slots.
// A divergent value has an id for each slot, and a uniform value has one.
package spirv

import (
	"cmp"
	"errors"
	"sync"

	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/arena"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/opt"
	"github.com/wavelift/wavelift/internal/compiler/spirv/gospv"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// Options describe the module to write.
type Options struct {
	Host          abi.Host
	HostFloat     bool // take the host's denormals and fma
	Reproducible  bool // approximate instructions give the CPU's bits, slowly
	FullSubgroups bool // even a lane-local module gets them, of the host's size
	Waves         uint32
	LDSBytes      uint32
	ScratchBytes  uint32
	Stage         Stage // nil for compute
	Dispatch      bool  // the program is no stage of a draw
}

// Stage is the part of a draw's shader that meets the pipeline.
// Unless it is a GroupStage, an invocation is one lane, and a subgroup is a partly
// filled wave.
type Stage interface {
	Model() spv.ExecutionModel
	// Finish may rewrite an optimised program that is not lane-local.
	Finish(f *ir.Func) *ir.Func
	// Begin and End write the start and the end of the entry point. The program
	// runs between them in another function, so they share Private variables.
	Begin(entry *spv.Function)
	// End is given the number in its group of each slot's lane, if there are groups.
	End(entry *spv.Function, lanes []spv.ID)
	// Input returns a LaneInput or a WaveInput as a 32-bit integer.
	Input(f *spv.Function, op ir.Op, imm uint64) spv.ID
	Export(f *spv.Function, imm uint64, slot int, value spv.ID)
}

// GroupStage is a Stage that has workgroups, as a mesh shader does.
type GroupStage interface {
	Stage
	// Limits are the most invocations and shared bytes of a workgroup.
	Limits(abi.Host) (invocations, sharedBytes uint32)
	// Join comes between the program and End, and may find fault with the whole group.
	Join(entry *spv.Function, lanes []spv.ID, stop StopIf)
}

// StopIf reports a problem, with a 32-bit value, where a condition holds.
type StopIf func(cond spv.ID, at ir.Offset, p ir.Problem, value spv.ID)

// QuadStage is a Stage whose lanes come in quads, as a fragment shader's do.
type QuadStage interface {
	Stage
	// HasQuadWaves reports whether each quad is a wave of its own. Its invocations
	// then carry the idle lanes too, which a subgroup would lack.
	HasQuadWaves() bool
	// Check comes between the program and End, and may find fault with the inputs.
	Check(entry *spv.Function, stop StopIf)
	// HearHelpers reports whether live invocations must publish the stops of helpers.
	HearHelpers() bool
}

// HasGroups reports whether a stage, which is nil for compute, has workgroups.
func HasGroups(s Stage) bool {
	_, grouped := s.(GroupStage)
	return grouped || s == nil
}

// HostFor returns a host with the limits of a stage.
func HostFor(s Stage, host abi.Host) abi.Host {
	if grouped, ok := s.(GroupStage); ok {
		host.MaxInvocations, host.SharedBytes = grouped.Limits(host)
	}
	return host
}

// Lowering is how a wave maps to invocations.
type Lowering string

// The lowerings.
const (
	LaneLocal Lowering = "lane-local" // an invocation for each lane, and no waves
	Subgroup  Lowering = "subgroup"   // a subgroup for each wave, an invocation for each lane
	Folded    Lowering = "folded"     // a subgroup for each wave, several lanes in each invocation
)

// Module is a finished module.
type Module struct {
	Words        []uint32
	Tables       []uint32 // constants for abi.ParamTables
	Lowering     Lowering
	Invocations  uint32 // in a workgroup
	LDSBuffer    uint32 // bytes for each workgroup: its LDS, unless that is shared memory, and then any large scratch
	Loops        bool
	Approximates bool   // its last bits may be the device's own
	GroupWork    uint64 // a guess at the instructions of all lanes of a workgroup
	// It looks addresses up, and so may read or write more than its preamble lists.
	ReadsAnywhere, WritesAnywhere bool
	Sites                         []Site
}

// Site is a place at which a module can stop.
type Site struct {
	At      ir.Offset
	Problem ir.Problem // the zero Problem: the budget ran out
}

type emitter struct {
	*ir.Func
	Options
	result Module
	err    error

	m             *spv.Module
	f             *spv.Function // being written
	library       *gospv.Compiler
	at            ir.Offset
	natives       []native      // by built-in
	foldabilities []foldability // by value
	allFloats     map[floatsKey]*floats
	lastFloats    *floats
	exposure      *exposure
	keptNaNs      func() *exposure // for halves, whose NaNs are the guest's even in memory

	void, boolean, u32, u64 spv.ID
	types                   [ir.Tuple]spv.ID
	vectorTypes             [5]spv.ID // of so many dwords

	values
	wave
	slotLoops
	bindings
	heldMappings
	images map[spv.ID]spv.ID // the variable of abi.ImageSet, by the type of its elements
	local
	flow
	run
	helpers [purposes]arena.Map[*spv.Function] // by variant
}

// Emit writes a program. The error is an *opt.Unsupported if the host cannot run it.
func Emit(p *opt.Program, o Options) (*Module, error) {
	m := spv.NewTemporary(p.Arena, 128+len(p.Nodes)/8)
	e := arena.Ptr(p.Arena, emitter{Func: p.Func, Options: o, m: m, library: gospv.New(m), images: map[spv.ID]spv.ID{},
		allFloats: map[floatsKey]*floats{},
		void:      m.Void(), boolean: m.Bool(), u32: m.Int(32), u64: m.Int(64)})
	e.types = [...]spv.ID{e.void, e.boolean, e.u32, e.u64}
	e.chooseLowering(p.LaneLocal)
	e.declareBindings(p.Preamble.Words)
	e.library.PlaceTables(func(f *spv.Function) spv.ID {
		defer e.within(f)()
		return e.typedParameter(ir.I64, abi.ParamTables)
	})
	if !o.Host.Float64 {
		e.library.EmulateDoubles(e.softDouble)
	}
	e.declareLocalMemory(!p.EvenBarriers)

	body := m.Function(e.void)
	const usualWords = 16 // for each value
	body.Reserve(usualWords * len(p.Nodes))
	e.f = body
	e.natives, e.exposure = nativesOf(p.Builtins, o.Reproducible), findExposure(p.Func, 0, e.Dispatch)
	e.keptNaNs = sync.OnceValue(func() *exposure { return findExposure(p.Func, allPlaces, false) })
	e.program(plan(p.Func, !p.EvenBarriers))
	e.entryPoint(body)
	if m.Has(spv.CapabilityFloat64) && !o.Host.Float64 {
		return nil, errors.New("internal error: the module has 64-bit floats, and the device has none")
	}
	if e.err != nil {
		return nil, e.err
	}
	e.result.Words, e.result.Tables, e.result.Approximates = m.Words(), e.library.Tables(), e.approximates()
	result := e.result // which keeps neither the emitter nor its arena alive
	result.Sites = append([]Site(nil), result.Sites...)
	return &result, nil
}

// entryPoint wraps the body, which may return from anywhere.
func (e *emitter) entryPoint(body *spv.Function) {
	m, main := e.m, e.m.Function(e.void)
	e.f = main
	if e.Stage != nil {
		m.EntryPoint(e.Stage.Model(), main, "main")
		e.Stage.Begin(main)
	} else {
		m.EntryPoint(spv.ExecutionModelGLCompute, main, "main")
	}
	if HasGroups(e.Stage) {
		m.ExecutionMode(main, spv.ExecutionModeLocalSize, e.result.Invocations, 1, 1)
	}
	if e.Host.PreservesSpecials {
		m.Capability(spv.CapabilitySignedZeroInfNanPreserve)
		m.ExecutionMode(main, spv.ExecutionModeSignedZeroInfNanPreserve, 32)
		if m.Has(spv.CapabilityFloat64) {
			m.ExecutionMode(main, spv.ExecutionModeSignedZeroInfNanPreserve, 64)
		}
		if m.Has(spv.CapabilityFloat16) {
			m.ExecutionMode(main, spv.ExecutionModeSignedZeroInfNanPreserve, 16)
		}
	}
	if e.Host.MaximalReconvergence && e.result.Lowering != LaneLocal {
		m.Extension("SPV_KHR_maximal_reconvergence")
		m.ExecutionMode(main, spv.ExecutionModeMaximallyReconvergesKHR)
	}
	e.withHeldMappings(func() { main.Call(e.void, body) })
	stopIf := func(cond spv.ID, at ir.Offset, p ir.Problem, value spv.ID) {
		e.stop(cond, e.site(at, p), e.pack(value, e.word(0)))
	}
	if quads, ok := e.Stage.(QuadStage); ok {
		if len(e.result.Sites) != 0 && quads.HearHelpers() {
			e.shareStopInQuad()
		}
		quads.Check(main, stopIf)
	}
	e.publishStop()
	if group, ok := e.Stage.(GroupStage); ok { // what it finds may only follow from an earlier stop
		group.Join(main, e.lanesInGroup(), stopIf)
		e.publishStop()
	}
	e.result.Loops = e.result.Loops || e.library.Loops()
	if e.result.Loops && e.Host.CutsLoops {
		e.detectCutLoops()
	}
	if e.Stage != nil {
		e.Stage.End(main, e.lanesInGroup())
	}
	if main.Open() {
		main.Return()
	}
}

func (e *emitter) refuse(what string) {
	e.err = cmp.Or[error](e.err, &opt.Unsupported{What: what + " is not supported", At: e.at})
}

// helperKey names a function of the emitter's own.
type helperKey struct {
	purpose purpose
	variant uint64
}

type purpose uint64

const (
	notesStop purpose = iota
	looksUp
	looksUpToStore
	loadsGlobal
	storesGlobal
	computesInDoubles
	computesByHand
	picksNaN
	paysDebt
	locatesLDS

	purposes
)

// helper returns a function that is written once for each key.
func (e *emitter) helper(key helperKey, result spv.ID, params []spv.ID, write func(args []spv.ID) spv.ID) *spv.Function {
	place := e.helpers[key.purpose].At(e.Arena, key.variant)
	f := *place
	if f == nil {
		f = e.m.Function(result, params...)
		*place = f
		defer e.within(f)()
		if value := write(f.Params); result == e.void {
			f.Return()
		} else {
			f.Return(value)
		}
	}
	return f
}
