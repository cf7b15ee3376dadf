package trace

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/debug/explain/explaintest"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/job"
)

func collect(t *testing.T, j *job.Job, c Choice) (lines []*Line, text string, err error) {
	_, err = Run(t.Context(), j, wavelift.Options{}, c, func(l *Line) error {
		lines, text = append(lines, l), text+strings.Join(strings.Fields(l.String()), " ")+"\n"
		return nil
	})
	return lines, text, err
}

func TestChoicesAndFilters(t *testing.T) {
	j := explaintest.Compute{Threads: 64, Groups: 2, Programs: []string{`v_cvt_f32_u32 v1, v0; s_mov_b32 s20, s16; s_mov_b32 s20, s16
		v_cmpx_gt_u32 34, v0; v_lshlrev_b32 v0, 2, v0; global_store_dword v0, v1, s[0:1]`}}.Job(t)
	for want, c := range map[string]Choice{
		`0x0000 v_cvt_f32_u32_e32 v1, v0 v1 = 0x42040000 (33)
0x0004 s_mov_b32 s20, s16 s20 = 1
0x0008 s_mov_b32 s20, s16 s20 = 1
0x000c v_cmpx_gt_u32_e32 34, v0 exec_lo = 0x00000003
0x0010 v_lshlrev_b32_e32 v0, 2, v0 v0 = 0x84 (132)
0x0014 global_store_dword v0, v1, s[0:1] to out+0x84
0x001c s_endpgm
`: {Thread: &[3]uint32{97}},
		"0x0014 global_store_dword v0, v1, s[0:1] (inactive)\n":                    {Thread: &[3]uint32{34}, Opcodes: []string{"global_*"}},
		"0x0010 v_lshlrev_b32_e32 v0, 2, v0 v0 = {0: 0x80 (128), 1: 0x84 (132)}\n": {Workgroup: &[3]uint32{1}, Wave: 1, Lane: explain.NoLane, Registers: []string{"v0"}},
		"0x0004 s_mov_b32 s20, s16 s20 = 0\n":                                      {Offsets: &[2]int64{4, 8}, Limit: 1},
	} {
		if _, got, err := collect(t, j, c); got != want || err != nil {
			t.Errorf("got\n%s%v\nwant\n%s", got, err, want)
		}
	}
	for _, c := range []Choice{{Thread: &[3]uint32{128}}, {Workgroup: &[3]uint32{}, Wave: 2}, {Pixel: &[2]uint32{}}, {Dispatch: 2}, {Step: 2}} {
		if _, _, err := collect(t, j, c); !errors.Is(err, ErrNothingChosen) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestThreadInASmallerLastGroup(t *testing.T) {
	j, err := job.Load(filepath.Join(testenv.Corpus(t, "kernels"), "partial_groups", "w32.toml"))
	if err != nil {
		t.Fatal(err)
	}
	lines, _, err := collect(t, j, Choice{Thread: &[3]uint32{20, 9, 6}, Opcodes: []string{"s_endpgm"}})
	// The grid is 21 x 11 x 7 in groups of 8 x 4 x 3, so that group is 5 x 3 x 1.
	if want := "step 1, dispatch 1, workgroup 2,2,2, wave 0, lane 9, thread 20,9,6"; err != nil || len(lines) != 1 || !strings.HasPrefix(lines[0].Place.String(), want) {
		t.Errorf("got %v, %v", lines, err)
	}
}

func TestDraw(t *testing.T) {
	j := explaintest.Triangle(t)
	lines, text, err := collect(t, j, Choice{Pixel: &[2]uint32{32, 32}, Registers: []string{"v4"}})
	if err != nil || len(lines) != 2 || *lines[0].Place.Pixel != [2]uint32{32, 32} || !strings.HasSuffix(text, "v4 = 0x3f400000 (0.75)\n") {
		t.Errorf("got %s, %v", text, err)
	}
	_, text, err = collect(t, j, Choice{Workgroup: &[3]uint32{}, Lane: 2, Stage: "vertex", Opcodes: []string{"v_fma_f32"}})
	if err != nil || !strings.HasSuffix(text, "v1 = 0x3f000000 (0.5)\n") {
		t.Errorf("got %s, %v", text, err)
	}
}
