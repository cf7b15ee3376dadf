//go:build linux

package server

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/host/record"
	"github.com/wavelift/wavelift/internal/test/testenv"
)

func TestQueuedSubmissions(t *testing.T) {
	testenv.OnEachBackend(t, func(t *testing.T, backend wavelift.Backend) {
		r := start(t, Options{GPU: wavelift.Options{Backend: backend}})
		for name, test := range map[string]func(*testing.T, *client){"chain": testChain, "stop": testStopInTheMiddle} {
			t.Run(name, func(t *testing.T) { test(t, (&rig{TB: t, socket: r.socket}).connect()) })
		}
	})
}

// Each submission adds one to the last one's result, and the client writes its
// own words of that page without waiting.
func testChain(t *testing.T, c *client) {
	const count, own = 40, 512
	words := c.share(a, 4096, 0)
	var last uint64
	for i := range uint32(count) {
		words[own+i] = 7 * i
		last = c.submit(i%2, last, c.increment(a, a), copyBytes(a+4+4*uint64(i), a+4*uint64(own+i), 4))
	}
	if lost := c.wait(last); lost != nil {
		t.Fatal(lost.text)
	}
	c.expect(words, count)
	for i := range uint32(count) {
		c.expect(words[1+i:], 7*i)
		c.expect(words[own+i:], 7*i)
	}
}

// A stop is laid to its own submission, and those before it keep their results.
func testStopInTheMiddle(t *testing.T, c *client) {
	words := c.share(a, 4096, 0)
	c.submit(0, 0, waitFor(a+8, 1)) // so that the others are queued
	good := c.submit(0, 0, c.increment(a, a))
	c.submit(0, 0, c.increment(b, a))
	last := c.submit(0, 0, c.increment(a+4, a))
	words[2] = 1
	lost := c.wait(last)
	if lost == nil || lost.status != statusFault || !strings.HasPrefix(lost.text, "submission 3: ") || c.done[0] != good {
		t.Fatalf("the fence %#x is done, want %#x, and the loss is %+v", c.done[0], good, lost)
	}
	c.expect(words, 1, 0)
}

func TestCountersOfEachSubmission(t *testing.T) {
	var dispatches []uint64
	r := start(t, Options{Stats: true, OnSubmission: func(number int, c wavelift.Counters) {
		dispatches = append(dispatches, uint64(number), c.Dispatches, c.Translations)
	}})
	c := r.connect()
	c.share(a, 4096, 0)
	c.run(c.increment(a, a))
	c.run(dispatch, dispatch, dispatch)
	r.stop()
	if got := fmt.Sprint(dispatches); got != "[1 1 1 2 3 0]" {
		t.Errorf("each submission's number, dispatches and translations are %s", got)
	}
	if !regexp.MustCompile(`(?ms)^submissions +total +#1 +#2$.*^dispatches +4 +1 +3$`).MatchString(r.log()) {
		t.Errorf("the table is:\n%s", r.log())
	}
}

func TestARecordingNamesItsFilter(t *testing.T) {
	for filter, want := range map[wavelift.Filter]string{"": "host", wavelift.FilterExact: "exact"} {
		dir := t.TempDir()
		r := start(t, Options{GPU: wavelift.Options{Filter: filter}, Record: dir, Span: record.Everything})
		r.connect().run(store(commandsAt+4096, 1))
		r.stop()
		if text, err := os.ReadFile(filepath.Join(dir, "job.toml")); err != nil || !strings.Contains(string(text), "filter = '"+want+"'") {
			t.Errorf("%v\n%s", err, text)
		}
	}
}
