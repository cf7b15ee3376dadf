package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/host/record"
	"github.com/wavelift/wavelift/internal/host/server"
)

func init() { commands = append(commands, serveCommand) }

func serveCommand() *cobra.Command {
	var o server.Options
	cmd := &cobra.Command{
		Use:   "serve SOCKET",
		Short: "Be a GPU for programs that use the C library",
		Long: `Listen on a socket, and give each program that connects a GPU of its own.
On Windows, SOCKET is the name of a pipe.
It prints one line when it is ready, and ends when it is interrupted.`,
		Example: `  wavelift serve $XDG_RUNTIME_DIR/gpu
  wavelift serve --gpu ps5 --once --record capture ./gpu`,
		Args: oneArgument("the path of a socket"),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := listen(cmd, args[0], o)
			if err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), "listening on", args[0])
			return serveError(s.Serve(cmd.Context()))
		},
	}
	addServerFlags(cmd, &o)
	cmd.Flags().StringVar(&o.GPU.GPU, "gpu", "gfx1030", "the guest: gfx1030, gfx1013 or ps5")
	cmd.Flags().BoolVar(&o.Once, "once", false, "end when the first client leaves")
	return cmd
}

// serveError keeps what the server has said from being said again.
func serveError(err error) error {
	if errors.Is(err, server.ErrRecording) {
		return exitBadInput
	}
	return err
}

func addServerFlags(cmd *cobra.Command, o *server.Options) {
	o.Span, o.Patience, o.GPU.Filter = record.Everything, server.DefaultPatience, wavelift.FilterHost
	flags := cmd.Flags()
	addOptionFlags(cmd, &o.GPU)
	flags.Var((*duration)(&o.Patience), "patience", "how long a packet may wait for the program before it counts as a hang")
	flags.BoolVar(&o.Stats, "stats", false, "print counters when a client ends: the totals, and those of its last submissions")
	flags.StringVar(&o.Record, "record", "", "save the run as a job in `DIR`, which must be new or empty")
	flags.Var(&o.Span, "submissions", "record only these, counted from 1: N, N-M or N-")
}

func listen(cmd *cobra.Command, socket string, o server.Options) (*server.Server, error) {
	if given := cmd.Flags().Changed; o.Record == "" && (given("submissions") || given("record")) {
		return nil, usageError(cmd, errors.New("recording needs a folder: --record DIR"))
	}
	o.Say = func(line string) { printError(cmd.ErrOrStderr(), line) }
	return server.Listen(socket, o)
}
