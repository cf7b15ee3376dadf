package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/batch"
	"github.com/wavelift/wavelift/internal/datafile"
	"github.com/wavelift/wavelift/internal/debug/page"
	"github.com/wavelift/wavelift/internal/debug/picture"
	"github.com/wavelift/wavelift/job"
)

func init() { commands = append(commands, runCommand) }

type runFlags struct {
	options  wavelift.Options
	dumps    dumps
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
  wavelift run examples/mandelbrot --backend cpu --dump picture=picture.bin
  wavelift run examples/mandelbrot --backend vulkan --json
  wavelift run examples/scene --png pictures --report scene.html
  wavelift run examples --timeout 1m --junit results.xml`,
		ValidArgsFunction: completeJobs,
		RunE:              f.run,
	}
	flags := cmd.Flags()
	addOptionFlags(cmd, &f.options)
	addAllowFlag(cmd)
	flags.Var(&f.dumps, "dump", "write a region to a file after the last step, as `NAME=FILE`, in the form that its ending names; may be repeated")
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
	if len(args) > 1 || !batch.NamesOneJob(args[0]) {
		return f.runMany(cmd, args)
	}
	outputs, err := f.planOutputs(args[0])
	if err != nil {
		return err
	}
	began := time.Now()
	j, report, err := f.runOne(cmd, args[0], outputs)
	if err = cmp.Or(err, f.writeJUnit(batch.NewResult(args[0], began, report, err))); err != nil {
		return err
	}
	asText := func(w io.Writer, r *job.Report) { printReport(w, r, args[0]) }
	if err := printOutcome(cmd.OutOrStdout(), f.json, report, asText); err != nil {
		return err
	}
	for _, mismatch := range report.Mismatches {
		printError(cmd.ErrOrStderr(), j.Path+": "+mismatch)
	}
	if report.Stop != nil && report.Stop.Kind == report.Status {
		printStop(cmd.ErrOrStderr(), j, report.Stop)
	}
	return exitStatuses[report.Status]
}

// planOutputs finds now, and not after a long run, a file that cannot be written.
func (f *runFlags) planOutputs(jobs ...string) (*plan, error) {
	p := newPlan(func() (inputs []string) {
		for _, path := range jobs {
			inputs = append(inputs, job.Files(path)...)
		}
		return inputs
	})
	// "--junit *.toml" would take the first job for the file's name.
	if batch.IsJob(f.junit) || batch.IsJob(f.report) {
		return nil, errors.New("--junit and --report need a file of their own, and would replace a job")
	}
	err := cmp.Or(p.add("--junit", f.junit), p.add("--report", f.report), checkFolder(f.png))
	for _, d := range f.dumps {
		err = cmp.Or(err, p.add("--dump "+d.region, d.file))
	}
	return p, err
}

// runOne runs a job, and writes the files that were asked for.
func (f *runFlags) runOne(cmd *cobra.Command, path string, outputs *plan) (*job.Job, *job.Report, error) {
	j, err := loadJob(cmd, path)
	if err != nil {
		return nil, nil, err
	}
	var keep []string
	for _, d := range f.dumps {
		if err := datafile.CheckEncoding(d.file, j.Size(d.region)); err != nil {
			return nil, nil, err
		}
		keep = append(keep, d.region)
	}
	var gallery picture.Gallery
	ctx, watched := cmd.Context(), cmd.Context()
	if f.png != "" || f.report != "" {
		watched = gallery.Attach(ctx)
	}
	report, err := f.runInTime(watched, j, keep...)
	if err != nil {
		return nil, nil, err
	}
	var files []contents
	for i := 0; i < len(f.dumps) && report.Memory != nil; i++ {
		data, err := datafile.Encode(f.dumps[i].file, report.Memory[f.dumps[i].region])
		if err != nil {
			return nil, nil, err
		}
		files = append(files, contents{f.dumps[i].file, data})
	}
	if f.report != "" {
		ctx, release := f.timeout.limit(ctx)
		defer release()
		html, err := page.Write(ctx, j, f.options, report, &gallery)
		if err != nil {
			return nil, nil, err
		}
		files = append(files, contents{f.report, html})
	}
	if f.png != "" && report.Memory != nil {
		if len(gallery.Pictures) == 0 {
			report.Warnings = append(report.Warnings, "the job draws to no target, so --png writes nothing")
		} else if files, err = addPictures(files, f.png, &gallery, outputs); err != nil {
			return nil, nil, err
		}
	}
	return j, report, writeFiles(files...)
}

func addPictures(files []contents, folder string, gallery *picture.Gallery, outputs *plan) ([]contents, error) {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	for _, p := range gallery.Pictures {
		name := filepath.Join(folder, p.File)
		data, err := picture.PNG(p.Draw())
		if err = cmp.Or(err, outputs.add("--png", name)); err != nil {
			return nil, err
		}
		files = append(files, contents{name, data})
	}
	return files, nil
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
	return writeFiles(contents{f.junit, text})
}

// dumps are the values of --dump.
type dumps []dump

type dump struct{ region, file string }

func (*dumps) String() string { return "" }
func (*dumps) Type() string   { return "stringArray" }

func (d *dumps) Set(text string) error {
	region, file, _ := strings.Cut(text, "=")
	if region == "" || file == "" {
		return errors.New("it is not NAME=FILE")
	}
	*d = append(*d, dump{region, file})
	return nil
}
