package gputest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// label is what a texel of the labelled image holds.
func label(x, y, level int) float32 { return float32(1 + x + 16*y + 256*level) }

// labelled places an image of 16 x 16 texels and four levels.
func (r *rig) labelled() image {
	var rows [][]uint32
	for level := 3; level >= 0; level-- {
		for y := range 16 >> level {
			var row []float32
			for x := range 16 >> level {
				row = append(row, label(x, y, level))
			}
			rows = append(rows, floats(row...))
		}
	}
	return image{at: r.rows(rows...), format: r32Float, width: 16, height: 16, levels: 4}
}

// Every operand changes a sample of the labelled image: derivatives lead to
// level 1, a level or a clamp to 2, and the bias from there to 0.
var sampleInput = slices.Concat([]uint32{1 | 0x3f<<8, 0}, floats(0.125, 0, 0, 0.0625, 0.3, 0.7, 2), []uint32{halves(0.125, 0), halves(0, 0.0625)}, floats(-1))

// spread gives the lanes of a quad the coordinates that those derivatives lead to.
const spread = `
	v_mbcnt_lo_u32_b32 v3, -1, 0
	v_bfe_u32 v2, v3, 0, 1
	v_bfe_u32 v3, v3, 1, 1
	v_cvt_f32_u32 v2, v2
	v_cvt_f32_u32 v3, v3
	v_fmac_f32 v10, v2, v6
	v_fmac_f32 v11, v3, v9
`

func hasWord(opcode string, words ...string) bool {
	return slices.ContainsFunc(strings.Split(opcode, "_"), func(word string) bool { return slices.Contains(words, word) })
}

func needsNeighbours(opcode string) bool { return !hasWord(opcode, "l", "lz", "d", "cd") }

// sampleOf returns code for an opcode that leaves its results from a register
// on, and those results.
func sampleOf(opcode string, register int) (code string, want []float32) {
	has := func(words ...string) bool { return hasWord(opcode, words...) }
	var address []string
	dx, dy, level := 0, 0, 1
	if has("o") {
		address, dx, dy = append(address, "v4"), 1, -1
	}
	if has("b") {
		address = append(address, "v15")
	}
	if has("c") {
		address = append(address, "v5")
	}
	if has("g16") {
		address = append(address, "v13", "v14")
	} else if has("d", "cd") {
		address = append(address, "v6", "v7", "v8", "v9")
	}
	address = append(address, "v10", "v11")
	if has("l", "cl") {
		address, level = append(address, "v12"), 2
	} else if has("b", "lz") {
		level = 0
	}

	u, v, data := 0.3*float64(int(16)>>level), 0.7*float64(int(16)>>level), fmt.Sprint("v", register)
	want = []float32{label(int(u)+dx, int(v)+dy, level)}
	if has("gather4") {
		x, y := int(u-0.5)+dx, int(v-0.5)+dy
		want = []float32{label(x, y+1, level), label(x+1, y+1, level), label(x+1, y, level), label(x, y, level)}
		data = fmt.Sprintf("v[%d:%d]", register, register+3)
	}
	code = fmt.Sprintf("v_mov_b32 v5, %#x\n%s %s, [%s]%s", floats(want[0])[0], opcode, data, strings.Join(address, ", "), operands2D)
	if has("c") { // the sampler's function is "equal"
		want = append([]float32{1}, make([]float32, len(want)-1)...)
	}
	return code, want
}

func isSample(opcode string) bool { return hasWord(opcode, "sample", "gather4") }

// expectSamples tries the sample opcodes that need neighbours, or those that do not.
func (r *rig) expectSamples(first string, implicit bool) {
	const equal = 2
	descriptors := r.labelled().with(sampler{compare: equal})
	var program string
	var results []float32
	programs := 0
	flush := func() {
		if !r.spares(programs) {
			r.expect(first+program, descriptors, sampleInput, floats(results...))
		}
		program, results, programs = "", nil, programs+1
	}
	for _, op := range r.guest.Chip.Opcodes() {
		if name := op.String(); isSample(name) && needsNeighbours(name) == implicit {
			if _, want := sampleOf(name, 0); len(results)+len(want) > resultWords {
				flush()
			}
			code, want := sampleOf(name, 20+len(results))
			program, results = program+code, append(results, want...)
		}
	}
	flush()
}

func TestSamplesOfADispatch(t *testing.T) {
	onEachFilter(t, func(r *rig) { r.expectSamples("", false) })
}

func TestDerivativesInADispatch(t *testing.T) {
	onEachFilter(t, func(r *rig) {
		const rest = ", v[10:11], s[8:15], s[16:19] dmask:0x3 dim:2D"
		biased, want := sampleOf("image_sample_b", 24)
		quad := [][]uint32{sampleInput, sampleInput, sampleInput, sampleInput}
		got, err := r.try(spread+"image_get_lod v[20:21]"+rest+"\nimage_sample v[22:23]"+rest+"\n"+biased, r.labelled().with(sampler{}), quad...)
		want = append([]float32{1, 1, label(2, 5, 1), 0}, want...)
		if err != nil || !slices.Equal(got[0][:len(want)], floats(want...)) {
			r.Errorf("got %#x and the error %v, want %v in the first lane", got, err, want)
		}
	})
}

func TestSamplesOfAPixel(t *testing.T) {
	onEachFilter(t, func(r *rig) {
		r.pixel = true
		r.expectSamples(spread, true)
		const tail = ", v[10:11], s[8:15], s[16:19] dmask:0x3 dim:2D"
		i := r.labelled()
		r.expect(spread+"image_get_lod v[20:21]"+tail, i.with(sampler{}), sampleInput, floats(1, 1))
		// Neighbours count even when they are outside EXEC.
		r.expect(spread+"s_mov_b64 exec, s[40:41]\nimage_sample v[20:21]"+tail, i.with(sampler{}), sampleInput, floats(label(2, 5, 1), 0))
	})
}

func TestOpcodesThatAreRefused(t *testing.T) {
	onEachBackend(t, func(r *rig) {
		descriptors := r.labelled().with(sampler{})
		r.expectRefusal("image_gather4h v[20:23], v[4:5]"+operands2D, descriptors, "image_gather4h")
		r.expectRefusal("image_msaa_load v20, v[4:6], s[8:15] dmask:0x1 dim:2D_MSAA", descriptors, "image_msaa_load")
		_, err := r.try("image_sample_cd v20, v[4:9]"+operands2D, descriptors, floats(0.5), floats(0.25))
		r.refused(err, "differ within a quad")
	})
}

func TestStoresToALevel(t *testing.T) {
	onEachChip(t, func(r *rig) {
		const operands = ", s[8:15] dmask:0x1 dim:2D unorm\n"
		r.expect("image_store_mip v7, v[4:6]"+operands+"image_store_mip_pck v8, [v5, v4, v6]"+operands+"s_waitcnt_vscnt null, 0\nbuffer_gl0_inv\n"+
			"image_load_mip_pck v20, v[4:6]"+operands+"image_load_mip_pck_sgn v21, [v5, v4, v6]"+operands+"image_load_mip v22, [v4, v4, v6]"+operands,
			r.labelled().words(), []uint32{1, 3, 2, 0x41000000, 0x42000000}, floats(8, 32, label(1, 1, 2)))
	})
}
