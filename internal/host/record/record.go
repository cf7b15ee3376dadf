// Package record turns a live run into a job.
//
// A job's regions never change, so it has one for all that was ever mapped at
// an address. The recorder keeps what a replay's memory would hold. Where the
// live memory differs from that before a submission, the job gets a write step;
// where it differs after, an expectation.
package record

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/wavelift/wavelift/internal/datafile"
	"github.com/wavelift/wavelift/internal/frontend/aql"
	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

const (
	pageBytes = 4096
	// Changes closer than this share a write step.
	writeGap = 256
	// Unbound sparse memory is recorded as zeros, unless there is more than this in a run.
	maxSparseBytes = 256 << 20
)

type page = [pageBytes]byte

var zeroPage page

// pages are by address. Those that are all zeros may be absent.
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
	began time.Time

	mapped        memory.Set
	first, replay pages
	results       memory.Set // pages that work has written

	document    document
	writeAt     memory.Address
	write       []byte // the step that is being gathered
	objects     []aql.Object
	submissions int
	stopped     bool
	doubts      []string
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
	return &Job{folder: newFolder(dir), began: time.Now(), first: pages{}, replay: pages{},
		document: document{Format: 1, GPU: gpu, Filter: filter}}
}

// Submissions counts the calls of Submit.
func (j *Job) Submissions() int { return j.submissions }

// Doubt notes why the job may not replay to the same bytes.
func (j *Job) Doubt(why string) {
	if !slices.Contains(j.doubts, why) {
		j.doubts = append(j.doubts, why)
	}
}

// Stopped says that the last submission stopped, which leaves nothing to expect.
func (j *Job) Stopped(err error) {
	j.stopped = true
	if fault, ok := errors.AsType[*stop.Fault](err); ok && j.mapped.Overlaps(memory.Range{Start: memory.Cut(fault.Address), Size: 1}) {
		j.Doubt("a job cannot unmap the address of the fault, which was mapped earlier")
	}
}

// clientRegions leaves out the GDS and the coverage target, which a replay has of its own.
func clientRegions(space *memory.Space) []*memory.Region {
	return slices.DeleteFunc(slices.Clone(space.Regions()), func(r *memory.Region) bool { return r.Start == work.GDS || r.Start>>32 == work.CoverageTarget>>32 })
}

// differences calls f for each page of the space that the replay has otherwise.
func (j *Job) differences(space *memory.Space, f func(at memory.Address, now []byte)) {
	compare := func(at memory.Address, now []byte) {
		if !bytes.Equal(now, j.replay.at(at)) {
			f(at, now)
		}
	}
	for _, region := range clientRegions(space) {
		for offset := 0; offset < len(region.Bytes); offset += pageBytes {
			compare(region.Start+memory.Address(offset), region.Bytes[offset:][:pageBytes])
		}
	}
	for _, hole := range space.Sparse {
		for _, known := range j.mapped.Overlapping(hole) {
			for part, at := known.Common(hole), max(known.Start, hole.Start); at < part.End(); at += pageBytes {
				compare(at, zeroPage[:])
			}
		}
	}
}

// ClientWrote brings the replay's memory to what a submission starts from.
func (j *Job) ClientWrote(space *memory.Space) {
	j.differences(space, func(at memory.Address, now []byte) {
		if j.mapped.Overlaps(memory.Range{Start: at, Size: 1}) {
			j.gather(at, j.replay.at(at), now, writeGap)
		} else {
			copy(j.first.writable(at), now)
		}
		copy(j.replay.writable(at), now)
	})
	j.flushWrite()
	for _, region := range clientRegions(space) {
		j.mapped.Add(region.Range)
	}
	for _, hole := range space.Sparse {
		if hole.Size <= maxSparseBytes {
			j.mapped.Add(hole)
		}
	}
}

// Change records a write, within a page, that the client made while a
// submission ran. The replay makes it beforehand.
func (j *Job) Change(at memory.Address, old, now []byte) {
	j.gather(at, old, now, 0)
	j.flushWrite()
	replay := j.replay.writable(at &^ (pageBytes - 1))[at%pageBytes:]
	for i := range now {
		if old[i] != now[i] {
			replay[i] = now[i]
		}
	}
}

// gather adds the bytes that have changed to write steps.
func (j *Job) gather(start memory.Address, old, now []byte, gap memory.Address) {
	for i := range now {
		if old[i] == now[i] {
			continue
		}
		at, end := start+memory.Address(i), j.writeAt+memory.Address(len(j.write))
		if len(j.write) == 0 || at < end || at-end > gap || end < start && !j.bridge(end, start) {
			j.flushWrite()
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

func (j *Job) flushWrite() {
	for part := range slices.Chunk(j.write, datafile.MaxExpansion) {
		j.document.Steps = append(j.document.Steps, step{Write: j.writeAt.String(), File: j.saveOnce("write", part)})
		j.writeAt += memory.Address(len(part))
	}
	j.write = j.write[:0]
}

// GPUWrote takes in what a submission has done. A job has no aliases, so the replay
// writes the pages that have some after the submission.
func (j *Job) GPUWrote(space *memory.Space) {
	j.differences(space, func(at memory.Address, now []byte) {
		if page := (memory.Range{Start: at, Size: pageBytes}); space.Aliases().Bytes.Overlaps(page) {
			j.gather(at, j.replay.at(at), now, writeGap)
		} else {
			j.results.Add(page)
		}
		copy(j.replay.writable(at), now)
	})
	j.flushWrite()
}

var queueNames = map[cp.Queue]string{cp.Graphics: "gfx", cp.Compute: "compute", cp.DMA: "dma"}

// Submit records a submission's command buffers.
func (j *Job) Submit(number int, queue cp.Queue, buffers []memory.Range) {
	j.submissions++
	for _, b := range buffers {
		if b.Size > 0 {
			j.document.Steps = append(j.document.Steps, step{
				Submit: queueNames[queue], Address: b.Start.String(), Dwords: b.Size / 4, Label: fmt.Sprint("submission ", number),
			})
		}
	}
}

// SubmitAQL records a submission of packets from the ring of the amd_queue_t at an address.
func (j *Job) SubmitAQL(number int, queue memory.Address, packets memory.Range) {
	j.submissions++
	j.document.Steps = append(j.document.Steps, step{
		AQL: packets.Start.String(), Packets: packets.Size / aql.PacketBytes, Queue: queue.String(), Label: fmt.Sprint("submission ", number),
	})
}

// Loaded records the code objects that are new among all that the runtime has loaded.
func (j *Job) Loaded(objects []aql.Object) {
	for _, o := range objects {
		if !slices.Contains(j.objects, o) {
			j.document.Steps = append(j.document.Steps, step{Loaded: j.saveOnce("object", o.Bytes()), Address: o.Start.String()})
		}
	}
	j.objects = slices.Clone(objects)
}

// Preamble records commands that give a queue the state left by earlier submissions.
func (j *Job) Preamble(queue cp.Queue, commands []uint32) {
	if len(commands) == 0 {
		return
	}
	name := queueNames[queue] + "-registers"
	data, _ := binary.Append(nil, binary.LittleEndian, commands)
	j.document.Memory = append(j.document.Memory, region{Name: name, Size: uint64(len(data)), File: j.save(name, data)})
	j.document.Steps = append(j.document.Steps, step{Submit: queueNames[queue], Memory: name})
}
