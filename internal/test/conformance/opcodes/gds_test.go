package opcodes

import (
	"encoding/binary"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/isa"
)

// TestPacketsAndProgramsShareTheGDS has a packet set a counter, a dispatch add
// to it, an ordered dispatch add more, and a packet fetch it.
func TestPacketsAndProgramsShareTheGDS(t *testing.T) {
	const commandsAt, codeAt, resultAt = 0x10000, 0x20000, 0x30000
	code, err := isa.Target{Wave64: true}.Assemble(`
		s_mov_b32 m0, 0x00100004
		ds_append v1 gds
		s_endpgm
		.p2align 8
		s_mov_b32 m0, 0
		v_mov_b32 v1, 7
		ds_ordered_count v2, v1 offset:0x310 gds
		s_endpgm`)
	if err != nil {
		t.Fatal(err)
	}
	words := []uint32{
		0xc0033700, 3 << 8, 0x10, 0, 1000, // WRITE_DATA
		0xc0037600, 0x207, 64, 1, 1, // the group's size
		0xc0017600, 0x20c, codeAt >> 8, 0xc0031500, 3, 1, 1, 1, // three groups
		0xc0017600, 0x20c, codeAt>>8 + 1, 0xc0031500, 2, 1, 1, 1 | 1<<3, // two, with ORDERED_APPEND_ENBL
		0xc0044000, 3 | 5<<8, 0x10, 0, resultAt, 0, // COPY_DATA
	}
	commands, _ := binary.Append(nil, le, words)
	testenv.OnEachBackend(t, func(t *testing.T, backend wavelift.Backend) {
		must := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		wanted := backend
		if backend == wavelift.Vulkan {
			backend = wavelift.Auto // which moves the ordered dispatch to the CPU
		}
		gpu, err := wavelift.Open(wavelift.Options{Backend: backend})
		must(err)
		defer gpu.Close()
		if gpu.Backend() != wanted {
			testenv.Missing(t, "there is no Vulkan device")
		}
		result := make([]byte, 4)
		for at, data := range map[wavelift.Address][]byte{commandsAt: commands, codeAt: code, resultAt: result} {
			must(gpu.Map(at, data))
		}
		must(gpu.Submit(t.Context(), wavelift.Compute, commandsAt, uint32(len(words))))
		must(gpu.Read(resultAt, result))
		if got, want := le.Uint32(result), uint32(1000+3*64+2*7); got != want {
			t.Errorf("the counter is %d, want %d", got, want)
		}
	})
}
