package compiler

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/diskcache"
	"github.com/wavelift/wavelift/internal/memory"
)

// withProduct has a float product for the preamble to compute.
const withProduct = "v_mul_f32 v3, s8, s8 | v_xor_b32 v2, v2, v3 |"

// newRun prepares a dispatch as a new process would.
func newRun(t testing.TB, g *guest, target Target, disk *diskcache.Cache) *Binding {
	binding, err := (&Cache{Disk: disk}).Prepare(&g.Dispatch, target, g)
	if err != nil {
		t.Fatal(err)
	}
	return binding
}

func TestAStoredModuleIsWhatTranslationGives(t *testing.T) {
	t.Setenv("WAVELIFT_DUMP_IR", "")
	for name, c := range map[string]struct {
		change   func(*testing.T, *guest, *Target)
		restored bool
	}{
		"nothing":         {func(*testing.T, *guest, *Target) {}, true},
		"the name":        {func(_ *testing.T, g *guest, _ *Target) { g.Program.Name = "other" }, true},
		"the code":        {func(t *testing.T, g *guest, _ *Target) { *g = *newGuest(t, withProduct+"v_not_b32 v2, v2") }, false},
		"the state":       {func(_ *testing.T, g *guest, _ *Target) { g.State.Mode ^= 0x30 }, false},
		"the device":      {func(_ *testing.T, _ *guest, target *Target) { target.Host.F32.FusedFMA = false }, false},
		"the floats":      {func(_ *testing.T, _ *guest, target *Target) { target.HostFloat = true }, false},
		"the lowering":    {func(t *testing.T, _ *guest, _ *Target) { t.Setenv("WAVELIFT_LOWERING", "subgroup") }, false},
		"other arguments": {func(_ *testing.T, g *guest, _ *Target) { g.setArguments(outputAt+64, inputAt+128, 99) }, true},
		"the grid":        {func(_ *testing.T, g *guest, _ *Target) { g.Groups[1] = 7 }, true},
		"the code's address": {func(_ *testing.T, g *guest, _ *Target) {
			g.Program.Entry += 1 << 20
			_, _ = g.Map(g.Program.Entry, slices.Clone(g.Find(codeAt).Bytes))
		}, true},
		"a guard":       {func(_ *testing.T, g *guest, _ *Target) { g.setArguments(inputAt+1, outputAt, 10) }, false},
		"what is there": {func(_ *testing.T, g *guest, _ *Target) { _ = g.Unmap(inputAt) }, false},
		"the file": {func(t *testing.T, _ *guest, _ *Target) {
			files, _ := filepath.Glob(filepath.Join(os.Getenv(diskcache.Variable), "*", "*"))
			if len(files) != 1 || os.Truncate(files[0], 100) != nil {
				t.Fatalf("cannot damage %v", files)
			}
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(diskcache.Variable, t.TempDir())
			g, target := newGuest(t, withProduct), nvidia
			if newRun(t, g, target, OpenDisk()).Module.Restored {
				t.Fatal("an empty folder gave a module")
			}
			c.change(t, g, &target)
			got, want := newRun(t, g, target, OpenDisk()), newRun(t, g, target, nil)
			if got.Module.Restored != c.restored {
				t.Errorf("restored is %v", got.Module.Restored)
			}
			facets := func(b *Binding) []any {
				m := *b.Module.Module
				m.Tables = append([]uint32{}, m.Tables...)
				return []any{m, b.Module.Stats, b.Params, slices.Concat([]memory.Range{}, b.Reads, b.Writes)}
			}
			if !reflect.DeepEqual(facets(got), facets(want)) {
				t.Error("the binding is not that of a translation")
			}
		})
	}
}

func TestModulesWithDifferentGuardsAreKeptSideBySide(t *testing.T) {
	t.Setenv("WAVELIFT_DUMP_IR", "")
	t.Setenv(diskcache.Variable, t.TempDir())
	g := newGuest(t, "s_setreg_b32 hwreg(HW_REG_MODE, 0, 2), s8 | v_add_f32 v2, 1.0, v2")
	for run, mode := range []uint32{0, 1, 2, 1, 0, 2} {
		g.setArguments(inputAt, outputAt, mode)
		if got := newRun(t, g, nvidia, OpenDisk()).Module.Restored; got != (run >= 3) {
			t.Errorf("run %d: restored is %v", run, got)
		}
	}
}

// BenchmarkDisk lifts a program, and then translates it or finds it on disk.
func BenchmarkDisk(b *testing.B) {
	for name, folder := range map[string]string{"translated": "off", "restored": b.TempDir()} {
		b.Run(name, func(b *testing.B) {
			b.Setenv(diskcache.Variable, folder)
			g, disk := newGuest(b, strings.Repeat("v_xor_b32 v3, v0, v2 | v_mad_u32_u24 v2, v2, v3, v0 | v_fma_f32 v2, v2, v3, v2 |", 256)), OpenDisk()
			newRun(b, g, nvidia, disk)
			for b.Loop() {
				newRun(b, g, nvidia, disk)
			}
		})
	}
}
