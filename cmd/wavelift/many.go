package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/batch"
	"github.com/wavelift/wavelift/job"
)

// summary is the JSON of a run of many jobs.
type summary struct {
	Status job.Status     `json:"status"` // that of the worst job
	Jobs   []batch.Result `json:"jobs"`
}

func (f *runFlags) runMany(cmd *cobra.Command, args []string) error {
	for _, name := range []string{"dump", "report", "png"} {
		if cmd.Flags().Changed(name) {
			return usageError(cmd, fmt.Errorf("--%s needs a single job", name))
		}
	}
	paths, err := batch.Find(args...)
	if err != nil {
		return err
	}
	if _, err := f.planOutputs(paths...); err != nil {
		return err
	}
	// A bad option or a missing back end is one error, not one for each job.
	gpu, err := wavelift.Open(f.options)
	if err != nil {
		return err
	}
	gpu.Close()

	ctx, out := cmd.Context(), cmd.OutOrStdout()
	bar := progressBar{out: terminal(os.Stderr), total: len(paths)}
	bar.draw()
	results := batch.Run(ctx, paths, f.parallel, func(path string) (*job.Report, error) {
		j, err := loadJob(cmd, path)
		if err != nil {
			return nil, err
		}
		return f.runInTime(ctx, j)
	}, func(r *batch.Result) {
		bar.erase()
		if !f.json && r.Status != batch.Skipped {
			printResult(out, r)
		}
		bar.count(r)
	})
	bar.erase()

	s := summary{job.OK, results}
	for _, r := range results {
		if exitStatuses[r.Status] > exitStatuses[s.Status] {
			s.Status = r.Status
		}
	}
	if f.json {
		err = printJSON(out, s)
	} else {
		_, err = fmt.Fprintln(out, tally(results))
	}
	if err = errors.Join(err, f.writeJUnit(results...)); err != nil {
		return err
	} else if s.Status == batch.Skipped {
		return ctx.Err()
	}
	return exitStatuses[s.Status]
}

func printResult(w io.Writer, r *batch.Result) {
	fmt.Fprintf(w, "%-8s  %s  %.2f s\n", r.Status, oneLine(r.Path), r.Seconds)
	for _, line := range r.Failures() {
		fmt.Fprintf(w, "          %s\n", oneLine(line))
	}
}

func tally(results []batch.Result) string {
	counts := map[job.Status]int{}
	for _, r := range results {
		counts[r.Status]++
	}
	var parts []string
	for _, status := range []job.Status{job.OK, job.Mismatch, batch.Invalid, job.Refused, job.Fault, job.Hang, batch.Skipped} {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprint(counts[status], " ", status))
		}
	}
	return count(len(results), "job", "jobs") + ": " + strings.Join(parts, ", ")
}

// terminal returns file if someone is watching it, and otherwise a writer to nowhere.
func terminal(file *os.File) io.Writer {
	if info, err := file.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 && os.Getenv("TERM") != "dumb" {
		return file
	}
	return io.Discard
}

// progressBar is one line that is drawn over itself.
type progressBar struct {
	out                 io.Writer
	total, done, failed int
	width               int
}

func (p *progressBar) count(r *batch.Result) {
	p.done++
	if r.Failures() != nil {
		p.failed++
	}
	p.draw()
}

func (p *progressBar) draw() {
	const cells = 30
	p.width, _ = fmt.Fprintf(p.out, "[%-*s] %d of %d jobs, %d failed", cells, strings.Repeat("=", cells*p.done/p.total), p.done, p.total, p.failed)
}

func (p *progressBar) erase() { fmt.Fprintf(p.out, "\r%*s\r", p.width, "") }
