package listing

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/pm4"
)

// buffersOf returns the packets of each buffer that a job's submissions reach.
func buffersOf(t *testing.T, path string) (all [][]uint32) {
	j, err := OpenJob(path, testenv.Root(t))
	if err != nil {
		t.Fatal(err)
	}
	defer j.Memory.Close()
	walker := cp.NewWalker(j.GPU, j.Memory)
	err = j.Replay(func(s Submission) error {
		indices := map[uint64]int{}
		return walker.Walk(t.Context(), s.Queue, s.At, s.Dwords, func(v cp.Visit) error {
			start := v.Place.PacketAddress - v.Place.PacketOffset
			if _, seen := indices[start]; !seen {
				indices[start], all = len(all), append(all, nil)
			}
			all[indices[start]] = append(all[indices[start]], v.Packet...)
			return nil
		})
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestEveryBufferSurvivesPrintAndParse(t *testing.T) {
	for _, corpus := range []string{"driver", "draws", "bench", "ps5", "reports", "console"} {
		t.Run(corpus, func(t *testing.T) {
			paths, _ := filepath.Glob(filepath.Join(testenv.Corpus(t, corpus), "*", "*.toml"))
			buffers := 0
			for _, path := range paths {
				for _, words := range buffersOf(t, path) {
					var text strings.Builder
					if err := PrintStream(t.Context(), &text, words); err != nil {
						t.Fatal(err)
					}
					// The same words print the same.
					if parsed, err := pm4.Parse(text.String(), nil); err != nil || !slices.Equal(parsed.Words, words) {
						t.Fatalf("%s: a buffer of %d dwords does not come back: %v", path, len(words), err)
					}
					buffers++
				}
			}
			t.Logf("%d buffers", buffers)
			if buffers < 4 {
				t.Error("the corpus has too few")
			}
		})
	}
}
