//go:build linux

package server

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/pm4"
)

// BenchmarkOnePage changes another page each time, and waits for a dispatch that reads it.
// The two heaps take turns, and the result is how many times longer that takes in the larger.
func BenchmarkOnePage(bench *testing.B) {
	for _, released := range []bool{false, true} {
		bench.Run(fmt.Sprint("at-a-wait=", released), func(bench *testing.B) {
			r, _ := startApart(bench, wavelift.Vulkan)
			var rounds [2]func(n uint32)
			for i, size := range []uint64{4 << 20, 4 << 30} {
				rounds[i] = onePageRound(r.connectTracking(), size, released)
				rounds[i](1)
			}
			var took [2][]time.Duration
			for n := uint32(2); bench.Loop(); n++ {
				for i, round := range rounds {
					began := time.Now()
					round(n)
					took[i] = append(took[i], time.Since(began))
				}
			}
			bench.ReportMetric(median(took[0]), "µs/4MiB")
			bench.ReportMetric(median(took[1]), "µs/4GiB")
			bench.ReportMetric(median(took[1])/median(took[0]), "ratio")
		})
	}
}

// median is in microseconds.
func median(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1e6
}

func onePageRound(c *client, size uint64, released bool) func(n uint32) {
	c.must(c.conn.SetDeadline(time.Time{}))
	results := c.share(a, 4096, 0)
	_, words := c.track(heapAt, size)
	touch(words, 1)
	program := c.prepareIncrement(a, 0)
	return func(n uint32) {
		offset := uint64(n) * 7919 * 4096 % size
		from := packet(pm4.Set("COMPUTE_USER_DATA_2", uint32(heapAt+offset), uint32((heapAt+offset)>>32)))
		c.used = len(c.commands) / 2
		if released {
			fence := c.submit(0, 0, program, from, store(a+8, n), waitFor(a+4, n), dispatch)
			for atomic.LoadUint32(&results[2]) != n {
				unix.Nanosleep(&unix.Timespec{Nsec: 1000}, nil)
			}
			words[offset/4] = n
			atomic.StoreUint32(&results[1], n)
			c.wait(fence)
		} else {
			words[offset/4] = n
			c.run(program, from, dispatch)
		}
		c.expect(results, n+1)
	}
}

// BenchmarkGuestStores writes pages that a copy on the device then reads, and counts only the guest's time.
func BenchmarkGuestStores(bench *testing.B) {
	const size = 4 << 20
	for name, stride := range map[string]int{"in-a-run": 1, "scattered": 2} {
		bench.Run(name, func(bench *testing.B) {
			r, _ := startApart(bench, wavelift.Vulkan)
			c := r.connectTracking()
			c.share(2*heapAt, size, mapGPUOnly)
			_, words := c.track(heapAt, size)
			touch(words, 1)
			var took []time.Duration
			for bench.Loop() {
				c.rerun(copyBytes(2*heapAt, heapAt, size))
				began := time.Now()
				for i := 0; i < len(words); i += 1024 * stride {
					words[i]++
				}
				took = append(took, time.Since(began))
			}
			bench.ReportMetric(median(took)/float64(size/4096/stride), "µs/page")
		})
	}
}

// BenchmarkCopies is a first submission beside 1 GiB that the guest has touched, and the server's own memory after it.
func BenchmarkCopies(bench *testing.B) {
	const size = 1 << 30
	for _, tracked := range []bool{false, true} {
		bench.Run(fmt.Sprint("tracked=", tracked), func(bench *testing.B) {
			for bench.Loop() {
				r, pid := startApart(bench, wavelift.Vulkan)
				c := r.connectTracking()
				if fd, words := c.file(size, true); tracked {
					c.mapTracked(heapAt, size, fd, 0, words, 0)
					touch(words, 1)
				} else {
					c.ok(message(2, 0, 0, heapAt, size), fd)
					touch(words, 1)
				}
				c.run(c.increment(heapAt, heapAt+size/2))
				bench.ReportMetric(float64(privateBytes(pid)>>20), "MiB")
				r.stop()
			}
		})
	}
}
