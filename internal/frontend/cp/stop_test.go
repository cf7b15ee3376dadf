package cp_test

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

var launch = dispatch(1, 1, 1, 5)

// The last packet of each is the one to blame.
var badInputs = []struct {
	want    outcome
	mention string
	packets []words
}{
	{faulted, "runs past the end of its buffer", []words{{0xc0037600, 0x240, 1}}},
	{faulted, "skip runs past the end", []words{packet(0x22, data, 0, 0, 1)}},
	{faulted, "body of 3 dwords, and takes 4", []words{packet(0x15, 1, 1, 1)}},
	{faulted, "takes 3 or 13", []words{packet(0x3f, second, 0, 0, 0)}},
	{faulted, "pass the last SH register", []words{setSH(0x3ff, 1, 2)}},
	{faulted, "pass the last context register", []words{write(data, 0x7000, 1), packet(0x9f, data, 0, 1<<31, 1)}},
	{faulted, "no count", []words{packet(0x5f, data, 0, 0, 1, 2)}},
	{faulted, "none was pushed", []words{packet(0x12, 2)}},
	{faulted, "0x40000000 is not mapped", []words{write(unmapped, 1)}},
	{faulted, "0x40000000 is not mapped", []words{wait(3, unmapped, 0, 0)}},
	{faulted, "0x40000000 is not mapped", []words{release(1, unmapped, 0, 0)}},
	{faulted, "0x40000000 is not mapped", []words{packet(0x16, unmapped, 0, 1)}},
	{faulted, "0x40000000 is not mapped", []words{packet(0x63, unmapped, 0, 1<<31, 1)}},
	{faulted, "0x40000000 is not mapped", []words{call(unmapped, 4)}},
	{faulted, "0x40000000 is not mapped", []words{chain(unmapped, 4)}},
	{faulted, "0x30400000 is not mapped", []words{dma(dmaFill, 0, data, 1<<26-1)}},
	{faulted, "0x30400000 is not mapped", []words{dma(dmaCopy, data+regionSize-2, second, 3)}},
	{faulted, "end of the GDS", []words{dma(0x4010_0000, 0, 0xfffc, 8)}},
	{faulted, "not aligned", []words{packet(0x1e, 0x2f, data+4, 0, 0, 0, 0, 0, 0)}},
	{faulted, "nested", []words{call(commands, 5)}},
	{faulted, "0 x 0 x 0 work-items", []words{launch}},
	{faulted, "32768 x 32768 x 4 work-items", []words{setSH(0x207, 1<<15, 1<<15, 4), launch}},
	{faulted, "66048 bytes", []words{group64, setSH(0x213, 129<<15), launch}},
	{faulted, "partial group", []words{setSH(0x207, 9<<16|8, 1, 1), dispatch(1, 1, 1, 7)}},

	{hung, "chains back to itself", []words{chain(commands, 5)}},
	{hung, "nothing can satisfy", []words{wait(3, data, 1, 1)}},
	{hung, "REWIND", []words{packet(0x59, 0)}},
	{hung, "compare-and-swap", []words{packet(0x1e, 0x108, data, 0, 2, 0, 1, 0, 0)}},

	{refused, "unknown packet with opcode 0xee", []words{packet(0xee, 0)}},
	{refused, "0x00000000 is of type 0", []words{{0}}},
	{refused, "0x40001234 is of type 1", []words{{0x40001234}}},
	{refused, "DRAW_INDEX_MULTI_AUTO is not supported", []words{packet(0x30, 0, 0, 0, 0, 0)}},
	{refused, "a draw with PRIM_TYPE=DI_PT_NONE in VGT_PRIMITIVE_TYPE is not supported", []words{packet(0x2d, 3, 2)}},
	{refused, "a draw that starts by a write to VGT_DRAW_INITIATOR", []words{packet(0x69, 0x1fc, 2)}},
	{refused, "shadowing", []words{packet(0x28, 0, 0x80000002), packet(0x69, 0x105, 1)}},
	{refused, "USER_SGPR=17", []words{group64, setSH(0x213, 17<<1), launch}},
	{refused, "TIDIG_COMP_CNT", []words{group64, setSH(0x213, 3<<11), launch}},
	{refused, "COMPUTE_START_Y=1", []words{group64, setSH(0x205, 1), dispatch(9, 9, 9, 0x21)}},
	{refused, "SRC_SEL=PERF", []words{packet(0x40, 0x504, 0, 0, data, 0)}},
	{refused, "reading GRBM_STATUS", []words{packet(0x40, 0x500, 0x2004, 0, data, 0)}},
	{refused, "DST_SEL=6", []words{packet(0x37, 0x600, data, 0, 1)}},
	{refused, "FUNCTION=7", []words{wait(7, data, 0, 0)}},
	{refused, "OPERATION=WRITE_WAIT_WRITE", []words{packet(0x3c, 0x43, 0xc040, 0xc041, 0, 0, 4)}},
	{refused, "ATOMIC=2", []words{packet(0x1e, 2, data, 0, 0, 0, 0, 0, 0)}},
	{refused, "DATA_SEL=6", []words{release(6, data, 0, 0)}},
	{refused, "PERFCOUNTER_SAMPLE", []words{packet(0x46, 0x21b, data, 0)}},
	{faulted, "no DISPATCH_TASK_STATE_INIT", []words{packet(0x4d, 0, 0, 2)}},
	{faulted, "not a power of two", []words{packet(0xa9, data, 0), packet(0x4d, 0, 0, 2)}},
	{faulted, "more than a draw can count", []words{write(data, 1<<16, 1<<16, 1), packet(0x4c, data, 0, 0, 1, 0, 0, 12, 2)}},
	{refused, "an unfinished stream-out query", []words{packet(0x20, 2<<16, data, 0)}},
	{refused, "overwrites its source", []words{dma(dmaCopy, data, data+4, 8)}},
	{refused, "DAIC=1", []words{dma(dmaFill, 0, data, 8|1<<29)}},
}

