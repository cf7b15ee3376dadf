package cpu

import (
	"math/bits"

	"github.com/wavelift/wavelift/internal/backend/cpu/simd"
)

func (w *wave) vector(r register) []uint32 { return w.words[r : r+register(w.program.Wave)] }

func (w *wave) doubles(o operand) simd.Doubles {
	return simd.Doubles{Low: w.vector(o.low), High: w.vector(o.high)}
}

// lane returns what an operand is in one lane.
func (w *wave) lane(o operand, lane int) uint64 {
	switch o.form {
	case scalar:
		return w.scalars[o.low]
	case mask:
		return w.scalars[o.low] >> (lane & 63) & 1
	case words:
		return uint64(w.words[int(o.low)+lane])
	}
	return uint64(w.words[int(o.low)+lane]) | uint64(w.words[int(o.high)+lane])<<32
}

func (w *wave) setLane(o operand, lane int, x uint64) {
	switch o.form {
	case scalar:
		w.scalars[o.low] = x
	case mask:
		w.scalars[o.low] = w.scalars[o.low]&w.program.all&^(1<<(lane&63)) | x<<(lane&63)
	case longs:
		w.words[int(o.high)+lane] = uint32(x >> 32)
		fallthrough
	default:
		w.words[int(o.low)+lane] = uint32(x)
	}
}

// predicate returns the lanes of an operation in which a Bool holds.
func (w *wave) predicate(o *operation, cond operand) uint64 {
	if cond.form == scalar {
		return -w.scalars[cond.low] & o.lanes
	}
	return w.scalars[cond.low]
}

func fill[T any](lanes []T, x T) {
	for i := range lanes {
		lanes[i] = x
	}
}

// asWords returns the lanes of an I32, which may be in the worker's scratch space.
func (w *wave) asWords(o operand) []uint32 {
	if o.form == words {
		return w.vector(o.low)
	}
	fill(w.broadcast[:w.program.Wave], uint32(w.scalars[o.low]))
	return w.broadcast[:w.program.Wave]
}

func (w *wave) clearResults(o *operation) {
	for _, out := range o.out {
		switch out.form {
		case longs:
			clear(w.vector(out.high))
			fallthrough
		case words:
			clear(w.vector(out.low))
		default:
			w.scalars[out.low] = 0
		}
	}
}

// columns hold values with 64 bits to a lane, as ir.Eval, built-ins and probes take them.
type columns struct {
	storage [][64]uint64
	rows    [][]uint64
}

// reset returns some columns that reach as far as the last of the lanes.
func (c *columns) reset(count int, lanes uint64) [][]uint64 {
	c.storage, c.rows = resize(c.storage, count), resize(c.rows, count)
	for i := range c.rows {
		c.rows[i] = c.storage[i][:bits.Len64(lanes)]
	}
	return c.rows
}

// read copies operands to columns, in some lanes at least.
func (w *wave) read(operands []operand, lanes uint64) [][]uint64 {
	rows, first := w.in.reset(len(operands), lanes), bits.TrailingZeros64(lanes)
	for i, o := range operands {
		switch row := rows[i][first:]; o.form {
		case scalar:
			fill(row, w.scalars[o.low])
		case words:
			for lane, word := range w.words[int(o.low)+first:][:len(row)] {
				row[lane] = uint64(word)
			}
		default:
			for lane := range row {
				row[lane] = w.lane(o, first+lane)
			}
		}
	}
	return rows
}

// write copies some lanes of columns to operands.
func (w *wave) write(operands []operand, lanes uint64, rows [][]uint64) {
	for i, o := range operands {
		if row := rows[i]; o.form == words && lanes == w.program.all {
			vector := w.vector(o.low)[:len(row)]
			for lane, x := range row {
				vector[lane] = uint32(x)
			}
			continue
		}
		for rest := lanes; rest != 0; rest &= rest - 1 {
			lane := bits.TrailingZeros64(rest)
			w.setLane(o, lane, rows[i][lane])
		}
	}
}
