package why

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/debug/explain/explaintest"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/job"
)

// expect takes the kind of cause, and then parts of the answer, between bars.
func expect(t *testing.T, j *job.Job, q Question, want string) *Answer {
	t.Helper()
	q.Depth = 4
	a, err := Ask(t.Context(), j, wavelift.Options{}, q)
	if err != nil {
		t.Fatal(err)
	}
	kind, text := Kind(""), fmt.Sprint(a.Subject, a.Draws, a.Chain, a.Cause)
	if a.Cause != nil {
		kind = a.Cause.Kind
	}
	parts := strings.Split(want, "|")
	for _, part := range parts[1:] {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in %s", part, text)
		}
	}
	if kind != Kind(parts[0]) || a.Stop != nil {
		t.Errorf("got %s, %v\nwant %s", text, a.Stop, want)
	}
	return a
}

const (
	index = "v_lshlrev_b32 v0, 2, v0;"
	load  = "global_load_dword v1, v0, s[2:3];"
	store = "; global_store_dword v0, v1, s[0:1]"
	ones  = ".fill 32, 4, 0x3f800000"
)

func TestValues(t *testing.T) {
	buffer := [12]uint32{explaintest.In, 0, 8, 0x31016fac}
	for name, c := range map[string]struct {
		explaintest.Compute
		program, want string
	}{
		"overflow": {program: "v_mov_b32 v1, 0x7f000000; v_add_f32 v1, v1, v1; v_sub_f32 v1, v1, v1; v_mul_f32 v1, 2.0, v1",
			want: "arithmetic|(NaN)|v_sub_f32|v_add_f32 makes the first infinity|lane 2"},
		"root":          {program: "v_mov_b32 v1, -1.0; v_sqrt_f32 v1, v1", want: "arithmetic|v_sqrt_f32 makes the first NaN, from 0xbf800000 (-1)"},
		"double":        {program: "v_cvt_f64_i32 v[2:3], -1; v_rsq_f64 v[2:3], v[2:3]; v_cvt_f32_f64 v1, v[2:3]", want: "arithmetic|v_rsq_f64 makes the first NaN|(-1)"},
		"NaN to zero":   {program: "v_log_f32 v1, -1.0; v_cvt_u32_f32 v1, v1", want: "arithmetic|v_log_f32"},
		"hidden NaN":    {program: "v_log_f32 v1, -1.0; v_max_f32 v1, 2.0, v1", want: "arithmetic|v_log_f32|true}"},
		"selected away": {program: "v_log_f32 v1, -1.0; v_mov_b32 v2, 2.0; s_mov_b32 vcc_lo, 4; v_cndmask_b32 v1, v1, v2, vcc_lo", want: "|v2 = 0x40000000 (2)"},
		"minus one":     {program: "v_mov_b32 v1, 0; v_add_nc_u32 v1, -1, v1", want: "|v_add_nc_u32"},
		"constant":      {program: "v_mov_b32 v1, 0", want: "constant"},
		"a long loop": {program: "v_rcp_f32 v1, 0; s_movk_i32 s20, 999; again: v_add_f32 v1, 1.0, v1; s_sub_u32 s20, s20, 1; s_cbranch_scc0 again",
			want: "arithmetic|v_rcp_f32| 988}"},
		"another lane": {Compute: explaintest.Compute{In: ".fill 3, 4, 1"}, program: load + "v_mov_b32 v1, v1 quad_perm:[0,0,3,0]", want: "never-written|lane 3|in+0xc|ends at 0xc"},
		"another wave": {Compute: explaintest.Compute{In: ones, Threads: 64},
			program: load + "ds_write_b32 v0, v1; s_barrier; v_xor_b32 v2, 128, v0; ds_read_b32 v1, v2", want: "never-written|to lds 0x88|wave 1, lane 2|in+0x88"},
		"from the file":   {Compute: explaintest.Compute{In: ".fill 8, 4, 0"}, program: load, want: "given|in.s"},
		"from a check":    {Compute: explaintest.Compute{In: ".fill 8, 4, 0x7fc5a3e1"}, program: load, want: "never-written|in+0x8|exec --check"},
		"from a packet":   {Compute: explaintest.Compute{Before: "c0033700 00100500 300008 0 7fc00000"}, program: load, want: "written|WRITE_DATA"},
		"LDS unwritten":   {program: "ds_read_b32 v1, v0", want: "never-written|lds at 0x8"},
		"beyond LDS":      {program: "ds_read_b32 v1, v0 offset:512", want: "out-of-range|512 bytes"},
		"null buffer":     {program: "buffer_load_dword v1, v0, s[4:7], 0 offen", want: "null-descriptor|s4"},
		"past a buffer":   {Compute: explaintest.Compute{In: ones, Descriptors: buffer}, program: "buffer_load_dword v1, v0, s[4:7], 0 offen", want: "out-of-range|byte 0x8|NUM_RECORDS=8"},
		"its second word": {Compute: explaintest.Compute{In: ones, Descriptors: buffer}, program: "buffer_load_dwordx2 v[2:3], off, s[4:7], 0 offset:4; v_mul_f32 v1, v2, v3", want: "out-of-range|v3 = 0"},
		"the last store":  {program: "v_mov_b32 v1, 0" + store + "; v_sqrt_f32 v1, -1.0", want: "arithmetic|v_sqrt_f32"},
	} {
		t.Run(name, func(t *testing.T) {
			c.Programs = []string{index + c.program + store}
			expect(t, c.Job(t), Question{At: "out+8"}, c.want)
		})
	}
}

