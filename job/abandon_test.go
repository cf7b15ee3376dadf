package job

import (
	"context"
	"errors"
	"path/filepath"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/test/testenv"
)

// expiring is a context whose deadline passes when it is cancelled.
type expiring struct{ context.Context }

func (c expiring) Err() error {
	if c.Context.Err() != nil {
		return context.DeadlineExceeded
	}
	return nil
}

func TestARunThatIsStuckIsLeftBehind(t *testing.T) {
	j, err := Load(filepath.Join(testenv.Root(t), "examples", "mandelbrot"))
	if err != nil {
		t.Fatal(err)
	}
	for name, expires := range map[string]bool{"interrupted": false, "out of time": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, end := context.WithCancel(context.Background())
			defer end()
			if expires {
				ctx = expiring{ctx}
			}
			stuck := &observe.Hooks{Step: func(int, func() error) error {
				end()
				<-t.Context().Done()
				return t.Context().Err()
			}}
			report, err := j.Run(observe.With(ctx, stuck), wavelift.Options{Backend: wavelift.CPU})
			if expires && (err != nil || report.Status != Hang || report.Stop.Step != 1) || !expires && !errors.Is(err, context.Canceled) {
				t.Errorf("got %+v and %v", report, err)
			}
		})
	}
}
