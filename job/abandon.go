package job

import (
	"context"
	"fmt"
	"time"
)

// grace is how long a run has to end by itself once its context has.
const grace = time.Second

// runOrAbandon is run.toEnd, but it leaves a run behind that does not heed its context:
// a driver can be interrupted neither while it compiles nor within a dispatch.
// The run then frees its GPU when it can.
func (r *run) runOrAbandon(ctx context.Context, keep []string) (*Report, error) {
	abandoned, ended := *r.report, make(chan error, 1)
	go func() { ended <- r.toEnd(ctx, keep) }()
	var err error
	select {
	case err = <-ended:
	case <-ctx.Done():
		select {
		case err = <-ended:
		case <-time.After(grace):
			step := int(r.step.Load())
			abandoned.Stop = asStop(ctx.Err(), step)
			if abandoned.Stop == nil {
				return nil, fmt.Errorf("%s: step %d: %w", r.Path, step, ctx.Err())
			}
			abandoned.Status, abandoned.Steps = Hang, r.stepReports()
			return &abandoned, nil
		}
	}
	if err != nil {
		return nil, err
	}
	return r.report, nil
}
