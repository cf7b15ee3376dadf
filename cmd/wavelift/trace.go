package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/debug/trace"
	"github.com/wavelift/wavelift/isa"
)

func init() { commands = append(commands, traceCommand) }

type traceFlags struct {
	trace.Choice
	options                  wavelift.Options
	thread, pixel, workgroup coordinates
	offsets                  string
	json                     bool
}

var stages = []string{"compute", "hull", "vertex", "primitive", "pixel"}

func traceCommand() *cobra.Command {
	f := traceFlags{thread: coordinates{least: 1, most: 3}, pixel: coordinates{least: 2, most: 2}, workgroup: coordinates{least: 1, most: 3}}
	cmd := &cobra.Command{
		Use:   "trace JOB",
		Short: "Print each instruction of a thread, wave or pixel, with the registers it wrote",
		Long: `Run a job on the CPU, and print each instruction of a thread, wave or pixel with
the registers that it wrote and the memory that it touched. With no choice, that
is the first lane of each dispatch, and of each stage of each draw.`,
		Example: `  wavelift trace examples/mandelbrot --thread 64,40
  wavelift trace examples/mandelbrot --workgroup 8,5 --wave 1 --register exec_lo
  wavelift trace examples/broken/zero-sample --thread 9 --opcode 'image_*'
  wavelift trace examples/draw --pixel 24,24 --json`,
		Args:              oneArgument("a job file or its folder"),
		ValidArgsFunction: completeJobs,
		RunE:              f.run,
	}
	flags := cmd.Flags()
	flags.Var(&f.thread, "thread", "the work-item at `X[,Y[,Z]]` of the grid")
	flags.Var(&f.pixel, "pixel", "the lanes that shade pixel `X,Y`")
	flags.Var(&f.workgroup, "workgroup", "a whole wave of the workgroup `X[,Y[,Z]]`")
	flags.Uint32Var(&f.Wave, "wave", 0, "which wave of the workgroup")
	flags.IntVar(&f.Lane, "lane", 0, "just this lane of the wave")
	flags.IntVar(&f.Step, "step", 0, "only this step, from 1")
	flags.IntVar(&f.Dispatch, "dispatch", 0, "only this dispatch, from 1")
	flags.IntVar(&f.Draw, "draw", 0, "only this draw, from 1")
	flags.StringVar(&f.Stage, "stage", "", "only this stage: compute, hull, vertex or pixel")
	flags.StringVar(&f.Program, "program", "", "only programs whose name or address has this `TEXT`")
	flags.StringSliceVar(&f.Opcodes, "opcode", nil, "only instructions that match a `PATTERN` such as 'v_cmp*'")
	flags.StringSliceVar(&f.Registers, "register", nil, "only instructions that write a `REGISTER` such as v3 or scc")
	flags.StringVar(&f.offsets, "offset", "", "only the instructions at `FROM[..TO]`")
	flags.IntVar(&f.Limit, "limit", 100_000, "stop after this many instructions; 0 for no limit")
	flags.BoolVar(&f.json, "json", false, "print one JSON object for each instruction, each on a line")
	addAllowFlag(cmd)
	addBudgetFlag(cmd, &f.options)
	for _, other := range []string{"workgroup", "wave", "lane"} {
		cmd.MarkFlagsMutuallyExclusive("thread", "pixel", other)
	}
	cmd.MarkFlagsMutuallyExclusive("dispatch", "draw")
	completeChoices(cmd, "stage", stages...)
	return cmd
}

// choose completes the choice from the flags that need reading.
func (f *traceFlags) choose(given func(flag string) bool) error {
	switch {
	case given("thread"):
		f.Thread = &f.thread.values
	case given("pixel"):
		f.Pixel = (*[2]uint32)(f.pixel.values[:])
	case given("workgroup") || given("wave") || given("lane"):
		f.Workgroup = &f.workgroup.values
	}
	if min(f.Lane, f.Step, f.Dispatch, f.Draw, f.Limit) < 0 {
		return errors.New("--lane, --step, --dispatch, --draw and --limit cannot be negative")
	} else if !given("lane") {
		f.Lane = explain.NoLane
	}
	if f.Stage != "" && !slices.Contains(stages, f.Stage) {
		return fmt.Errorf("unknown stage %q: the choices are %s", f.Stage, strings.Join(stages, ", "))
	}
	for _, pattern := range f.Opcodes {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("--opcode %q: %w", pattern, err)
		}
	}
	for _, name := range f.Registers {
		if !isRegisterName(name) {
			return fmt.Errorf("--register %q is not one register, such as v3, s0, vcc_lo, exec_lo, m0 or scc", name)
		}
	}
	if f.offsets != "" {
		from, to, _ := strings.Cut(f.offsets, "..")
		first, errFirst := strconv.ParseInt(from, 0, 32)
		last, errLast := strconv.ParseInt(cmp.Or(to, from), 0, 32)
		if errFirst != nil || errLast != nil || last < first {
			return fmt.Errorf("--offset %q is not an offset or a range, such as 0x40..0x80", f.offsets)
		}
		f.Offsets = &[2]int64{first, last}
	}
	return nil
}

func isRegisterName(name string) bool {
	for r := range isa.Reg(explain.RegisterCount) {
		if explain.RegisterName(r) == name {
			return true
		}
	}
	return false
}

func (f *traceFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.choose(cmd.Flags().Changed); err != nil {
		return err
	}
	j, err := loadJob(cmd, args[0])
	if err != nil {
		return err
	}
	out := bufio.NewWriter(cmd.OutOrStdout())
	outcome, err := trace.Run(cmd.Context(), j, f.options, f.Choice, f.printer(out))
	switch err = cmp.Or(err, out.Flush()); {
	case err != nil:
		return err
	case outcome.Cut:
		printError(cmd.ErrOrStderr(), fmt.Sprintf("stopped after %d instructions: a larger --limit shows more", outcome.Lines))
	case outcome.Report.Stop != nil:
		printStop(cmd.ErrOrStderr(), j, outcome.Report.Stop)
		return exitStatuses[outcome.Report.Stop.Kind]
	case outcome.Lines == 0:
		printError(cmd.ErrOrStderr(), "no instruction passes the filters")
	}
	return nil
}

func (f *traceFlags) printer(w io.Writer) func(*trace.Line) error {
	if encoder := json.NewEncoder(w); f.json {
		return func(line *trace.Line) error { return encoder.Encode(line) }
	}
	heading, sources := "", sourceHeadings{}
	return func(line *trace.Line) error {
		if now := line.Place.Context().String(); now != heading {
			heading, sources = now, sourceHeadings{}
			fmt.Fprintln(w, heading)
		}
		sources.print(w, "  ", line.Place.Frames)
		_, err := fmt.Fprintln(w, " ", line)
		return err
	}
}
