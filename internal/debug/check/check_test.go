package check

import (
	"encoding/binary"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/batch"
	"github.com/wavelift/wavelift/internal/debug/explain/explaintest"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/job"
)

var wholeCorpus = flag.Bool("whole", false, "check every workgroup of every corpus job")

// expect takes a line for each refusal and finding: its rule, and then parts of
// its message, advice or place, all between bars.
func expect(t *testing.T, j *job.Job, want ...string) {
	t.Helper()
	result, err := Run(t.Context(), j, Options{Options: wavelift.Options{Budget: 10_000}})
	if err != nil {
		t.Fatal(err)
	}
	all := slices.Concat(result.Refusals, result.Findings)
	if len(all) != len(want) {
		t.Fatalf("got %v\nwant %q", all, want)
	}
	for i, f := range all {
		parts := strings.Split(want[i], "|")
		if text := fmt.Sprint(f); Rule(parts[0]) != f.Rule || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) }) {
			t.Errorf("got %s\nwant %s", text, want[i])
		}
	}
}

const (
	index  = "v_lshlrev_b32 v0, 2, v0;"
	load1  = "global_load_dword v1, v0, s[2:3];"
	load2  = "global_load_dword v2, v0, s[2:3];"
	store1 = "global_store_dword v0, v1, s[0:1];"
	share  = "ds_write_b32 v0, v0; s_waitcnt lgkmcnt(0);"
	// The lane reads what the same lane of the other wave wrote.
	across = "v_xor_b32 v2, 128, v0; ds_read_b32 v1, v2; s_waitcnt lgkmcnt(0);"
)

