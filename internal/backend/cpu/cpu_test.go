package cpu_test

import (
	"encoding/binary"
	"errors"
	"math"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/cpu"
	"github.com/wavelift/wavelift/internal/datafile"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

const groups, groupSize = 8, 64

// inBothForms runs a program in groups of two waves. It starts with the work-item in v0,
// its index in the grid in v1, and the group in s2, and it ends by storing v2 at that index.
func inBothForms(t *testing.T, body string, check func(t *testing.T, out []byte, err error)) {
	code, err := datafile.Assemble("v_lshl_add_u32 v1, s2, 6, v0\n"+body+`
		v_lshlrev_b32 v1, 2, v1
		global_store_dword v1, v2, s[0:1]
		s_endpgm`, profile.GFX1030.Chip)
	if err != nil {
		t.Fatal(err)
	}
	for name, open := range map[string]func(*memory.Space, backend.Options) backend.Backend{"fast": cpu.New, "reference": cpu.NewReference} {
		t.Run(name, func(t *testing.T) {
			space, out := new(memory.Space), make([]byte, 4*groups*groupSize)
			for at, bytes := range map[memory.Address][]byte{0x1000: code, 0x10000: out} {
				if _, err := space.Map(at, bytes); err != nil {
					t.Fatal(err)
				}
			}
			d := &work.Dispatch{Program: work.Program{Entry: 0x1000}, Groups: [3]uint32{groups, 1, 1}, UserData: [work.MaxUserData]uint32{0x10000},
				State: work.State{GPU: profile.GFX1030, Wave: 32, Group: [3]uint32{groupSize, 1, 1}, Mode: 0xf0, VGPRs: 8,
					LDSBytes: 4 * groupSize, UserSGPRs: 2, GroupIDs: [3]bool{true}, ThreadIDs: 1}}
			check(t, out, open(space, backend.Options{Budget: 1 << 20}).Record(t.Context(), d))
		})
	}
}

func TestWhatProgramsStore(t *testing.T) {
	for _, c := range []struct {
		name, body string
		want       func(i uint32) uint32
	}{{
		"floats", `
			v_cvt_f32_u32 v2, v1
			v_mul_f32 v2, 0.1, v2`,
		func(i uint32) uint32 { return math.Float32bits(float32(i) * 0.1) },
	}, {
		"a loop that lanes leave one by one", `
			v_mov_b32 v3, v0
			again: v_add_nc_u32 v2, v2, v3
			v_add_nc_u32 v3, -1, v3
			v_cmpx_lt_i32 0, v3
			s_cbranch_execnz again
			s_mov_b32 exec_lo, -1`,
		func(i uint32) uint32 { return i % groupSize * (i%groupSize + 1) / 2 },
	}, {
		"waves meet at a barrier", `
			v_lshlrev_b32 v3, 2, v0
			ds_write_b32 v3, v1
			s_barrier
			v_xor_b32 v3, 252, v3
			ds_read_b32 v2, v3`,
		func(i uint32) uint32 { return i ^ 63 },
	}, {
		"the first wave spins until the second has stored", `
			v_cmp_lt_u32 vcc_lo, 31, v0
			s_cbranch_vccz wait
			v_mov_b32 v3, 7
			ds_write_b32 v7, v3
			wait: ds_read_b32 v2, v7
			v_cmp_eq_u32 vcc_lo, 0, v2
			s_cbranch_vccnz wait`,
		func(uint32) uint32 { return 7 },
	}} {
		t.Run(c.name, func(t *testing.T) {
			inBothForms(t, c.body, func(t *testing.T, out []byte, err error) {
				for i := range uint32(groups * groupSize) {
					if got := binary.LittleEndian.Uint32(out[4*i:]); err != nil || got != c.want(i) {
						t.Fatalf("element %d is %#x, want %#x (%v)", i, got, c.want(i), err)
					}
				}
			})
		})
	}
}

func TestTheFaultOfTheLowestGroupIsReported(t *testing.T) {
	inBothForms(t, "v_add_nc_u32 v1, 300, v1", func(t *testing.T, out []byte, err error) {
		if fault, ok := errors.AsType[*stop.Fault](err); !ok || fault.Address != 0x10000+uint64(len(out)) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAnEndlessLoopUsesUpTheBudget(t *testing.T) {
	inBothForms(t, "again: s_branch again", func(t *testing.T, _ []byte, err error) {
		if hang, ok := errors.AsType[*stop.Hang](err); !ok || !hang.OutOfBudget {
			t.Errorf("got %v", err)
		}
	})
}

func TestATrapNamesAnActiveLane(t *testing.T) {
	inBothForms(t, "v_cmpx_eq_u32 41, v1\ns_cbranch_execz out\ns_code_end\nout:", func(t *testing.T, _ []byte, err error) {
		if fault, ok := errors.AsType[*stop.Fault](err); !ok || fault.Lane.Wave != 1 || fault.Lane.Index != 9 {
			t.Errorf("got %v", err)
		}
	})
}
