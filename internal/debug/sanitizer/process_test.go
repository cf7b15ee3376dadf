package sanitizer

import (
	"slices"
	"testing"

	"github.com/wavelift/wavelift/internal/debug/check"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/memory"
)

func TestCallsOfTheHost(t *testing.T) {
	var got []string
	s := &Sanitizer{Found: func(f *check.Finding) { got = append(got, string(f.Rule)+": "+f.Message) }}
	at := func(start memory.Address, size uint64) memory.Range { return memory.Range{Start: start, Size: size} }
	for range 2 { // The second process has the same causes.
		p := s.NewProcess()
		for _, n := range []observe.Note{
			{Kind: observe.Allocated, Range: at(0x1000, 64), Padded: at(0, 0x2000), Text: "hipMalloc"},
			{Kind: observe.Used, Range: at(0x1000, 64), Text: "hipMemcpy"},
			{Kind: observe.Used, Value: 1, Range: at(0x1020, 33), Text: "hipMemset"},
			{Kind: observe.Freed, Value: 1, Range: at(0x1004, 0), Text: "hipHostFree"},
			{Kind: observe.Freed, Range: at(0x1000, 0), Text: "hipFree"},
			{Kind: observe.Used, Range: at(0x1000, 4), Text: "hipMemcpy"},
			{Kind: observe.Failed, Text: "hipLaunchKernel\n_Z5scalePf is too large"},
			{Kind: 999, Text: "from a later shim"},
		} {
			p.Note(&n)
		}
		p.Remapped(at(0x1000, 0x1000), true)
		p.Note(&observe.Note{Kind: observe.Used, Range: at(0x1000, 128), Text: "hipMemcpyAsync"})
	}
	want := []string{
		"out-of-bounds: hipMemset writes 33 bytes at byte 32 of the 64 bytes from hipMalloc",
		"bad-free: hipHostFree is given an address at byte 4 of the 64 bytes from hipMalloc",
		"use-after-free: hipMemcpy reads 4 bytes at byte 0 of the 64 bytes from hipMalloc, freed by hipFree",
		"failed-launch: scale does not run: is too large",
	}
	if !slices.Equal(got, want) || s.Result().Status != "findings" {
		t.Errorf("got %q", got)
	}
}

func TestALaunchIsNamedOnlyWhereStreamsLeaveNoDoubt(t *testing.T) {
	for name, c := range map[string]struct {
		streams []uint64
		want    []string
	}{
		"one stream":  {[]uint64{1, 1}, []string{"first", "second", ""}},
		"two streams": {[]uint64{1, 2}, []string{"", "", ""}},
	} {
		p := new(Sanitizer).NewProcess()
		p.Note(&observe.Note{Kind: observe.Launched, Value: c.streams[0], Text: "first\nk"})
		p.Note(&observe.Note{Kind: observe.Launched, Value: c.streams[1], Text: "second\nk"})
		if got := []string{p.takeLaunch("k"), p.takeLaunch("k"), p.takeLaunch("k")}; !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
