package lift

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// Drivers join a prologue or an epilogue to a shader by a jump whose target is
// in the user data, or in memory that they point to. Such a program is lifted
// for the targets of one launch. So is the jump between the halves of a split program.

// pinnedWord is a word of user data that a program was lifted for.
type pinnedWord struct{ index, value uint32 }

// loadedTarget is where a jump goes, by what was in memory at the launch. The
// pointer to it may change from draw to draw, so that is not pinned. The program
// still checks the target, in case it has overwritten it.
type loadedTarget struct {
	value ir.Value
	destination
}

// destination is the zero value for any target at which there can be no code.
type destination struct {
	to     ir.Offset
	mapped bool
}

func (e *launchValues) destinationOf(v ir.Value) destination {
	target, known := e.Eval(v)
	to, near := offsetFrom(e.dispatch.Program.Entry, target)
	if !known || !near || e.memory.Read(memory.Cut(target), make([]byte, 4)) != nil {
		return destination{}
	}
	return destination{to, true}
}

// liftDispatch is Lift, but it follows jumps that only the launch explains.
func liftDispatch(d *work.Dispatch, m memory.Reader, form Form) (*Program, error) {
	state, guesses := d.State, map[ir.Offset]ir.Offset{}
	var pinned []pinnedWord
	var unguessed []Region
	for round := 0; ; round++ {
		targets := targetSets{}
		for jump, to := range guesses {
			targets[jump] = []ir.Offset{to}
		}
		p, err := liftKept(&d.Program, &state, m, form, targets)
		if err != nil {
			return nil, err
		}
		if len(guesses) == 0 {
			unguessed = p.Regions
		} else {
			p.unguessed = unguessed
		}
		words := userDataOfJumps(p.Func)
		p.pinned = pinned
		if words == 0 && !p.loadTargets(d, m, guesses, round < maxRounds) {
			return p, nil
		}
		state.FixedSGPRs |= words
		for i := range uint32(work.TableData) {
			if words>>i&1 != 0 {
				state.Fixed[i], pinned = d.UserData[i], append(pinned, pinnedWord{i, d.UserData[i]})
			}
		}
	}
}

// checksTarget reports whether v stops a jump to a target that was not foreseen,
// and whether that is every target.
func checksTarget(f *ir.Func, v ir.Value) (checks, always bool) {
	checks = f.Op(v) == ir.Stop && f.Problems[f.Nodes[v].Imm] == unknownTarget
	return checks, checks && f.IsConst(f.Arg(v, 0), 1)
}

// userDataOfJumps has a bit for each word from which a jump computes a target
// that lifting could not foresee at all.
func userDataOfJumps(f *ir.Func) (words uint32) {
	var seen []bool
	var trace func(v ir.Value)
	trace = func(v ir.Value) {
		if seen[v] {
			return
		}
		seen[v] = true
		if n := &f.Nodes[v]; n.Op == ir.UserData {
			words |= 1 << n.Imm
		} else if n.Op == ir.Phi || n.Op.Evaluable() {
			for _, arg := range f.Args(v) {
				trace(arg)
			}
		}
	}
	for v := range f.All {
		if _, always := checksTarget(f, v); always {
			seen = make([]bool, len(f.Nodes))
			trace(f.Arg(v, 1))
		}
	}
	return words
}

// maxRounds bounds a chain of loaded jumps, each of which costs another lifting.
const maxRounds = 16

// loadTargets notes where the launch sends the jumps that have no other target,
// and reports whether that adds to the guesses.
func (p *Program) loadTargets(d *work.Dispatch, m memory.Reader, guesses map[ir.Offset]ir.Offset, mayGuess bool) (learned bool) {
	launch := valuesAt(p.Func, d, m)
	for v := range p.Func.All {
		jump := p.Func.Nodes[v].At
		checks, always := checksTarget(p.Func, v)
		if !checks {
			continue
		}
		_, guessed := guesses[jump]
		if !guessed && !always {
			continue
		}
		target := loadedTarget{p.Func.Arg(v, 1), launch.destinationOf(p.Func.Arg(v, 1))}
		p.loaded = append(p.loaded, target)
		if !guessed && target.mapped && mayGuess {
			guesses[jump], learned = target.to, true
		}
	}
	return learned
}

// JumpsAlike reports whether a launch sends the program's jumps where it was lifted for.
func (p *Program) JumpsAlike(d *work.Dispatch, m memory.Reader) bool {
	if slices.ContainsFunc(p.pinned, func(w pinnedWord) bool { return d.UserData[w.index] != w.value }) {
		return false
	} else if p.loaded == nil {
		return true
	}
	launch := valuesAt(p.Func, d, m)
	return !slices.ContainsFunc(p.loaded, func(t loadedTarget) bool { return launch.destinationOf(t.value) != t.destination })
}
