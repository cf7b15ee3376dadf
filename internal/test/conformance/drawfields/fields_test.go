package drawfields

import (
	"bytes"
	_ "embed"
	"flag"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/gpu"
	"github.com/wavelift/wavelift/internal/test/scene"
)

var stale = flag.Bool("stale", false, "also try the fields in the table, which takes minutes")

// field is one of a register, or all of one that has none.
type field struct {
	id register.ID
	register.Field
}

func (f field) String() string { return f.id.String() + "." + f.Name }

// drawFields lists those of the context, user config and graphics SH registers.
func drawFields() (all []field) {
	graphics := register.Bank{Start: register.SH.Start, End: register.COMPUTE_DISPATCH_INITIATOR}
	for _, bank := range []register.Bank{graphics, register.Context, register.UserConfig} {
		for id := bank.Start; id < bank.End; id++ {
			if _, named := register.Lookup(id.String()); named && id.Fields() == nil {
				all = append(all, field{id, register.Field{Width: 32}})
			}
			for _, f := range id.Fields() {
				all = append(all, field{id, f})
			}
		}
	}
	return all
}

// others returns the values to try in place of one: the small ones first, since a count may
// make a long draw. In a float they change the sign and the size.
func (f field) others(value uint32) (others []uint32) {
	ones := f.Mask() >> f.Low
	for _, other := range []uint32{0, value ^ 1, value + 1, value ^ 4, value ^ (ones>>1 + 1), value ^ 0x3e00_0000, value ^ 0x7f00_0000, ones} {
		other &= ones
		if other != value && !slices.Contains(others, other) {
			others = append(others, other)
		}
	}
	return others
}

//go:embed inert.txt
var inertTable string

// inertPatterns returns the table's patterns, as REGISTER.FIELD.
func inertPatterns(t *testing.T) (patterns []string) {
	reason := false
	for line := range strings.Lines(inertTable) {
		switch words := strings.Fields(line); {
		case len(words) == 0:
			reason = false
		case words[0] == "#":
			reason = true
		case !reason:
			t.Errorf("inert.txt gives no reason for %s", words[0])
		case len(words) == 1:
			patterns = append(patterns, words[0]+".*")
		default:
			for _, name := range words[1:] {
				patterns = append(patterns, words[0]+"."+name)
			}
		}
	}
	return patterns
}

// trial is a scene, and what it leaves when no field is changed.
type trial struct {
	name string
	scene.Scene
	want *scene.Result
}

type tester struct {
	*testing.T
	gpu    *scene.Machine
	trials []*trial // the one that last showed a field comes first
}

// shows reports whether a value of a field changes what a scene leaves, or stops it.
func (t *tester) shows(s *trial, f field, value uint32) bool {
	d := s.Draws[0]
	d.Registers = maps.Clone(d.Registers)
	d.Registers.SetField(f.id, f.Field, value)
	got, err := t.gpu.Run(t.Context(), &scene.Scene{Draws: []scene.Draw{d}, Surfaces: s.Surfaces})
	return err != nil || got.Samples != s.want.Samples || !bytes.Equal(got.Stores, s.want.Stores) || !bytes.Equal(got.Surfaces, s.want.Surfaces)
}

// matters says where a field shows, if it does.
func (t *tester) matters(f field) string {
	for i, s := range t.trials {
		for _, value := range f.others(f.Of(s.Draws[0].Registers.Get(f.id))) {
			if t.shows(s, f, value) {
				t.trials = slices.Insert(slices.Delete(t.trials, i, i+1), 0, s)
				return fmt.Sprintf("as %#x in the scene %q", value, s.name)
			}
		}
	}
	return ""
}

func TestEachFieldMattersOrHasAReason(outer *testing.T) {
	t := &tester{T: outer, gpu: scene.Open(outer, gpu.CPU)}
	defer t.gpu.Close()
	for _, name := range slices.Sorted(maps.Keys(scenes)) {
		b := newBase()
		scenes[name](b)
		s := &trial{name: name, Scene: b.finish()}
		var err error
		if s.want, err = t.gpu.Run(t.Context(), &s.Scene); err != nil {
			t.Errorf("the scene %q: %v", name, err)
			continue
		}
		if bytes.Equal(s.want.Surfaces, s.Surfaces) {
			t.Errorf("the scene %q draws nothing", name)
		}
		if same := (field{id: register.CB_TARGET_MASK}); t.shows(s, same, 0) {
			t.Fatalf("the scene %q does not repeat", name)
		}
		t.trials = append(t.trials, s)
	}

	const mostMissed = 40 // each is tried in every scene
	patterns, used, all := inertPatterns(outer), map[string]bool{}, drawFields()
	tried, missed := 0, 0
	for _, f := range all {
		name, inert := f.String(), false
		for _, pattern := range patterns {
			if matches, _ := path.Match(pattern, name); matches {
				inert, used[pattern] = true, true
			}
		}
		if inert && !*stale {
			continue
		}
		tried++
		if missed == mostMissed {
			t.Fatal("there may be more")
		}
		if where := t.matters(f); where == "" && !inert {
			missed++
			t.Errorf("%v changes nothing, is not refused, and has no reason in inert.txt", f)
		} else if where != "" && inert {
			t.Errorf("%v is in inert.txt, and matters %s", f, where)
		}
	}
	for _, pattern := range patterns {
		if !used[pattern] {
			t.Errorf("inert.txt has %s, which names no field", pattern)
		}
	}
	t.Logf("tried %d of %d fields, in %d scenes", tried, len(all), len(scenes))
}
