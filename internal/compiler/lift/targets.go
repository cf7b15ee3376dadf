package lift

import (
	"math"
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// targetSets lists where each indirect jump has been found to go. They are
// guesses: the program checks its target, and stops if it is not listed.
type targetSets map[ir.Offset][]ir.Offset

// learnTargets adds what f shows about its jumps, and reports whether that
// was anything new.
func (l *lifter) learnTargets(f *ir.Func, program *work.Program) (learned bool) {
	if len(l.jumps) == 0 {
		return false
	}
	jumps := map[ir.Offset]indirectJump{}
	for _, jump := range l.jumps {
		jumps[jump.at] = jump
	}
	dominators, spills := f.Dominators(), findSpills(f)
	for v := range f.All {
		n := &f.Nodes[v]
		if checks, _ := checksTarget(f, v); !checks || jumps[n.At].returns && f.Op(f.Arg(v, 1)) != ir.Const {
			continue
		}
		search := valueSearch{Func: f, code: l.code, checks: rangeChecks(f, dominators, n.Block),
			function: l.functionAround(n.At, program), spills: spills, known: map[question]valueSet{}}
		for _, target := range search.candidates(f.Arg(v, 1), jumps[n.At].call, program) {
			at, near := l.code.offset(uint64(target))
			if near && !slices.Contains(l.targets[n.At], at) && len(l.code.peek(at, 4)) >= 4 && len(l.targets[n.At]) < maxValues {
				l.targets[n.At], learned = append(l.targets[n.At], at), true
			}
		}
	}
	return learned
}

// functionAround returns the bounds of the function that holds an instruction.
func (l *lifter) functionAround(at ir.Offset, program *work.Program) [2]ir.Offset {
	bounds := [2]ir.Offset{math.MinInt32, math.MaxInt32}
	for _, function := range append(slices.Clip(program.Functions), program.Entry) {
		if start, _ := l.code.offset(uint64(function)); start <= at {
			bounds[0] = max(bounds[0], start)
		} else {
			bounds[1] = min(bounds[1], start)
		}
	}
	return bounds
}

// candidates turns the values found for a jump into targets. The search also
// finds what inactive lanes happen to hold, so a call keeps only functions.
func (s *valueSearch) candidates(v ir.Value, call bool, program *work.Program) (targets []memory.Address) {
	f, found := s.Func, s.values(v)
	if !found.complete && slices.ContainsFunc(s.checks, func(check rangeCheck) bool { return !check.bounds() }) {
		s.heed = heedAll
		found = s.values(v)
	}
	trusted := found.complete && (!call || len(found.some) == 1) || len(program.Functions) == 0
	for _, value := range found.some {
		if target := memory.Cut(value); trusted || slices.Contains(program.Functions, target) {
			targets = append(targets, target)
		}
	}
	if found.complete {
		return targets
	}
	if len(targets) == 0 || s.fromLanes || s.gaveUp() { // any function whose address the program keeps may be the one
		kept := map[uint32]bool{}
		for v := range f.All {
			for _, arg := range f.Args(v) {
				if bits, ok := f.Constant(arg); ok && f.Op(v) != ir.Stop {
					kept[uint32(bits)] = true
				}
			}
		}
		targets = append(targets, slices.DeleteFunc(slices.Clone(program.Functions), func(a memory.Address) bool { return !kept[uint32(a)] })...)
	}
	targets = append(targets, program.Pointed...)
	if len(targets) == 0 {
		return program.Functions
	}
	return targets
}
