//go:build linux

package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/wavelift/wavelift/internal/gpu"
	"github.com/wavelift/wavelift/internal/host/record"
)

// Server listens on a socket.
type Server struct {
	options    Options
	listener   *net.UnixListener
	recordings atomic.Int32

	recordingFailed atomic.Bool
}

// Listen checks the options and makes the socket, which only its owner can reach.
func Listen(path string, o Options) (*Server, error) {
	if limit := len(unix.RawSockaddrUnix{}.Path) - 1; len(path) > limit {
		return nil, fmt.Errorf("the path %s is too long for a socket: the limit is %d bytes", path, limit)
	}
	if path == "" || path[0] == '@' {
		return nil, fmt.Errorf("%q is not the path of a file, so it could not be kept private", path)
	}
	s := &Server{options: o}
	checked := gpu.Options(o.GPU)
	if cmp.Or(checked.Backend, gpu.Auto) == gpu.Auto && checked.Device == "" {
		checked.Backend = gpu.CPU // which does without a device, so none is woken to check the rest
	}
	trial, err := gpu.Open(checked, gpu.Host{Untimed: true})
	if err != nil {
		return nil, err
	}
	trial.Close()
	if o.Record != "" {
		err = record.Prepare(o.Record)
	}
	if err == nil {
		s.listener, err = listen(path)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func listen(path string) (*net.UnixListener, error) {
	if info, err := os.Lstat(path); err == nil {
		if info.Mode().Type() != os.ModeSocket {
			return nil, fmt.Errorf("%s exists, and is not a socket", path)
		}
		// A server that was killed leaves its socket behind.
		if other, err := net.Dial("unixpacket", path); err == nil {
			other.Close()
		} else if errors.Is(err, unix.ECONNREFUSED) {
			os.Remove(path)
		}
	}
	// The file takes its mode from the socket, so it is never open to others.
	private := net.ListenConfig{Control: func(_, _ string, c syscall.RawConn) (err error) {
		return errors.Join(c.Control(func(fd uintptr) { err = unix.Fchmod(int(fd), 0o600) }), err)
	}}
	listener, err := private.Listen(context.Background(), "unixpacket", path)
	if err != nil {
		return nil, err
	}
	return listener.(*net.UnixListener), nil
}

// Serve serves clients until ctx ends. It then abandons their work, completes
// their recordings and removes the socket.
func (s *Server) Serve(ctx context.Context) (err error) {
	ctx, end := context.WithCancel(ctx)
	var sessions sync.WaitGroup
	defer func() {
		end()
		s.listener.Close()
		s.outwait(&sessions)
		if s.options.Record != "" && s.recordings.Load() == 0 {
			s.options.Say(fmt.Sprintf("nothing is recorded in %s: there was no submission %d", s.options.Record, s.options.Span.First))
		}
		if err == nil && s.recordingFailed.Load() {
			err = ErrRecording
		}
	}()
	context.AfterFunc(ctx, func() { s.listener.Close() })
	door := acceptor{listener: s.listener, say: s.options.Say}
	defer door.dropSpare()
	for {
		conn, err := door.accept()
		if err != nil {
			if ctx.Err() != nil {
				return nil
			}
			return err
		}
		if !isOwner(conn) {
			conn.Close()
			continue
		}
		sessions.Go(func() {
			if greeted := serveClient(ctx, s, conn); greeted && s.options.Once {
				end()
			}
		})
	}
}

// outwait gives up on sessions that are held up in a driver, unless they have recordings or counters to give.
func (s *Server) outwait(sessions *sync.WaitGroup) {
	const grace = 1500 * time.Millisecond
	ended := make(chan struct{})
	go func() {
		sessions.Wait()
		close(ended)
	}()
	var impatience <-chan time.Time
	if s.options.Record == "" && !s.options.Stats {
		impatience = time.After(grace)
	}
	select {
	case <-ended:
	case <-impatience:
	}
}

func isOwner(conn *net.UnixConn) (is bool) {
	raw, err := conn.SyscallConn()
	if err == nil {
		err = raw.Control(func(fd uintptr) {
			peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
			is = err == nil && int(peer.Uid) == os.Geteuid()
		})
	}
	return is && err == nil
}

// nextRecording returns the folder for a client's job. Those after the first are numbered.
func (s *Server) nextRecording() string {
	if n := int(s.recordings.Add(1)); n > 1 {
		return filepath.Join(s.options.Record, strconv.Itoa(n))
	}
	return s.options.Record
}
