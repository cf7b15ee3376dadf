package opcodes

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/test/conformance/rig"
	"github.com/wavelift/wavelift/internal/test/testenv"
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
		"v_subrev_f32 v8, 0x36, v1",
		"v_add_f32 v8, 0x80000036, v1",
		"v_cndmask_b32 v8, v4, 0x80000036, vcc_lo; v_add_f32 v8, v8, v1",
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
		"v_mul_legacy_f32 v8, v4, 0; v_sub_f32 v8, v1, v8",
		"v_mul_legacy_f32 v8, v4, 0; v_add_f32 v8, 1.0, v8; v_mul_f32 v8, v8, v1",
		"v_or_b32 v8, 1, v4; v_and_b32 v8, 1, v8; v_cvt_f32_u32 v8, v8; v_mul_f32 v8, v8, v1",
		"v_or_b32 v8, 1.0, v0; v_and_b32 v8, 1.0, v8; v_mul_f32 v8, v8, v1",
		"v_min_f32 v8, 1.0, v4; v_mul_f32 v8, v8, v1",
		"v_add_nc_u32 v8, v0, v4; buffer_load_dword v8, v8, s[4:7], 0 offen; v_sub_f32 v8, v1, v8",
		"v_or_b32 v8, v0, v4; v_ceil_f32 v8, v8; v_mul_legacy_f32 v8, -v8, 0; v_add_f32 v8, -v8, v1",
	},
	"f64": {
		"v_mul_f64 v[8:9], 1.0, v[2:3]",
		"v_mul_f64 v[8:9], v[2:3], -1.0",
		"v_add_f64 v[8:9], v[2:3], 0",
		"v_add_f64 v[8:9], v[2:3], neg(0)",
		"v_add_f64 v[8:9], v[2:3], neg(1)",
		"v_fma_f64 v[8:9], v[2:3], 1.0, neg(0)",
		"v_max_f64 v[8:9], v[2:3], v[2:3]",
		"v_mov_b32 v8, 0; v_cndmask_b32 v9, v4, 0x3ff00000, vcc_lo; v_mul_f64 v[8:9], v[8:9], v[2:3]",
	},
}

// nanKeepers round or take a root, and have no other number to give for a NaN.
func nanKeepers() map[string][]string {
	programs := map[string][]string{}
	for _, name := range []string{"floor", "ceil", "trunc", "rndne", "fract", "rcp", "rsq", "sqrt"} {
		programs["f32"] = append(programs["f32"], "v_"+name+"_f32 v8, v1")
		programs["f64"] = append(programs["f64"], "v_"+name+"_f64 v[8:9], v[2:3]")
	}
	return programs
}

// operandSources are formats of the lines that set v1, v2 and v3. Mixing in v0
// changes nothing, as s22 is 0, but leaves the work to the device.
var operandSources = map[string]string{
	"memory":    `! v1=%#x v2=%#x v3=%#x; .irp r, v1, v2, v3; v_and_or_b32 \r, v0, s22, \r; .endr`,
	"constants": "v_mov_b32 v1, %#x; v_mov_b32 v2, %#x; v_mov_b32 v3, %#x",
}

// classTrial is some operands, and the class that programs must make of them.
type classTrial struct {
	header   string
	operands []any
	class    int                 // a mask of v_cmp_class
	also     map[string][]string // programs besides nearCopies
}

func (c classTrial) examples(t *testing.T) (all []*example) {
	for width, result := range map[string]string{"f32": "v8", "f64": "v[8:9]"} {
		for _, program := range slices.Concat(nearCopies[width], c.also[width]) {
			for from, setOperands := range operandSources {
				e := newExample(t, c.header)
				e.title += "/" + from + "/" + program
				lines := fmt.Sprintf("! v4=0x40400000 s20=1 s22=0; %s; v_cmp_lt_u32 vcc_lo, v0, v4; %s; v_cmp_class_%s vcc_lo, %s, %d; ? vcc_lo=0xffffffff",
					fmt.Sprintf(setOperands, c.operands...), program, width, result, c.class)
				for line := range strings.SplitSeq(lines, "; ") {
					e.add(t, line)
				}
				all = append(all, e)
			}
		}
	}
	return all
}

func TestNearCopiesQuietAndFlush(t *testing.T) {
	const quiet, zero = 1 << 1, 3 << 5
	signalling, denormal := []any{0x7f800001, 1, 0x7ff00000}, []any{0x1234, 0x1234, 0}
	trials := []classTrial{
		{"quiet, keeping denormals | mode=0x3f0", signalling, quiet, nanKeepers()},
		{"quiet, flushing | mode=0x300", signalling, quiet, nanKeepers()},
		{"flushed | mode=0x300", denormal, zero, nil},
		{"flushed without IEEE | mode=0x100", denormal, zero, nil},
	}
	testenv.OnEachBackend(t, func(t *testing.T, backend string) {
		m := rig.Open(t, backend)
		for _, c := range trials {
			for _, e := range c.examples(t) {
				t.Run(e.title, func(t *testing.T) { e.run(t, m, backend != "cpu") })
			}
		}
	})
}

// A subtraction negates its second operand, so the guest's NaN is negative. Hosts give a positive one.
func TestTheSignOfAStoredNaN(t *testing.T) {
	testenv.OnEachBackend(t, func(t *testing.T, backend string) {
		m := rig.Open(t, backend)
		for _, through := range [][2]string{
			{"ds_write_b32 v1, v4", "ds_read_b32 v4, v5"},
			{"global_store_dword v1, v4, s[0:1]", "buffer_load_dword v4, v5, s[4:7], 0 offen"},
		} {
			e := newExample(t, through[0]+" | lds=256")
			for _, line := range []string{
				"! v2=0x3f800000 v3=0x7fc00001", "v_lshlrev_b32 v1, 2, v0", "v_xor_b32 v5, 4, v1", "v_sub_f32 v4, v2, v3",
				through[0], through[1], "v_bfi_b32 v4, 0x7fffffff, 1.0, v4", "? v4=0xbf800000",
			} {
				e.add(t, line)
			}
			t.Run(e.title, func(t *testing.T) { e.run(t, m, backend != "cpu") })
		}
	})
}
