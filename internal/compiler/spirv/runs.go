package spirv

import (
	"cmp"
	"slices"

	sf "github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/arena"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/gospv"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// On a host that flushes the denormals that the guest keeps, a run of float
// arithmetic is done by the host anyway, with a watch for tiny operands. One
// branch at its end does it over, exactly, if there was any.
//
// Arithmetic whose NaNs are exposed is done in runs too, on any host. A NaN passes
// through sums and products, so only the last results of a run are tested.

// maxRun bounds a run's arithmetic, since its operands stay alive to its end.
// What a redo can load again counts only towards maxLongRun.
const maxRun, maxLongRun = 24, 96

// run is the values that may have to be computed again.
type run struct {
	members   []ir.Value
	guesses   []ir.Value       // its arithmetic, all of one width and mode
	grains    map[ir.Value]int // of the members, and of what is being watched
	reloads   []ir.Value       // from LDS, since that last changed
	reloading int              // the guesses that use them
	watches   []watch
	redoing   bool
	usesLeft  []int32  // by value: the uses that are not in a run's members
	lastHalf  ir.Value // the latest call in f16, unless a redo has come since

	speculation *speculation // nil outside a loop's first version
}

// isGuess reports whether the host's result for v is only likely to be right.
func (e *emitter) isGuess(v ir.Value) bool {
	if e.Op(v) != ir.Call {
		return false
	}
	kind, args := e.nativeOf(v).kind, e.Args(v)
	if kind == emulated || kind > fused {
		return e.computesInHalves(v) && e.needsGuestNaN(v)
	}
	f, nearest, ok := e.floatsOf(e.Type(v), args[len(args)-1])
	return ok && nearest && (f.losesDenormals() || e.needsGuestNaN(v)) && (kind != fused || f.host.FusedFMA)
}

// isPlain has the operations that are simple, and neither begin a run nor end one that they do not use.
var isPlain = func() (set ir.OpSet) {
	for op := range set {
		set[op] = ir.Op(op).Evaluable() || ir.Op(op) == ir.Extract
	}
	return set
}()

// computeAll writes consecutive values.
func (e *emitter) computeAll(values []ir.Value) {
	for ; len(values) > 0; values = values[1:] {
		v := values[0]
		if len(e.members) == 0 && e.slots == 1 && isPlain[e.Op(v)] { // as most are
			e.at = e.Nodes[v].At
			e.define(v, 0, e.simple(v, 0))
			continue
		}
		if group := e.underOnePredicate(values); len(group) > 0 {
			e.finishRun()
			e.accessTogether(group)
			values = values[len(group)-1:]
			continue
		}
		guess := e.isGuess(v)
		depends := len(e.members) > 0 && slices.ContainsFunc(e.Args(v), func(arg ir.Value) bool { return slices.Contains(e.members, arg) })
		room := min(maxRun+e.reloading, maxLongRun)
		if guess && len(e.guesses) > 0 && (len(e.guesses) >= room || e.floatsOfCall(v) != e.floatsOfCall(e.guesses[0])) ||
			depends && !guess && (!e.Op(v).Evaluable() || len(e.members) >= 4*room) || len(e.reloads) > 0 && e.mayChangeLDS(v) {
			e.finishRun()
			depends = false
		}
		if e.mayBeReloaded(v) {
			e.reloads = append(e.reloads, v)
		}
		e.at = e.Nodes[v].At
		if guess {
			e.watchOperands(v)
			if e.slots <= FewCopies && slices.ContainsFunc(e.Args(v), func(arg ir.Value) bool { return slices.Contains(e.reloads, arg) }) {
				e.reloading++
			}
		}
		e.compute(v)
		if guess || depends {
			e.members = append(e.members, v)
		}
	}
	e.finishRun()
}

func (e *emitter) mayBeReloaded(v ir.Value) bool {
	n := &e.Nodes[v]
	return n.Op == ir.Load && n.Access().Space == ir.LDS && n.Access().Flags&ir.Coherent == 0
}

func (e *emitter) mayChangeLDS(v ir.Value) bool {
	n := &e.Nodes[v]
	return n.Op == ir.Barrier || n.Op == ir.WaveSync || n.Op == ir.Fence || n.IsAccess() && n.Access().Space == ir.LDS && !e.mayBeReloaded(v)
}

// recompute writes a run's members again. It loads their operands from LDS afresh,
// each as late as it can, so that no register has to keep them.
func (e *emitter) recompute() {
	var first map[int]spv.ID // by cell
	if len(e.reloads) > 0 {
		first = map[int]spv.ID{}
	}
	for _, v := range e.members {
		for _, arg := range e.Args(v) {
			if !slices.Contains(e.reloads, arg) || first[e.cell(arg, 0, 0)] != 0 {
				continue
			}
			for slot := range e.copies(arg) {
				cell := e.cell(arg, slot, 0)
				first[cell], e.ids[cell] = e.ids[cell], e.predicated(arg, slot)[0]
			}
		}
		e.compute(v)
	}
	for cell, id := range first {
		e.ids[cell] = id
	}
}

func (e *emitter) someNaN(results []ir.Value) spv.ID {
	some := e.m.Truth(false)
	for _, v := range results {
		for slot := range e.copies(v) {
			some = e.or(some, e.floatsOfCall(v).isNaN(e.id(v, slot)))
		}
	}
	return some
}

func (e *emitter) finishRun() {
	if len(e.members)+len(e.reloads)+len(e.grains) == 0 {
		e.lastHalf = 0
		return
	}
	if needsRedo := e.or(e.sawTiny(), e.someNaN(e.lastExposed())); needsRedo != e.m.Truth(false) {
		e.redo(needsRedo)
	}
	e.clearRun()
}

func (e *emitter) clearRun() {
	clear(e.grains)
	e.members, e.watches, e.guesses, e.reloads = e.members[:0], e.watches[:0], e.guesses[:0], e.reloads[:0]
	e.reloading, e.lastHalf = 0, 0
}

// lastExposed returns the run's exposed results whose NaN no other would inherit.
func (e *emitter) lastExposed() (last []ir.Value) {
	for _, v := range e.guesses {
		if !e.needsGuestNaN(v) {
			continue
		}
		f := e.floatsOfCall(v)
		for _, arg := range e.Args(v) {
			if !f.halves {
				arg, _ = f.unsigned(arg)
			} else if source, index := e.halfSource(arg); index == 0 {
				arg = source
			}
			last = slices.DeleteFunc(last, func(earlier ir.Value) bool { return earlier == arg && e.floatsOfCall(arg) == f })
		}
		last = append(last, v)
	}
	return last
}

func (e *emitter) redo(needsRedo spv.ID) {
	if e.usesLeft == nil {
		e.usesLeft = e.UseCounts()
	}
	for _, v := range e.members {
		for _, arg := range e.Args(v) {
			e.usesLeft[arg]--
		}
	}
	types := arena.Room[spv.ID](e.Arena, len(e.members)*e.slots)
	eachResult := func(do func(v ir.Value, slot int)) {
		for _, v := range e.members {
			for slot := 0; e.usesLeft[v] > 0 && slot < e.copies(v); slot++ {
				do(v, slot)
			}
		}
	}
	results := func() []spv.ID {
		ids := arena.Room[spv.ID](e.Arena, len(types))
		eachResult(func(v ir.Value, slot int) { ids = append(ids, e.id(v, slot)) })
		return ids
	}
	eachResult(func(v ir.Value, _ int) { types = append(types, e.typeOf(e.Type(v))) })
	merged := e.when(needsRedo, types, results(), func() []spv.ID {
		e.redoing = true
		if f := e.floatsOfCall(e.guesses[0]); f.losesDenormals() && (f.width == ir.I64 || e.slots > FewCopies) && len(e.guesses)*e.slots > 2 {
			e.redoInLoop(f)
		} else {
			e.recompute()
		}
		return results()
	})
	e.redoing = false
	for _, v := range e.members {
		e.ids[e.cell(v, 0, 0)] = 0 // neither version may be used from now on
	}
	eachResult(func(v ir.Value, slot int) {
		e.define(v, slot, merged[0])
		merged = merged[1:]
	})
}

// redoInLoop makes exact one guess in each iteration of a loop. That is slower, but has
// one copy of the exact arithmetic where drivers would take minutes over many.
func (e *emitter) redoInLoop(f *floats) {
	eachGuess := func(do func(v ir.Value, slot, iteration int)) {
		iteration := 0
		for _, v := range e.guesses {
			for slot := range e.copies(v) {
				do(v, slot, iteration)
				iteration++
			}
		}
	}
	var types, values []spv.ID
	eachGuess(func(v ir.Value, slot, _ int) { types, values = append(types, f.bits), append(values, e.id(v, slot)) })
	iterations := len(values)
	l := e.f.Loop(append(types, e.u32), append(values, e.word(0)))
	eachGuess(func(v ir.Value, slot, iteration int) { e.define(v, slot, l.Values[iteration]) })
	for _, v := range e.members {
		if !slices.Contains(e.guesses, v) {
			e.compute(v)
		}
	}
	l.While(e.test(spv.OpULessThan, l.Values[iterations], e.word(uint32(iterations))))

	var operands [3]spv.ID // a sum and a product are fused ones too
	current := make([]spv.ID, iterations)
	eachGuess(func(v ir.Value, slot, iteration int) {
		own := f.asFused(v, slot)
		current[iteration] = e.test(spv.OpIEqual, l.Values[iterations], e.word(uint32(iteration)))
		for i := range operands {
			operands[i] = e.choose(f.bits, current[iteration], own[i], cmp.Or(operands[i], own[i]))
		}
	})
	var exact spv.ID
	if f.width == ir.I32 && e.Host.Float64 {
		exact = f.inDoubles(fused, true, operands[:])
		if slices.ContainsFunc(e.guesses, e.needsGuestNaN) {
			exact = f.orNaNOf(operands, exact)
		}
	} else {
		fma := sf.FMA32Builtin
		if f.width == ir.I64 {
			fma = sf.FMA64Builtin
		}
		exact = e.callPure(fma, gospv.Value{ID: operands[0]}, gospv.Value{ID: operands[1]}, gospv.Value{ID: operands[2]},
			gospv.Value{Known: true, Bits: uint64(f.mode)})
	}
	for iteration := range values {
		values[iteration] = e.choose(f.bits, current[iteration], exact, l.Values[iteration])
	}
	l.End(append(values, e.op(spv.OpIAdd, l.Values[iterations], e.word(1)))...)
	e.result.Loops = true
}
