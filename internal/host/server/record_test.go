//go:build linux

package server

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/host/record"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/job"
	"github.com/wavelift/wavelift/pm4"
)

func replay(t *testing.T, dir string, region uint64) (*job.Report, []uint32) {
	return replayOn(t, wavelift.Options{Backend: wavelift.CPU}, dir, region)
}

func replayOn(t *testing.T, options wavelift.Options, dir string, region uint64) (*job.Report, []uint32) {
	t.Helper()
	j, err := job.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	name := fmt.Sprintf("at-%x", region)
	report, err := j.Run(t.Context(), options, name)
	if err != nil {
		t.Fatal(err)
	}
	words := make([]uint32, len(report.Memory[name])/4)
	binary.Decode(report.Memory[name], binary.LittleEndian, words)
	return report, words
}

func TestRecordingsReplay(t *testing.T) {
	for span, want := range map[record.Span][]uint32{
		record.Everything:    {1, 0, 61, 71},
		{First: 2, Last: 2}:  {21},
		{First: 3, Last: 4}:  {1, 0, 61, 0},
		{First: 5, Last: 99}: {1, 0, 61, 71},
	} {
		dir := filepath.Join(t.TempDir(), "job")
		c := start(t, Options{Record: dir, Span: span}).connect()
		c.share(a, 8192, 0)
		input := c.share(b, 8192, 0)
		input[0] = 10
		c.run(c.increment(a, b))

		// The registers stay, and a write crosses a page.
		input[0], input[1020], input[1030] = 20, 1, 2
		c.run(dispatch)

		// The address is reused, by memory of another size.
		c.ok(message(3, 0, 0, b, 8192))
		input = c.share(b, 4096, 0)
		c.run(dispatch)
		input[9] = 60
		const clock64 = 9 | 5<<8 | 1<<16
		c.run(c.increment(a+8, b+36), packet(pm4.New(pm4.CopyData, 0, clock64, 0, 0, a+64, 0)))

		// The client writes while the submission waits.
		fence := c.submit(0, 0, waitFor(b+4, 1), c.increment(a+12, b+8))
		c.wait(c.ok(message(5, 1, 0)))
		input[2] = 70
		input[1] = 1
		c.wait(fence)
		c.stop()

		report, got := replay(t, dir, a)
		if report.Status != job.OK || strings.Contains(c.log(), "will stop") {
			t.Errorf("submissions %v: %s %v %v; the server said %q", span, report.Status, report.Mismatches, report.Stop, c.log())
		}
		c.expect(got, want...)
	}
}

