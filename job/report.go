package job

import (
	"context"
	"errors"
	"fmt"

	"github.com/wavelift/wavelift"
)

// Status is how a run ended.
type Status string

// The statuses. A stop that the job expects is OK, and any other end of such a
// job is a Mismatch.
const (
	OK       Status = "ok"
	Mismatch Status = "mismatch"
	Refused  Status = "refused"
	Fault    Status = "fault"
	Hang     Status = "hang"
)

// Report is the outcome of a run. Its JSON is what wavelift run --json prints.
type Report struct {
	Status           Status             `json:"status"`
	Backend          wavelift.Backend   `json:"backend"`
	Device           string             `json:"device"`
	Float            wavelift.Float     `json:"float"`
	Filter           wavelift.Filter    `json:"filter"`
	Translations     int                `json:"translations"`
	TranslateSeconds float64            `json:"translate_seconds"`
	Counters         wavelift.Counters  `json:"counters"` // of the whole run, with the reading of its results
	Steps            []StepReport       `json:"steps"`    // all of the job's, in its order
	Programs         []wavelift.Program `json:"programs"`
	Moves            []wavelift.Move    `json:"moved_to_cpu"`
	Warnings         []string           `json:"warnings"`
	Mismatches       []string           `json:"mismatches"`     // a line for each expectation that did not hold
	Stop             *Stop              `json:"stop,omitempty"` // expected or not

	// Memory has the regions that were asked for, as the last step left them.
	// It is nil after a stop that the job does not expect.
	Memory map[string][]byte `json:"-"`
}

// StepReport is what one step did.
type StepReport struct {
	Label         string            `json:"label"`
	What          string            `json:"what"`
	Finished      bool              `json:"finished"`       // false from a stop on
	DeviceSeconds float64           `json:"device_seconds"` // around its dispatches; transfers apart
	WallSeconds   float64           `json:"wall_seconds"`
	Counters      wavelift.Counters `json:"counters,omitzero"` // of a step that was started
}

// Stop is work that ended without a result.
type Stop struct {
	Kind    Status         `json:"kind"` // Refused, Fault or Hang
	Step    int            `json:"step"` // from 1
	Message string         `json:"message"`
	Place   wavelift.Place `json:"place"` // of a refusal's first reason
	// Lines has FILE:LINE for the packets and instructions that came from text. Message ends with them.
	Lines []string `json:"lines,omitempty"`
	// Thread is the work-item that faulted, if the back end can tell. Message names it too.
	Thread *[3]uint32 `json:"thread,omitempty"`
	// Source has the instruction's place in the source, the calls that led there, and their lines of text.
	Source []string `json:"source,omitempty"`
	// Err is, or wraps, a *wavelift.Refusal, *wavelift.Fault or *wavelift.Hang,
	// or context.DeadlineExceeded.
	Err error `json:"-"`
}

// String is the message, after the step's number.
func (s *Stop) String() string {
	return fmt.Sprintf("step %d: %s", s.Step, s.Message)
}

// asStop returns nil if err is not one of the three stops.
func asStop(err error, step int) *Stop {
	if refusal, ok := errors.AsType[*wavelift.Refusal](err); ok {
		return &Stop{Kind: Refused, Step: step, Message: err.Error(), Place: refusal.Reasons[0].Place, Err: err}
	}
	if fault, ok := errors.AsType[*wavelift.Fault](err); ok {
		return &Stop{Kind: Fault, Step: step, Message: err.Error(), Place: fault.Place, Err: err}
	}
	if hang, ok := errors.AsType[*wavelift.Hang](err); ok {
		return &Stop{Kind: Hang, Step: step, Message: err.Error(), Place: hang.Place, Err: err}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return &Stop{Kind: Hang, Step: step, Message: "hang: the work did not finish within the time limit", Err: err}
	}
	return nil
}
