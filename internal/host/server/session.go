//go:build linux

package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/host/shared"
	"github.com/wavelift/wavelift/internal/memory"
)

// backlog is how many tasks a client may be ahead of its GPU.
const backlog = 1024

// session is one client. It checks each request and replies at once, so that a
// long submission holds up no other thread of the client; a runner does the work.
type session struct {
	events
	tasks chan task

	message, control []byte
	count            uint64 // of submissions
	last             [queueCount]fence
}

// serveClient reports whether the other side was a client at all.
func serveClient(ctx context.Context, server *Server, conn *net.UnixConn) (greeted bool) {
	defer conn.Close()
	raw, err := conn.SyscallConn()
	if err != nil {
		return false
	}
	s := &session{
		events: events{conn: conn, raw: raw, wake: make(chan struct{}, 1)}, tasks: make(chan task, backlog),
		message: make([]byte, headBytes+maxRanges*rangeBytes), control: make([]byte, unix.CmsgSpace(4)),
	}
	ctx, end := context.WithCancel(ctx)
	defer end()
	context.AfterFunc(ctx, func() { conn.SetDeadline(time.Now()) })

	if err := s.greet(); err != nil {
		if !isDeparture(err) {
			server.options.Say("a client was turned away: " + err.Error())
			s.send(answer{reply, statusDisconnected, version, err.Error()})
		}
		return false
	}
	var helpers sync.WaitGroup
	helpers.Go(func() { s.sendBacklog(ctx) })
	helpers.Go(func() { (&runner{server: server}).run(ctx, s) })
	s.send(answer{kind: reply, value: version})
	if err := s.readRequests(); !isDeparture(err) {
		server.options.Say("a client was cut off: " + err.Error())
		s.send(answer{kind: lost, status: statusDisconnected, text: err.Error()})
	}
	end()
	close(s.tasks)
	helpers.Wait()
	return true
}

func isDeparture(err error) bool {
	return errors.Is(err, io.EOF) || errors.As(err, new(*net.OpError))
}

func (s *session) greet() error {
	r, fd, err := s.receive()
	switch {
	case err != nil:
		return err
	case fd >= 0:
		unix.Close(fd)
		fallthrough
	case r.kind != hello || r.value != magic || len(r.ranges) > 0:
		return errors.New("the first message is not a wavelift greeting")
	case r.detail != version:
		return fmt.Errorf("the client speaks version %d of the protocol, and this server version %d", r.detail, version)
	}
	return nil
}

// receive returns the next request, and its descriptor or -1.
func (s *session) receive() (request, int, error) {
	n, controlBytes, flags, _, err := s.conn.ReadMsgUnix(s.message, s.control)
	if err != nil {
		return request{}, -1, err
	}
	var fds []int
	if messages, _ := unix.ParseSocketControlMessage(s.control[:controlBytes]); len(messages) > 0 {
		fds, _ = unix.ParseUnixRights(&messages[0])
	}
	r, err := parseRequest(s.message[:n])
	switch {
	case n == 0:
		err = io.EOF
	case flags&unix.MSG_TRUNC != 0:
		err = fmt.Errorf("a message has more than %d ranges", maxRanges)
	case len(fds) > 1 || flags&unix.MSG_CTRUNC != 0:
		err = errors.New("a message has more than one descriptor, or the server has too many files open")
	}
	if err == nil && len(fds) == 1 {
		return r, fds[0], nil
	}
	for _, fd := range fds {
		unix.Close(fd)
	}
	return r, -1, err
}

func (s *session) readRequests() error {
	for {
		r, fd, err := s.receive()
		if err != nil {
			return err
		}
		a := s.accept(r, fd)
		if fd >= 0 {
			unix.Close(fd)
		}
		s.send(a)
	}
}

func (s *session) accept(r request, fd int) answer {
	if ended := s.loss(); ended != nil {
		return answer{kind: reply, status: ended.status, text: ended.text}
	}
	t, err := s.check(r, fd)
	if err != nil {
		return answer{kind: reply, status: statusInvalid, text: err.Error()}
	}
	s.tasks <- t
	return answer{kind: reply, value: uint64(t.fence)}
}

func (s *session) check(r request, fd int) (task, error) {
	for _, each := range r.ranges {
		if !memory.All.Holds(each) {
			return task{}, fmt.Errorf("%#x bytes at %v pass the end of the 48-bit address space", each.Size, each.Start)
		}
	}
	if wanted := r.kind == mapMemory && r.detail&mapSparse == 0; wanted != (fd >= 0) {
		return task{}, errors.New("a descriptor goes with a mapping that is not sparse, and with nothing else")
	}
	if (r.kind == unmapMemory || r.kind == changed) && (r.detail != 0 || r.value != 0) {
		return task{}, errors.New("the request's unused fields are not zero")
	}
	switch r.kind {
	case mapMemory, unmapMemory:
		return checkMapping(r, fd)
	case changed:
		return task{request: r}, nil
	case submit:
		return s.checkSubmission(r)
	}
	return task{}, fmt.Errorf("request %d is not one of version %d of the protocol, or not now", r.kind, version)
}

func checkMapping(r request, fd int) (t task, err error) {
	if len(r.ranges) != 1 {
		return t, fmt.Errorf("mapping and unmapping take one range, not %d", len(r.ranges))
	}
	switch at, size := r.ranges[0].Start, r.ranges[0].Size; {
	case size == 0:
		return t, fmt.Errorf("the range at %v is empty", at)
	case (uint64(at)|size|r.value)%shared.PageSize != 0:
		return t, fmt.Errorf("the address %v, size %#x and offset %#x are not all multiples of %d", at, size, r.value, shared.PageSize)
	case r.detail&^mapFlags != 0:
		return t, fmt.Errorf("the mapping flags %#x are unknown", r.detail&^mapFlags)
	case fd >= 0:
		t.file, err = shared.Open(fd, r.value, size)
	}
	t.request = r
	return t, err
}

func (s *session) checkSubmission(r request) (task, error) {
	if r.detail >= queueCount {
		return task{}, fmt.Errorf("there is no queue %d", r.detail)
	}
	if after := fence(r.value); after.queue() >= queueCount || after > s.last[after.queue()] {
		return task{}, fmt.Errorf("no submission has the fence %#x", r.value)
	}
	for _, b := range r.ranges {
		if (uint64(b.Start)|b.Size)%4 != 0 || b.Size/4 > math.MaxUint32 {
			return task{}, fmt.Errorf("the command buffer of %#x bytes at %v is not whole, aligned dwords, or is too long", b.Size, b.Start)
		}
	}
	s.count++
	queue := cp.Queue(r.detail)
	s.last[queue] = fence(s.count)<<queueBits | fence(queue)
	return task{request: r, fence: s.last[queue]}, nil
}
