package compiler

import (
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/lift"
	"github.com/wavelift/wavelift/internal/compiler/spirv"
	"github.com/wavelift/wavelift/internal/datafile"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// These tests look at what the translator decides. That its modules give right
// results is shown on devices, by the corpus and by internal/test/conformance.

const (
	codeAt memory.Address = 0x1_0000_0000 * (iota + 1)
	argumentsAt
	inputAt
	outputAt
)

var nvidia = Target{Host: abi.Host{Subgroup: 32, MaxInvocations: 1024, SharedBytes: 48 << 10, MappingBits: 3,
	Float64: true, Int64Atomics: true, PreservesSpecials: true, SkipsBranches: true, AccurateRoots: true,
	F32: abi.FloatUnit{FusedFMA: true}, F64: abi.FloatUnit{FusedFMA: true, KeepsDenormals: true}}}

type guest struct {
	*memory.Space
	work.Dispatch
}

func (g *guest) Mapping(at memory.Address, _ bool) (abi.Mapping, bool) {
	if r := g.Find(at); r != nil {
		return abi.Mapping{Range: r.Range, Device: uint64(r.Start) << 4}, true
	}
	return abi.Mapping{}, false
}

// setArguments sets what the prologue loads: s[4:5], s[6:7] and s8.
func (g *guest) setArguments(input, output memory.Address, n uint32) {
	words, _ := binary.Append(nil, binary.LittleEndian, []uint64{uint64(input), uint64(output), uint64(n)})
	copy(g.Find(argumentsAt).Bytes, words)
}

// newGuest has a body between a load of v2 and a store of it, both at offset v1.
func newGuest(t testing.TB, body string) *guest {
	t.Setenv("WAVELIFT_LOWERING", "")
	code, err := datafile.Assemble(strings.ReplaceAll(`s_load_dwordx4 s[4:7], s[0:1], 0 | s_load_dword s8, s[0:1], 16
		v_lshlrev_b32 v1, 2, v0 | global_load_dword v2, v1, s[4:5]
		`+body+`
		global_store_dword v1, v2, s[6:7] | s_endpgm`, "|", "\n"), profile.GFX1030.Chip)
	if err != nil {
		t.Fatal(err)
	}
	g := &guest{Space: new(memory.Space)}
	for at, bytes := range map[memory.Address][]byte{codeAt: code, argumentsAt: make([]byte, 64), inputAt: make([]byte, 4096), outputAt: make([]byte, 4096)} {
		if _, err := g.Map(at, bytes); err != nil {
			t.Fatal(err)
		}
	}
	g.Program, g.Groups, g.UserData[1] = work.Program{Entry: codeAt}, [3]uint32{1, 1, 1}, uint32(argumentsAt>>32)
	g.State = work.State{GPU: profile.GFX1030, Wave: 32, Group: [3]uint32{64, 1, 1}, Mode: 0x3c0, VGPRs: 32,
		LDSBytes: 1024, ScratchBytes: 64, UserSGPRs: 2, ThreadIDs: 1}
	g.setArguments(inputAt, outputAt, 10)
	return g
}

func TestWhichProgramsAreLaneLocal(t *testing.T) {
	const (
		begin = "s_mov_b32 s10, exec_lo | v_cmpx_lt_u32 5, v2 | s_cbranch_execz out |"
		end   = "| out: s_mov_b32 exec_lo, s10 |"
		loop  = "s_mov_b32 s10, exec_lo | s_mov_b32 s11, 0 | again: s_add_u32 s11, s11, 1 | v_lshrrev_b32 v2, 1, v2 |"
		until = "| v_cmpx_ne_u32 0, v2 | s_cbranch_execnz again | s_mov_b32 exec_lo, s10 |"
		// These work on the element at offset v3, in an if.
		update = "|" + begin + "global_load_dword v4, v3, s[6:7] | v_add_nc_u32 v4, 1, v4 | global_store_dword v3, v4, s[6:7]" + end + "s_endpgm"
		rows   = "| v_lshrrev_b32 v3, 3, v0 | v_and_b32 v4, 7, v0 | v_mad_u32_u24 v3, v3, s9, v4 | v_lshlrev_b32 v3, 2, v3" + update
	)
	for name, c := range map[string]struct{ body, why string }{
		"an if":                                {begin + "v_add_nc_u32 v2, 1, v2" + end, ""},
		"a scalar set in an if and read after": {begin + "s_mov_b32 s8, 7" + end + "v_mov_b32 v2, s8", "inactive lanes"},
		"a scalar read under the same mask":    {begin + "s_mov_b32 s8, 7 | out: v_mov_b32 v2, s8 | s_mov_b32 exec_lo, s10", ""},
		"lanes woken inside an if":             {begin + "s_mov_b32 exec_lo, -1 | v_mov_b32 v2, 0" + end, "inactive lanes"},
		"a count taken inside a loop":          {loop + "v_mov_b32 v3, s11" + until + "v_mov_b32 v2, v3", ""},
		"a count taken after a loop":           {loop + until + "v_mov_b32 v2, s11", "inactive lanes"},
		"a mask that is counted":               {"v_cmp_lt_u32 vcc_lo, 5, v2 | s_bcnt1_i32_b32 s9, vcc_lo | v_mov_b32 v2, s9", "as a number"},
		"a vote as data":                       {"v_cmp_lt_u32 vcc_lo, 5, v2 | s_cmp_eq_u32 vcc_lo, 0 | s_cselect_b32 s9, 3, 4 | v_mov_b32 v2, s9", "vote"},
		"the first lane of a uniform":          {begin + "v_mov_b32 v3, s8 | v_readfirstlane_b32 s9, v3 | v_mov_b32 v2, s9" + end, ""},
		"the first lane of data":               {begin + "v_readfirstlane_b32 s9, v2 | v_mov_b32 v2, s9" + end, "first active lane"},
		"mbcnt as the lane":                    {"v_mbcnt_lo_u32_b32 v2, -1, 0", ""},
		"a mask spilled through scratch": {`v_writelane_b32 v9, exec_lo, 3 | scratch_store_dword off, v9, s20 offset:8 | v_cmpx_lt_u32 5, v2
			v_mov_b32 v2, 1 | s_mov_b32 exec_lo, -1 | scratch_load_dword v8, off, s20 offset:8 | v_readlane_b32 s9, v8, 3 | s_mov_b32 exec_lo, s9`, ""},
		"LDS across a barrier":         {"ds_write_b32 v1, v2 | s_barrier" + "|" + begin + "ds_read_b32 v2, v1 offset:4" + end, ""},
		"LDS apart":                    {begin + "ds_write_b32 v1, v2 | ds_read_b32 v2, v1 offset:512" + end, ""},
		"a neighbour's LDS in an if":   {begin + "ds_write_b32 v1, v2 | ds_read_b32 v2, v1 offset:4" + end, "share memory"},
		"a neighbour's store in an if": {begin + "global_store_dword v1, v2, s[6:7] | global_load_dword v2, v1, s[6:7] offset:4" + end, "share memory"},

		"a pointer that may leave its region": {"v_lshlrev_b32 v1, 2, v2 | s_add_u32 s6, s6, 4 | s_sub_u32 s7, s5, 1 |" + begin + "global_store_dword v1, v2, s[6:7]" + end + "s_endpgm", "share memory"},
		"a pointer that cannot":               {"v_and_b32 v1, 0xffc, v2 | s_add_u32 s6, s6, 4 | s_sub_u32 s7, s5, 1 |" + begin + "global_store_dword v1, v2, s[6:7]" + end + "s_endpgm", ""},
		"one of two pointers":                 {"v_cmp_lt_u32 vcc_lo, 9, v2 | v_mov_b32 v3, s7 | v_cndmask_b32 v4, s5, v3, vcc_lo | v_mov_b32 v3, v1 |" + begin + "global_store_dword v[3:4], v2, off" + end + "s_endpgm", "share memory"},
		"stores that overlap":                 {"v_mov_b32 v3, 0 | global_store_dwordx2 v1, v[2:3], s[6:7] | s_endpgm", "part of another lane"},
		"records that data picks":             {"v_mad_u64_u32 v[5:6], null, v2, 20, s[6:7] | global_store_dwordx3 v[5:6], v[2:4], off | s_endpgm", ""},
		"stores of three dwords that do not":  {"v_mul_u32_u24 v1, 12, v0 | global_store_dwordx3 v1, v[2:4], s[6:7] | s_endpgm", ""},

		"an element for each lane":     {"v_add_lshl_u32 v3, v0, s8, 2" + update, ""},
		"elements that overlap":        {"v_add_lshl_u32 v3, v0, s8, 1" + update, "another lane"},
		"an element for several lanes": {"v_and_b32 v3, 28, v1" + update, "share memory"},
		"an element chosen by data":    {"v_lshlrev_b32 v3, 2, v2" + update, "share memory"},
		"rows that are apart":          {"s_sub_u32 s9, s8, 2" + rows, ""},
		"rows that overlap":            {"s_sub_u32 s9, s8, 3" + rows, "share memory"},
		"rows that wrap around":        {"s_lshl_b32 s9, s8, 21" + rows, "share memory"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("WAVELIFT_DUMP_IR", "none") // verifies each pass
			g := newGuest(t, c.body)
			b, err := new(Cache).Prepare(&g.Dispatch, nvidia, g)
			if err != nil {
				t.Fatal(err)
			}
			if s := b.Module.Stats; (s.Lowering == "lane-local") != (c.why == "") || !strings.Contains(s.Why, c.why) {
				t.Errorf("%s (%s), want the reason %q", s.Lowering, s.Why, c.why)
			}
		})
	}
}

