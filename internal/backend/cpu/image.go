package cpu

import (
	"encoding/binary"
	"slices"

	"github.com/wavelift/wavelift/internal/backend/cpu/simd"
	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/memory"
)

// Where the texture.Texel starts among the arguments of a call of texture.Load or
// texture.Store, and where the latter has its value.
var (
	valueArgs = builtinArgs + len(texture.LoadBuiltin.Params)
	texelArgs = valueArgs - binary.Size(texture.Texel{})/4
)

// lowerTexel matches an image load or store whose descriptor is the same in all lanes.
func (c *compiler) lowerTexel(v ir.Value) bool {
	args := c.Args(v)
	if r := c.Callee(v); r != texture.LoadBuiltin && r != texture.StoreBuiltin || slices.ContainsFunc(args[builtinArgs:texelArgs], c.Divergent) {
		return false
	}
	o := c.withMemo(v)
	for i := texelArgs; i < len(args); i++ {
		o.in[i] = c.inLanes(args[i])
	}
	return true
}

// accessTexels reports whether it could serve such a call for the whole wave at once.
func (w *wave) accessTexels(o *operation, lanes uint64) bool {
	m, same := w.recall(o, o.in[builtinArgs:texelArgs])
	if !same {
		m.image = texture.NewWaveImage(unflatten[texture.TexelDescriptors](texture.LoadBuiltin, m.args))
	}
	if m.image == nil || w.space.Fetch != nil { // paged memory must see each address
		return false
	}
	word := func(i int) []uint32 { return w.vector(o.in[texelArgs+i].low) }
	at, stores := texture.WaveTexels{X: word(0), Y: word(1), Z: word(2), Level: word(3), Sample: word(4)}, len(o.in) > valueArgs
	bytes := w.view.from(memory.Cut(m.image.Layout.Base), stores)
	switch {
	case !m.image.Serves(bytes, lanes, &at):
		return false
	case stores:
		m.image.Store(bytes, lanes, &at, new(w.fourVectors(o.in[valueArgs:])))
	default:
		m.image.Load(bytes, lanes, &at, new(w.fourVectors(o.out)))
	}
	return true
}

// lowerHalf matches the conversion of a component of a D16 load or store, if its kind
// is the same in all lanes. The float built-in is what that mostly comes to.
func (c *compiler) lowerHalf(v ir.Value, op opcode, float *builtin.Function) bool {
	args, kernel := c.Args(v), simd.KernelOf(float, uint64(softfloat.DefaultMode))
	if c.Divergent(args[0]) || kernel == nil {
		return false
	}
	o := c.operationOf(v)
	c.emit(c.withArgs(step{opcode: op, kernel: kernel, d: o.out[0].low, operation: o}, args[1:]))
	return true
}
