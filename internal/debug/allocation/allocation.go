// Package allocation knows what the guest's memory is to the program that owns
// it, and puts an address in those terms.
package allocation

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
)

// Allocation is a region of a job, or something that a running program has asked for.
type Allocation struct {
	memory.Range
	Name string // such as `region "out"`; "" if only the calls tell what it is
	// Made and Freed are calls, such as "hipMalloc at main.hip:20". Freed is "" while it lives.
	Made, Freed string
	// Padded also has the mapped bytes around it that belong to nothing. It is empty if that is not known.
	Padded memory.Range
	// Blank is the part in which a dword that holds Fill has not been given a value by the host.
	Blank memory.Range
	Fill  uint32
}

// Distance is how far an address is from the nearest byte, and 0 inside.
func (a *Allocation) Distance(at memory.Address) uint64 {
	if at < a.Start {
		return uint64(a.Start - at)
	}
	return uint64(max(at+1, a.End()) - a.End())
}

// Relate says where an address is. The name may be "".
func (a *Allocation) Relate(at memory.Address, name string) string {
	what := fmt.Sprintf("%d bytes", a.Size)
	if a.Made != "" {
		what += " from " + a.Made
	}
	if a.Freed != "" {
		what += ", freed by " + a.Freed
	}
	name = cmp.Or(name, a.Name)
	if name != "" {
		what = fmt.Sprintf("%s (%s)", name, what)
	} else {
		what = "the " + what
	}
	switch {
	case at < a.Start:
		return fmt.Sprintf("%s before the start of %s", bytes(uint64(a.Start-at)), what)
	case at == a.End():
		return "just past the end of " + what
	case at > a.End():
		return fmt.Sprintf("%s past the end of %s", bytes(uint64(at-a.End())), what)
	}
	return fmt.Sprintf("at byte %d of %s", uint64(at-a.Start), what)
}

func bytes(n uint64) string {
	if n == 1 {
		return "1 byte"
	}
	return fmt.Sprint(n, " bytes")
}

// Table is allocations that do not overlap, by address. The zero value is empty.
type Table struct {
	sorted []*Allocation
	recent *Allocation
}

// All returns the allocations, until the table changes.
func (t *Table) All() []*Allocation { return t.sorted }

func (a *Allocation) padded() memory.Range {
	return cmp.Or(a.Padded, a.Range)
}

func (t *Table) firstEndingAfter(at memory.Address) int {
	return sort.Search(len(t.sorted), func(i int) bool { return t.sorted[i].padded().End() > at })
}

func (t *Table) bounds(r memory.Range) (first, end int) {
	first = t.firstEndingAfter(r.Start)
	for end = first; end < len(t.sorted) && t.sorted[end].padded().Overlaps(r); {
		end++
	}
	return first, end
}

// Overlapping returns the allocations that share a byte with r, until the table changes.
func (t *Table) Overlapping(r memory.Range) []*Allocation {
	first, end := t.bounds(r)
	return t.sorted[first:end]
}

// Add takes the place of all that it overlaps.
func (t *Table) Add(a *Allocation) {
	first, end := t.bounds(a.padded())
	t.sorted, t.recent = slices.Replace(t.sorted, first, end, a), nil
}

// Remove forgets all that overlaps r.
func (t *Table) Remove(r memory.Range) {
	first, end := t.bounds(r)
	t.sorted, t.recent = slices.Delete(t.sorted, first, end), nil
}

// Find returns the allocation that has an address, in its padding if not in itself, or nil.
func (t *Table) Find(at memory.Address) *Allocation {
	if t.recent == nil || uint64(at-t.recent.padded().Start) >= t.recent.padded().Size {
		i := t.firstEndingAfter(at)
		if i == len(t.sorted) || t.sorted[i].padded().Start > at {
			return nil
		}
		t.recent = t.sorted[i]
	}
	return t.recent
}

// Nearest returns the allocation that is nearest to an address, or nil.
func (t *Table) Nearest(at memory.Address) (nearest *Allocation) {
	for _, a := range t.sorted {
		if nearest == nil || a.Distance(at) < nearest.Distance(at) {
			nearest = a
		}
	}
	return nearest
}

// NearNull says where a stray address is if that is likely an offset from 0, and otherwise returns "".
func (t *Table) NearNull(at memory.Address) string {
	const reach = 1 << 30
	below := memory.Cut(-uint64(at))
	offset := uint64(min(at, below))
	if a := t.Nearest(at); offset >= reach || a != nil && a.Distance(at) <= offset {
		return ""
	} else if below < at { // A flat pointer to LDS or scratch differs from a null one only in bits that memory ignores.
		return bytes(offset) + " before the start of shared memory, of a thread's stack, or of a null pointer"
	}
	return "through a null pointer"
}

// AddressOf returns the address of a fault, if that is one of memory.
func AddressOf(f *stop.Fault) (at memory.Address, ok bool) {
	return memory.Cut(f.Address), strings.Contains(f.What, "address "+memory.Address(f.Address).String())
}

// Explain says who caused a fault and what its address is near, as far as that is known.
func (t *Table) Explain(f *stop.Fault) string {
	var details []string
	if f.Lane != nil && f.Lane.Thread != nil {
		details = append(details, fmt.Sprintf("thread %d,%d,%d", f.Lane.Thread[0], f.Lane.Thread[1], f.Lane.Thread[2]))
	}
	if at, ok := AddressOf(f); ok && t.NearNull(at) != "" {
		details = append(details, t.NearNull(at))
	} else if ok && len(t.sorted) > 0 {
		details = append(details, t.Nearest(at).Relate(at, ""))
	}
	return strings.Join(details, ", ")
}
