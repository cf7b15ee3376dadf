package wavelift_test

import (
	"encoding/binary"
	"errors"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/test/testenv"
)

func open(t *testing.T, backend wavelift.Backend) (*wavelift.GPU, *wavelift.Kernel) {
	gpu := must(wavelift.Open(wavelift.Options{Backend: backend}))
	t.Cleanup(gpu.Close)
	return gpu, must(must(gpu.Load(must(os.ReadFile(saxpy)))).Kernel("saxpy"))
}

var one = wavelift.Grid{Size: [3]uint32{1}, Group: [3]uint32{1}}

func TestMisuse(t *testing.T) {
	gpu, kernel := open(t, wavelift.CPU)
	_, foreign := open(t, wavelift.CPU)
	ctx, p := t.Context(), must(gpu.Alloc(4))
	second := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		`unknown GPU "gcn"`:           second(wavelift.Open(wavelift.Options{GPU: "gcn"})),
		`unknown back end "metal"`:    second(wavelift.Open(wavelift.Options{Backend: "metal"})),
		`unknown float mode "fast"`:   second(wavelift.Open(wavelift.Options{Float: "fast"})),
		`unknown filter "best"`:       second(wavelift.Open(wavelift.Options{Filter: "best"})),
		"uses none":                   second(wavelift.Open(wavelift.Options{Backend: wavelift.CPU, Device: "0"})),
		"not available":               second(wavelift.Open(wavelift.Options{Device: "no such device"})),
		"is empty":                    second(gpu.Alloc(0)),
		"cannot allocate":             second(gpu.Alloc(math.MaxUint64)),
		"not a code object":           second(gpu.Load(nil)),
		"overlaps":                    gpu.Map(p+3, []byte{1}),
		(p + 4).String() + " is not":  gpu.Write(p, make([]byte, 5)),
		"0x10 is not mapped":          gpu.Read(0x10, make([]byte, 1)),
		"no region starts":            gpu.Unmap(p + 1),
		`unknown queue "video"`:       gpu.Submit(ctx, "video", p, 1),
		"not loaded on this GPU":      gpu.Launch(ctx, foreign, one),
		"argument 5 has the type int": gpu.Launch(ctx, kernel, one, p, p, p, float32(1), 1),
		"(float) takes 4 bytes":       gpu.Launch(ctx, kernel, one, p, p, p, 1.0, uint32(1)),
		"grid [0 1 1] is empty":       gpu.Launch(ctx, kernel, wavelift.Grid{}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestClosed(t *testing.T) {
	gpu, kernel := open(t, wavelift.CPU)
	p := must(gpu.Alloc(4))
	gpu.Close()
	for i, err := range []error{
		gpu.Map(0, []byte{1}), gpu.Unmap(p), gpu.Read(p, nil), gpu.Write(p, nil), gpu.Finish(),
		gpu.Submit(t.Context(), wavelift.Compute, p, 1), gpu.Launch(t.Context(), kernel, one, p, p, p, float32(1), uint32(1)),
	} {
		if !errors.Is(err, wavelift.ErrClosed) {
			t.Errorf("call %d gave %v", i, err)
		}
	}
}

func TestPlacedMemoryIsAlignedAndApart(t *testing.T) {
	gpu, _ := open(t, wavelift.CPU)
	// Far more regions than fit with wide gaps, around one that is in their way.
	check(gpu.Map(must(gpu.Alloc(1))+32<<30-8, make([]byte, 16)))
	var placed []wavelift.Address
	for range 4000 {
		placed = append(placed, must(gpu.Alloc(16)))
	}
	for _, at := range placed {
		if at%(64<<10) != 0 || gpu.Read(at-1, []byte{0}) == nil || gpu.Read(at+16, []byte{0}) == nil {
			t.Fatalf("the region at %v is misaligned or touches another", at)
		}
	}
}

func TestAnObjectIsLoadedOnce(t *testing.T) {
	gpu, _ := open(t, wavelift.CPU)
	first := must(gpu.Load(must(os.ReadFile(saxpy))))
	if again := must(gpu.Load(must(os.ReadFile(saxpy)))); again != first {
		t.Error("the same bytes gave two objects")
	}
}

// Each launch has other arguments, and together they go round the ring several times.
func TestManyLaunchesKeepTheirArguments(t *testing.T) {
	for _, backend := range []wavelift.Backend{wavelift.CPU, wavelift.Auto} {
		gpu, kernel := open(t, backend)
		x, sum := must(gpu.MapAnywhere([]byte{0, 0, 0x80, 0x3f})), must(gpu.Alloc(4))
		for a := range 500 {
			check(gpu.Launch(t.Context(), kernel, one, sum, x, sum, float32(a), uint32(1)))
		}
		raw := make([]byte, 4)
		check(gpu.Read(sum, raw))
		if got := math.Float32frombits(binary.LittleEndian.Uint32(raw)); got != 499*500/2 {
			t.Errorf("%s: the sum is %v", backend, got)
		}
		if stats := gpu.Stats(); stats.Translations != 1 {
			t.Errorf("%s: %+v", backend, stats)
		}
	}
}

func TestAHeapOf12GiB(t *testing.T) {
	size := uint64(12 << 30)
	if size > math.MaxInt {
		t.Skip("the host's addresses are too narrow")
	}
	testenv.OnEachBackend(t, func(t *testing.T, backend wavelift.Backend) {
		gpu, kernel := open(t, backend)
		heap := must(gpu.Alloc(size))
		last := heap + wavelift.Address(size) - 4
		check(gpu.Write(heap, binary.LittleEndian.AppendUint32(nil, math.Float32bits(3))))
		raw := make([]byte, 4)
		if err := errors.Join(gpu.Launch(t.Context(), kernel, one, last, heap, last, float32(2), uint32(1)), gpu.Read(last, raw)); err != nil {
			t.Fatal(err)
		}
		if got := math.Float32frombits(binary.LittleEndian.Uint32(raw)); got != 6 {
			t.Errorf("the heap's last word is %v, want 6", got)
		}
		if counters := gpu.Stats().Counters; counters.Uploaded+counters.ReadBack > 16<<20 {
			t.Errorf("%+v", counters)
		}
		check(gpu.Unmap(heap))
	})
}
