package gputest

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/x448/float16"

	"github.com/wavelift/wavelift/pm4"
)

func halves(low, high float32) uint32 {
	return uint32(float16.Fromfloat32(low).Bits()) | uint32(float16.Fromfloat32(high).Bits())<<16
}

// numbered places a linear image of 4 x 4 texels and three levels, in which a
// texel holds its own x, y, layer and level.
func (r *rig) numbered(kind, layers uint32) image {
	var rows [][]uint32
	for layer := range layers {
		for level := 2; level >= 0; level-- {
			for y := range 4 >> level {
				var row []uint32
				for x := range 4 >> level {
					row = append(row, floats(float32(x), float32(y), float32(layer), float32(level))...)
				}
				rows = append(rows, row)
			}
		}
	}
	return image{at: r.rows(rows...), kind: kind, format: rgba32F, width: 4, height: 4, depth: layers, levels: 3}
}

// Each case is an instruction's name, data and address, then its modifiers.
func TestOperands(t *testing.T) {
	onEachFilter(t, func(r *rig) {
		flat, layers, cubes, volume := r.numbered(type2D, 1), r.numbered(type2DArray, 3), r.numbered(typeCube, 12), r.numbered(type3D, 4)
		nearest, linear, f := sampler{}, sampler{linear: true}, floats
		offsets := []uint32{1 | 0x3f<<8} // right and up
		for n, c := range []struct {
			head, modifiers string
			descriptors     []uint32
			input, want     []uint32
		}{
			{"image_sample_lz v[20:21], v[4:5]", "dmask:0xa dim:2D", flat.with(nearest), f(0.3, 0.8), f(3, 0)},
			{"image_sample_l v[20:23], v[4:7]", "dmask:0xf dim:2D_ARRAY", layers.with(nearest), f(0.9, 0.1, 2, 1), f(1, 0, 2, 1)},
			{"image_sample_l v[20:23], [v7, v5, v4, v6]", "dmask:0xf dim:2D_ARRAY", layers.with(nearest), f(2, 0.1, 1, 0.9), f(1, 0, 2, 1)},
			{"image_sample_l v[20:23], v[4:5]", "dmask:0xf dim:2D_ARRAY a16", layers.with(nearest), []uint32{halves(0.9, 0.1), halves(2, 1)}, f(1, 0, 2, 1)},
			{"image_sample_lz v[20:22], v[4:6]", "dmask:0x7 dim:3D", volume.with(linear), f(0.5, 0.25, 0.75), f(1.5, 0.5, 2.5)},
			{"image_sample_lz v[20:22], v[4:6]", "dmask:0x7 dim:CUBE", cubes.with(linear), f(1.5, 1.5, 10), f(1.5, 1.5, 8)},
			{"image_sample_lz v[20:21], v[4:5]", "dmask:0x7 dim:2D d16", flat.with(linear), f(0.5, 0.25), []uint32{halves(1.5, 0.5), untouched &^ 0xffff}},
			{"image_sample_lz_o v[20:21], v[4:6]", "dmask:0x3 dim:2D", flat.with(nearest), slices.Concat(offsets, f(0.3, 0.8)), f(2, 2)},
			{"image_sample_lz v[20:21], v[4:5]", "dmask:0x3 dim:2D unorm", flat.with(linear), f(2, 3), f(1.5, 2.5)},
			{"image_sample_lz v[20:21], v[4:5]", "dmask:0x3 dim:2D", flat.with(sampler{linear: true, unnormalized: true}), f(2, 3), f(1.5, 2.5)},
			{"image_sample_d v20, v[4:9]", "dmask:0x8 dim:2D", flat.with(linear), f(0.25, 0, 0, 0.5, 0, 0), f(1)},
			{"image_sample_d_cl v20, v[4:10]", "dmask:0x8 dim:2D", flat.with(linear), f(0.25, 0, 0, 0.5, 0, 0, 1.5), f(1.5)},
			{"image_sample_d_g16 v20, v[4:10]", "dmask:0x8 dim:3D", volume.with(linear), []uint32{0, halves(0, 9), 0, halves(0.5, 9)}, f(1)},
			// Offset, reference, derivatives, coordinates: x is 1 of 0 and 1 at level 1.
			{"image_sample_c_d_o v20, v[4:11]", "dmask:0x1 dim:2D", flat.with(sampler{compare: 2}), slices.Concat(offsets, f(1, 0.5, 0, 0, 0, 0.3, 0.3)), f(1)},
			{"image_gather4_lz v[20:23], v[4:5]", "dmask:0x2 dim:2D", flat.with(nearest), f(0.5, 0.75), f(3, 3, 2, 2)},
			{"image_gather4_c_lz_o v[20:23], v[4:7]", "dmask:0x1 dim:2D", flat.with(sampler{compare: less}), slices.Concat(offsets, f(2.5, 0.5, 0.5)), f(0, 1, 1, 0)},
			{"image_gather4_l v[20:21], v[4:6]", "dmask:0x1 dim:2D d16", flat.with(nearest), f(0.5, 0.5, 1), []uint32{halves(0, 1), halves(1, 0)}},
			{"image_sample_lz v[20:23], v[4:5]", "dmask:0xf dim:2D", flat.with(sampler{toBorder: true}), f(2, 2), f(0, 0, 0, 0)},
			{"image_sample_lz v[20:23], v[4:5]", "dmask:0xf dim:2D", flat.with(sampler{toBorder: true, border: 1}), f(2, 2), f(0, 0, 0, 1)},
			{"image_sample_lz v[20:23], v[4:5]", "dmask:0xf dim:2D", flat.with(sampler{toBorder: true, border: 2}), f(2, 2), f(1, 1, 1, 1)},
			{"image_sample_lz v[20:23], v[4:5]", "dmask:0xf dim:2D", nil, f(0.5, 0.5), f(0, 0, 0, 0)},
			{"image_sample_lz v[20:21], v[4:5]", "dmask:0x2 dim:2D tfe", flat.with(nearest), f(0.3, 0.8), f(3, 0)},
		} {
			if r.spares(n) {
				continue
			}
			r.expect(fmt.Sprintf("%s, s[8:15], s[16:19] %s", c.head, c.modifiers), c.descriptors, c.input, c.want)
		}
	})
}

