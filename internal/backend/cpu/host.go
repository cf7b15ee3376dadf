package cpu

import (
	"errors"
	"time"
)

// A wave that has raised an interrupt polls for its host's answer, with an acquire after each
// load. At that acquire it gets the mappings that the host has made, since malloc returns new ones.

// hostCall is how far a wave's call has come.
type hostCall struct {
	raised  bool   // and the host has yet to be told
	context uint32 // of the interrupt
	waiting bool
	poll    *operation // the first acquire since
	polls   int
}

// errHostsTurn ends a wave's turn, and no more.
var errHostsTurn = errors.New("the wave waits for its host")

func (w *wave) interrupt(context uint32) error {
	w.hostCall = hostCall{raised: true, context: context, waiting: true}
	return errHostsTurn
}

func (w *wave) acquire(o *operation) error {
	c := &w.hostCall
	c.waiting = c.waiting && (c.poll == nil || c.poll == o)
	if !c.waiting {
		return nil
	}
	c.poll, c.polls, w.loopEnd = o, c.polls+1, o.At
	return errHostsTurn
}

// takeTurn is resume for a wave that may call its host.
func (w *wave) takeTurn(allowance int64) (spent int64, err error) {
	if w.host == nil {
		return w.resume(allowance)
	}
	w.remapping.RLock()
	w.view.recent = nil
	spent, err = w.resume(allowance)
	w.remapping.RUnlock()
	if err != errHostsTurn {
		return spent, err
	}
	if w.hostCall.polls > 1 {
		time.Sleep(min(time.Duration(w.hostCall.polls)*time.Microsecond, time.Millisecond))
	}
	w.remapping.Lock()
	defer w.remapping.Unlock()
	if w.hostCall.raised {
		w.hostCall.raised = false
		w.host.Interrupt(w.hostCall.context)
	}
	return spent, w.host.Remap(w.ctx)
}
