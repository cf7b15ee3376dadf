package gputest

import (
	"slices"
	"testing"
)

const (
	r32Sint = 21
	r8Sint  = 6
)

// The floats were read from a gfx1036 by the Leonida project. Mesa relies on the saturation.
func TestD16Loads(t *testing.T) {
	onEachFilter(t, func(r *rig) {
		const code = `
			image_load v20, v[4:5], s[8:15] dmask:0x1 dim:2D d16
			image_sample_lz v21, v[6:7], s[8:15], s[16:19] dmask:0x1 dim:2D d16
			buffer_load_format_d16_x v22, v4, s[20:23], 0 idxen
			buffer_load_format_d16_hi_x v23, v4, s[20:23], 0 idxen`
		for format, halves := range map[uint32][][2]uint32{
			r32Uint:  {{0x12345, 0xffff}, {0xfffe, 0xfffe}, {0x8000_0000, 0xffff}},
			r32Sint:  {{0x8000, 0x7fff}, {0xffff_7fff, 0x8000}, {0xffff_fffe, 0xfffe}},
			r32Float: {{0x3f80_3000, 0x3c01}, {0x477f_f000, 0x7bff}, {0xd015_02f9, 0xfbff}, {0x7f80_0000, 0x7c00}, {0x33c0_0000, 1}, {0xffc1_2345, 0xfe09}},
			r16Unorm: {{0xffee, 0x3bff}, {0xfff8, 0x3c00}},
		} {
			for _, c := range halves {
				at, low := r.rows([]uint32{c[0]}), untouched&^0xffff|c[1]
				elements := buffer{at: at, stride: 4, records: 1, check: checkIndex}.words()
				elements[3] = elements[3]&^(127<<12) | format<<12
				r.expect(code, slices.Concat(image{at: at, format: format}.with(sampler{}), elements), nil, []uint32{low, low, low, c[1]<<16 | untouched&0xffff})
			}
		}
	})
}

// A half is extended by the format's sign, and then saturates like any other value.
func TestD16Stores(t *testing.T) {
	onEachBackend(t, func(r *rig) {
		for _, c := range []struct{ format, half, want uint32 }{{r32Uint, 0x8001, 0x8001}, {r32Sint, 0x8001, 0xffff_8001}, {r8Sint, 0x8001, 0x80}, {r8Sint, 0x100, 0x7f}} {
			at := r.rows(nil)
			elements := buffer{at: at + 4, records: 4, check: checkOffset}.words()
			elements[3] = elements[3]&^(127<<12) | c.format<<12
			r.run("image_store v6, v[4:5], s[8:15] dmask:0x1 dim:2D unorm d16\nbuffer_store_format_d16_x v6, off, s[16:19], 0",
				slices.Concat(image{at: at, format: c.format}.words(), elements), []uint32{0, 0, 0x5555_0000 | c.half})
			r.expectMemory(at, c.want, c.want)
		}
	})
}
