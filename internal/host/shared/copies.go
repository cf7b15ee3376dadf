//go:build linux || windows

package shared

import (
	"cmp"
	"context"
	"sync/atomic"
	"unsafe"

	"github.com/wavelift/wavelift/internal/memory"
)

// copies are the private and the shadow copy of a part of a file.
//
// Where every write of the client's is announced, nothing needs to be compared, and a
// page that the GPU only reads needs neither copy. It is borrowed: the private copy is a
// copy-on-write view, which shows the client's own page. A page is claimed, for good,
// before anything may write it.
type copies struct {
	offsets  memory.Range
	borrowed memory.Set // of offsets
	// attached pages were in a large hole when they were claimed, and were left so, since a store through
	// a pointer claims gigabytes. The private copy shows what the client writes there.
	attached memory.Set
	users    int

	private []byte
	whole   view // which holds that
	shadow  view
}

// newCopies returns zeros.
func newCopies(offsets memory.Range) (*copies, error) {
	private, err := reserve(offsets.Size)
	c := &copies{offsets: offsets, private: private, whole: private}
	if err == nil {
		c.shadow, err = reserve(offsets.Size)
	}
	if err == nil {
		err = cmp.Or(commit(c.private), commit(c.shadow))
	}
	return c.unless(err)
}

// borrowCopies returns copies whose pages are all borrowed.
func borrowCopies(f *File, offsets memory.Range) (_ *copies, err error) {
	c := &copies{offsets: offsets, borrowed: memory.Set{offsets}}
	if c.private, c.whole, err = f.mapPages(uint64(offsets.Start), offsets.Size, copyOnWrite); err == nil {
		c.shadow, err = reserve(offsets.Size)
	}
	return c.unless(err)
}

func (c *copies) unless(err error) (*copies, error) {
	if err != nil {
		c.release()
		return nil, err
	}
	return c, nil
}

func (c *copies) release() {
	c.whole.release()
	c.shadow.release()
}

// leave is for a mapping that goes. There may be no copies.
func (c *copies) leave() {
	if c == nil {
		return
	}
	c.users--
	if c.users == 0 {
		c.release()
	}
}

// within returns the parts of r, which is in the mapping, that are at some offsets.
func (mp *mapping) within(offsets memory.Set, r memory.Range) memory.Set {
	parts := offsets.Within(mp.inFile(r))
	for i := range parts {
		parts[i] = mp.inGuest(parts[i])
	}
	return parts
}

// Claim gives the pages of r their own copies.
func (m *Memory) Claim(r memory.Range) {
	if !m.hasBorrowed {
		return
	}
	for mp, part := range m.parts(r.InSpace()) {
		for _, borrowed := range mp.within(mp.copies.borrowed, part.Rounded(PageSize)) {
			m.copyBorrowed(mp, borrowed)
		}
	}
}

func (m *Memory) copyBorrowed(mp *mapping, r memory.Range) {
	if err := commit(mp.in(mp.shadow, r)); err != nil {
		m.failure = cannotMap(mp, err)
		return
	}
	m.Keep(r)
	mp.copies.borrowed.Remove(mp.inFile(r))
	mp.findUsed(r)
	holes := memory.Set{r}
	for _, used := range mp.used.Within(r) {
		holes.Remove(used)
		copy(mp.in(mp.shadow, used), mp.in(mp.shared, used))
		copy(mp.in(mp.private, used), mp.in(mp.shadow, used))
		// The device may have read the page at another time, and must start from the shadow copy's bytes.
		m.device.Invalidate(used)
		for _, home := range m.space.Aliases().Homes(used) {
			m.fresh.Add(home)
		}
	}
	for _, hole := range holes {
		if hole.Size <= 1<<20 {
			clear(mp.in(mp.private, hole))
		} else {
			mp.copies.attached.Add(mp.inFile(hole))
		}
	}
}

// detach is take for the attached pages of r, whether or not they seem to have changed.
func (m *Memory) detach(ctx context.Context, mp *mapping, r memory.Range) error {
	for _, attached := range mp.within(mp.copies.attached, r.Rounded(PageSize)) {
		for page := range byPage(attached) {
			atomic.AddUint32((*uint32)(unsafe.Pointer(&mp.in(mp.private, page)[0])), 0) // A store makes the system copy it.
			if err := m.take(ctx, mp, page, nil); err != nil {
				return err
			}
		}
		mp.copies.attached.Remove(mp.inFile(attached))
	}
	return nil
}