func TestOffsetsVaryByLane(t *testing.T) {
	onEachBackend(t, func(r *rig) {
		results := r.run("image_sample_lz_o v20, v[4:6]"+operands2D, r.numbered(type2D, 1).with(sampler{}), []uint32{0}, []uint32{1}, []uint32{2}, []uint32{3})
		for lane, got := range results {
			if got[0] != floats(float32(lane))[0] {
				r.Errorf("offset %d reads %#x", lane, got[0])
			}
		}
	})
}

func TestCustomBorderColour(t *testing.T) {
	onEachFilter(t, func(r *rig) {
		const code = "image_sample_lz v[20:23], v[4:5], s[8:15], s[16:19] dmask:0xf dim:2D"
		descriptors := r.numbered(type2D, 1).with(sampler{toBorder: true, border: 3, entry: 1})
		r.expectRefusal(code, descriptors, "border colour")
		table := r.place(floats(9, 9, 9, 9, 0.5, 6, 7, 8))
		r.before = []pm4.Packet{setAddress("TA_CS_BC_BASE_ADDR", table)}
		r.expect(code, descriptors, floats(2, 2), floats(0.5, 6, 7, 8))
	})
}

// Each lane names a descriptor, and a loop takes the lanes that agree in turn.
func TestDescriptorsChosenAtRunTime(t *testing.T) {
	onEachFilter(t, func(r *rig) {
		const bc1 = 169
		descriptors := slices.Concat(
			image{at: r.rows(floats(0.25, 0.75)), format: r32Float, width: 2}.with(sampler{linear: true}),
			r.numbered(type2D, 1).with(sampler{}),
			image{at: r.rows([]uint32{0xf800}), format: bc1, width: 4, height: 4}.with(sampler{linear: true}),
			make([]uint32, 12),
		)
		var inputs [][]uint32
		for lane := range uint32(70) {
			inputs = append(inputs, append(floats(0.5, 0.5), lane%4*48))
		}
		for lane, got := range r.run(`
			s_mov_b64 s[30:31], exec
		next:
			v_readfirstlane_b32 s32, v6
			v_cmp_eq_u32 vcc, s32, v6
			s_and_saveexec_b64 s[34:35], vcc
			s_load_dwordx16 s[8:23], s[0:1], s32
			s_waitcnt lgkmcnt(0)
			image_sample_lz v20, v[4:5]`+operands2D+`
			s_xor_b64 exec, exec, s[34:35]
			s_cbranch_execnz next
			s_mov_b64 exec, s[30:31]`, descriptors, inputs...) {
			if want := floats(0.5, 2, 1, 0)[lane%4]; got[0] != want {
				r.Errorf("lane %d reads %#x, want %#x", lane, got[0], want)
			}
		}
	})
}

