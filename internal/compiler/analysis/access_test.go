package analysis

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/descriptor"
	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/compiler/lift"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

// Each program has four groups of 64 lanes. s[0:1] points to a pointer to 0x9000,
// s[4:7] is a buffer, s8 the group and v0 the lane.
func TestFind(t *testing.T) {
	const code, table, raw, structured = 0x1000, 0x2000, descriptor.CheckOffset << 28, descriptor.CheckIndex << 28
	const follow, anyWord = "s_load_dwordx2 s[2:3], s[0:1], 0\n", "ds_read_b32 v1, v0\n"
	pointer, all := memory.Range{Start: table, Size: 8}, memory.Set{memory.All}
	at := func(start memory.Address, size uint64) memory.Range { return memory.Range{Start: start, Size: size} }
	for name, c := range map[string]struct {
		source           string
		buffer           [4]uint32
		touched, written memory.Set
	}{
		"by the grid": {source: follow + "v_lshl_add_u32 v1, s8, 6, v0\nv_lshlrev_b32 v1, 2, v1\nglobal_store_dword v1, v0, s[2:3]",
			touched: memory.Set{pointer, at(0x9000, 1024)}, written: memory.Set{at(0x9000, 1024)}},
		"by a minimum": {source: follow + anyWord + "v_min_u32 v1, 48, v1\nglobal_atomic_add v1, v0, s[2:3]",
			touched: memory.Set{pointer, at(0x9000, 52)}, written: memory.Set{at(0x9000, 52)}},
		"not by a signed one": {source: follow + anyWord + "v_min_i32 v1, 48, v1\nglobal_store_byte v1, v0, s[2:3]",
			touched: memory.Set{pointer, at(0x9000, 1<<32)}, written: memory.Set{at(0x9000, 1<<32)}},
		"not in a loop": {source: follow + "v_mov_b32 v1, 0\nagain: global_store_byte v1, v0, s[2:3]\nv_add_nc_u32 v1, 1, v1\nv_cmp_lt_u32 vcc, v1, v0\ns_cbranch_vccnz again",
			touched: memory.Set{pointer, at(0x9000, 1<<32)}, written: memory.Set{at(0x9000, 1<<32)}},
		"not by a pointer that it overwrites": {source: "v_mov_b32 v1, 0\nglobal_store_dword v1, v0, s[0:1]\ns_dcache_inv\n" + follow + "global_store_dword v1, v0, s[2:3]",
			touched: all, written: all},
		"by a buffer's bytes": {source: anyWord + "buffer_load_dword v2, v1, s[4:7], 0 offen\nds_write_b32 v0, v2",
			buffer: [4]uint32{0x5000, 0, 100, raw | 20<<12}, touched: memory.Set{at(0x5000, 100)}},
		"by a buffer's records": {source: anyWord + "buffer_load_dword v2, v1, s[4:7], 0 idxen offset:8\nds_write_b32 v0, v2",
			buffer: [4]uint32{0x5000, 16 << 16, 10, structured | 20<<12}, touched: memory.Set{at(0x5000, 9*16+12)}},
	} {
		words, err := isa.Target{Wave64: true}.Assemble(c.source + "\ns_endpgm")
		if err != nil {
			t.Fatal(err)
		}
		bytes, _ := binary.Append(nil, binary.LittleEndian, words)
		var space memory.Space
		_, _ = space.Map(code, bytes)
		_, _ = space.Map(table, binary.LittleEndian.AppendUint64(nil, 0x9000))
		d := work.Dispatch{Program: work.Program{Entry: code}, Groups: [3]uint32{4, 1, 1}, UserData: [work.MaxUserData]uint32{table},
			State: work.State{GPU: profile.GFX1030, Wave: 64, Group: [3]uint32{64, 1, 1}, VGPRs: 8, UserSGPRs: 8, GroupIDs: [3]bool{true}, ThreadIDs: 1, LDSBytes: 512}}
		copy(d.UserData[4:], c.buffer[:])
		program, err := lift.Lift(&d.Program, &d.State, &space, lift.Pruned)
		if err != nil {
			t.Fatal(err)
		}
		if got := new(Finder).Find(program.Func, &d, &space); !slices.Equal(got.Touched, c.touched) || !slices.Equal(got.Written, c.written) {
			t.Errorf("%s: touches %v and writes %v, want %v and %v", name, got.Touched, got.Written, c.touched, c.written)
		}
	}
}
