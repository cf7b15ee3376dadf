//go:build linux

package server

import (
	"regexp"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/test/testenv"
)

func TestPresentingReadsNothingBack(t *testing.T) {
	const side, rgba, tiled = 128, 37, 27
	testenv.OnEachDriver(t, func(t *testing.T) {
		r := start(t, Options{GPU: wavelift.Options{Backend: wavelift.Vulkan}, Stats: true})
		c := r.connect()
		touch(c.share(a, 4*side*side, 0), 1)
		c.share(b, 4*side*side, mapGPUOnly)
		for _, memory := range []uint64{1, 0} { // The image is new, and then it is not.
			drawn := c.submit(0, 0, copyBytes(b, a, 4*side*side))
			c.send(message(9, 0, drawn, b, 0, side|side<<32, rgba<<32, tiled, 0))
			var replied, shown answer
			for c.lost == nil && replied.status == 0 && (replied.kind == 0 || shown.kind == 0) {
				switch got := c.read(); got.kind {
				case 1:
					replied = got
				case 6:
					shown = got
				}
			}
			if shown.status != 0 || shown.value&1 != memory || len(shown.text) != 56 {
				t.Fatalf("got %+v and %+v", replied, shown)
			}
		}
		r.stop()
		if !regexp.MustCompile(`bytes read back +0 `).MatchString(r.log()) {
			t.Error(r.log())
		}
	})
}
