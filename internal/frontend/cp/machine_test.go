package cp_test

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// The tests spell packets out in dwords, so that they do not share a mistake with
// the tables in pm4.
type words = []uint32

// Three regions of 4 MiB, with a gap after each.
const (
	commands   = 0x1000_0000
	second     = 0x2000_0000 // more commands
	data       = 0x3000_0000
	unmapped   = 0x4000_0000
	regionSize = 4 << 20
)

func packet(opcode uint32, body ...uint32) words {
	return append(words{0xc000_0000 | uint32(len(body)-1)<<16 | opcode<<8}, body...)
}

func setSH(offset uint32, values ...uint32) words {
	return packet(0x76, append(words{offset}, values...)...)
}

func write(at uint32, values ...uint32) words {
	return packet(0x37, append(words{0x100500, at, 0}, values...)...)
}

func call(at uint32, dwords int) words  { return packet(0x3f, at, 0, uint32(dwords)) }
func chain(at uint32, dwords int) words { return packet(0x3f, at, 0, 1<<20|uint32(dwords)) }

func dispatch(x, y, z, initiator uint32) words { return packet(0x15, x, y, z, initiator) }

func add(at, n uint32) words { return packet(0x1e, 0x4f, at, 0, n, 0, 0, 0, 0) }

var (
	nop     = words{0xffff1000}
	group64 = setSH(0x207, 64, 1, 1)
)

// rig is a processor on a Machine that records its work.
type rig struct {
	memory.Space
	*cp.Processor
	t          testing.TB
	dispatches []work.Dispatch
	draws      []work.Draw
	fills      []work.Clear
	samples    uint64
	onDispatch func(*work.Dispatch) error // instead of recording
	pending    error                      // what Read and Write return outside the commands
}

func newRig(t testing.TB) *rig {
	r := &rig{t: t}
	r.Processor = cp.New(profile.GFX1030, r)
	for _, at := range []memory.Address{commands, second, data, work.GDS} {
		if _, err := r.Map(at, make([]byte, regionSize)); err != nil {
			t.Fatal(err)
		}
	}
	return r
}

func (r *rig) Read(at memory.Address, into []byte, _ backend.Cause) error {
	if r.pending != nil && at >= data {
		return r.pending
	}
	return r.Space.Read(at, into)
}

func (r *rig) Write(at memory.Address, from []byte) error {
	if r.pending != nil && at >= data {
		return r.pending
	}
	return r.Space.Write(at, from)
}

func (r *rig) Record(_ context.Context, c work.Command) error {
	if !backend.Basic(c) {
		return backend.ErrNeedsHost
	}
	switch c := c.(type) {
	case *work.Dispatch:
		if r.onDispatch != nil {
			return r.onDispatch(c)
		}
		r.dispatches = append(r.dispatches, *c)
	case *work.Draw:
		r.draws = append(r.draws, *c)
	case *work.Clear:
		r.fills = append(r.fills, *c)
	}
	return nil
}

func (*rig) OnDevice(memory.Range) bool           { return false }
func (*rig) Constant(memory.Range) (uint32, bool) { return 0, false }
func (*rig) Finish() error                        { return nil }
func (*rig) MapCoverage(uint64) error             { return nil }
func (r *rig) Samples() (uint64, error)           { return r.samples, nil }

// put stores dwords, and returns how many.
func (r *rig) put(at memory.Address, parts ...words) int {
	all := slices.Concat(parts...)
	bytes, _ := binary.Append(nil, binary.LittleEndian, all)
	if err := r.Space.Write(at, bytes); err != nil {
		r.t.Fatal(err)
	}
	return len(all)
}

func (r *rig) get(at memory.Address, n int) words {
	bytes, values := make([]byte, 4*n), make(words, n)
	if err := r.Space.Read(at, bytes); err != nil {
		r.t.Fatal(err)
	}
	binary.Decode(bytes, binary.LittleEndian, values)
	return values
}

func (r *rig) submit(queue cp.Queue, packets ...words) error {
	return r.Submit(context.Background(), queue, commands, uint32(r.put(commands, packets...)))
}

func (r *rig) run(packets ...words) {
	r.t.Helper()
	r.succeeds(r.submit(cp.Graphics, packets...))
}

func (r *rig) succeeds(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) expect(at memory.Address, want ...uint32) {
	r.t.Helper()
	if got := r.get(at, len(want)); !slices.Equal(got, want) {
		r.t.Errorf("memory at %v holds %#x, want %#x", at, got, want)
	}
}

// expectRegisters reads registers back with COPY_DATA.
func (r *rig) expectRegisters(queue cp.Queue, first uint32, want ...uint32) {
	r.t.Helper()
	const at = data + regionSize - 4
	for i, value := range want {
		r.succeeds(r.submit(queue, packet(0x40, 0x500, first+uint32(i), 0, at, 0)))
		if got := r.get(at, 1)[0]; got != value {
			r.t.Errorf("register %#x holds %#x, want %#x", first+uint32(i), got, value)
		}
	}
}

type outcome string

const (
	refused     outcome = "refused"
	faulted     outcome = "fault"
	hung        outcome = "hang"
	outOfBudget outcome = "out of budget"
)

func classify(err error) (outcome, stop.Place) {
	if r, ok := errors.AsType[*stop.Refusal](err); ok {
		return refused, r.Reasons[0].Place
	}
	if f, ok := errors.AsType[*stop.Fault](err); ok {
		return faulted, f.Place
	}
	if h, ok := errors.AsType[*stop.Hang](err); ok && h.OutOfBudget {
		return outOfBudget, h.Place
	} else if ok {
		return hung, h.Place
	}
	return "", stop.Place{}
}

func (r *rig) stops(err error, want outcome, mention string) stop.Place {
	r.t.Helper()
	got, place := classify(err)
	if got != want || !strings.Contains(err.Error(), mention) {
		r.t.Fatalf("got %q (%v), want %q that mentions %q", got, err, want, mention)
	}
	return place
}
