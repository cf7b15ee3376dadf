package wavelift_test

import (
	"context"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/debug/observe"
	internal "github.com/wavelift/wavelift/internal/gpu"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

// sgemm readies the product of two random n x n matrices on the CPU. A launch
// computes a square corner of it, in workgroups that all do the same work.
func sgemm(t testing.TB, wave string, n uint32, host internal.Host) (launch func(ctx context.Context, groups uint32)) {
	gpu := (*wavelift.GPU)(must(internal.Open(internal.Options{Backend: wavelift.CPU}, host)))
	t.Cleanup(gpu.Close)
	kernel := must(must(gpu.Load(must(os.ReadFile("testdata/corpus/kernels/sgemm/" + wave + ".hsaco")))).Kernel("sgemm"))
	random := rand.New(rand.NewPCG(1, 2))
	matrix := func() wavelift.Address {
		values := make([]float32, n*n)
		for i := range values {
			values[i] = 2*random.Float32() - 1
		}
		return must(gpu.MapAnywhere(must(binary.Append(nil, binary.LittleEndian, values))))
	}
	c, a, b := matrix(), matrix(), matrix()
	return func(ctx context.Context, groups uint32) {
		check(gpu.Launch(ctx, kernel, wavelift.Grid{Size: [3]uint32{16 * groups, 16 * groups}, Group: [3]uint32{16, 16}}, c, a, b, n, n))
	}
}

// vectorCounter counts the lanes of the vector instructions that dispatches run.
// Scalar ones and waits, which a wave runs once, are left out.
type vectorCounter struct {
	backend.Backend
	space *memory.Space
	lanes uint64
}

func (c *vectorCounter) Record(ctx context.Context, command work.Command) error {
	d := command.(*work.Dispatch)
	probed := *d
	probed.State.Probes = work.ProbeAll
	return c.Backend.Record(observe.With(ctx, &observe.Hooks{Probe: func(p *observe.Probe) {
		if p.Kind == observe.Done && c.isVector(d.Program.Entry+memory.Address(p.At)) {
			c.lanes += uint64(d.State.Wave)
		}
	}}), &probed)
}

func (c *vectorCounter) isVector(at memory.Address) bool {
	var code [20]byte
	check(c.space.Read(at, code[:]))
	return !strings.HasPrefix(must(isa.Target{}.Decode(code[:])).Opcode.String(), "s_")
}

func BenchmarkCPUSgemm(b *testing.B) {
	const n, groups = 256, 256 / 32
	for _, wave := range []string{"w32", "w64"} {
		b.Run(wave, func(b *testing.B) {
			var counter vectorCounter
			launch := sgemm(b, wave, n, internal.Host{Wrap: func(inner backend.Backend, space *memory.Space) backend.Backend {
				counter.Backend, counter.space = inner, space
				return &counter
			}})
			launch(b.Context(), 1)

			launch = sgemm(b, wave, n, internal.Host{})
			launch(b.Context(), groups)
			b.ReportAllocs()
			for b.Loop() {
				launch(b.Context(), groups)
			}
			b.ReportMetric(float64(counter.lanes*groups*groups)*float64(b.N)/b.Elapsed().Seconds()/1e9, "G-lane-instructions/s")
		})
	}
}

func TestCPUAllocatesNothingForAWorkgroup(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // each worker allocates once
	launch := sgemm(t, "w32", 128, internal.Host{})
	allocations := func(groups uint32) float64 { return testing.AllocsPerRun(2, func() { launch(t.Context(), groups) }) }
	if few, many := allocations(1), allocations(4); many >= few+15 {
		t.Errorf("one workgroup makes %v allocations, and 16 make %v", few, many)
	}
}
