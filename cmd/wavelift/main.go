// Command wavelift runs AMD RDNA2 GPU work on any Vulkan device, or on the CPU.
// docs/command.md describes it.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/hostmem"
)

// commands makes the subcommands. The file of each adds its own.
var commands []func() *cobra.Command

// exitStatus, as an error, ends a command that has already said why.
type exitStatus int

const (
	exitOK          exitStatus = 0
	exitMismatch    exitStatus = 1
	exitBadInput    exitStatus = 2
	exitRefused     exitStatus = 3
	exitGuestStop   exitStatus = 4
	exitInterrupted exitStatus = 130
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() {
	hostmem.Confine()
	ctx, release := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second Ctrl-C ends the process, whatever it is waiting for.
	context.AfterFunc(ctx, release)
	os.Exit(int(execute(ctx)))
}

func execute(ctx context.Context) exitStatus {
	root := &cobra.Command{
		Use:   "wavelift",
		Short: "Run AMD RDNA2 GPU work on any Vulkan device, or on the CPU",
		Example: `  wavelift exec -- vkcube --c 100
  wavelift examples
  wavelift run examples/mandelbrot
  wavelift devices`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetVersionTemplate("{{.Version}}\n")
	root.SetIn(interruptible{ctx, os.Stdin})
	root.SetOut(&escaper{out: os.Stdout})
	root.SetErr(&escaper{out: os.Stderr})
	root.SetFlagErrorFunc(flagError)
	for _, command := range commands {
		root.AddCommand(withExamplesNote(command()))
	}

	stopShowing := showCompiles(terminal(os.Stderr), time.Second)
	err := root.ExecuteContext(ctx)
	stopShowing()
	if err == nil {
		return exitOK
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return status
	}
	status := statusOf(err)
	if status == exitInterrupted {
		err = errors.New("interrupted")
	}
	printError(root.ErrOrStderr(), err.Error())
	return status
}

// interruptible is a reader that stops waiting when its context ends.
type interruptible struct {
	ctx context.Context
	io.Reader
}

func (r interruptible) Read(into []byte) (int, error) {
	// An abandoned read goes on, so it needs a buffer of its own.
	buffer, done := make([]byte, min(len(into), 64<<10)), make(chan error, 1)
	go func() {
		n, err := r.Reader.Read(buffer)
		buffer = buffer[:n]
		done <- err
	}()
	select {
	case err := <-done:
		return copy(into, buffer), err
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	}
}

func statusOf(err error) exitStatus {
	switch {
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	case errors.As(err, new(*wavelift.Refusal)):
		return exitRefused
	case errors.As(err, new(*wavelift.Fault)), errors.As(err, new(*wavelift.Hang)):
		return exitGuestStop
	}
	return exitBadInput
}

// printError prints a message as one line.
func printError(w io.Writer, message string) {
	lines := strings.FieldsFunc(message, func(r rune) bool { return r == '\n' || r == '\t' })
	fmt.Fprintln(w, "wavelift:", strings.Join(lines, " "))
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
}

// flagError is usageError, with plain words in place of strconv's.
func flagError(cmd *cobra.Command, err error) error {
	parsing, ok := errors.AsType[*strconv.NumError](err)
	if !ok {
		return usageError(cmd, err)
	}
	why := fmt.Sprintf("%q is not a whole number", parsing.Num)
	if parsing.Func == "ParseBool" {
		why = "it must be true or false"
	} else if parsing.Func == "ParseUint" && strings.HasPrefix(parsing.Num, "-") {
		why = "it cannot be negative"
	} else if errors.Is(parsing, strconv.ErrRange) {
		why = "it is too large"
	}
	return usageError(cmd, errors.New(strings.Replace(err.Error(), parsing.Error(), why, 1)))
}

// oneArgument checks that a command has its one argument, and names it if not.
func oneArgument(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return usageError(cmd, fmt.Errorf("%s takes one argument, %s, and got %d", cmd.Name(), what, len(args)))
		}
		return nil
	}
}

func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
