package opcodes

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/test/conformance/rig"
	"github.com/wavelift/wavelift/internal/work"
)

// hostSequence is a few instructions that a module may give to the host's own.
// They read v1 to v3 as loaded, or v4 to v6, which are those after arithmetic,
// and leave a result in v8.
type hostSequence struct {
	source string
	// nan is the kind of the result, if which NaN it is may be the host's choice.
	nan  kind
	ulps int64
}

var hostSequences = map[kind][]hostSequence{
	"f32": {
		{source: "v_min_f32 v8, v1, v2"},
		{source: "v_max_f32 v8, -v1, |v2|"},
		{source: "v_max_f32 v8, v1, v1"},
		{source: "v_max_f32 v8, 0, v1"},
		{source: "v_min_f32 v8, 0, v4"},
		{source: "v_max_f32 v8, 0x80000000, v4"},
		{source: "v_min_f32 v8, 0x7fc00001, v1"},
		{source: "v_max_f32 v8, 0x36, v1"},
		{source: "v_min3_f32 v8, v1, v2, v3"},
		{source: "v_max3_f32 v8, v4, v5, v6", nan: "f32"},
		{source: "v_min_f32 v8, 1.0, v4; v_max_f32 v8, 0, v8", nan: "f32"},
		{source: "v_max_f32 v8, -1.0, v4; v_min_f32 v8, 0, v8", nan: "f32"},
		{source: "v_med3_f32 v8, 0, 1.0, v1"},
		{source: "v_med3_f32 v8, v4, 1.0, 0"},
		{source: "v_med3_f32 v8, 0x3f7fbe77, 0, v4"},
		{source: "v_med3_f32 v8, 2.0, v1, 0x80000000"},
		{source: "v_med3_f32 v8, -1.0, v4, 0"},
		{source: "v_med3_f32 v8, -4.0, -0.5, v1"},
		{source: "v_sub_f32 v8, 1.0, v1 clamp"},
		{source: "v_mul_f32 v8, v1, v2 clamp"},
		{source: "v_max_f32 v8, v1, v1 clamp; v_mul_f32 v8, v8, v2", nan: "f32"},
		{source: "v_cubetc_f32 v8, v1, v2, v3 clamp"},
		{source: "v_mul_f32 v8, v1, v2 mul:2", nan: "f32"},
		{source: "v_add_f32 v8, v1, v2 mul:4", nan: "f32"},
		{source: "v_mul_f32 v8, 1.0, v1 div:2", nan: "f32"},
		{source: "v_add_f32 v8, v1, v2 clamp div:2"},
		{source: "v_max_f32 v8, v1, v2 div:2"},
		{source: "v_mul_legacy_f32 v8, v1, v2", nan: "f32"},
		{source: "v_mul_legacy_f32 v8, 1.0, v2", nan: "f32"},
		{source: "v_fma_legacy_f32 v8, v1, -v2, v3", nan: "f32"},
		{source: "v_fma_legacy_f32 v8, v1, 0, v2", nan: "f32"},
		{source: "v_cubeid_f32 v8, v1, v2, v3"},
		{source: "v_cubesc_f32 v8, v1, v2, v3"},
		{source: "v_cubetc_f32 v8, v3, v1, v2"},
		{source: "v_cubema_f32 v8, v1, v2, v3"},
		{source: "v_cubema_f32 v8, v6, -v4, v5", nan: "f32"},
		{source: "v_floor_f32 v8, v1", nan: "f32"},
		{source: "v_fract_f32 v8, v1", nan: "f32"},
		{source: "v_cmp_lt_f32 vcc_lo, v1, v2; v_cndmask_b32 v8, v1, v2, vcc_lo"},
		{source: "v_cmp_gt_f32 vcc_lo, 0, v1; v_cndmask_b32 v8, 0, v1, vcc_lo"},
		{source: "v_cvt_i32_f32 v8, v1"},
		{source: "v_cvt_u32_f32 v8, v4"},
		{source: "v_cvt_i32_f32 v8, v1; v_cvt_f32_i32 v8, v8"},
		{source: "v_or_b32 v8, 0x7f800000, v1; v_cvt_u32_f32 v8, v8"},
		{source: "v_exp_f32 v8, v1", ulps: 2},
		{source: "v_exp_f32 v8, -v4", nan: "f32", ulps: 2},
		{source: "v_rndne_f32 v8, v1; v_exp_f32 v8, v8", nan: "f32"},
		{source: "v_log_f32 v8, v1", ulps: 2},
		{source: "v_cvt_f16_f32 v8, v1"},
		{source: "v_cvt_f16_f32 v8, v4", nan: "f16"},
		{source: "v_cvt_pkrtz_f16_f32 v8, v1, v2"},
		{source: "v_cvt_pkrtz_f16_f32 v8, v4, 1.0", nan: "f16"},
		{source: "v_cvt_f16_f32 v8, v4; v_cvt_f32_f16 v8, v8", nan: "f32"},
		{source: "v_fma_mixlo_f16 v8, v1, v2, v3", nan: "f16"},
	},
	"f16": {
		{source: "v_cvt_f32_f16 v8, v1"},
		{source: "v_cvt_f32_f16 v8, v1; v_cvt_f16_f32 v8, v8"},
		{source: "v_add_f16 v8, v1, v2"},
		{source: "v_add_f16 v8, 0, v1"},
		{source: "v_mul_f16 v8, v1, -v2"},
		{source: "v_mul_f16 v8, 3, v2"},
		{source: "v_fma_f16 v8, v1, v2, v3"},
		// 1.5 times an odd significand is a tie, which the least half must break.
		{source: "v_fma_f16 v8, v1, 0x3e00, 1"},
		{source: "v_pk_fma_f16 v8, v1, v2, v3; v_pk_mul_f16 v8, v8, v1"},
		{source: "v_fma_mixlo_f16 v8, v1, v2, v3 op_sel_hi:[1,1,1]", nan: "f16"},
		{source: "v_cvt_f32_f16 v8, v1; v_cvt_f64_f32 v[10:11], v8; v_add_f64 v[10:11], v[10:11], 1.0; v_mul_f64 v[10:11], v[10:11], 0.5;" +
			"v_cvt_f32_f64 v8, v[10:11]; v_cvt_f16_f32 v8, v8; v_add_f16 v8, v8, v2", nan: "f16"},
	},
}

