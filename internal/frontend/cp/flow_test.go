package cp_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

func TestOneWordNOPs(t *testing.T) {
	for _, filler := range []uint32{0xffff1000, 0x80000000} {
		r := newRig(t)
		r.run(words{filler}, add(data, 1), packet(0x10, write(data, 9)...), words{filler})
		r.expect(data, 1)
	}
}

func TestCallsReturnAndChainsDoNot(t *testing.T) {
	r := newRig(t)
	tail := r.put(second+0x200, add(data, 100))
	inner := r.put(second+0x100, add(data, 10), chain(second+0x200, tail), add(data, 1000))
	outer := r.put(second, call(second+0x100, inner), add(data, 1))
	// The same chain is taken twice, and is no loop.
	r.run(call(second, outer), call(unmapped, 0), call(second, outer), chain(second+0x200, tail), add(data, 1000))
	r.expect(data, 322)
}

func TestAddressesAreCutTo48Bits(t *testing.T) {
	r := newRig(t)
	n := r.put(second, packet(0x37, 0x500, data, 0xffff0000, 7))
	r.run(packet(0x3f, second, 0xffff0000, uint32(n)))
	r.expect(data, 7)
}

func TestLongPacketsAndBuffers(t *testing.T) {
	r := newRig(t)
	values := make(words, 0x4000-3)
	for i := range values {
		values[i] = uint32(i) * 7
	}
	r.run(nop, write(data+4, values...), slices.Repeat(add(data, 1), 20_000))
	r.expect(data, append(words{20_000}, values...)...)
}

func TestUnreachedCommandsNeedNotBeMapped(t *testing.T) {
	r := newRig(t)
	const last = second + regionSize - 16
	r.put(last, chain(second, r.put(second, write(data, 1))))
	r.run(chain(last, 1000))
	r.expect(data, 1)
}

func TestPacketWrapsAroundARing(t *testing.T) {
	stream := slices.Concat(add(data, 1), write(data+4, 5, 6))
	for split := 1; split <= len(stream); split++ {
		r := newRig(t)
		const size = 64
		r.put(commands+memory.Address(4*(size-split)), stream[:split], words{0})
		r.put(commands, stream[split:])
		r.succeeds(r.SubmitRing(t.Context(), cp.Compute, memory.Range{Start: commands, Size: 4 * size}, uint32(size-split), uint32(len(stream))))
		r.expect(data, 1, 5, 6)
	}
}

func TestCondExec(t *testing.T) {
	r := newRig(t)
	r.put(data, words{0, 0x100})
	r.run(packet(0x22, data, 0, 0, 5), write(data+8, 1), packet(0x22, data+4, 0, 0, 5), write(data+12, 2), packet(0x22, data, 0, 0, 1), words{0})
	r.expect(data+8, 0, 2)
}

func TestPredication(t *testing.T) {
	const bool64, bool32, zpass, ifNotZero, more = 3 << 16, 4 << 16, 1 << 16, 1 << 8, 1 << 31
	predicated := add(data+0x1000, 1)
	predicated[0] |= 1
	set := func(op, at uint32) words { return packet(0x20, op, at, 0) }
	query := slices.Concat(packet(0x46, 0x115, data+0x100, 0), packet(0x46, 0x115, data+0x108, 0))
	for name, test := range map[string]struct {
		packets words
		runs    uint32
	}{
		"none set":        {nop, 1},
		"32 bits of zero": {set(bool32|ifNotZero, data), 0},
		"inverted":        {set(bool32, data), 1},
		"32 bits set":     {set(bool32|ifNotZero, data+4), 1},
		"64 bits set":     {set(bool64|ifNotZero, data), 1},
		"cleared":         {slices.Concat(set(bool32|ifNotZero, data), set(0, 0)), 1},
		"continued":       {slices.Concat(set(bool32|ifNotZero, data+4), set(bool32|ifNotZero|more, data)), 1},
		"no samples":      {slices.Concat(query, set(zpass|ifNotZero, data+0x100)), 0},
		"some samples":    {slices.Concat(query, write(data+0x1f8, 3), set(zpass|ifNotZero, data+0x100)), 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.put(data, words{0, 1})
			r.run(test.packets, predicated, add(data+0x1004, 1))
			r.expect(data+0x1000, test.runs, 1)
		})
	}
}

func branch(mode, function, reference, then, thenSize, otherwise, otherwiseSize uint32) words {
	return packet(0x3f, mode|function<<8, data, 0, 0xffffffff, 0, reference, 0, then, 0, thenSize, otherwise, 0, otherwiseSize)
}

