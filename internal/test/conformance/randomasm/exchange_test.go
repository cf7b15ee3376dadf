package randomasm

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/test/conformance/rig"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/internal/work"
)

// Few random programs are long enough to exchange through LDS.
func TestExchangesAfterALongDivergentProgram(t *testing.T) {
	const lanes, steps = 128, 150
	source := "v_lshlrev_b32 v1, 2, v0 | v_mov_b32 v2, v0 | v_cmpx_lt_u32 4, v0 | s_cbranch_execz out |" +
		strings.Repeat("v_mad_u32_u24 v2, v2, 5, v0 |", steps) + `out: s_mov_b64 exec, -1
		v_cmp_gt_i32 vcc, 0x3000000, v2 | s_bcnt1_i32_b64 s4, vcc | s_mov_b64 exec, vcc | v_readfirstlane_b32 s5, v2 | s_mov_b64 exec, -1
		v_add_nc_u32 v2, v2, v2 row_xmask:1 | v_add_nc_u32 v2, v2, v2 row_xmask:8 | v_readlane_b32 s6, v2, 3 | v_readlane_b32 s7, v2, 63
		v_add3_u32 v2, v2, s4, s5 | v_add3_u32 v2, v2, s6, s7 | global_store_dword v1, v2, s[0:1] | s_endpgm`
	program := &rig.Program{Source: strings.ReplaceAll(source, "|", "\n"), State: work.State{Wave: 64, Group: [3]uint32{lanes}}, UserData: rig.Pointer(output)}

	var want []byte
	for wave := uint32(0); wave < lanes; wave += 64 {
		var x [64]uint32
		var count, first uint32
		for lane := len(x) - 1; lane >= 0; lane-- {
			item := wave + uint32(lane)
			x[lane] = item
			for i := 0; i < steps && item > 4; i++ {
				x[lane] = x[lane]&0xff_ffff*5 + item
			}
			if x[lane] < 0x300_0000 {
				count, first = count+1, x[lane]
			}
		}
		sum := func(lane int) uint32 { return x[lane] + x[lane^1] + x[lane^8] + x[lane^9] }
		for lane := range x {
			want = binary.LittleEndian.AppendUint32(want, sum(lane)+count+first+sum(3)+sum(63))
		}
	}
	testenv.OnEachDriver(t, func(t *testing.T) {
		device := rig.Open(t, "vulkan")
		if got, err := device.Run(program, rig.Memory{output: make([]byte, len(want))}); err != nil || string(got[output]) != string(want) {
			t.Errorf("got %x and %v, want %x", got[output], err, want)
		}
	})
}
