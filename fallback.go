package wavelift

import (
	"context"
	"errors"
	"slices"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// fallback is a device that hands the work it refuses to the CPU.
type fallback struct {
	backend.Backend
	cpu   backend.Backend
	moves []Move
	// busy: the device has earlier work whose stop may be yet to come.
	busy bool
}

func (f *fallback) Dispatch(ctx context.Context, d *work.Dispatch) error {
	return f.try(d.Program.Label, func(b backend.Backend) error { return b.Dispatch(ctx, d) })
}

func (f *fallback) Draw(ctx context.Context, d *work.Draw) error {
	return f.try(d.Vertex.Program.Label, func(b backend.Backend) error { return b.Draw(ctx, d) })
}

func (f *fallback) Fill(fill *work.Clear) error {
	return f.try(func() string { return "a fast clear" }, func(b backend.Backend) error { return b.Fill(fill) })
}

func (f *fallback) Samples() (uint64, error) {
	onDevice, err := f.Backend.Samples()
	onCPU, _ := f.cpu.Samples()
	return onDevice + onCPU, err
}

// try starts a work item on the device, or else runs it on the CPU.
func (f *fallback) try(label func() string, start func(backend.Backend) error) error {
	err := start(f.Backend)
	refusal, refused := errors.AsType[*Refusal](err)
	if !refused {
		f.busy = true
		return err
	}
	if f.busy {
		// The refusal may be that of earlier work, which stopped half way and
		// cannot be moved. It is about this item if an idle device repeats it.
		if err := f.Finish(); err != nil {
			return err
		}
		if again := start(f.Backend); again == nil || again.Error() != err.Error() {
			_ = f.Finish() // err came first, and is the one to report
			return err
		}
	}
	if err := f.Pull(memory.All); err != nil {
		return err
	}
	defer f.Changed(memory.All)
	if err := start(f.cpu); err != nil {
		return err
	}
	f.record(label(), refusal.Reasons[0].What)
	return f.cpu.Finish()
}

func (f *fallback) Finish() error {
	f.busy = false
	return f.Backend.Finish()
}

func (f *fallback) record(program, why string) {
	i := slices.IndexFunc(f.moves, func(m Move) bool { return m.Program == program && m.Why == why })
	if i < 0 {
		i, f.moves = len(f.moves), append(f.moves, Move{Program: program, Why: why})
	}
	f.moves[i].Dispatches++
}

func (f *fallback) Stats() backend.Stats {
	total, cpu := f.Backend.Stats(), f.cpu.Stats()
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
