package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/debug/why"
)

func init() { commands = append(commands, whyCommand) }

func whyCommand() *cobra.Command {
	var q why.Question
	var options wavelift.Options
	var json bool
	pixel := coordinates{least: 2, most: 2}
	cmd := &cobra.Command{
		Use:   "why JOB",
		Short: "Tell where a value in memory, or a pixel, came from",
		Long: `Run a job on the CPU, and follow a value from the store or draw that wrote it back
to the first NaN, infinity or zero among its inputs. With neither --at nor
--pixel, the value is the first that fails an expectation.`,
		Example: `  wavelift why examples/broken/zero-sample
  wavelift why examples/mandelbrot --at picture+0x5100 --depth 3
  wavelift why examples/draw --pixel 24,24 --json`,
		Args:              oneArgument("a job file or its folder"),
		ValidArgsFunction: completeJobs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("pixel") {
				q.Pixel = (*[2]uint32)(pixel.values[:])
			} else if q.Draw != 0 {
				return usageError(cmd, errors.New("--draw needs --pixel"))
			}
			if q.Depth < 0 || q.Draw < 0 {
				return errors.New("--depth and --draw cannot be negative")
			}
			j, err := loadJob(cmd, args[0])
			if err != nil {
				return err
			}
			answer, err := why.Ask(cmd.Context(), j, options, q)
			if err == nil {
				err = printOutcome(cmd.OutOrStdout(), json, answer, printAnswer)
			}
			if err != nil || answer.Stop == nil {
				return err
			}
			printStop(cmd.ErrOrStderr(), j, answer.Stop)
			return exitStatuses[answer.Stop.Kind]
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&q.At, "at", "", "the dword at `REGION+OFFSET`, or at an address")
	flags.Var(&pixel, "pixel", "the pixel at `X,Y`")
	flags.IntVar(&q.Draw, "draw", 0, "follow the pixel's colour in this draw, from 1, and not in the last")
	flags.IntVar(&q.Depth, "depth", 4, "how far back inputs are listed when none stands out")
	flags.BoolVar(&json, "json", false, "print the answer as one JSON object")
	addAllowFlag(cmd)
	addBudgetFlag(cmd, &options)
	cmd.MarkFlagsMutuallyExclusive("at", "pixel")
	completeRegions(cmd, "at", "+")
	return cmd
}

func printAnswer(w io.Writer, a *why.Answer) {
	fmt.Fprintln(w, a.Subject)
	for _, draw := range a.Draws {
		fmt.Fprintf(w, "\n%v\n", draw.Place)
		if draw.Note != "" {
			fmt.Fprintln(w, " ", draw.Note)
		}
		for _, f := range draw.Fragments {
			fmt.Fprintln(w, " ", strings.Join(append([]string{f.Text}, f.Colors...), "\n    "))
		}
	}
	heading, sources := "", sourceHeadings{}
	for _, link := range a.Chain {
		if link.Skipped > 0 {
			fmt.Fprintf(w, "  ... %d more\n", link.Skipped)
		}
		if now := link.Place.Context().String(); now != heading {
			heading, sources = now, sourceHeadings{}
			fmt.Fprintf(w, "\n%s\n", heading)
		}
		sources.print(w, "  ", link.Place.Frames)
		instruction := strings.Repeat("  ", link.Depth) + cmp.Or(link.Place.Instruction, "(the start of the wave)")
		fmt.Fprintln(w, strings.TrimRight(fmt.Sprintf("  %#04x  %-52s  %s", link.Place.Offset, instruction, link.Text), " "))
	}
	c := a.Cause
	if c == nil {
		return
	}
	title := "cause"
	if c.Indirect {
		title = "possible cause"
	}
	fmt.Fprintf(w, "\n%s (%s): %s\n", title, c.Kind, c.Message)
	if place := c.Place.String(); place != "" && (len(a.Chain) == 0 || place != a.Chain[len(a.Chain)-1].Place.String()) {
		fmt.Fprintf(w, "  at %s\n", place)
	}
	fmt.Fprint(w, indented(c.Place.Frames.Lines()))
	if c.Advice != "" {
		fmt.Fprintf(w, "  fix: %s\n", c.Advice)
	}
}