// Each lane samples at its two inputs, and then at coordinates from a random
// sequence: by turns any bits at all, and numbers around the texture.
func TestAProfileWithNoZeroGivesNone(t *testing.T) {
	const code = `
		s_movk_i32 s30, 256
		v_mov_b32 v20, -1
		v_mov_b32 v21, 0
	again:
		image_sample_lz v16, v[4:5]` + operands2D + `
		v_mul_lo_u32 v6, 0x915f77f5, v6
		v_xad_u32 v6, v6, s30, v1
		v_alignbit_b32 v4, v6, v6, 11
		v_alignbit_b32 v5, v6, v6, 24
		s_bitcmp1_b32 s30, 0
		s_cbranch_scc1 sampled
		v_cvt_f32_i32 v4, v4
		v_cvt_f32_i32 v5, v5
		v_mul_f32 v4, 0x30200000, v4
		v_mul_f32 v5, 0x30200000, v5
	sampled:
		s_waitcnt vmcnt(0)
		v_min_u32 v20, v20, v16
		v_max_u32 v21, v21, v16
		s_sub_u32 s30, s30, 1
		s_cmp_lg_u32 s30, 0
		s_cbranch_scc1 again`
	nan, infinity := float32(math.NaN()), float32(math.Inf(1))
	special := floats(0, 1, 0.5, 0.25, 0.75, 1.0/2048, 2047.0/2048, 1-0x1p-24, 1e-45, 65536, 0x1p31, 0x1p32, 3e38, infinity, nan)
	for _, x := range special {
		special = append(special, x|1<<31)
	}
	var inputs [][]uint32
	for lane := range 8192 {
		inputs = append(inputs, []uint32{special[lane%len(special)], special[lane/len(special)%len(special)], uint32(lane)})
	}
	// The profile falls to the least normal float, whose products a host may flush.
	const least, most = 0x00800000, 0x00800000 + 1023<<20
	var rows [][]uint32
	for y := range uint32(1024) {
		rows = append(rows, []uint32{most - y<<20, most - y<<20})
	}
	onEachFilter(t, func(r *rig) {
		profile := image{at: r.rows(rows...), format: r32Float, width: 2, height: 1024}
		for lane, got := range r.run(code, profile.with(sampler{linear: true}), inputs...) {
			if got[0] != least || got[1] != most {
				r.Fatalf("lane %d saw %#x to %#x, want %#x to %#x", lane, got[0], got[1], least, most)
			}
		}
	})
}

func TestStops(t *testing.T) {
	onEachBackend(t, func(r *rig) {
		const code = "image_sample_lz v20, v[4:5]" + operands2D
		good := image{at: r.rows(floats(1)), format: r32Float}
		r.expectRefusal(code, image{at: good.at, format: 100}.words(), "FORMAT")
		r.expectRefusal(code, image{at: good.at, kind: type2DArray, format: rgba32F, width: 8192, height: 8192, depth: 5}.words(), "4 GiB")
		warning := good.words()
		warning[5] |= 1 << 16
		r.expectRefusal("image_load v20, v[4:5], s[8:15] dmask:0x1 dim:2D lwe", warning, "LWE")
		r.expect("s_mov_b64 exec, 0\n"+code+"s_mov_b64 exec, 1", image{at: good.at, format: 100}.words(), nil, nil)
	})
}

// Probes may be anywhere in the footprint, which here has eight texels by one.
func TestAnAnisotropicSampleKeepsToItsFootprint(t *testing.T) {
	const side, sixteenProbes, anisotropicFilters = 64, 4 << 9, 2<<20 | 2<<22
	const code = "image_sample_d v20, v[4:9], s[8:15], s[16:19] dmask:0x1 dim:2D"
	onEachFilter(t, func(r *rig) {
		for axis, reach := range []float32{4 + 1, 0.5 + 1} {
			rows := make([][]uint32, side)
			for i := range side * side { // a texel has its distance from the centre
				distance := math.Abs(float64([]int{i % side, i / side}[axis]) + 0.5 - side/2)
				rows[i/side] = append(rows[i/side], math.Float32bits(float32(distance)))
			}
			descriptors := image{at: r.rows(rows...), format: r32Float, width: side, height: side}.with(sampler{linear: true})
			descriptors[8] |= sixteenProbes
			descriptors[10] |= anisotropicFilters
			results := r.run(code, descriptors, floats(8.0/side, 0, 0, 1.0/side, 0.5, 0.5))
			if got := math.Float32frombits(results[0][0]); !(got >= 0.5 && got <= reach) {
				r.Errorf("along axis %d the probes are %v texels out, want 0.5 to %v", axis, got, reach)
			}
		}
	})
}
