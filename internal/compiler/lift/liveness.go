package lift

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/arena"
	"github.com/wavelift/wavelift/isa"
)

// A vector write leaves inactive lanes as they were, so to the wave no write ends a
// register's life. Taken literally, that carries each stale register through a select at
// every write and a phi at every join. This liveness analysis is by lane instead. It says
// which VGPRs are live in the active lanes, and which in the lanes of each mask that may
// later come back into EXEC. It goes backwards, so all that it needs to know of a mask is
// which earlier ones have its lanes among theirs.

// vgprSet is a set of vector registers.
type vgprSet [4]uint64

func (s *vgprSet) add(r isa.Reg)      { s[r/64%4] |= 1 << (r % 64) }
func (s *vgprSet) has(r isa.Reg) bool { return s[r/64%4]>>(r%64)&1 != 0 }

func (s *vgprSet) addAll(more *vgprSet) {
	s[0], s[1], s[2], s[3] = s[0]|more[0], s[1]|more[1], s[2]|more[2], s[3]|more[3]
}

func (s *vgprSet) removeAll(gone *vgprSet) {
	s[0], s[1], s[2], s[3] = s[0]&^gone[0], s[1]&^gone[1], s[2]&^gone[2], s[3]&^gone[3]
}

func (s *vgprSet) holdsAll(others *vgprSet) bool {
	return others[0]&^s[0]|others[1]&^s[1]|others[2]&^s[2]|others[3]&^s[3] == 0
}

// mask names the lanes whose bits are set in a scalar register, or in a pair from it on.
type mask uint8

const (
	activeLanes = mask(isa.ExecLo)
	noLanes     = mask(isa.Null)
	allLanes    = mask(isa.ExecHi + 1)
)

// maskedSet is what is live in some lanes.
type maskedSet struct {
	lanes mask
	vgprs vgprSet
}

// liveness is what is live at one point.
type liveness struct {
	active, everywhere vgprSet
	masked             []maskedSet
}

// maxMasks bounds the masks that are told apart. Any more stand for all lanes.
const maxMasks = 24

func (v *liveness) setFor(a *arena.Arena, lanes mask) *vgprSet {
	if lanes == activeLanes {
		return &v.active
	}
	for i := range v.masked {
		if v.masked[i].lanes == lanes {
			return &v.masked[i].vgprs
		}
	}
	if lanes == allLanes || len(v.masked) == maxMasks {
		return &v.everywhere
	}
	v.masked = arena.Append(a, v.masked, maskedSet{lanes: lanes})
	return &v.masked[len(v.masked)-1].vgprs
}

// include adds what is live at another point, and reports whether that was any more.
func (v *liveness) include(a *arena.Arena, other *liveness) (grew bool) {
	grew = !v.active.holdsAll(&other.active) || !v.everywhere.holdsAll(&other.everywhere)
	v.active.addAll(&other.active)
	v.everywhere.addAll(&other.everywhere)
	for i := range other.masked {
		own, more := v.setFor(a, other.masked[i].lanes), &other.masked[i].vgprs
		grew = grew || !own.holdsAll(more)
		own.addAll(more)
	}
	return grew
}

// inactive returns what may be live in a lane that is not active.
func (v *liveness) inactive() vgprSet {
	all := v.everywhere
	for i := range v.masked {
		all.addAll(&v.masked[i].vgprs)
	}
	return all
}

// undo goes back over a scalar write: what is live in the lanes of a mask that it overwrites
// becomes live in those of its sources. A mask is width registers wide.
func (v *liveness) undo(a *arena.Arena, w scalarWrite, width mask) {
	var whole, saved vgprSet
	take := func(lanes mask, vgprs *vgprSet) (overwritten bool) {
		switch {
		case lanes == w.first && w.count == width:
			whole = *vgprs
		case lanes < w.first+w.count && w.first < lanes+width:
			v.everywhere.addAll(vgprs)
		case lanes == w.oldExec:
			saved = *vgprs
		case lanes < w.oldExec+width && w.oldExec < lanes+width && w.oldExec != noLanes:
			v.everywhere.addAll(vgprs)
		default:
			return false
		}
		return true
	}
	if take(activeLanes, &v.active) {
		v.active = vgprSet{}
	}
	for i := len(v.masked) - 1; i >= 0; i-- {
		if take(v.masked[i].lanes, &v.masked[i].vgprs) {
			v.masked = slices.Delete(v.masked, i, i+1)
		}
	}
	v.active.addAll(&saved)
	for _, source := range w.within {
		if source != noLanes && whole != (vgprSet{}) {
			v.setFor(a, source).addAll(&whole)
		}
	}
}

// findLiveness solves the equations for all the blocks that have been scanned. It reports
// false if it cannot, or if that would take more than a few rounds.
func (c *Code) findLiveness() bool {
	const rounds = 32
	width, live := c.maskWidth(), liveness{masked: arena.Room[maskedSet](c.arena, maxMasks)}
	for range rounds {
		again := false
		for _, b := range c.postorder {
			if b.writes.anything {
				return false
			} else if b.solved {
				continue
			}
			live = liveness{masked: live.masked[:0]}
			for _, succ := range b.succs {
				live.include(c.arena, &succ.live)
			}
			for i := b.steps.end - 1; i >= b.steps.start; i-- {
				s := &c.steps[i]
				live.everywhere.addAll(&s.readsEverywhere)
				s.liveInactive = live.inactive()
				live.active.removeAll(&s.kills)
				live.active.addAll(&s.reads)
				for _, w := range slices.Backward(c.scalarWrites[s.scalarWrites.start:s.scalarWrites.end]) {
					live.undo(c.arena, w, width)
				}
			}
			b.solved = true
			if b.live.include(c.arena, &live) {
				for _, pred := range b.preds {
					pred.solved, again = false, again || pred.rank >= b.rank
				}
			}
		}
		if !again {
			return true
		}
	}
	return false
}
