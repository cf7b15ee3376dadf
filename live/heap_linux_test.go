package live_test

import (
	"runtime"
	"syscall"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/live"
)

var garbage []byte

// The collector clears all of an allocation that starts in pages which it has used before.
func TestAnUntouchedHeapTakesNoRoom(t *testing.T) {
	const at, size = 1 << 32, 5 << 30
	r := newRig(t, live.Options{GPU: wavelift.Options{Backend: wavelift.Vulkan}}, live.Tracked)
	r.must(r.Wait(t.Context(), r.submit(live.Graphics, r.increment(data, data))))
	garbage = make([]byte, 256<<20)
	garbage = nil
	runtime.GC()

	heap := must(live.NewMemory(size))
	defer heap.Close()
	var before, after syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &before)
	r.must(r.Map(live.Range{Address: at, Size: size}, heap, 0, live.Tracked))
	r.must(r.Wait(t.Context(), r.submit(live.Graphics, r.increment(data, data))))
	syscall.Getrusage(syscall.RUSAGE_SELF, &after)
	r.expect(data, 2)
	if (after.Maxrss-before.Maxrss)<<10 > size/4 {
		t.Errorf("the process has grown by %d MiB", (after.Maxrss-before.Maxrss)>>10)
	}
}
