//go:build linux

package server

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/pm4"
)

func TestReadOnlyMemory(t *testing.T) {
	testenv.OnEachBackend(t, func(t *testing.T, backend wavelift.Backend) {
		r := start(t, Options{GPU: wavelift.Options{Backend: backend}})
		program := func(access string) func(*client) pm4.Packet {
			return func(c *client) pm4.Packet {
				return slices.Concat(c.prepare(b+8, 0, "v_mov_b32 v1, 3\nv_and_b32 v0, 0, v0\n"+access+" v0, v1, s[0:1]\ns_endpgm"), dispatch)
			}
		}
		for name, stores := range map[string]func(*client) pm4.Packet{
			"a packet": func(*client) pm4.Packet { return store(b+8, 3) }, "a program": program("global_store_dword"), "an atomic": program("global_atomic_add"),
		} {
			t.Run(name, func(t *testing.T) {
				c := (&rig{TB: t, socket: r.socket}).connect()
				results, constants := c.share(a, 4096, 0), c.share(b, 4096, mapReadOnly)
				for round := range uint32(2) { // the client may write it, and work may read it
					constants[0] = 7 + round
					c.run(c.increment(a, b))
					c.expect(results, 8+round)
				}
				lost := c.wait(c.submit(0, 0, stores(c)))
				if lost == nil || !strings.Contains(lost.text, "read-only") || !strings.Contains(lost.text, fmt.Sprintf("%#x", uint64(b+8))) {
					t.Errorf("got %+v", lost)
				}
				c.expect(constants, 8, 0, 0)
			})
		}
	})
}

func TestReadOnlyMemoryWithASecondAddress(t *testing.T) {
	testenv.OnEachDriver(t, func(t *testing.T) {
		const second = b + 1<<20
		c := start(t, Options{GPU: wavelift.Options{Backend: wavelift.Auto}}).connect()
		fd, words := c.file(4096, true)
		c.ok(message(2, mapReadOnly, 0, b, 4096), fd)
		c.ok(message(2, 0, 0, second, 4096), fd)
		storeAt := func(at memory.Address) pm4.Packet {
			return slices.Concat(c.prepare(at, 0, "v_mov_b32 v1, 3\nv_and_b32 v0, 0, v0\nglobal_store_dword v0, v1, s[0:1]\ns_endpgm"), dispatch)
		}
		c.run(storeAt(second))
		if lost := c.wait(c.submit(0, 0, storeAt(b+8))); lost == nil || !strings.Contains(lost.text, fmt.Sprintf("read-only address %#x", uint64(b+8))) {
			t.Errorf("got %+v", lost)
		}
		c.expect(words, 3, 0, 0)
	})
}
