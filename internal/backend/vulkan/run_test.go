package vulkan

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/pipelines"
	"github.com/wavelift/wavelift/internal/backend/vulkan/sched"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/spirv"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

func TestOrderAcrossFullBatches(t *testing.T) {
	for _, c := range []struct {
		name    string
		count   uint32
		uploads bool
	}{{"parameters", sched.ParameterRingBytes/(4*abi.ParamHeaderWords) + 10, false}, {"timestamps", sched.MaxTimestamps/2 + 10, true}} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, backend.Options{}) // the layer is slow over long batches
			r.mapWords(0, 2)
			var want uint32
			for i := range c.count {
				if c.uploads {
					r.write(4, i)
				}
				r.stamp(stamp{addend: i})
				want = 3*want + i
			}
			r.expect(0, want)
			if stats := r.Stats(); stats.Batches < 2 || stats.DeviceTime <= 0 {
				t.Errorf("%d batches took %v", stats.Batches, stats.DeviceTime)
			}
		})
	}
}

func TestSplitDispatches(t *testing.T) {
	for _, c := range []struct {
		name   string
		limits [3]uint32
		lds    bool
		groups [3]uint32
		pieces int
	}{
		{"whole", [3]uint32{99, 99, 99}, false, [3]uint32{7, 5, 3}, 1},
		{"group counts", [3]uint32{3, 2, 2}, false, [3]uint32{7, 5, 3}, 18},
		{"LDS in x", [3]uint32{9999, 99, 99}, true, [3]uint32{1500, 2, 1}, 4},
		{"LDS in z", [3]uint32{99, 99, 99}, true, [3]uint32{20, 20, 5}, 3},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := validatedRig(t)
			r.device.Properties.Limits.MaxComputeWorkGroupCount = c.limits
			first := [3]uint32{2, 1, 1}
			width, height, depth := first[0]+c.groups[0], first[1]+c.groups[1], first[2]+c.groups[2]
			r.mapWords(0, int(width*height*depth))
			r.stamp(stamp{anywhere: c.lds}) // the LDS buffer then has to grow
			r.must(r.Finish())
			r.stamp(stamp{first: first, groups: c.groups, addend: 1, anywhere: c.lds})
			piece, pieces := pieceSize(c.groups, c.limits, &spirv.Module{LDSBuffer: asWord(c.lds) * work.MaxLDSBytes, Invocations: 64, GroupWork: 1}), 1
			for at := new([3]uint32); advance(at, piece, c.groups); {
				pieces++
			}
			if pieces != c.pieces {
				t.Errorf("%d pieces, want %d", pieces, c.pieces)
			}
			for i := range width * height * depth {
				want := i
				if i%width >= first[0] && i/width%height >= first[1] && i/width/height >= first[2] {
					want = 3*i + 1
				}
				r.expect(memory.Address(4*i), want)
			}
		})
	}
}

func TestTheFirstStopIsReportedOnce(t *testing.T) {
	bothWays(t, func(r *rig) {
		r.mapWords(0, 1)
		for _, wait := range []func() error{r.Finish, r.readAll} {
			r.write(0, 0)
			r.stamp(stamp{addend: 1, packet: "FINE"})
			r.stamp(stamp{at: 0x4000, packet: "FIRST"})
			r.stamp(stamp{at: 0x8000, packet: "SECOND"})
			err := wait()
			if fault, ok := errors.AsType[*stop.Fault](err); !ok || fault.Address != 0x4000 || fault.Place.Packet != "FIRST" {
				r.Fatalf("got %#v, want the first fault", err)
			}
			r.must(r.Finish())
			r.stamp(stamp{addend: 1})
			r.expect(0, 4)
		}
	})
}

func TestALongLoopIsWholeOrRefused(t *testing.T) {
	bothWays(t, func(r *rig) {
		r.mapWords(0, 2)
		r.stamp(stamp{at: 4, addend: 1})
		r.stamp(stamp{at: 4, addend: 1, iterations: 100})
		err := r.try(context.Background(), stamp{at: 4, iterations: 100_000})
		want := uint32(39)
		if r.device.Host.CutsLoops {
			if _, ok := errors.AsType[*stop.Refusal](err); !ok || !strings.Contains(err.Error(), "65,535") || !strings.Contains(err.Error(), "program stamp") {
				r.Fatalf("got %v, want a refusal", err)
			}
			want = 13
		} else {
			r.must(err)
		}
		r.expect(4, want)
		r.stamp(stamp{at: 4})
		r.expect(4, 3*want)
	})
}

