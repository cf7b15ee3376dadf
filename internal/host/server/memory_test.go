//go:build linux

package server

import (
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/pm4"
)

func TestSharedMemory(t *testing.T) {
	testenv.OnEachBackend(t, func(t *testing.T, backend wavelift.Backend) {
		r := start(t, Options{GPU: wavelift.Options{Backend: backend}})
		for name, test := range map[string]func(*testing.T, *client){
			"waits": testWaits, "sparse atomic": testSparseAtomic, "announced": testAnnounced, "model": testAgainstModel,
			"aliases": testAliasesInOneDispatch,
		} {
			t.Run(name, func(t *testing.T) { test(t, (&rig{TB: t, socket: r.socket}).connect()) })
		}
	})
}

// A wait is satisfied by the other queue, and then by the client.
func testWaits(t *testing.T, c *client) {
	flags, data := c.share(a, 4096, 0), c.share(b, 4096, mapAnnounced)
	first := c.submit(0, 0, waitFor(a, 1), store(a+8, 1), waitFor(a+4, 1), c.increment(b+4, b))
	c.submit(1, 0, store(a, 1))
	last := c.submit(1, first, c.increment(b+8, b+4))
	for deadline := time.Now().Add(30 * time.Second); atomic.LoadUint32(&flags[2]) == 0; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the label never came")
		}
	}
	data[0] = 40
	atomic.StoreUint32(&flags[1], 1)
	if lost := c.wait(last); lost != nil {
		t.Fatal(lost.text)
	}
	c.expect(data, 40, 41, 42)
}

// An atomic on sparse memory finds zero, however often it is made.
func testSparseAtomic(t *testing.T, c *client) {
	words := c.share(a, 4096, 0)
	c.ok(message(2, mapSparse, 0, b, 4096))
	words[0] = 9
	c.run(c.prepare(a, b, `
		v_mov_b32 v0, 0
		v_mov_b32 v2, 5
		global_atomic_add v1, v0, v2, s[2:3] glc
		global_atomic_add v1, v0, v2, s[2:3] glc
		s_waitcnt vmcnt(0)
		global_store_dword v0, v1, s[0:1]
		s_endpgm`), dispatch)
	c.expect(words, 0)
}

// A store at one address is loaded at another, whatever each mapping promises.
func testAliasesInOneDispatch(t *testing.T, c *client) {
	for _, sealed := range []bool{true, false} {
		for _, promises := range [][2]uint32{{0, 0}, {mapGPUOnly, 0}, {0, mapGPUOnly}, {mapAnnounced, 0}} {
			c.ok(message(3, 0, 0, b, 8192))
			fd, words := c.file(3*4096, sealed)
			c.ok(message(2, promises[0], 0, a, 8192), fd)
			c.ok(message(2, promises[1], 4096, b, 8192), fd)
			c.run(store(b+8, 3))
			words[1024] = 40
			c.run(c.prepare(a+4096, b, `
				v_mov_b32 v0, 0
				global_load_dword v1, v0, s[0:1]
				v_add_nc_u32 v1, 1, v1
				global_store_dword v0, v1, s[0:1]
				global_load_dword v1, v0, s[2:3]
				v_add_nc_u32 v1, 1, v1
				global_store_dword v0, v1, s[2:3] offset:4
				s_endpgm`), dispatch)
			c.expect(words[1024:], 41, 42, 3)
		}
	}
}

func testAnnounced(t *testing.T, c *client) {
	words := c.share(a, 1<<20, mapAnnounced)
	for round := range uint32(3) {
		words[5000] = 10 * round
		c.ok(message(4, 0, 0, a+4*5000, 4))
		c.run(c.increment(a, a+4*5000))
		c.expect(words, 10*round+1)
	}
}

// Pages of one file are mapped, aliased, cut, and written by both sides.
func testAgainstModel(t *testing.T, c *client) {
	const pages, page, unmapped, sparse = 6, 4096, -1, -2
	rapid.Check(t, func(t *rapid.T) {
		c.ok(message(3, 0, 0, a, pages*page))
		c.run()
		fd, words := c.file(pages*page, rapid.Bool().Draw(t, "sealed"))
		var want [pages]uint32 // each page's first word
		table := [pages]int{unmapped, unmapped, unmapped, unmapped, unmapped, unmapped}
		anyPage := rapid.IntRange(0, pages-1)
		for step := range uint32(12) {
			first := anyPage.Draw(t, "first")
			count := rapid.IntRange(1, pages-first).Draw(t, "count")
			at, size := uint64(a+first*page), uint64(count*page)
			switch action := rapid.IntRange(0, 7).Draw(t, "action"); action {
			case 0, 1, 2:
				from := rapid.IntRange(0, pages-count).Draw(t, "from")
				if c.tracks && want == [pages]uint32{} {
					c.mapTracked(at, size, fd, uint64(from*page), words, mapZeros)
				} else if c.tracks && action != 0 {
					c.mapTracked(at, size, fd, uint64(from*page), words, 0)
				} else {
					c.ok(message(2, 0, uint64(from*page), at, size), fd)
				}
				for i := range count {
					table[first+i] = from + i
				}
			case 3:
				table[first] = unmapped
				if rapid.Bool().Draw(t, "sparse") {
					table[first] = sparse
					c.ok(message(2, mapSparse, 0, at, page))
				} else {
					c.ok(message(3, 0, 0, at, page))
				}
			case 4:
				words[first*page/4], want[first] = 100*step, 100*step
			default:
				var packets []pm4.Packet
				for range 4 {
					to, from, byShader := anyPage.Draw(t, "to"), anyPage.Draw(t, "from"), rapid.Bool().Draw(t, "shader")
					if table[to] == unmapped || table[from] == unmapped {
						continue
					}
					var value uint32
					if table[from] != sparse {
						value = want[table[from]]
					}
					if byShader && table[to] != sparse {
						value++
						packets = append(packets, c.increment(memory.Address(a+to*page), memory.Address(a+from*page)))
					} else {
						packets = append(packets, copyBytes(uint64(a+to*page), uint64(a+from*page), 4))
					}
					if table[to] != sparse {
						want[table[to]] = value
					}
				}
				if lost := c.wait(c.submit(0, 0, packets...)); lost != nil {
					t.Fatal(lost.text)
				}
			}
			for i, value := range want {
				if got := words[i*page/4]; got != value {
					t.Fatalf("page %d of the file starts with %d, want %d", i, got, value)
				}
			}
		}
	})
}
