package gputest

import (
	"slices"
	"testing"
)

func TestLoads(t *testing.T) {
	onEachFilter(t, func(r *rig) {
		layers, w := r.numbered(type2DArray, 3).words(), func(words ...uint32) []uint32 { return words }
		lines := image{at: r.rows(w(1, 2), w(3, 4), w(5, 0xfffe)), kind: type1DArray, format: r32Uint, width: 2, depth: 3}.words()
		narrow := image{at: r.rows(w(0x8001_0002)), format: r16Unorm, width: 2}.words()
		samples := make([]uint32, 64<<10/4)
		copy(samples, w(10, 11, 12, 13, 20, 21, 22, 23)) // depth keeps a pixel's samples together
		msaa := image{at: r.place(samples), kind: type2DMSAA, format: r32Uint, mode: swizzleZ, width: 2, levels: 3}.words()
		short := slices.Concat(narrow[:4], w(9, 9, 1<<21, 9))
		for n, c := range []struct {
			code                     string
			descriptors, input, want []uint32
		}{
			{"image_load_mip v[20:23], v[4:7], s[8:15] dmask:0xf dim:2D_ARRAY", layers, w(1, 0, 2, 1), floats(1, 0, 2, 1)},
			{"image_load_mip v[20:23], v[4:5], s[8:15] dmask:0xf dim:2D_ARRAY a16", layers, w(1, 2|1<<16), floats(1, 0, 2, 1)},
			{"image_load v[20:21], v[4:6], s[8:15] dmask:0x5 dim:2D_ARRAY", layers, w(3, 4, 1), w(0, 0)},
			{"image_load v20, v[4:5], s[8:15] dmask:0x9 dim:1D_ARRAY d16", lines, w(1, 2), w(0x0001_fffe)},
			{"image_load v20, v[4:6], s[8:15] dmask:0x1 dim:2D_MSAA", msaa, w(1, 0, 2), w(22)},
			{"image_load v20, v[4:5], s[8:15] dmask:0x1 dim:2D", image{format: fmask4, mode: swizzleZ}.words(), w(0, 0), w(0x3210)},
			{"image_load v20, v[4:5], s[8:15] dmask:0x1 dim:2D lwe", narrow, w(0, 1), w(0, 0)},
			{"image_load_pck v20, v[4:5], s[8:15] dmask:0x1 dim:2D", narrow, w(1, 0), w(0x8001)},
			{"image_load_pck_sgn v20, v[4:5], s[8:15] dmask:0x1 dim:2D", narrow, w(1, 0), w(0xffff8001)},
			{"image_load_pck v20, v[4:5], s[8:15] dmask:0x1 dim:2D r128", short, w(0, 0), w(2)},
			{"image_get_resinfo v[20:23], v4, s[8:15] dmask:0xf dim:2D_ARRAY", layers, w(1), w(2, 2, 3, 3)},
			{"image_get_resinfo v[20:21], v4, s[8:15] dmask:0x3 dim:1D_ARRAY", lines, w(0), w(2, 3)},
			{"image_get_resinfo v[20:23], v4, s[8:15] dmask:0xf dim:2D", nil, w(0), w(0, 0, 0, 0)},
		} {
			if r.spares(n) {
				continue
			}
			r.expect(c.code, c.descriptors, c.input, c.want)
		}
	})
}

// The same bytes are a storage image, plain memory and a texture in turn.
func TestStoresShowInMemory(t *testing.T) {
	onEachChip(t, func(r *rig) {
		// Rows of 100 texels take 512 bytes.
		i := image{at: r.place(make([]uint32, 2*128)), format: rgba8, width: 100, height: 2}
		r.run("image_store v[6:7], v[4:5], s[8:15] dmask:0x9 dim:2D unorm", i.words(),
			append([]uint32{99, 1}, floats(1, 0.2)...), append([]uint32{100, 0}, floats(1, 1)...))
		r.run("image_store v[6:7], v[4:5], s[8:15] dmask:0xf dim:2D unorm d16", i.words(), []uint32{0, 0, halves(0, 1), halves(0.5, 0)})
		want := make([]uint32, 2*128)
		want[0], want[128+99] = 0x0080ff00, 0x330000ff
		if got := must(r.read(i.at, len(want))); !slices.Equal(got, want) {
			r.Errorf("got %x", got)
		}
		r.expect("image_sample_lz v[20:23], v[4:5], s[8:15], s[16:19] dmask:0xf dim:2D", i.with(sampler{}), floats(1, 1), floats(1, 0, 0, 0.2))

		// Neighbouring lanes write the halves of one word.
		i.format = r16Unorm
		r.run("image_store_pck v6, v[4:5], s[8:15] dmask:0x1 dim:2D unorm", i.words(), []uint32{0, 0, 0x91234}, []uint32{1, 0, 0x5678})
		if got := must(r.read(i.at, 1)); got[0] != 0x56781234 {
			r.Errorf("got %x", got)
		}
	})
}

