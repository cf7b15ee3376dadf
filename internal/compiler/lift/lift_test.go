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
	d := &work.Dispatch{Program: work.Program{Entry: 0x1000},
		State: work.State{GPU: profile.GFX1030, Wave: 32, Group: [3]uint32{32, 1, 1}, Mode: 0xf0, VGPRs: 8, UserSGPRs: 4, ThreadIDs: 1}}
	code, err := datafile.Assemble(assembly+"\ns_endpgm", d.State.GPU.Chip)
	if err != nil {
		t.Fatal(err)
	}
	space := new(memory.Space)
	if _, err := space.Map(d.Program.Entry, code); err != nil {
		t.Fatal(err)
	}
	p, err := lift.Lift(&d.Program, &d.State, space)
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
