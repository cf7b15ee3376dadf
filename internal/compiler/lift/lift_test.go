package lift_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/ir/irtest"
	"github.com/wavelift/wavelift/internal/compiler/lift"
	"github.com/wavelift/wavelift/internal/datafile"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// These tests show the shape of the IR. Package conformance checks each opcode's values.

// lifted lifts a compute program of one wave32, with four user SGPRs.
func lifted(t *testing.T, assembly string) (*lift.Program, *work.Dispatch) {
	t.Helper()
	return liftedAs(t, lift.Literal, work.Program{Entry: 0x1000}, assembly)
}

func liftedAs(t *testing.T, form lift.Form, program work.Program, assembly string) (*lift.Program, *work.Dispatch) {
	t.Helper()
	d := &work.Dispatch{Program: program,
		State: work.State{GPU: profile.GFX1030, Wave: 32, Group: [3]uint32{32, 1, 1}, Mode: 0xf0, VGPRs: 8, UserSGPRs: 4, ThreadIDs: 1, ScratchBytes: 16}}
	code, err := datafile.Assemble(assembly+"\ns_endpgm", d.State.GPU.Chip)
	if err != nil {
		t.Fatal(err)
	}
	space := new(memory.Space)
	if _, err := space.Map(d.Program.Entry, code); err != nil {
		t.Fatal(err)
	}
	p, err := lift.Lift(&d.Program, &d.State, space, form)
	if err != nil {
		t.Fatal(err)
	}
	return p, d
}

func TestWhatInstructionsBecome(t *testing.T) {
	const (
		store    = "\nglobal_store_dword v7, v1, s[0:1]"
		prologue = `
			u0:i32 = userdata[0]
			u1:i32 = userdata[1]
			u2:i32 = userdata[2]
			id:i32 = lane`
	)
	for _, c := range []struct{ name, assembly, want string }{{
		"constants fold as they are lifted", `
			s_mov_b32 s4, 6
			s_mul_i32 s4, s4, 7
			v_mov_b32 v1, s4`, `
			at:i64 = pack u0 u1
			store[global.4] true at 42`,
	}, {
		"a vector write is a select on EXEC", `
			v_cmpx_lt_u32 v0, s2
			v_mov_b32 v1, 5
			s_mov_b32 exec_lo, -1`, `
			exec:bool = lt.u id u2
			v:i32 = select exec 5 0
			at:i64 = pack u0 u1
			store[global.4] true at v`,
	}, {
		"float arithmetic is a call with the mode, which is data", `
			s_round_mode 3
			v_add_f32 v1, s2, v0`, `
			sum:i32 = call[Add32] u2 id 0xf3
			at:i64 = pack u0 u1
			store[global.4] true at sum`,
	}, {
		"only the registers that a loop writes get a phi", `
			s_mov_b32 s4, 0
			again: s_xor_b32 s4, s4, s2
			s_cmp_eq_u32 s4, 9
			s_cbranch_scc0 again
			v_mov_b32 v1, s4`, `
			jump loop
		loop:
			before:i32 = phi 0 after
			after:i32 = xor before u2
			done:bool = eq after 9
			branch done out loop
		out:
			at:i64 = pack u0 u1
			store[global.4] true at after`,
	}, {
		"a call is inlined", `
			s_call_b64 s[4:5], callee
			s_branch out
			callee: v_mov_b32 v1, s2
			s_setpc_b64 s[4:5]
			out:`, `
			at:i64 = pack u0 u1
			store[global.4] true at u2`,
	}} {
		t.Run(c.name, func(t *testing.T) {
			p, _ := lifted(t, c.assembly+store)
			irtest.Expect(t, ir.Simplify(p.Func), prologue+c.want)
		})
	}
}

func TestPruningKeepsOnlyWhatALaneMayRead(t *testing.T) {
	const start = `
		v_mov_b32 v1, 7
		v_mul_lo_u32 v2, v0, v0
		v_cmp_gt_u32 vcc_lo, s2, v0
		s_and_saveexec_b32 s4, vcc_lo
		`
	for _, c := range []struct {
		name, rest    string
		selects, phis int
	}{{
		"a temporary of a loop that lanes leave one by one", `
			again: v_add_nc_u32 v2, 1, v0
			v_lshlrev_b32 v0, 1, v2
			global_store_dword v0, v2, s[0:1]
			v_cmpx_gt_u32 s2, v0
			s_cbranch_execnz again
			s_or_b32 exec_lo, exec_lo, s4
			global_store_dword v1, v1, s[0:1]`,
		0, 2, // v0 and EXEC
	}, {
		"a result that the other lanes read", `
			v_mov_b32 v2, 1
			s_or_b32 exec_lo, exec_lo, s4
			global_store_dword v1, v2, s[0:1]`,
		1, 0,
	}, {
		"the two arms of an if, which hide what came before", `
			s_xor_b32 s4, exec_lo, s4
			v_mov_b32 v2, 1
			s_or_saveexec_b32 s4, s4
			s_xor_b32 exec_lo, exec_lo, s4
			v_mov_b32 v2, 2
			s_or_b32 exec_lo, exec_lo, s4
			global_store_dword v1, v2, s[0:1]`,
		1, 0,
	}, {
		"an inactive lane that is read by its number", `
			v_mov_b32 v2, 1
			v_readlane_b32 s5, v2, 31
			v_mov_b32 v3, s5
			global_store_dword v1, v3, s[0:1]`,
		1, 0,
	}} {
		p, _ := liftedAs(t, lift.Pruned, work.Program{Entry: 0x1000}, start+c.rest)
		counts := map[ir.Op]int{}
		for v := range p.Func.All {
			counts[p.Func.Op(v)]++
		}
		if counts[ir.Select] != c.selects || counts[ir.Phi] != c.phis {
			t.Errorf("%s: want %d selects and %d phis in\n%v", c.name, c.selects, c.phis, p.Func)
		}
	}
}

