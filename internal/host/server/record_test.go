//go:build linux

package server

import (
	"encoding/binary"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/host/record"
	"github.com/wavelift/wavelift/job"
	"github.com/wavelift/wavelift/pm4"
)

func replay(t *testing.T, dir string, region uint64) (*job.Report, []uint32) {
	t.Helper()
	j, err := job.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	name := fmt.Sprintf("at-%x", region)
	report, err := j.Run(t.Context(), wavelift.Options{Backend: wavelift.CPU}, name)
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
		if report.Status != job.OK || strings.Contains(c.log(), "may differ") {
			t.Errorf("submissions %v: %s %v %v; the server said %q", span, report.Status, report.Mismatches, report.Stop, c.log())
		}
		c.expect(got, want...)
	}
}

func TestAliasesAgreeBetweenRecordedSubmissions(t *testing.T) {
	dir := t.TempDir()
	c := start(t, Options{Record: dir, Span: record.Everything}).connect()
	fd, words := c.file(4096, true)
	c.ok(message(2, 0, 0, a, 4096), fd)
	c.ok(message(2, 0, 0, b, 4096), fd)
	c.run(c.increment(b, b), dispatch)
	c.run(c.increment(a+4, a))
	c.expect(words, 2, 3)
	c.stop()
	report, got := replay(t, dir, a)
	c.expect(got, 2, 3)
	if report.Status != job.OK {
		t.Error(report.Mismatches)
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
