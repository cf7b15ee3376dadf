package cpu_test

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/cpu"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

var maskPrograms = flag.Uint64("programs", 2000, "how many random programs to prune")

// maskProgram is a random program that does with lane masks what no compiler would.
// v0 has the lane, v1 four times that, and each store has a row of its own.
type maskProgram struct {
	*rand.Rand
	strings.Builder
	wave         uint32
	rows, labels int
}

const maxRows = 16

func (p *maskProgram) pick(words string) string {
	list := strings.Fields(words)
	return list[p.IntN(len(list))]
}

func (p *maskProgram) mask(others string) string {
	if p.wave == 32 {
		return p.pick("s8 s9 s10 vcc_lo " + strings.ReplaceAll(others, "exec", "exec_lo"))
	}
	return p.pick("s[8:9] s[10:11] s[12:13] vcc " + others)
}

// emit fills in %v with a VGPR, %m with a mask, %d with that or EXEC, %s with any of
// those or a constant, %h with a half of a mask, and %w with the wave's size.
func (p *maskProgram) emit(line string) {
	for i := 0; i < len(line); i++ {
		if line[i] != '%' {
			p.WriteByte(line[i])
			continue
		}
		i++
		p.WriteString(map[byte]string{'v': p.pick("v2 v3 v4 v5"), 'm': p.mask(""), 'd': p.mask("exec exec"), 's': p.mask("exec exec exec 0 -1 21"),
			'h': p.pick("s8 s9 s11 vcc_hi exec_lo exec_hi"), 'w': fmt.Sprint(p.wave)}[line[i]])
	}
	p.WriteByte('\n')
}

func (p *maskProgram) statements(depth int) {
	for range 1 + p.IntN(9-2*depth) {
		switch n := p.IntN(40); {
		case n < 8:
			p.emit(fmt.Sprintf("v_mad_u32_u24 %%v, %s, %d, v0", p.pick("v0 v0 %v"), p.IntN(60)))
		case n < 13:
			p.store()
		case n < 17:
			p.emit("v_and_b32 v6, " + p.pick("1 2 4 8 32") + ", " + p.pick("v0 v0 %v"))
			p.emit(strings.ReplaceAll(p.pick("v_cmp_eq_u32+%m,0,v6 v_cmp_eq_u32+%d,0,v6 v_cmpx_eq_u32+0,v6 v_add_co_u32+%v,%d,-1,v6"), "+", " "))
		case n < 22:
			p.emit("s_" + p.pick("and and or or or xor xor andn2 andn2 cselect orn2 nand") + "_b%w %d, %s, %s")
		case n < 24:
			p.emit("s_" + p.pick("mov mov mov mov not wqm cmov") + "_b%w %d, %s")
		case n < 26:
			p.emit("s_" + p.pick("and_save or_save xor_save andn1_save andn2_save orn2_save andn1_wr andn2_wr") + "exec_b%w %d, %s")
		case n < 29:
			p.emit(oddInstructions[p.IntN(len(oddInstructions))])
		case depth < 3:
			p.construct(depth + 1)
		}
	}
}

var oddInstructions = []string{
	"s_mov_b32 %h, %h", "s_or_b64 s[8:9], s[10:11], exec", "s_or_saveexec_b32 s9, %h", "s_and_saveexec_b64 s[8:9], vcc",
	"v_cndmask_b32 %v, %v, %v, %m", "v_fmac_f32 %v, 1.0, %v", "v_add_nc_u16 %v, %v, v0", "v_mad_u64_u32 v[2:3], %m, %v, v0, v[4:5]",
	"v_mov_b32_sdwa %v, %v dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE", "v_swap_b32 %v, %v",
	"v_readlane_b32 s9, %v, 5\nv_mov_b32 %v, s9", "v_readfirstlane_b32 s14, %v\nv_mov_b32 %v, s14", "v_writelane_b32 %v, 9, 6",
	"v_mov_b32_dpp %v, %v row_shr:1 row_mask:0xd bank_mask:0xf", "v_mov_b32_dpp %v, %v row_ror:3 row_mask:0xf bank_mask:0xf fi:1",
	"v_permlanex16_b32 %v, %v, 17, 3 op_sel:[1,0]", "ds_swizzle_b32 %v, %v offset:0x41f", "ds_bpermute_b32 %v, %v, %v", "ds_permute_b32 %v, %v, %v",
	"global_load_short_d16_hi %v, v1, s[0:1]", "global_load_dwordx2 v[3:4], v1, s[0:1]",
	"s_or_saveexec_b%w null, %s", "s_xor_b%w %d, null, %s", "s_bitset1_b32 %h, 3", "s_movk_i32 %h, 0x33", "s_mov_b32 m0, %h\ns_or_b32 %h, m0, %h",
	"s_load_dword s9, s[0:1], 4", "v_add_co_ci_u32 %v, %d, -1, %v, %m", "v_div_scale_f32 %v, %m, %v, %v, 1.0", "v_cmpx_lt_u32_e64 %v, %v",
	"v_cmp_eq_u32_sdwa %m, %v, v0 src0_sel:BYTE_0", "v_mov_b32_dpp %v, %v dpp8:[1,0,3,2,7,6,5,4]", "v_mov_b32_dpp %v, %v dpp8:[7,6,5,4,3,2,1,0] fi:1",
	"s_subvector_loop_begin s16, 3\nv_mov_b32 %v, %v\nv_mov_b32 %v, 7\ns_subvector_loop_end s16, -3",
}

