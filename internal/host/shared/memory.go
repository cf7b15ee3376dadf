//go:build linux

package shared

import (
	"context"
	"iter"
	"slices"
	"sort"
	"sync"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/live"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
)

// PageSize divides every address, size and offset.
const PageSize = 4096

// Promise is what a client says about its use of a mapping.
type Promise struct {
	Announced bool // it calls Announce for what it writes
	GPUOnly   bool // it does not touch the bytes, nor want them after Unmap
}

// mapping is a part of a file at a guest address.
type mapping struct {
	memory.Range
	Promise
	file    *File
	offset  uint64
	aliases []*mapping // which have some of the same bytes of the file

	shared, pages []byte
	private, twin []byte // nil if the GPU works on shared
}

// Observer is shown a change within one page.
type Observer func(at memory.Address, old, now []byte)

// Memory is a GPU's mappings. Its methods are for when the GPU is idle.
type Memory struct {
	// OnLateChange, if set, hears what the client wrote while a submission ran.
	OnLateChange Observer
	// OnAlias, if set, hears what work has changed by writing at another address.
	OnAlias Observer

	gpu        live.Parts
	device     backend.Backend
	alwaysCopy bool
	files      map[[2]uint64]*File
	mappings   []*mapping // by address
	aliased    memory.Set
	standIns   []*memory.Region // for sparse memory: see sparse.go

	// These are about private copies.
	used    memory.Set     // not holes in the file; reading a hole would fill it
	stale   memory.Set     // to refresh, whatever was promised
	written memory.Set     // to publish
	signals []memory.Range // written by packets, in order; to publish last
	fresh   memory.Set     // the client's writes that no full refresh has followed

	unsettled   bool // work has run since aliases last agreed
	mustRefresh bool // the client may have let the submission go on
}

// New takes over a GPU's memory, which is empty.
func New(gpu live.Parts, alwaysCopy bool) *Memory {
	m := &Memory{gpu: gpu, device: *gpu.Device, alwaysCopy: alwaysCopy || !gpu.OnCPU, files: map[[2]uint64]*File{}}
	*gpu.Device = watcher{m.device, m}
	if !gpu.OnCPU {
		var writers sync.Mutex // Work that moves to the CPU has several.
		gpu.Space.OnWrite = func(r memory.Range) {
			writers.Lock()
			defer writers.Unlock()
			m.written.Add(r)
		}
	}
	return m
}

// Close unmaps everything. The GPU must be closed first.
func (m *Memory) Close() {
	for _, mp := range m.mappings {
		release(mp.pages, mp.private, mp.twin)
	}
	for _, region := range m.standIns {
		release(region.Bytes)
	}
	for _, f := range m.files {
		f.Close()
	}
}

func (m *Memory) bounds(r memory.Range) (first, end int) {
	first = sort.Search(len(m.mappings), func(i int) bool { return m.mappings[i].End() > r.Start })
	end = sort.Search(len(m.mappings), func(i int) bool { return m.mappings[i].Start >= r.End() })
	return first, max(first, end)
}

