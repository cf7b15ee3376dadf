package texture

import "testing"

// flat is a memory that costs nothing.
type flat struct{ *bound }

func (flat) Unbound(uint64) bool          { return false }
func (flat) Load32(address uint64) uint32 { return floatOne | uint32(address)&0xffff }

func BenchmarkAccess(b *testing.B) {
	texture := bind(b, configRBPlus, image{kind: Dim2D, format: rgba8, mode: modeR, width: 256, height: 256, levels: 9}.words())
	depth := bind(b, configRBPlus, image{kind: Dim2D, format: r32Float, mode: modeZ, width: 256, height: 256}.words())
	at, sample := point(0.3, 0.7, 0), Op(Dim2D)|OpSample
	at.Gradients[0][0] = asBits(0.01)
	for _, c := range []struct {
		name    string
		image   *bound
		op      Op
		sampler Sampler
	}{
		{"load", texture, Op(Dim2D), Sampler{}},
		{"nearest", depth, sample, Sampler{clampAll}},
		{"bilinear compare", depth, sample | OpCompare, Sampler{clampAll | less<<compareShift, 0, linear}},
		{"trilinear", texture, sample | OpGradients, Sampler{0, allLevels, linear | mipLinear}},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if c.op.has(OpSample) {
					Sample(flat{}, c.op, c.image.shape, c.sampler, c.image.layout, at)
				} else {
					Load(flat{}, c.op, c.image.shape, c.image.layout, Texel{X: 3, Y: 9})
				}
			}
		})
	}
}
