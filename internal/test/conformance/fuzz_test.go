package conformance

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/compiler"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/lift"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/test/conformance/rig"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

const dataAt memory.Address = 0x1000

// addSeeds adds a short program for each family of instructions.
func addSeeds(f *testing.F) {
	for i, source := range []string{
		"v_cmpx_gt_u32 5, v0\ns_cbranch_execz 1\nv_add_f32 v0, v0, v0\nglobal_store_dword v1, v0, s[0:1]",
		"loop: s_load_dword s8, s[0:1], s9\ns_add_u32 s9, s9, 4\ns_cmp_lt_u32 s9, 40\ns_cbranch_scc1 loop\nv_fma_f64 v[0:1], s[8:9], v[0:1], 1.0",
		"ds_write_b32 v0, v0\ns_barrier\nds_add_rtn_u32 v1, v0, v0\nv_mov_b32_dpp v2, v1 row_shr:1\nbuffer_store_format_xy v[1:2], v0, s[4:7], 0 offen",
		"s_call_b64 s[30:31], 1\ns_endpgm\nscratch_store_dword v0, v0, off\nv_pk_add_f16 v1, v0, v0\nflat_atomic_inc v[2:3], v1\ns_setpc_b64 s[30:31]",
		"image_sample_lz v[0:3], v[0:1], s[0:7], s[4:7] dmask:15 dim:2D\nv_movreld_b32 v1, v0\nv_cvt_f16_f32_sdwa v0, v1 dst_sel:WORD_1",
	} {
		code, err := isa.Target{}.Assemble(source)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(code, uint8(i))
	}
}

// stateOf lets a byte choose the chip, the wave size and the group size.
func stateOf(choices uint8) work.State {
	return work.State{GPU: []*profile.Profile{profile.GFX1030, profile.GFX1013}[choices>>1&1], Wave: 32 << (choices & 1),
		Group: [3]uint32{32 + uint32(choices>>2), 1, 1}, Mode: 0x3f0, VGPRs: 16, LDSBytes: 512, ScratchBytes: 128, UserSGPRs: 8, ThreadIDs: 1}
}

func program(code []byte, choices uint8) *rig.Program {
	var source strings.Builder
	for _, b := range code[:min(len(code), 512)&^3] {
		fmt.Fprintln(&source, ".byte", b)
	}
	return &rig.Program{Source: source.String() + "s_endpgm", State: stateOf(choices),
		UserData: slices.Concat(rig.Pointer(dataAt), []uint32{0, 0}, rig.Bytes(dataAt, 4096).Words())}
}

func checkIsStop(t *testing.T, err error) {
	if err != nil && !errors.As(err, new(*stop.Refusal)) && !errors.As(err, new(*stop.Fault)) && !errors.As(err, new(*stop.Hang)) {
		t.Errorf("an error that is no refusal, fault or hang: %v", err)
	}
}

// FuzzRun runs any words as a program on the CPU back end.
func FuzzRun(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, code []byte, choices uint8) {
		_, err := rig.OpenWithBudget(t, "cpu", 1<<12).Run(program(code, choices), rig.Memory{dataAt: make([]byte, 4096)})
		checkIsStop(t, err)
	})
}

// FuzzTranslate translates any words, for a narrow subgroup or a wide one.
func FuzzTranslate(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, code []byte, choices uint8) {
		p := program(code, choices)
		code, _ = p.Target().Assemble(p.Source)
		var space memory.Space
		if _, err := space.Map(rig.Entry, code); err != nil {
			t.Fatal(err)
		}
		d := &work.Dispatch{Program: work.Program{Entry: rig.Entry}, State: p.State, Groups: [3]uint32{1, 1, 1}}
		lifted, err := lift.Lift(&d.Program, &d.State, &space, lift.Pruned)
		if err != nil {
			t.Fatal(err)
		}
		if err := lifted.Func.Verify(); err != nil {
			t.Fatalf("%v\n%v", err, lifted.Func)
		}
		host := abi.Host{Subgroup: 8 << (choices >> 6), MaxInvocations: 1024, SharedBytes: 32 << 10, MappingBits: 31, Float64: true, Int64Atomics: true, PreservesSpecials: true}
		_, err = compiler.Translate(lifted, d, compiler.Target{Host: host}, nil)
		checkIsStop(t, err)
	})
}
