package backend

import (
	"context"

	"github.com/wavelift/wavelift/internal/stop"
)

// Host is the process that a wave can call, as for printf: the wave leaves a request in
// memory, raises an interrupt, and polls for the answer. Its methods are called while no wave runs.
type Host interface {
	// SharesMemory reports whether the Space has the host's own bytes, and not a copy.
	SharesMemory() bool
	Interrupt(context uint32)
	// Remap makes the changes to the Space that the host has asked for meanwhile.
	Remap(ctx context.Context) error
}

// CallsHost is a back end declining a dispatch that calls the host, or may do so, because the host
// would not see its stores. Memory is as it was before.
type CallsHost struct{ *stop.Refusal }

func (c CallsHost) Unwrap() error { return c.Refusal }

// DeclineCall returns a CallsHost.
func DeclineCall(place stop.Place) error {
	return CallsHost{stop.Refuse(place, "the program calls its host, which cannot see memory that is a copy")}
}
