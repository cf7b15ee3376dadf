//go:build linux

package server

import (
	"fmt"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/pm4"
)

const heapAt = 1 << 32

// besideHeap returns a client that has written a heap, and given it to the GPU.
func besideHeap(bench *testing.B, backend wavelift.Backend, size uint64, flags uint32) *client {
	c := start(bench, Options{GPU: wavelift.Options{Backend: backend}}).connect()
	c.share(a, 4096, 0)
	words := c.share(heapAt, size, flags)
	for i := range words {
		words[i] = 1
	}
	c.run(c.increment(a, heapAt))
	return c
}

// rerun submits packets from the same place each time, clear of the programs.
func (c *client) rerun(packets ...pm4.Packet) {
	c.used = len(c.commands) / 2
	c.run(packets...)
}

// BenchmarkSubmission is one small dispatch and its wait, beside 256 MiB that have been written.
func BenchmarkSubmission(bench *testing.B) {
	for _, backend := range []wavelift.Backend{wavelift.CPU, wavelift.Vulkan} {
		for _, flags := range []uint32{0, mapAnnounced} {
			bench.Run(fmt.Sprintf("%s/announced=%t", backend, flags != 0), func(bench *testing.B) {
				c := besideHeap(bench, backend, 256<<20, flags)
				for bench.Loop() {
					c.rerun(dispatch)
				}
			})
		}
	}
}

// BenchmarkMappings is a submission of one packet, beside many small mappings.
func BenchmarkMappings(bench *testing.B) {
	for _, count := range []uint64{30, 300, 3000} {
		bench.Run(fmt.Sprint(count), func(bench *testing.B) {
			const each = 16 << 10
			c := start(bench, Options{GPU: wavelift.Options{Backend: wavelift.Vulkan}}).connect()
			fd, words := c.file(count*each, true)
			for i := range count {
				words[i*each/4] = 1
				c.ok(message(2, mapAnnounced, i*each, heapAt+2*i*each, each), fd)
			}
			c.run()
			for bench.Loop() {
				c.rerun(store(heapAt, 2))
			}
		})
	}
}

var heapSizes = []uint64{51 << 20, 512 << 20}

// BenchmarkPointerStore is a store that nothing bounds beforehand: the shader
// loads its address, at an offset that it loads too.
func BenchmarkPointerStore(bench *testing.B) {
	for _, size := range heapSizes {
		bench.Run(fmt.Sprintf("%dMiB", size>>20), func(bench *testing.B) {
			c := besideHeap(bench, wavelift.Vulkan, size, mapAnnounced)
			table := c.share(b, 4096, 0)
			table[0], table[2], table[3] = 8, 4096, heapAt>>32
			c.run(c.prepare(0, b, `
				v_mov_b32 v0, 0
				global_load_dword v0, v0, s[2:3]
				s_waitcnt vmcnt(0)
				global_load_dwordx2 v[2:3], v0, s[2:3]
				s_waitcnt vmcnt(0)
				global_load_dword v1, v[2:3], off
				s_waitcnt vmcnt(0)
				v_add_nc_u32 v1, 1, v1
				global_store_dword v[2:3], v1, off
				s_endpgm`), dispatch)
			for bench.Loop() {
				c.rerun(dispatch)
			}
		})
	}
}

// BenchmarkMapBesideHeap maps 64 KiB that adjoin a heap, stores to them, and unmaps them.
func BenchmarkMapBesideHeap(bench *testing.B) {
	for _, size := range heapSizes {
		bench.Run(fmt.Sprintf("%dMiB", size>>20), func(bench *testing.B) {
			const small = 64 << 10
			c := besideHeap(bench, wavelift.Vulkan, size, mapAnnounced)
			fd, _ := c.file(small, true)
			increment := c.increment(heapAt-small, heapAt)
			for bench.Loop() {
				c.ok(message(2, mapAnnounced, 0, heapAt-small, small), fd)
				c.rerun(increment)
				c.ok(message(3, 0, 0, heapAt-small, small))
			}
		})
	}
}