func TestBadInputNamesItsPacket(t *testing.T) {
	for _, test := range badInputs {
		t.Run(test.mention, func(t *testing.T) {
			r, stream := newRig(t), slices.Concat(nop, slices.Concat(test.packets...))
			place := r.stops(r.submit(cp.Graphics, stream), test.want, test.mention)
			offset := 4 * uint64(len(stream)-len(test.packets[len(test.packets)-1]))
			if place.Packet == "" || place.PacketOffset != offset || place.PacketAddress != commands+offset {
				t.Errorf("blamed %v, want offset %#x", place, offset)
			}
			r.run(write(data, 1)) // the queue is still of use
			r.expect(data, 1)
		})
	}
}

func TestBadSubmissions(t *testing.T) {
	r := newRig(t)
	r.stops(r.Submit(t.Context(), cp.Graphics, unmapped, 1), faulted, "0x40000000 is not mapped")
	r.stops(r.Submit(t.Context(), cp.Graphics, commands+2, 1), faulted, "not aligned")
	r.succeeds(r.Submit(t.Context(), cp.Graphics, unmapped, 0))
	if r.SubmitRing(t.Context(), cp.Compute, memory.Range{Start: commands}, 0, 0) == nil {
		t.Error("an empty ring was accepted")
	}
}

func TestEarlierStopsPassUnchanged(t *testing.T) {
	earlier := &stop.Fault{What: "a store", Place: stop.Place{Program: "earlier"}}
	for _, p := range []words{
		launch, write(data, 1), wait(3, data, 0, 0), release(2, data, 0, 0), add(data, 1), call(data, 1),
		dma(dmaCopy, data, second, 4), packet(0x16, data, 0, 1), packet(0x22, data, 0, 0, 0), packet(0x63, data, 0, 0, 1),
	} {
		r := newRig(t)
		r.pending, r.onDispatch = earlier, func(*work.Dispatch) error { return earlier }
		if err := r.submit(cp.Graphics, group64, p); err != error(earlier) {
			t.Errorf("%#x: got %v", p, err)
		}
	}
}

// FuzzSubmit checks that any commands end in success or in a stop that has a place.
func FuzzSubmit(f *testing.F) {
	for _, test := range badInputs {
		seed, _ := binary.Append(nil, binary.LittleEndian, slices.Concat(test.packets...))
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		r := &rig{t: t, onDispatch: func(*work.Dispatch) error { return nil }}
		r.Processor = cp.New(profile.PS5, r)
		r.Budget = 1 << 12
		r.Map(commands, append(slices.Clone(stream), 0))
		r.Map(data, make([]byte, 4096))
		dwords := uint32(len(stream) / 4)
		walkErr := cp.NewWalker(profile.PS5, &r.Space).Walk(t.Context(), cp.Graphics, commands, dwords, func(cp.Visit) error { return nil })
		for _, err := range []error{walkErr, r.Submit(t.Context(), cp.Graphics, commands, dwords)} {
			if kind, place := classify(err); err != nil && (kind == "" || place.Packet == "") {
				t.Fatal(err)
			}
		}
	})
}
