package compiler

import (
	"testing"

	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// A built-in would give the same numbers, so only a count shows that it crept back.
func TestGraphicsFloatsStayShort(t *testing.T) {
	target := nvidia
	host := &target.Host
	host.AccurateExp2, host.ExactMinMax, host.ExactHalves, host.SaturatesToInt = true, true, true, true
	length := func(body string) (n int) {
		g := newGuest(t, "v_mul_f32 v2, v2, v2 | v_mul_f32 v3, v2, v2 | v_mul_f32 v2, v2, v3 |"+body)
		g.State.Mode = 0x1c0
		b, err := new(Cache).Prepare(&g.Dispatch, target, g)
		if err != nil {
			t.Fatal(err)
		}
		inFunction := false
		for op := range instructions(b.Module) {
			switch op {
			case spv.OpFunction:
				inFunction = true
			case spv.OpBitcast, spv.OpLoad, spv.OpAccessChain, spv.OpCompositeConstruct, spv.OpCompositeExtract: // these cost nothing
			default:
				if inFunction {
					n++
				}
			}
		}
		return n
	}
	// Each optimisation barrier counts as two, of which a driver shares one.
	base := length("")
	for body, most := range map[string]int{
		"v_min_f32 v2, v2, v3":                        1,
		"v_max_f32 v2, 0, v2":                         3,
		"v_med3_f32 v2, v2, 0, 1.0":                   1,
		"v_add_f32 v2, v2, v3 clamp":                  2,
		"v_add_f32 v2, v2, v3 mul:2":                  4,
		"v_mul_legacy_f32 v2, v2, v3":                 7,
		"v_exp_f32 v2, v2":                            6,
		"v_cvt_i32_f32 v2, v2":                        3,
		"v_cvt_f32_f16 v3, v1 | v_add_f32 v2, v2, v3": 8,
		"v_cmp_class_f32 vcc_lo, v2, 3 | v_cndmask_b32 v2, v2, v3, vcc_lo": 4,
	} {
		if got := length(body) - base; got > most {
			t.Errorf("%s takes %d instructions, want at most %d", body, got, most)
		}
	}
}
