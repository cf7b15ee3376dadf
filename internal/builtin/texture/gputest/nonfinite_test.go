package gputest

import (
	"math"
	"testing"
)

var nan, inf = float32(math.NaN()), float32(math.Inf(1))

func TestCoordinatesThatAreNotFinite(t *testing.T) {
	onEachFilter(t, func(r *rig) {
		const (
			level     = "image_sample_l v[20:23], v[4:7], s[8:15], s[16:19] dmask:0xf dim:2D_ARRAY"
			gradients = "image_sample_d v[20:23], v[4:10], s[8:15], s[16:19] dmask:0xf dim:2D_ARRAY"
		)
		layers, f := r.numbered(type2DArray, 3), floats
		clamps, borders, repeats := layers.with(sampler{linear: true}), layers.with(sampler{linear: true, toBorder: true}), layers.with(sampler{linear: true})
		repeats[8] &^= 0o777
		r.expect(level, clamps, f(nan, inf, nan, nan), f(0, 3, 0, 0))
		r.expect(level, clamps, f(-inf, nan, inf, -inf), f(0, 0, 2, 0))
		r.expect(level, clamps, f(0.5, 0.5, -inf, inf), f(0, 0, 0, 2))
		r.expect(level, borders, f(nan, 0.625, 1, 0), f(0, 1, 0.5, 0))
		r.expect(level, borders, f(inf, 0.625, 1, 0), f(0, 0, 0, 0))
		r.expect(level, repeats, f(nan, inf, 1, 0), f(1.5, 1.5, 1, 0))
		r.expect(level, repeats, f(-inf, 1e30, 1, 0), f(1.5, 1.5, 1, 0))
		r.expect(gradients, clamps, f(nan, nan, nan, nan, 0.625, 0.625, 1), f(2, 2, 1, 0))
		r.expect(gradients, clamps, f(nan, 0, 0, inf, 0.625, 0.625, 1), f(0, 0, 1, 2))
	})
}

func TestTexelsThatAreNotFinite(t *testing.T) {
	onEachFilter(t, func(r *rig) {
		row := image{at: r.rows(floats(nan, 1, nan, 2, inf, inf, 3, -inf)), format: r32Float, width: 8}.with(sampler{linear: true})
		for x, want := range map[float32]float32{1.5: 1, 3.5: 2, 4: inf, 4.5: inf, 5: inf, 6: inf, 6.5: 3, 7: -inf} {
			r.expect("image_sample_lz v20, v[4:5]"+operands2D, row, floats(x/8, 0.5), floats(want))
		}
	})
}

func TestTexelsWhoseDifferenceIsInfinite(t *testing.T) {
	onEachFilter(t, func(r *rig) {
		square := image{at: r.rows(floats(0, 0), floats(0x1p127, -0x1p127)), format: r32Float, width: 2, height: 2}.with(sampler{linear: true})
		r.expect("image_sample_lz v20, v[4:5]"+operands2D, square, floats(0.5, 0.5), floats(0))
	})
}

// The host cannot look at these texels, since the device has them.
func TestTexelsThatTheDeviceMadeInfinite(t *testing.T) {
	onEachFilter(t, func(r *rig) {
		const store = "global_store_dwordx4 v11, v[4:7], s[8:9]"
		at := r.rows(make([]uint32, 4), make([]uint32, 4))
		square := image{at: at, format: r32Float, width: 4, height: 2}.with(sampler{linear: true})
		for _, c := range []struct{ x, y, want float32 }{
			{1.5, 0.5, 1}, {1.5, 1, 3}, {1.5, 1.25, 4}, {1.75, 1.5, 5.5}, {2.5, 1.5, 7}, {2, 0.5, inf}, {2.5, 0.5, inf}, {3, 1.5, -inf},
		} {
			r.run(store, []uint32{uint32(at), uint32(at >> 32)}, append(floats(nan, 1, inf, 2), 0, 0, 0, 0), append(floats(nan, 5, 7, -inf), 0, 0, 0, 4*linearRowSize))
			r.expect("image_sample_lz v20, v[4:5]"+operands2D, square, floats(c.x/4, c.y/2), floats(c.want))
		}
	})
}
