//go:build linux || windows

package live_test

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/isa"
	"github.com/wavelift/wavelift/live"
	"github.com/wavelift/wavelift/pm4"
)

// The guest's memory starts at 0, so that its addresses are offsets too.
const data, commands, heapBytes = 1 << 20, 4 << 20, 8 << 20

type rig struct {
	*live.GPU
	t     *testing.T
	heap  *live.Memory
	words []uint32
	next  uint32
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRig(t *testing.T, o live.Options, writes live.Writes) *rig {
	gpu, err := live.Open(o)
	if err != nil {
		testenv.Missing(t, err.Error())
	}
	r := &rig{GPU: gpu, t: t, heap: must(live.NewMemory(heapBytes)), next: commands}
	t.Cleanup(func() { gpu.Close(); r.heap.Close() })
	r.words = unsafe.Slice((*uint32)(unsafe.Pointer(&r.heap.Bytes[0])), heapBytes/4)
	r.must(r.Map(live.Range{Size: heapBytes}, r.heap, 0, writes))
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) place(bytes []byte) live.Range {
	at := live.Range{Address: wavelift.Address(r.next), Size: uint64(len(bytes))}
	r.next += uint32(copy(r.heap.Bytes[r.next:], bytes)+255) &^ 255
	r.must(r.Changed(at))
	return at
}

func (r *rig) program(text string) uint32 {
	return uint32(r.place(must(isa.Target{Wave64: true}.Assemble(text+"\ns_endpgm"))).Address >> 8)
}

func (r *rig) submit(queue live.Queue, packets ...pm4.Packet) live.Fence {
	return must(r.Submit(queue, 0, r.place(must(binary.Append(nil, binary.LittleEndian, slices.Concat(packets...))))))
}

func set(register string, values ...uint32) pm4.Packet { return must(pm4.Set(register, values...)) }

func packet(op pm4.Opcode, body ...uint32) pm4.Packet { return must(pm4.New(op, 0, body...)) }

func waitFor(at, value uint32) pm4.Packet {
	return packet(pm4.WaitRegMem, 0x13, at, 0, value, ^uint32(0), 4)
}

func (r *rig) increment(to, from uint32) pm4.Packet {
	return slices.Concat(set("COMPUTE_PGM_LO", r.program(`
		v_mov_b32 v0, 0
		global_load_dword v1, v0, s[2:3]
		s_waitcnt vmcnt(0)
		v_add_nc_u32 v1, 1, v1
		global_store_dword v0, v1, s[0:1]`)),
		set("COMPUTE_PGM_RSRC1", 0xc0000, 4<<1), set("COMPUTE_NUM_THREAD_X", 1, 1, 1), set("COMPUTE_USER_DATA_0", to, 0, from, 0),
		packet(pm4.DispatchDirect, 1, 1, 1, 1))
}

// cover draws all of a tiled target with what a pixel program leaves in v0, in every channel.
func (r *rig) cover(s live.Surface, pixel string) pm4.Packet {
	const half = 0x43000000 // of the viewport
	return slices.Concat(
		set("SPI_SHADER_PGM_LO_VS", r.program(`
			v_cmp_eq_u32 vcc, 1, v0
			v_cndmask_b32 v1, -1.0, 4.0, vcc
			v_cmp_eq_u32 vcc, 2, v0
			v_cndmask_b32 v2, -1.0, 4.0, vcc
			v_mov_b32 v3, 1.0
			exp pos0 v1, v2, v3, v3 done`), 0, 1, 0),
		set("SPI_SHADER_PGM_LO_PS", r.program(pixel+"\nexp mrt0 v0, v0, v0, v0 done vm"), 0, 1, 0),
		set("VGT_SHADER_STAGES_EN", 0), set("SPI_SHADER_POS_FORMAT", 4, 0, 9), set("SPI_PS_INPUT_ENA", 2, 2), set("CB_TARGET_MASK", 15, 15), set("CB_COLOR_CONTROL", 0xcc0010),
		set("CB_COLOR0_BASE", uint32(s.Address>>8)), set("CB_COLOR0_INFO", 10<<2), set("CB_COLOR0_ATTRIB2", (s.Width-1)<<14|(s.Height-1)),
		set("CB_COLOR0_ATTRIB3", 1<<27|1<<24|s.SwizzleMode<<14), set("PA_CL_CLIP_CNTL", 0, 0, 0x43f), set("PA_CL_VPORT_XSCALE", half, half, half, half),
		set("PA_SU_VTX_CNTL", 0x2d), set("PA_SC_WINDOW_SCISSOR_BR", s.Height<<16|s.Width), set("VGT_PRIMITIVE_TYPE", 4),
		packet(pm4.DrawIndexAuto, 3, 2))
}

func (r *rig) expect(at uint32, want ...uint32) {
	r.t.Helper()
	if !slices.Equal(r.words[at/4:][:len(want)], want) {
		r.t.Fatalf("memory holds %#x, want %#x", r.words[at/4:][:len(want)], want)
	}
}

func TestQueuesWaitForTheGuestAndForEachOther(t *testing.T) {
	testenv.OnEachBackend(t, func(t *testing.T, backend wavelift.Backend) {
		for _, writes := range []live.Writes{live.Compared, live.Tracked, live.Announced, live.Tracked | live.Zeros} {
			r := newRig(t, live.Options{GPU: wavelift.Options{Backend: backend}, Interrupts: true}, writes)
			const input, flag, label, results = 2 * data, data, data + 4, data + 8
			for frame := uint32(1); frame < 4; frame++ {
				last := r.submit(live.Compute(55), waitFor(label, frame), r.increment(results+4, results))
				r.submit(live.Compute(0), packet(pm4.ReleaseMem, 0x528, 4<<24, 0, 0, 0, 0, frame), waitFor(flag, frame),
					r.increment(results, input), packet(pm4.WriteData, 5<<8, label, 0, frame))
				if e := must(r.Poll(t.Context())); e != (live.Event{Queue: live.Compute(0), Context: frame}) {
					t.Fatalf("got %+v", e)
				}
				r.words[input/4] = 10 * frame
				if writes == live.Announced {
					r.must(r.Changed(live.Range{Address: input, Size: 4}))
				}
				atomic.StoreUint32(&r.words[flag/4], frame)
				r.must(r.Wait(t.Context(), last))
				r.expect(results, 10*frame+1, 10*frame+2)
			}
		}
	})
}

func TestDrawsThatStopArePassedOver(t *testing.T) {
	testenv.OnEachBackend(t, func(t *testing.T, backend wavelift.Backend) {
		r := newRig(t, live.Options{GPU: wavelift.Options{Backend: backend}, KeepGoing: true}, live.Tracked)
		screen := live.Surface{Address: data, Width: 8, Height: 8}
		frame := slices.Concat(
			r.cover(screen, "v_mov_b32 v0, 0x1000000\nv_mov_b32 v1, 0\nglobal_load_dword v0, v[0:1], off"),
			r.cover(screen, "v_mov_b32 v0, 0x2000000\nv_mov_b32 v1, 0\nglobal_load_dword v0, v[0:1], off"),
			r.cover(screen, ".long 0xbfff0000"), r.cover(screen, "v_mov_b32 v0, 1.0"))
		for range 2 {
			r.words[data/4] = 0
			r.must(r.Wait(t.Context(), r.submit(live.Graphics, frame)))
			r.expect(data, 0xffff_ffff)
		}
		now, cancel := context.WithCancel(t.Context())
		cancel()
		var got []uint64
		for e, err := r.Poll(now); err == nil; e, err = r.Poll(now) {
			if fault, ok := errors.AsType[*wavelift.Fault](e.Stop); ok {
				got = append(got, fault.Address)
			} else if errors.As(e.Stop, new(*wavelift.Refusal)) {
				got = append(got, 0)
			}
		}
		slices.Sort(got)
		if !slices.Equal(got, []uint64{0, 0x1000000, 0x2000000}) {
			t.Errorf("the stops are at %#x", got)
		}
	})
}

func TestByDefaultAStopLosesTheGPU(t *testing.T) {
	r := newRig(t, live.Options{GPU: wavelift.Options{Backend: wavelift.CPU}}, live.Compared)
	waited := r.Wait(t.Context(), r.submit(live.Graphics, r.increment(heapBytes, data)))
	_, polled := r.Poll(t.Context())
	for _, err := range []error{waited, polled, r.Unmap(live.Range{Size: 4096})} {
		if !errors.As(err, new(*wavelift.Fault)) {
			t.Errorf("got %v", err)
		}
	}
}

func TestClosingEndsAPausedWait(t *testing.T) {
	r := newRig(t, live.Options{GPU: wavelift.Options{Backend: wavelift.CPU}, Patience: time.Millisecond}, live.Compared)
	r.Pause(true)
	fence := r.submit(live.Graphics, waitFor(data, 1))
	time.AfterFunc(50*time.Millisecond, r.Close)
	if err := r.Wait(t.Context(), fence); err != wavelift.ErrClosed {
		t.Errorf("got %v", err)
	}
}
