package memory

import "slices"

// Watch is an interest in some bytes, such as that of a host image or of a table
// of descriptors.
type Watch struct {
	Range
	Owner any
	// Changed is called, perhaps more than once, when some of them change. It must
	// not add or remove a watch.
	Changed func()
}

// watchPageBits keeps both the pages of a large image and the watches of a page few.
const watchPageBits = 20

// watches are found by their pages.
type watches map[Address][]*Watch

func pagesOf(r Range) (first, last Address) {
	return r.Start >> watchPageBits, (r.End() - 1) >> watchPageBits
}

// Watch starts a watch. If its bytes have been read already, Space.Follow must have come first.
func (t *Tracker) Watch(w *Watch) {
	if t.OnWatch != nil {
		t.OnWatch(w.Range)
	}
	if t.watches == nil {
		t.watches = watches{}
	}
	for page, last := pagesOf(w.Range); w.Size > 0 && page <= last; page++ {
		t.watches[page] = append(t.watches[page], w)
	}
}

// Unwatch ends one.
func (t *Tracker) Unwatch(w *Watch) {
	for page, last := pagesOf(w.Range); w.Size > 0 && page <= last; page++ {
		t.watches[page] = slices.DeleteFunc(t.watches[page], func(other *Watch) bool { return other == w })
		if len(t.watches[page]) == 0 {
			delete(t.watches, page)
		}
	}
}

// UnwatchAll ends those that are chosen, in one pass.
func (t *Tracker) UnwatchAll(chosen func(*Watch) bool) {
	for page, list := range t.watches {
		t.watches[page] = slices.DeleteFunc(list, chosen)
		if len(t.watches[page]) == 0 {
			delete(t.watches, page)
		}
	}
}

func (ws watches) notify(r Range, skips func(*Watch) bool) {
	tell := func(list []*Watch) {
		for _, w := range list {
			if w.Overlaps(r) && (skips == nil || !skips(w)) {
				w.Changed()
			}
		}
	}
	switch page, last := pagesOf(r); {
	case r.Size == 0:
	case int64(last-page) >= int64(len(ws)):
		for _, list := range ws {
			tell(list)
		}
	default:
		for ; page <= last; page++ {
			tell(ws[page])
		}
	}
}
