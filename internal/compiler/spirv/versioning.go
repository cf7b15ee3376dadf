package spirv

import (
	"math"
	"slices"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// A loop that only reads memory is written twice. The first version has no redo
// after each run of guesses: its watches go on from one iteration to the next. If
// they have seen anything by its end, the second version does the whole loop over.

// speculation is the state of a first version.
type speculation struct {
	loop     *loop
	least    []watch // with a variable for each
	nans     spv.ID  // a variable: an f32 that any exposed NaN makes one too
	absorbed map[ir.Value]bool
	// Operands from before the loop are watched once, after it.
	invariants []requirement
	// watchedIn has, for the values that have their grain from a watch, the region of that.
	watchedIn map[ir.Value]*region
	region    *region // being written
}

type requirement struct {
	f     *floats
	v     ir.Value
	grain int
}

// mayBeVersioned is for a loop that mayBeReentered.
func (e *emitter) mayBeVersioned(l *loop) bool {
	return e.result.Lowering == LaneLocal && e.loopHas(l, e.isGuess) && !e.loopHas(l, func(v ir.Value) bool {
		switch op := e.Op(v); op {
		case ir.CallMemory, ir.CallDevice:
			return e.Callee(v).Effect == builtin.Writes
		default:
			return op == ir.Store || op == ir.Atomic || op == ir.Export || op == ir.Fence
		}
	})
}

// inTwoVersions writes a loop that is sure to end.
func (e *emitter) inTwoVersions(l *loop, write func()) {
	f, position := e.f, e.position
	e.declareBudget()
	var restores []func()
	save := func(t, variable spv.ID) {
		value := f.Op(spv.OpLoad, t, variable)
		restores = append(restores, func() { f.Do(spv.OpStore, variable, value) })
	}
	e.eachPhi(e.regions[l.headers[0]].block, func(phi ir.Value, _ int, variable spv.ID) { save(e.typeOf(e.Type(phi)), variable) })
	for _, variable := range []spv.ID{e.next, e.fuel, e.stopSite} {
		save(e.u32, variable)
	}

	s := &speculation{loop: l, nans: f.Local(e.m.Float(32), e.m.F32(0)), absorbed: e.absorbedIn(l), watchedIn: map[ir.Value]*region{}}
	e.speculation = s
	write()
	e.speculation, e.position = nil, position
	clear(e.grains)

	// The variables are left as the loop's next run must find them.
	take := func(t, variable, initial spv.ID) spv.ID {
		defer f.Do(spv.OpStore, variable, initial)
		return f.Op(spv.OpLoad, t, variable)
	}
	for _, w := range s.least {
		e.watches = append(e.watches, watch{w.limit, take(e.u32, w.least, e.word(noKey))})
	}
	for _, r := range s.invariants {
		r.f.require(r.v, r.grain)
	}
	needsRedo := e.or(e.sawTiny(), e.test(spv.OpIsNan, take(e.m.Float(32), s.nans, e.m.F32(0))))
	e.clearRun()
	f.If(needsRedo, func() {
		for _, restore := range restores {
			restore()
		}
		write()
	}, nil)
}

// speculate writes a region of a first version.
func (e *emitter) speculate(p *region) {
	s, f := e.speculation, e.f
	for v, home := range s.watchedIn {
		if e.position > home.to {
			delete(e.grains, v)
			delete(s.watchedIn, v)
		}
	}
	s.region = p
	for _, v := range p.values {
		e.at = e.Nodes[v].At
		if e.isGuess(v) {
			e.watchOperands(v)
		}
		e.compute(v)
	}
	for _, w := range e.watches {
		i := slices.IndexFunc(s.least, func(other watch) bool { return other.limit == w.limit })
		if i < 0 {
			i, s.least = len(s.least), append(s.least, watch{w.limit, f.Local(e.u32, e.word(noKey))})
		}
		f.Do(spv.OpStore, s.least[i].least, f.Ext(spv.GLSLUMin, e.u32, e.op(spv.OpLoad, s.least[i].least), w.least))
	}
	e.gatherNaNs(slices.DeleteFunc(e.lastExposed(), func(v ir.Value) bool { return s.absorbed[v] }))
	e.watches, e.guesses = e.watches[:0], e.guesses[:0]
}

// gatherNaNs takes in two f32 with one instruction. Infinities may make a NaN
// there too, which only costs time.
func (e *emitter) gatherNaNs(results []ir.Value) {
	f32, factors := e.m.Float(32), []spv.ID(nil)
	for _, v := range results {
		if f := e.floatsOfCall(v); f.width == ir.I32 && !f.halves {
			factors = append(factors, f.asFloat(e.id(v, 0)))
		} else {
			factors = append(factors, e.choose(f32, f.isNaN(e.id(v, 0)), e.m.F32(float32(math.NaN())), e.m.F32(0)))
		}
	}
	for pair := range slices.Chunk(factors, 2) {
		sum := e.f.Op(spv.OpLoad, f32, e.speculation.nans)
		e.f.Do(spv.OpStore, e.speculation.nans, e.f.ExactExt(spv.GLSLFma, f32, pair[0], pair[len(pair)-1], sum))
	}
}

// deferWatch reports whether v has a grain in every iteration, given only a watch
// on what comes from before the loop. No guess is a denormal, so a sum that goes
// around the loop needs no other.
func (f *floats) deferWatch(v ir.Value, grain int) bool {
	s := f.speculation
	comesFromBefore := func(v ir.Value) bool { return f.Op(v) == ir.Const || f.regions[f.info[v].home].loop != s.loop }
	sources := []ir.Value{v}
	if header := f.regions[s.loop.headers[0]].block; f.Op(v) == ir.Phi && f.Nodes[v].Block == header && grain == f.finest() {
		sources = slices.DeleteFunc(slices.Clone(f.Args(v)), func(arg ir.Value) bool {
			return !comesFromBefore(arg) && f.isGuess(arg) && f.floatsOfCall(arg) == f
		})
	}
	if len(sources) != 1 || !comesFromBefore(sources[0]) || f.Op(sources[0]) != ir.Const && !f.atHand(sources[0]) {
		v, _ = f.unsigned(v)
		s.watchedIn[v] = s.region
		return false
	}
	s.invariants = append(s.invariants, requirement{f, sources[0], grain})
	return true
}

// absorbedIn finds the guesses that only other guesses use. Those inherit any NaN.
func (e *emitter) absorbedIn(l *loop) map[ir.Value]bool {
	if e.uses == nil {
		e.uses = e.UseCounts()
	}
	absorbed, byGuesses := map[ir.Value]bool{}, map[ir.Value]int32{}
	for _, member := range l.members {
		for _, v := range e.regions[member].values {
			if !e.isGuess(v) {
				continue
			}
			f := e.floatsOfCall(v)
			for _, arg := range e.Args(v) {
				if inner, _ := f.unsigned(arg); e.uses[arg] == 1 {
					arg = inner
				}
				if e.isGuess(arg) && e.floatsOfCall(arg) == f {
					byGuesses[arg]++
					absorbed[arg] = byGuesses[arg] == e.uses[arg]
				}
			}
		}
	}
	return absorbed
}