// parts yields the parts of a set that are in private copies, each with its mapping.
func (m *Memory) parts(set ...memory.Range) iter.Seq2[*mapping, memory.Range] {
	return func(yield func(*mapping, memory.Range) bool) {
		for _, r := range set {
			first, end := m.bounds(r)
			for _, mp := range m.mappings[first:end] {
				if mp.private != nil && r.Size > 0 && !yield(mp, mp.Common(r)) {
					return
				}
			}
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

// Map puts a part of a file in place of what is at r. It takes over the file.
func (m *Memory) Map(r memory.Range, file *File, offset uint64, promise Promise) error {
	if known := m.files[file.identity]; known != nil {
		file.Close()
		file = known
	}
	m.files[file.identity] = file
	defer m.closeUnusedFiles(append(m.filesAt(r), file))
	if err := m.remove(r, true); err != nil {
		return err
	}
	return m.add(&mapping{Range: r, Promise: promise, file: file, offset: offset})
}

// MapSparse puts sparse memory in place of what is at r.
func (m *Memory) MapSparse(r memory.Range) error {
	err := m.Unmap(r)
	m.gpu.Space.Sparse.Add(r)
	return err
}

// Unmap removes what is at r.
func (m *Memory) Unmap(r memory.Range) error {
	defer m.closeUnusedFiles(m.filesAt(r))
	return m.remove(r, false)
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
		if len(f.mappings) == 0 && m.files[f.identity] == f {
			delete(m.files, f.identity)
			f.Close()
		}
	}
}

func (m *Memory) add(mp *mapping) (err error) {
	mp.shared, mp.pages, err = mp.file.mapPages(mp.offset, mp.Size)
	bytes := mp.shared
	if err == nil && (m.alwaysCopy || !mp.file.sealed) {
		if mp.twin, err = zeros(mp.Size); err == nil {
			mp.private, err = zeros(mp.Size)
		}
		bytes = mp.private
	}
	if err == nil {
		_, err = m.gpu.Space.Map(mp.Start, bytes)
	}
	if err != nil {
		release(mp.pages, mp.private, mp.twin)
		return stop.Refuse(stop.Place{}, "the host cannot map %#x bytes for %v: %v", mp.Size, mp.Start, err)
	}
	at, _ := m.bounds(mp.Range)
	m.mappings = slices.Insert(m.mappings, at, mp)
	mp.file.mappings = append(mp.file.mappings, mp)
	if mp.private == nil {
		return nil
	}
	m.stale.Add(mp.Range)
	for _, other := range mp.file.mappings {
		if other == mp || !other.inFile(other.Range).Overlaps(mp.inFile(mp.Range)) {
			continue
		}
		if err := m.reveal(other); err != nil {
			return err
		}
		mp.aliases, other.aliases = append(mp.aliases, other), append(other.aliases, mp)
		m.aliased.Add(mp.Range)
		m.aliased.Add(other.Range)
	}
	return nil
}

// remove takes r out of the address space. It keeps the contents of what only
// the GPU uses if asked to, and of a mapping that it only cuts.
func (m *Memory) remove(r memory.Range, keep bool) error {
	m.dropStandIns(r)
	m.gpu.Space.Sparse.Remove(r)
	first, end := m.bounds(r)
	for _, mp := range slices.Clone(m.mappings[first:end]) {
		if keep || !r.Holds(mp.Range) {
			if err := m.reveal(mp); err != nil {
				return err
			}
		}
		m.drop(mp)
		for _, rest := range []memory.Range{memory.Between(mp.Start, max(mp.Start, r.Start)), memory.Between(min(mp.End(), r.End()), mp.End())} {
			if rest.Size == 0 {
				continue
			}
			if err := m.add(&mapping{Range: rest, Promise: mp.Promise, file: mp.file, offset: uint64(mp.inFile(rest).Start)}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *Memory) drop(mp *mapping) {
	is := func(other *mapping) bool { return other == mp }
	m.mappings, mp.file.mappings = slices.DeleteFunc(m.mappings, is), slices.DeleteFunc(mp.file.mappings, is)
	for _, other := range mp.aliases {
		if other.aliases = slices.DeleteFunc(other.aliases, is); len(other.aliases) == 0 {
			m.aliased.Remove(other.Range)
		}
	}
	for _, set := range []*memory.Set{&m.aliased, &m.used, &m.stale, &m.written, &m.fresh} {
		set.Remove(mp.Range)
	}
	_ = m.gpu.Space.Unmap(mp.Start) // add mapped it
	release(mp.pages, mp.private, mp.twin)
}

// Aliased reports whether some bytes of a file are at two addresses.
func (m *Memory) Aliased() bool { return len(m.aliased) > 0 }

// Space returns the address space, with all that work has left there.
func (m *Memory) Space() (*memory.Space, error) { return m.gpu.Space, m.pull(memory.All) }

func (m *Memory) pull(r memory.Range) error {
	return m.device.Read(context.Background(), r, backend.ForCaller)
}
