//go:build linux || windows

package server

import (
	"context"
	"slices"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/gpu"
	"github.com/wavelift/wavelift/internal/host/shared"
	"github.com/wavelift/wavelift/internal/memory"
)

// open waits for the first commands. Many clients only look at the GPU, and a device
// that is opened long before its work comes has dropped to its idle clock by then.
func (r *runner) open(ctx context.Context) (err error) {
	for needed := false; !needed && len(r.pending) < backlog; {
		select {
		case t, open := <-r.client.tasks:
			if !open {
				return ctx.Err()
			}
			needed = r.postpone(t)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	o, host := &r.server.options, gpu.Host{Wrap: observe.From(ctx).Backend}
	if r.client.settings&KeepGoing != 0 {
		host.PassOver, r.causes = r.passOver, causes{}
	}
	if r.client.settings&Interrupts != 0 {
		host.Interrupt = r.interrupt
	}
	if r.gpu, r.memory, err = shared.OpenGPU(gpu.Options(o.GPU), host, o.Record != ""); err != nil {
		return err
	}
	r.memory.Written, r.memory.Client = &r.client.written, r
	r.meter, r.recorder.runner = meter{gpu: (*wavelift.GPU)(r.gpu), options: o}, r
	return nil
}

// postpone takes a task while there is no GPU, and reports whether one is needed now.
// A client that waits for an unmapping may then reuse the file, so that is done at once.
func (r *runner) postpone(t *task) (needed bool) {
	switch {
	case t.kind == submit && len(t.ranges) == 0:
		r.decoded[t.fence.Queue()] = t.fence
		r.client.listener.Finished(t.fence)
		return false
	case t.kind == unmapMemory:
		if i := r.soleMapping(t.ranges[0]); i >= 0 {
			r.pending[i].discard()
			r.pending = slices.Delete(r.pending, i, i+1)
			return false
		}
	}
	r.pending = append(r.pending, t)
	return t.kind != mapMemory && t.kind != codeObject && t.kind != note // for an unmapping too: a GPU must take apart what overlaps
}

// soleMapping returns the pending task that maps just a range, if no other maps any of it, or else -1.
func (r *runner) soleMapping(whole memory.Range) int {
	overlaps := func(t *task) bool { return t.kind == mapMemory && t.ranges[0].Overlaps(whole) }
	i := slices.IndexFunc(r.pending, overlaps)
	if i < 0 || r.pending[i].ranges[0] != whole || slices.ContainsFunc(r.pending[i+1:], overlaps) {
		return -1
	}
	return i
}