func TestChainCrossesDispatches(t *testing.T) {
	const toIn = "; global_store_dword v0, v1, s[2:3];"
	c := explaintest.Compute{Programs: []string{
		index + "v_mov_b32 v1, -1.0; v_sqrt_f32 v1, v1" + toIn,
		index + load + "v_add_f32 v1, 1.0, v1" + toIn,
		index + load + store,
		index + "v_mov_b32 v1, 0" + toIn,
	}}
	a := expect(t, c.Job(t), Question{At: "0x200004"}, "arithmetic|out+0x4 holds|dispatch 3|dispatch 2")
	if p := a.Cause.Place; p.Dispatch != 1 || p.Offset != 8 || *p.Lane != 1 {
		t.Errorf("the cause is at %v", p)
	}
	expect(t, c.Job(t), Question{At: "out+0x100"}, "never-written")
}

func TestImages(t *testing.T) {
	// 2 x 4 texels of 32_FLOAT, linear; and the same with three levels.
	plain := [8]uint32{explaintest.In >> 8, 0x41600000, 0x8000c000, 0x90000204}
	levels := [8]uint32{plain[0], plain[1], plain[2], plain[3] | 2<<16, 0, 2 << 4}
	const (
		whole, edge, border = ".fill 256, 4, 0x3f800000", 0x92, 0x1b6
		sample              = "; image_sample_l v1, v[2:4], s[4:11], s[12:15] dmask:1 dim:SQ_RSRC_IMG_2D"
		fetch               = "; image_load_mip v1, v[2:4], s[4:11] dmask:1 dim:SQ_RSRC_IMG_2D"
		sampleY             = "; image_sample_l v1, v[2:4], s[4:11], s[12:15] dmask:2 dim:SQ_RSRC_IMG_2D"
	)
	for name, c := range map[string]struct {
		image                [8]uint32
		clamp                uint32
		in, at, access, want string
	}{
		"fine":          {plain, edge, whole, "0.5 0.5 0", sample, "given|v1 = 0x3f800000|texel (1, 2)"},
		"null":          {[8]uint32{}, edge, whole, "0.5 0.5 0", sample, "null-descriptor"},
		"border":        {plain, border, whole, "2.0 0.5 0", sample, "border|(2, 0.5)|TRANS_BLACK"},
		"NaN":           {plain, edge, "", "0.5 0x7fc00000 0", sample, "nan-coordinate|(0.5, NaN)|v3 = 0x7fc00000"},
		"packed rows":   {plain, edge, ".fill 8, 4, 1", "0.5 0.5 0", sample, "wrong-pitch|texel (1, 2)|in+0x204|8 bytes apart|256 apart"},
		"in a capture":  {plain, edge, ".fill 8, 4, 1\n.zero 1024", "0.5 0.5 0", sample, "wrong-pitch|8 bytes apart"},
		"half uploaded": {plain, edge, ".long 1, 1\n.zero 248\n.long 1, 1", "0.5 0.5 0", sample, "never-written|texel (1, 2)|0x400 bytes"},
		"narrow texels": {[8]uint32{plain[0], 0x40100000, plain[2], plain[3]}, edge, ".zero 512\n.byte 1", "0.5 0.5 0", sample, "never-written|texel (1, 2)|8_UNORM|in+0x201"},
		"a real zero":   {plain, edge, ".zero 1024", "0.5 0.5 0", sample, "given|texel (1, 2)"},
		"empty level":   {levels, edge, ".long 1", "0.5 0.5 1.0", sample, "missing-level|of level 1"},
		"no such level": {plain, edge, whole, "0 0 1", fetch, "missing-level|level 1|levels 0 to 0"},
		"outside":       {plain, edge, whole, "2 1 0", fetch, "out-of-range|texel (2, 1)|2 x 4"},
		"no channel":    {plain, edge, whole, "0.5 0.5 0", sampleY, "missing-channel|channel y|X001"},
	} {
		t.Run(name, func(t *testing.T) {
			program := index
			for i, coordinate := range strings.Fields(c.at) {
				program += fmt.Sprintf("; v_mov_b32 v%d, %s", 2+i, coordinate)
			}
			compute := explaintest.Compute{Programs: []string{program + c.access + store}, In: c.in}
			copy(compute.Descriptors[:], append(c.image[:], c.clamp, 0xfff000, 1<<26))
			expect(t, compute.Job(t), Question{At: "out"}, c.want)
		})
	}
}

