package server

import (
	"encoding/binary"
	"fmt"
	"io"
	"runtime"
	"sync"

	"golang.org/x/sys/windows"
)

// link is the pipe of one client. A descriptor is a handle of the client's, at the end of a message.
type link struct {
	pipe, process windows.Handle
	aborted       windows.Handle // an event
	abort         func()         // ends the calls that wait, now and later
}

const handleBytes = 8

// newLink returns nil if the client's process cannot be opened.
func newLink(pipe windows.Handle) *link {
	var id uint32
	l, err := &link{pipe: pipe}, windows.GetNamedPipeClientProcessId(pipe, &id)
	if err == nil {
		l.process, err = windows.OpenProcess(windows.PROCESS_DUP_HANDLE|windows.PROCESS_VM_OPERATION, false, id)
	}
	if err != nil {
		return nil
	}
	if l.aborted, err = newEvent(); err != nil {
		windows.Close(l.process)
		return nil
	}
	l.abort = sync.OnceFunc(func() { _ = windows.SetEvent(l.aborted) })
	return l
}

func newEvent() (windows.Handle, error) { return windows.CreateEvent(nil, 1, 0, nil) }

// await carries out an operation on a pipe, unless an event comes first.
func await(pipe, abort windows.Handle, start func(*windows.Overlapped) error) (n uint32, err error) {
	o := new(windows.Overlapped)
	var pinner runtime.Pinner // The system writes to it after start has returned.
	pinner.Pin(o)
	defer pinner.Unpin()
	if o.HEvent, err = newEvent(); err != nil {
		return 0, err
	}
	defer windows.Close(o.HEvent)
	if err := start(o); err != nil && err != windows.ERROR_IO_PENDING {
		return 0, err
	}
	if which, _ := windows.WaitForMultipleObjects([]windows.Handle{o.HEvent, abort}, false, windows.INFINITE); which != windows.WAIT_OBJECT_0 {
		_ = windows.CancelIoEx(pipe, o) // It may have ended meanwhile.
	}
	err = windows.GetOverlappedResult(pipe, o, &n, true)
	return n, err
}

// receive returns the next message's length, and its descriptor or NoDescriptor.
// The error is io.EOF if the client has gone.
func (l *link) receive(message []byte) (int, uintptr, error) {
	n, err := await(l.pipe, l.aborted, func(o *windows.Overlapped) error { return windows.ReadFile(l.pipe, message, nil, o) })
	switch {
	case err == windows.ERROR_MORE_DATA:
		return 0, NoDescriptor, errTooLong
	case err != nil:
		return 0, NoDescriptor, io.EOF
	case n%rangeBytes != handleBytes:
		return int(n), NoDescriptor, nil
	}
	n -= handleBytes
	theirs, own := windows.Handle(binary.LittleEndian.Uint64(message[n:])), windows.Handle(0)
	if err := windows.DuplicateHandle(l.process, theirs, windows.CurrentProcess(), &own, 0, false, windows.DUPLICATE_SAME_ACCESS); err != nil {
		return 0, NoDescriptor, fmt.Errorf("a message has the handle %#x: %w", theirs, err)
	}
	return int(n), uintptr(own), nil
}

// send ignores errors: reading finds that the client has gone.
func (l *link) send(message []byte, descriptors ...uintptr) {
	for _, d := range descriptors {
		var theirs windows.Handle
		_ = windows.DuplicateHandle(windows.CurrentProcess(), windows.Handle(d), l.process, &theirs, 0, false, windows.DUPLICATE_SAME_ACCESS)
		message = binary.LittleEndian.AppendUint64(message, uint64(theirs))
	}
	var pinner runtime.Pinner
	pinner.Pin(&message[0])
	defer pinner.Unpin()
	_, _ = await(l.pipe, l.aborted, func(o *windows.Overlapped) error { return windows.WriteFile(l.pipe, message, nil, o) })
}

// trySend never does: a pipe does not tell whether it has room.
func (*link) trySend([]byte) bool { return false }

func (l *link) close() {
	l.abort() // so that no later call does
	for _, h := range []windows.Handle{l.pipe, l.process, l.aborted} {
		windows.Close(h)
	}
}

// suspended is never known: Windows suspends threads, not processes.
func (*link) suspended() bool { return false }

func closeDescriptor(d uintptr) { windows.Close(windows.Handle(d)) }
