package gpu

import (
	"context"
	"errors"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

// scripted is a back end that logs its calls, and gives each command the next of its results.
type scripted struct {
	backend.Backend
	name    string
	log     *[]string
	results []error
	samples uint64
	last    work.Command
}

func (s *scripted) EndSpeculation(context.Context) error { *s.log = append(*s.log, "wait"); return nil }
func (s *scripted) Samples() (uint64, error)             { return s.samples, nil }

func (s *scripted) Record(_ context.Context, c work.Command) error {
	*s.log, s.last = append(*s.log, s.name), c
	err := s.results[0]
	s.results = s.results[1:]
	return err
}

func TestFallback(t *testing.T) {
	refusal, other, fault := stop.Refuse(stop.Place{}, "this"), stop.Refuse(stop.Place{}, "that"), &stop.Fault{What: "stray"}
	late := backend.LateRefusal{Refusal: refusal}
	for _, c := range []struct {
		name       string
		dispatches int
		indirect   memory.Address
		gpu, cpu   []error
		want       error
		calls      string
		moves      []Move
	}{
		{"accepted", 1, 0, []error{nil}, nil, nil, "gpu", nil},
		{"a fault is no refusal", 1, 0, []error{fault}, nil, fault, "gpu", nil},
		{"moved twice", 2, 0, []error{refusal, refusal}, []error{nil, nil}, nil, "gpu wait cpu gpu wait cpu", []Move{{"k", "this", 2}}},
		{"the CPU refuses too", 1, 0, []error{refusal}, []error{other}, other, "gpu wait cpu", nil},
		{"earlier work was refused", 3, 0, []error{refusal, nil, late}, []error{nil}, late, "gpu wait cpu gpu gpu", []Move{{"k", "this", 1}}},
		{"an indirect command goes back to the caller", 1, 64, []error{refusal}, nil, backend.ErrNeedsHost, "gpu", nil},
		{"unless earlier work was refused", 2, 64, []error{nil, late}, nil, late, "gpu gpu", nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			var log []string
			f := newFallback(&scripted{name: "gpu", log: &log, results: c.gpu}, new(memory.Space), backend.Options{})
			f.cpu = &scripted{name: "cpu", log: &log, results: c.cpu}
			var err error
			for range c.dispatches {
				err = f.Record(t.Context(), &work.Dispatch{Program: work.Program{Name: "k"}, Indirect: c.indirect})
			}
			if calls := strings.Join(log, " "); err != c.want || calls != c.calls || !reflect.DeepEqual(f.moves, c.moves) {
				t.Errorf("got %v, calls %q, moves %v\nwant %v, calls %q, moves %v", err, calls, f.moves, c.want, c.calls, c.moves)
			}
		})
	}
}

func TestAQueryCountsTheSamplesOfTheCPU(t *testing.T) {
	device := &scripted{log: new([]string), results: []error{nil}}
	f := newFallback(device, new(memory.Space), backend.Options{})
	f.cpu = &scripted{samples: 7}
	query := work.Query{At: 64, Base: 100}
	if err := f.Record(t.Context(), &query); err != nil || query.Base != 100 || *device.last.(*work.Query) != (work.Query{At: 64, Base: 107}) {
		t.Errorf("the device got %+v, the caller has %+v, and the error is %v", device.last, query, err)
	}
}

// refuser is a device whose copy of memory is all ones, and which refuses every command.
type refuser struct {
	backend.Backend
	space             *memory.Space
	stop              error // of earlier work
	read, invalidated memory.Set
	signal            backend.Signal
}

func (*refuser) Record(context.Context, work.Command) error { return stop.Refuse(stop.Place{}, "no") }
func (d *refuser) Invalidate(r memory.Range)                { d.invalidated.Add(r) }

func (d *refuser) Signal(_ context.Context, s backend.Signal) error {
	d.signal = s
	return nil
}

func (d *refuser) Read(_ context.Context, r memory.Range, _ backend.Cause) error {
	d.read.Add(r)
	if r.Start >= heap {
		return errors.Join(d.stop, d.space.Write(r.Start, slices.Repeat([]byte{1}, int(r.Size))))
	}
	return nil
}

const code, heap, from, to = 1 << 20, 1 << 30, heap + 5<<20, heap + 9<<20 + 8

