package explain

import (
	"context"
	"errors"

	"github.com/wavelift/wavelift/internal/stop"
)

// A watched loop would take minutes to use up its budget. So once a group has
// run for long, the job runs unwatched beside it to see if that item ever ends.
const longGroup = 1 << 20 // instructions

// A running program cannot be run again. There, a group is watched for only so long.
const endlessGroup = 1 << 25

// guard runs an item, and ends it early with the hang that it is bound for.
func (s *Session) guard(ctx context.Context, run func(context.Context) error) error {
	ctx, s.abandon = context.WithCancelCause(ctx)
	defer s.abandon(nil)
	err := run(ctx)
	if hang, ok := context.Cause(ctx).(*stop.Hang); ok && errors.Is(err, context.Canceled) {
		return hang
	}
	return err
}

func (s *Session) suspectEndlessLoop() {
	if s.endless == nil {
		s.endless = map[int]error{}
		scout := &Session{Watch: Watch{Item: func(item *Item, run func() error) error {
			if hang, ok := errors.AsType[*stop.Hang](run()); ok {
				s.endless[item.Number] = hang
			}
			return nil
		}}}
		s.rerun(scout)
	}
	if hang := s.endless[s.Current.Number]; hang != nil {
		s.abandon(hang)
	}
}