// A module for any launch must order a load before a store through another pointer.
func TestPointersMayAliasWithoutALaunch(t *testing.T) {
	g := newGuest(t, "v_sub_nc_u32 v1, 252, v1 | v_cmpx_gt_u32 24, v0 | s_cbranch_execz out | global_store_dword v1, v2, s[6:7] | out: s_endpgm")
	lifted, err := lift.Lift(&g.Program, &g.State, g, lift.Pruned)
	if err != nil {
		t.Fatal(err)
	}
	m, err := Translate(lifted, &g.Dispatch, nvidia, nil)
	if err != nil || !strings.Contains(m.Stats.Why, "share memory") {
		t.Errorf("got %+v and %v, want whole waves", m.Stats, err)
	}
}

func TestOnlyAFailedGuardCausesATranslation(t *testing.T) {
	g := newGuest(t, "s_setreg_b32 hwreg(HW_REG_MODE, 0, 2), s8 | v_add_f32 v2, 1.0, v2")
	var cache Cache
	for _, step := range []struct {
		what          string
		input, output memory.Address
		mode          uint32
		translates    bool
	}{
		{"the first", inputAt, outputAt, 0, true},
		{"other addresses", outputAt + 64, inputAt + 128, 0, false},
		{"another mode", inputAt, outputAt, 3, true},
		{"the first mode again", inputAt, outputAt, 0, false},
		{"a misaligned pointer", inputAt + 1, outputAt, 0, true},
	} {
		g.setArguments(step.input, step.output, step.mode)
		b, err := cache.Prepare(&g.Dispatch, nvidia, g)
		if err != nil {
			t.Fatal(err)
		}
		if mapping, _ := g.Mapping(step.output, false); b.New != step.translates || !slices.Contains(b.Params, uint32(mapping.Device>>32)) {
			t.Errorf("%s: translated is %v, with parameters %x", step.what, b.New, b.Params)
		}
	}
}

