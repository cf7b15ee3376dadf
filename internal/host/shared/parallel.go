//go:build linux || windows

package shared

import (
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/wavelift/wavelift/internal/memory"
)

// One core takes milliseconds to deliver a frame's picture. A share smaller than
// minShare would be done before another thread had woken.
const minShare, maxShares = 256 << 10, 8

// inParallel cuts r between pages, and gives each share to a goroutine. A panic
// there, as for a file that has shrunk, goes on in the caller.
func inParallel(r memory.Range, work func(share memory.Range)) {
	shares := max(min(r.Size/minShare, maxShares, uint64(runtime.GOMAXPROCS(0))), 1)
	pages := r.Rounded(PageSize)
	size := (pages.Size/PageSize + shares - 1) / shares * PageSize
	var panics [maxShares]any
	var workers sync.WaitGroup
	for i := range shares {
		workers.Go(func() {
			debug.SetPanicOnFault(true)
			defer func() { panics[i] = recover() }()
			work(r.Common(memory.Range{Start: pages.Start + memory.Address(i*size), Size: size}))
		})
	}
	workers.Wait()
	for _, cause := range panics {
		if cause != nil {
			panic(cause)
		}
	}
}
