package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/batch"
	"github.com/wavelift/wavelift/internal/debug/page"
	"github.com/wavelift/wavelift/internal/debug/picture"
	"github.com/wavelift/wavelift/job"
)

func init() { commands = append(commands, runCommand) }

type runFlags struct {
	options  wavelift.Options
	dumps    []string
	json     bool
	junit    string
	report   string
	png      string
	timeout  duration
	parallel int
}

func runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run JOB...",
		Short: "Run jobs and check their expectations",
		Long: `Run a job, given as its file or its folder, and check its expectations.
Several jobs, or a folder with jobs anywhere below it, run side by side.

Exit status (of many jobs, the highest):
  0  it ran, and every expectation held
  1  an expectation did not hold
  2  bad input or usage, or the back end is not available
  3  refused: something is not supported
  4  the guest faulted or would hang the GPU`,
		Example: `  wavelift run examples/mandelbrot
  wavelift run saxpy/w32.toml --backend cpu --dump result=result.bin
  wavelift run saxpy/w32.toml --backend vulkan --json
  wavelift run testdata/corpus/driver/draw-cubes --png pictures --report cubes.html
  wavelift run testdata/corpus --timeout 1m --junit results.xml`,
		ValidArgsFunction: completeJobs,
		RunE:              f.run,
	}
	flags := cmd.Flags()
	addOptionFlags(cmd, &f.options)
	flags.StringArrayVar(&f.dumps, "dump", nil, "write a region to a file after the last step, as `NAME=FILE`; may be repeated")
	flags.BoolVar(&f.json, "json", false, "print the report as one JSON object")
	flags.StringVar(&f.png, "png", "", "write every colour and depth target as a picture in a `FOLDER`")
	flags.StringVar(&f.report, "report", "", "write a page with targets, findings, timings, state and programs to an HTML `FILE`")
	flags.StringVar(&f.junit, "junit", "", "write the results to a `FILE` as JUnit XML")
	flags.Var(&f.timeout, "timeout", "count a job as a hang after this long, such as 90s or 2m")
	flags.IntVarP(&f.parallel, "parallel", "j", min(runtime.GOMAXPROCS(0), 8), "how many jobs run at once")
	completeRegions(cmd, "dump", "=")
	return cmd
}

var exitStatuses = map[job.Status]exitStatus{
	job.OK: exitOK, job.Mismatch: exitMismatch, job.Refused: exitRefused, job.Fault: exitGuestStop, job.Hang: exitGuestStop,
	batch.Invalid: exitBadInput, batch.Skipped: exitInterrupted,
}

func (f *runFlags) run(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return usageError(cmd, errors.New("run needs a job: its file, its folder, or a tree of jobs"))
	case f.parallel < 1:
		return errors.New("--parallel must be at least 1")
	}
	for _, file := range []string{f.junit, f.report} {
		if file == "" {
			continue
		} else if err := checkWritable(file); err != nil {
			return err
		}
	}
	if len(args) > 1 || !batch.NamesOneJob(args[0]) {
		return f.runMany(cmd, args)
	}
	began := time.Now()
	j, report, err := f.runOne(cmd.Context(), args[0])
	if err = cmp.Or(err, f.writeJUnit(batch.NewResult(args[0], began, report, err))); err != nil {
		return err
	}
	asText := func(w io.Writer, r *job.Report) { printReport(w, r, args[0]) }
	if err := printOutcome(cmd.OutOrStdout(), f.json, report, asText); err != nil {
		return err
	}
	for _, mismatch := range report.Mismatches {
		complain(cmd.ErrOrStderr(), j.Path+": "+mismatch)
	}
	if report.Stop != nil && report.Stop.Kind == report.Status {
		complain(cmd.ErrOrStderr(), j.Path+": "+describeStop(report.Stop))
	}
	return exitStatuses[report.Status]
}

// runOne runs a job, and writes the files that were asked for.
func (f *runFlags) runOne(ctx context.Context, path string) (*job.Job, *job.Report, error) {
	dumps, err := parseDumps(f.dumps)
	if err != nil {
		return nil, nil, err
	}
	j, err := job.Load(path)
	if err != nil {
		return nil, nil, err
	}
	var gallery picture.Gallery
	watched := ctx
	if f.png != "" || f.report != "" {
		watched = gallery.Attach(ctx)
	}
	if err := checkFolder(f.png); err != nil {
		return nil, nil, err
	}
	report, err := f.runInTime(watched, j, slices.Sorted(maps.Values(dumps))...)
	if err != nil {
		return nil, nil, err
	}
	files := map[string][]byte{}
	for file, region := range dumps {
		if report.Memory != nil {
			files[file] = report.Memory[region]
		}
	}
	if f.report != "" {
		ctx, release := f.timeout.limit(ctx)
		defer release()
		if files[f.report], err = page.Write(ctx, j, f.options, report, &gallery); err != nil {
			return nil, nil, err
		}
	}
	if f.png != "" && report.Memory != nil {
		if len(gallery.Pictures) == 0 {
			report.Warnings = append(report.Warnings, "the job draws to no target, so --png writes nothing")
		} else if err := addPictures(files, f.png, &gallery); err != nil {
			return nil, nil, err
		}
	}
	return j, report, writeFiles(files)
}

func addPictures(files map[string][]byte, folder string, gallery *picture.Gallery) (err error) {
	for _, p := range gallery.Pictures {
		if files[filepath.Join(folder, p.File)], err = picture.PNG(p.Draw()); err != nil {
			return err
		}
	}
	return os.MkdirAll(folder, 0o777)
}

func (f *runFlags) runInTime(ctx context.Context, j *job.Job, keep ...string) (*job.Report, error) {
	ctx, release := f.timeout.limit(ctx)
	defer release()
	return j.Run(ctx, f.options, keep...)
}

func (f *runFlags) writeJUnit(results ...batch.Result) error {
	if f.junit == "" {
		return nil
	}
	text, err := batch.JUnit(results)
	if err != nil {
		return err
	}
	return writeFiles(map[string][]byte{f.junit: text})
}

// parseDumps returns region names by file. A file that cannot be written is an
// error now, and not after a long run.
func parseDumps(flags []string) (map[string]string, error) {
	dumps := map[string]string{}
	for _, flag := range flags {
		region, file, _ := strings.Cut(flag, "=")
		if region == "" || file == "" {
			return nil, fmt.Errorf("--dump %q is not NAME=FILE", flag)
		}
		file = filepath.Clean(file)
		if other, taken := dumps[file]; taken && other != region {
			return nil, fmt.Errorf("--dump would write both %q and %q to %s", other, region, file)
		}
		if err := checkWritable(file); err != nil {
			return nil, err
		}
		dumps[file] = region
	}
	return dumps, nil
}
