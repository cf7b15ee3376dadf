//go:build linux

package main

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/job"
)

// frameSize is what the frame "objects" is made of. Each draw has its own push constants
// and the next material's descriptor set, and samples two textures.
type frameSize struct{ draws, materials, spareMiB int }

// replayedFrame is a GPU that has run a recording up to its first frame.
type replayedFrame struct {
	*wavelift.GPU
	frame job.Submission
	times []time.Duration
}

func replayFrame(b *testing.B, frames []string, size frameSize) *replayedFrame {
	must := func(err error) {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
	}
	gpu, err := wavelift.Open(wavelift.Options{Backend: wavelift.Vulkan, Filter: wavelift.FilterHost})
	if err != nil {
		testenv.Missing(b, err.Error())
	}
	b.Cleanup(gpu.Close)
	recording := b.TempDir()
	stdoutOf(b, "wavelift", slices.Concat([]string{"exec", "--record", recording, "--submissions", "1-2", "--"}, frames,
		strings.Fields(fmt.Sprint("objects 1 ", size.draws, size.materials)))...)
	recorded, err := job.Load(recording)
	must(err)
	r := &replayedFrame{GPU: gpu}
	must(recorded.Submissions(gpu, func(s job.Submission) error {
		r.frame = s
		return gpu.Submit(b.Context(), s.Queue, s.Address, s.Dwords)
	}))
	for range size.spareMiB {
		_, err := gpu.Alloc(1 << 20)
		must(err)
	}
	r.run(b)
	r.run(b)
	r.times = nil
	return r
}

func threadTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) // Linux always has this clock
	return time.Duration(now.Nano())
}

// run takes the processor time of the submitting thread, from PM4 to the queue's
// submission. That leaves out the device, and whatever else the machine is doing.
func (r *replayedFrame) run(b *testing.B) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	start := threadTime()
	err := r.Submit(b.Context(), r.frame.Queue, r.frame.Address, r.frame.Dwords)
	if err == nil {
		err = r.Finish()
	}
	if err != nil {
		b.Fatal(err)
	}
	r.times = append(r.times, threadTime()-start)
}

func (r *replayedFrame) median() float64 {
	return float64(slices.Sorted(slices.Values(r.times))[len(r.times)/2])
}

// BenchmarkFrameDraw reports what an indexed draw with NGG culling costs the submitting thread.
func BenchmarkFrameDraw(b *testing.B) {
	const draws = 2000
	r := replayFrame(b, buildFrames(b), frameSize{draws: draws, materials: 20})
	for b.Loop() {
		r.run(b)
	}
	b.ReportMetric(r.median()/draws, "ns/draw")
}

// BenchmarkFrameScaling reports how many times as long the submitting thread takes with ten times of one thing.
func BenchmarkFrameScaling(b *testing.B) {
	frames, base := buildFrames(b), frameSize{draws: 400, materials: 20, spareMiB: 64}
	for _, c := range []struct {
		name    string
		tenfold frameSize
	}{
		{"draws", frameSize{10 * base.draws, base.materials, base.spareMiB}},
		{"textures", frameSize{base.draws, 10 * base.materials, base.spareMiB}},
		{"mapped", frameSize{base.draws, base.materials, 10 * base.spareMiB}},
	} {
		b.Run(c.name, func(b *testing.B) {
			once, tenfold := replayFrame(b, frames, base), replayFrame(b, frames, c.tenfold)
			for b.Loop() {
				once.run(b)
				tenfold.run(b)
			}
			b.ReportMetric(once.median(), "ns/frame")
			b.ReportMetric(tenfold.median()/once.median(), "10x/1x")
		})
	}
}
