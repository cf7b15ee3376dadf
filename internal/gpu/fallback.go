package gpu

import (
	"cmp"
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/cpu"
	"github.com/wavelift/wavelift/internal/backend/cpu/paging"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// Move is a program that ran on the CPU, because the device refused it or was not ready for it.
type Move struct {
	Program, Why string
	Dispatches   int
}

// fallback is a device that hands the work it refuses to the CPU.
type fallback struct {
	backend.Backend
	cpu    backend.Backend
	memory paging.Memory // the CPU's
	moves  []Move

	shared  bool
	unshown memory.Set // if shared, what the CPU has written and no signal has covered
}

func newFallback(device backend.Backend, space *memory.Space, o backend.Options) *fallback {
	f := &fallback{Backend: device, memory: paging.Memory{Space: space}, shared: o.Shared}
	f.cpu = cpu.NewPaged(&f.memory, o)
	return f
}

// Record starts a command on the device, or else runs it on the CPU.
func (f *fallback) Record(ctx context.Context, c work.Command) error {
	if q, ok := c.(*work.Query); ok {
		onCPU, _ := f.cpu.Samples() // The CPU has no work in flight to fail.
		c = &work.Query{At: q.At, Base: q.Base + onCPU}
	}
	err := f.Backend.Record(ctx, c)
	if compiling, ok := errors.AsType[*backend.Compiling](err); ok {
		return f.runMeanwhile(ctx, c.(*work.Dispatch), compiling)
	}
	return f.orOnCPU(ctx, c, err)
}

// orOnCPU returns the device's answer to a command, unless the CPU can do better.
func (f *fallback) orOnCPU(ctx context.Context, c work.Command, err error) error {
	refusal, refused := errors.AsType[*stop.Refusal](err)
	if _, late := errors.AsType[backend.LateRefusal](err); late || !refused {
		return err
	}
	move := Move{Program: label(c), Why: refusal.Reasons[0].What}
	if !backend.Basic(c) {
		return backend.ErrNeedsHost
	}
	if err := f.runOnCPU(ctx, c); err != nil {
		return err
	}
	f.count(move)
	return nil
}

// runMeanwhile runs a dispatch's groups on the CPU, some at a time, until the device takes the rest.
func (f *fallback) runMeanwhile(ctx context.Context, d *work.Dispatch, compiling *backend.Compiling) error {
	const timeSlice = 100 * time.Millisecond
	f.count(Move{Program: label(d), Why: compiling.Error()})
	groups := uint64(runtime.GOMAXPROCS(0))
	for rest, declined := []work.Dispatch{*d}, true; len(rest) > 0; declined = false {
		next := rest[0]
		rest = rest[1:]
		if !declined {
			err := f.Backend.Record(ctx, &next)
			if compiling, declined = errors.AsType[*backend.Compiling](err); !declined {
				if err = f.orOnCPU(ctx, &next, err); err != nil {
					return err
				}
				continue
			}
		}
		pieces, began := next.Cut(groups), time.Now()
		if err := f.runOnCPU(ctx, &pieces[0]); err != nil {
			return err
		}
		spent := time.Since(began)
		compiling.CPUTime, rest = compiling.CPUTime+spent, append(pieces[1:], rest...)
		if spent < timeSlice {
			groups = min(4*groups, math.MaxUint32)
		}
	}
	return nil
}

func (f *fallback) runOnCPU(ctx context.Context, c work.Command) error {
	if !f.shared { // Nothing undoes the CPU's stores.
		if err := f.EndSpeculation(ctx); err != nil {
			return err
		}
	}
	f.memory.Fetch = func(r memory.Range) error {
		f.memory.Claim(r)
		return f.Backend.Read(ctx, r, backend.ForFallback)
	}
	err := f.cpu.Record(ctx, c)
	written, earlier := f.memory.Release()
	for _, r := range written {
		f.Backend.Invalidate(r)
		for r := range f.memory.Aliases().All(r) {
			if f.shared {
				f.unshown.Add(r)
			}
		}
	}
	return cmp.Or(earlier, err)
}

func label(c work.Command) string {
	switch c := c.(type) {
	case *work.Dispatch:
		return c.Program.Label()
	case *work.Draw:
		return c.Vertex.Program.Label()
	case *work.Clear:
		return "a fast clear"
	}
	return "a packet"
}

func (f *fallback) count(move Move) {
	i := slices.IndexFunc(f.moves, func(m Move) bool { return m.Program == move.Program && m.Why == move.Why })
	if i < 0 {
		i, f.moves = len(f.moves), append(f.moves, move)
	}
	f.moves[i].Dispatches++
}

// Signal shows what the CPU has written too. It copies that now, since the host's
// bytes run ahead, and shows it first, since whatever the device shows is newer.
func (f *fallback) Signal(ctx context.Context, s backend.Signal) error {
	if len(f.unshown) == 0 {
		return f.Backend.Signal(ctx, s)
	}
	var snapshot []memory.Region
	for _, written := range slices.Clone(f.unshown) {
		for _, r := range s.Ranges.Overlapping(written) {
			r = r.Common(written)
			f.unshown.Remove(r)
			piece := memory.Region{Range: r, Bytes: make([]byte, r.Size)}
			if err := f.memory.Space.Read(r.Start, piece.Bytes); err != nil {
				return err
			}
			snapshot = append(snapshot, piece)
		}
	}
	showSnapshot := func() {
		for _, piece := range snapshot {
			s.Data(piece.Start, piece.Bytes)
		}
		snapshot = nil
	}
	return f.Backend.Signal(ctx, backend.Signal{
		Ranges: s.Ranges,
		Data: func(at memory.Address, bytes []byte) {
			showSnapshot()
			s.Data(at, bytes)
		},
		Done: func() {
			showSnapshot()
			if s.Done != nil {
				s.Done()
			}
		},
	})
}

func (f *fallback) Invalidate(r memory.Range) {
	for r := range f.memory.Aliases().All(r) {
		f.unshown.Remove(r)
	}
	f.Backend.Invalidate(r)
}

func (f *fallback) Samples() (uint64, error) {
	onDevice, err := f.Backend.Samples()
	onCPU, _ := f.cpu.Samples()
	return onDevice + onCPU, err
}

func (f *fallback) Stats() backend.Stats {
	total, cpu := f.Backend.Stats(), f.cpu.Stats()
	total.Draws[backend.Software] += cpu.Draws[backend.Software]
	total.Dispatches += cpu.Dispatches
	total.Translations += cpu.Translations
	total.TranslateTime += cpu.TranslateTime
	total.DeviceTime += cpu.DeviceTime
	total.Programs = slices.Concat(total.Programs, cpu.Programs)
	return total
}

func (f *fallback) Close() {
	f.Backend.Close()
	f.cpu.Close()
}
