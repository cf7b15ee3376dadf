package cpu

import (
	"slices"

	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// memo is what a worker made of the uniform arguments that a step had last. One
// wave after another takes the same descriptors and constants apart.
type memo struct {
	args    []uint64
	results []uint64             // of a call
	sampler *texture.WaveSampler // of a sample, unless that needs the built-in
	image   *texture.WaveImage   // likewise, of an image load or store
}

// withMemo emits v as a general step that has one.
func (c *compiler) withMemo(v ir.Value) *operation {
	o := c.operationOf(v)
	c.memos++
	o.memo = c.memos
	c.emit(step{operation: o})
	return o
}

// recall returns a step's memo, and whether it is for the same arguments, of
// which there must be some. If not, it is for the caller to fill in the rest.
func (w *wave) recall(o *operation, args []operand) (m *memo, same bool) {
	m = &w.memos[o.memo-1]
	if slices.EqualFunc(m.args, args, func(last uint64, arg operand) bool { return last == w.scalars[arg.low] }) {
		return m, true
	}
	m.args = m.args[:0]
	for _, arg := range args {
		m.args = append(m.args, w.scalars[arg.low])
	}
	return m, false
}

func (w *wave) callUniform(o *operation) {
	m, same := w.recall(o, o.in)
	if same {
		for i, out := range o.out {
			w.scalars[out.low] = m.results[i]
		}
		return
	}
	w.call(o, o.in, 1)
	m.results = m.results[:0]
	for _, out := range o.out {
		m.results = append(m.results, w.scalars[out.low])
	}
}