// recordings each make a run, whose replay must meet all expectations, and leave the same words at a.
// They return the fault that the run ends with, or "".
var recordings = map[string]func(c *client, results []uint32) (fault string){
	"aliases": func(c *client, results []uint32) string {
		fd, _ := c.file(3*4096, true)
		c.ok(message(2, 0, 0, b, 8192), fd)
		c.ok(message(2, 0, 4096, elsewhere, 8192), fd) // half of each is the other's
		c.run(c.increment(b+4096, b+4096), c.increment(a, elsewhere), c.increment(elsewhere+4096, b+4096))
		c.ok(message(3, 0, 0, b, 8192))
		c.share(b, 8192, 0)[1024] = 7 // The alias keeps the old bytes.
		c.run(c.increment(a+4, elsewhere), c.increment(a+8, b+4096), c.increment(a+12, elsewhere+4096))
		c.expect(results, 2, 2, 8, 3)
		return ""
	},
	"sparse memory": func(c *client, results []uint32) string {
		c.ok(message(2, mapSparse, 0, 1<<40, 1<<40))
		c.run(c.increment(1<<40, a), c.increment(a, 1<<40))
		c.share(1<<40, 4096, 0)
		c.run(c.increment(1<<40, a), c.increment(a+4, 1<<40), c.increment(a+8, 1<<40+4096))
		c.ok(message(2, mapSparse, 0, 1<<40, 4096))
		c.run(c.increment(a+12, 1<<40))
		c.expect(results, 1, 3, 1, 1)
		return ""
	},
	"an address that was mapped": func(c *client, _ []uint32) string {
		c.share(b, 8192, 0)
		c.run(c.increment(a, b+4096))
		c.ok(message(3, 0, 0, b+4096, 4096))
		c.run(c.increment(a+4, b))
		return c.wait(c.submit(0, 0, c.increment(a, b+4096))).text
	},
	"read-only memory": func(c *client, _ []uint32) string {
		c.share(b, 4096, mapReadOnly)
		return c.wait(c.submit(0, 0, c.increment(b, a))).text
	},
	"queues that wait for each other": func(c *client, results []uint32) string {
		first := c.submit(0, 0, c.increment(a, a), store(a+64, 1), waitFor(a+64, 2), c.increment(a+8, a+4), store(a+64, 3))
		second := c.submit(1, 0, waitFor(a+64, 1), c.increment(a+4, a), store(a+64, 2), waitFor(a+64, 3), c.increment(a+12, a+8))
		c.wait(first)
		c.wait(second)
		c.expect(results, 1, 2, 3, 4)
		return ""
	},
	"a client that answers a label": func(c *client, results []uint32) string {
		input := c.share(b, 4096, 0)
		var packets []pm4.Packet
		for round := range uint32(3) {
			packets = append(packets, c.increment(a+4*memory.Address(round), b), store(b+64, round+1), dispatch, waitFor(b+128, round+1))
		}
		fence := c.submit(0, 0, packets...)
		for round := range uint32(3) {
			for atomic.LoadUint32(&input[16]) != round+1 {
				time.Sleep(100 * time.Microsecond)
			}
			input[0] = 10 * (round + 1)
			atomic.StoreUint32(&input[32], round+1)
		}
		c.wait(fence)
		c.expect(results, 1, 11, 21)
		return ""
	},
	"a wait in a buffer that is called twice": func(c *client, results []uint32) string {
		called := slices.Concat(waitFor(a+64, 1), store(a+64, 0))
		call := packet(pm4.New(pm4.IndirectBuffer, 0, uint32(c.place(called)), 0, uint32(len(called))))
		fence := c.submit(0, 0, c.prepareIncrement(a, a), call, dispatch, call, dispatch)
		for range 2 {
			c.wait(c.submit(1, 0, waitFor(a+64, 0), store(a+64, 1)))
		}
		c.wait(fence)
		c.expect(results, 2)
		return ""
	},
	"a loop that polls": func(c *client, results []uint32) string {
		fence := c.submit(0, 0, c.pollingLoop(a+64, c.increment(a+4, a)))
		c.wait(c.submit(1, 0, c.increment(a, a)))
		time.Sleep(10 * time.Millisecond) // for some retries
		atomic.StoreUint32(&results[16], 1)
		if lost := c.wait(fence); lost != nil {
			c.Fatal(lost.text)
		}
		c.expect(results, 1, 2)
		return ""
	},
	"something made of a timestamp": func(c *client, _ []uint32) string {
		const clock32 = 9 | 5<<8
		c.run(packet(pm4.New(pm4.CopyData, 0, clock32, 0, 0, a, 0)), c.increment(a+8, a), packet(pm4.New(pm4.CopyData, 0, clock32, 0, 0, a+16, 0)))
		return ""
	},
	"two compute queues": func(c *client, results []uint32) string {
		c.wait(c.submit(1, 0, c.prepareIncrement(a, a)))
		c.wait(c.submit(7, 0, c.prepareIncrement(a+4, a)))
		c.wait(c.submit(1, 0, dispatch))
		c.wait(c.submit(7, 0, dispatch))
		c.expect(results, 1, 2)
		return ""
	},
}

// pollingLoop chains to two buffers, which chain to each other until the word at an address is not zero.
func (c *client) pollingLoop(at uint32, then pm4.Packet) pm4.Packet {
	chain := func(to uint64, dwords int) pm4.Packet {
		return packet(pm4.New(pm4.IndirectBuffer, 0, uint32(to), 0, uint32(dwords)|1<<20))
	}
	leave, second := chain(c.place(then), len(then)), c.place(chain(0, 0))
	first := slices.Concat(packet(pm4.New(pm4.CondExec, 0, at, 0, 0, uint32(len(leave)))), leave, chain(second, len(leave)))
	enter := chain(c.place(first), len(first))
	copy(c.commands[(second-commandsAt)/4:], enter)
	return enter
}

