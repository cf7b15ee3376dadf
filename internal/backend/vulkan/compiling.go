package vulkan

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/stop"
)

// A small program's dispatch is recorded while the driver compiles. A large one's waits,
// since the driver may take long or fail. Where the CPU could run it instead, the back
// end declines it for as long as that is likely to be sooner.

const (
	// smallWords is the size of a module that a GPU's driver compiles well within patience.
	smallWords = 16_000

	// patience is how long a dispatch waits for the driver before it is declined. Moving
	// to the CPU has its own costs, and most compiles are shorter.
	patience = 500 * time.Millisecond

	// A driver that compiles as it runs cannot do so in the background. It takes about
	// so long for a word, and less if an earlier run has left the result in its cache.
	timeForWord, cacheSpeedup = 250 * time.Microsecond, 20
	// leastDeferred is the compile time below which it is not worth keeping work from such a driver.
	leastDeferred = 4 * time.Second
)

func (l *launch) isSmall() bool { return len(l.Module.Words) <= smallWords }

// startCompile hands a compute program to the driver, unless that has it.
func (b *Backend) startCompile(l *launch) {
	if l.program.Pipeline != nil {
		return
	}
	words, place := l.Module.Words, placeOf(&l.Dispatch)
	l.program.Pipeline = b.pipelines.Start(l.Program.Label(), func() (vk.Pipeline, error) {
		pipeline, err := b.pipelines.Compute(words, true)
		return pipeline, b.cannotCompile("the program", place, err)
	})
}

// cannotCompile makes a refusal of a driver's error, which comes after the work was recorded.
func (b *Backend) cannotCompile(what string, place stop.Place, err error) error {
	if err == nil {
		return nil
	}
	reason := stop.Reason{What: fmt.Sprintf("%s cannot compile %s: %v", b.Name(), what, err), Place: place}
	return backend.LateRefusal{Refusal: &stop.Refusal{Reasons: []stop.Reason{reason}}}
}

// awaitCompile returns once a compute program may be dispatched.
func (b *Backend) awaitCompile(l *launch) error {
	if l.program.compiled {
		return nil
	}
	b.startCompile(l)
	if f := l.program.Pipeline; !l.isSmall() {
		if err := f.Wait(b.sched.Context); err != nil {
			return err
		}
		_, err := f.Result()
		if late, refused := errors.AsType[backend.LateRefusal](err); refused {
			return late.Refusal // nothing has been recorded, so the work can still move
		}
	}
	l.program.compiled = true
	return nil
}

// isCompiling reports whether the CPU had better run some of a dispatch first. It must
// give the device's numbers, or they would depend on how long the driver takes.
func (b *Backend) isCompiling(l *launch) bool {
	p := l.program
	if p.compiled || l.isSmall() || l.Module.Approximates || !backend.Basic(&l.Dispatch) {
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
