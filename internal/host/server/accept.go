//go:build linux

package server

import (
	"errors"
	"net"
	"os"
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

func (a *acceptor) accept() (*net.UnixConn, error) {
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
			return conn, nil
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
	_, _ = conn.Write(answer{reply, statusDisconnected, version, why}.bytes())
}
