package wavelift_test

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/isa"
	"github.com/wavelift/wavelift/pm4"
)

// rig is a GPU that runs packets and assembly.
type rig struct {
	*testing.T
	*wavelift.GPU
	backend wavelift.Backend
}

// onEveryBackend runs a test on the CPU, and on each driver with and without the fallback.
func onEveryBackend(t *testing.T, test func(r rig)) {
	testenv.OnEachBackend(t, func(t *testing.T, backend wavelift.Backend) {
		run := func(backend wavelift.Backend) {
			gpu, err := wavelift.Open(wavelift.Options{Backend: backend})
			if err != nil {
				testenv.Missing(t, err.Error())
			}
			defer gpu.Close()
			t.Run(string(backend), func(t *testing.T) { test(rig{t, gpu, backend}) })
		}
		run(backend)
		if backend == wavelift.Vulkan {
			run(wavelift.Auto)
		}
	})
}

func (r rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func bytesOf(words ...uint32) []byte { return must(binary.Append(nil, binary.LittleEndian, words)) }

// dispatch runs one wave of some lanes, with pointers from s[0:1] on.
func (r rig) dispatch(program string, lanes uint32, pointers ...wavelift.Address) pm4.Packet {
	code := must(r.MapAnywhere(append(must(isa.Target{}.Assemble(program+"\ns_endpgm")), make([]byte, 256)...)))
	var userData []uint32
	for _, p := range pointers {
		userData = append(userData, uint32(p), uint32(p>>32))
	}
	const wave32 = 1 << 15
	return slices.Concat(
		must(pm4.Set("COMPUTE_PGM_LO", uint32(code>>8), uint32(code>>40))),
		must(pm4.Set("COMPUTE_PGM_RSRC1", 0xc0001, uint32(len(userData))<<1)),
		must(pm4.Set("COMPUTE_NUM_THREAD_X", lanes, 1, 1)),
		must(pm4.Set("COMPUTE_USER_DATA_0", userData...)),
		must(pm4.New(pm4.DispatchDirect, pm4.Compute, 1, 1, 1, wave32|1)))
}

func writeData(at wavelift.Address, words ...uint32) pm4.Packet {
	return must(pm4.New(pm4.WriteData, 0, append([]uint32{5 << 8, uint32(at), uint32(at >> 32)}, words...)...))
}

func (r rig) submit(packets ...pm4.Packet) error {
	words := slices.Concat(packets...)
	return r.Submit(r.Context(), wavelift.Compute, must(r.MapAnywhere(bytesOf(words...))), uint32(len(words)))
}

func (r rig) expect(at wavelift.Address, want ...uint32) {
	r.Helper()
	got := make([]byte, 4*len(want))
	r.must(r.Read(at, got))
	if !slices.Equal(got, bytesOf(want...)) {
		r.Errorf("%v holds %x, want %x", at, got, bytesOf(want...))
	}
}
