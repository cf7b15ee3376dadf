package cpu

import (
	"encoding/binary"
	"slices"

	"github.com/wavelift/wavelift/internal/builtin/routine"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/memory"
)

// pointArgs is where the texture.Point starts among the arguments of a call of texture.Sample.
var pointArgs = routineArgs + len(texture.SampleRoutine.Params) - binary.Size(texture.Point{})/4

// lowerSample matches a sample whose descriptors are the same in all lanes.
func (c *compiler) lowerSample(v ir.Value) bool {
	args := c.Args(v)
	if c.Routine(v) != texture.SampleRoutine || slices.ContainsFunc(args[routineArgs:pointArgs], c.Divergent) {
		return false
	}
	o := c.operationOf(v)
	for i := pointArgs; i < pointArgs+texture.WavePointWords; i++ {
		o.in[i] = c.inLanes(args[i])
	}
	c.samplers++
	o.sampler = c.samplers
	c.emit(step{operation: o})
	return true
}

// sampler is what a worker keeps of the descriptors that a step had last.
type sampler struct {
	args  []uint64
	image memory.Address
	wave  *texture.WaveSampler // nil if they need the routine
}

// sample reports whether it could serve a call for the whole wave at once.
func (w *wave) sample(o *operation, lanes uint64) bool {
	if o.sampler == 0 {
		return false
	}
	s, args := &w.samplers[o.sampler-1], o.in[routineArgs:pointArgs]
	if !slices.EqualFunc(s.args, args, func(last uint64, arg operand) bool { return last == w.scalars[arg.low] }) {
		s.args = s.args[:0]
		for _, arg := range args {
			s.args = append(s.args, w.scalars[arg.low])
		}
		s.prepare()
	}
	if s.wave == nil {
		return false
	}
	var at [texture.WavePointWords][]uint32
	for i := range at {
		at[i] = w.vector(o.in[pointArgs+i].low)
	}
	var results [4][]uint32
	for i := range results {
		results[i] = w.vector(o.out[i].low)
	}
	var bytes []byte
	if w.space.Fetch == nil { // paged memory must see each address
		bytes = w.view.from(s.image)
	}
	s.wave.Sample(&w.view, bytes, lanes, &at, &results)
	return true
}

func (s *sampler) prepare() {
	var flat []byte
	for i, arg := range s.args {
		if texture.SampleRoutine.Params[i] == routine.Long {
			flat = binary.LittleEndian.AppendUint64(flat, arg)
		} else {
			flat = binary.LittleEndian.AppendUint32(flat, uint32(arg))
		}
	}
	var d texture.SampleDescriptors
	binary.Decode(flat, binary.LittleEndian, &d) // routines' parameters are flattened in the same order
	s.image, s.wave = memory.Cut(d.Layout.Base), texture.NewWaveSampler(d)
}