// Ray 15 ends between the last row that has data and the first that has none.
func TestSampleThatIsOnlyPartlyZero(t *testing.T) {
	j := explaintest.Example(t, "zero-sample", "v_mov_b32 v3, 0x3a000000", "v_mov_b32 v3, 0x3b000000")
	a := expect(t, j, Question{At: "times+60"}, "wrong-pitch|(750)|texel (0, 32)")
	if !a.Cause.Indirect {
		t.Error("the cause is taken as certain")
	}
}

func TestPixels(t *testing.T) {
	const draw = explaintest.DrawPacket
	middle := Question{Pixel: &[2]uint32{32, 32}}
	tested := explaintest.Triangle(t, draw, explaintest.DepthTest+"c0016900 200 76 "+draw+" c0016900 200 16 "+draw)
	expect(t, tested, middle, "|2 of the job's 2 draws|passes, and writes the depth 0|fails the depth test, which asks that 0 is less than the stored 0|exp mrt0")
	expect(t, tested, Question{Pixel: &[2]uint32{1, 1}}, "|0 of the job's 2 draws")
	expect(t, tested, Question{At: "target+0x2083"}, "|pixel 32,32 of the color0 target|lane|draw 1")

	blended := explaintest.Triangle(t, draw, draw+" c0016900 1e0 40000101 "+draw)
	expect(t, blended, middle, "|(0.251, 0.502, 0.749, 1) becomes (0.502, 1, 1, 1)|the blend is source + destination")
	expect(t, explaintest.Triangle(t, "exp mrt0", "v_sub_f32 v3, v3, v5\nv_sqrt_f32 v3, v3\nexp mrt0"), middle, "arithmetic|v_sqrt_f32|pixel 32,32")
	expect(t, explaintest.Triangle(t, "exp mrt0", "s_mov_b64 exec, 0\nexp mrt0", draw, "c0016900 203 40 "+draw), middle, "|is discarded")
}

func TestNaNInPackedHalves(t *testing.T) {
	for _, pair := range []string{"v3, v2", "v2, v3"} {
		j := explaintest.Triangle(t, "1c5 9 ", "1c5 4 ", "exp mrt0 v2, v3, v4, v5 done",
			"v_sub_f32 v3, v3, v5\nv_sqrt_f32 v3, v3\nv_cvt_pkrtz_f16_f32 v2, "+pair+"\nv_cvt_pkrtz_f16_f32 v3, v4, v5\nexp mrt0 v2, v2, v3, v3 done compr")
		expect(t, j, Question{Pixel: &[2]uint32{32, 32}}, "arithmetic|v_cvt_pkrtz|v_sqrt_f32 makes the first NaN")
	}
}

