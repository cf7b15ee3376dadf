package job

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/work"
)

// A recording that starts late restores what earlier submissions left, where no packet can.

var (
	sharedStateKeys = []string{"samples", "file"}
	queueStateKeys  = []string{"queue", "stream_out", "statistics", "atomic_return", "predicate", "skips"}
)

func (l *loader) readRestore(t table) action {
	if t.choice("restore", "gpu", "gfx", "compute") == "gpu" {
		t.allow(append([]string{"restore", "label"}, sharedStateKeys...)...)
		s := &restoreShared{samples: t.unsigned("samples", math.MaxInt64), queried: t.has("samples")}
		if t.has("file") {
			if s.gds = l.readFile(t); len(s.gds) > work.GDSAndClockBytes {
				t.fail("file", "it holds %d bytes, and the GDS and the clock have %d", len(s.gds), work.GDSAndClockBytes)
			}
		}
		return s
	}
	t.allow(append([]string{"restore", "label"}, queueStateKeys...)...)
	s := &restoreQueue{t.queue("restore"), cp.Leftovers{AtomicReturn: t.long("atomic_return", math.MaxInt64), NonZero: t.bool("predicate"), Skips: t.bool("skips")}}
	var streams [2][work.MaxStreams]uint64
	t.decodeCounts("stream_out", &streams)
	s.Needed, s.Written = streams[0], streams[1]
	if t.has("statistics") {
		s.Statistics = new(work.Statistics)
		t.decodeCounts("statistics", s.Statistics)
	}
	return s
}

// decodeCounts fills something that is all 64-bit numbers from a list, if there is one.
func (t table) decodeCounts(key string, into any) {
	data, _ := binary.Append(nil, le, t.counts(key))
	if size := binary.Size(into); len(data) == size {
		_, _ = binary.Decode(data, le, into) // It has enough.
	} else if t.has(key) {
		t.fail(key, "it needs %d numbers, not %d", size/8, len(data)/8)
	}
}

// restoreShared sets what all queues share.
type restoreShared struct {
	samples uint64
	queried bool
	gds     []byte // its start; zeros follow
}

func (s *restoreShared) start(_ context.Context, r *run) error {
	whole := make([]byte, work.GDSAndClockBytes)
	copy(whole, s.gds)
	if err := r.gpu.Write(work.GDS, whole); err != nil || !s.queried {
		return err
	}
	return r.inner().Commands().RestoreSamples(s.samples)
}

func (*restoreShared) String() string { return "restore gpu" }

type restoreQueue struct {
	queue queue
	cp.Leftovers
}

func (s *restoreQueue) start(_ context.Context, r *run) error {
	r.inner().Commands().Restore(s.queue.number(), s.Leftovers)
	return nil
}

func (s *restoreQueue) String() string { return fmt.Sprint("restore ", s.queue) }
