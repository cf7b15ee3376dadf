package vulkan

import (
	"cmp"
	"math/bits"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/sched"
	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// These are the commands that run no program of the guest's.

func (b *Backend) clear(c *work.Clear) error {
	if c.Area.Intersect(c.Surface.Bounds()).Empty() {
		return nil
	}
	config, err := texture.ConfigOf(c.GPU)
	if err != nil {
		return stop.Refuse(stop.Place{}, "%v", err)
	}
	if err := b.buffers.Remap(); err != nil {
		return err
	}
	view := texture.ViewOf(config, c.Surface.Image)
	if err := b.textures.Resident(&view); err != nil {
		return stop.Refuse(stop.Place{}, "a fast clear of %v is not supported on %s", err, b.Name())
	}
	bytes := memory.Range{Start: memory.Address(view.Start), Size: view.Size}
	if err := b.checkTarget(bytes); err != nil {
		return stop.Refuse(stop.Place{}, "a fast clear of %v is not supported on %s", err, b.Name())
	}
	b.space.Claim(bytes)
	return b.textures.Clear(config, c)
}

// fill records nothing. Whichever side comes to need the bytes writes them.
func (b *Backend) fill(f *work.Fill) error {
	if b.space.Check(f.Range) != nil || b.space.CheckWritable(f.Range) != nil || b.buffers.Aliases.Meet(f.Range, memory.Set{f.Range}) {
		return backend.ErrNeedsHost
	}
	b.space.Claim(f.Range)
	if err := b.save(f.Range); err != nil {
		return err
	}
	return b.noteFill(*f)
}

func (b *Backend) noteFill(f work.Fill) error {
	note := func(r memory.Range, word uint32) error {
		err := b.textures.Overwrite(r)
		if err == nil {
			b.buffers.Fill(&work.Fill{Range: r, Word: word})
		}
		return err
	}
	err := note(f.Range, f.Word)
	for part, other := range b.buffers.Aliases.Others(f.Range) {
		if err == nil {
			b.regardless(func() error { return note(other, bits.RotateLeft32(f.Word, 8*int((other.Start-part.Start)%4))) })
		}
	}
	return err
}

// locate declines bytes that are unmapped or misaligned: the host knows what to say of those.
func (b *Backend) locate(r memory.Range, alignment memory.Address) (sched.Slice, error) {
	if b.buffers.Remap() == nil {
		if at, mapped := b.buffers.Locate(r); mapped && r.Start%alignment == 0 {
			return at, nil
		}
	}
	return sched.Slice{}, cmp.Or(b.sched.Failed, backend.ErrNeedsHost)
}

// source is locate for bytes that the next command reads.
func (b *Backend) source(r memory.Range, alignment memory.Address) (sched.Slice, error) {
	at, err := b.locate(r, alignment)
	if err == nil {
		err = b.acquire(r, nil)
	}
	return at, err
}

// destination is locate for bytes that the next command replaces.
func (b *Backend) destination(r memory.Range, alignment memory.Address) (sched.Slice, error) {
	if b.space.CheckWritable(r) != nil || b.buffers.Aliases.Meet(r, memory.Set{r}) {
		return sched.Slice{}, backend.ErrNeedsHost
	}
	at, err := b.locate(r, alignment)
	if err == nil {
		b.space.Claim(r)
		err = b.save(r)
	}
	if err != nil {
		return at, err
	}
	if err := cmp.Or(b.textures.Overwrite(r), b.sched.Reserve(sched.Needs{})); err != nil {
		return at, err
	}
	b.tracker.StaleOnDevice.Remove(r)
	b.tracker.DeviceWrote(r, nil)
	b.addAliased(&b.aliasWrites.stored, r)
	return at, nil
}

func (b *Backend) copy(c *work.Copy) error {
	read, written := memory.Range{Start: c.From, Size: c.Size}, memory.Range{Start: c.To, Size: c.Size}
	if b.buffers.Aliases.Meet(written, memory.Set{read}) {
		return backend.ErrNeedsHost
	}
	from, err := b.source(read, 1)
	if err != nil || c.Size == 0 {
		return err
	}
	to, err := b.destination(written, 1)
	if err != nil {
		return err
	}
	b.sched.EndPass()
	b.sched.Order([]memory.Range{read}, []memory.Range{written})
	b.sched.Copy(to.Buffer, to.Offset, from.Buffer, from.Offset, c.Size)
	return nil
}

func (b *Backend) query(q *work.Query) error {
	if b.device.Caps.Missing != "" {
		return backend.ErrNeedsHost
	}
	to, err := b.destination(memory.Range{Start: q.At, Size: 8}, 8)
	if err != nil {
		return err
	}
	return b.sched.StoreSamples(setup.Address(to.Address()), q.Base)
}

func (b *Backend) predicate(p *work.Predicate) error {
	if !b.device.Caps.Predicates {
		return backend.ErrNeedsHost
	}
	from, err := b.source(p.Range, 4)
	if err != nil {
		return err
	}
	return b.sched.SetCondition(setup.Condition{From: from.Address(), Wide: uint32(p.Size / 8), RunsIfZero: asWord(p.RunsIfZero)})
}

func asWord(set bool) uint32 {
	if set {
		return 1
	}
	return 0
}
