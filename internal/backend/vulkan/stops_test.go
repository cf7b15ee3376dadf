package vulkan

import (
	"flag"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/internal/work"
)

var (
	stopsFirst = flag.Uint64("stops-first", 0, "the first seed of TestWorkBehindAStop")
	stopsSeeds = flag.Uint64("stops-seeds", 4, "how many seeds it runs")
)

// TestWorkBehindAStop has random work stop now and then. The CPU back end gets none of
// the work from there until the device reports the stop, and memory must then agree.
func TestWorkBehindAStop(t *testing.T) {
	const steps = 80
	testenv.OnEachDriver(t, func(t *testing.T) {
		w := newWorkload(t, backend.Options{HostFilter: true, Budget: 1 << 16})
		w.stops, w.tables, w.client = true, false, nil
		predicates := w.device.device.Caps.Predicates
		for seed := *stopsFirst; seed < *stopsFirst+*stopsSeeds; seed++ {
			t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
				w.stopped = nil
				w.start(t, seed)
				w.device.device.Caps.Predicates = predicates && seed%4 != 3
				w.device.sched.SerialDraws = seed/2%2 == 0
				for range steps {
					w.untilReported(func() {
						w.mayStop(nil)
						w.step(allSteps)
					})
				}
				w.untilReported(w.finish)
				if w.stopped != nil {
					w.fail("%s was not reported", w.stopped.packet)
				}
				w.read(memory.All)
			})
		}
		t.Logf("%+v", w.device.Stats().Counters)
	})
}

// stopping is a launch that stops, and writes nothing.
type stopping struct{ packet, kind string }

// unwind abandons a step if an error is the stop that is due.
func (w *workload) unwind(err error) {
	if s := w.stopped; s != nil && strings.HasPrefix(err.Error(), s.kind) && strings.Contains(err.Error(), "packet "+s.packet+" ") {
		panic(s)
	}
}

func (w *workload) untilReported(step func()) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *stopping:
			w.note("%s is reported", cause.packet)
			w.stopped = nil
			if w.oneIn(2) {
				w.read(memory.All)
			}
		default:
			panic(cause)
		}
	}()
	step()
}

const (
	strayStore = "v_mov_b32 v8, 0\ns_mov_b64 s[20:21], 64\nglobal_store_dword v8, v8, s[20:21]\n"
	endless    = "again: s_branch again"
	decisionAt = blocksAt + 0x3_0000
)

// mayStop sometimes records work that stops: in the midst of a run, a draw like its others.
func (w *workload) mayStop(run *work.Draw) {
	if !w.stops || run == nil && !w.oneIn(8) || w.oneIn(3) {
		return
	}
	s := &stopping{fmt.Sprint("STOP", len(w.history)), "fault"}
	d := &work.Dispatch{Program: w.program(strayStore), State: workloadState, Groups: [3]uint32{1, 1, 1}, Origin: stop.Place{Packet: s.packet}}
	var c work.Command = d
	switch kind := w.random.IntN(4); {
	case run != nil:
		draw := *run
		w.serial++
		draw.Serial, draw.Fenced, draw.Origin, c = w.serial, !w.device.sched.SerialDraws, d.Origin, &draw
		if draw.Fenced { // from the next one too
			defer w.device.sched.EndPass()
		}
		// A rectangle with no area changes no target.
		draw.Vertex.Program, draw.Vertex.UserData = w.program(strayStore+rectangle), [work.MaxUserData]uint32{}
		if kind < 2 { // one that only loads stays in the device's vertex stage
			draw.Vertex.Program = w.program("v_mov_b32 v8, 0\ns_mov_b64 s[20:21], 64\nglobal_load_dword v8, v8, s[20:21]\nv_add_nc_u32 v0, v0, v8" + rectangle)
		}
	case kind == 0 && !w.device.device.Host.CutsLoops:
		d.Program, s.kind = w.program(endless), "hang"
	case kind == 1:
		w.write(decisionAt, bytesOf([]uint32{math.MaxUint32, math.MaxUint32, 1}))
		d.Indirect, s.kind = decisionAt, "refused"
	case kind == 2 && w.device.device.Caps.Predicates:
		w.write(decisionAt, bytesOf([]uint32{1}))
		w.must(w.device.Record(w.Context(), &work.Predicate{Range: memory.Range{Start: decisionAt, Size: 4}}))
		d.Predicated = true
	}
	w.note("%s: a %s of a %T", s.packet, s.kind, c)
	if w.stopped == nil {
		w.stopped = s
	}
	w.must(w.device.Record(w.Context(), c))
}

// A predicate that holds must not let work behind a stop run, nor a query be stored.
func TestPredicatedWorkAndQueriesBehindAStop(t *testing.T) {
	bothWays(t, func(r *rig) {
		r.mapWords(0, 4)
		predicated := stamp{at: 4, addend: 1}.dispatch()
		predicated.Predicated = true
		r.must(r.Record(t.Context(), &work.Predicate{Range: memory.Range{Start: 4, Size: 4}}))
		r.stamp(stamp{at: 8, addend: 1})
		r.must(r.Record(t.Context(), predicated))
		before := waits(r)
		r.stamp(stamp{at: 0x4000})
		r.must(r.Record(t.Context(), predicated))
		r.must(r.Record(t.Context(), &work.Query{At: 8, Base: 99}))
		if waits(r) != before {
			r.Errorf("the work waited: %v", r.Stats().Waits)
		}
		if err := r.Finish(); err == nil || !strings.HasPrefix(err.Error(), "fault") {
			r.Fatalf("got %v, want the fault", err)
		}
		r.expect(4, 4)
		r.expect(8, 7)
		r.expect(12, 3)
		r.must(r.Record(t.Context(), predicated))
		r.expect(4, 13)
	})
}

func TestLargeStoresBehindAStop(t *testing.T) {
	const words = maxSavedBytes/4 + 1
	r := newRig(t, backend.Options{})
	r.mapWords(1<<20, 2*words)
	for _, c := range []work.Command{
		&work.Fill{Range: memory.Range{Start: 1 << 20, Size: 4 * words}},
		&work.Copy{To: 1 << 20, From: 1<<20 + 4*words, Size: 4 * words},
	} {
		r.stamp(stamp{at: 0x4000})
		if err := r.Record(t.Context(), c); err == nil || !strings.HasPrefix(err.Error(), "fault") {
			t.Fatalf("got %v, want the fault", err)
		}
		r.expect(1<<20+4, 1)
	}
}

// A server's dispatches at other bytes run together, unless the guest has fenced them and both may stop.
func TestFencedDispatchesStopInOrder(t *testing.T) {
	r := newRig(t, backend.Options{Shared: true})
	r.mapWords(0, 2)
	r.stamp(stamp{})
	barriers := func(overlaps bool) uint64 {
		r.must(r.Finish())
		r.stamp(stamp{at: 0x4000})
		before, d := r.Stats().Barriers, stamp{at: 0x8000}.dispatch()
		d.Overlaps = overlaps
		r.must(r.Record(t.Context(), d))
		count := r.Stats().Barriers - before
		if err := r.Finish(); err == nil || !overlaps && !strings.Contains(err.Error(), "0x4000") {
			t.Errorf("got %v", err)
		}
		return count
	}
	if fenced, overlapping := barriers(false), barriers(true); fenced != 1 || overlapping != 0 {
		t.Errorf("there were %d barriers with a fence, and %d with none", fenced, overlapping)
	}
}
