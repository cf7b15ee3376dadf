package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/debug/allocation"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/gpu"
)

// run is one run of a job.
type run struct {
	*Job
	gpu         *wavelift.GPU
	mapped      map[*region]*mapping
	allocations allocation.Table
	waiting     [cp.Queues]bool
	report      *Report
	step        atomic.Int32 // the latest to begin
}

func (r *run) inner() *gpu.GPU { return (*gpu.GPU)(r.gpu) }

// Run runs the job on a GPU of its own, and checks its expectations. The job
// decides options.GPU, and options.Filter if that is empty. The report holds
// the regions that keep names.
//
// A mismatch or a stop is a report, not an error. An error means that the job
// could not be run: the back end is not available, say, or ctx was cancelled.
// When ctx's deadline passes the report is a Hang, whatever the job expects.
func (j *Job) Run(ctx context.Context, options wavelift.Options, keep ...string) (*Report, error) {
	for _, name := range keep {
		if names := j.Regions(); !slices.Contains(names, name) {
			return nil, fmt.Errorf("%s has no region named %q: it has %s", j.Path, name, cmp.Or(strings.Join(names, ", "), "none"))
		} else if j.regions[slices.Index(names, name)].sparse {
			return nil, fmt.Errorf("%s: region %q is sparse, so it has no bytes", j.Path, name)
		}
	}
	options.GPU = j.GPU
	options.Filter = cmp.Or(options.Filter, j.Filter)
	opened, err := gpu.Open(gpu.Options(options), gpu.Host{Wrap: observe.From(ctx).Backend})
	if err != nil {
		return nil, err
	}
	report := &Report{
		Backend: opened.Backend(), Device: opened.Device(), Float: cmp.Or(options.Float, wavelift.FloatExact), Filter: options.Filter,
		// Empty lists are to be [] in JSON, not null.
		Mismatches: []string{}, Programs: []wavelift.Program{}, Moves: []wavelift.Move{}, Warnings: []string{},
	}
	r := &run{Job: j, gpu: (*wavelift.GPU)(opened), report: report}
	return r.runOrAbandon(ctx, keep)
}

// toEnd completes the report, and closes the GPU.
func (r *run) toEnd(ctx context.Context, keep []string) error {
	defer r.gpu.Close()
	if err := r.runSteps(ctx); err != nil {
		return err
	}
	if err := r.judge(keep); err != nil {
		return err
	}
	report, stats := r.report, r.gpu.Stats()
	if end := observe.From(ctx).End; end != nil {
		end()
	}
	report.Translations, report.TranslateSeconds = stats.Translations, stats.TranslateTime.Seconds()
	report.Counters = stats.Counters
	report.Programs = append(report.Programs, stats.Programs...)
	report.Moves = append(report.Moves, stats.Moves...)
	report.Warnings = append(report.Warnings, stats.Warnings...)
	return nil
}

// stepReports names the steps, none of which has run.
func (j *Job) stepReports() []StepReport {
	reports := make([]StepReport, len(j.steps))
	for i, s := range j.steps {
		reports[i] = StepReport{Label: s.label, What: s.String()}
	}
	return reports
}

func (r *run) runSteps(ctx context.Context) error {
	r.report.Steps = r.stepReports()
	if err := r.setUpRegions(); err != nil {
		return err
	}
	hooks := observe.From(ctx)
	if hooks.Job != nil {
		hooks.Job(r.describe())
	}
	for i, s := range r.steps {
		r.step.Store(int32(i + 1))
		run := func() error { return r.runStep(ctx, s, &r.report.Steps[i]) }
		var err error
		if hooks.Step != nil {
			err = hooks.Step(i+1, run)
		} else {
			err = run()
		}
		r.report.Stop = asStop(err, i+1)
		if r.report.Stop != nil {
			r.explain(r.report.Stop)
			r.addLines(r.report.Stop)
			break
		} else if err != nil {
			return fmt.Errorf("%s: step %d: %w", r.Path, i+1, err)
		}
	}
	return nil
}

func (r *run) runStep(ctx context.Context, s step, report *StepReport) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	began, before := time.Now(), r.gpu.Stats()
	r.inner().Commands().Clock = s.clock()
	err := s.start(ctx, r)
	if err == nil {
		err = r.gpu.Finish()
	}
	report.WallSeconds = time.Since(began).Seconds()
	after := r.gpu.Stats()
	report.DeviceSeconds = (after.DeviceTime - before.DeviceTime).Seconds()
	report.Counters = after.Counters.Since(before.Counters)
	report.Finished = err == nil
	return err
}

// judge sets the report's status.
func (r *run) judge(keep []string) error {
	report, stop := r.report, r.report.Stop
	switch {
	case stop == nil && r.mustStop != "":
		r.mismatch("the job must stop as %q, but it ran to its end", r.mustStop)
	case stop != nil && (r.mustStop == "" || errors.Is(stop.Err, context.DeadlineExceeded)):
		report.Status = stop.Kind
		return nil
	case stop != nil && r.mustStop != stop.Kind:
		r.mismatch("the job must stop as %q, but it stopped otherwise: %v", r.mustStop, stop)
		report.Status = Mismatch
		return nil
	}
	if err := r.inspectMemory(keep); err != nil {
		return err
	}
	report.Status = OK
	if len(report.Mismatches) > 0 {
		report.Status = Mismatch
	}
	return nil
}

func (r *run) mismatch(format string, args ...any) {
	r.report.Mismatches = append(r.report.Mismatches, fmt.Sprintf(format, args...))
}

func (r *run) inspectMemory(keep []string) error {
	for _, e := range r.expects {
		got, err := r.read(e.region, e.offset, uint64(len(e.data)))
		if err != nil {
			return err
		}
		if how := e.check(got); how != "" {
			r.mismatch("%s", how)
		}
	}
	r.report.Memory = map[string][]byte{}
	for _, region := range r.regions {
		if slices.Contains(keep, region.name) {
			var err error
			if r.report.Memory[region.name], err = r.read(region, 0, region.Size); err != nil {
				return err
			}
		}
	}
	return nil
}
