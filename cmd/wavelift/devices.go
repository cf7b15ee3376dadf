package main

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/wavelift/wavelift"
)

func init() { commands = append(commands, devicesCommand) }

// deviceList is what devices --json prints.
type deviceList struct {
	Devices     []wavelift.Device `json:"devices"`
	Unavailable string            `json:"unavailable,omitempty"` // why there is no Vulkan
}

func devicesCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "devices",
		Short: "List the Vulkan devices and what the probe found on each",
		Example: `  wavelift devices
  wavelift devices --json`,
		Args: atMost(0, "no arguments"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			devices, err := wavelift.Devices()
			list := deviceList{Devices: append([]wavelift.Device{}, devices...)}
			if err != nil {
				list.Unavailable = err.Error()
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), list)
			}
			return list.print(cmd.OutOrStdout())
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the list as one JSON object")
	return cmd
}

func (l deviceList) print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for i, d := range l.Devices {
		fmt.Fprintf(table, "%d: %s\n", i, d.Name)
		for _, row := range deviceRows(d) {
			fmt.Fprintf(table, "   %s\t%s\n", row[0], row[1])
		}
	}
	if l.Unavailable != "" {
		fmt.Fprintln(table, l.Unavailable)
	}
	fmt.Fprintln(table, "cpu: always available, with --backend cpu")
	return table.Flush()
}

func deviceRows(d wavelift.Device) [][2]string {
	rows := [][2]string{{"driver", fmt.Sprintf("%s, Vulkan %s", d.Driver, d.Version)}, {"kind", d.Kind}}
	p := d.Probe
	if p == nil {
		return append(rows, [2]string{"not usable", d.Unusable})
	}
	return append(rows, [][2]string{
		{"subgroup", fmt.Sprintf("%d invocations", p.Subgroup)},
		{"workgroup", fmt.Sprintf("%d invocations, %d KiB of shared memory", p.MaxInvocations, p.SharedBytes>>10)},
		{"f32", describeFloats(p.F32)},
		{"f64", describeFloats(p.F64)},
		{"NaN, infinity, -0", either(p.PreservesSpecials, "preserved", "may be assumed away")},
		{"1/x and sqrt", either(p.AccurateRoots, "within 1 ulp", "worse than 1 ulp")},
		{"exp2", either(p.AccurateExp2, "within 1.5 ulp", "worse than 1.5 ulp")},
		{"min and max", either(p.ExactMinMax, "exact", "need corrections")},
		{"f16 conversions", either(p.ExactHalves, "exact", "not exact")},
		{"f32 to integer", either(p.SaturatesToInt, "saturates", "needs corrections")},
		{"loops", either(p.CutsLoops, "long ones are cut short", "whole")},
		{"64-bit atomics", either(p.Int64Atomics, "yes", "no")},
		{"maximal reconvergence", either(p.MaximalReconvergence, "yes", "no")},
	}...)
}

func describeFloats(u *wavelift.FloatUnit) string {
	if u == nil {
		return "none"
	}
	return either(u.FusedFMA, "fma rounds once", "fma rounds twice") + ", " + either(u.KeepsDenormals, "denormals kept", "denormals flushed")
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
