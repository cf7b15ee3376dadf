// Package hostmem asks the system whether the process can have more memory. Go's
// allocator cannot fail, only end the process, so sizes from input are checked first.
package hostmem

import (
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"sync"
)

const (
	// headroom is kept for all that is allocated without a check.
	headroom = 192 << 20
	// checkEvery is how many bytes of small requests pass between two looks at the system.
	checkEvery = 16 << 20
)

// Error is a request that does not fit.
type Error struct {
	Size  uint64
	Limit string
}

func (e *Error) Error() string {
	return fmt.Sprintf("the host has no room for %d MiB more within %s", (e.Size+1<<20-1)>>20, e.Limit)
}

var (
	lock      sync.Mutex // so that two requests do not count on the same room
	unchecked uint64
)

// Make returns size bytes of zeros, of which the caller will write some. The
// rest take address space, but no memory.
func Make(size, written uint64) ([]byte, error) {
	lock.Lock()
	defer lock.Unlock()
	if err := check(size, written); err != nil {
		return nil, err
	}
	return make([]byte, size), nil
}

// Check returns an *Error unless there is room to map size bytes, and to write some.
func Check(size, written uint64) error {
	lock.Lock()
	defer lock.Unlock()
	return check(size, written)
}

func check(size, written uint64) error {
	if size > math.MaxInt-headroom {
		return &Error{size, "its address space"}
	}
	unchecked += max(size, written)
	if unchecked < checkEvery {
		return nil
	}
	unchecked = 0
	if fits(size, written) == nil {
		return nil
	}
	debug.FreeOSMemory()
	// The heap keeps the addresses that it has freed, though not in one piece.
	var heap runtime.MemStats
	runtime.ReadMemStats(&heap)
	if heap.HeapIdle >= 2*size+headroom {
		size = 0
	}
	return fits(size, written)
}

// Confine has the collector work harder as the heap nears the system's limits,
// where it would otherwise let it double. It is for main, and yields to GOMEMLIMIT.
func Confine() {
	if room := room(); room < math.MaxInt64 && debug.SetMemoryLimit(-1) == math.MaxInt64 {
		debug.SetMemoryLimit(int64(room / 4 * 3))
	}
}

// PutOffCollecting lets the heap grow by up to 128 MiB before the first collection. That is
// for a short command with a small heap, which would otherwise be collected over and over.
// Only the first call counts: a second would take the raised setting for the usual one.
var PutOffCollecting = sync.OnceFunc(func() {
	const percent = 3200 // of the 4 MiB at which the collector starts
	usual := debug.SetGCPercent(percent)
	runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, usual)
})