func TestPrograms(t *testing.T) {
	for name, c := range map[string]struct {
		program string
		want    []string
	}{
		"no wait":                {load1 + store1, []string{"missing-wait|v1 is read|offset 0x4|vmcnt(0)|offset 0xc"}},
		"the older load is in":   {load1 + load2 + "s_waitcnt vmcnt(1);" + store1, nil},
		"the count is the least": {load1 + load2 + store1, []string{"missing-wait|vmcnt(1)"}},
		"stores do not count":    {load1 + "global_store_dword v0, v0, s[0:1] offset:256; s_waitcnt vmcnt(1);" + store1, []string{"missing-wait|vmcnt(0)"}},
		"the wrong counter":      {load1 + "s_waitcnt lgkmcnt(0);" + store1, []string{"missing-wait"}},
		"the long form":          {load1 + "s_waitcnt_vmcnt null, 0;" + store1, nil},
		"overwritten":            {load1 + "v_mov_b32 v1, 0", []string{"missing-wait|v1 is written"}},
		"loaded twice":           {load1 + load1, nil},
		"accumulator":            {load1 + "v_fmac_f32 v1, v0, v0", []string{"missing-wait|v1 is read"}},
		"other lanes":            {"s_mov_b32 exec_lo, 1;" + load1 + "s_mov_b32 exec_lo, 2; v_mov_b32 v1, 0", nil},
		"scalar loads in any order": {"s_load_dword s20, s[2:3]; s_load_dword s21, s[2:3]; s_waitcnt lgkmcnt(1); v_mov_b32 v1, s20",
			[]string{"missing-wait|s20|lgkmcnt(0)"}},
		"LDS in order": {share + "ds_read_b32 v1, v0; ds_read_b32 v2, v0; s_waitcnt lgkmcnt(1);" + store1 + "v_mov_b32 v3, v2", []string{"missing-wait|v2|lgkmcnt(0)"}},
		"round a loop": {"v_mov_b32 v1, 0; s_mov_b32 s20, 2; again:" + store1 + load1 + "s_lshr_b32 s20, s20, 1; s_cbranch_scc1 again", []string{"missing-wait"}},

		"vector register":     {"v_add_nc_u32 v1, v5, v0;" + store1, []string{"unwritten-register|v5 is read|is stored at offset 0x8|offset 0x4: v_add_nc_u32"}},
		"scalar register":     {"s_cmp_eq_u32 s40, 0; s_cbranch_scc1 end; end:", []string{"unwritten-register|s40|decides a branch"}},
		"some lanes":          {"s_mov_b32 exec_lo, 7; v_mov_b32 v1, 0; s_mov_b32 exec_lo, 15;" + store1, []string{"unwritten-register|lane 3"}},
		"address":             {"global_load_dword v1, v3, s[2:3]", []string{"unwritten-register|v3|address"}},
		"through a compare":   {"v_cmpx_eq_u32 0, v3", []string{"unwritten-register|v3|which lanes"}},
		"from another lane":   {"s_mov_b32 exec_lo, 1; v_mov_b32 v2, 0; v_readlane_b32 s20, v2, 1; v_mov_b32 v1, s20;" + store1, []string{"unwritten-register|v2"}},
		"a spill":             {"v_writelane_b32 v2, s0, 5; v_readlane_b32 s20, v2, 5; v_mov_b32 v1, s20;" + store1, nil},
		"a spilled mask":      {"s_or_b32 s20, s20, 7; v_writelane_b32 v2, s20, 5; v_readlane_b32 s21, v2, 5; s_and_b32 exec_lo, s21, 7", nil},
		"a dead copy":         {"v_mov_b32 v1, v5; v_mov_b32 v1, 0;" + store1, nil},
		"selected away":       {"s_mov_b32 vcc_lo, -1; v_cndmask_b32 v1, v5, v0, vcc_lo;" + store1, nil},
		"selected":            {"s_mov_b32 vcc_lo, -5; v_cndmask_b32 v1, v5, v0, vcc_lo;" + store1, []string{"unwritten-register|v5|lane 2"}},
		"a mask merged":       {"s_andn2_b32 s20, s20, exec_lo; s_or_b32 s20, s20, 1; s_and_saveexec_b32 s21, s20", nil},
		"an unused high word": {"v_mad_u64_u32 v[1:2], null, s0, 4, v[0:1];" + store1, nil},

		"LDS never written":  {"ds_read_b32 v1, v0; s_waitcnt lgkmcnt(0);" + store1, []string{"unwritten-lds|byte 0 of LDS|ds_read_b32"}},
		"LDS never cleared":  {"ds_add_u32 v0, v0; ds_read_b32 v1, v0; s_waitcnt lgkmcnt(0);" + store1, []string{"unwritten-lds|ds_add_u32"}},
		"no barrier":         {share + across + store1, []string{"lds-race|ds_write_b32|ds_read_b32|s_barrier"}},
		"a barrier":          {share + "s_barrier;" + across + store1, nil},
		"written while read": {share + "s_barrier;" + across + "ds_write_b32 v0, v1", []string{"lds-race"}},
		"two writers":        {"v_mov_b32 v1, 0; s_mov_b32 exec_lo, 1; ds_write_b32 v1, v0", []string{"lds-race|wave 1 writes|wave 0 writes"}},
		"the same value":     {"v_mov_b32 v1, 0; ds_write_b32 v1, v1", nil},
		"atomics":            {share + "s_barrier; v_mov_b32 v1, 0; ds_add_u32 v1, v0", nil},

		"lanes with one address":   {"v_and_b32 v1, 0xf8, v0; global_store_dword v1, v0, s[0:1]", []string{"lane-race|lanes 0 and 1|out+0x0"}},
		"which store one value":    {"v_and_b32 v1, 0xf8, v0; global_store_dword v1, v1, s[0:1]", nil},
		"or one byte":              {"v_lshlrev_b32 v2, 8, v0; v_mov_b32 v1, 0; global_store_byte v1, v2, s[0:1]", nil},
		"a scalar load of a store": {"global_store_dword v0, v0, s[0:1]; s_barrier; s_load_dword s20, s[0:1], 4", []string{"stale-scalar-load|out+0x4|global_store_dword|s_dcache_inv"}},
		"after an invalidation":    {"global_store_dword v0, v0, s[0:1]; s_barrier; s_dcache_inv; s_load_dword s20, s[0:1], 4", nil},

		"a minimum that stays":  {"v_mov_b32 v1, 0; ds_write_b32 v1, v1; s_barrier; ds_min_u32 v1, v0; ds_read_b32 v2, v1", nil},
		"a maximum that grows":  {"v_mov_b32 v1, 0; ds_write_b32 v1, v1; s_barrier; ds_max_u32 v1, v0; ds_read_b32 v2, v1", []string{"lds-race"}},
		"bytes of one word":     {"v_lshrrev_b32 v1, 7, v0; ds_write_b8 v1, v1; s_waitcnt lgkmcnt(0); ds_read_u8 v2, v1", nil},
		"and all of it":         {"v_lshrrev_b32 v1, 7, v0; ds_write_b8 v1, v1; v_mov_b32 v1, 0; ds_read_b32 v2, v1", []string{"lds-race"}},
		"the clock":             {"s_memrealtime s[20:21]; s_waitcnt lgkmcnt(0); s_memtime s[20:21]", nil},
		"beyond the LDS":        {"ds_write_b32 v0, v0 offset:260", []string{"lds-out-of-bounds|byte 512|only 512 bytes|thread 63,"}},
		"up to its end":         {"ds_write_b32 v0, v0 offset:256", nil},
		"groups with one place": {"v_mov_b32 v1, s16;" + store1, []string{"global-race|thread 64,0,0 writes|thread 0,0,0 of another workgroup"}},
		"lanes that count": {"s_cmp_eq_u32 s16, 0; s_cbranch_scc0 end; v_and_b32 v0, 128, v0;" + "global_load_dword v1, v0, s[0:1]; s_waitcnt vmcnt(0); v_add_nc_u32 v1, 1, v1;" + store1 + "end:",
			[]string{"lane-race|only one of the updates"}},
		"a barrier for one wave": {"v_cmp_gt_u32 vcc_lo, 128, v0; s_cbranch_vccz end; s_barrier; end:", []string{"divergent-barrier|wave 0 waits|wave 1 has ended"}},
		"a null descriptor":      {"buffer_store_dword v0, v0, s[4:7], 0 offen", []string{"null-descriptor|s4|dropped"}},
		"a load through one":     {"buffer_load_dword v1, v0, s[4:7], 0 offen; s_waitcnt vmcnt(0);" + store1, []string{"null-descriptor|gives zero|is stored"}},
		"LDS into a written register": {"ds_read_b32 v1, v0; v_mov_b32 v2, 0; s_waitcnt lgkmcnt(0); v_add_nc_u32 v2, v1, v2; global_store_dword v0, v2, s[0:1];" + store1,
			[]string{"unwritten-lds"}},

		"the last register": {"v_mov_b32 v7, 0", nil},
		"one more":          {"v_mov_b32 v8, 0; v_mov_b32 v9, 0", []string{"too-many-registers|v8|only 8|COMPUTE_PGM_RSRC1"}},
		"a fault":           {"s_mov_b32 s1, 7; v_mov_b32 v1, 0;" + store1, []string{"fault|0x700200000"}},
		"an endless loop":   {"again: s_branch again", []string{"hang|--budget"}},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, explaintest.Compute{Programs: []string{index + c.program}, Threads: 64, Groups: 2}.Job(t), c.want...)
		})
	}
}