// Unoptimised code does this around each call. A wrong guess would bring in all that the
// program has a pointer to, and all that those call.
func TestATargetIsFollowedThroughALaneAndTheStack(t *testing.T) {
	const callee, pointed = 0x1100, 0x1200
	p, _ := liftedAs(t, lift.Pruned, work.Program{Entry: 0x1000, Functions: []memory.Address{callee, pointed}, Pointed: []memory.Address{pointed}}, `
		v_writelane_b32 v4, s2, 3
		s_mov_b32 s4, 0x1100
		v_writelane_b32 v5, s4, 3
		s_mov_b32 s6, 0
		scratch_store_dword off, v5, s6 offset:4
		scratch_store_dword off, v4, s6 offset:8
		scratch_load_dword v6, off, s6 offset:4
		v_readlane_b32 s4, v6, 3
		s_mov_b32 s5, 0
		s_swappc_b64 s[30:31], s[4:5]
		s_endpgm
		.p2align 8
		global_store_dword v0, v0, s[0:1]
		s_setpc_b64 s[30:31]
		.p2align 8
		s_barrier`)
	if f := p.Func; !f.Accesses(ir.Global) || len(p.Regions) != 2 || p.Regions[1].At != callee-0x1000 || len(p.Regions[1].Bytes) != 12 {
		t.Errorf("the code is %v, which is not the kernel's and the callee's:\n%v", p.Regions, f)
	}
}

// The second call gets what the inner loop stored, which comes back to it by way of two headers.
func TestATargetIsFollowedAroundNestedLoops(t *testing.T) {
	const callee, later = 0x1100, 0x1200
	const storeLater = `s_movk_i32 s4, 0x1200
		v_writelane_b32 v5, s4, 3
		scratch_store_dword off, v5, s6 offset:4
		s_branch inner`
	const latch = "s_cmp_eq_u32 s3, 0 | s_cbranch_scc1 outer | s_endpgm"
	for _, arms := range [][2]string{{storeLater, latch}, {latch, storeLater}} { // which decides the order of the blocks
		p, _ := liftedAs(t, lift.Pruned, work.Program{Entry: 0x1000, Functions: []memory.Address{callee, later}}, strings.ReplaceAll(`
			s_movk_i32 s4, 0x1100
			v_writelane_b32 v5, s4, 3
			s_mov_b32 s6, 0
			scratch_store_dword off, v5, s6 offset:4
			outer: scratch_load_dword v6, off, s6 offset:4
			v_readlane_b32 s4, v6, 3
			s_mov_b32 s5, 0
			s_swappc_b64 s[30:31], s[4:5]
			inner: s_lshr_b32 s2, s2, 1
			s_cbranch_scc1 other
			`+arms[0]+`
			other: `+arms[1]+`
			.p2align 8
			s_setpc_b64 s[30:31]
			.p2align 8
			s_setpc_b64 s[30:31]`, "|", "\n"))
		if len(p.Regions) != 3 {
			t.Errorf("the code is %v, which is not the kernel's and both callees':\n%v", p.Regions, p.Func)
		}
	}
}

func TestARefusalNamesItsInstruction(t *testing.T) {
	p, d := lifted(t, "s_nop 0\ns_getreg_b32 s4, hwreg(63)")
	refusal, ok := errors.AsType[*stop.Refusal](p.Refusals(d, p.Func))
	if !ok || len(refusal.Reasons) != 1 || refusal.Reasons[0].Place.Offset != 4 || !strings.Contains(refusal.Error(), "hardware register 63") {
		t.Errorf("got %v", refusal)
	}
}

func TestCodeThatIsNeverReachedIsNotRefused(t *testing.T) {
	p, d := lifted(t, "s_cmp_eq_u32 0, 0\ns_cbranch_scc1 out\ns_getreg_b32 s4, hwreg(63)\nout:")
	if err := p.Refusals(d, p.Func); err != nil {
		t.Error(err)
	}
}
