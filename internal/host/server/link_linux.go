package server

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/wavelift/wavelift/internal/host/dirty"
)

// link is the socket of one client.
type link struct {
	conn    *net.UnixConn
	raw     syscall.RawConn
	process dirty.Process
	control []byte
}

// newLink returns nil unless the client is the server's own user.
func newLink(conn *net.UnixConn) *link {
	var peer *unix.Ucred
	raw, err := conn.SyscallConn()
	if err == nil {
		_ = raw.Control(func(fd uintptr) { peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	}
	if err != nil || peer == nil || int(peer.Uid) != os.Geteuid() {
		return nil
	}
	return &link{conn, raw, dirty.Process(peer.Pid), make([]byte, unix.CmsgSpace(4))}
}

// receive returns the next message's length, and its descriptor or NoDescriptor.
// The error is io.EOF if the client has gone.
func (l *link) receive(message []byte) (int, uintptr, error) {
	n, controlBytes, flags, _, err := l.conn.ReadMsgUnix(message, l.control)
	if err != nil {
		return 0, NoDescriptor, io.EOF
	}
	var fds []int
	if messages, _ := unix.ParseSocketControlMessage(l.control[:controlBytes]); len(messages) > 0 {
		fds, _ = unix.ParseUnixRights(&messages[0])
	}
	switch {
	case n == 0:
		err = io.EOF
	case flags&unix.MSG_TRUNC != 0:
		err = errTooLong
	case len(fds) > 1 || flags&unix.MSG_CTRUNC != 0:
		err = errors.New("a message has more than one descriptor, or the server has too many files open")
	case len(fds) == 1:
		return n, uintptr(fds[0]), nil
	}
	for _, fd := range fds {
		unix.Close(fd)
	}
	return n, NoDescriptor, err
}

// send ignores errors: reading finds that the client has gone.
func (l *link) send(message []byte, descriptors ...uintptr) {
	var fds []int
	var rights []byte
	for _, d := range descriptors {
		fds = append(fds, int(d))
		rights = unix.UnixRights(fds...)
	}
	_, _, _ = l.conn.WriteMsgUnix(message, rights, nil)
}

// trySend sends a message if the socket has room.
func (l *link) trySend(message []byte) (sent bool) {
	_ = l.raw.Control(func(fd uintptr) { // If the socket is closed, nothing is sent.
		sent = unix.Send(int(fd), message, unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL) == nil
	})
	return sent
}

// abort ends the calls that wait, now and later.
func (l *link) abort() { _ = l.conn.SetDeadline(time.Now()) }

func (l *link) close() { l.conn.Close() }

// suspended reports whether a signal or a debugger has stopped the client.
func (l *link) suspended() bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", l.process))
	state := stat[bytes.LastIndexByte(stat, ')')+1:]
	return bytes.HasPrefix(state, []byte(" T")) || bytes.HasPrefix(state, []byte(" t"))
}

func closeDescriptor(d uintptr) { _ = unix.Close(int(d)) }
