package cpu

import (
	"math/bits"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

func (w *wave) takeFault(o *operation) error {
	if w.view.problem == nil {
		return nil
	}
	problem := *w.view.problem
	w.view.problem = nil
	return w.report(o, problem, uint64(w.view.badAddress), w.view.badLane)
}

// findBadLane repeats a call that has faulted, with more lanes each time. Its stores leave the same bytes again.
func (w *wave) findBadLane(o *operation, lanes uint64) {
	w.view.problem = nil
	for rest := lanes; rest != 0 && w.view.problem == nil; rest &= rest - 1 {
		w.view.badLane = bits.TrailingZeros64(rest)
		w.call(o, o.in[builtinArgs:], lanes&^(rest&(rest-1)))
	}
	w.call(o, o.in[builtinArgs:], lanes)
}

func (w *wave) report(o *operation, p ir.Problem, value uint64, lane int) error {
	err := w.program.code.Stopped(w.Dispatch, w.program.Func, o.At, p, value)
	if fault, ok := err.(*stop.Fault); ok {
		fault.Lane = &stop.Lane{Workgroup: w.id, Wave: uint32(w.index), Index: uint32(lane)}
		if w.State.Stage == work.Compute {
			fault.Lane.Thread = new(w.Thread(w.id, uint32(w.index)*w.State.Wave+uint32(lane)))
		}
	}
	return err
}
