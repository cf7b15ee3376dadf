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

// Each store leaves the bytes as they were, so only the store itself can show the fault.
func TestReadOnlyMemory(t *testing.T) {
	const (
		pointer    = "v_mov_b32 v2, s0\nv_mov_b32 v3, s1\n"
		hidden     = pointer + "v_mov_b32 v4, s2\nv_mov_b32 v5, s3\nglobal_load_dword v4, v[4:5], off glc\nv_xor_b32 v2, v2, v4\nv_xor_b32 v3, v3, v4\n"
		descriptor = "s_mov_b32 s2, 64\ns_mov_b32 s3, 0x31014fac\n"
		image      = "s_lshr_b64 s[0:1], s[0:1], 8\ns_or_b32 s1, s1, 20 << 20\ns_mov_b64 s[2:3], 0\ns_mov_b32 s3, 0x80000fac\ns_mov_b64 s[4:5], 0\ns_mov_b64 s[6:7], 0\n"
	)
	type test struct {
		stores func(*client) pm4.Packet
		names  string
	}
	program := func(at memory.Address, before, store string) test {
		return test{func(c *client) pm4.Packet {
			return slices.Concat(c.prepare(at, a+64, "v_mov_b32 v0, 0\nv_mov_b32 v1, 0\n"+before+store+"\ns_endpgm"), dispatch)
		}, strings.Fields(store)[0]}
	}
	const at = b + 4096
	tests := map[string]test{
		"a packet":          {func(*client) pm4.Packet { return store(at, 0) }, "WRITE_DATA"},
		"a copy of results": {func(c *client) pm4.Packet { return slices.Concat(c.increment(a, b), copyBytes(at, a+4, 2048)) }, "DMA_DATA"},
		"a fill": {func(*client) pm4.Packet {
			return packet(pm4.New(pm4.DMAData, 0, 2<<29, 0, 0, at&(1<<32-1), at>>32, 4096))
		}, "DMA_DATA"},
		"a pointer":                 program(at, "", "global_store_dword v0, v1, s[0:1]"),
		"an atomic":                 program(at, "", "global_atomic_add v0, v1, s[0:1]"),
		"a pointer that is unknown": program(at, hidden, "global_store_dword v[2:3], v1, off"),
		"a buffer":                  program(at, descriptor, "buffer_store_dword v1, v0, s[0:3], 0 offen"),
		"a typed buffer":            program(at, descriptor, "buffer_store_format_x v1, v0, s[0:3], 0 offen"),
		"an image":                  program(at, image, "image_store v1, v0, s[0:7] dmask:1 dim:SQ_RSRC_IMG_1D"),
		"across the edge":           program(at-4, "", "global_store_dwordx2 v0, v[0:1], s[0:1]"),
		"across it, unknown":        program(at-4, hidden, "global_store_dwordx2 v[2:3], v[0:1], off"),
		"a buffer across it":        program(at-32, descriptor, "buffer_store_dword v1, v0, s[0:3], 0 offen offset:32"),
	}
	testenv.OnEachBackend(t, func(t *testing.T, backend wavelift.Backend) {
		r := start(t, Options{GPU: wavelift.Options{Backend: backend}})
		for name, test := range tests {
			t.Run(name, func(t *testing.T) {
				c := (&rig{TB: t, socket: r.socket}).connect()
				results, before, constants, after := c.share(a, 4096, 0), c.share(b, 4096, 0), c.share(at, 4096, mapReadOnly), c.share(at+4096, 4096, 0)
				// The client may write it, and work may read it, and write on both sides of it.
				constants[1023] = 7
				c.run(c.increment(at-8, at+4092), c.increment(at+4096, at+4092), c.prepare(at+4092, a+64, hidden+`
					global_load_dwordx2 v[0:1], v[2:3], off
					v_add_nc_u32 v0, v0, v1
					global_store_dword v[2:3], v0, off offset:8
					s_endpgm`), dispatch)
				c.expect([]uint32{before[1022], after[0], after[1], results[0]}, 8, 8, 15, 0)

				lost := c.wait(c.submit(0, 0, test.stores(c)))
				for _, want := range []string{"read-only", memory.Address(at).String(), test.names} {
					if lost == nil || !strings.Contains(lost.text, want) {
						t.Errorf("got %+v, want %s", lost, want)
					}
				}
			})
		}
	})
}

func TestGoingOnAfterAStoreToReadOnlyMemory(t *testing.T) {
	testenv.OnEachBackend(t, func(t *testing.T, backend wavelift.Backend) {
		c := start(t, Options{GPU: wavelift.Options{Backend: backend}}).connect(uint32(KeepGoing))
		results, constants := c.share(a, 4096, 0), c.share(b, 4096, mapReadOnly)
		c.run(c.increment(b, b), c.increment(a, b))
		c.expect([]uint32{results[0], constants[0], uint32(len(c.events))}, 1, 0, 1)
	})
}

func TestReadOnlyMemoryWithASecondAddress(t *testing.T) {
	testenv.OnEachBackend(t, func(t *testing.T, backend wavelift.Backend) {
		const second = b + 1<<20
		c := start(t, Options{GPU: wavelift.Options{Backend: backend}}).connect()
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
