package stage

import (
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/work"
)

// underExec looks through vector writes, for the lanes that one EXEC lets make them all.
type underExec struct {
	*ir.Func
	exec ir.Value
}

func (w *underExec) written(v ir.Value) ir.Value {
	for w.Op(v) == ir.Select && (w.exec == 0 || w.exec == w.Arg(v, 0)) {
		w.exec, v = w.Arg(v, 0), w.Arg(v, 1)
	}
	return v
}

func (w *underExec) isInput(v ir.Value, in work.Input) bool {
	v = w.written(v)
	return w.Op(v) == ir.LaneInput && work.Input(w.Nodes[v].Imm) == in
}

// orElse returns a value that holds in those lanes, and another for the rest.
func (w *underExec) orElse(b *ir.Builder, matched, general ir.Value) ir.Value {
	if w.exec == 0 {
		return matched
	}
	return b.Select(w.exec, matched, general)
}