func TestInterpolationLeadsToTheVertex(t *testing.T) {
	middle := Question{Pixel: &[2]uint32{32, 32}}
	const green = "v_mov_b32 v6, 0.5"
	// Each vertex loads its green from "other", where the second finds a NaN.
	const loaded = "v_mbcnt_lo_u32_b32 v8, -1, 0\nv_lshl_add_u32 v8, v8, 2, 0x400000\nv_mov_b32 v9, 0\nglobal_load_dword v6, v[8:9], off\ns_waitcnt 0"
	expect(t, explaintest.Triangle(t, green, loaded, explaintest.DrawPacket, "c0053700 00100500 400000 0 3f000000 7fc00000 3f000000 "+explaintest.DrawPacket),
		middle, "written|attr4.y|exp param4|y of vertex 1 of primitive 0|from other+0x4|WRITE_DATA")
	expect(t, explaintest.Triangle(t, green, "v_sqrt_f32 v6, v2"), middle, "arithmetic|vertex 1|v_sqrt_f32 makes the first NaN, from 0xbf000000")
	expect(t, explaintest.Triangle(t), middle, "|attr4.z: z of vertex 0|v_mov_b32_e32 v7, 0x3f400000")
}

func TestCulledDraws(t *testing.T) {
	const draw = explaintest.DrawPacket
	middle, corner := Question{Pixel: &[2]uint32{32, 32}}, Question{Pixel: &[2]uint32{1, 1}}
	culled := explaintest.Triangle(t, draw, "c0016900 205 2 "+draw) // back faces, and front ones run anticlockwise
	expect(t, culled, middle, "|0 of the job's 1 draws|primitive 0 is culled: it runs clockwise in the window, so it is a back face")
	expect(t, culled, corner, "|none of the draw's 1 primitives is rasterised; the first is culled")
	expect(t, explaintest.Triangle(t, "v_mov_b32 v3, 0\n", "v_mov_b32 v3, 2.0\n"), middle, "|beyond the far plane: z is 2 where w is 1")
	expect(t, explaintest.Triangle(t, "v_mov_b32 v1, 0x200400", "v_mov_b32 v1, 0x80000000"), middle, "|the vertex program itself culls 1 of the draw's 1")
}

func TestFaults(t *testing.T) {
	for program, want := range map[string]string{
		index + "v_add_nc_u32 v0, 0xfc0, v0; v_mov_b32 v1, 0" + store: "just past the end of region \"out\"|thread 16,0,0|v_add_nc_u32|the thread's id",
		index + load + "v_lshlrev_b32 v0, 2, v1" + store:              "thread 1,0,0|loaded value 0x401 (1025): in+0x4 is as the file in.s gives it",
	} {
		a, err := Ask(t.Context(), explaintest.Compute{Programs: []string{program}, In: ".long 0, 1025"}.Job(t), wavelift.Options{}, Question{Depth: 4})
		if err != nil {
			t.Fatal(err)
		}
		for part := range strings.SplitSeq(want, "|") {
			if text := fmt.Sprint(a.Subject, a.Chain, a.Cause); a.Cause.Kind != BadAddress || !strings.Contains(text, part) {
				t.Errorf("no %q in %s", part, text)
			}
		}
	}
}

func TestCopyOfATargetLeadsToItsDraws(t *testing.T) {
	j, err := job.Load(filepath.Join(testenv.Corpus(t, "driver"), "draw-cubes"))
	if err != nil {
		t.Fatal(err)
	}
	expect(t, j, Question{At: fmt.Sprint("result+", 4*(64*128+60))}, "|pixel 60,64 of the color0 target|image_load|passes the depth test|exp mrt0|image_sample")
}

func TestBadQuestions(t *testing.T) {
	compute := explaintest.Compute{Programs: []string{""}}.Job(t)
	for want, c := range map[string]struct {
		*job.Job
		Question
	}{
		"no expectation":             {compute, Question{}},
		"the regions are commands, ": {compute, Question{At: "result+4"}},
		"past the end":               {compute, Question{At: "out+4096"}},
		"not a number":               {compute, Question{At: "out+x"}},
		"has no draw":                {compute, Question{Pixel: &[2]uint32{}}},
		"at most 64 x 64":            {explaintest.Triangle(t), Question{Pixel: &[2]uint32{64, 0}}},
		"there is no draw 2":         {explaintest.Triangle(t), Question{Pixel: &[2]uint32{}, Draw: 2}},
	} {
		if _, err := Ask(t.Context(), c.Job, wavelift.Options{}, c.Question); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestFastClearedTexture(t *testing.T) {
	j, err := job.Load(filepath.Join(testenv.Corpus(t, "draws"), "clears-sampled"))
	if err != nil {
		t.Fatal(err)
	}
	expect(t, j, Question{At: "result"}, "written|of the 1100 x 520|holds the value of a fast clear")
}