func TestCancelledContexts(t *testing.T) {
	r := newRig(t, backend.Options{})
	r.mapWords(0, 1)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := r.try(ended, stamp{addend: 1}); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	r.expect(0, 0)

	// Double the work until a wait outlasts one poll.
	r.device.Host.CutsLoops = false
	var want uint32
	for n, err := 1, error(nil); !errors.Is(err, context.Canceled); n *= 2 {
		r.must(err)
		if n > 1<<15 {
			t.Skip("the device finishes a whole batch within one poll")
		}
		for range n {
			r.stamp(stamp{addend: 1, iterations: 60_000})
			want = 3*want + 1
		}
		err = r.Read(ended, memory.All, backend.ForCaller)
	}
	r.stamp(stamp{addend: 2})
	r.expect(0, 3*want+2)
}

func TestALostDeviceStaysLost(t *testing.T) {
	r := validatedRig(t)
	r.mapWords(0, 1)
	r.stamp(stamp{})
	_ = r.sched.Fail(fmt.Errorf("vkQueueSubmit: %w", vk.ErrorDeviceLost))
	for _, err := range []error{r.Finish(), r.readAll(), r.try(t.Context(), stamp{})} {
		if !errors.Is(err, vk.ErrorDeviceLost) || !strings.Contains(err.Error(), r.Backend.Name()+" was lost") {
			t.Errorf("got %v", err)
		}
	}
}

func TestUseAfterClose(t *testing.T) {
	r := validatedRig(t)
	r.mapWords(0, 1)
	r.stamp(stamp{anywhere: true})
	r.Close()
	for _, err := range []error{r.Finish(), r.readAll(), r.try(t.Context(), stamp{})} {
		if !errors.Is(err, sched.ErrClosed) {
			t.Errorf("got %v", err)
		}
	}
}

func TestFinishReportsTheValidationLayer(t *testing.T) {
	r := validatedRig(t)
	empty, _ := device.Create(r.device, r.device.CreateBuffer, vk.BufferCreateInfo{Usage: device.Addressable}.Tagged())
	r.device.DestroyBuffer(r.device.Handle, empty, nil)
	if err := r.Finish(); err == nil || !strings.Contains(err.Error(), "VUID-VkBufferCreateInfo-size-00912") {
		t.Errorf("got %v", err)
	}
}

func TestDump(t *testing.T) {
	directory := filepath.Join(t.TempDir(), "new")
	t.Setenv("WAVELIFT_DUMP_SPIRV", directory)
	for _, module := range [][]uint32{{0x07230203}, {0x07230203, 1}} {
		if err := pipelines.Dump("../"+strings.Repeat("long", 100), module); err != nil {
			t.Fatal(err)
		}
	}
	files, _ := filepath.Glob(filepath.Join(directory, "___longlong*.spv"))
	if len(files) != 2 {
		t.Fatalf("the files are %q", files)
	}
	if code, _ := os.ReadFile(files[0]); !strings.HasPrefix(string(code), "\x03\x02\x23\x07") {
		t.Errorf("the file holds %x", code)
	}
}

// BenchmarkDispatch reports the host's cost of adding a dispatch to a batch,
// apart from the whole cost, which includes the device's.
func BenchmarkDispatch(b *testing.B) {
	const batch = 1000
	r := newRig(b, backend.Options{})
	r.mapWords(0, 1)
	var recording time.Duration
	for b.Loop() {
		start := time.Now()
		for range batch {
			if err := r.try(b.Context(), stamp{}); err != nil {
				b.Fatal(err)
			}
		}
		recording += time.Since(start)
		r.must(r.Finish())
	}
	b.ReportMetric(float64(recording)/float64(b.N*batch), "host-ns/dispatch")
	b.ReportMetric(float64(r.Stats().DeviceTime)/float64(b.N*batch), "device-ns/dispatch")
}

func BenchmarkCleanRead(b *testing.B) {
	r := newRig(b, backend.Options{})
	r.mapWords(0, 64)
	r.stamp(stamp{})
	for b.Loop() {
		r.must(r.Read(b.Context(), memory.Range{Start: 16, Size: 16}, backend.ForCaller))
	}
}
