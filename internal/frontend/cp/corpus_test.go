package cp_test

import (
	"context"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/frontend/cp/listing"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/internal/work"
)

// jobMachine has a job's memory, and runs no shader.
type jobMachine struct {
	*wavelift.GPU
	dispatches, draws int
	first             []work.Draw
	afterDraw         func()
}

func (*jobMachine) OnDevice(memory.Range) bool           { return false }
func (*jobMachine) Constant(memory.Range) (uint32, bool) { return 0, false }
func (*jobMachine) MapCoverage(uint64) error             { return nil }
func (*jobMachine) Samples() (uint64, error)             { return 0, nil }

func (m *jobMachine) Read(at memory.Address, into []byte, _ backend.Cause) error {
	return m.GPU.Read(at, into)
}

func (m *jobMachine) Record(_ context.Context, c work.Command) error {
	if !backend.Basic(c) {
		return backend.ErrNeedsHost
	}
	switch c := c.(type) {
	case *work.Dispatch:
		m.dispatches++
		return m.GPU.Read(c.Program.Entry, make([]byte, 4))
	case *work.Draw:
		m.draws++
		if m.draws <= 100 {
			m.first = append(m.first, *c)
			m.first[m.draws-1].Serial = 0
		}
		m.afterDraw()
		return m.GPU.Read(c.Vertex.Program.Entry, make([]byte, 4))
	}
	return nil
}

// TestCorpus runs every recorded stream to its end.
func TestCorpus(t *testing.T) {
	for _, corpus := range []string{"driver", "draws", "bench", "console"} {
		t.Run(corpus, func(t *testing.T) {
			jobs, _ := filepath.Glob(filepath.Join(testenv.Corpus(t, corpus), "*", "job.toml"))
			if len(jobs) == 0 {
				t.Fatal("no jobs")
			}
			for _, path := range jobs {
				t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
					if !reflect.DeepEqual(runJob(t, path, false), runJob(t, path, true)) {
						t.Error("the draws differ when each is decoded afresh")
					}
				})
			}
		})
	}
}

func runJob(t *testing.T, path string, afresh bool) []work.Draw {
	j, err := listing.OpenJob(path)
	if err != nil {
		t.Fatal(err)
	}
	defer j.Memory.Close()
	m := &jobMachine{GPU: j.Memory}
	p, walker := cp.New(j.GPU, m), cp.NewWalker(j.GPU, j.Memory)
	m.afterDraw = func() {
		if afresh && m.draws < 100 {
			p.ForgetDraws()
		}
	}
	err = j.Replay(func(s listing.Submission) error {
		err := walker.Walk(t.Context(), s.Queue, s.At, s.Dwords, func(v cp.Visit) error {
			if !v.Packet.Opcode().Known() || v.Packet.Check() != nil {
				t.Errorf("%v: %v", v.Place, v.Packet)
			}
			return nil
		})
		if err != nil {
			return err
		}
		return p.Submit(t.Context(), s.Queue, s.At, s.Dwords)
	})
	if err != nil {
		t.Fatal(err)
	}
	name := filepath.Base(filepath.Dir(path))
	switch {
	case strings.HasPrefix(name, "compute-") && m.draws > 0:
		t.Errorf("%d draws", m.draws)
	case name == "compute-chained" && m.dispatches < 600:
		t.Errorf("%d of 600 dispatches", m.dispatches)
	case m.draws+m.dispatches == 0 && name != "compute-transfer":
		t.Error("no work")
	}
	return m.first
}
