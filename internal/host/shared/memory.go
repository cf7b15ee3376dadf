//go:build linux || windows

package shared

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sort"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/gpu"
	"github.com/wavelift/wavelift/internal/memory"
)

// PageSize divides every address, size and offset.
const PageSize = 4096

// Promise is what a client says about its use of a mapping.
type Promise struct {
	Announced bool // Written has what it writes, by the time of the next submission
	// AlwaysAnnounced: Written also has it by the time that the client satisfies a wait.
	AlwaysAnnounced bool
	GPUOnly         bool // it does not touch the bytes, nor want them after Unmap
	ReadOnly        bool // nor does its work store there, which is a fault
}

func (p Promise) borrows() bool { return p.AlwaysAnnounced && !p.GPUOnly }

// mapping is a part of a file at a guest address.
type mapping struct {
	memory.Range
	Promise
	file   *File
	offset uint64
	copies *copies // nil if the GPU works on shared

	pages           view
	shared          []byte     // in that
	private, shadow []byte     // its parts of those
	used            memory.Set // not holes in the file; reading a hole would fill it
}

// Observer is shown a change within one page.
type Observer func(at memory.Address, old, now []byte)

// Memory is a GPU's mappings. It is for the goroutine that uses the GPU.
type Memory struct {
	// OnLateChange, if set, hears what the client wrote while a submission ran.
	OnLateChange Observer
	Written      Written // or nil
	Client       Client  // for the waves of AQL packets

	space       *memory.Space
	device      backend.Backend
	inPlace     *inPlace // made on first use
	budget      uint64
	onCPU       bool // work writes the Space, and signals show nothing
	alwaysCopy  bool
	recorded    bool // nothing may change while work runs, so no page is borrowed
	hasBorrowed bool
	files       []*File
	mappings    []*mapping // by address

	// Kinds of mappings that have private copies.
	visible     memory.Set // results must reach the file
	unannounced memory.Set // every refresh compares them
	unpromised  memory.Set // a refresh after a wait compares them

	visibleHomes memory.Set
	homesAsOf    uint64 // the generation of the space

	incoming
	outgoing
	openPages
}

// OpenGPU returns a GPU and its memory, which is empty.
func OpenGPU(o gpu.Options, host gpu.Host, recorded bool) (*gpu.GPU, *Memory, error) {
	m := &Memory{recorded: recorded, budget: cmp.Or(o.Budget, backend.DefaultBudget)}
	host.Process = process{m}
	outer := host.Wrap
	host.Shared, host.Untimed, host.Wrap = true, true, m.attach
	if outer != nil {
		host.Wrap = func(device backend.Backend, space *memory.Space) backend.Backend {
			return outer(m.attach(device, space), space)
		}
	}
	g, err := gpu.Open(o, host)
	if err != nil {
		return nil, nil, err
	}
	m.onCPU = g.Backend() == gpu.CPU
	m.alwaysCopy = recorded || !m.onCPU
	return g, m, nil
}

func (m *Memory) attach(device backend.Backend, space *memory.Space) backend.Backend {
	m.device, m.space, space.Lender = device, space, m
	return watcher{device, m}
}

// Close unmaps everything. The GPU must be closed first.
func (m *Memory) Close() {
	for _, mp := range m.mappings {
		mp.pages.release()
		mp.copies.leave()
	}
	for _, f := range m.files {
		f.Close()
	}
}

// Space returns the address space, with all that work has left there.
func (m *Memory) Space(ctx context.Context) (*memory.Space, error) {
	return m.space, m.device.Read(ctx, memory.All, backend.ForCaller)
}

// Mappings yields those that are not sparse, by address.
func (m *Memory) Mappings(yield func(memory.Range) bool) {
	for _, mp := range m.mappings {
		if !yield(mp.Range) {
			return
		}
	}
}

func (m *Memory) bounds(r memory.Range) (first, end int) {
	first = sort.Search(len(m.mappings), func(i int) bool { return m.mappings[i].End() > r.Start })
	for end = first; end < len(m.mappings) && m.mappings[end].Overlaps(r); {
		end++
	}
	return first, end
}

