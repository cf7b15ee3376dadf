package spirv

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// tracer runs a plan as a device would, and lists the regions that it passes.
type tracer struct {
	*layout
	choices []bool // of the branches in turn; the run ends with them
	next    regionID
	passed  []regionID
}

func (r *tracer) run(list [2]int32, entered regionID) (jump statementKind, jumped bool) {
	for i := list[0]; i < list[1]; i = r.statements[i].end {
		s := r.statements[i]
		var inner [2]int32
		body := [2]int32{i + 1, s.middle}
		switch s.kind {
		case runRegion:
			r.passed = append(r.passed, s.region)
			if len(r.passed) == len(r.choices) {
				return endWave, true
			}
		case takeEdge:
			if r.regions[s.target].named {
				r.next = s.target
			}
		case branchOn:
			inner = [2]int32{s.middle, s.end}
			if r.choices[len(r.passed)] != s.negated {
				inner = body
			}
		case guardNext:
			r.eachTarget(s.loop, s.target, func(target regionID) {
				if target == r.next {
					inner = body
				}
			})
		case guardEntry:
			if s.target == entered {
				inner = body
			}
		case repeat:
			for jump = continueLoop; jump != breakLoop && r.next != r.ended; {
				jump, _ = r.run(body, r.next)
				if jump == endWave {
					return endWave, true
				}
			}
		default:
			return s.kind, true
		}
		if jump, jumped = r.run(inner, entered); jumped {
			return jump, true
		}
	}
	return continueLoop, false
}

func nesting(list []statement) (depth int) {
	var ends []int32
	for i, s := range list {
		ends = slices.DeleteFunc(ends, func(end int32) bool { return end <= int32(i) })
		depth, ends = max(depth, len(ends)-1), append(ends, s.end)
	}
	return depth
}

func checkPlan(t rapid.TB, f *ir.Func, uneven bool, choices []bool) {
	f.Tidy()
	r := &tracer{layout: plan(f, uneven), choices: choices}
	r.run([2]int32{1, r.statements[0].end}, 0)
	want := []regionID{0}
	for len(want) < len(choices) {
		succs := r.regions[want[len(want)-1]].succs
		if len(succs) == 0 {
			break
		} else if !choices[len(want)] {
			succs = succs[len(succs)-1:]
		}
		want = append(want, succs[0])
	}
	if !slices.Equal(r.passed, want) {
		t.Fatalf("the plan passes %v, and the graph %v:\n%v", r.passed, want, f)
	}
	if depth := nesting(r.statements); depth > 64 {
		t.Fatalf("the plan is %d deep", depth)
	}
}

func TestAPlanGoesWhereItsGraphDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b, n := ir.NewBuilder(ir.NewFunc(32)), rapid.IntRange(3, 16).Draw(t, "blocks")
		b.Blocks = make([]ir.Block, n)
		for from := range ir.BlockID(n) {
			b.Block = from
			if rapid.IntRange(0, 3).Draw(t, "barrier") == 0 {
				b.Value(ir.Barrier, ir.Void, 0)
			}
			count := rapid.SampledFrom([]int{2, 2, 1, 2, 0}).Draw(t, "edges")
			for _, to := range rapid.SliceOfNDistinct(rapid.IntRange(1, n-1), count, count, rapid.ID).Draw(t, "successors") {
				b.Link(from, ir.BlockID(to))
			}
		}
		checkPlan(t, b.Func, rapid.Bool().Draw(t, "uneven"), rapid.SliceOfN(rapid.Bool(), 60, 60).Draw(t, "choices"))
	})
}

func TestDeepNestsAreFlattened(t *testing.T) {
	const depth = 150
	for _, loops := range []bool{false, true} {
		rapid.Check(t, func(t *rapid.T) {
			f := ir.NewFunc(32)
			f.Blocks = make([]ir.Block, 2*depth+2)
			for b := range ir.BlockID(2*depth + 1) {
				f.Link(b, b+1)
				if mirror := 2*depth + 1 - b; b > 0 && b != depth && (mirror < b) == loops {
					f.Link(b, mirror)
				}
			}
			choices := slices.Repeat([]bool{true}, 4*depth)
			for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(choices)-1), 0, 6).Draw(t, "turnings") {
				choices[i] = false
			}
			checkPlan(t, f, false, choices)
		})
	}
}