// moveIncrement has the CPU store the word at from, plus one, at to.
func moveIncrement(t *testing.T, earlier error) (*fallback, *refuser, error) {
	program, err := isa.Target{}.Assemble(`
		v_mov_b32 v0, 0
		global_load_dword v1, v0, s[2:3]
		s_waitcnt vmcnt(0)
		v_add_nc_u32 v1, 1, v1
		global_store_dword v0, v1, s[0:1]
		s_endpgm`)
	if err != nil {
		t.Fatal(err)
	}
	device := &refuser{space: new(memory.Space), stop: earlier}
	for at, bytes := range map[memory.Address][]byte{code: append(program, make([]byte, 256)...), heap: make([]byte, 16<<20)} {
		if _, err := device.space.Map(at, bytes); err != nil {
			t.Fatal(err)
		}
	}
	d, err := cp.Settings{register.Named("COMPUTE_PGM_RSRC1"): 0xc0000, register.Named("COMPUTE_PGM_RSRC2"): 4 << 1, register.Named("COMPUTE_NUM_THREAD_X"): 1}.Compute(profile.GFX1030)
	if err != nil {
		t.Fatal(err)
	}
	d.Program.Entry, d.Groups = code, [3]uint32{1, 1, 1}
	d.UserData[0], d.UserData[2] = to, from
	f := newFallback(device, device.space, backend.Options{Budget: backend.DefaultBudget, Shared: true})
	return f, device, f.Record(t.Context(), d)
}

func TestAMoveCarriesOnlyWhatItTouches(t *testing.T) {
	f, device, err := moveIncrement(t, nil)
	if err != nil {
		t.Fatal(err)
	}
	if want := (memory.Set{{Start: code, Size: 64 << 10}, {Start: from, Size: 64 << 10}, {Start: to - 8, Size: 64 << 10}}); !slices.Equal(device.read, want) {
		t.Errorf("read back %v, want %v", device.read, want)
	}
	if want := (memory.Set{{Start: to - 8, Size: 4096}}); !slices.Equal(device.invalidated, want) {
		t.Errorf("invalidated %v, want %v", device.invalidated, want)
	}

	// A signal shows the result as it was then, under what the device wrote after it.
	client := make([]byte, 12)
	show := func(at memory.Address, bytes []byte) { copy(client[at-(to-4):], bytes) }
	if err := f.Signal(t.Context(), backend.Signal{Ranges: memory.Set{{Start: to - 4, Size: 12}}, Data: show}); err != nil {
		t.Fatal(err)
	}
	_ = device.space.Write(to, []byte{9, 9, 9, 9})
	device.signal.Data(to+4, []byte{7})
	device.signal.Done()
	if want := []byte{1, 1, 1, 1, 2, 1, 1, 1, 7, 1, 1, 1}; !slices.Equal(client, want) {
		t.Errorf("the client has %v, want %v", client, want)
	}
}

func TestAMoveReportsTheStopOfEarlierWork(t *testing.T) {
	fault := &stop.Fault{What: "stray"}
	if _, device, err := moveIncrement(t, fault); !errors.Is(err, fault) || len(device.invalidated) > 0 {
		t.Errorf("got %v, and invalidated %v", err, device.invalidated)
	}
}

// counting is a back end that notes the groups which it runs, after declining some offers.
type counting struct {
	backend.Backend
	declines  int
	compiling backend.Compiling
	groups    *[][3]uint32
	ran       int
}

func (*counting) EndSpeculation(context.Context) error { return nil }

func (c *counting) Record(_ context.Context, command work.Command) error {
	c.declines--
	if c.declines >= 0 {
		return &c.compiling
	}
	d := command.(*work.Dispatch)
	for i := range d.Groups[0] * d.Groups[1] * d.Groups[2] {
		*c.groups = append(*c.groups, [3]uint32{d.First[0] + i%d.Groups[0], d.First[1] + i/d.Groups[0]%d.Groups[1], d.First[2] + i/d.Groups[0]/d.Groups[1]})
		c.ran++
	}
	return nil
}

func TestTheCPURunsGroupsUntilTheDeviceIsReady(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	d := &work.Dispatch{Program: work.Program{Name: "k"}, First: [3]uint32{3, 0, 9}, Groups: [3]uint32{7, 5, 4}}
	var want [][3]uint32
	_ = (&counting{groups: &want}).Record(t.Context(), d)
	for _, declines := range []int{1, 2, 3, 1000} {
		var got [][3]uint32
		device, cpu := &counting{declines: declines, groups: &got}, &counting{groups: &got}
		f := newFallback(device, new(memory.Space), backend.Options{})
		f.cpu = cpu
		if err := f.Record(t.Context(), d); err != nil || !slices.Equal(got, want) {
			t.Errorf("after %d declines the groups are %v, and the error is %v", declines, got, err)
		}
		if cpu.ran == 0 || (device.ran == 0) != (declines == 1000) || len(f.moves) != 1 {
			t.Errorf("after %d declines the CPU ran %d groups and the device %d, in the moves %v", declines, cpu.ran, device.ran, f.moves)
		}
	}
}