// parts yields the parts of a set that are in private copies, each with its mapping.
func (m *Memory) parts(set ...memory.Range) iter.Seq2[*mapping, memory.Range] {
	return func(yield func(*mapping, memory.Range) bool) {
		for _, r := range set {
			first, end := m.bounds(r)
			for _, mp := range m.mappings[first:end] {
				if mp.private != nil && !yield(mp, mp.Common(r)) {
					return
				}
			}
		}
	}
}

// byPage yields each page's part of r.
func byPage(r memory.Range) iter.Seq[memory.Range] {
	return func(yield func(memory.Range) bool) {
		for at := r.Start; at < r.End(); {
			part := memory.Between(at, min(at|(PageSize-1)+1, r.End()))
			if !yield(part) {
				return
			}
			at = part.End()
		}
	}
}

// in returns the bytes of r in one of the mapping's three memories.
func (mp *mapping) in(bytes []byte, r memory.Range) []byte { return bytes[r.Start-mp.Start:][:r.Size] }

// inFile and inGuest convert between guest addresses and the file's offsets.
func (mp *mapping) inFile(r memory.Range) memory.Range {
	return memory.Range{Start: r.Start - mp.Start + memory.Address(mp.offset), Size: r.Size}
}

func (mp *mapping) inGuest(r memory.Range) memory.Range {
	r = r.Common(mp.inFile(mp.Range))
	return memory.Range{Start: r.Start - memory.Address(mp.offset) + mp.Start, Size: r.Size}
}

// Map puts a part of a file in place of what is at r. It takes over the file. The client has
// yet to write the parts of r in zeros, but for what Written has still to return.
func (m *Memory) Map(ctx context.Context, r memory.Range, file *File, offset uint64, promise Promise, zeros memory.Set) error {
	if known := slices.IndexFunc(m.files, file.is); known >= 0 {
		file.Close()
		file = m.files[known]
	} else {
		m.files = append(m.files, file)
	}
	defer m.closeUnusedFiles(append(m.filesAt(r), file))
	if err := m.remove(ctx, r, true); err != nil {
		return err
	}
	mp := &mapping{Range: r, Promise: promise, file: file, offset: offset}
	file.untouched.Remove(mp.inFile(r))
	if mp.borrows() && !file.mapped.Overlaps(mp.inFile(r)) {
		for _, part := range zeros {
			file.untouched.Add(mp.inFile(part))
		}
	}
	return m.add(ctx, mp)
}

// MapSparse puts sparse memory in place of what is at r.
func (m *Memory) MapSparse(ctx context.Context, r memory.Range) error {
	err := m.Unmap(ctx, r)
	m.space.MapSparse(r)
	return err
}

// Unmap removes what is at r.
func (m *Memory) Unmap(ctx context.Context, r memory.Range) error {
	defer m.closeUnusedFiles(m.filesAt(r))
	return m.remove(ctx, r, false)
}

func (m *Memory) filesAt(r memory.Range) (files []*File) {
	first, end := m.bounds(r)
	for _, mp := range m.mappings[first:end] {
		files = append(files, mp.file)
	}
	return files
}

func (m *Memory) closeUnusedFiles(files []*File) {
	for _, f := range files {
		if i := slices.Index(m.files, f); i >= 0 && len(f.mapped) == 0 {
			m.files = slices.Delete(m.files, i, i+1)
			f.Close()
		}
	}
}

func (m *Memory) add(ctx context.Context, mp *mapping) error {
	hasAliases := mp.file.mapped.Overlaps(mp.inFile(mp.Range))
	mp.file.aliased = mp.file.aliased || hasAliases
	switch {
	case !m.alwaysCopy && mp.file.sealed:
		return m.insert(mp, nil, m.space.Map)
	case hasAliases:
		return m.addAlias(ctx, mp)
	}
	c, err := m.copiesFor(mp)
	if err != nil {
		return cannotMap(mp, err)
	}
	return m.insert(mp, c, m.space.MapZeros)
}