func TestALoopThatPollsInVainIsAHang(t *testing.T) {
	c := start(t, Options{Patience: 20 * time.Millisecond}).connect()
	c.share(a, 4096, 0)
	if lost := c.wait(c.submit(0, 0, c.pollingLoop(a, store(a, 1)))); lost == nil || !strings.Contains(lost.text, "after 20ms: hang") {
		t.Errorf("got %+v", lost)
	}
}

const elsewhere = 0x40_0000

func TestAReplayGoesAsTheRunWent(t *testing.T) {
	testenv.OnEachBackend(t, func(t *testing.T, backend wavelift.Backend) {
		for name, run := range recordings {
			t.Run(name, func(t *testing.T) {
				dir, options := t.TempDir(), wavelift.Options{Backend: backend}
				c := start(t, Options{GPU: options, Record: dir, Span: record.Everything}).connect()
				results := c.share(a, 4096, 0)
				fault := run(c, results)
				c.stop()
				report, got := replayOn(t, options, dir, a)
				if fault == "" && report.Status == job.OK {
					c.expect(got, results...)
				} else if report.Status != job.Fault || !strings.Contains(fault, report.Stop.Err.Error()) {
					t.Errorf("the run ended with %q, and the replay is %s: %v %v", fault, report.Status, report.Mismatches, report.Stop)
				}
			})
		}
	})
}

// Pages of two files come and go among a few addresses, while both sides write them.
func TestRandomMappingsReplay(t *testing.T) {
	const pages, page = 8, 4096
	testenv.OnEachBackend(t, func(t *testing.T, backend wavelift.Backend) {
		for seed := range uint64(4) {
			random, dir, options := rand.New(rand.NewPCG(seed, 0)), t.TempDir(), wavelift.Options{Backend: backend}
			c := start(t, Options{GPU: options, Record: dir, Span: record.Span{First: 1 + 5*int(seed%2), Last: math.MaxInt}}).connect()
			results := c.share(a, page, 0)
			var files [2]int
			var words [2][]uint32
			for i := range files {
				files[i], words[i] = c.file(pages*page, true)
			}
			var flags [pages]uint32
			c.ok(message(2, mapSparse, 0, b, pages*page))
			somewhere := func(writes bool) memory.Address {
				if i := random.IntN(pages); flags[i]&mapReadOnly == 0 || !writes {
					return memory.Address(b + i*page + 4*random.IntN(2))
				}
				return a
			}
			for round := range memory.Address(40) {
				first, file := random.Uint64N(pages), random.IntN(2)
				count, flag := 1+random.Uint64N(min(pages-first, 4)), [...]uint32{0, 0, mapReadOnly, mapSparse}[random.IntN(4)]
				if flag == mapSparse {
					c.ok(message(2, flag, 0, b+first*page, count*page))
				} else {
					c.ok(message(2, flag, random.Uint64N(pages-count+1)*page, b+first*page, count*page), files[file])
				}
				for i := range count {
					flags[first+i] = flag
				}
				words[file][random.IntN(pages)*page/4] = random.Uint32()
				c.run(c.increment(somewhere(true), somewhere(false)), store(uint64(somewhere(true)), random.Uint32()),
					c.increment(somewhere(true), somewhere(false)), c.increment(a+4+4*round, somewhere(false)))
			}
			c.stop()
			report, got := replayOn(t, options, dir, a)
			if report.Status != job.OK {
				t.Fatal(seed, report.Mismatches, report.Stop)
			}
			c.expect(got, results...)
		}
	})
}

