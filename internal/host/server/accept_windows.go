package server

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
)

const pipePrefix = `\\.\pipe\`

// acceptor has an instance of a named pipe ready for the next client.
type acceptor struct {
	name     *uint16
	security windows.SecurityAttributes
	next     windows.Handle
	closing  windows.Handle // an event
}

func checkPath(path string) error {
	if strings.TrimPrefix(path, pipePrefix) == "" {
		return errors.New("the pipe has no name")
	}
	return nil
}

// listen makes a pipe that only its owner can reach, and only from this machine.
func listen(path string, _ func(string)) (_ *acceptor, err error) {
	path = pipePrefix + strings.TrimPrefix(path, pipePrefix)
	a := &acceptor{security: windows.SecurityAttributes{Length: uint32(unsafe.Sizeof(windows.SecurityAttributes{}))}}
	if a.name, err = windows.UTF16PtrFromString(path); err != nil {
		return nil, err
	}
	owner, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return nil, err
	}
	if a.security.SecurityDescriptor, err = windows.SecurityDescriptorFromString(fmt.Sprintf("D:P(A;;GA;;;%s)", owner.User.Sid)); err != nil {
		return nil, err
	}
	if a.next, err = a.instance(windows.FILE_FLAG_FIRST_PIPE_INSTANCE); err != nil {
		return nil, fmt.Errorf("cannot make the pipe %s, which may be in use: %w", path, err)
	}
	a.closing, err = newEvent()
	return a, err
}

func (a *acceptor) instance(flags uint32) (windows.Handle, error) {
	const mode, bufferBytes = windows.PIPE_TYPE_MESSAGE | windows.PIPE_READMODE_MESSAGE | windows.PIPE_REJECT_REMOTE_CLIENTS, 256 << 10
	return windows.CreateNamedPipe(a.name, windows.PIPE_ACCESS_DUPLEX|windows.FILE_FLAG_OVERLAPPED|flags, mode,
		windows.PIPE_UNLIMITED_INSTANCES, bufferBytes, bufferBytes, 0, &a.security)
}

func (a *acceptor) accept() (*link, error) {
	for {
		pipe := a.next
		_, err := await(pipe, a.closing, func(o *windows.Overlapped) error { return windows.ConnectNamedPipe(pipe, o) })
		if err == windows.ERROR_OPERATION_ABORTED {
			return nil, net.ErrClosed
		}
		if a.next, err = a.instance(0); err != nil {
			a.next = pipe
			return nil, err
		}
		if l := newLink(pipe); l != nil { // A client may have left already.
			return l, nil
		}
		windows.Close(pipe)
	}
}

// abort ends accept, now and later.
func (a *acceptor) abort() { _ = windows.SetEvent(a.closing) }

// close leaves the event, which abort may yet be called for.
func (a *acceptor) close() { windows.Close(a.next) }
