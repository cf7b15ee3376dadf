package gputest

import "testing"

// radeonsi gives a single cube the same BASE_ARRAY and DEPTH.
func TestACubeMayNameOnlyItsFirstFace(t *testing.T) {
	onEachFilter(t, func(r *rig) {
		const code = `
			image_load v20, v[4:6], s[8:15] dmask:0x4 dim:CUBE
			image_load v21, v[4:6], s[8:15] dmask:0x4 dim:2D_ARRAY
			image_sample_lz v22, v[7:9], s[8:15], s[16:19] dmask:0x4 dim:CUBE
			image_get_resinfo v23, v4, s[8:15] dmask:0x4 dim:CUBE`
		cubes := r.numbered(typeCube, 12).with(sampler{})
		for _, first := range []uint32{0, 5, 6} {
			cubes[4] = first<<16 | first
			last := float32(first + 5)
			r.expect(code, cubes, append([]uint32{0, 0, 5}, floats(1.5, 1.5, 5)...), append(floats(last, last, last), 6))
		}
		cubes[4] = 3
		r.expectRefusal(code, cubes, "no multiple of six")
	})
}
