//go:build linux || windows

package server

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wavelift/wavelift/internal/gpu"
	"github.com/wavelift/wavelift/internal/host/record"
)

// Server listens on a socket, or on Windows a named pipe.
type Server struct {
	options    Options
	door       *acceptor
	recordings atomic.Int32

	recordingFailed atomic.Bool
}

// Listen checks the options and makes the socket, which only its owner can reach.
func Listen(path string, o Options) (*Server, error) {
	if err := cmp.Or(checkPath(path), o.check()); err != nil {
		return nil, err
	}
	if o.Record != "" {
		if err := record.Prepare(o.Record); err != nil {
			return nil, err
		}
	}
	door, err := listen(path, o.Say)
	if err != nil {
		return nil, err
	}
	return &Server{options: o, door: door}, nil
}

func (o *Options) check() error {
	checked := gpu.Options(o.GPU)
	if cmp.Or(checked.Backend, gpu.Auto) == gpu.Auto && checked.Device == "" {
		checked.Backend = gpu.CPU // which does without a device, so none is woken to check the rest
	}
	trial, err := gpu.Open(checked, gpu.Host{Untimed: true})
	if err == nil {
		trial.Close()
	}
	return err
}

// Serve serves clients until ctx ends. It then abandons their work, completes
// their recordings and removes the socket.
func (s *Server) Serve(ctx context.Context) (err error) {
	ctx, end := context.WithCancel(ctx)
	var sessions sync.WaitGroup
	defer func() {
		end()
		s.door.close()
		s.outwait(&sessions)
		if s.options.Record != "" && s.recordings.Load() == 0 {
			s.options.Say(fmt.Sprintf("nothing is recorded in %s: there was no submission %d", s.options.Record, s.options.Span.First))
		}
		if err == nil && s.recordingFailed.Load() {
			err = ErrRecording
		}
	}()
	context.AfterFunc(ctx, s.door.abort)
	for {
		link, err := s.door.accept()
		if err != nil {
			if ctx.Err() != nil {
				return nil
			}
			return err
		}
		sessions.Go(func() {
			if greeted := serveClient(ctx, s, link); greeted && s.options.Once {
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

// nextRecording returns the folder for a client's job. Those after the first are numbered.
func (s *Server) nextRecording() string {
	if n := int(s.recordings.Add(1)); n > 1 {
		return filepath.Join(s.options.Record, strconv.Itoa(n))
	}
	return s.options.Record
}
