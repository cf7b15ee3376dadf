package cpu

import (
	"fmt"
	"math/bits"

	"github.com/wavelift/wavelift/internal/backend/cpu/simd"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/work"
)

type status uint8

const (
	ready status = iota
	atBarrier
	ended
)

type wave struct {
	*worker
	index   uint64
	values  []uint64
	scratch []byte // each lane's in turn

	block   ir.BlockID
	step    int
	status  status
	loopEnd ir.Offset // the branch at which its turn ended
}

func (w *wave) at(s slot, lanes uint32) []uint64 { return w.values[s : s+slot(lanes)] }

func fill(lanes []uint64, x uint64) {
	for i := range lanes {
		lanes[i] = x
	}
}

// resume runs the wave to its end, to a barrier, or until a loop has spent the
// allowance.
func (w *wave) resume(allowance int64) (spent int64, err error) {
	p := w.program
	for {
		b := &p.blocks[w.block]
		for i := w.step; i < len(b.steps); i++ {
			s := &b.steps[i]
			switch {
			case s.kernel != nil:
				v := w.values
				if left := s.kernel(&v[s.d], &v[s.abc[0]], &v[s.abc[1]], &v[s.abc[2]], int(s.lanes)); left != 0 {
					w.call(s, s.in, left)
				}
			case s.window.Limit != 0:
				s.window.Read(w.at(s.d, s.lanes), w.at(s.abc[0], s.lanes), w.at(s.abc[1], s.lanes), w.lds)
			case s.Op.Evaluable():
				ir.Eval(s.Op, s.argType, s.Imm, w.at(s.d, s.lanes), w.values[s.abc[0]:], w.values[s.abc[1]:], w.values[s.abc[2]:])
			case s.Op == ir.Barrier:
				w.step, w.status = i+1, atBarrier
				return spent, nil
			default:
				if err := w.execute(s); err != nil {
					return spent, err
				}
			}
			if s.spread {
				for _, out := range s.out {
					fill(w.at(out, p.Wave), w.values[out])
				}
			}
		}
		spent += b.weight

		from, edge := w.block, 0
		switch succs := p.Blocks[from].Succs; {
		case len(succs) == 0:
			w.status = ended
			return spent, nil
		case len(succs) == 2 && w.values[b.cond] == 0:
			edge = 1
		}
		for _, m := range b.moves[edge] {
			copy(w.at(m.to, p.Wave), w.at(m.from, p.Wave))
		}
		w.block, w.step = p.Blocks[from].Succs[edge], 0
		if w.block <= from && spent > allowance {
			w.loopEnd = p.Blocks[from].At
			return spent, nil
		}
	}
}

// execute carries out the steps that ir.Eval does not.
func (w *wave) execute(s *step) error {
	first, second := w.at(s.abc[0], s.lanes), w.at(s.abc[1], s.lanes)
	d := w.at(s.d, s.lanes)
	switch s.Op {
	case ir.UserData:
		d[0] = uint64(w.UserData[s.Imm])
	case ir.GroupID:
		d[0] = uint64(w.id[s.Imm])
	case ir.WaveIndex:
		d[0] = w.index
	case ir.WaveInput:
		d[0] = uint64(w.batch.Group[s.Imm][w.id[0]])
	case ir.LaneInput:
		w.laneInput(work.Input(s.Imm), d)
	case ir.Export:
		w.export(work.Output(s.Imm), simd.Ballot(first), second)
	case ir.Lane:
		for i := range d {
			d[i] = uint64(i)
		}
	case ir.Ballot:
		d[0] = simd.Ballot(first)
	case ir.Any:
		d[0] = min(simd.Ballot(first), 1)
	case ir.LaneBit:
		for i, mask := 0, first[0]; i < len(d); i, mask = i+1, mask>>1 {
			d[i] = mask & 1
		}
	case ir.Shuffle:
		for i, lane := range second {
			d[i] = first[lane]
		}
	case ir.FirstLane:
		d[0] = first[bits.TrailingZeros64(simd.Ballot(second))%64]
	case ir.Call:
		lanes := ^uint64(0) >> (64 - s.lanes)
		if s.fast != nil {
			lanes = s.fast(d, first, second, w.at(s.abc[2], s.lanes))
		}
		if lanes != 0 {
			w.call(s, s.in, lanes)
		}
		if w.program.Routines[s.Imm] == texture.LayoutOfRoutine {
			return w.eliminateFastClears(s)
		}
	case ir.CallMemory:
		w.clearResults(s)
		w.call(s, s.in[3:], simd.Ballot(first))
		return w.takeFault(s)
	case ir.Load, ir.Store, ir.Atomic:
		w.access(s, simd.Ballot(first))
		return w.takeFault(s)
	case ir.Stop:
		if lanes := simd.Ballot(first); lanes != 0 {
			return w.report(s, w.program.Problems[s.Imm], second[bits.TrailingZeros64(lanes)])
		}
	case ir.Probe:
		w.probe(s)
	case ir.Fence:
		// A lock orders memory on hosts where plain accesses do not. A group has one thread.
		if ir.FenceKind(s.Imm) != ir.AcquireGroup {
			w.atomics.Lock()
			defer w.atomics.Unlock()
		}
	default:
		return fmt.Errorf("internal error: the CPU back end cannot run %s", w.program.Line(s.value))
	}
	return nil
}

func (w *wave) clearResults(s *step) {
	for _, out := range s.out {
		clear(w.at(out, s.lanes))
	}
}

func (w *wave) call(s *step, args []slot, lanes uint64) {
	w.in, w.out = w.in[:0], w.out[:0]
	for _, arg := range args {
		w.in = append(w.in, w.at(arg, s.lanes))
	}
	for _, out := range s.out {
		w.out = append(w.out, w.at(out, s.lanes))
	}
	w.program.Routines[s.Imm].Run(&w.view, lanes, w.in, w.out)
}

func (w *wave) takeFault(s *step) error {
	if w.view.problem == nil {
		return nil
	}
	problem := *w.view.problem
	w.view.problem = nil
	return w.report(s, problem, uint64(w.view.badAddress))
}

func (w *wave) report(s *step, p ir.Problem, value uint64) error {
	return w.program.code.Stopped(w.Dispatch, w.program.Func, s.At, p, value)
}
