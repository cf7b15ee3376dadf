// Package record turns a live run into a job.
//
// The job has a region for each mapping, and steps that map and unmap them. The
// recorder keeps what a replay's memory would hold. Where the live memory differs
// from that before a queue runs, the job gets a write step; where it differs after,
// an expectation.
package record

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"slices"

	"github.com/wavelift/wavelift/internal/datafile"
	"github.com/wavelift/wavelift/internal/frontend/aql"
	"github.com/wavelift/wavelift/internal/memory"
)

const (
	pageBytes = 4096
	// Changes closer than this share a write step.
	writeGap = 256
)

type page = [pageBytes]byte

var zeroPage page

// pages are by their place in the store. Those that are all zeros may be absent.
type pages map[memory.Address]*page

func (p pages) at(at memory.Address) []byte {
	if held := p[at]; held != nil {
		return held[:]
	}
	return zeroPage[:]
}

func (p pages) writable(at memory.Address) []byte {
	if p[at] == nil {
		p[at] = new(page)
	}
	return p[at][:]
}

// Job is a recording in progress.
type Job struct {
	folder

	layout
	first, replay pages
	results       memory.Set // pages that work has written

	document document
	writeAt  memory.Address // in the store
	write    []byte         // the step that is being gathered
	objects  []aql.Object
	numbers  Span // of the submissions so far
	stopped  bool
	cutShort string
}

// Prepare makes the folder for a recording, which must be new or empty.
func Prepare(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if len(entries) > 0 {
		err = errors.New("the folder " + dir + " is not empty, and a recording would mix with what is there")
	}
	return err
}

// New starts a recording. Its errors are kept for Save.
func New(dir, gpu, filter string) *Job {
	return &Job{folder: newFolder(dir), first: pages{}, replay: pages{}, layout: newLayout(),
		document: document{Format: 1, GPU: gpu, Filter: filter}}
}

// CutShort notes why a replay will stop where the run went on.
func (j *Job) CutShort(why string) { j.cutShort = cmp.Or(j.cutShort, why) }

// Stopped says that the last submission stopped, which leaves nothing to expect.
func (j *Job) Stopped() { j.stopped = true }

// differences calls f for each page of a view that the replay has otherwise, with its place in the store.
func (j *Job) differences(v view, f func(at memory.Address, now []byte)) {
	for at, rest := v.store, v.bytes(); len(rest) > 0; at, rest = at+pageBytes, rest[pageBytes:] {
		if now := rest[:pageBytes]; !bytes.Equal(now, j.replay.at(at)) {
			f(at, now)
			copy(j.replay.writable(at), now)
		}
	}
}

// ClientWrote brings the replay's memory to what a queue starts from.
func (j *Job) ClientWrote(space *memory.Space) {
	known := j.stored
	j.document.Steps = append(j.document.Steps, j.follow(space)...)
	for _, v := range j.views {
		j.differences(v, func(at memory.Address, now []byte) {
			if at < known {
				j.gather(v, at, j.replay.at(at), now, writeGap)
			} else {
				copy(j.first.writable(at), now)
			}
		})
		j.flushWrite(v)
	}
}

// Change records a write, within a page, that the client made while a queue ran. It has
// seen nothing of that run, so the replay makes the write beforehand.
func (j *Job) Change(at memory.Address, old, now []byte) {
	v, found := j.viewAt(at)
	if !found {
		return
	}
	at += v.store - v.Start
	j.gather(v, at, old, now, 0)
	j.flushWrite(v)
	replay := j.replay.writable(at &^ (pageBytes - 1))[at%pageBytes:]
	for i := range now {
		if old[i] != now[i] {
			replay[i] = now[i]
		}
	}
}

// gather adds the bytes that have changed to write steps.
func (j *Job) gather(v view, start memory.Address, old, now []byte, gap memory.Address) {
	for i := range now {
		if old[i] == now[i] {
			continue
		}
		at, end := start+memory.Address(i), j.writeAt+memory.Address(len(j.write))
		if len(j.write) == 0 || at < end || at-end > gap || end < start && !j.bridge(end, start) {
			j.flushWrite(v)
			j.writeAt, end = at, at
		}
		j.write = append(j.write, now[max(end, start)-start:i+1]...)
	}
}

// bridge extends the step over the unchanged end of the page before.
func (j *Job) bridge(from, to memory.Address) bool {
	if to%pageBytes != 0 {
		return false
	}
	j.write = append(j.write, j.replay.at(to - pageBytes)[from%pageBytes:]...)
	return true
}

func (j *Job) flushWrite(v view) {
	for part := range slices.Chunk(j.write, datafile.MaxExpansion) {
		j.document.Steps = append(j.document.Steps, step{Write: (j.writeAt - v.store + v.Start).String(), File: j.saveOnce("write", part)})
		j.writeAt += memory.Address(len(part))
	}
	j.write = j.write[:0]
}

// GPUWrote takes in what a queue has done.
func (j *Job) GPUWrote(space *memory.Space) {
	for _, v := range j.views {
		if v.isIn(space) { // A kernel that calls its host may have had it unmapped.
			j.differences(v, func(at memory.Address, _ []byte) { j.results.Add(memory.Range{Start: at, Size: pageBytes}) })
		}
	}
}
