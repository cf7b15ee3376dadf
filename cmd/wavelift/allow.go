package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/wavelift/wavelift/job"
)

// addAllowFlag adds --allow, which every command that loads a job has.
func addAllowFlag(cmd *cobra.Command) {
	cmd.Flags().StringArray("allow", nil, "let a job read files in `DIR`, besides its own folder and the working directory; may be repeated")
	_ = cmd.MarkFlagDirname("allow") // It fails only for a flag that does not exist.
}

func allowed(cmd *cobra.Command) []string {
	return cmd.Flags().Lookup("allow").Value.(interface{ GetSlice() []string }).GetSlice()
}

func loadJob(cmd *cobra.Command, path string) (*job.Job, error) {
	j, err := job.Load(path, allowed(cmd)...)
	return j, adviseAllow(err)
}

func adviseAllow(err error) error {
	if errors.Is(err, job.ErrOutside) {
		return fmt.Errorf("%w, which are the job's own and the working directory; --allow DIR adds one", err)
	}
	return err
}
