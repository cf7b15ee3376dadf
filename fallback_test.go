package wavelift

import (
	"context"
	"reflect"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// scripted is a back end that logs its calls, and gives each dispatch the next of its results.
type scripted struct {
	backend.Backend
	name    string
	log     *[]string
	results []error
}

func (s *scripted) note(call string) { *s.log = append(*s.log, s.name+"."+call) }
func (s *scripted) Finish() error    { return nil }
func (s *scripted) Read(context.Context, memory.Range, backend.Cause) error {
	s.note("pull")
	return nil
}
func (s *scripted) Invalidate(memory.Range) { s.note("changed") }

func (s *scripted) Record(context.Context, work.Command) error {
	s.note("dispatch")
	err := s.results[0]
	s.results = s.results[1:]
	return err
}

func TestFallback(t *testing.T) {
	refusal, other, fault := stop.Refuse(Place{}, "this"), stop.Refuse(Place{}, "that"), &Fault{What: "stray"}
	const move = "gpu.dispatch gpu.pull cpu.dispatch gpu.changed"
	for _, c := range []struct {
		name       string
		dispatches int
		gpu, cpu   []error
		want       error
		calls      string
		moves      []Move
	}{
		{"accepted", 1, []error{nil}, nil, nil, "gpu.dispatch", nil},
		{"a fault is no refusal", 1, []error{fault}, nil, fault, "gpu.dispatch", nil},
		{"moved twice", 2, []error{refusal, refusal}, []error{nil, nil}, nil, move + " " + move, []Move{{"k", "this", 2}}},
		{"the CPU refuses too", 1, []error{refusal}, []error{other}, other, move, nil},
		{"moved after other work", 2, []error{nil, refusal, refusal}, []error{nil}, nil, "gpu.dispatch gpu.dispatch " + move, []Move{{"k", "this", 1}}},
		{"earlier work was refused", 2, []error{nil, refusal, nil}, nil, refusal, "gpu.dispatch gpu.dispatch gpu.dispatch", nil},
		{"both were refused", 2, []error{nil, refusal, other}, nil, refusal, "gpu.dispatch gpu.dispatch gpu.dispatch", nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			var log []string
			f := &fallback{Backend: &scripted{name: "gpu", log: &log, results: c.gpu}, cpu: &scripted{name: "cpu", log: &log, results: c.cpu}}
			var err error
			for range c.dispatches {
				err = f.Record(t.Context(), &work.Dispatch{Program: work.Program{Name: "k"}})
			}
			if calls := strings.Join(log, " "); err != c.want || calls != c.calls || !reflect.DeepEqual(f.moves, c.moves) {
				t.Errorf("got %v, calls %q, moves %v\nwant %v, calls %q, moves %v", err, calls, f.moves, c.want, c.calls, c.moves)
			}
		})
	}
}
