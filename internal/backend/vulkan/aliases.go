package vulkan

import (
	"cmp"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/backend/vulkan/textures"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// Bytes that are mapped at several addresses have a copy for each on the device. What a
// command writes to one is copied to the others behind it. A launch that may itself
// reach its stores at another address is redirected, so that it sees only one copy.

// aliasWrites is the aliased bytes that the command in progress may have written.
type aliasWrites struct{ stored, maybeDirty memory.Set }

func (b *Backend) hasAliases() bool { return len(b.buffers.Aliases.Bytes) > 0 }

func (b *Backend) isAliased(r memory.Range) bool { return b.buffers.Aliases.Bytes.Overlaps(r) }

// addAliased puts the aliased parts of r in a set.
func (b *Backend) addAliased(to *memory.Set, r memory.Range) {
	for _, part := range b.buffers.Aliases.Bytes.Overlapping(r) {
		to.Add(part.Common(r))
	}
}

// recordAliased is record where there are aliases.
func (b *Backend) recordAliased(c work.Command) (err error) {
	var targets *textures.Targets
	var surfaces memory.Set
	switch c := c.(type) {
	case *work.Draw:
		targets = &b.draw.written
		surfaces, err = b.admitSurfaces(c.Vertex.State.GPU, c.Origin, slices.Collect(c.Surfaces)...)
	case *work.Clear:
		surfaces, err = b.admitSurfaces(c.GPU, stop.Place{}, &c.Surface)
	}
	if err != nil {
		return err
	}
	err = b.start(c)
	if _, clears := c.(*work.Clear); !clears { // a draw may only test a target
		surfaces = slices.DeleteFunc(surfaces, func(r memory.Range) bool { return !b.textures.Hides(r, nil) })
	}
	b.regardless(func() error { return b.syncAliases(targets, surfaces) })
	return cmp.Or(err, b.sched.Failed)
}

// admitSurfaces returns the aliased bytes of a command's targets.
func (b *Backend) admitSurfaces(gpu *profile.Profile, place stop.Place, surfaces ...*work.Surface) (aliased memory.Set, err error) {
	config, err := texture.ConfigOf(gpu)
	if err != nil {
		return nil, stop.Refuse(place, "%v", err)
	}
	for _, s := range surfaces {
		b.addAliased(&aliased, surfaceBytes(config, s))
	}
	for _, r := range aliased {
		if b.buffers.Aliases.Meet(r, aliased) {
			return nil, b.unsupported(place, "targets that have the same bytes at two addresses")
		}
		if err := b.textures.WriteBack(r, nil); err != nil { // so that the command's own texels are all that is drawn
			return nil, err
		}
	}
	return aliased, nil
}

func surfaceBytes(config texture.Config, s *work.Surface) memory.Range {
	v := texture.ViewOf(config, s.Image)
	return memory.Range{Start: memory.Address(v.Start), Size: v.Size}
}

// syncAliases makes all aliases agree again. As with one address, texels go over a draw's stores.
func (b *Backend) syncAliases(targets *textures.Targets, surfaces memory.Set) error {
	u := b.aliasWrites
	b.aliasWrites = aliasWrites{}
	if u.maybeDirty.Size() > cheapBytes {
		if err := b.buffers.FindDirtyPages(); err != nil {
			return err
		}
		u.maybeDirty = b.tracker.StaleOnHost.Within(u.maybeDirty...)
	}
	for _, r := range u.maybeDirty {
		u.stored.Add(r)
	}
	for _, r := range u.stored {
		if err := b.syncRange(r, targets); err != nil {
			return err
		}
	}
	for _, r := range surfaces {
		if err := cmp.Or(b.textures.WriteBack(r, nil), b.syncRange(r, nil)); err != nil {
			return err
		}
	}
	return nil
}

func (b *Backend) syncRange(r memory.Range, targets *textures.Targets) error {
	for part, other := range b.buffers.Aliases.Others(r) {
		if err := cmp.Or(b.textures.WriteBack(other, targets), b.buffers.CopyToAlias(other, part)); err != nil {
			return err
		}
	}
	return nil
}

// redirect reports whether some launches, which may write a set, must be bound again
// because they may also reach those bytes at another address.
func (b *Backend) redirect(written memory.Set, launches []*launch) (bool, error) {
	if b.buffers.Redirects || !slices.ContainsFunc(written, b.isAliased) {
		return false, nil
	}
	var touched memory.Set
	var place stop.Place
	for _, l := range launches {
		if l.program == nil {
			continue
		}
		for _, r := range slices.Concat(l.Reads, l.Writes, l.MaybeDirty, l.touched) {
			touched.Add(r)
		}
		if l.stores() {
			place = placeOf(&l.Dispatch)
		}
	}
	i := slices.IndexFunc(written, func(r memory.Range) bool { return b.buffers.Aliases.Meet(r, touched) })
	if i < 0 {
		return false, nil
	}
	refuse := func(why any) (bool, error) {
		at := b.buffers.Aliases.Bytes.Within(written[i])[0].Start
		return false, stop.Refuse(place, "work that may write the bytes at %v and reach them at another address is not supported on %s: %v", at, b.Name(), why)
	}
	if err := b.buffers.Redirect(true); err != nil {
		return refuse(err)
	}
	if slices.ContainsFunc(touched, b.buffers.HasSeam) {
		return refuse("an access may cross the edge of an alias")
	}
	if d := b.draw.Draw; d != nil && d.Assembly.Topology == work.Patches && b.isAliased(d.Tessellation.Factors) {
		return refuse("its tessellation factors have an alias") // which are read before they are copied to it
	}
	return true, nil
}

// goHome gives a redirected launch the accesses that it really makes.
func (b *Backend) goHome(l *launch) {
	a := b.buffers.Aliases
	l.Reads, l.Writes, l.MaybeDirty = a.AtHome(l.Reads...), a.AtHome(l.Writes...), a.AtHome(l.MaybeDirty...)
}

// crossesAlias reports whether an access that faulted may have done so only because it was redirected.
func (b *Backend) crossesAlias(at memory.Address) bool {
	const widestAccess = 64
	for part := range b.buffers.Aliases.Homes(memory.Range{Start: at, Size: widestAccess}) {
		return part.Size < widestAccess && b.space.Check(memory.Range{Start: at, Size: part.Size + 1}) == nil
	}
	return false
}
