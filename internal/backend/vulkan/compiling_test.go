package vulkan

import (
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/diskcache"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/test/testenv"
)

// holdWorkers keeps the driver from compiling any guest's program until the result is called.
func (r *rig) holdWorkers() (release func()) {
	var holding sync.WaitGroup
	released := make(chan struct{})
	for range runtime.GOMAXPROCS(0) {
		holding.Add(1)
		r.pipelines.Start("nothing", func() (vk.Pipeline, error) {
			holding.Done()
			<-released
			return 0, nil
		})
	}
	holding.Wait()
	return sync.OnceFunc(func() { close(released) })
}

func TestDispatchesAreRecordedWhileTheyCompile(t *testing.T) {
	testenv.OnEachDriver(t, func(t *testing.T) {
		const at memory.Address = 0x10000
		r := validatedRig(t)
		if r.device.Host.CutsLoops {
			t.Skip("a program with a loop runs alone here")
		}
		r.mapWords(at, 16)
		release := r.holdWorkers()
		defer release()
		waited := time.AfterFunc(time.Minute, release) // or a failure would hang
		// The loop may stop, so the dispatches behind it have a predicate.
		for _, s := range []stamp{{addend: 1}, {addend: 2, iterations: 3}, {addend: 3}, {addend: 4, anywhere: true}} {
			s.at = at
			r.stamp(s)
		}
		if !waited.Stop() {
			t.Error("recording waited for the driver")
		}
		release()
		r.expect(at, ((1*3+2)*3+3)*3+4)
	})
}

func TestAServerPreloadsWhatItUsedLastTime(t *testing.T) {
	testenv.OnEachDriver(t, func(t *testing.T) {
		const at memory.Address = 0x10000
		t.Setenv(diskcache.Variable, t.TempDir())
		run := func(s stamp) (before, after int) {
			r := newRig(t, backend.Options{Shared: true})
			defer r.Close()
			r.mapWords(at, 16)
			before, s.at, s.addend = r.pipelines.Count(), at, 7
			r.stamp(s)
			r.expect(at, 7)
			return before, r.pipelines.Count()
		}
		cold, used := run(stamp{})
		if before, after := run(stamp{}); before <= cold || before != used || after != used {
			t.Errorf("the first run went from %d pipelines to %d, and the second from %d to %d", cold, used, before, after)
		}
		if before, after := run(stamp{iterations: 2}); after <= before {
			t.Errorf("another program took a preloaded pipeline: %d before it, and %d after", before, after)
		}
	})
}
