package cpu

import (
	"fmt"
	"math/bits"

	"github.com/wavelift/wavelift/internal/builtin"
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
	scalars []uint64
	words   []uint32 // the vectors
	scratch []byte   // each lane's in turn

	block    ir.BlockID
	step     int
	status   status
	loopEnd  ir.Offset // the branch at which its turn ended
	hostCall hostCall
}

// resume runs the wave to its end, to a barrier, or until a loop has spent the
// allowance.
func (w *wave) resume(allowance int64) (spent int64, err error) {
	p := w.program
	for {
		b := &p.blocks[w.block]
		if err := w.runSteps(b.steps); err != nil || w.status == atBarrier {
			return spent, err
		}
		spent += b.weight

		from, edge := w.block, 0
		switch succs := p.Blocks[from].Succs; {
		case len(succs) == 0:
			w.status = ended
			return spent, nil
		case len(succs) == 2 && w.scalars[b.cond] == 0:
			edge = 1
		}
		for _, m := range b.edges[edge].scalars {
			w.scalars[m.to] = w.scalars[m.from]
		}
		for _, m := range b.edges[edge].vectors {
			copy(w.vector(m.to), w.vector(m.from))
		}
		w.block, w.step = p.Blocks[from].Succs[edge], 0
		if w.block <= from && spent > allowance {
			w.loopEnd = p.Blocks[from].At
			return spent, nil
		}
	}
}

// runSteps goes on to the end of a block, or to a barrier.
func (w *wave) runSteps(steps []step) error {
	x, v, lanes := w.scalars, w.words, int(w.program.Wave)
	for i := w.step; i < len(steps); i++ {
		switch s := &steps[i]; s.opcode {
		case vectorKernel:
			if left := s.kernel(&v[s.d], &v[s.a], &v[s.b], &v[s.c], x[s.s], lanes); left != 0 {
				w.call(s.operation, s.in, left)
			}
		case maskKernel:
			x[s.d] = s.kernel(nil, &v[s.a], &v[s.b], nil, x[s.s], lanes)
		case doubleKernel:
			last := s.in[len(s.in)-2] // before MODE
			if left := s.onDoubles(w.doubles(s.out[0]), w.doubles(s.in[0]), w.doubles(s.in[1]), w.doubles(last)); left != 0 {
				w.call(s.operation, s.in, left)
			}
		case ldsRead:
			s.window.Read(w.vector(s.d), w.vector(s.a), x[s.s], w.lds)
		case decodeElements:
			w.decodeElements(s.operation)
		case narrow, widen:
			left, kind := s.lanes, uint32(x[s.in[0].low])
			if s.opcode == narrow && texture.Narrowing(kind).Truncates() || s.opcode == widen && texture.WidensFloats(kind) {
				left = s.kernel(&v[s.d], &v[s.a], nil, nil, 0, lanes)
			}
			if left != 0 {
				w.call(s.operation, s.in, left)
			}
		case scalarAnd:
			x[s.d] = x[s.a] & x[s.b]
		case scalarOr:
			x[s.d] = x[s.a] | x[s.b]
		case scalarXor:
			x[s.d] = x[s.a] ^ x[s.b]
		case scalarAdd32:
			x[s.d] = uint64(uint32(x[s.a] + x[s.b]))
		case scalarShl32:
			x[s.d] = uint64(uint32(x[s.a]) << (x[s.b] & 31))
		case scalarShrU:
			x[s.d] = x[s.a] >> (x[s.b] & 63)
		case scalarEq:
			x[s.d] = builtin.Bit(x[s.a] == x[s.b])
		case scalarLtU:
			x[s.d] = builtin.Bit(x[s.a] < x[s.b])
		case scalarSelect:
			x[s.d] = x[s.c] ^ (x[s.b]^x[s.c])&-x[s.a]
		case scalarEval:
			ir.Eval(s.Op, s.argType, s.Imm, x[s.d:][:1], x[s.a:], x[s.b:], x[s.c:])
		case barrier:
			w.step, w.status = i+1, atBarrier
			return nil
		case general:
			if err := w.execute(s.operation); err != nil {
				w.step = i + 1
				return err
			}
		}
	}
	return nil
}

