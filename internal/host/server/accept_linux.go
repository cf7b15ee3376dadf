package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// acceptor outlasts a lack of descriptors. It keeps one spare, with which to tell
// a client so: one that is not accepted would wait without a word.
type acceptor struct {
	listener *net.UnixListener
	say      func(string)
	spare    *os.File
	full     bool // the last client was turned away
}

func checkPath(path string) error {
	if limit := len(unix.RawSockaddrUnix{}.Path) - 1; len(path) > limit {
		return fmt.Errorf("the path %s is too long for a socket: the limit is %d bytes", path, limit)
	}
	if path == "" || path[0] == '@' {
		return fmt.Errorf("%q is not the path of a file, so it could not be kept private", path)
	}
	return nil
}

func listen(path string, say func(string)) (*acceptor, error) {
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
	return &acceptor{listener: listener.(*net.UnixListener), say: say}, nil
}

// abort ends accept, now and later.
func (a *acceptor) abort() { a.listener.Close() }

// close removes the socket.
func (a *acceptor) close() {
	a.abort()
	a.dropSpare()
}

func (a *acceptor) accept() (*link, error) {
	for {
		conn, err := a.listener.AcceptUnix()
		switch {
		case lacksResources(err) && a.spare != nil:
			a.dropSpare()
		case lacksResources(err):
			time.Sleep(20 * time.Millisecond)
		case err != nil:
			return nil, err
		case a.holdSpare():
			a.full = false
			if l := newLink(conn); l != nil {
				return l, nil
			}
			conn.Close()
		default:
			a.turnAway(conn)
		}
	}
}

func lacksResources(err error) bool {
	errno, _ := errors.AsType[unix.Errno](err)
	return errno == unix.EMFILE || errno == unix.ENFILE || errno == unix.ENOBUFS || errno == unix.ENOMEM
}

// holdSpare reports whether there are descriptors enough to go on.
func (a *acceptor) holdSpare() bool {
	var err error
	if a.spare == nil {
		a.spare, err = os.Open(os.DevNull)
	}
	return !lacksResources(err)
}

func (a *acceptor) dropSpare() {
	if a.spare != nil {
		a.spare.Close()
		a.spare = nil
	}
}

func (a *acceptor) turnAway(conn *net.UnixConn) {
	const why = "the server has too many files open"
	defer conn.Close()
	if !a.full {
		a.say("clients are turned away for now: " + why)
	}
	a.full = true
	// Closing with the greeting unread would reset the connection, and lose the reply.
	_ = conn.SetDeadline(time.Now().Add(100 * time.Millisecond))
	_, _ = conn.Read(make([]byte, headBytes))
	_, _ = conn.Write(answer{kind: reply, status: statusDisconnected, value: version, text: why}.bytes())
}
