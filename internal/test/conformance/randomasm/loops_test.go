package randomasm

import (
	"encoding/binary"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/test/conformance/rig"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/internal/work"
)

// A random program's loops are too short to outlast a refill of the budget.
func TestLoopsBeyondOneUnitOfTheBudget(t *testing.T) {
	const lanes, factor, floor = 32, 0.995, 0x1p-140
	// Each lane counts the products that take its number below the floor, which is a denormal.
	program := &rig.Program{State: work.State{Mode: 0x3f0}, UserData: append(rig.Pointer(output), math.Float32bits(factor), math.Float32bits(floor)),
		Source: strings.ReplaceAll(`v_lshlrev_b32 v1, 2, v0 | global_load_dword v2, v1, s[0:1] | v_mov_b32 v3, 0
			again: v_mul_f32 v2, s2, v2 | v_add_nc_u32 v3, 1, v3 | v_cmpx_lt_f32 s3, v2 | s_cbranch_execnz again
			s_mov_b32 exec_lo, -1 | global_store_dword v1, v3, s[0:1] | s_endpgm`, "|", "\n")}
	var numbers, counts []byte
	for lane := range lanes {
		x, count := float32(math.Ldexp(1.5, 8*lane-130)), uint32(0)
		numbers = binary.LittleEndian.AppendUint32(numbers, math.Float32bits(x))
		for ; count == 0 || x > floor; count++ {
			x *= factor
		}
		counts = binary.LittleEndian.AppendUint32(counts, count)
	}
	testenv.OnEachDriver(t, func(t *testing.T) {
		device := rig.OpenWithBudget(t, "vulkan", 1<<20)
		if got, err := device.Run(program, rig.Memory{output: numbers}); err != nil || string(got[output]) != string(counts) {
			t.Errorf("got %x and %v, want %x", got[output], err, counts)
		}
		// An infinity never falls. A host that cuts loops short finds that before the budget is spent.
		endless := binary.LittleEndian.AppendUint32(numbers[4:], 0x7f80_0000)
		if _, err := device.Run(program, rig.Memory{output: endless}); !errors.As(err, new(*stop.Hang)) && !errors.As(err, new(*stop.Refusal)) {
			t.Errorf("an endless loop ends with %v", err)
		}
	})
}
