package opcodes

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/test/conformance/rig"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

var le = binary.LittleEndian

// row is the state around one execution of an instruction. A vector instruction
// has a row for each lane, and a scalar one for each wave.
type row struct {
	Src  [3]uint64 // v[4:9] or s[20:25]; a scalar instruction also has Src[2] in EXEC
	Flag uint64    // the lane's bit of VCC, or SCC
	Dst  [2]uint64 // v[12:15] or s[28:31]
	Cell [16]byte  // memory, at cellOffset from the row's offset in v1 or s19
}

const (
	rowBytes, cellOffset = 64, 48
	groupSize            = 128

	rowsAt memory.Address = 0x7_0000_0000
)

// setting is what trials must have in common to share a program.
type setting struct {
	gpu    *profile.Profile
	mode   work.Mode
	wave   uint32
	rows   int
	scalar bool
}

// A trial runs an instruction on many rows.
type trial struct {
	setting
	before, line, after string
	fill                func(i int, random *rand.Rand) row
	// judge returns what a row should have become, and whether got will do.
	judge func(before, got row) (want row, ok bool)
}

var chipOf = func() map[string]*profile.Profile {
	chips := map[string]*profile.Profile{}
	for _, gpu := range []*profile.Profile{profile.GFX1013, profile.GFX1030} {
		for _, op := range gpu.Chip.Opcodes() {
			chips[op.String()] = gpu
		}
	}
	return chips
}()

func (s setting) assembles(line string) bool {
	_, err := isa.Target{Chip: s.gpu.Chip, Wave64: s.wave == 64}.Assemble(s.masks().Replace(line))
	return err == nil
}

func (s setting) masks() *strings.Replacer {
	if s.wave == 64 {
		return strings.NewReplacer("VCC", "vcc", "EXEC", "exec", "WAVE", "64")
	}
	return strings.NewReplacer("VCC", "vcc_lo", "EXEC", "exec_lo", "WAVE", "32")
}

const vectorFrame = `v_lshl_add_u32 v1, s8, 7, v0
	v_lshl_add_u32 v1, v1, 6, %d
	global_load_dwordx4 v[4:7], v1, s[0:1]
	global_load_dwordx4 v[8:11], v1, s[0:1] offset:16
	global_load_dwordx4 v[12:15], v1, s[0:1] offset:32
	v_cmp_ne_u32 VCC, 0, v10
	%s
	v_cndmask_b32 v10, 0, 1, VCC
	global_store_dword v1, v10, s[0:1] offset:24
	global_store_dwordx4 v1, v[12:15], s[0:1] offset:32
`

const scalarFrame = `s_lshl_b32 s19, s8, 6
	s_add_u32 s19, s19, %d
	s_load_dwordx8 s[20:27], s[0:1], s19
	s_load_dwordx4 s[28:31], s[0:1], s19 offset:32
	s_mov_b64 exec, s[24:25]
	s_cmp_lg_u32 s26, 0
	%s
	s_mov_b64 s[24:25], exec
	s_cselect_b32 s26, 1, 0
	s_mov_b64 exec, 1
	v_mov_b32 v1, s19
	v_mov_b32 v8, s24
	v_mov_b32 v9, s25
	v_mov_b32 v10, s26
	v_mov_b32 v12, s28
	v_mov_b32 v13, s29
	v_mov_b32 v14, s30
	v_mov_b32 v15, s31
	global_store_dwordx3 v1, v[8:10], s[0:1] offset:16
	global_store_dwordx4 v1, v[12:15], s[0:1] offset:32
`

// runTrials puts several trials in each program, since a driver's time goes by the module.
func runTrials(t *testing.T, backend string, trials []trial) {
	const perProgram = 16
	m, groups := rig.Open(t, backend), map[setting][]trial{}
	for _, tr := range trials {
		groups[tr.setting] = append(groups[tr.setting], tr)
	}
	for s, group := range groups {
		for batch := range slices.Chunk(group, perProgram) {
			runBatch(t, m, s, batch)
		}
	}
}

func runBatch(t *testing.T, m *rig.Machine, s setting, batch []trial) {
	p := &rig.Program{Groups: uint32(s.rows / groupSize), State: work.State{GPU: s.gpu, Mode: s.mode, Wave: s.wave, Group: [3]uint32{groupSize}}}
	frame, random := vectorFrame, rand.New(rand.NewPCG(*seed, 0))
	if s.scalar {
		frame, p.Groups, p.State.Group[0] = scalarFrame, uint32(s.rows), s.wave
	}
	var before []row
	for _, tr := range batch {
		p.Source += s.masks().Replace(fmt.Sprintf(frame, len(before)*rowBytes, tr.before+"\n"+tr.line+"\n"+tr.after))
		for i := range s.rows {
			before = append(before, tr.fill(i, random))
		}
	}
	p.Source += "s_endpgm"
	if strings.Contains(p.Source, "ds_") {
		p.State.LDSBytes = 12 << 10
	}
	if strings.Contains(p.Source, "scratch_") {
		p.State.ScratchBytes = 32
	}
	bytes, _ := binary.Append(nil, le, before)
	p.UserData = slices.Concat(rig.Pointer(rowsAt), []uint32{0, 0}, rig.Bytes(rowsAt, uint32(len(bytes))).Words())
	result, err := m.Run(p, rig.Memory{rowsAt: bytes})
	if err != nil {
		t.Errorf("%s and %d more: %v", batch[0].line, len(batch)-1, err)
		return
	}
	after := make([]row, len(before))
	if _, err := binary.Decode(result[rowsAt], le, after); err != nil {
		t.Fatal(err)
	}
	for n, tr := range batch {
		var first string
		var wrong int
		for i := n * s.rows; i < (n+1)*s.rows; i++ {
			if want, ok := tr.judge(before[i], after[i]); !ok {
				first = cmp.Or(first, fmt.Sprintf("from %x\n got %x\nwant %x", before[i], after[i], want))
				wrong++
			}
		}
		if wrong > 0 {
			t.Errorf("%s (mode %#x, wave%d): %d of %d rows are wrong\n%s", tr.line, s.mode, s.wave, wrong, s.rows, first)
		}
	}
}