func (s hostSequence) accepts(got, want uint32) bool {
	if s.nan != "" && s.nan.isNaN(uint64(got)) && s.nan.isNaN(uint64(want)) {
		return true
	}
	if special := want<<1 == 0 || want<<1 >= 0xff00_0000; special {
		return got == want
	}
	return max(int64(got)-int64(want), int64(want)-int64(got)) <= s.ulps
}

// roundsUpToNormal reports whether a product is one that hosts may or may not flush.
func roundsUpToNormal(a, b uint32) bool {
	product := math.Abs(float64(math.Float32frombits(a)) * float64(math.Float32frombits(b)))
	return product < 0x1p-126 && float32(product) == 0x1p-126
}

// hostOperands pairs all edge values, and then takes random ones.
func hostOperands(k kind, rows int) [][4]uint32 {
	edges := []uint64{k.infinity() | 1, k.infinity() | 0x155, k.nearest(k.minNormal()*2) - 1, k.nearest(65504), k.nearest(0x1.8p-24)}
	if k == "f32" {
		for _, x := range []float32{65520, 1 << 32, 126, 126.5, 127.99, 128, 0x1p-25, 0x1.ffep-15} {
			edges = append(edges, uint64(math.Float32bits(x)))
		}
	}
	for _, edge := range edges {
		edges = append(edges, edge|k.sign())
	}
	for i := range edgeCount {
		edges = append(edges, k.edge(i))
	}
	random, operands := rand.New(rand.NewPCG(*seed, 4)), make([][4]uint32, rows)
	for i := range operands {
		row := [3]uint64{k.random(random), k.random(random), k.random(random)}
		if n := len(edges); i < n*n {
			row[0], row[1] = edges[i%n], edges[i/n]
		}
		for j, bits := range row {
			operands[i][j] = uint32(bits | k.random(random)<<k.width())
		}
	}
	return operands
}

// The CPU back end runs the built-ins, which the other tests hold to their meanings.
func TestHostFloatInstructions(t *testing.T) {
	const graphics, perProgram = work.Mode(0x1c0), 16
	const rows, resultsAt = 32 * groupSize, 16 * 32 * groupSize
	modes := []work.Mode{graphics}
	if *sample == 1 {
		modes = append(modes, 0x3c0, 0x3f0, 0x100, 0xc0, 0x1cf, 1<<23|graphics)
	}
	cpu, device := rig.Open(t, "cpu"), rig.Open(t, "vulkan")
	try := func(k kind, mode work.Mode, batch []hostSequence) {
		p := &rig.Program{Groups: rows / groupSize, State: work.State{Mode: mode, Group: [3]uint32{groupSize}}, UserData: rig.Pointer(rowsAt)}
		p.Source = `v_lshl_add_u32 v0, s2, 7, v0; v_lshlrev_b32 v7, 4, v0; global_load_dwordx3 v[1:3], v7, s[0:1]
			v_mul_f32 v4, 1.0, v1; v_mul_f32 v5, 1.0, v2; v_mul_f32 v6, 1.0, v3;`
		for n, s := range batch {
			p.Source += fmt.Sprintf("v_mov_b32 v8, 0; %s; v_lshl_add_u32 v7, v0, 2, %d; global_store_dword v7, v8, s[0:1];", s.source, resultsAt+4*rows*n)
		}
		p.Source = strings.ReplaceAll(p.Source, ";", "\n") + "s_endpgm"
		operands := hostOperands(k, rows)
		before, _ := binary.Append(nil, le, operands)
		results := func(m *rig.Machine) []byte {
			after, err := m.Run(p, rig.Memory{rowsAt: append(before, make([]byte, 4*rows*len(batch))...)})
			if err != nil {
				t.Fatal(err)
			}
			return after[rowsAt][resultsAt:]
		}
		wanted, found := results(cpu), results(device)
		for n, s := range batch {
			if mode&0x100 == 0 && strings.Contains(s.source, "clamp") {
				s.nan = "f32" // the host's NaN is no longer replaced by a number
			}
			for i, row := range operands {
				if strings.Contains(s.source, "v_mul_f32") && roundsUpToNormal(row[0], row[1]) {
					continue
				}
				if got, want := le.Uint32(found[4*(n*rows+i):]), le.Uint32(wanted[4*(n*rows+i):]); !s.accepts(got, want) {
					t.Errorf("%s (mode %#x) of %x: got %#x, want %#x", s.source, mode, row[:3], got, want)
					break
				}
			}
		}
	}
	for k, sequences := range hostSequences {
		for _, mode := range modes {
			for batch := range slices.Chunk(sequences, perProgram) {
				try(k, mode, batch)
			}
		}
	}
}