func TestBranch(t *testing.T) {
	for _, test := range []struct{ mode, reference, want uint32 }{{1, 0, 1}, {1, 5, 100}, {2, 0, 1}, {2, 5, 10}} {
		r := newRig(t)
		r.put(second, add(data+8, 1))
		r.put(second+0x100, add(data+8, 10))
		r.run(branch(test.mode, 3, test.reference, second, 9, second+0x100, 9), add(data+8, 100))
		r.expect(data+8, test.want)
	}
}

func TestLoopsThatMakeProgress(t *testing.T) {
	const iterations = 100_000
	t.Run("counted by packets", func(t *testing.T) {
		r := newRig(t)
		r.run(add(data, 1), branch(1, 1, iterations, commands, 23, 0, 0))
		r.expect(data, iterations)
	})
	t.Run("counted by a dispatch", func(t *testing.T) {
		r, ran := newRig(t), 0
		r.put(data, words{1})
		r.onDispatch = func(*work.Dispatch) error {
			ran++
			if ran == iterations {
				r.put(data, words{0})
			}
			return nil
		}
		r.run(group64, dispatch(1, 1, 1, 5), packet(0x22, data, 0, 0, 4), chain(commands, 19))
		if ran != iterations {
			t.Errorf("%d iterations", ran)
		}
	})
	t.Run("ended by rewriting the chain", func(t *testing.T) {
		r := newRig(t)
		// At zero, COND_WRITE turns the chain into a NOP.
		r.put(data, words{3})
		r.run(add(data, 0xffffffff), packet(0x45, 0x113, data, 0, 0, 0xffffffff, commands+4*18, 0, 0xc0021000), chain(commands, 22))
		r.expect(data, 0)
	})
}

func TestEndlessLoops(t *testing.T) {
	for name, test := range map[string]struct {
		body words
		want outcome
	}{
		"empty":                     {nil, hung},
		"writing":                   {add(data, 1), hung},
		"testing what stays":        {packet(0x22, data, 0, 0, 0), hung},
		"testing and writing":       {slices.Concat(add(data+4, 1), packet(0x22, data, 0, 0, 0)), outOfBudget},
		"dispatching":               {slices.Concat(group64, dispatch(1, 1, 1, 5)), outOfBudget},
		"through a second buffer":   {chain(second, 4), hung},
		"calling a buffer each lap": {call(second+0x100, 4), hung},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Budget = 1 << 16
			size := len(test.body) + 4
			r.put(second, chain(commands, size))
			r.put(second+0x100, chain(second+0x200, r.put(second+0x200, nop)))
			place := r.stops(r.submit(cp.Graphics, test.body, chain(commands, size)), test.want, "chains back to itself")
			if place.Packet != "INDIRECT_BUFFER" {
				t.Errorf("blamed %v", place)
			}
		})
	}
}

func TestCommandsOutsideLoopsAreFree(t *testing.T) {
	r := newRig(t)
	r.Budget = 1
	for i := range uint32(100) {
		r.put(memory.Address(second+0x100*i), add(data, 1), chain(second+0x100*(i+1), 13*min(1, int(99-i))))
	}
	r.run(chain(second, 13))
	r.expect(data, 100)
}

func TestCancelling(t *testing.T) {
	r := newRig(t)
	ctx, cancel := context.WithCancel(t.Context())
	r.onDispatch = func(*work.Dispatch) error { cancel(); return nil }
	n := r.put(commands, group64, dispatch(1, 1, 1, 5), chain(commands, 14))
	if err := r.Submit(ctx, cp.Graphics, commands, uint32(n)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestRewrittenCommandsAreSeen(t *testing.T) {
	t.Run("by a packet", func(t *testing.T) {
		r := newRig(t)
		r.run(write(commands+4*9, 2), write(data, 1))
		r.expect(data, 2)
	})
	for name, sync := range map[string]words{"PFP_SYNC_ME": packet(0x42, 0), "REWIND": packet(0x59, 0)} {
		t.Run("by a dispatch, after "+name, func(t *testing.T) {
			r := newRig(t)
			r.onDispatch = func(*work.Dispatch) error {
				r.put(commands+4*11, words{1 << 31}, write(data, 2))
				return nil
			}
			r.run(group64, dispatch(1, 1, 1, 5), sync, write(data, 1))
			r.expect(data, 2)
		})
	}
}
