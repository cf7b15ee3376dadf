package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/job"
)

// printOutcome prints what a command found, as JSON or for people.
func printOutcome[T any](w io.Writer, json bool, outcome T, asText func(io.Writer, T)) error {
	if json {
		return printJSON(w, outcome)
	}
	text := bufio.NewWriter(w) // it keeps the first error
	asText(text, outcome)
	return text.Flush()
}

func describeStop(s *job.Stop) string {
	text := s.String()
	if hang, ok := errors.AsType[*wavelift.Hang](s.Err); ok && hang.OutOfBudget {
		text += "; a larger --budget lets it run longer"
	}
	return text
}

// printStop also shows the source.
func printStop(w io.Writer, j *job.Job, s *job.Stop) {
	printError(w, j.Path+": "+describeStop(s))
	fmt.Fprint(w, indented(s.Source))
}

func printReport(w io.Writer, r *job.Report, path string) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for i, s := range r.Steps {
		if !s.Finished {
			break
		}
		what := s.What
		if s.Label != "" {
			what += fmt.Sprintf(" (%s)", s.Label)
		}
		fmt.Fprintf(table, "step %d\t%s\tdevice %.3f ms\twall %.3f ms\n", i+1, oneLine(what), 1e3*s.DeviceSeconds, 1e3*s.WallSeconds)
	}
	table.Flush()
	for _, p := range r.Programs {
		fmt.Fprintf(w, "program %s: wave%d, %s", oneLine(p.Name), p.Wave, p.Lowering)
		if p.Why != "" {
			fmt.Fprintf(w, " (%s)", p.Why)
		}
		fmt.Fprintln(w)
	}
	for _, m := range r.Moves {
		fmt.Fprintf(w, "moved to the CPU: %s of program %s: %s\n", count(m.Dispatches, "dispatch", "dispatches"), m.Program, m.Why)
	}
	for _, warning := range r.Warnings {
		fmt.Fprintf(w, "warning: %s\n", warning)
	}
	if r.Stop != nil && r.Memory != nil {
		fmt.Fprintf(w, "stopped as expected: %s\n", describeStop(r.Stop))
	}
	switch {
	case r.Status == job.Mismatch && r.Stop == nil:
		fmt.Fprintf(w, "to see where a wrong value came from: wavelift why %s\n", path)
	case r.Status == job.Refused, r.Status == job.Hang:
		fmt.Fprintf(w, "to list all that is in the way: wavelift check %s\n", path)
	}
	fmt.Fprintf(w, "%s: %s back end", r.Status, r.Backend)
	if r.Backend != wavelift.CPU {
		fmt.Fprintf(w, " on %s", r.Device)
	}
	if r.Float == wavelift.FloatHost {
		fmt.Fprint(w, ", with the host's denormals and fma (--float host)")
	}
	if r.Filter == wavelift.FilterHost && r.Backend != wavelift.CPU {
		fmt.Fprint(w, ", with the host's samplers (--filter host)")
	}
	fmt.Fprintf(w, ", %s in %.1f ms\n", count(r.Translations, "translation", "translations"), 1e3*r.TranslateSeconds)
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
