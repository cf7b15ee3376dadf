package cp_test

import (
	"context"
	"errors"
	"flag"
	"testing"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/frontend/cp/listing"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

var (
	recording  = flag.String("recording", "", "the job whose frame BenchmarkRecordedFrame repeats")
	submission = flag.String("submission", "submission 3", "the label of that frame's steps")
)

// idleMachine has a job's memory, takes every command and does nothing. All
// metadata is uncompressed, and all else is on the device.
type idleMachine struct {
	jobMachine
	waits int // reads of what the device decides
}

func (*idleMachine) OnDevice(memory.Range) bool           { return true }
func (*idleMachine) Constant(memory.Range) (uint32, bool) { return 0xffff_ffff, true }

func (m *idleMachine) Read(at memory.Address, into []byte, why backend.Cause) error {
	if why != backend.ForPacket {
		m.waits++
	}
	return m.jobMachine.Read(at, into, why)
}

func (m *idleMachine) Record(_ context.Context, c work.Command) error {
	if _, ok := c.(*work.Draw); ok {
		m.draws++
	}
	return nil
}

func BenchmarkRecordedFrame(b *testing.B) {
	if *recording == "" {
		b.Skip("it needs -recording")
	}
	j, err := listing.OpenJob(*recording)
	if err != nil {
		b.Fatal(err)
	}
	defer j.Memory.Close()
	m := &idleMachine{jobMachine: jobMachine{GPU: j.Memory}}
	p := cp.New(j.GPU, m)
	var frame []listing.Submission
	submit := func(s listing.Submission) error { return p.Submit(b.Context(), s.Queue, s.At, s.Dwords) }
	err = j.Replay(func(s listing.Submission) error {
		if s.Label == *submission {
			frame = append(frame, s)
		} else if frame != nil {
			return context.Canceled // later steps may write over the frame's commands
		}
		return submit(s)
	})
	if frame == nil || err != nil && !errors.Is(err, context.Canceled) {
		b.Fatalf("%d steps are labelled %q: %v", len(frame), *submission, err)
	}
	m.draws, m.waits = 0, 0
	b.ReportAllocs()
	for b.Loop() {
		for _, s := range frame {
			if err := submit(s); err != nil {
				b.Fatal(err)
			}
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(m.draws), "ns/draw")
	b.ReportMetric(float64(m.waits)/float64(b.N), "waits/op")
}