func TestARecordingThatStartsLateHasTheEarlierState(t *testing.T) {
	parse := func(text string) pm4.Packet {
		words, err := pm4.Parse(text, map[string]pm4.Region{"a": {Address: a}})
		if err != nil {
			t.Fatal(err)
		}
		return words.Words
	}
	dir := t.TempDir()
	c := start(t, Options{Record: dir, Span: record.Span{First: 2, Last: 2}}).connect()
	results := c.share(a, 8192, 0)
	const sampleStatistics, sampleCounts = "EVENT_WRITE EVENT_TYPE=SAMPLE_PIPELINESTAT ADDRESS=a+256", "EVENT_WRITE EVENT_TYPE=ZPASS_DONE ADDRESS=a+512"
	const readsClock = "s_memtime s[2:3]\nv_mov_b32 v0, 0\nv_mov_b32 v1, s2\nglobal_store_dword v0, v1, s[0:1]\ns_endpgm"
	c.run(c.prepare(a+24, 0, readsClock), dispatch, parse(sampleStatistics), c.increment(a, a), packet(pm4.New(pm4.EventWrite, 0, 56, 2<<9|2<<11, 0)), parse(`
		WRITE_DATA DST_SEL=GDS DST_ADDRESS=8
		  .long 5
		ATOMIC_MEM ATOMIC=15 ADDRESS=a SRC_DATA=1
		CB_BLEND_RED = 0x6; CLEAR_STATE CMD=1; CB_BLEND_RED = 0x7
		LOAD_SH_REG ADDRESS=a+2048`), packet(pm4.New(pm4.ContextControl, 0, 0, 1<<31|1<<24)),
		parse("SET_PREDICATION PRED_OP=4 PRED_BOOL=0 ADDRESS=a"))
	c.run(parse(sampleStatistics), parse(sampleCounts), c.prepare(a+24, 0, readsClock), dispatch, parse(`
		COPY_DATA SRC_SEL=GDS SRC_ADDRESS=8 DST_SEL=MEMORY DST_ADDRESS=a+4
		COPY_DATA SRC_SEL=6 DST_SEL=MEMORY DST_ADDRESS=a+8
		COPY_DATA SRC_ADDRESS=CB_BLEND_RED DST_SEL=MEMORY DST_ADDRESS=a+12
		CLEAR_STATE CMD=2
		COPY_DATA SRC_ADDRESS=CB_BLEND_RED DST_SEL=MEMORY DST_ADDRESS=a+16
		COMPUTE_START_X = 9
		WRITE_DATA predicated DST_SEL=MEMORY DST_ADDRESS=a+20
		  .long 1`))
	c.expect(results, 2, 5, 1, 7, 6, 0)
	c.expect([]uint32{results[256/4+20], results[512/4+1], results[512/4+5], results[2048/4+0x204]}, 1, 0, 1<<31, 9)
	c.stop()
	report, got := replay(t, dir, a)
	if report.Status != job.OK {
		t.Fatal(report.Mismatches, report.Stop)
	}
	c.expect(got, results...)
}

func TestAWaitIsAHangOnlyIfItWasOne(t *testing.T) {
	for patience, want := range map[time.Duration]job.Status{time.Millisecond: job.Hang, time.Hour: job.OK} {
		dir := t.TempDir()
		c := start(t, Options{Record: dir, Span: record.Everything, Patience: patience}).connect()
		c.share(a, 4096, 0)
		fence := c.submit(0, 0, store(a, 1), waitFor(a, 2))
		if want == job.OK { // The client leaves while the queue waits.
			fence = c.submit(1, 0, waitFor(a, 1))
		}
		c.wait(fence)
		c.stop()
		if report, _ := replay(t, dir, a); report.Status != want {
			t.Errorf("with a patience of %v the replay is %s", patience, report.Status)
		}
	}
}

func TestARecordingDoesNotGrowWithEachBuffer(t *testing.T) {
	dir := t.TempDir()
	c := start(t, Options{Record: dir, Span: record.Everything}).connect()
	c.share(a, 4096, 0)
	for round := range uint32(20) {
		c.share(b, 8192>>(round%2), 0)[0] = round
		c.run(c.increment(a+4*memory.Address(round), b))
	}
	c.stop()
	if j, err := job.Load(dir); err != nil || len(j.Regions()) != 5 {
		t.Fatal(j.Regions(), err)
	}
	if report, _ := replay(t, dir, a); report.Status != job.OK {
		t.Error(report.Mismatches, report.Stop)
	}
}

func TestARecordingRepeatsItsStop(t *testing.T) {
	dir := t.TempDir()
	c := start(t, Options{Record: dir, Span: record.Everything}).connect()
	c.share(a, 4096, 0)
	c.wait(c.submit(0, 0, c.increment(b, a)))
	if report, _ := replay(t, dir, a); report.Status != job.Fault {
		t.Errorf("the replay is %s", report.Status)
	}
	if _, err := Listen(filepath.Join(t.TempDir(), "s"), Options{GPU: wavelift.Options{Backend: wavelift.CPU}, Record: dir}); err == nil {
		t.Error("a second recording went into the same folder")
	}
}
