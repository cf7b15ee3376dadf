//go:build linux

package server

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/pm4"
)

const keepGoing, interrupts = 1, 2

func TestEvents(t *testing.T) {
	testenv.OnEachBackend(t, func(t *testing.T, backend wavelift.Backend) {
		r := start(t, Options{GPU: wavelift.Options{Backend: backend}})
		for name, test := range map[string]func(*client){"stops": testGoingOn, "interrupts": testInterrupts, "queues": testManyQueues} {
			t.Run(name, func(t *testing.T) { test((&rig{TB: t, socket: r.socket}).connect(keepGoing | interrupts)) })
		}
	})
}

// Two faults share a batch with a loop, which looks at the stop record, and must not end for their sake.
func testGoingOn(c *client) {
	words := c.share(a, 4096, 0)
	words[1] = 30_000
	loads, stores := c.increment(a+20, 0x5000), c.prepare(0x6000, 0, "v_mov_b32 v0, 0\nglobal_store_dword v0, v0, s[0:1]\ns_endpgm")
	unknown := c.prepare(0, 0, ".long 0xbfff0000\ns_endpgm")
	sum := c.prepare(a+8, a+4, `
		v_mov_b32 v0, 0
		v_mov_b32 v2, 0
	again:
		global_load_dword v1, v0, s[2:3] glc
		v_add_nc_u32 v2, 1, v2
		s_waitcnt vmcnt(0)
		v_cmp_lt_u32 vcc, v2, v1
		s_cbranch_vccnz again
		global_store_dword v0, v2, s[0:1]
		s_endpgm`)
	count := c.increment(a, a)
	for frame := range uint32(3) {
		words[2] = 0
		elsewhere := packet(pm4.Set("COMPUTE_USER_DATA_0", 0x7000+frame*0x1000))
		c.run(count, loads, stores, elsewhere, dispatch, sum, dispatch, unknown, dispatch, packet(pm4.New(0x01, 0, 0)), store(b, 1), count, store(a+12, frame))
		c.expect(words, 2*frame+2, 30_000, 30_000, frame)
	}
	for text, status := range map[string]status{"0x5000": 4, "0x7000": 4, "bfff0000": 3, "unknown packet": 3, "0x300000 is not mapped": 4} {
		if !slices.ContainsFunc(c.events, func(e answer) bool { return e.kind == 4 && e.status == status && strings.Contains(e.text, text) }) {
			c.Errorf("no event has %q", text)
		}
	}
	if len(c.events) != 5 {
		c.Errorf("the events are %+v", c.events)
	}
}

func release(interruptSelect, dataSelect uint32, at uint64, value, context uint32) pm4.Packet {
	return packet(pm4.New(pm4.ReleaseMem, 0, 0x528, dataSelect<<29|interruptSelect<<24, uint32(at), uint32(at>>32), value, 0, context))
}

// The guest answers an interrupt in the middle of a submission.
func testInterrupts(c *client) {
	words := c.share(a, 4096, 0)
	fence := c.submit(9, 0, c.increment(a, a), release(3, 1, a+4, 5, 1), release(2, 1, a+8, 6, 0xfff_ffff), waitFor(a+12, 1), release(4, 1, 0, 0, 7), release(1, 0, 0, 0, 8), release(0, 0, 0, 0, 9))
	for len(c.events) == 0 {
		c.read()
	}
	c.expect(words, 1, 5, 6)
	atomic.StoreUint32(&words[3], 1)
	c.wait(fence)
	var got []uint64
	for _, e := range c.events {
		got = append(got, uint64(e.kind), e.value)
	}
	if want := []uint64{5, 0xfff_ffff<<32 | 9, 5, 7<<32 | 9, 5, 8<<32 | 9}; !slices.Equal(got, want) {
		c.Errorf("the kinds and values are %#x, want %#x", got, want)
	}
}

// Each queue sets its registers, and then waits for the one that is submitted after it.
func testManyQueues(c *client) {
	const queues = 60
	words, program := c.share(a, 4096, 0), c.prepareIncrement(0, 0)
	var fences []uint64
	for i := uint32(queues); i > 0; i-- {
		at := memory.Address(a + 4*i)
		fences = append(fences, c.submit(4*i, 0, program, packet(pm4.Set("COMPUTE_USER_DATA_0", uint32(at), 0, uint32(at-4), 0)), waitFor(uint64(at-4), i), dispatch))
	}
	atomic.StoreUint32(&words[0], 1)
	if lost := c.wait(fences[0]); lost != nil {
		c.Fatal(lost.text)
	}
	c.expect(words[queues-1:], queues, queues+1)
}

func TestThereAreNoEventsUnlessTheyAreAskedFor(t *testing.T) {
	c := start(t, Options{}).connect()
	c.run(release(4, 0, 0, 0, 7))
	if len(c.events) != 0 {
		t.Errorf("got %+v", c.events)
	}
	if got := c.ask(message(6, keepGoing, 0)); got.status != 2 || !strings.Contains(got.text, "come before") {
		t.Errorf("late settings got %+v", got)
	}
}

func TestPausingIsNoHang(t *testing.T) {
	const patience = 10 * time.Millisecond
	c := start(t, Options{Patience: patience}).connect()
	words := c.share(a, 4096, 0)
	c.ok(message(7, 1, 0))
	first := c.submit(0, 0, waitFor(a, 1))
	time.Sleep(10 * patience)
	atomic.StoreUint32(&words[0], 1)
	if lost := c.wait(first); lost != nil {
		t.Fatal(lost.text)
	}
	second := c.submit(0, 0, waitFor(a, 2))
	c.ok(message(7, 0, 0))
	if lost := c.wait(second); lost == nil || lost.status != 5 {
		t.Errorf("once the guest runs again, got %+v", lost)
	}
}

func TestALongWaitGoesOnAfterItsEvent(t *testing.T) {
	c := start(t, Options{Patience: time.Millisecond}).connect(keepGoing)
	words := c.share(a, 4096, 0)
	fence := c.submit(0, 0, waitFor(a, 1), store(a+4, 1))
	if e := c.read(); e.kind != 4 || e.status != 5 {
		t.Fatalf("got %+v", e)
	}
	c.expect(words, 0, 0)
	atomic.StoreUint32(&words[0], 1)
	c.wait(fence)
	c.expect(words, 1, 1)
}