func TestEveryRefusalIsListed(t *testing.T) {
	c := explaintest.Compute{Before: "c000fe00 0", Programs: []string{"s_sethalt 1; s_setkill 1", index + load1 + store1, ".long 0xffffffff"}}
	expect(t, c.Job(t), "refused|unknown packet", "refused|s_sethalt", "refused|s_setkill", "refused|ffffffff", "missing-wait|dispatch 2")
}

// With the whole budget, watching this loop to its end would take minutes.
func TestEndlessLoopIsNotWatchedToItsEnd(t *testing.T) {
	j := explaintest.Compute{Programs: []string{"again: s_branch again"}}.Job(t)
	result, err := Run(t.Context(), j, Options{Options: wavelift.Options{Budget: 1 << 27}})
	if err != nil || len(result.Findings) != 1 || result.Findings[0].Rule != Hang || result.Findings[0].Place.Instruction == "" {
		t.Errorf("got %v, %v", result, err)
	}
}

func TestDraws(t *testing.T) {
	const draw, exports = explaintest.DrawPacket, "exp param4 v5, v6, v7, v4"
	const secondTarget = "c0016900 327 4000 c0016900 32b 8028 c0016900 3b1 fc03f c0016900 3b9 9000000 c0026900 08e ff ff c0016900 1c5 99\n"
	halves := []string{"1c5 9 ", "1c5 4 ", "exp mrt0 v2, v3, v4, v5 done", "exp mrt0 v2, v2, v3, v3 done compr"}
	// The second draw, to the other region, reads the first's target in its pixel program.
	readsTarget := func(offset, between string) []string {
		return []string{"s_mov_b32 m0, s0", "s_mov_b32 m0, s0\nv_mov_b32 v2, " + offset + "\nv_mov_b32 v3, 0\nglobal_load_dword v2, v[2:3], off\ns_waitcnt 0",
			draw, draw + " c0016900 318 4000 " + between + " " + draw}
	}
	const storeCounts = "\nv_mov_b32 v10, 0x400000\nv_mov_b32 v11, 0\nv_mov_b32 v9, s2\nglobal_store_dword v[10:11], v9, off"
	const flush = "c0065800 0 ffffffff 0 0 0 a 0"
	// Each draw stores to the DCC of its own target, which says that nothing is compressed.
	storesMetadata := func(between string) []string {
		return []string{exports, exports + "\nv_mov_b32 v10, 0x400040\nv_mov_b32 v11, 0\nv_mov_b32 v9, -1\nglobal_store_dword v[10:11], v9, off",
			draw, "c0016900 31c 10008028 c0016900 325 4000 " + draw + " " + between + " " + draw}
	}
	for name, c := range map[string]struct{ edits, want []string }{
		"metadata read too soon":       {storesMetadata(""), []string{"missing-flush|metadata at other+0x40|draw 1 wrote"}},
		"after a flush":                {storesMetadata(flush), nil},
		"a target read too soon":       {readsTarget("0x302080", ""), []string{"missing-flush|target+0x2080|draw 1 wrote"}},
		"a pixel that was not drawn":   {readsTarget("0x300000", ""), nil},
		"its own target":               {readsTarget("0x402080", flush), []string{"missing-flush|other+0x2080|draw 2 wrote"}},
		"sound":                        {},
		"a count of its group":         {[]string{draw, draw + " c0012d00 6 2", exports, exports + storeCounts}, []string{"grouping|draw 2"}},
		"too few parameters":           {[]string{"1b1 8 ", "1b1 6 "}, []string{"interpolant|input 4 reads parameter 4|VS_EXPORT_COUNT to 4"}},
		"a default":                    {[]string{"1b1 8 ", "1b1 6 ", "0 1 2 3 4", "0 1 2 3 20", exports, ""}, nil},
		"never exported":               {[]string{exports, ""}, []string{"interpolant|attr4|never exports|v_interp_p1"}},
		"export overwritten":           {[]string{exports, exports + "\nv_mov_b32 v6, 0"}, []string{"export-overwritten|v6|param4|expcnt(0)"}},
		"an older export":              {[]string{exports, exports + "\nexp param0 v1, v2, v3, v4\ns_waitcnt expcnt(1)\nv_mov_b32 v6, 0"}, nil},
		"EXEC overwritten":             {[]string{"s_waitcnt expcnt(0)", ""}, []string{"export-overwritten|exec_lo|exp prim"}},
		"an input not loaded":          {[]string{"v2, v3, v4, v5 done", "v2, v3, v4, v6 done"}, []string{"unwritten-register|v6|is exported|pixel stage"}},
		"a parameter of nothing":       {[]string{exports, "exp param4 v5, v6, v7, v9"}, []string{"unwritten-register|v9|is exported"}},
		"one that is not read":         {[]string{exports, exports + "\nexp param5 v9, v9, v9, v9", "1b1 8 ", "1b1 a "}, nil},
		"second control":               {[]string{draw, secondTarget + draw}, []string{"stale-blend|CB_BLEND1_CONTROL"}},
		"both controls":                {[]string{draw, secondTarget + "c0026900 1e0 0 0 " + draw}, nil},
		"left behind":                  {[]string{draw, secondTarget + "c0026900 1e0 0 0 " + draw + " c0016900 1e0 1 " + draw}, []string{"stale-blend|was not written|draw 2"}},
		"kept in step":                 {[]string{draw, secondTarget + "c0026900 1e0 0 0 " + draw + " c0016900 1e1 0 c0016900 1e0 1 " + draw}, nil},
		"wide export":                  {[]string{draw, "c0016900 1e0 40000101 " + draw + " " + draw}, []string{"faulty-export|FP16_ABGR|draw 1"}},
		"on a desktop":                 {[]string{draw, "c0016900 1e0 4000130d " + draw, `"ps5"`, `"gfx1030"`}, nil},
		"one constant":                 {append(halves, draw, "c0016900 1e0 4000000d "+draw), nil},
		"two constants":                {append(halves, draw, "c0016900 1e0 4000130d "+draw), nil},
		"two constants, exported wide": {[]string{draw, "c0016900 1e0 4000130d " + draw}, []string{"faulty-export", "mixed-blend-constants|CB_BLEND0_CONTROL"}},
	} {
		t.Run(name, func(t *testing.T) { expect(t, explaintest.Triangle(t, c.edits...), c.want...) })
	}
}

