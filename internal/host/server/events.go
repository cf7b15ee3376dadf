//go:build linux

package server

import (
	"context"
	"net"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// events tells a client of finished fences and of a lost GPU. It never blocks the
// runner, so that a client which polls its memory and reads no events does not
// hold up its GPU.
type events struct {
	conn *net.UnixConn
	raw  syscall.RawConn
	wake chan struct{}

	lock       sync.Mutex // guards the rest
	done, told [queueCount]fence
	ended      *answer
}

// finished sends the event itself if the socket has room, which spares the
// client the wake-up of another goroutine.
func (e *events) finished(f fence) {
	e.lock.Lock()
	defer e.lock.Unlock()
	inTurn := e.done == e.told
	if e.done[f.queue()] = f; inTurn && e.trySend(answer{kind: done, value: uint64(f)}) {
		e.told = e.done
	} else {
		e.wakeSender()
	}
}

func (e *events) trySend(a answer) (sent bool) {
	_ = e.raw.Control(func(fd uintptr) { // If the socket is closed, nothing is sent.
		sent = unix.Send(int(fd), a.bytes(), unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL) == nil
	})
	return sent
}

func (e *events) lose(err error) {
	e.lock.Lock()
	defer e.lock.Unlock()
	e.ended = &answer{kind: lost, status: statusOf(err), text: err.Error()}
	e.wakeSender()
}

// loss returns the event of the lost GPU, or nil.
func (e *events) loss() *answer {
	e.lock.Lock()
	defer e.lock.Unlock()
	return e.ended
}

func (e *events) wakeSender() {
	select {
	case e.wake <- struct{}{}:
	default:
	}
}

// send ignores errors: reading finds that the client has gone.
func (e *events) send(a answer) { _, _ = e.conn.Write(a.bytes()) }

// sendBacklog sends, as the client makes room, the events that could not go at once.
func (e *events) sendBacklog(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-e.wake:
		}
		e.lock.Lock()
		latest, told, ended := e.done, e.told, e.ended
		e.lock.Unlock()
		for queue, f := range latest {
			if f != told[queue] {
				e.send(answer{kind: done, value: uint64(f)})
			}
		}
		if ended != nil {
			e.send(*ended)
			return
		}
		e.lock.Lock()
		if latest != told { // Otherwise finished may have gone on by itself.
			e.told = latest
		}
		e.lock.Unlock()
	}
}