func (m *Memory) copiesFor(mp *mapping) (*copies, error) {
	if !mp.borrows() || !mp.file.sealed || m.recorded {
		return newCopies(mp.inFile(mp.Range))
	}
	m.hasBorrowed = true
	return borrowCopies(mp.file, mp.inFile(mp.Range))
}

// insert gives the space a mapping's part of some copies, or with none the client's own pages.
func (m *Memory) insert(mp *mapping, c *copies, mapBytes func(memory.Address, []byte) (*memory.Region, error)) (err error) {
	mp.shared, mp.pages, err = mp.file.mapPages(mp.offset, mp.Size, writeThrough)
	bytes := mp.shared
	mp.copies = c
	if c != nil {
		first := mp.offset - uint64(c.offsets.Start)
		mp.private, mp.shadow = c.private[first:][:mp.Size], c.shadow[first:][:mp.Size]
		bytes, c.users = mp.private, c.users+1
	}
	var region *memory.Region
	if err == nil {
		region, err = mapBytes(mp.Start, bytes)
	}
	if err != nil {
		mp.pages.release()
		c.leave()
		return cannotMap(mp, err)
	}
	region.ReadOnly = mp.ReadOnly
	at, _ := m.bounds(mp.Range)
	m.mappings = slices.Insert(m.mappings, at, mp)
	mp.file.mapped.Add(mp.inFile(mp.Range))
	if c == nil {
		return nil
	}
	m.stale.Add(mp.Range)
	if !mp.borrows() {
		m.space.Claim(mp.Range) // from an alias that borrows
	}
	if mp.GPUOnly {
		return nil
	}
	m.visible.Add(mp.Range)
	if !mp.AlwaysAnnounced {
		m.unpromised.Add(mp.Range)
		if !mp.Announced {
			m.unannounced.Add(mp.Range)
		}
	}
	return nil
}

// remove takes r out of the address space. It keeps the contents of what only
// the GPU uses if asked to, and of a mapping that it only cuts.
func (m *Memory) remove(ctx context.Context, r memory.Range, keep bool) error {
	first, end := m.bounds(r)
	if first < end || m.space.Sparse.Overlaps(r) {
		if err := m.drain(ctx); err != nil {
			return err
		}
	}
	m.space.UnmapSparse(r)
	for _, mp := range slices.Clone(m.mappings[first:end]) {
		if keep || !r.Holds(mp.Range) {
			if err := m.reveal(ctx, mp, mp.Range); err != nil {
				return err
			}
		}
		m.drop(mp)
		mp.file.untouched.Remove(mp.inFile(mp.Common(r)))
		for _, rest := range []memory.Range{memory.Between(mp.Start, max(mp.Start, r.Start)), memory.Between(min(mp.End(), r.End()), mp.End())} {
			if rest.Size == 0 {
				continue
			}
			if err := m.add(ctx, &mapping{Range: rest, Promise: mp.Promise, file: mp.file, offset: uint64(mp.inFile(rest).Start)}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *Memory) drop(mp *mapping) {
	m.Keep(mp.Range)
	first, end := m.bounds(mp.Range)
	m.mappings = slices.Delete(m.mappings, first, end)
	mp.file.mapped.Remove(mp.inFile(mp.Range))
	if mp.file.aliased {
		for _, other := range m.mappings {
			if other.file == mp.file && other.inFile(other.Range).Overlaps(mp.inFile(mp.Range)) {
				mp.file.mapped.Add(other.inFile(other.Range))
			}
		}
	}
	for _, set := range []*memory.Set{&m.visible, &m.unannounced, &m.unpromised, &m.stale, &m.fresh} {
		set.Remove(mp.Range)
	}
	_ = m.space.Unmap(mp.Start) // add mapped it
	mp.pages.release()
	mp.copies.leave()
}
