package cpu

import (
	"encoding/binary"
	"slices"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/memory"
)

// pointArgs is where the texture.Point starts among the arguments of a call of texture.Sample.
var pointArgs = builtinArgs + len(texture.SampleBuiltin.Params) - binary.Size(texture.Point{})/4

// lowerSample matches a sample whose descriptors are the same in all lanes.
func (c *compiler) lowerSample(v ir.Value) bool {
	args := c.Args(v)
	if c.Callee(v) != texture.SampleBuiltin || slices.ContainsFunc(args[builtinArgs:pointArgs], c.Divergent) {
		return false
	}
	o := c.withMemo(v)
	for i := pointArgs; i < pointArgs+texture.WavePointWords; i++ {
		o.in[i] = c.inLanes(args[i])
	}
	return true
}

// callAtOnce reports whether it could serve a CallMemory for the whole wave at once.
func (w *wave) callAtOnce(o *operation, lanes uint64) bool {
	switch {
	case o.memo == 0:
		return false
	case w.program.Builtins[o.Imm] == texture.SampleBuiltin:
		return w.sample(o, lanes)
	}
	return w.accessTexels(o, lanes)
}

func (w *wave) sample(o *operation, lanes uint64) bool {
	m, same := w.recall(o, o.in[builtinArgs:pointArgs])
	if !same {
		m.sampler = texture.NewWaveSampler(unflatten[texture.SampleDescriptors](texture.SampleBuiltin, m.args))
	}
	if m.sampler == nil {
		return false
	}
	var at [texture.WavePointWords][]uint32
	for i := range at {
		at[i] = w.vector(o.in[pointArgs+i].low)
	}
	results := w.fourVectors(o.out)
	var bytes []byte
	if w.space.Fetch == nil { // paged memory must see each address
		bytes = w.view.from(memory.Cut(m.sampler.Layout.Base), false)
	}
	m.sampler.Sample(&w.view, bytes, lanes, &at, &results)
	return true
}

// unflatten returns the struct that has the first arguments of a built-in.
func unflatten[T any](r *builtin.Function, args []uint64) (d T) {
	var flat []byte
	for i, arg := range args {
		if r.Params[i] == builtin.Long {
			flat = binary.LittleEndian.AppendUint64(flat, arg)
		} else {
			flat = binary.LittleEndian.AppendUint32(flat, uint32(arg))
		}
	}
	binary.Decode(flat, binary.LittleEndian, &d) // built-ins' parameters are flattened in the same order
	return d
}

func (w *wave) fourVectors(o []operand) [4][]uint32 {
	return [4][]uint32{w.vector(o[0].low), w.vector(o[1].low), w.vector(o[2].low), w.vector(o[3].low)}
}

// lowerDecode matches a conversion of buffer elements whose format is the same in all lanes.
func (c *compiler) lowerDecode(v ir.Value) bool {
	args := c.Args(v)
	if slices.ContainsFunc(args[:2], c.Divergent) {
		return false
	}
	o := c.operationOf(v)
	for i := 2; i < len(args); i++ {
		o.in[i] = c.inLanes(args[i])
	}
	c.emit(step{opcode: decodeElements, operation: o})
	return true
}

func (w *wave) decodeElements(o *operation) {
	raw, results := w.fourVectors(o.in[2:]), w.fourVectors(o.out)
	texture.DecodeWave(uint32(w.scalars[o.in[0].low]), uint32(w.scalars[o.in[1].low]), &raw, &results)
}
