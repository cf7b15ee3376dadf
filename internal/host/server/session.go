//go:build linux || windows

package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/wavelift/wavelift/internal/gpu"
	"github.com/wavelift/wavelift/internal/host/shared"
)

// session turns another process's messages into requests of its GPU.
type session struct {
	link    *link
	outbox  *outbox
	gpu     *GPU
	message []byte
}

// serveClient reports whether the other side was a client at all.
func serveClient(ctx context.Context, server *Server, l *link) (greeted bool) {
	defer l.close()
	s := &session{link: l, outbox: newOutbox(l), message: make([]byte, headBytes+maxRanges*rangeBytes)}
	ctx, end := context.WithCancel(ctx)
	defer end()
	context.AfterFunc(ctx, l.abort)

	if err := s.greet(); err != nil {
		if err != io.EOF {
			server.options.Say("a client was turned away: " + err.Error())
			s.send(answer{kind: reply, status: statusDisconnected, value: version, text: err.Error()})
		}
		return false
	}
	var sending sync.WaitGroup
	sending.Go(func() { s.outbox.sendBacklog(ctx) })
	s.gpu = server.newGPU(ctx, s.outbox, l.suspended)
	s.send(answer{kind: reply, value: version})
	if err := s.readRequests(); err != io.EOF {
		server.options.Say("a client was cut off: " + err.Error())
		s.send(answer{kind: lost, status: statusDisconnected, text: err.Error()})
	}
	end()
	s.gpu.Close()
	sending.Wait()
	s.outbox.flush() // which closes the descriptors that are left
	return true
}

func (s *session) send(a answer) { s.link.send(a.bytes()) }

func (s *session) greet() error {
	r, err := s.receive()
	defer r.close()
	switch {
	case err != nil:
		return err
	case r.kind != hello || r.value != magic || len(r.body) > 0 || r.descriptor != NoDescriptor:
		return errors.New("the first message is not a wavelift greeting")
	case r.detail != version:
		return fmt.Errorf("the client speaks version %d of the protocol, and this server version %d", r.detail, version)
	}
	return nil
}

// receive returns a request that needs closing, even with an error.
func (s *session) receive() (r request, err error) {
	n, descriptor, err := s.link.receive(s.message)
	if err == nil {
		r, err = parseRequest(s.message[:n])
	}
	r.descriptor = descriptor
	return r, err
}

func (r request) close() {
	if r.descriptor != NoDescriptor {
		closeDescriptor(r.descriptor)
	}
}

func (s *session) readRequests() error {
	for {
		r, err := s.receive()
		if err != nil {
			r.close()
			return err
		}
		a := s.accept(r)
		r.close()
		s.send(a)
	}
}

func (s *session) accept(r request) answer {
	if err := s.gpu.Loss(); err != nil {
		return answer{kind: reply, status: statusOf(err), text: err.Error()}
	}
	fence, err := s.carryOut(r)
	if err != nil {
		return answer{kind: reply, status: statusInvalid, text: err.Error()}
	}
	return answer{kind: reply, value: uint64(fence)}
}

func (s *session) carryOut(r request) (Fence, error) {
	if err := r.checkShape(); err != nil {
		return 0, err
	}
	switch g := s.gpu; r.kind {
	case mapMemory:
		return 0, s.mapMemory(r)
	case unmapMemory:
		return 0, g.Unmap(r.ranges()[0])
	case changed:
		return 0, g.Changed(r.ranges())
	case submit:
		return g.Submit(r.detail, r.ranges(), Fence(r.value))
	case submitAQL:
		return g.SubmitAQL(r.detail, r.ranges()[0].Start, r.ranges()[1], Fence(r.value))
	case codeObject:
		return 0, g.LoadCodeObject(r.ranges()[0].Start, r.descriptor, r.ranges()[0].Size)
	case note:
		return 0, g.Note(r.note())
	case configure:
		return 0, g.Configure(Settings(r.detail))
	case pause:
		g.Pause(r.detail != 0)
		return 0, nil
	case track:
		return 0, g.written.Start(r.descriptor, s.link.process)
	}
	return 0, s.present(r)
}

func (s *session) mapMemory(r request) error {
	ranges := r.ranges()
	if unknown := r.detail &^ mapFlags; unknown != 0 {
		return fmt.Errorf("the mapping flags %#x are unknown", unknown)
	}
	m := Mapping{Range: ranges[0], File: r.descriptor, Offset: r.value, Zeros: r.detail&mapZeros != 0, Promise: shared.Promise{
		Announced: r.detail&mapAnnounced != 0, AlwaysAnnounced: r.detail&mapAlwaysAnnounced != 0, GPUOnly: r.detail&mapGPUOnly != 0,
		ReadOnly: r.detail&mapReadOnly != 0,
	}}
	if r.detail&mapTracked != 0 {
		m.View = ranges[1].Start
		if m.View == 0 || ranges[1].Size != m.Size {
			return errors.New("the view is null, or has another size than its mapping")
		}
	}
	return s.gpu.Map(m)
}

func (s *session) present(r request) (err error) {
	p := Presentation{After: Fence(r.value), Slot: r.detail, Done: func(image gpu.Image, err error) {
		_ = s.outbox.post(presentedAnswer(image, err)) // The next event tells if too many wait.
	}}
	if p.Surface, err = r.surface(); err != nil {
		return err
	}
	if r.kind == readPixels {
		if p.file, err = shared.Open(r.descriptor, 0, p.RowsSize()); err != nil {
			return err
		}
	}
	if err = s.gpu.Present(p); err != nil && p.file != nil {
		p.file.Close()
	}
	return err
}
