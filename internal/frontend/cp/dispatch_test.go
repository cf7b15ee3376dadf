package cp_test

import (
	"context"
	"slices"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

type triple = [3]uint32

func TestDispatchState(t *testing.T) {
	setUp := slices.Concat(
		setSH(0x207, 8, 4, 2), setSH(0x20c, 0x2183, 0x80),
		// 4 blocks of VGPRs, f64 denormals, DX10_CLAMP; scratch, 3 user SGPRs, group ids x and z, TG_SIZE, 2 thread ids, 5 blocks of LDS.
		setSH(0x212, 0x602c0003, 1|3<<1|1<<7|1<<9|1<<10|1<<11|5<<15),
		setSH(0x218, 0x4ba00), setSH(0x228, 2), setSH(0x240, 11, 12, 13, 14))
	want := work.Dispatch{
		Program: work.Program{Entry: 0x8000_0021_8300},
		State: work.State{
			GPU: profile.GFX1030, Wave: 64, Group: triple{8, 4, 2}, Mode: 0x1c0, VGPRs: 16 + 16, SharedVGPRs: 16, LDSBytes: 2560, ScratchBytes: 1200,
			UserSGPRs: 3, GroupIDs: [3]bool{true, false, true}, GroupInfo: true, ScratchOffset: true, ThreadIDs: 2,
		},
		UserData: [work.MaxUserData]uint32{11, 12, 13},
		Groups:   triple{5, 6, 7},
		Origin:   stop.Place{Packet: "DISPATCH_DIRECT", PacketAddress: commands + 100, PacketOffset: 100},
	}
	r := newRig(t)
	r.run(setUp, words{0xc0031500, 5, 6, 7, 0x41}) // as the console's library sends it
	r.run(setUp, dispatch(5, 6, 7, 0x8045))
	narrow := want
	narrow.State.Wave, narrow.State.VGPRs, narrow.State.SharedVGPRs, narrow.State.ScratchBytes = 32, 32, 0, 2400
	for i, want := range []work.Dispatch{want, narrow} {
		got := r.dispatches[i]
		if got.Program.Entry != want.Program.Entry || got.State != want.State || got.UserData != want.UserData ||
			got.First != want.First || got.Groups != want.Groups || got.Origin != want.Origin {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	}
	r.run(setSH(0x213, 0), dispatch(1, 1, 1, 1))
	if s := r.dispatches[2].State; s.ScratchBytes != 0 || s.ScratchOffset {
		t.Errorf("without SCRATCH_EN: %+v", s)
	}
}

func TestGrids(t *testing.T) {
	type box struct{ first, groups, size triple }
	start, sizes := setSH(0x204, 2, 3, 0), setSH(0x207, 3<<16|8, 4<<16|4, 1)
	whole := triple{8, 4, 1}
	for name, test := range map[string]struct {
		packets words
		want    []box
	}{
		"dimensions are ends": {slices.Concat(start, dispatch(5, 4, 1, 1)), []box{{triple{2, 3, 0}, triple{3, 1, 1}, whole}}},
		"start forced to 0":   {slices.Concat(start, dispatch(5, 4, 1, 5)), []box{{triple{}, triple{5, 4, 1}, whole}}},
		"end before start":    {slices.Concat(start, dispatch(5, 2, 1, 1)), nil},
		"no groups":           {dispatch(5, 0, 1, 5), nil},
		"shader not enabled":  {dispatch(1, 1, 1, 4), nil},
		"partial groups": {slices.Concat(start, dispatch(5, 5, 1, 3)), []box{
			{triple{2, 3, 0}, triple{2, 2, 1}, whole}, {triple{4, 3, 0}, triple{1, 2, 1}, triple{3, 4, 1}}}},
		"thread dimensions": {dispatch(16, 6, 1, 0x21), []box{
			{triple{}, triple{2, 1, 1}, whole}, {triple{0, 1, 0}, triple{2, 1, 1}, triple{8, 2, 1}}}},
		"all threads": {dispatch(0xffffffff, 4, 1, 0x25), []box{
			{triple{}, triple{1<<29 - 1, 1, 1}, whole}, {triple{1<<29 - 1, 0, 0}, triple{1, 1, 1}, triple{7, 4, 1}}}},
		"by writing the initiator": {slices.Concat(setSH(0x201, 2, 3, 4), setSH(0x200, 5)), []box{{triple{}, triple{2, 3, 4}, whole}}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.run(sizes, test.packets)
			var got []box
			for _, d := range r.dispatches {
				got = append(got, box{d.First, d.Groups, d.State.Group})
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("got %v, want %v", got, test.want)
			}
		})
	}
}

func TestIndirectArgumentsComeFromThePreviousDispatch(t *testing.T) {
	for name, test := range map[string]struct {
		queue    cp.Queue
		indirect words
	}{
		"compute queue":  {cp.Compute, packet(0x16, data+16, 0, 0x41)},
		"graphics queue": {cp.Graphics, slices.Concat(words{0xc0021102, 1, data, 0}, packet(0x11, 1, unmapped, 0), words{0xc0011602, 16, 0x41})},
		"unmarked":       {cp.Graphics, slices.Concat(packet(0x11, 1, data+8, 0), packet(0x16, 8, 0x41))},
	} {
		r := newRig(t)
		var groups triple
		r.onDispatch = func(d *work.Dispatch) error {
			groups = d.Groups
			r.put(data+16, words{3, 4, 5})
			return nil
		}
		r.succeeds(r.submit(test.queue, group64, dispatch(1, 1, 1, 5), test.indirect))
		if groups != (triple{3, 4, 5}) {
			t.Errorf("%s: %v groups", name, groups)
		}
	}
}

func TestAllUnsupportedStateIsListed(t *testing.T) {
	r := newRig(t)
	err := r.submit(cp.Compute, group64, setSH(0x212, 1<<20|1<<22, 1<<6|1<<13|1<<24), dispatch(1, 1, 1, 1|1<<3|1<<14))
	for _, name := range []string{"PRIV", "undefined=0x400000", "TRAP_PRESENT", "EXCP_EN=", "EXCP_EN_MSB", "RESTORE"} {
		r.stops(err, refused, name)
	}
	if len(r.dispatches) != 0 {
		t.Error("the dispatch ran")
	}
}

// manyDispatches returns a function that submits n small dispatches, each with user
// data and a barrier as a driver sends them.
func manyDispatches(t testing.TB, n int) func() {
	r := newRig(t)
	ran := 0
	r.onDispatch = func(*work.Dispatch) error { ran++; return nil }
	one := slices.Concat(setSH(0x240, 1, 2, 3, 4), dispatch(1, 1, 1, 0x45), packet(0x46, 0x407), packet(0x58, 0, 0xffffffff, 0xffffff, 0, 0, 10, 0x3b1))
	dwords := r.put(commands, group64, slices.Repeat(one, n))
	return func() {
		ran = 0
		if err := r.Submit(context.Background(), cp.Compute, commands, uint32(dwords)); err != nil || ran != n {
			t.Fatal(ran, err)
		}
	}
}

func TestDispatchesAllocateNothing(t *testing.T) {
	if n := testing.AllocsPerRun(3, manyDispatches(t, 10_000)); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkDispatches(b *testing.B) {
	const n = 10_000
	submit := manyDispatches(b, n)
	submit()
	b.ReportAllocs()
	for b.Loop() {
		submit()
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/dispatch")
}
