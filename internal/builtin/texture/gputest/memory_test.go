package gputest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
)

// Values of OOB_SELECT.
const (
	checkIndexAndStride = iota
	checkIndex
	checkNotEmpty
	checkOffset
)

// buffer describes a buffer descriptor.
type buffer struct {
	at                             wavelift.Address
	stride, records, check, format uint32
}

func (b buffer) words() []uint32 {
	return []uint32{uint32(b.at), uint32(b.at>>32) | b.stride<<16, b.records, identity | max(b.format, r32Uint)<<12 | 1<<24 | b.check<<28}
}

// counting places words that count from 100.
func (r *rig) counting(n int) wavelift.Address {
	words := make([]uint32, n)
	for i := range words {
		words[i] = uint32(100 + i)
	}
	return r.place(words)
}

func (r *rig) expectMemory(at wavelift.Address, want ...uint32) {
	r.Helper()
	if got, err := r.read(at, len(want)); err != nil || !slices.Equal(got, want) {
		r.Errorf("memory holds %d, %v; want %d", got, err, want)
	}
}

const (
	wait    = "\ns_waitcnt vmcnt(0) lgkmcnt(0)\n"
	publish = "\ns_waitcnt_vscnt null, 0\nbuffer_gl0_inv\n"
)

func TestALoadReadsItsAddressBeforeItWrites(t *testing.T) {
	onEachBackend(t, func(r *rig) {
		r.expect("s_mov_b64 s[24:25], s[0:1]\ns_load_dwordx8 s[24:31], s[24:25], 0"+wait+"v_mov_b32 v20, s24\nv_mov_b32 v21, s31\n"+
			"v_mov_b32 v22, s0\nv_mov_b32 v23, s1\nglobal_load_dwordx4 v[22:25], v[22:23], off",
			[]uint32{1, 2, 3, 4, 5, 6, 7, 8}, nil, []uint32{1, 8, 1, 2, 3, 4})
	})
}

func TestDescriptorsAreData(t *testing.T) {
	onEachBackend(t, func(r *rig) {
		first, second := buffer{at: r.counting(8), records: 32, check: checkOffset}, buffer{at: r.place([]uint32{7}), records: 4, check: checkOffset}
		both := slices.Concat(first.words(), second.words())
		const load = "\nbuffer_load_dword v20, off, s[8:11], 0"
		r.expect("v_readfirstlane_b32 s30, v4\ns_add_u32 s8, s8, s30"+load, both, []uint32{12}, []uint32{103})
		const branch = "v_cmp_eq_u32 vcc, 0, v4\ns_cbranch_vccnz chosen\ns_mov_b64 s[8:9], s[12:13]\ns_mov_b32 s10, s14\nchosen:" + load
		r.expect(branch, both, []uint32{0}, []uint32{100})
		r.expect(branch, both, []uint32{1}, []uint32{7})

		// One dispatch writes an image's descriptor, and the next samples through it.
		table := buffer{at: r.place(make([]uint32, 8)), records: 32, check: checkOffset}
		for _, texel := range []image{{at: r.rows(floats(0.5)), format: r32Float}, {at: r.rows([]uint32{0xff}), format: rgba8}} {
			r.run("buffer_store_dwordx4 v[4:7], off, s[8:11], 0\nbuffer_store_dwordx4 v[8:11], off, s[8:11], 0 offset:16", table.words(), texel.words())
			r.expect("s_buffer_load_dwordx8 s[8:15], s[8:11], 0"+wait+"image_sample_lz v20, v[4:5]"+operands2D, table.words(), nil, floats(map[uint32]float32{r32Float: 0.5, rgba8: 1}[texel.format]))
		}
	})
}

func TestBufferChecks(t *testing.T) {
	onEachBackend(t, func(r *rig) {
		for _, c := range []struct {
			buffer
			index, offset uint32
			inside        bool
		}{
			{buffer{check: checkOffset, records: 8}, 0, 4, true},
			{buffer{check: checkOffset, records: 8}, 0, 8, false},
			{buffer{check: checkIndexAndStride, stride: 8, records: 2}, 1, 4, true},
			{buffer{check: checkIndexAndStride, stride: 8, records: 2}, 0, 8, false},
			{buffer{check: checkIndexAndStride, stride: 8, records: 2}, 2, 0, false},
			{buffer{check: checkIndex, stride: 8, records: 2}, 1, 12, true},
			{buffer{check: checkIndex, stride: 8, records: 2}, 2, 0, false},
			{buffer{check: checkNotEmpty, stride: 8, records: 1}, 2, 12, true},
			{buffer{check: checkNotEmpty, stride: 8}, 0, 0, false},
		} {
			c.at = r.counting(8)
			word, loaded, left := (c.index*c.stride+c.offset)/4, uint32(0), uint32(9)
			if c.inside {
				loaded = 100 + word
			} else {
				left = 100 + word
			}
			const operands = ", v[4:5], s[8:11], 0 idxen offen"
			r.expect("buffer_load_dword v20"+operands+wait+"buffer_store_dword v6"+operands, c.words(), []uint32{c.index, c.offset, 9}, []uint32{loaded})
			r.expectMemory(c.at+wavelift.Address(4*word), left)
		}
	})
}

