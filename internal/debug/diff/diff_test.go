package diff

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/debug/explain/explaintest"
)

// Two guests on the CPU stand for one guest on two back ends.
var cpu = wavelift.Options{Backend: wavelift.CPU}

const (
	agree = "v_mov_b32 v1, 1"
	// These words are fused on gfx1030 and give 0x33800000, and on gfx1013 give 0.
	differ = "v_mov_b32 v1, 0x3f800800; v_mov_b32 v2, 0xbf801000; .long 0xd5400001, 0x040a0301"
	// v_mac_f32, which gfx1030 lacks.
	refusedByOne = ".long 0x3e020301"
	faultsInOne  = differ + "; v_readfirstlane_b32 s0, v1; s_add_u32 s0, s0, 0x200000"
	faults       = "s_mov_b32 s1, 7"
)

func compare(t *testing.T, o Options, programs ...string) (*Result, error) {
	const clock = "c0044000 00110509 0 0 300000 0" // COPY_DATA of the time, which differs between any two runs
	c := explaintest.Compute{Before: clock}
	for _, program := range programs {
		c.Programs = append(c.Programs, "v_lshlrev_b32 v0, 2, v0;"+program+"; global_store_dword v0, v1, s[0:1] offset:8")
	}
	other := Side{c.Job(t), cpu}
	c.GPU = "gfx1013"
	return Run(t.Context(), Side{c.Job(t), cpu}, other, o)
}

func TestDispatches(t *testing.T) {
	for _, c := range []struct {
		Options
		programs []string
		want     string
	}{
		{Options{}, []string{agree, agree}, "same 2"},
		{Options{}, []string{agree, differ, agree, differ}, "different 2; 2: 32 from out+0x8 0 33800000"},
		{Options{All: true}, []string{differ, "s_mov_b32 exec_lo, 0", differ}, "different 3; 1: 32 from out+0x8 0 33800000; 3: 32 from out+0x8 0 33800000"},
		{Options{Tolerance: 0x33800000 - 1}, []string{differ}, "different 1; 1: 32 from out+0x8 0 33800000"},
		{Options{Tolerance: 0x33800000}, []string{differ}, "same 1"},
		{Options{}, []string{agree, faultsInOne}, "different 1; 2: fault"},
		{Options{}, []string{faults}, "same 0fault"},
	} {
		r, err := compare(t, c.Options, c.programs...)
		if err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprintf("%s %d%.5s", r.Status, r.Dispatches, r.Stop)
		for _, d := range r.Differences {
			got += fmt.Sprintf("; %d: %.5s", d.Place.Dispatch, d.VulkanStop)
			if d.Dwords > 0 {
				got += fmt.Sprintf("%d from %s %x %x", d.Dwords, d.First[0].At, d.First[0].CPU, d.First[0].Vulkan)
			}
		}
		if got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
	if _, err := compare(t, Options{}, refusedByOne); err == nil || !strings.Contains(err.Error(), "refused") {
		t.Errorf("a refusal: %v", err)
	}
}

func TestDrawNamesThePixel(t *testing.T) {
	// The console takes this blend's green from the constant's alpha.
	blend := []string{explaintest.DrawPacket, "c0016900 1e0 4000000d c0046900 105 3f800000 0 3f800000 3f800000 " + explaintest.DrawPacket}
	r, err := Run(t.Context(), Side{explaintest.Triangle(t, blend...), cpu}, Side{explaintest.Triangle(t, append(blend, `"ps5"`, `"gfx1013"`)...), cpu}, Options{})
	if err != nil || len(r.Differences) != 1 {
		t.Fatal(r, err)
	}
	// The apex is at 32,16, and the first centres inside are those of row 17.
	if d := r.Differences[0]; d.Place.Draw != 1 || d.Dwords != 512 || *d.First[0].Pixel != [2]uint32{31, 17} || d.First[0].Vulkan != 0xffbf0040 {
		t.Errorf("got %+v", d)
	}
}
