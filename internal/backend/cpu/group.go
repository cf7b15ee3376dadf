package cpu

import (
	"math"
	"slices"

	"github.com/wavelift/wavelift/internal/backend/cpu/raster"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/work"
)

// timeSlice is how much of the budget a wave spends before the next has its
// turn, since it may be waiting for that one.
const timeSlice = 1 << 14

// worker runs one workgroup after another. It keeps its storage between them.
type worker struct {
	*run
	loaded *program // whose constants the waves hold
	waves  []wave
	lds    []byte
	id     [3]uint32
	view   view
	raster raster.Worker

	memos []memo

	// Scratch space for one step.
	in, out            columns
	broadcast, offsets [64]uint32
	found              [64]uint32 // by the last atomic
	probed             observe.Probe
}

func (w *worker) work(r *run) {
	w.join(r)
	for {
		group := r.next.Add(1) - 1
		if group >= r.end.Load() {
			return
		}
		if err := w.runGroup(group); err != nil {
			r.fail(group, err)
		}
	}
}

func (w *worker) join(r *run) {
	w.run, w.view = r, view{space: r.space}
	w.load()
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func (w *worker) load() {
	if w.loaded == w.program {
		return
	}
	p, s := w.program, &w.State
	w.loaded, w.lds, w.waves = p, resize(w.lds, int(s.LDSBytes)), resize(w.waves, int(s.Waves()))
	w.memos = resize(w.memos, p.memos)
	for i := range w.memos {
		w.memos[i].args = w.memos[i].args[:0]
	}
	for i := range w.waves {
		wave := &w.waves[i]
		wave.worker, wave.index = w, uint64(i)
		wave.scalars, wave.words = resize(wave.scalars, p.scalars), resize(wave.words, p.words)
		wave.scratch = resize(wave.scratch, int(s.Wave)*int(s.ScratchBytes))
		for _, c := range p.constants {
			if c.form == scalar {
				wave.scalars[c.low] = c.bits
			} else {
				fill(wave.vector(c.low), uint32(c.bits))
			}
		}
	}
}

func (w *worker) runGroup(group uint64) error {
	launched := len(w.waves)
	if w.batch != nil {
		w.id[0], launched = uint32(group), int(w.batch.Group[work.WaveCount][group])
	}
	for axis, rest := 0, group; axis < 3 && w.State.Stage == work.Compute; axis++ {
		count := uint64(w.Groups[axis])
		w.id[axis], rest = w.First[axis]+uint32(rest%count), rest/count
	}
	w.announce()
	w.probed.Enough = false
	clear(w.lds)
	for i := range w.waves {
		wave := &w.waves[i]
		wave.block, wave.step, wave.status = 0, 0, ready
		if i >= launched {
			wave.status = ended
		}
		wave.hostCall = hostCall{}
		clear(wave.scratch)
	}
	for budget := int64(min(w.budget, math.MaxInt64)); group < w.end.Load(); {
		if err := w.ctx.Err(); err != nil {
			return err
		}
		var count [ended + 1]int
		for i := range w.waves {
			wave := &w.waves[i]
			if wave.status == ready {
				spent, err := wave.takeTurn(min(budget, timeSlice))
				if err != nil {
					return err
				}
				budget -= spent
				if budget < 0 && wave.status == ready {
					return ir.OutOfBudget(w.program.code.Place(w.Dispatch, wave.loopEnd))
				}
			}
			count[wave.status]++
			if wave.status == ready && w.State.InOrder {
				break
			}
		}
		if count[ended] == len(w.waves) {
			break
		}
		for i := range w.waves {
			if count[ready] == 0 && w.waves[i].status == atBarrier {
				w.waves[i].status = ready
			}
		}
	}
	return nil
}
