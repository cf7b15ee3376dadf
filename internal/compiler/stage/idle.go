package stage

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// The lanes of a pixel wave that have no quad are idle, but a program may turn them
// on and read them, as a reduction does. A subgroup has no invocations for them. So
// such a program gets a wave for each quad: see Pixel.QuadWaves.

// HasQuadWaves makes s a spirv.QuadStage.
func (s *Fragment) HasQuadWaves() bool { return s.QuadWaves }

// Finish rewrites an optimised program whose lanes share a wave.
func (s *Fragment) Finish(f *ir.Func) *ir.Func {
	s.needsHelpers = f.Some(func(v ir.Value) bool { return f.Op(v).CrossLane() && f.Op(v) != ir.SampleQuad })
	s.NeedsIdleLanes = !s.QuadWaves && (s.idleLanesVote || leavesQuads(f))
	if s.HelpersCannotLoad {
		f = withProxies(f)
	}
	if s.QuadWaves {
		f = inFirstQuad(f)
	}
	return f
}

// leavesQuads reports whether a lane may read one of another quad.
func leavesQuads(f *ir.Func) bool {
	known := ir.LaneTables{Func: f, Waves: 1, Votes: true}
	return f.Some(func(v ir.Value) bool {
		if f.Op(v) != ir.Shuffle {
			return false
		}
		sources := known.Of(f.Arg(v, 1))
		for lane, source := range sources {
			if int(source)/4 != lane/4 {
				return true
			}
		}
		return sources == nil
	})
}

// idleLanesVote reports whether a lifted program makes a mask under an EXEC that does
// not follow from the one that it started with.
func idleLanesVote(f *ir.Func) bool {
	anyLane := make([]bool, len(f.Nodes)) // of booleans and masks: they may hold in an idle lane
	for v := range f.Nodes {
		anyLane[v] = f.Nodes[v].Op == ir.Const && f.Nodes[v].Imm != 0
	}
	f.Fixpoint(func(v ir.Value) bool {
		args, was := f.Args(v), anyLane[v]
		switch f.Op(v) {
		case ir.And:
			anyLane[v] = anyLane[args[0]] && anyLane[args[1]]
		case ir.Or, ir.Xor, ir.Phi, ir.Pack, ir.Low, ir.High, ir.Ballot, ir.LaneBit:
			anyLane[v] = slices.ContainsFunc(args, func(arg ir.Value) bool { return anyLane[arg] })
		case ir.Select:
			anyLane[v] = anyLane[args[1]] || anyLane[args[2]]
		case ir.Not:
			anyLane[v] = livenessOf(f, v, nil) == 0
		default: // other arithmetic on masks, such as s_wqm's or a spill, keeps to their quads
			anyLane[v] = f.Type(v) == ir.Bool
		}
		return anyLane[v] != was
	})
	return f.Some(func(v ir.Value) bool { return f.Op(v) == ir.Ballot && anyLane[v] })
}

// inFirstQuad leaves the other lanes with no inputs and no exports.
func inFirstQuad(f *ir.Func) *ir.Func {
	r := ir.NewRewriter(f)
	r.Visit = func(v ir.Value, args []ir.Value) ir.Value {
		switch f.Op(v) {
		case ir.LaneInput:
			return r.Select(r.LtU(r.Lane(), r.Word(4)), r.Copy(v, args), r.Word(0))
		case ir.Export:
			args[0] = r.And(args[0], r.LtU(r.Lane(), r.Word(4)))
		}
		return r.Copy(v, args)
	}
	return r.Run()
}
