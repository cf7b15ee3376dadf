package wavelift_test

import (
	"encoding/binary"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/sys/unix"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/isa"
	"github.com/wavelift/wavelift/job"
	"github.com/wavelift/wavelift/pm4"
)

// threadTime leaves out the device's work, which lavapipe does on other threads.
func threadTime() time.Duration {
	var now unix.Timespec
	check(unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now))
	return time.Duration(now.Nano())
}

// addToRow adds s3 to the row at s2 of a buffer whose descriptor s[0:1] points to.
const addToRow = `
	s_load_dwordx4 s[8:11], s[0:1], 0
	v_lshl_add_u32 v0, v0, 2, s2
	s_waitcnt lgkmcnt(0)
	buffer_load_dword v1, v0, s[8:11], 0 offen
	s_waitcnt vmcnt(0)
	v_add_nc_u32 v1, s3, v1
	buffer_store_dword v1, v0, s[8:11], 0 offen
	s_endpgm`

// BenchmarkSmallDispatches measures all of the host's work, from PM4 to Vulkan's
// commands, for dispatches that each have user data and a barrier of their own.
func BenchmarkSmallDispatches(b *testing.B) {
	const dispatches, rows, rowBytes = 10_000, 100, 256
	gpu, err := wavelift.Open(wavelift.Options{Backend: wavelift.Vulkan})
	if err != nil {
		testenv.Missing(b, err.Error())
	}
	defer gpu.Close()
	place := func(words []uint32) wavelift.Address {
		return must(gpu.MapAnywhere(must(binary.Append(nil, binary.LittleEndian, words))))
	}
	program, data := must(gpu.MapAnywhere(must(isa.Target{}.Assemble(addToRow)))), must(gpu.Alloc(rows*rowBytes))
	descriptor := place([]uint32{uint32(data), uint32(data >> 32), rows * rowBytes, 0x31016fac})

	var stream []uint32
	add := func(p pm4.Packet, err error) { stream = append(stream, must(p, err)...) }
	add(pm4.Set("COMPUTE_PGM_LO", uint32(program>>8), uint32(program>>40)))
	add(pm4.Set("COMPUTE_PGM_RSRC1", 0xf0000, 4<<1))
	add(pm4.Set("COMPUTE_NUM_THREAD_X", 64, 1, 1))
	for i := range uint32(dispatches) {
		add(pm4.Set("COMPUTE_USER_DATA_0", uint32(descriptor), uint32(descriptor>>32), i%rows*rowBytes, i))
		add(pm4.New(pm4.DispatchDirect, 0, 1, 1, 1, 0x45))
		add(pm4.New(pm4.EventWrite, 0, 0x407)) // CS_PARTIAL_FLUSH
		add(pm4.New(pm4.AcquireMem, 0, 0, 0xffffffff, 0xffffff, 0, 0, 10, 0x3b1))
	}
	commands := place(stream)
	submit := func() {
		check(gpu.Submit(b.Context(), wavelift.Compute, commands, uint32(len(stream))))
		check(gpu.Finish())
	}

	submit()
	var first [4]byte
	check(gpu.Read(data, first[:]))
	if got, want := binary.LittleEndian.Uint32(first[:]), uint32((dispatches-rows)*dispatches/rows/2); got != want {
		b.Fatalf("the first row holds %d, not %d", got, want)
	}

	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	b.ReportAllocs()
	start := threadTime()
	for b.Loop() {
		submit()
	}
	b.ReportMetric(float64(threadTime()-start)/float64(b.N*dispatches), "host-ns/dispatch")
	b.ReportMetric(float64(gpu.Stats().Translations), "translations")
}

// BenchmarkSmallDraws is the same for the 10,000 draws of a recorded job, which
// each have a push constant of their own.
func BenchmarkSmallDraws(b *testing.B) {
	j := must(job.Load(filepath.Join(testenv.Corpus(b, "bench"), "bench-small-draws")))
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var best time.Duration = math.MaxInt64
	for b.Loop() {
		var times []time.Duration
		report, err := j.Run(observe.With(b.Context(), &observe.Hooks{Step: func(_ int, run func() error) error {
			defer func(start time.Duration) { times = append(times, threadTime()-start) }(threadTime())
			return run()
		}}), wavelift.Options{Backend: wavelift.Vulkan})
		if err != nil {
			testenv.Missing(b, err.Error())
		} else if report.Status != job.OK {
			b.Fatal(report.Stop, report.Mismatches)
		}
		for i, step := range report.Steps {
			if step.Label == "timed" {
				best = min(best, times[i])
			}
		}
	}
	b.ReportMetric(float64(best)/10_000, "host-ns/draw")
}

// BenchmarkPeakMemory runs the timed job that has the most guest memory, in a
// process of its own.
func BenchmarkPeakMemory(b *testing.B) {
	command, path := filepath.Join(b.TempDir(), "wavelift"), filepath.Join(testenv.Corpus(b, "bench"), "bench-saxpy", "job.toml")
	if out, err := exec.Command("go", "build", "-o", command, "./cmd/wavelift").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	var file struct{ Memory []struct{ Size uint64 } }
	check(toml.Unmarshal(must(os.ReadFile(path)), &file))
	var guest float64
	for _, region := range file.Memory {
		guest += float64(region.Size)
	}
	for _, backend := range []string{"cpu", "vulkan"} {
		b.Run(backend, func(b *testing.B) {
			var peak float64
			for b.Loop() {
				run := exec.Command(command, "run", "--backend", backend, path)
				if out, err := run.CombinedOutput(); err != nil {
					b.Fatalf("%v: %s", err, out)
				}
				peak = max(peak, 1024*float64(run.ProcessState.SysUsage().(*syscall.Rusage).Maxrss))
			}
			b.ReportMetric(guest/1e6, "guest-MB")
			b.ReportMetric(peak/1e6, "peak-MB")
		})
	}
}
