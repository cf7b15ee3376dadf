package explain

import (
	"cmp"

	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/work"
)

// Group is a workgroup of a dispatch, or of a stage of a draw. It may be kept.
type Group struct {
	*Item
	Ordinal   int       // among its item's groups, from 0
	ID        [3]uint32 // in a draw, counted along x through its stage
	Program   *work.Program
	State     *work.State
	Pixels    []observe.Pixel // of a pixel wave, by lane
	VertexIDs []uint32        // of the lanes that are given a vertex
}

// Moment orders the groups of a job, and finds one again in another run.
type Moment struct{ Item, Group int }

// Moment is when the group runs.
func (g *Group) Moment() Moment { return Moment{g.Number, g.Ordinal} }

// Before reports whether m comes first.
func (m Moment) Before(other Moment) bool {
	return m.Item < other.Item || m.Item == other.Item && m.Group < other.Group
}

// Live is the lanes of a wave whose work is not thrown away.
func (g *Group) Live() (lanes uint64) {
	if g.State.Stage != work.Pixel {
		return ^uint64(0)
	}
	for lane, p := range g.Pixels {
		if !p.Helper {
			lanes |= 1 << lane
		}
	}
	return lanes
}

// NoLane stands for a whole wave.
const NoLane = -1

// Where names a wave of the group or one of its lanes, at an instruction if that is not nil.
func (g *Group) Where(wave uint32, lane int, in *Instruction) Place {
	p := g.Place
	p.Program, p.Workgroup, p.Wave = g.Program.Label(), new(g.ID), &wave
	if in != nil {
		p.Offset, p.Instruction = int64(in.At), in.Text
		p.Frames = in.Stack()
		p.Source = p.Frames.String()
	}
	if g.Draw != nil {
		p.Stage = g.State.Stage.String()
	}
	if lane == NoLane {
		return p
	}
	p.Lane = new(uint32(lane))
	if lane < len(g.Pixels) {
		p.Pixel = &[2]uint32{g.Pixels[lane].X, g.Pixels[lane].Y}
	} else if g.Dispatch != nil {
		p.Thread = new(g.Dispatch.Thread(g.ID, wave*g.State.Wave+uint32(lane)))
	}
	return p
}

// Find returns the wave and the lane of a dispatch's work-item, if the group has it.
func (g *Group) Find(thread [3]uint32) (wave uint32, lane int, ok bool) {
	if g.Dispatch == nil {
		return 0, 0, false
	}
	var flat uint32
	whole := cmp.Or(g.Dispatch.WholeGroup, g.State.Group)
	for axis := 2; axis >= 0; axis-- {
		inner := thread[axis] % whole[axis]
		if thread[axis]/whole[axis] != g.ID[axis] || inner >= g.State.Group[axis] {
			return 0, 0, false
		}
		flat = flat*g.State.Group[axis] + inner
	}
	return flat / g.State.Wave, int(flat % g.State.Wave), true
}
