package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/debug/check"
	"github.com/wavelift/wavelift/internal/debug/sanitizer"
	"github.com/wavelift/wavelift/internal/host/server"
)

// checkFlags are those of exec --check.
type checkFlags struct {
	enabled    bool
	workgroups uint64
	only, json string

	file *os.File // for the JSON
}

func (f *checkFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.enabled, "check", false, "find overruns, races, reads of what was never written and the like, as the program runs")
	flags.Uint64Var(&f.workgroups, "workgroups", 0, "check only the first `N` workgroups of each dispatch and of each stage of a draw")
	flags.StringVar(&f.only, "only", "", "check only the work whose kernel, pipeline or label has `TEXT` in its name")
	flags.StringVar(&f.json, "findings", "", "also write the findings to `FILE`, as JSON")
}

// start makes a server check its clients, if that is asked for. Otherwise it returns nil.
func (f *checkFlags) start(cmd *cobra.Command, o *server.Options) (_ *sanitizer.Sanitizer, err error) {
	given := cmd.Flags().Changed
	switch {
	case !f.enabled && (given("workgroups") || given("only") || given("findings")):
		return nil, usageError(cmd, errors.New("--workgroups, --only and --findings need --check"))
	case !f.enabled:
		return nil, nil
	case o.GPU.Backend == wavelift.Vulkan || o.GPU.Device != "":
		return nil, usageError(cmd, errors.New("--check needs the CPU back end"))
	case given("findings"):
		if f.file, err = os.Create(f.json); err != nil {
			return nil, err
		}
	}
	s := &sanitizer.Sanitizer{Workgroups: f.workgroups, Kernel: f.only, Found: func(found *check.Finding) {
		fmt.Fprintf(cmd.ErrOrStderr(), "wavelift: %s\n", found.Text())
	}}
	o.GPU.Backend, o.NewDebugger = wavelift.CPU, func() server.Debugger { return s.NewProcess() }
	return s, nil
}

// finish sums the findings up, and returns the exit status, given that of the run.
func (f *checkFlags) finish(cmd *cobra.Command, s *sanitizer.Sanitizer, status error) error {
	r := s.Result()
	printError(cmd.ErrOrStderr(), sumUp(r))
	if f.file != nil {
		if err := errors.Join(printJSON(f.file, r), f.file.Close()); err != nil {
			return err
		}
	}
	if status == exitOK && len(r.Findings) > 0 {
		return exitMismatch
	}
	return status
}
