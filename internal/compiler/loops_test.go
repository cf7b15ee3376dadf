package compiler

import (
	"errors"
	"iter"
	"testing"

	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
	"github.com/wavelift/wavelift/internal/stop"
)

// instructions yields the opcodes of a module, with their operands.
func instructions(m *Module) iter.Seq2[spv.Op, []uint32] {
	return func(yield func(spv.Op, []uint32) bool) {
		const header = 5
		for rest := m.Words[header:]; len(rest) > 0 && yield(spv.Op(rest[0]&0xffff), rest[1:rest[0]>>16]); {
			rest = rest[rest[0]>>16:]
		}
	}
}

func count(m *Module, op spv.Op) (n int) {
	for other := range instructions(m) {
		if other == op {
			n++
		}
	}
	return n
}

func mayHang(m *Module) bool {
	for site := range m.Sites {
		if errors.As(m.Stop(uint32(site+1), 0, stop.Place{}), new(*stop.Hang)) {
			return true
		}
	}
	return false
}

func prepare(t *testing.T, cache *Cache, g *guest, target Target) *Module {
	t.Helper()
	t.Setenv("WAVELIFT_DUMP_IR", "none") // verifies each pass
	b, err := cache.Prepare(&g.Dispatch, target, g)
	if err != nil {
		t.Fatal(err)
	}
	return b.Module
}

func TestWhichLoopsNeedABudget(t *testing.T) {
	const (
		upTo = "s_mov_b32 s9, 0 | again: v_mul_lo_u32 v2, v2, v2 | s_add_u32 s9, s9, 1 | s_cmp_eq_u32 s9, s8 | s_cbranch_scc0 again"
		// LLVM's form of a loop with a second way out.
		flagged = `s_mov_b32 s9, 0 | s_mov_b32 s10, 0 | again: s_mov_b32 s11, -1 | v_cmp_lt_u32 vcc_lo, 5, v2 | s_and_saveexec_b32 s12, vcc_lo
			s_cbranch_execz latch | v_mul_lo_u32 v2, v2, v2 | s_add_u32 s9, s9, 1 | s_cmp_eq_u32 s9, s8 | s_cselect_b32 s13, -1, 0 | s_orn2_b32 s11, s13, exec_lo
			latch: s_or_b32 exec_lo, exec_lo, s12 | s_and_b32 s12, exec_lo, s11 | s_or_b32 s10, s10, s12 | s_andn2_b32 exec_lo, exec_lo, s10
			s_cbranch_execnz again | s_or_b32 exec_lo, exec_lo, s10`
		halving  = "s_mov_b32 s9, s8 | again: v_mul_lo_u32 v2, v2, v2 | s_lshr_b32 s9, s9, 1 | s_cmp_lg_u32 s9, 0 | s_cbranch_scc1 again"
		doubling = "s_mov_b32 s9, s8 | again: v_mul_lo_u32 v2, v2, v2 | s_lshl_b32 s9, s9, 1 | s_cmp_lt_u32 s9, 512 | s_cbranch_scc1 again"
	)
	for body, budgeted := range map[string]map[uint32]bool{
		upTo:     {1000: false, 0: true, 1 << 31: true}, // from 0 the counter must wrap
		flagged:  {1000: false, 0: true},
		halving:  {1 << 31: false},
		doubling: {1: false, 0: true, 1 << 31: true},
	} {
		for n, want := range budgeted {
			g := newGuest(t, body)
			g.setArguments(inputAt, outputAt, n)
			if got := mayHang(prepare(t, new(Cache), g, nvidia)); got != want {
				t.Errorf("with s8 = %d, budgeted is %v for %s", n, got, body)
			}
		}
	}
}

// The input has 1024 dwords, of which the last lane starts at the 64th.
func TestChecksGoOnlyWhileTheLaunchKeepsALoopInRange(t *testing.T) {
	g := newGuest(t, `s_mov_b32 s9, 0 | v_mov_b32 v3, v1 | again: global_load_dword v4, v3, s[4:5] | v_add_nc_u32 v2, v2, v4
		v_add_nc_u32 v3, 8, v3 | s_add_u32 s9, s9, 1 | s_cmp_lt_u32 s9, s8 | s_cbranch_scc1 again`)
	var cache Cache
	for _, c := range []struct {
		trips   uint32
		checked bool
	}{{10, false}, {481, false}, {482, true}, {1 << 29, true}} {
		g.setArguments(inputAt, outputAt, c.trips)
		if m := prepare(t, &cache, g, nvidia); m.ReadsAnywhere != c.checked || m.MayStop() != c.checked {
			t.Errorf("%d trips: it looks addresses up: %v", c.trips, m.ReadsAnywhere)
		}
	}
}

func TestOnlyALoopThatStoresNothingHasTwoVersions(t *testing.T) {
	loops := func(effect string) int {
		g := newGuest(t, "s_mov_b32 s9, 0 | again: v_fma_f32 v2, v2, v2, v0 |"+effect+"| s_add_u32 s9, s9, 1 | s_cmp_lt_u32 s9, s8 | s_cbranch_scc1 again")
		g.State.Mode = 0x3f0
		return count(prepare(t, new(Cache), g, nvidia), spv.OpLoopMerge)
	}
	if pure, storing := loops("s_nop 0"), loops("scratch_store_dword v1, v2, off"); pure != 2 || storing != 1 {
		t.Errorf("%d loops with no store, and %d with one", pure, storing)
	}
}

func TestAPackedInstructionIsOneOnTheHost(t *testing.T) {
	target := nvidia
	target.Host.Float16, target.Host.FusedHalves = true, true
	g := newGuest(t, "v_pk_mul_f16 v2, v2, v0 | v_pk_max_f16 v2, v2, 0") // which leaves no NaN to put right
	g.State.Mode = 0x1c0
	// The low half alone comes first, and is then dead.
	if m := prepare(t, new(Cache), g, target); count(m, spv.OpFMul) != 2 || count(m, spv.OpIsNan) != 0 || count(m, spv.OpSelect) != 0 {
		t.Errorf("%d products, %d tests and %d selects", count(m, spv.OpFMul), count(m, spv.OpIsNan), count(m, spv.OpSelect))
	}
}

// Without this, NVIDIA's driver gives up on programs that recurse.
func TestALoopWithSeveralEntriesClearsItsVariables(t *testing.T) {
	g := newGuest(t, `v_readfirstlane_b32 s9, v2 | s_cmp_lt_u32 s9, 7 | s_cbranch_scc1 second
		first: v_mul_lo_u32 v2, v2, v0 | second: v_mul_lo_u32 v2, v2, v2 | s_sub_u32 s9, s9, 1 | s_cbranch_scc0 first`)
	nulls, cleared := map[uint32]bool{}, 0
	for op, operands := range instructions(prepare(t, new(Cache), g, nvidia)) {
		if op == spv.OpConstantNull {
			nulls[operands[1]] = true
		} else if op == spv.OpStore && nulls[operands[1]] {
			cleared++
		}
	}
	if cleared != 1 { // the last product, which is stored after the loop
		t.Errorf("%d variables are cleared", cleared)
	}
}
