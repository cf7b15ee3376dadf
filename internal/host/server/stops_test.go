//go:build linux

package server

import (
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/pm4"
)

func TestAClientSeesNothingBehindAFault(t *testing.T) {
	const stray, later = 0x5000, 0x6000
	testenv.OnEachBackend(t, func(t *testing.T, backend wavelift.Backend) {
		r := start(t, Options{GPU: wavelift.Options{Backend: backend}})
		for name, behind := range map[string]func(c *client) pm4.Packet{
			"a label":              func(*client) pm4.Packet { return store(a+12, 5) },
			"a dispatch":           func(c *client) pm4.Packet { return c.increment(a+12, a) },
			"a read of results":    func(*client) pm4.Packet { return waitFor(a+4, 1) },
			"a packet that faults": func(*client) pm4.Packet { return store(later, 1) },
			"another fault":        func(c *client) pm4.Packet { return c.increment(later, a) },
		} {
			t.Run(name, func(t *testing.T) {
				c := (&rig{TB: t, socket: r.socket}).connect()
				words := c.share(a, 4096, 0)
				lost := c.wait(c.submit(0, 0, c.increment(a+4, a), store(a+8, 2), c.increment(stray, a), behind(c), store(a+16, 3), c.increment(a+20, a)))
				if lost == nil || !strings.Contains(lost.text, "address 0x5000") {
					t.Fatalf("got %+v", lost)
				}
				c.expect(words, 0, 1, 2, 0, 0, 0)
			})
		}
	})
}

func TestAClientSeesTheWorkBeforeAPacketThatFaults(t *testing.T) {
	testenv.OnEachBackend(t, func(t *testing.T, backend wavelift.Backend) {
		c := start(t, Options{GPU: wavelift.Options{Backend: backend}}).connect()
		words := c.share(a, 4096, 0)
		if c.wait(c.submit(0, 0, c.increment(a+4, a), store(a+8, 2), store(0x5000, 1), store(a+12, 3))) == nil {
			t.Fatal("the GPU was not lost")
		}
		c.expect(words, 0, 1, 2, 0)
	})
}
