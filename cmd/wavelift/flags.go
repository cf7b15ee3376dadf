package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wavelift/wavelift"
)

// addOptionFlags adds --backend, --device, --float, --filter and --budget.
func addOptionFlags(cmd *cobra.Command, o *wavelift.Options) {
	cmd.Flags().StringVar((*string)(&o.Backend), "backend", string(wavelift.Auto), "auto, cpu or vulkan; auto moves what the device cannot do exactly to the CPU")
	completeChoices(cmd, "backend", string(wavelift.Auto), string(wavelift.CPU), string(wavelift.Vulkan))
	addDeviceFlags(cmd, o)
	addBudgetFlag(cmd, o)
}

func addDeviceFlags(cmd *cobra.Command, o *wavelift.Options) {
	cmd.Flags().StringVar(&o.Device, "device", "", "the Vulkan device: its number in wavelift devices, or a part of its name")
	cmd.Flags().StringVar((*string)(&o.Float), "float", string(wavelift.FloatExact), "exact, or host to take the device's denormals and fma for speed")
	completeChoices(cmd, "float", string(wavelift.FloatExact), string(wavelift.FloatHost))
	filter := "host to sample with the device's samplers, or exact to filter as the CPU does"
	if o.Filter == "" {
		filter += " (default: the job's, or exact)"
	}
	cmd.Flags().StringVar((*string)(&o.Filter), "filter", string(o.Filter), filter)
	completeChoices(cmd, "filter", string(wavelift.FilterHost), string(wavelift.FilterExact))
}

func addBudgetFlag(cmd *cobra.Command, o *wavelift.Options) {
	o.Budget = wavelift.DefaultBudget
	cmd.Flags().Var((*positive)(&o.Budget), "budget", "instructions that a wave may spend in loops before it counts as a hang")
}

// atMost checks the number of a command's arguments, and says what it takes if there are more.
func atMost(n int, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > n {
			return usageError(cmd, fmt.Errorf("%s takes %s, and got %q", cmd.Name(), what, strings.Join(args, " ")))
		}
		return nil
	}
}

// positive is a flag's number from 1 up.
type positive uint64

func (p *positive) String() string { return strconv.FormatUint(uint64(*p), 10) }
func (*positive) Type() string     { return "uint" }

func (p *positive) Set(text string) error {
	n, err := strconv.ParseUint(text, 0, 64)
	if err != nil || n == 0 {
		return errors.New("it must be a whole number from 1 up")
	}
	*p = positive(n)
	return nil
}

// duration is a flag's length of time. A bare number counts seconds.
type duration time.Duration

func (d *duration) String() string { return time.Duration(*d).String() }
func (*duration) Type() string     { return "duration" }

func (d *duration) Set(text string) error {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed < 0 {
		return errors.New("it must be a length of time, such as 90s or 2m")
	}
	*d = duration(parsed)
	return nil
}

// limit returns a context that ends after d, unless that is 0.
func (d duration) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if d == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, time.Duration(d))
}

// coordinates is a flag's numbers between commas. Those left out are 0.
type coordinates struct {
	values      [3]uint32
	least, most int
}

func (*coordinates) String() string { return "" }
func (*coordinates) Type() string   { return "coordinates" }

func (c *coordinates) Set(text string) error {
	parts := strings.Split(text, ",")
	if len(parts) < c.least || len(parts) > c.most {
		return fmt.Errorf("it must be of the form %s", "X,Y,Z"[:2*c.most-1])
	}
	for i, part := range parts {
		n, err := strconv.ParseUint(strings.TrimSpace(part), 10, 32)
		if err != nil {
			return fmt.Errorf("%q is not a whole number", part)
		}
		c.values[i] = uint32(n)
	}
	return nil
}
