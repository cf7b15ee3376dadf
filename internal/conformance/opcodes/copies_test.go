package opcodes

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/conformance/rig"
	"github.com/wavelift/wavelift/internal/testenv"
)

// nearCopies leave the magnitude of a normal number in v1, or in v[2:3], as it
// is. A driver's compiler may take them for copies, which neither quiet a NaN
// nor flush. The result goes to v[8:9], vcc is set, and s20 is 1.
var nearCopies = map[string][]string{
	"f32": {
		"v_mul_f32 v8, 1.0, v1",
		"v_mul_f32 v8, -1.0, v1",
		"v_add_f32 v8, 0, v1",
		"v_add_f32 v8, 0x80000000, v1",
		"v_sub_f32 v8, v1, 0",
		"v_sub_f32 v8, 0x80000000, v1",
		"v_fma_f32 v8, v1, 1.0, 0x80000000",
		"v_fma_f32 v8, 0x80000000, 2.0, v1",
		"v_fma_f32 v8, 0x8d000000, 0x8d000000, v1",
		"v_max_f32 v8, v1, v1",
		"v_ldexp_f32 v8, v1, 0",
		"v_cvt_f64_f32 v[8:9], v1; v_cvt_f32_f64 v8, v[8:9]",
		"v_cvt_f64_f32 v[8:9], -v1; v_mul_f64 v[8:9], v[8:9], 1.0; v_cvt_f32_f64 v8, -v[8:9]",
		"v_add_f32 v8, 0.5, 0.5; v_mul_f32 v8, v8, v1",
		"v_cndmask_b32 v8, v4, 1.0, vcc_lo; v_mul_f32 v8, v8, v1",
		"v_cndmask_b32 v8, -1.0, 1.0, vcc_lo; v_mul_f32 v8, v8, v1",
		"v_cndmask_b32 v8, v4, 0, vcc_lo; v_sub_f32 v8, v1, v8",
		"v_cndmask_b32 v8, 0, 1, vcc_lo; v_cvt_f32_u32 v8, v8; v_mul_f32 v8, v8, v1",
		"v_mov_b32 v8, 1.0; s_mov_b32 s21, s20; again: v_mul_f32 v8, v8, v1; s_sub_u32 s21, s21, 1; s_cmp_lg_u32 s21, 0; s_cbranch_scc1 again",
		"v_and_or_b32 v8, 0x80000000, v1, 1.0; v_mul_f32 v8, v8, v1",
		"v_mul_f32 v8, 2.0, v1; v_mul_f32 v8, 0.5, v8",
	},
	"f64": {
		"v_mul_f64 v[8:9], 1.0, v[2:3]",
		"v_mul_f64 v[8:9], v[2:3], -1.0",
		"v_add_f64 v[8:9], v[2:3], 0",
		"v_add_f64 v[8:9], v[2:3], neg(0)",
		"v_fma_f64 v[8:9], v[2:3], 1.0, neg(0)",
		"v_max_f64 v[8:9], v[2:3], v[2:3]",
		"v_mov_b32 v8, 0; v_cndmask_b32 v9, v4, 0x3ff00000, vcc_lo; v_mul_f64 v[8:9], v[8:9], v[2:3]",
	},
}

// varyOperands changes nothing, as s22 is 0, but leaves the work to the device.
const varyOperands = `.irp r, v1, v2, v3
	v_and_or_b32 \r, v0, s22, \r
	.endr`

// roundings have no other number to give for a NaN.
var roundings = []string{"floor", "ceil", "trunc", "rndne", "fract", "rcp", "rsq", "sqrt"}

func TestNearCopiesQuietAndFlush(t *testing.T) {
	const quiet, zero = 1 << 1, 3 << 5 // masks of v_cmp_class
	const signalling, denormal = "v1=0x7f800001 v2=1 v3=0x7ff00000", "v1=0x1234 v2=0x1234 v3=0"
	testenv.OnEachBackend(t, func(t *testing.T, backend string) {
		m := rig.Open(t, backend)
		for _, c := range []struct {
			title, operands string
			class           int
		}{
			{"quiet, keeping denormals | mode=0x3f0", signalling, quiet},
			{"quiet, flushing | mode=0x300", signalling, quiet},
			{"flushed | mode=0x300", denormal, zero},
			{"flushed without IEEE | mode=0x100", denormal, zero},
		} {
			for width, result := range map[string]string{"f32": "v8", "f64": "v[8:9]"} {
				programs := nearCopies[width]
				for _, name := range roundings {
					if c.class == quiet {
						programs = append(programs, fmt.Sprintf("v_%s_%s %s, %s", name, width, result, map[string]string{"f32": "v1", "f64": "v[2:3]"}[width]))
					}
				}
				for _, program := range programs {
					for _, from := range []string{"memory", "constants"} {
						e := newExample(t, c.title)
						t.Run(e.title+"/"+from+"/"+program, func(t *testing.T) {
							e.add(t, "! v4=0x40400000 s20=1 s22=0")
							if from == "memory" {
								e.add(t, "! "+c.operands)
								e.add(t, varyOperands)
							} else {
								e.add(t, strings.NewReplacer("v", "\nv_mov_b32 v", "=", ", ").Replace(c.operands))
							}
							e.add(t, "v_cmp_lt_u32 vcc_lo, v0, v4")
							e.add(t, strings.ReplaceAll(program, ";", "\n"))
							e.add(t, fmt.Sprintf("v_cmp_class_%s vcc_lo, %s, %d", width, result, c.class))
							e.add(t, "? vcc_lo=0xffffffff")
							e.run(t, m, backend != "cpu")
						})
					}
				}
			}
		}
	})
}
