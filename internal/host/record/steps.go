package record

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/wavelift/wavelift/internal/frontend/aql"
	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/memory"
)

// nameOf returns a queue's kind, and its index among the compute queues.
func nameOf(queue cp.Queue) (kind string, index any) {
	switch queue {
	case cp.Graphics:
		return "gfx", nil
	case cp.DMA:
		return "dma", nil
	case cp.Compute:
		return "compute", nil
	}
	return "compute", int(queue - cp.Compute)
}

// Turn is a queue running one buffer of a submission, to its end or to a wait.
type Turn struct {
	Buffer         memory.Range
	Resumes, Waits bool // it starts at a wait, and ends at one
	Timestamps     []uint64
}

// Ran records a turn of a submission.
func (j *Job) Ran(number int, queue cp.Queue, t Turn) {
	kind, index := nameOf(queue)
	s := step{Queue: index, Waits: t.Waits, Timestamps: t.Timestamps, Label: j.label(number)}
	switch {
	case t.Resumes:
		s.Resume = kind
	case t.Buffer.Size > 0:
		s.Submit, s.Address, s.Dwords = kind, t.Buffer.Start.String(), t.Buffer.Size/4
	default:
		return
	}
	j.document.Steps = append(j.document.Steps, s)
}

// RanAQL records a submission of packets from the ring of the amd_queue_t at an address.
func (j *Job) RanAQL(number int, queue memory.Address, t Turn) {
	j.document.Steps = append(j.document.Steps, step{
		AQL: t.Buffer.Start.String(), Packets: t.Buffer.Size / aql.PacketBytes, Queue: queue.String(), Timestamps: t.Timestamps, Label: j.label(number),
	})
}

// label also counts the submission.
func (j *Job) label(number int) string {
	j.numbers = Span{cmp.Or(j.numbers.First, number), max(j.numbers.Last, number)}
	return fmt.Sprint("submission ", number)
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

// Preamble records what gives a queue the state left by earlier submissions.
func (j *Job) Preamble(queue cp.Queue, commands []uint32, rest cp.Leftovers) {
	kind, index := nameOf(queue)
	if len(commands) > 0 {
		name := fmt.Sprint(kind, cmp.Or[any](index, ""), "-registers")
		data, _ := binary.Append(nil, binary.LittleEndian, commands)
		j.document.Memory = append(j.document.Memory, regionTable{Name: name, Size: uint64(len(data)), File: j.save(name, data)})
		j.document.Steps = append(j.document.Steps, step{Submit: kind, Queue: index, Memory: name})
	}
	if rest == (cp.Leftovers{}) {
		return
	}
	s := step{Restore: kind, Queue: index, Predicate: rest.NonZero, Skips: rest.Skips}
	if counts := slices.Concat(rest.Needed[:], rest.Written[:]); slices.Max(counts) != 0 {
		s.StreamOut = counts
	}
	if rest.Statistics != nil {
		data, _ := binary.Append(nil, binary.LittleEndian, rest.Statistics)
		for count := range slices.Chunk(data, 8) {
			s.Statistics = append(s.Statistics, binary.LittleEndian.Uint64(count))
		}
	}
	if rest.AtomicReturn != 0 {
		s.AtomicReturn = fmt.Sprintf("%#x", rest.AtomicReturn)
	}
	j.document.Steps = append(j.document.Steps, s)
}

// Restore records what the queues share, after submissions that the job does not have.
func (j *Job) Restore(gds []byte, samples uint64, queried bool) {
	s := step{Restore: "gpu"}
	if gds = bytes.TrimRight(gds, "\x00"); len(gds) > 0 {
		s.File = j.saveOnce("gds", gds)
	}
	if queried || samples != 0 {
		s.Samples = &samples
	}
	if s.File != "" || s.Samples != nil || j.numbers.First != 0 {
		j.document.Steps = append(j.document.Steps, s)
	}
}
