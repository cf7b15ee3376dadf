package gputest

import (
	"slices"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/memory"
)

// halfBound returns the address of 4 KiB of ones that unbound sparse memory follows.
func (r *rig) halfBound() wavelift.Address {
	const at, page = 0x77_0000_0000, 4 << 10
	r.space.MapSparse(memory.Range{Start: at, Size: 4 * page})
	if err := r.gpu.Map(at, bytesOf(slices.Repeat(floats(1), page/4))); err != nil {
		r.Fatal(err)
	}
	return at
}

func TestImageStatus(t *testing.T) {
	onEachFilter(t, func(r *rig) {
		// Rows from 16 on are unbound.
		i := image{at: r.halfBound(), format: r32Float, width: 64, height: 32}
		const (
			load   = "image_load v[20:21], v[4:5], s[8:15] dmask:0x1 dim:2D tfe"
			sample = "image_sample_lz v[20:21], v[4:5], s[8:15], s[16:19] dmask:0x1 dim:2D tfe"
			gather = "image_gather4_lz v[20:24], v[4:5], s[8:15], s[16:19] dmask:0x1 dim:2D tfe"
		)
		one, linear := floats(1)[0], i.with(sampler{linear: true, toBorder: true})
		r.expect(load, linear, []uint32{63, 15}, []uint32{one, 0})
		r.expect(load, linear, []uint32{0, 16}, []uint32{0, 1})
		r.expect(load, linear, []uint32{64, 16}, []uint32{0, 0})
		r.expect(sample, linear, floats(0.5, 15.5/32), []uint32{one, 0})
		r.expect(sample, linear, floats(0.5, 15.75/32), append(floats(0.75), 1))
		r.expect(sample, linear, floats(2, 0.75), []uint32{0, 0})
		r.expect(gather, linear, floats(0.5, 15.5/32), []uint32{0, 0, one, one, 1})
		r.refused(second(r.try("image_load v20, v[4:5], s[8:15] dmask:0x1 dim:2D lwe", linear, []uint32{0, 16})), "LWE without TFE")

		// The smaller level comes first, so only level 0 is unbound.
		i.levels = 2
		const level = "image_sample_l v[20:21], v[4:6], s[8:15], s[16:19] dmask:0x1 dim:2D tfe"
		r.expect(level, i.with(sampler{linear: true}), floats(0.5, 0.5, 1), []uint32{one, 0})
		r.expect(level, i.with(sampler{linear: true}), floats(0.5, 0.5, 0.75), append(floats(0.75), 1))

		i.height, i.levels = 16, 1
		r.expect(sample, i.with(sampler{}), floats(1, 1), []uint32{one, 0})
	})
}

func second[T any](_ T, err error) error { return err }

func TestBufferStatus(t *testing.T) {
	onEachBackend(t, func(r *rig) {
		b, one := buffer{at: r.halfBound(), records: 8192, check: checkOffset}.words(), floats(1)[0]
		// The first load replaces its own address.
		const code = `
			v_mov_b32 v21, v4
			buffer_load_dword v[20:21], v21, s[8:11], 0 offen tfe
			buffer_load_format_x v[22:23], v4, s[8:11], 0 offen tfe
			buffer_load_ushort v[24:25], v4, s[8:11], 0 offen offset:2 tfe`
		r.expect(code, b, []uint32{4092}, []uint32{one, 0, one, 0, one >> 16, 0})
		r.expect(code, b, []uint32{4096}, []uint32{0, 1, 0, 1, 0, 1})
		r.expect(code, b, []uint32{8192}, []uint32{0, 0, 0, 0, 0, 0})
	})
}
