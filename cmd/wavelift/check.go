package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wavelift/wavelift/internal/debug/check"
)

func init() { commands = append(commands, checkCommand) }

func checkCommand() *cobra.Command {
	var options check.Options
	var json bool
	cmd := &cobra.Command{
		Use:   "check JOB",
		Short: "List what would be refused, and what would go wrong on hardware",
		Long: `Run a job on the CPU, and list all that would be refused and all that passes in an
emulator but goes wrong on hardware: missing waits, reads of what was never
written, LDS races, and draw state that hangs or blends wrongly.

Exit status:
  0  clean
  1  findings
  2  bad input or usage
  3  refusals`,
		Example: `  wavelift check examples/broken/missing-wait
  wavelift check examples/mandelbrot --workgroups 4 --json`,
		Args:              oneArgument("a job file or its folder"),
		ValidArgsFunction: completeJobs,
		RunE: func(cmd *cobra.Command, args []string) error {
			j, err := loadJob(cmd, args[0])
			if err != nil {
				return err
			}
			result, err := check.Run(cmd.Context(), j, options)
			if err == nil {
				err = printOutcome(cmd.OutOrStdout(), json, result, printFindings)
			}
			switch {
			case err != nil:
				return err
			case len(result.Refusals) > 0:
				return exitRefused
			case len(result.Findings) > 0:
				return exitMismatch
			}
			return nil
		},
	}
	cmd.Flags().Uint64Var(&options.Workgroups, "workgroups", 0, "check only the first `N` workgroups of each dispatch and of each stage of a draw")
	cmd.Flags().BoolVar(&json, "json", false, "print the findings as one JSON object")
	addAllowFlag(cmd)
	addBudgetFlag(cmd, &options.Options)
	return cmd
}

func printFindings(w io.Writer, r *check.Result) {
	for _, f := range slices.Concat(r.Refusals, r.Findings) {
		fmt.Fprintln(w, f.Text())
	}
	fmt.Fprintln(w, sumUp(r))
}

func sumUp(r *check.Result) string {
	var parts []string
	if len(r.Refusals) > 0 {
		parts = append(parts, count(len(r.Refusals), "refusal", "refusals"))
	}
	parts = append(parts, count(len(r.Findings), "finding", "findings"), count(int(r.Workgroups), "workgroup", "workgroups")+" checked")
	if r.Unchecked > 0 {
		parts = append(parts, fmt.Sprint(r.Unchecked, " more not"))
	}
	return strings.Join(parts, ", ")
}