func (p *maskProgram) store() {
	p.emit(fmt.Sprintf("s_add_u32 s2, s0, %d\ns_mov_b32 s3, s1\nglobal_store_dword v1, %%v, s[2:3]", p.rows%maxRows*256))
	p.rows++
}

// construct is an if, an if with an else or a loop. Its body may spoil the mask that it keeps.
func (p *maskProgram) construct(depth int) {
	p.labels++
	label, kept := fmt.Sprint("label", p.labels), p.mask("")
	part := func(lines ...string) {
		for _, line := range lines {
			p.emit(strings.NewReplacer("@label", label, "@kept", kept, "@exec", map[uint32]string{32: "exec_lo", 64: "exec"}[p.wave], "@count", fmt.Sprint("s", 20+depth)).Replace(line))
		}
	}
	test := []string{"v_and_b32 v6, " + p.pick("1 2 4 8 16") + ", v0"}
	switch p.IntN(4) {
	case 0:
		part("s_cbranch_" + p.pick("execz execnz vccz scc0") + " @label")
		p.statements(depth)
		part("@label:")
	case 1:
		part(append(test, "s_mov_b%w @kept, @exec", "v_cmpx_eq_u32 0, v6", "s_cbranch_execz @label")...)
		p.statements(depth)
		part("@label: s_or_b%w @exec, @exec, @kept")
	case 2:
		part(append(test, "v_cmp_eq_u32 @kept, 0, v6", "s_and_saveexec_b%w @kept, @kept", "s_xor_b%w @kept, @exec, @kept")...)
		p.statements(depth)
		part("s_or_saveexec_b%w @kept, @kept", "s_xor_b%w @exec, @exec, @kept")
		p.statements(depth)
		part("s_or_b%w @exec, @exec, @kept")
	default:
		leaving := p.mask("")
		part("s_mov_b32 @count, 4", "s_mov_b%w @kept, 0", "@label:")
		p.statements(depth)
		part("v_and_b32 v6, @count, v0", "v_cmp_ne_u32 "+leaving+", 0, v6", "s_or_b%w @kept, "+leaving+", @kept", "s_andn2_b%w @exec, @exec, @kept",
			"s_lshr_b32 @count, @count, 1", "s_cbranch_scc1 @label", "s_or_b%w @exec, @exec, @kept")
	}
}

func TestPrunedProgramsStoreWhatLiteralOnesDo(t *testing.T) {
	for seed := range *maskPrograms {
		p := &maskProgram{Rand: rand.New(rand.NewPCG(seed, 0)), wave: 32 << (seed % 2)}
		p.emit("v_lshlrev_b32 v1, 2, v0")
		for r := range 4 {
			p.emit(fmt.Sprintf("v_add_nc_u32 v%d, %d, v0", 2+r, 1000*r+1000))
		}
		p.statements(0)
		p.store()
		p.emit("s_endpgm")
		source := p.String()
		code, err := isa.Target{Wave64: p.wave == 64}.Assemble(source)
		if err != nil {
			t.Fatalf("%v in\n%s", err, source)
		}
		run := func(open func(*memory.Space, backend.Options) backend.Backend) []byte {
			space, out := new(memory.Space), make([]byte, 256*maxRows+8)
			for at, bytes := range map[memory.Address][]byte{0x1000: code, 0x100000: out} {
				if _, err := space.Map(at, bytes); err != nil {
					t.Fatal(err)
				}
			}
			d := &work.Dispatch{Program: work.Program{Entry: 0x1000}, Groups: [3]uint32{1, 1, 1}, UserData: [work.MaxUserData]uint32{0x100000},
				State: work.State{GPU: profile.GFX1030, Wave: p.wave, Group: [3]uint32{p.wave, 1, 1}, Mode: 0xf0, VGPRs: 8, UserSGPRs: 2, ThreadIDs: 1}}
			if err := open(space, backend.Options{Budget: 1 << 20}).Record(t.Context(), d); err != nil {
				t.Fatalf("seed %d: %v in\n%s", seed, err, source)
			}
			return out
		}
		if !bytes.Equal(run(cpu.NewReference), run(cpu.NewPruned)) {
			t.Fatalf("seed %d: pruning changes what this stores:\n%s", seed, source)
		}
	}
}