func TestCompiledProgramsAreClean(t *testing.T) {
	paths, err := batch.Find(testenv.Corpus(t, "kernels"), testenv.Corpus(t, "driver"), testenv.Corpus(t, "draws"))
	if err != nil {
		t.Fatal(err)
	}
	var options Options
	if !*wholeCorpus {
		options.Workgroups = 1
		paths = slices.DeleteFunc(paths, func(path string) bool { return !slices.Contains([]string{"job.toml", "w64.toml"}, filepath.Base(path)) })
	}
	for _, path := range paths {
		j, err := job.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		if result, err := Run(t.Context(), j, options); err != nil || result.Status != "clean" {
			t.Errorf("%s: %v, %v", path, result, err)
		}
	}
}

// The compiler put no wait in these kernels that they could do without.
func TestEachWaitThatIsTakenOutIsMissed(t *testing.T) {
	for _, kernel := range []string{"saxpy", "stencil3d", "crc32"} {
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS(filepath.Join(testenv.Corpus(t, "kernels"), kernel))); err != nil {
			t.Fatal(err)
		}
		path := filepath.Join(dir, "w64.hsaco")
		object, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		const waitcnt, nop, allVectorLoads = 0xbf8c, 0xbf800000, 0x3f70
		waits := 0
		for at := 0; at+4 <= len(object); at += 4 {
			if binary.LittleEndian.Uint32(object[at:]) != waitcnt<<16|allVectorLoads {
				continue
			}
			broken := slices.Clone(object)
			binary.LittleEndian.PutUint32(broken[at:], nop)
			if err := os.WriteFile(path, broken, 0o666); err != nil {
				t.Fatal(err)
			}
			j, err := job.Load(filepath.Join(dir, "w64.toml"))
			if err != nil {
				t.Fatal(err)
			}
			result, err := Run(t.Context(), j, Options{Workgroups: 1})
			waits++
			if err != nil || len(result.Findings) == 0 || result.Findings[0].Rule != MissingWait {
				t.Errorf("%s without the wait at %#x: %v, %v", kernel, at, result, err)
			}
		}
		if waits == 0 {
			t.Errorf("%s has no wait", kernel)
		}
	}
}

func TestScratch(t *testing.T) {
	const read = "scratch_load_dword v1, off, s20 offset:8; s_waitcnt vmcnt(0);" + store1
	for program, want := range map[string][]string{
		"scratch_store_dword off, v0, s20 offset:8;" + read: nil,
		"scratch_store_dword off, v0, s20 offset:4;" + read: {"unwritten-scratch|scratch at 0x8|is stored"},
	} {
		expect(t, explaintest.Compute{Programs: []string{index + "s_mov_b32 s20, 0;" + program}, Scratch: true}.Job(t), want...)
	}
}
