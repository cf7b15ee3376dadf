package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"sync/atomic"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/wavelift/wavelift/internal/host/drm"
	"github.com/wavelift/wavelift/internal/host/server"
)

func init() { commands = append(commands, execCommand) }

// As a shell reports these.
const (
	exitCannotStart exitStatus = 126
	exitNotFound    exitStatus = 127
	exitBySignal    exitStatus = 128
)

type execFlags struct {
	options server.Options
	radv    string
	program drm.Options
	check   checkFlags
}

func execCommand() *cobra.Command {
	var f execFlags
	cmd := &cobra.Command{
		Use:   "exec [flags] -- PROGRAM [ARGS...]",
		Short: "Run a HIP, OpenCL, Vulkan or OpenGL program on a virtual Radeon",
		Long: `Run a program whose one device is a Radeon, driven by the system's Mesa or
ROCm, with its submissions carried out by wavelift (Linux). A stop is printed,
and reaches the program as a lost device. The exit status is the program's. If
that is 0, it is 3 after a refusal, 4 after a fault or hang, and 2 if a
recording failed.

With --check the work runs on the CPU, under the rules of ` + "`wavelift check`" + `. Each
cause is printed once, and a program that would succeed exits with 1.`,
		Example: `  wavelift exec -- vulkaninfo --summary
  wavelift exec --backend cpu -- vkcube --c 100
  wavelift exec --check -- ./my_hip_program
  wavelift exec --gl zink --exit-on-stop -- glxgears
  wavelift exec --record capture --submissions 5-6 -- vkcube --c 10`,
		RunE: f.run,
	}
	cmd.Flags().SetInterspersed(false)
	addServerFlags(cmd, &f.options)
	f.check.add(cmd)
	cmd.Flags().StringVar(&f.radv, "radv", "", "the `MANIFEST` of a RADV other than the system's")
	cmd.Flags().StringVar(&f.program.GL, "gl", "", "the `DRIVER` for OpenGL and OpenCL: radeonsi (the default) or zink")
	cmd.Flags().BoolVar(&f.program.ExitOnStop, "exit-on-stop", false, "end a process at its first stop, with status 3 for a refusal and otherwise 4")
	return cmd
}

func (f *execFlags) run(cmd *cobra.Command, args []string) (err error) {
	if len(args) == 0 {
		return usageError(cmd, errors.New("exec needs a program to run"))
	}
	if gl := f.program.GL; gl != "" && gl != drm.RadeonSI && gl != drm.Zink {
		return usageError(cmd, fmt.Errorf("--gl is %s or %s, not %q", drm.RadeonSI, drm.Zink, gl))
	}
	program := exec.Command(args[0], args[1:]...)
	if _, err := exec.LookPath(args[0]); err != nil {
		return cannotStart(cmd, err)
	}
	scratch, err := drm.MakeScratch()
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	socket := filepath.Join(scratch, "gpu")
	// An OpenGL driver goes on without its GPU, and the program may never know.
	var firstLoss atomic.Pointer[error]
	f.options.OnLoss = func(err error) { firstLoss.CompareAndSwap(nil, &err) }
	checks, err := f.check.start(cmd, &f.options)
	if err != nil {
		return err
	}
	f.program.Check = checks != nil
	s, err := listen(cmd, socket, f.options)
	if err != nil {
		return err
	}
	// The program may use its GPU while it handles an interrupt.
	ctx, stopServing := context.WithCancel(context.WithoutCancel(cmd.Context()))
	served := make(chan error)
	go func() { served <- s.Serve(ctx) }()
	defer func() {
		stopServing()
		// The program's own failure comes first.
		if failure := <-served; failure != nil && err == exitOK {
			err = serveError(failure)
		}
		if loss := firstLoss.Load(); loss != nil && err == exitOK {
			err = statusOf(*loss)
		}
		if checks != nil {
			err = f.check.finish(cmd, checks, err)
		}
	}()

	if f.program.RADV, err = drm.FindDriver(f.radv); err != nil && err != drm.ErrNoDriver {
		return err
	}
	f.program.Socket, f.program.Scratch = socket, scratch
	if program.Env, err = drm.Environment(cmd.Context(), os.Environ(), f.program); err != nil {
		return err
	}
	return supervise(cmd, program)
}

// supervise runs the program, passes signals on, and returns its exit status.
func supervise(cmd *cobra.Command, program *exec.Cmd) error {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer signal.Stop(signals)
	if err := cmd.Context().Err(); err != nil {
		return err
	}
	program.Stdin, program.Stdout, program.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := program.Start(); err != nil {
		return cannotStart(cmd, err)
	}
	ended := make(chan error)
	go func() { ended <- program.Wait() }()
	for {
		select {
		case s := <-signals:
			if fromKeyboard := s == os.Interrupt || s == syscall.SIGQUIT; !fromKeyboard || !hasTerminal() {
				_ = program.Process.Signal(s) // It may just have ended.
			}
		case err := <-ended:
			if program.ProcessState == nil {
				return err
			}
			if status := program.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
				// A shell would say so, but it sees only the status.
				if s := status.Signal(); s != syscall.SIGINT && s != syscall.SIGPIPE {
					printError(cmd.ErrOrStderr(), fmt.Sprintf("%s was ended by signal %d: %v", program.Args[0], s, s))
				}
				return exitBySignal + exitStatus(status.Signal())
			}
			return exitStatus(program.ProcessState.ExitCode())
		}
	}
}

func cannotStart(cmd *cobra.Command, err error) error {
	printError(cmd.ErrOrStderr(), err.Error())
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return exitNotFound
	}
	return exitCannotStart
}
