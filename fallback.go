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

func label(c work.Command) string {
	switch c := c.(type) {
	case *work.Dispatch:
		return c.Program.Label()
	case *work.Draw:
		return c.Vertex.Program.Label()
	}
	return "a fast clear"
}

func (f *fallback) Samples() (uint64, error) {
	onDevice, err := f.Backend.Samples()
	onCPU, _ := f.cpu.Samples()
	return onDevice + onCPU, err
}

// Record starts a command on the device, or else runs it on the CPU.
func (f *fallback) Record(ctx context.Context, c work.Command) error {
	err := f.Backend.Record(ctx, c)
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
		if again := f.Backend.Record(ctx, c); again == nil || again.Error() != err.Error() {
			_ = f.Finish() // err came first, and is the one to report
			return err
		}
	}
	if err := f.Read(ctx, memory.All, backend.ForFallback); err != nil {
		return err
	}
	defer f.Invalidate(memory.All)
	if err := f.cpu.Record(ctx, c); err != nil {
		return err
	}
	f.record(label(c), refusal.Reasons[0].What)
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
