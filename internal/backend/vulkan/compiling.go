package vulkan

import (
	"context"
	"time"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/stop"
)

// A dispatch needs its pipeline when it is recorded. Where the CPU could run it instead,
// the back end declines it for as long as that is likely to be sooner.

const (
	// patience is how long a dispatch waits for the driver before it is declined. Moving
	// to the CPU has its own costs, and most compiles are shorter.
	patience = 500 * time.Millisecond

	// A driver that compiles as it runs cannot do so in the background. It takes about
	// so long for a word, and less if an earlier run has left the result in its cache.
	timeForWord, cacheSpeedup = 250 * time.Microsecond, 20
	// leastDeferred is the compile time below which it is not worth keeping work from such a driver.
	leastDeferred = 4 * time.Second
)

// startCompile hands a compute program to the driver, unless that has it.
func (b *Backend) startCompile(l *launch) {
	if words := l.Module.Words; l.program.Pipeline == nil {
		l.program.Pipeline = b.pipelines.Start(l.Program.Label(), func() (vk.Pipeline, error) { return b.pipelines.Compute(words, true) })
	}
}

// awaitCompile returns once a compute program has its pipeline.
func (b *Backend) awaitCompile(l *launch) error {
	if l.program.compiled {
		return nil
	}
	b.startCompile(l)
	if err := b.sched.Await(l.program.Pipeline); err != nil {
		return err
	}
	if _, err := l.program.Pipeline.Result(); err != nil {
		return stop.Refuse(placeOf(&l.Dispatch), "%s cannot compile the program: %v", b.Name(), err)
	}
	l.program.compiled = true
	return nil
}

// isCompiling reports whether the CPU had better run some of a dispatch first.
func (b *Backend) isCompiling(l *launch) bool {
	p := l.program
	if p.compiled || !backend.Basic(&l.Dispatch) {
		return false
	}
	if b.device.Quirks.CompilesAtFirstUse {
		// Once the CPU has spent what the compile would take, no choice can lose more than half.
		if p.compileTime == 0 {
			p.compileTime = time.Duration(len(l.Module.Words)) * timeForWord
			if b.pipelines.HasCompiled(l.Module.Words) {
				p.compileTime /= cacheSpeedup
			}
		}
		return p.Pipeline == nil && p.compileTime >= leastDeferred && p.meanwhile.CPUTime < p.compileTime
	}
	b.startCompile(l)
	ctx, release := context.WithDeadline(b.sched.Context, p.Pipeline.Began.Add(patience))
	defer release()
	return p.Pipeline.Wait(ctx) != nil && b.sched.Context.Err() == nil
}
