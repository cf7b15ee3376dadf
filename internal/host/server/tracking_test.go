//go:build linux

package server

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/pm4"
)

// A process cannot answer its own write faults, so these tests start themselves again as the server.
const socketVariable, backendVariable = "WAVELIFT_TEST_SERVE", "WAVELIFT_TEST_BACKEND"

func TestMain(m *testing.M) {
	socket := os.Getenv(socketVariable)
	if socket == "" {
		os.Exit(m.Run())
	}
	s, err := Listen(socket, Options{GPU: wavelift.Options{Backend: wavelift.Backend(os.Getenv(backendVariable))}, Patience: time.Minute, Say: func(line string) { fmt.Fprintln(os.Stderr, line) }})
	if fmt.Println(err); err == nil {
		go s.Serve(context.Background())
		io.Copy(io.Discard, os.Stdin)
	}
}

func startApart(t testing.TB, backend wavelift.Backend) (r *rig, pid int) {
	r = &rig{TB: t, socket: filepath.Join(t.TempDir(), "s")}
	server := exec.Command(os.Args[0])
	server.Env, server.Stderr = append(os.Environ(), socketVariable+"="+r.socket, backendVariable+"="+string(backend)), os.Stderr
	stdin, _ := server.StdinPipe()
	stdout, _ := server.StdoutPipe()
	r.must(server.Start())
	r.stop = sync.OnceFunc(func() { stdin.Close(); server.Wait() })
	t.Cleanup(r.stop)
	if line, _ := bufio.NewReader(stdout).ReadString('\n'); line != "<nil>\n" {
		testenv.Missing(t, line)
	}
	return r, server.Process.Pid
}

func (r *rig) connectTracking() *client {
	const userModeOnly = 1
	c := r.connect()
	fd, _, errno := unix.Syscall(unix.SYS_USERFAULTFD, unix.O_CLOEXEC|userModeOnly, 0, 0)
	if errno != 0 {
		r.Skip("userfaultfd:", errno)
	}
	defer unix.Close(int(fd))
	if got := c.ask(message(8, 0, 0), int(fd)); got.status != 0 {
		r.Skip(got.text)
	}
	c.tracks = true
	return c
}

func (c *client) mapTracked(at, size uint64, fd int, offset uint64, view []uint32) {
	c.ok(message(2, mapTracked, offset, at, size, uint64(uintptr(unsafe.Pointer(&view[offset/4]))), size), fd)
}

func (c *client) track(at, size uint64) (fd int, words []uint32) {
	fd, words = c.file(size, true)
	c.mapTracked(at, size, fd, 0, words)
	return fd, words
}

func TestTracking(t *testing.T) {
	testenv.OnEachDriver(t, func(t *testing.T) {
		r, _ := startApart(t, wavelift.Vulkan)
		for name, test := range map[string]func(*testing.T, *client){
			"model": testAgainstModel, "waits": testTrackedWaits, "neighbours": testTrackedNeighbours, "a new view": testReplacedView,
		} {
			t.Run(name, func(t *testing.T) { test(t, (&rig{TB: t, socket: r.socket}).connectTracking()) })
		}
	})
}

// Only what is tracked or announced crosses, also at a wait: nothing is compared.
func testTrackedWaits(t *testing.T, c *client) {
	const far, hidden = 1 << 20, 2 << 20
	fd, words := c.track(heapAt, 3<<20)
	announced := c.share(b, 4096, mapAlwaysAnnounced)
	words[far/4], words[hidden/4] = 1, 1
	c.run(c.increment(heapAt+hidden, heapAt+hidden))
	for round := uint32(1); round < 4; round++ {
		fence := c.submit(0, 0, store(heapAt+4, round), waitFor(heapAt, round),
			c.increment(heapAt+8, heapAt+far), c.increment(heapAt+12, b), c.increment(heapAt+16, heapAt+hidden))
		for atomic.LoadUint32(&words[1]) != round {
			time.Sleep(time.Millisecond)
		}
		words[far/4], announced[0] = 10*round, 20*round
		c.ok(message(4, 0, 0, b, 4))
		unix.Pwrite(fd, []byte{99}, hidden)
		atomic.StoreUint32(&words[0], round)
		c.wait(fence)
		c.expect(words[2:], 10*round+1, 20*round+1, 3)
	}
}