// execute carries out a general step.
func (w *wave) execute(o *operation) error {
	switch o.Op {
	case ir.UserData:
		w.scalars[o.out[0].low] = uint64(w.UserData[o.Imm])
	case ir.GroupID:
		w.scalars[o.out[0].low] = uint64(w.id[o.Imm])
	case ir.WaveIndex:
		w.scalars[o.out[0].low] = w.index
	case ir.WaveInput:
		w.scalars[o.out[0].low] = uint64(w.batch.Group[o.Imm][w.id[0]])
	case ir.LaneInput:
		w.laneInput(work.Input(o.Imm), w.vector(o.out[0].low))
	case ir.Export:
		w.export(work.Output(o.Imm), w.predicate(o, o.in[0]), w.asWords(o.in[1]))
	case ir.Lane:
		d := w.vector(o.out[0].low)
		for i := range d {
			d[i] = uint32(i)
		}
	case ir.Ballot:
		w.scalars[o.out[0].low] = w.predicate(o, o.in[0])
	case ir.Any:
		w.scalars[o.out[0].low] = min(w.predicate(o, o.in[0]), 1)
	case ir.LaneBit:
		w.scalars[o.out[0].low] = w.lane(o.in[0], 0)
	case ir.Shuffle:
		w.shuffle(o.out[0], o.in[0], o.in[1])
	case ir.FirstLane:
		w.scalars[o.out[0].low] = w.lane(o.in[0], bits.TrailingZeros64(w.predicate(o, o.in[1]))%64)
	case ir.Call:
		if o.memo != 0 {
			w.callUniform(o)
		} else {
			w.call(o, o.in, o.lanes)
		}
		if w.program.Builtins[o.Imm] == texture.LayoutOfBuiltin {
			return w.eliminateFastClears(o)
		}
	case ir.CallMemory:
		w.clearResults(o)
		if lanes := w.predicate(o, o.in[0]); lanes != 0 && !w.callAtOnce(o, lanes) {
			w.call(o, o.in[builtinArgs:], lanes)
			if w.view.problem != nil {
				w.findBadLane(o, lanes)
			}
		}
		return w.takeFault(o)
	case ir.Load, ir.Store, ir.Atomic:
		if lanes := w.predicate(o, o.in[0]); w.program.reference || !w.accessInBulk(o, lanes) {
			w.access(o, lanes)
		}
		return w.takeFault(o)
	case ir.Stop:
		if w.host != nil && w.program.Problems[o.Imm] == ir.Interrupt {
			return w.interrupt(uint32(w.lane(o.in[1], 0)))
		}
		if lanes := w.predicate(o, o.in[0]); lanes != 0 {
			lane := bits.TrailingZeros64(lanes)
			return w.report(o, w.program.Problems[o.Imm], w.lane(o.in[1], lane), lane)
		}
	case ir.Probe:
		w.probe(o)
	case ir.Fence:
		// A lock orders memory on hosts where plain accesses do not. A group has one thread.
		if ir.FenceKind(o.Imm) != ir.AcquireGroup {
			w.atomics.Lock()
			w.atomics.Unlock() //lint:ignore SA2001 only the order matters
		}
		if ir.FenceKind(o.Imm) == ir.AcquireDevice {
			return w.acquire(o)
		}
	default:
		return w.evaluate(o)
	}
	return nil
}

// builtinArgs is where the built-in's own arguments start in a CallMemory.
const builtinArgs = 3

func (w *wave) evaluate(o *operation) error {
	if !o.Op.Evaluable() {
		return fmt.Errorf("internal error: the CPU back end cannot run %s", w.program.Line(o.value))
	}
	var args [3][]uint64
	copy(args[:], w.read(o.in, o.lanes))
	results := w.out.reset(1, o.lanes)
	ir.Eval(o.Op, o.argType, o.Imm, results[0], args[0], args[1], args[2])
	w.write(o.out, o.lanes, results)
	return nil
}

func (w *wave) shuffle(d, values, sources operand) {
	if d.form == scalar {
		w.scalars[d.low] = w.lane(values, int(w.scalars[sources.low]))
		return
	}
	to, from := w.vector(d.low), w.asWords(values)
	if sources.form == scalar {
		fill(to, from[w.scalars[sources.low]])
		return
	}
	for i, lane := range w.vector(sources.low)[:len(to)] {
		to[i] = from[lane]
	}
}

// call runs a built-in in some lanes, and leaves the others' results alone.
func (w *wave) call(o *operation, args []operand, lanes uint64) {
	results := w.out.reset(len(o.out), lanes)
	w.program.Builtins[o.Imm].Run(&w.view, lanes, w.read(args, lanes), results)
	w.write(o.out, lanes, results)
}
