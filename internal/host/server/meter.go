//go:build linux || windows

package server

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/wavelift/wavelift"
)

// shownSubmissions is enough for a frame or two.
const shownSubmissions = 6

// meter shares a GPU's counters out among its submissions. Each gets what is
// counted until the next one starts, or the GPU falls idle.
type meter struct {
	gpu     *wavelift.GPU
	options *Options

	running int // the submission that has yet to get its share, or 0
	totals  wavelift.Counters
	recent  []reading
}

type reading struct {
	title string
	wavelift.Counters
}

func (m *meter) read() {
	if m.running == 0 || !m.options.Stats && m.options.OnSubmission == nil {
		return
	}
	totals := m.gpu.Stats().Counters
	share := totals.Since(m.totals)
	if m.options.OnSubmission != nil {
		m.options.OnSubmission(m.running, share)
	}
	m.recent = append(m.recent[max(len(m.recent)+1-shownSubmissions, 0):], reading{fmt.Sprint("#", m.running), share})
	m.running, m.totals = 0, totals
}

// table has a column for the totals, and one for each of the last submissions.
func (m *meter) table() []string {
	totals := m.gpu.Stats().Counters
	columns := append([]reading{{"total", totals}}, m.recent...)
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	row := func(name string, cell func(reading) any) {
		fmt.Fprintf(w, "%-22s\t", name)
		for _, c := range columns {
			fmt.Fprint(w, cell(c), "\t")
		}
		fmt.Fprintln(w)
	}
	milliseconds := func(seconds float64) any { return fmt.Sprintf("%.3f", 1e3*seconds) }
	row("submissions", func(r reading) any { return r.title })
	row("host ms", func(r reading) any { return milliseconds(r.HostSeconds) })
	row("wait ms", func(r reading) any { return milliseconds(r.WaitSeconds) })
	for _, cause := range slices.Sorted(maps.Keys(totals.Waits)) {
		row("waits: "+cause, func(r reading) any { return r.Waits[cause] })
	}
	for _, route := range slices.Sorted(maps.Keys(totals.Draws)) {
		row("draws: "+route, func(r reading) any { return r.Draws[route] })
	}
	row("dispatches", func(r reading) any { return r.Dispatches })
	row("batches", func(r reading) any { return r.Batches })
	row("barriers", func(r reading) any { return r.Barriers })
	row("bytes uploaded", func(r reading) any { return r.Uploaded })
	row("bytes read back", func(r reading) any { return r.ReadBack })
	row("bytes of vertex input", func(r reading) any { return r.VertexInput })
	row("detiles", func(r reading) any { return r.Detiles })
	row("write-backs", func(r reading) any { return r.WriteBacks })
	row("evictions", func(r reading) any { return r.Evictions })
	row("translations", func(r reading) any { return r.Translations })
	w.Flush()
	lines := strings.Split(strings.TrimSpace(text.String()), "\n")
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	return lines
}