// The guest never stops writing beside the GPU's results, in pages that are borrowed at first.
func testTrackedNeighbours(t *testing.T, c *client) {
	const pages = 64
	_, words := c.track(heapAt, pages*4096)
	var ended atomic.Bool
	var guest sync.WaitGroup
	guest.Go(func() {
		for count := uint32(0); !ended.Load(); count++ {
			for page := range pages {
				if got := atomic.SwapUint32(&words[page*1024+1], count+1); got != count {
					t.Errorf("the guest finds %d in page %d, where it stored %d", got, page, count)
					return
				}
			}
		}
	})
	for i := range 2 * pages {
		at := memory.Address(heapAt + i%pages*4096)
		c.run(c.increment(at, at))
	}
	ended.Store(true)
	guest.Wait()
	for page := range pages {
		c.expect(words[page*1024:], 2)
	}
}

// Stores still count after the guest has mapped its view anew, or has discarded a page.
func testReplacedView(t *testing.T, c *client) {
	fd, words := c.track(heapAt, 8192)
	results, view := c.share(a, 4096, 0), unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), 8192)
	words[0] = 5
	c.run(c.increment(a, heapAt))
	c.must(unix.Madvise(view, unix.MADV_REMOVE))
	c.run(c.increment(a+4, heapAt))
	_, err := unix.MmapPtr(fd, 0, unsafe.Pointer(&view[0]), 8192, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_FIXED)
	c.must(err)
	for i := range uint32(2) {
		words[0] = 10 + i
		c.run(c.increment(memory.Address(a+8+4*i), heapAt))
	}
	c.expect(results, 6, 1, 11, 12)
}

func TestTrackedMemoryThatIsOnlyReadHasNoCopy(t *testing.T) {
	const size = 256 << 20
	r, pid := startApart(t, wavelift.Vulkan)
	c := r.connectTracking()
	results := c.share(a, 4096, 0)
	private := func() int {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		kib, _ := strconv.Atoi(string(regexp.MustCompile(`RssAnon:\s*(\d+)`).FindSubmatch(status)[1]))
		return kib << 10
	}
	c.run(c.increment(a, a))
	before := private()
	_, words := c.track(heapAt, size)
	for i := 0; i < len(words); i += 1024 {
		words[i] = 7
	}
	c.run(c.increment(a, heapAt+size/2))
	if c.expect(results, 8); private()-before > size/4 {
		t.Errorf("the server has grown by %d MiB for %d", (private()-before)>>20, size>>20)
	}
}

func TestAGuestOutlivesTheServerThatTracksIt(t *testing.T) {
	r, _ := startApart(t, wavelift.CPU)
	_, words := r.connectTracking().track(heapAt, 4096)
	r.stop()
	if atomic.AddUint32(&words[0], 1) != 1 {
		t.Error("the store was lost")
	}
}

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
			var took [2]time.Duration
			for n := uint32(2); bench.Loop(); n++ {
				for i, round := range rounds {
					began := time.Now()
					round(n)
					took[i] += time.Since(began)
				}
			}
			bench.ReportMetric(float64(took[0].Microseconds())/float64(bench.N), "µs/4MiB")
			bench.ReportMetric(float64(took[1].Microseconds())/float64(bench.N), "µs/4GiB")
			bench.ReportMetric(float64(took[1])/float64(took[0]), "ratio")
		})
	}
}

func onePageRound(c *client, size uint64, released bool) func(n uint32) {
	c.must(c.conn.SetDeadline(time.Time{}))
	results := c.share(a, 4096, 0)
	_, words := c.track(heapAt, size)
	for i := 0; i < len(words); i += 1024 {
		words[i] = 1
	}
	program := c.prepareIncrement(a, 0)
	return func(n uint32) {
		offset := uint64(n) * 7919 * 4096 % size
		from := packet(pm4.Set("COMPUTE_USER_DATA_2", uint32(heapAt+offset), uint32((heapAt+offset)>>32)))
		if c.used = len(c.commands) / 2; released {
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
