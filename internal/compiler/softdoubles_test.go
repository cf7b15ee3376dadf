package compiler

import (
	"testing"

	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/work"
)

// The emitter fails if a module has a capability that the host lacks.
func TestNoInstructionNeedsDoubles(t *testing.T) {
	target := nvidia
	target.Host.Float64, target.Host.F64, target.Host.AccurateRoots = false, abi.FloatUnit{}, false
	const wide = "v_cvt_f64_f32 v[4:5], v2 |"
	for _, body := range []string{
		"v_fma_f32 v2, v2, v2, v0 | v_mul_f32 v2, v2, v0 | v_add_f32 v2, v2, v0", "v_rcp_f32 v2, v2", "v_sqrt_f32 v2, v2", "v_rsq_f32 v2, v2",
		"v_sin_f16 v2, v2", "v_exp_f16 v2, v2", "v_log_f16 v2, v2", "v_dot2_f32_f16 v2, v2, v0, v2", "v_cvt_pknorm_i16_f32 v2, v2, v0",
		wide + "v_rcp_f64 v[2:3], v[4:5]", wide + "v_rsq_f64 v[2:3], v[4:5]", wide + "v_cvt_i32_f64 v2, v[4:5]", wide + "v_min_f64 v[2:3], v[4:5], 1.0",
		wide + "v_cmp_lt_f64 vcc_lo, 1.0, v[4:5] | v_cndmask_b32 v2, 0, 1, vcc_lo",
	} {
		for _, mode := range []work.Mode{0x3c0, 0x3f0, 0x3f5} {
			g := newGuest(t, body)
			g.State.Mode = mode
			if _, err := new(Cache).Prepare(&g.Dispatch, target, g); err != nil {
				t.Errorf("%s in mode %#x: %v", body, mode, err)
			}
		}
	}
}
