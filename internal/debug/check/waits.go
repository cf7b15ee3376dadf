package check

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/isa"
)

// A queue is operations that one counter counts, and that end in order.
type queue uint8

const (
	vectorLoads queue = iota
	ldsAccesses
	scalarLoads // these end in any order
	colorExports
	positionExports
	parameterExports
	queueCount
)

var queues = [queueCount]struct {
	counter string
	most    int // the counter stalls the wave rather than pass this
}{
	vectorLoads: {"vmcnt", 63}, ldsAccesses: {"lgkmcnt", 63}, scalarLoads: {"lgkmcnt", 63},
	colorExports: {"expcnt", 7}, positionExports: {"expcnt", 7}, parameterExports: {"expcnt", 7},
}

// operation is a load that may not have written its registers yet, or an
// export that may not have read them.
type operation struct {
	in     *explain.Instruction
	queue  queue
	number int // in its queue, from 1
	lanes  uint64
}

// counters has the operations that no s_waitcnt has covered.
type counters struct {
	issued  [queueCount]int
	pending []operation
}

// allowed is the highest count that proves an operation has ended.
func (c *counters) allowed(op *operation) int {
	if op.queue == scalarLoads {
		return 0
	}
	return c.issued[op.queue] - op.number
}

func (c *counters) wait(counter string, count int) {
	c.pending = slices.DeleteFunc(c.pending, func(op operation) bool { return queues[op.queue].counter == counter && count <= c.allowed(&op) })
}

func (c *counters) waitFor(e *explain.Event) {
	switch imm := int(e.Imm); e.Name {
	case "s_waitcnt":
		c.wait("vmcnt", imm&15|imm>>14&3<<4)
		c.wait("expcnt", imm>>4&7)
		c.wait("lgkmcnt", imm>>8&63)
	case "s_waitcnt_vmcnt", "s_waitcnt_expcnt", "s_waitcnt_lgkmcnt":
		c.wait(strings.TrimPrefix(e.Name, "s_waitcnt_"), imm+int(e.Scalar(e.Src[0])))
	case "s_wait_idle":
		c.pending = c.pending[:0]
	}
}

// queueOf returns the queue that an instruction joins, if there is one.
func queueOf(e *explain.Event) (q queue, joins bool) {
	const firstPosition = 12
	switch {
	case e.Encoding == isa.EXP && e.Imm >= firstParameter:
		return parameterExports, true
	case e.Encoding == isa.EXP && e.Imm >= firstPosition:
		return positionExports, true
	case e.Encoding == isa.EXP:
		return colorExports, true
	case e.Encoding == isa.SMEM:
		return scalarLoads, len(e.Results) > 0
	case e.Encoding == isa.DS, e.Encoding == isa.FLAT && slices.ContainsFunc(e.Touches, func(t observe.Touch) bool { return t.Space == ir.LDS }):
		return ldsAccesses, true
	}
	return vectorLoads, e.Memory && (len(e.Results) > 0 || e.Flags&isa.LDS != 0)
}

func (c *checker) checkWaits(e *explain.Event, w *counters) {
	q, joins := queueOf(e)
	w.waitFor(e)
	if len(w.pending) > 0 {
		// An operation is blamed once: the wait that cures the first use cures the rest.
		w.pending = slices.DeleteFunc(w.pending, func(op operation) bool {
			if op.queue >= colorExports {
				return c.overwritesExport(e, w, &op)
			}
			return c.outrunsLoad(e, w, &op, joins && q == op.queue && q != scalarLoads)
		})
	}
	if e.Encoding == isa.FLAT && joins { // It adds to both counters, wherever it goes.
		w.issued[vectorLoads+ldsAccesses-q]++
	}
	if joins {
		w.issued[q]++
		w.pending = append(w.pending, operation{e.Instruction, q, w.issued[q], e.Exec})
		w.wait(queues[q].counter, queues[q].most)
	}
}

// outrunsLoad reports whether an instruction uses a register that a load has
// yet to write. One that is ordered after the load may write it again.
func (c *checker) outrunsLoad(e *explain.Event, w *counters, op *operation, ordered bool) bool {
	blame := func(r isa.Reg, lanes uint64, verb, outcome string) bool {
		lane := explain.NoLane
		if r >= isa.V0 {
			lane = bits.TrailingZeros64(lanes & op.lanes)
		}
		if lane == 64 {
			return false
		}
		if c.once(MissingWait, e.Group, e.Instruction) {
			c.report(MissingWait, e.Where(lane), w.advice(op), "%v is %s before the %s at offset %#x has delivered it; on hardware %s", r, verb, op.in.Name, op.in.At, outcome)
		}
		return true
	}
	for i := range e.Uses {
		if u := &e.Uses[i]; slices.Contains(op.in.Results, u.Reg) && blame(u.Reg, lanesRead(e, u), "read", "it may still hold its old value") {
			return true
		}
	}
	for i := 0; i < len(e.Writes) && !ordered; i++ {
		if r := e.Writes[i].Reg; slices.Contains(op.in.Results, r) && blame(r, e.Writes[i].Lanes, "written", "the load may overwrite the new value") {
			return true
		}
	}
	return false
}

func (c *checker) overwritesExport(e *explain.Event, w *counters, op *operation) bool {
	for i := range e.Writes {
		write, lane := &e.Writes[i], explain.NoLane
		switch r := write.Reg; {
		case r == isa.ExecLo, r == isa.ExecHi && e.Group.State.Wave == 64:
			if write.Values[0] == e.Wave.Registers[r][0] || op.lanes == 0 {
				continue
			}
		case slices.ContainsFunc(op.in.Uses, func(u explain.Use) bool { return u.Reg == r }) && write.Lanes&op.lanes != 0:
			lane = bits.TrailingZeros64(write.Lanes & op.lanes)
		default:
			continue
		}
		if c.once(ExportOverwritten, e.Group, e.Instruction) {
			c.report(ExportOverwritten, e.Where(lane), w.advice(op),
				"%v is written before the export at offset %#x (%s) has read it; on hardware the export may take the new value", write.Reg, op.in.At, op.in.Text)
		}
		return true
	}
	return false
}

func (c *counters) advice(op *operation) string {
	return fmt.Sprintf("put s_waitcnt %s(%d) before this instruction", queues[op.queue].counter, c.allowed(op))
}

// lanesRead is the lanes in which an instruction reads a register.
func lanesRead(e *explain.Event, u *explain.Use) (lanes uint64) {
	switch {
	case !u.CrossLane:
		return e.Exec
	case e.Dst.Reg < isa.V0:
		return 1 << e.SourceLane(u, 0)
	}
	for lane := range explain.Lanes(e.Exec) {
		lanes |= 1 << e.SourceLane(u, lane)
	}
	return lanes
}