func TestRowsThatComeToOverlapCauseATranslation(t *testing.T) {
	g := newGuest(t, `v_lshrrev_b32 v3, 3, v0 | v_and_b32 v1, 7, v0 | v_mad_u32_u24 v1, v3, s8, v1 | v_lshlrev_b32 v1, 2, v1
		global_load_dword v2, v1, s[6:7] | v_not_b32 v2, v2`)
	var cache Cache
	for _, c := range []struct {
		pitch      uint32
		translated bool
	}{{10, true}, {8, false}, {100, false}, {7, true}} {
		g.setArguments(inputAt, outputAt, c.pitch)
		if b, err := cache.Prepare(&g.Dispatch, nvidia, g); err != nil || b.New != c.translated {
			t.Errorf("a pitch of %d: translated is not %v, or %v", c.pitch, c.translated, err)
		}
	}
}

var longCode = strings.Repeat("ds_read_b32 v3, v2 | v_mad_u32_u24 v2, v2, v3, v0 |", 200)

func TestALongProgramExchangesThroughLDS(t *testing.T) {
	const reduction = "v_add_nc_u32 v2, v2, v2 row_xmask:1 | v_add_nc_u32 v2, v2, v2 row_xmask:8 | v_readlane_b32 s9, v2, 16 | v_add_nc_u32 v2, s9, v2"
	for name, c := range map[string]struct {
		body             string
		subgroup, shared uint32
		want             spirv.Lowering
	}{
		"a long program":        {longCode + reduction, 8, 2048, spirv.LaneLocal},
		"a short one":           {reduction, 8, 2048, spirv.Folded},
		"few copies":            {longCode + reduction, 16, 2048, spirv.Folded},
		"no room":               {longCode + reduction, 8, 1280, spirv.Folded},
		"one wave of the group": {longCode + "v_readfirstlane_b32 s9, v0 | s_cmp_eq_u32 s9, 0 | s_cbranch_scc0 out |" + reduction + "| out:", 8, 2048, spirv.Folded},
	} {
		target := nvidia
		target.Host.Subgroup, target.Host.SharedBytes = c.subgroup, c.shared
		if got := prepare(t, new(Cache), newGuest(t, c.body), target).Lowering; got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func TestALargeFoldedProgramIsNotCopiedForEachLane(t *testing.T) {
	body := longCode + "v_cmp_lt_u32 vcc_lo, 5, v2 | s_cbranch_vccz out | v_mov_b32_dpp v2, v2 row_mirror | out:"
	narrow := nvidia
	narrow.Host.Subgroup = 8
	whole, folded := newRun(t, newGuest(t, body), nvidia, nil).Module, newRun(t, newGuest(t, body), narrow, nil).Module
	if folded.Lowering != spirv.Folded || len(folded.Words) > 3*len(whole.Words)/2 {
		t.Errorf("the %s module has %d words, and the %s one %d", folded.Lowering, len(folded.Words), whole.Lowering, len(whole.Words))
	}
}

func TestAModeFromDataIsRefusedAtItsWrite(t *testing.T) {
	g := newGuest(t, "v_readfirstlane_b32 s9, v2 | s_setreg_b32 hwreg(HW_REG_MODE, 0, 2), s9 | v_add_f32 v2, 1.0, v2")
	_, err := new(Cache).Prepare(&g.Dispatch, nvidia, g)
	if refusal, ok := errors.AsType[*stop.Refusal](err); !ok || !strings.HasPrefix(refusal.Reasons[0].Place.Instruction, "s_setreg_b32") {
		t.Errorf("got %v", err)
	}
}

// BenchmarkScaling translates three shapes of code at two sizes. Ten times the
// code should take about ten times the time and the memory.
func BenchmarkScaling(b *testing.B) {
	numbered := func(n int, pattern string) string {
		var text strings.Builder
		for i := range n {
			text.WriteString(strings.ReplaceAll(pattern, "#", fmt.Sprint(i)) + "\n")
		}
		return text.String()
	}
	for _, shape := range []struct {
		name string
		body func(n int) string
	}{
		{"ifs", func(n int) string {
			return numbered(n, "v_cmp_lt_u32 vcc_lo, #, v2 | s_and_saveexec_b32 s10, vcc_lo | s_cbranch_execz out# | v_mad_u32_u24 v2, v2, 3, v0 | out#: s_or_b32 exec_lo, exec_lo, s10")
		}},
		{"nest", func(n int) string {
			lines := strings.Split(numbered(n/4, "out#: v_xor_b32 v2, v0, v2"), "\n")
			slices.Reverse(lines)
			return numbered(n/4, "v_cmpx_lt_u32 #, v2 | s_cbranch_execz out# | v_mad_u32_u24 v2, v2, 3, v0") + strings.Join(lines, "\n") + "| s_mov_b32 exec_lo, -1"
		}},
		{"straight", func(n int) string {
			return numbered(n, "v_xor_b32 v3, #, v2 | v_mad_u32_u24 v2, v2, v3, v0 | v_fma_f32 v2, v2, v3, v2")
		}},
	} {
		for _, n := range []int{1024, 10240} {
			b.Run(fmt.Sprint(shape.name, "/", n), func(b *testing.B) {
				g := newGuest(b, shape.body(n))
				b.ReportAllocs()
				for b.Loop() {
					b.StopTimer()
					runtime.GC() // twice empties the pool of arenas, so that all memory counts
					runtime.GC()
					b.StartTimer()
					if _, err := new(Cache).Prepare(&g.Dispatch, nvidia, g); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func TestAValueThatKeepsChangingIsLeftToRunTime(t *testing.T) {
	for name, c := range map[string]struct {
		body string
		want int
	}{
		"the channel selects of a buffer": {"s_mov_b64 s[12:13], s[4:5] | s_movk_i32 s14, 4096 | s_or_b32 s15, s8, 0x3104d000 | buffer_load_format_xy v[2:3], v1, s[12:15], 0 offen", 5},
		"a mode, which cannot be":         {"s_setreg_b32 hwreg(HW_REG_MODE, 0, 4), s8 | v_add_f32 v2, 1.0, v2", 16},
	} {
		var cache Cache
		g, translations := newGuest(t, c.body), 0
		for value := range uint32(16) {
			g.setArguments(inputAt, outputAt, value)
			if b, err := cache.Prepare(&g.Dispatch, nvidia, g); err != nil {
				t.Fatal(err)
			} else if b.New {
				translations++
			}
		}
		if translations != c.want {
			t.Errorf("%s: %d translations, want %d", name, translations, c.want)
		}
	}
}

func TestAProgramThatMayCallItsHostGivesTheCPUsBits(t *testing.T) {
	for body, approximates := range map[string]bool{"s_nop 0": true, "s_sendmsg sendmsg(MSG_INTERRUPT)": false} {
		g := newGuest(t, "v_rcp_f32 v2, v2 | s_cmp_eq_u32 s8, 0 | s_cbranch_scc0 out |"+body+"| out: s_nop 0")
		g.State.Interrupts = true
		if m := prepare(t, new(Cache), g, nvidia); m.Approximates != approximates {
			t.Errorf("with %s, Approximates is %v", body, m.Approximates)
		}
	}
}
