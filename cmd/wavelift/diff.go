package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/debug/diff"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/isa"
)

func init() { commands = append(commands, diffCommand) }

func diffCommand() *cobra.Command {
	device := wavelift.Options{Backend: wavelift.Vulkan}
	var options diff.Options
	var json bool
	cmd := &cobra.Command{
		Use:   "diff JOB",
		Short: "Name the first dispatch or draw that differs between the CPU and Vulkan",
		Long: `Run a job on both back ends, compare its regions after each dispatch and draw, and
name the first work and the first bytes that differ.

Exit status:
  0  they agree
  1  they differ
  2  bad input or usage, or there is no Vulkan device
  3  a back end refuses the job`,
		Example: `  wavelift diff examples/mandelbrot
  wavelift diff examples/mandelbrot --float host
  wavelift diff examples/scene --all --tolerance 4 --json`,
		Args:              oneArgument("a job file or its folder"),
		ValidArgsFunction: completeJobs,
		RunE: func(cmd *cobra.Command, args []string) error {
			j, err := loadJob(cmd, args[0])
			if err != nil {
				return err
			}
			cpu := wavelift.Options{Backend: wavelift.CPU, Budget: device.Budget}
			result, err := diff.Run(cmd.Context(), diff.Side{Job: j, Options: cpu}, diff.Side{Job: j, Options: device}, options)
			if err == nil {
				err = printOutcome(cmd.OutOrStdout(), json, result, printDifferences)
			}
			if err == nil && len(result.Differences) > 0 {
				return exitMismatch
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&options.All, "all", false, "go on after a difference, from the CPU's memory")
	cmd.Flags().Uint32Var(&options.Tolerance, "tolerance", 0, "let dwords differ by `N` as integers, which for floats is N ulps")
	cmd.Flags().BoolVar(&json, "json", false, "print the differences as one JSON object")
	addDeviceFlags(cmd, &device)
	addAllowFlag(cmd)
	addBudgetFlag(cmd, &device)
	return cmd
}

func printDifferences(w io.Writer, r *diff.Result) {
	for _, d := range r.Differences {
		fmt.Fprintln(w, d.Place)
		if d.Dwords == 0 {
			fmt.Fprintf(w, "  cpu: %s\n  vulkan: %s\n\n", cmp.Or(d.CPUStop, "it goes on"), cmp.Or(d.VulkanStop, "it goes on"))
			continue
		}
		for _, word := range d.First {
			fmt.Fprintf(w, "  %s", word.At)
			if word.Pixel != nil {
				fmt.Fprintf(w, " (pixel %s of %s)", explain.Tuple(word.Pixel[:]), word.Target)
			}
			fmt.Fprintf(w, ": cpu %s, vulkan %s\n", explain.Show(word.CPU, isa.B32), explain.Show(word.Vulkan, isa.B32))
		}
		fmt.Fprintf(w, "  %s in all, at most %d apart\n\n", count(int(d.Dwords), "dword", "dwords"), d.Largest)
	}
	if r.Stop != "" {
		fmt.Fprintln(w, "both stop:", r.Stop)
	}
	fmt.Fprintf(w, "%s: the CPU and %s, over %s and %s\n", r.Status, r.Device, count(r.Dispatches, "dispatch", "dispatches"), count(r.Draws, "draw", "draws"))
}
