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
	"runtime"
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
)

// A process cannot answer its own write faults, so these tests start themselves again as the server.
const socketVariable, backendVariable = "WAVELIFT_TEST_SERVE", "WAVELIFT_TEST_BACKEND"

func TestMain(m *testing.M) {
	socket := os.Getenv(socketVariable)
	if socket == "" {
		os.Exit(m.Run())
	}
	s, err := Listen(socket, Options{GPU: wavelift.Options{Backend: wavelift.Backend(os.Getenv(backendVariable))}, Patience: time.Minute, Say: func(line string) { fmt.Fprintln(os.Stderr, line) }})
	fmt.Println(err)
	if err == nil {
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

func (c *client) mapTracked(at, size uint64, fd int, offset uint64, view []uint32, flags uint32) {
	c.ok(message(2, mapTracked|flags, offset, at, size, uint64(uintptr(unsafe.Pointer(&view[offset/4]))), size), fd)
}

func (c *client) track(at, size uint64) (fd int, words []uint32) {
	fd, words = c.file(size, true)
	c.mapTracked(at, size, fd, 0, words, 0)
	return fd, words
}

func TestTracking(t *testing.T) {
	testenv.OnEachDriver(t, func(t *testing.T) {
		r, _ := startApart(t, wavelift.Vulkan)
		for name, test := range map[string]func(*testing.T, *client){
			"model": testAgainstModel, "waits": testTrackedWaits, "neighbours": testTrackedNeighbours, "a new view": testReplacedView,
			"zeros": testZeros, "unused pages": testUnusedPages, "holes": testClaimedHoles,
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

// Memory that is promised to be zeros is not read, until the guest or the GPU writes it.
func testZeros(t *testing.T, c *client) {
	const page = 1 << 20
	fd, words := c.file(4*page, true)
	results := c.share(a, 4096, 0)
	words[0] = 50 // against the promise, to show that
	c.mapTracked(heapAt, 4*page, fd, 0, words, mapZeros)
	words[page/4] = 5
	c.run(c.increment(a, heapAt), c.increment(heapAt+2*page, heapAt+page))
	c.ok(message(3, 0, 0, heapAt+3*page, page)) // The rest starts again from the file.
	c.run(c.increment(a+4, heapAt+page), c.increment(a+8, heapAt+2*page))
	c.expect(results, 1, 6, 7)
}

// A store at an offset from memory claims all of a heap that is mostly holes. The guest has a
// word set beside its result as that arrives, and sets it back before the GPU reads it.
func testClaimedHoles(t *testing.T, c *client) {
	_, words := c.track(heapAt, 16<<20)
	table := c.share(a, 4096, 0)
	scatter := c.prepare(heapAt, a, `
		v_mov_b32 v0, 0
		global_load_dword v0, v0, s[2:3]
		s_waitcnt vmcnt(0)
		global_store_dword v0, v0, s[0:1]
		s_endpgm`)
	for round := uint32(1); round < 8; round++ {
		at := round << 21
		table[0] = at
		first := c.submit(0, 0, scatter, dispatch, store(a+4, round), waitFor(a+8, round), c.increment(a+12, memory.Address(heapAt+uint64(at)+4)))
		time.Sleep(time.Duration(round*round) * 20 * time.Microsecond)
		words[at/4+1] = 9
		for atomic.LoadUint32(&table[1]) != round {
			time.Sleep(time.Millisecond)
		}
		words[at/4+1] = 0
		atomic.StoreUint32(&table[2], round)
		c.wait(first)
		c.expect(words[at/4:], at, 0)
		c.expect(table[3:], 1)
	}
}

// Pages that the GPU does not use stay writable, until it does.
func testUnusedPages(t *testing.T, c *client) {
	const pages, apart = 64, 128 << 10
	_, words := c.track(heapAt, pages*apart)
	results := c.share(a, 4096, 0)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	faultsOfWriting := func(value uint32) int64 {
		var before, after unix.Rusage
		unix.Getrusage(unix.RUSAGE_THREAD, &before)
		for i := range pages {
			words[i*apart/4] = value
		}
		unix.Getrusage(unix.RUSAGE_THREAD, &after)
		return after.Minflt + after.Majflt - before.Minflt - before.Majflt
	}
	c.run(c.increment(a, a))
	for round := uint32(1); round < 5; round++ {
		if faults := faultsOfWriting(10 * round); round == 1 && faults < pages || round > 1 && faults > pages/4 {
			t.Errorf("round %d has %d faults", round, faults)
		}
		c.run(c.increment(a, heapAt+apart), c.increment(a+4, heapAt+memory.Address(round*apart)))
		c.expect(results, 10*round+1, 10*round+1)
	}
}

func TestTrackedMemoryThatIsOnlyReadHasNoCopy(t *testing.T) {
	const size = 256 << 20
	r, pid := startApart(t, wavelift.Vulkan)
	c := r.connectTracking()
	results := c.share(a, 4096, 0)
	c.run(c.increment(a, a))
	before := privateBytes(pid)
	_, words := c.track(heapAt, size)
	touch(words, 7)
	c.run(c.increment(a, heapAt+size/2))
	c.expect(results, 8)
	if privateBytes(pid)-before > size/4 {
		t.Errorf("the server has grown by %d MiB for %d", (privateBytes(pid)-before)>>20, size>>20)
	}
}

// touch writes the first word of each page.
func touch(words []uint32, value uint32) {
	for i := 0; i < len(words); i += 1024 {
		words[i] = value
	}
}

// privateBytes is how much memory a process has that is not a file's.
func privateBytes(pid int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	kib, _ := strconv.Atoi(string(regexp.MustCompile(`RssAnon:\s*(\d+)`).FindSubmatch(status)[1]))
	return kib << 10
}

func TestASecondConnectionLeavesTheFirstItsTracking(t *testing.T) {
	testenv.OnEachDriver(t, func(t *testing.T) {
		r, _ := startApart(t, wavelift.Vulkan)
		first, second := r.connectTracking(), r.connectTracking()
		fd, words := first.track(heapAt, 8192)
		for round := range uint32(4) {
			if round == 2 {
				second.mapTracked(heapAt, 8192, fd, 0, words, 0)
			}
			words[1024] = 10 * round
			first.run(first.increment(heapAt, heapAt+4096))
			first.expect(words, 10*round+1)
		}
	})
}

func TestAGuestOutlivesTheServerThatTracksIt(t *testing.T) {
	r, _ := startApart(t, wavelift.CPU)
	_, words := r.connectTracking().track(heapAt, 4096)
	r.stop()
	if atomic.AddUint32(&words[0], 1) != 1 {
		t.Error("the store was lost")
	}
}
