package pipelines

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/progress"
)

// Future is a pipeline that a worker is making. Any goroutine may wait for it.
type Future struct {
	Name  string // of its program
	Began time.Time

	done     chan struct{}
	pipeline vk.Pipeline
	err      error
}

var errAbandoned = errors.New("the device was closed before it compiled the program")

// Start has a worker call build, which must use nothing of the caller's that may change.
func (c *Compiler) Start(name string, build func() (vk.Pipeline, error)) *Future {
	f := &Future{Name: name, Began: time.Now(), done: make(chan struct{}), err: errAbandoned}
	c.started.Add(1)
	c.building.Go(func() {
		defer close(f.done)
		defer c.started.Add(-1)
		defer progress.Begin(name)()
		c.workers <- struct{}{}
		if !c.abandoned.Load() {
			f.pipeline, f.err = build()
		}
		<-c.workers
	})
	return f
}

// Abandon drops the compiles that have not begun, and reports whether any is still running.
func (c *Compiler) Abandon() (busy bool) {
	c.abandoned.Store(true)
	c.saveUsed()
	return c.started.Load() > 0
}

// IsDone reports whether Result will not wait.
func (f *Future) IsDone() bool {
	select {
	case <-f.done:
		return true
	default:
		return false
	}
}

// Result waits for the pipeline.
func (f *Future) Result() (vk.Pipeline, error) {
	<-f.done
	return f.pipeline, f.err
}

// Wait returns once the driver is done, or with an error when a context ends.
func (f *Future) Wait(ctx context.Context) error {
	if f.IsDone() {
		return nil
	}
	select {
	case <-f.done:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("gave up waiting for the driver to compile %s: %w", f.Name, ctx.Err())
	}
}

// Release frees a future's pipeline, now or when it has been made. It may be nil.
func (c *Compiler) Release(f *Future) {
	if f != nil {
		c.building.Go(func() {
			pipeline, _ := f.Result()
			c.Free(pipeline)
		})
	}
}
