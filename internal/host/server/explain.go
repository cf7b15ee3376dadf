//go:build linux || windows

package server

import (
	"errors"

	"github.com/wavelift/wavelift/internal/debug/allocation"
	"github.com/wavelift/wavelift/internal/stop"
)

// explain returns what to add to the message of a fault: its thread, and the nearest mapping. A debugger knows better.
func (r *runner) explain(err error) string {
	fault, ok := errors.AsType[*stop.Fault](err)
	if !ok || r.memory == nil || r.debugger != nil {
		return ""
	}
	var mappings allocation.Table
	for mapped := range r.memory.Mappings {
		mappings.Add(&allocation.Allocation{Range: mapped, Name: "the mapping at " + mapped.Start.String()})
	}
	if details := mappings.Explain(fault); details != "" {
		return ": " + details
	}
	return ""
}