func TestAtomics(t *testing.T) {
	onEachChip(t, func(r *rig) {
		const two, three, minusOne = 0x40000000, 0x40400000, 0xffffffff
		for n, c := range []struct {
			name               string
			old, operand, want uint32
		}{
			{"image_atomic_swap", 5, 7, 7},
			{"image_atomic_add", 5, 7, 12},
			{"image_atomic_sub", 5, 6, minusOne},
			{"image_atomic_smin", 5, minusOne, minusOne},
			{"image_atomic_umin", 5, minusOne, 5},
			{"image_atomic_smax", 5, minusOne, 5},
			{"image_atomic_umax", 5, minusOne, minusOne},
			{"image_atomic_and", 5, 6, 4},
			{"image_atomic_or", 5, 6, 7},
			{"image_atomic_xor", 5, 6, 3},
			{"image_atomic_inc", 5, 5, 0},
			{"image_atomic_dec", 0, 9, 9},
			{"image_atomic_fmin", three, two, two},
			{"image_atomic_fmax", two, three, three},
		} {
			if r.spares(n) {
				continue
			}
			i := image{at: r.rows([]uint32{0, c.old}), format: r32Uint, width: 2}
			r.expect("v_mov_b32 v20, v6\n"+c.name+" v20, v[4:5], s[8:15] dmask:0x1 dim:2D unorm glc", i.words(), []uint32{1, 0, c.operand}, []uint32{c.old})
			if got := must(r.read(i.at, 2))[1]; got != c.want {
				r.Errorf("%s leaves %#x, want %#x", c.name, got, c.want)
			}
		}

		i := image{at: r.rows([]uint32{minusOne, 0}), format: rg32Uint}
		lanes := append(slices.Repeat([][]uint32{{0, 0, 2, 0}}, 100), []uint32{1, 0, 2, 0})
		r.run("image_atomic_add v[6:7], v[4:5], s[8:15] dmask:0x3 dim:2D unorm", i.words(), lanes...)
		i.format, i.width = r32Uint, 2
		r.expect("image_atomic_cmpswap v[6:7], v[4:5], s[8:15] dmask:0x3 dim:2D unorm glc\ns_waitcnt vmcnt(0)\nv_mov_b32 v20, v6\nv_mov_b32 v21, v7",
			i.words(), []uint32{0, 0, 8, 199}, []uint32{199, 199})
		if got := must(r.read(i.at, 4)); !slices.Equal(got, []uint32{8, 1, 0, 0}) {
			r.Errorf("got %x", got)
		}
		r.run("image_atomic_fcmpswap v[6:7], v[4:5], s[8:15] dmask:0x3 dim:2D unorm", i.words(), []uint32{1, 0, two, 1})
		r.expectMemory(i.at, 8, two)
		r.expectRefusal("image_atomic_add v[6:7], v[4:5], s[8:15] dmask:0x3 dim:2D unorm", i.words(), "atomic")
	})
}

// A difference keeps its operand's NaN with the sign turned, where hosts leave it as it is.
func TestTheSignOfANaNInAnImage(t *testing.T) {
	const operands = ", s[8:15] dmask:0x1 dim:2D unorm\n"
	onEachBackend(t, func(r *rig) {
		i := image{at: r.place(make([]uint32, 64)), format: r32Float, width: 4, height: 1}
		r.expect("v_sub_f32 v10, v6, v7\nimage_store v10, v[4:5]"+operands+"s_waitcnt_vscnt null, 0\nbuffer_gl0_inv\n"+
			"image_load v10, v[8:9]"+operands+"v_bfi_b32 v20, 0x7fffffff, 1.0, v10",
			i.words(), []uint32{1, 0, 0x3f800000, 0x7fc00001, 1, 0}, floats(-1))
	})
}
