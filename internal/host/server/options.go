// Package server lets other processes use GPUs, one for each connection, over
// the protocol of docs/protocol.md, and this process without it. It needs Linux or Windows.
package server

import (
	"context"
	"errors"
	"time"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/host/record"
	"github.com/wavelift/wavelift/internal/memory"
)

// DefaultPatience is as long as Linux lets a Radeon's queue stand still.
const DefaultPatience = 10 * time.Second

// ErrRecording is what Serve returns if a recording could not be saved. Say has been told why.
var ErrRecording = errors.New("a recording failed")

// Options are the choices for Listen.
type Options struct {
	GPU wavelift.Options
	// Patience is how long a packet may wait for the client before it is a hang.
	Patience time.Duration
	// Record is a folder for a job of the submissions in Span, or empty.
	Record string
	Span   record.Span
	// Once ends the server when its first client leaves.
	Once bool
	// Stats has Say given a table of counters when a client ends.
	Stats bool
	// OnSubmission, if set, is given the counters of each submission that has commands,
	// numbered from 1 for each client. That may be shortly after its fence.
	OnSubmission func(number int, counters wavelift.Counters)
	// OnLoss, if set, is given the stop or failure that has lost a GPU, before its client hears.
	OnLoss func(error)
	// NewDebugger, if set, is called for each client.
	NewDebugger func() Debugger
	// Say is told, a line at a time, of stops and recordings.
	Say func(line string)
}

// Debugger watches one client's GPU. Its methods are called in the order of the client's requests.
type Debugger interface {
	// Attach returns the context in which the GPU is to work.
	Attach(context.Context) context.Context
	Note(*observe.Note)
	// Remapped reports that a range gets memory that is not sparse, or loses what it had.
	Remapped(r memory.Range, mapped bool)
}
