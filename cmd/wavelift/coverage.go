package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wavelift/wavelift/internal/compiler/lift"
	"github.com/wavelift/wavelift/isa"
)

func init() { commands = append(commands, coverageCommand) }

// chipCoverage is one element of the command's JSON.
type chipCoverage struct {
	GPU     string                  `json:"gpu"`
	Counts  map[lift.Level]int      `json:"counts"`
	Opcodes map[string]lift.Support `json:"opcodes"`
}

func coverageCommand() *cobra.Command {
	var flags targetFlags
	var asJSON, all bool
	cmd := &cobra.Command{
		Use:   "coverage",
		Short: "List which opcodes are exact, approximate or refused",
		Example: `  wavelift coverage
  wavelift coverage --gpu ps5 --json`,
		Args: atMost(0, "no arguments"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			target, err := flags.target()
			if err != nil {
				return err
			}
			report := []chipCoverage{coverageOf(target.Chip)}
			if flags.gpu == "" {
				report = append(report, coverageOf(isa.GFX1013))
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), report)
			}
			out := bufio.NewWriter(cmd.OutOrStdout())
			for _, c := range report {
				c.print(out, all)
			}
			return out.Flush()
		},
	}
	cmd.Flags().StringVar(&flags.gpu, "gpu", "", "gfx1030, gfx1013 or ps5 (default: both instruction sets)")
	cmd.Flags().BoolVar(&all, "all", false, "name the exact opcodes too")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print every opcode, as JSON")
	return cmd
}

func coverageOf(chip isa.Chip) chipCoverage {
	c := chipCoverage{chip.String(), map[lift.Level]int{}, map[string]lift.Support{}}
	for _, op := range chip.Opcodes() {
		support := lift.SupportOf(op)
		c.Opcodes[op.String()] = support
		c.Counts[support.Level]++
	}
	return c
}

func (c chipCoverage) print(w io.Writer, all bool) {
	total, refused := len(c.Opcodes), c.Counts[lift.Refused]
	fmt.Fprintf(w, "%s: %d of %d opcodes carried out (%.1f%%): %d exact, %d approximate, %d refused\n",
		c.GPU, total-refused, total, 100*float64(total-refused)/float64(total), c.Counts[lift.Exact], c.Counts[lift.Approximate], refused)
	names := map[lift.Support][]string{}
	var groups []lift.Support
	for name, support := range c.Opcodes {
		if names[support] == nil && (all || support.Level != lift.Exact) {
			groups = append(groups, support)
		}
		names[support] = append(names[support], name)
	}
	slices.SortFunc(groups, func(a, b lift.Support) int { return cmp.Or(cmp.Compare(a.Level, b.Level), cmp.Compare(a.Note, b.Note)) })
	for _, support := range groups {
		fmt.Fprintln(w, " ", strings.TrimSuffix(string(support.Level)+": "+support.Note, ": "))
		slices.Sort(names[support])
		for row := range slices.Chunk(names[support], 4) {
			fmt.Fprintln(w, "   ", strings.Join(row, " "))
		}
	}
}