func TestScalarBufferBounds(t *testing.T) {
	onEachBackend(t, func(r *rig) {
		const code = "s_buffer_load_dwordx2 s[30:31], s[8:11], 60" + wait + "v_mov_b32 v20, s30\nv_mov_b32 v21, s31"
		at := r.counting(32)
		r.expect(code, buffer{at: at, stride: 16, records: 4}.words(), nil, []uint32{115, 0})
		r.expect(code, buffer{at: at, records: 64}.words(), nil, []uint32{115, 0})
		r.expect(code, buffer{at: at, records: 4}.words(), nil, []uint32{0, 0})
	})
}

func TestFormatStores(t *testing.T) {
	onEachBackend(t, func(r *rig) {
		b := buffer{at: r.counting(3), records: 12, check: checkOffset, format: rgba8}
		r.run("buffer_store_format_xyzw v[4:7], off, s[8:11], 0\n"+
			"tbuffer_store_format_xy v[4:5], off, s[8:11], 0 format:[BUF_FMT_16_16_FLOAT] offset:4", b.words(), floats(1, 0, 0, 1))
		r.expectMemory(b.at, 0xff0000ff, 0x3c00, 102)
	})
}

func TestAtomicOperands(t *testing.T) {
	onEachBackend(t, func(r *rig) {
		b := buffer{at: r.place([]uint32{5, 5, 5, 5}), records: 16, check: checkOffset}
		r.expect(`
			v_mov_b32 v20, 1
			buffer_atomic_add v20, off, s[8:11], 0
			v_mov_b32 v21, 5
			buffer_atomic_inc v21, off, s[8:11], 0 offset:4 glc
			v_mov_b32 v22, 9
			v_mov_b32 v23, 5
			buffer_atomic_cmpswap v[22:23], off, s[8:11], 0 offset:8 glc
			global_atomic_cmpswap v24, v6, v[4:5], s[8:9] offset:12 glc
			ds_write_b32 v6, v5
			ds_cmpst_rtn_b32 v25, v6, v5, v4
			ds_read_b32 v26, v6`+wait, b.words(), []uint32{8, 5, 0}, []uint32{1, 5, 5, 5, 5, 5, 8})
		r.expectMemory(b.at, 6, 0, 9, 8)
	})
}

func TestLDSOffsetsAndSize(t *testing.T) {
	onEachBackend(t, func(r *rig) {
		r.expect(`
			v_mov_b32 v3, 0
			ds_write_b32 v3, v4 offset:4
			ds_write_b32 v3, v5 offset:8
			ds_write_b32 v3, v6 offset:512
			ds_write_b32 v3, v7 offset:8188
			ds_write_b32 v3, v8 offset:8196
			ds_read2_b32 v[20:21], v3 offset0:1 offset1:2
			ds_read2st64_b32 v[22:23], v3 offset0:2 offset1:32
			ds_read_b32 v24, v3 offset:8188
			ds_read_b32 v25, v3 offset:8196`+wait, nil, []uint32{1, 2, 3, 4, 5}, []uint32{1, 2, 3, 0, 4, 0})
	})
}

func TestBuffersOverlapAndOverclaim(t *testing.T) {
	onEachBackend(t, func(r *rig) {
		at := r.counting(4)
		whole, inner := buffer{at: at, records: 1 << 31, check: checkOffset}, buffer{at: at + 4, records: 8, check: checkOffset}
		r.expect("buffer_store_dword v4, off, s[8:11], 0 offset:4\nbuffer_store_dword v5, off, s[12:15], 0 offset:4"+publish+
			"buffer_load_dword v20, off, s[12:15], 0\nbuffer_load_dword v21, off, s[8:11], 0 offset:8",
			slices.Concat(whole.words(), inner.words()), []uint32{1, 2}, []uint32{1, 2})
		r.expectMemory(at, 100, 1, 2, 103)
	})
}

func TestDescriptorsThatPointAtNothing(t *testing.T) {
	onEachBackend(t, func(r *rig) {
		const nowhere = 0x7000
		texture, bytes := image{at: nowhere, format: r32Float}.words(), buffer{at: nowhere, records: 4, check: checkOffset}.words()
		for code, descriptors := range map[string][]uint32{
			"image_sample_lz v20, v[4:5]" + operands2D:                    texture,
			"image_store v4, v[4:5], s[8:15] dmask:0x1 dim:2D unorm":      texture,
			"image_atomic_add v4, v[4:5], s[8:15] dmask:0x1 dim:2D unorm": texture,
			"buffer_load_dword v20, off, s[8:11], 0":                      bytes,
			"image_bvh_intersect_ray v[20:23], v[4:14], s[8:11]":          {nowhere >> 8, 0, 0, 8 << 28},
		} {
			_, err := r.try(code, descriptors, nil)
			fault, ok := errors.AsType[*wavelift.Fault](err)
			if !ok || fault.Address != nowhere || !strings.Contains(err.Error(), strings.Fields(code)[0]) ||
				!strings.Contains(err.Error(), fmt.Sprintf("DISPATCH_DIRECT at offset %#x", r.dispatchOffset)) {
				r.Errorf("%s gives %v", code, err)
			}
		}
	})
}
