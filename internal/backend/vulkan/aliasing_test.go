package vulkan

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/cpu"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/internal/work"
)

var (
	aliasingFirst = flag.Uint64("aliasing-first", 0, "the first seed of TestAliasedMemory")
	aliasingSeeds = flag.Uint64("aliasing-seeds", 2, "how many seeds it runs with each set of options")
	aliasingEager = flag.Bool("aliasing-eager", false, "compare all memory after each step, to find the first that goes wrong")
)

// TestAliasedMemory gives the device and the CPU back end the same random work on
// images and buffers that share their bytes. All of it is exact on any device.
func TestAliasedMemory(t *testing.T) {
	const steps = 120
	testenv.OnEachDriver(t, func(t *testing.T) {
		for _, c := range []struct {
			name string
			backend.Options
		}{
			{"host", backend.Options{HostFilter: true}}, {"host shared", backend.Options{HostFilter: true, Shared: true}},
			{"exact", backend.Options{}}, {"exact shared", backend.Options{Shared: true}},
		} {
			t.Run(c.name, func(t *testing.T) {
				w := newWorkload(t, c.Options)
				for i := range *aliasingSeeds {
					t.Run(fmt.Sprint("seed ", *aliasingFirst+i), func(t *testing.T) {
						w.start(t, *aliasingFirst+i)
						for range steps {
							w.step(allSteps)
							if *aliasingEager {
								w.read(memory.All)
							}
						}
						w.signalOver(memory.Set{arena})
						w.finish()
						w.read(memory.All)
					})
				}
				t.Logf("%+v", w.device.Stats().Counters)
			})
		}
	})
}

// A workload's memory. The arena is regions that come and go, and holds every image
// and buffer. The ballast makes its mapping so large that stores have to set dirty bits.
const (
	workloadCodeAt = 0x10_0000
	blocksAt       = 0x20_0000
	metadataAt     = 0x30_0000
	fixedBytes     = 0x8_0000 // of each of those

	arenaAt, regionBytes, arenaRegions = 0x1_0000_0000, 64 << 10, 16
	secondArena                        = 0x10_0000_0000 // from the first
	ballastBytes                       = cheapBytes + regionBytes
)

var arena = memory.Range{Start: arenaAt, Size: regionBytes * arenaRegions}

type workload struct {
	testing.TB
	device   *Backend
	sides    [2]side // the device's, then the CPU's
	budget   uint64  // of the texture cache
	unified  bool
	programs map[string]memory.Address
	serial   uint64
	// A program that picks from a table has every built-in, and takes seconds to compile.
	// So it runs with one set of options, and draws to one kind of target.
	tables bool

	random  *rand.Rand
	noise   *rand.ChaCha8
	history []string
	images  []guestImage
	blocks  uint32 // how many have been written
	hazards hazards

	client  []byte // the arena as a client has it once all signals so far are delivered
	signals int    // that have not been

	twice   bool      // the arena is at secondArena too
	stops   bool      // some work is to stop
	stopped *stopping // the work that the device has yet to report, and the CPU does not go beyond
}

func newWorkload(t testing.TB, o backend.Options) *workload {
	w := &workload{TB: t, programs: map[string]memory.Address{}, client: make([]byte, arena.Size)}
	w.device = open(t, &w.sides[0].space, o)
	w.tables = w.device.options.HostFilter && !o.Shared
	w.budget, w.unified = w.device.textures.Budget, w.device.device.Unified
	w.sides[0].Backend, w.sides[1].Backend = w.device, cpu.New(&w.sides[1].space, backend.Options{Budget: backend.DefaultBudget})
	for _, at := range []memory.Address{workloadCodeAt, blocksAt, metadataAt} {
		w.mapBytes(at, make([]byte, fixedBytes), true)
	}
	return w
}

// start leaves nothing of the last seed but its pipelines, so that a seed can be run alone.
func (w *workload) start(t testing.TB, seed uint64) {
	w.TB, w.random, w.noise = t, rand.New(rand.NewPCG(seed, 1)), rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)})
	_ = w.device.Finish() // the last seed has reported its own errors
	for _, region := range slices.Clone(w.sides[1].space.Regions()) {
		if region.Start >= arenaAt && region.Start < secondArena {
			w.unmap(region.Start)
		}
	}
	w.write(blocksAt, make([]byte, fixedBytes))
	w.write(metadataAt, bytes.Repeat([]byte{0xff}, fixedBytes))
	w.device.textures.Budget = 0
	w.must(errors.Join(w.device.buffers.Remap(), w.device.textures.Tick(), w.device.textures.Tick(), w.device.Finish()))

	w.history, w.blocks, w.hazards, w.signals, w.twice = nil, 0, hazards{}, 0, seed%5%2 == 1
	w.device.textures.Budget = w.budget
	if seed%3 == 1 {
		w.device.textures.Budget = 16 << 10
	}
	w.device.device.Unified = w.unified && w.oneIn(2)
	if seed%2 == 1 {
		w.mapBytes(arena.End(), make([]byte, ballastBytes), true)
	}
	w.chooseImages()
	w.need(arena)
}

func (w *workload) note(format string, args ...any) {
	w.history = append(w.history, fmt.Sprintf("%3d: ", len(w.history))+fmt.Sprintf(format, args...))
}

func (w *workload) fail(format string, args ...any) {
	w.Helper()
	w.Fatalf("%s\nafter:\n%s", fmt.Sprintf(format, args...), strings.Join(w.history, "\n"))
}

func (w *workload) must(err error) {
	if err != nil {
		w.Helper()
		w.unwind(err)
		w.fail("%v", err)
	}
}

func (w *workload) oneIn(n int) bool { return w.random.IntN(n) == 0 }

func pick[T any](w *workload, from ...T) T { return from[w.random.IntN(len(from))] }

func (w *workload) randomBytes(n uint64) []byte {
	data := make([]byte, n)
	_, _ = w.noise.Read(data) // it cannot fail
	return data
}

func (w *workload) mapBytes(at memory.Address, data []byte, zeros bool) {
	for i := range w.sides {
		region, err := w.sides[i].space.Map(at, slices.Clone(data))
		w.must(err)
		region.Zeros = zeros
		if w.twice && arena.Holds(region.Range) {
			_, err = w.sides[i].space.Map(at+secondArena, region.Bytes)
			w.must(err)
		}
	}
	w.tellClient(at, data)
}

func (w *workload) unmap(at memory.Address) {
	for i := range w.sides {
		w.must(w.sides[i].space.Unmap(at))
		_ = w.sides[i].space.Unmap(at + secondArena) // if it is there
	}
}

// either returns any address of the byte at one.
func (w *workload) either(at memory.Address) memory.Address {
	if w.twice && arena.Holds(memory.Range{Start: at}) && w.oneIn(2) {
		w.note("%v is used at its alias", at)
		return at + secondArena
	}
	return at
}

func (w *workload) eitherImage(d *[8]uint32) { d[0] = uint32(w.either(memory.Address(d[0])<<8) >> 8) }

// need maps the regions of r that are missing.
func (w *workload) need(r memory.Range) {
	r = r.Rounded(regionBytes)
	for at := r.Start; at < r.End(); at += regionBytes {
		if w.sides[1].space.Find(at) != nil {
			continue
		}
		data, zeros := w.randomBytes(regionBytes), w.oneIn(4)
		if zeros {
			clear(data)
		}
		w.note("map %v, of zeros: %v", at, zeros)
		w.mapBytes(at, data, zeros)
	}
}

func (w *workload) tellClient(at memory.Address, data []byte) {
	if w.client != nil && arena.Holds(memory.Range{Start: at, Size: uint64(len(data))}) {
		copy(w.client[at-arenaAt:], data)
	}
}

// store is a packet's, and write the caller's.
func (w *workload) store(at memory.Address, data []byte) {
	r := memory.Range{Start: at, Size: uint64(len(data))}
	w.must(w.device.Preserve(w.Context(), r))
	if w.stopped == nil {
		w.write(at, data)
		return
	}
	w.must(w.sides[0].space.Write(at, data))
	w.device.Invalidate(r)
}

func (w *workload) write(at memory.Address, data []byte) {
	w.tellClient(at%secondArena, data)
	for i := range w.sides {
		w.must(w.sides[i].space.Write(at, data))
		w.sides[i].Invalidate(memory.Range{Start: at, Size: uint64(len(data))})
	}
}

// record does on the CPU's side what that back end leaves to its caller.
func (w *workload) record(c work.Command) {
	w.Helper()
	w.must(w.device.Record(w.Context(), c))
	if w.stopped != nil {
		return
	}
	switch reference := &w.sides[1]; c := c.(type) {
	case *work.Fill:
		w.must(reference.space.Write(c.Start, bytesOf(slices.Repeat([]uint32{c.Word}, int(c.Size/4)))))
	case *work.Copy:
		w.must(reference.space.Write(c.To, w.expected(memory.Range{Start: c.From, Size: c.Size})))
	default:
		w.must(reference.Record(w.Context(), c))
	}
}

// expected returns the CPU's bytes, with zeros for those that are not mapped.
func (w *workload) expected(r memory.Range) []byte {
	data := make([]byte, r.Size)
	for at, piece := range w.sides[1].space.Pieces(r) {
		copy(data[at-r.Start:], piece)
	}
	return data
}

// difference describes the bytes that differ, or is empty.
func difference(at memory.Address, got, want []byte) string {
	if bytes.Equal(got, want) {
		return ""
	}
	var wrong []int
	for i := range got {
		if got[i] != want[i] {
			wrong = append(wrong, i)
		}
	}
	first, last := wrong[0], wrong[len(wrong)-1]
	return fmt.Sprintf("%d bytes from %v to %v differ: %.16x, want %.16x", len(wrong), at+memory.Address(first), at+memory.Address(last), got[first:], want[first:])
}

// read compares r, and checks what the back end claims to know of it without reading.
func (w *workload) read(r memory.Range) {
	w.Helper()
	if word, ok := w.device.Constant(r); ok && w.stopped == nil {
		for dword := range slices.Chunk(w.expected(r)[:r.Size&^3], 4) {
			if want := binary.LittleEndian.Uint32(dword); want != word {
				w.fail("%v is said to hold %#x throughout, and has %#x", r, word, want)
			}
		}
	}
	onDevice, speculating, waited := w.device.OnDevice(r), w.device.sched.Speculating(), waits(w.device)
	w.must(w.device.Read(w.Context(), r, backend.ForCaller))
	if !onDevice && !speculating && waits(w.device) != waited {
		w.fail("%v was not on the device, and its read waited", r)
	}
	for at, got := range w.sides[0].space.Pieces(r) {
		if wrong := difference(at, got, w.expected(memory.Range{Start: at, Size: uint64(len(got))})); wrong != "" {
			w.fail("%s", wrong)
		}
	}
}

// signalOver checks that a signal shows only right bytes, and all that the client lacks.
func (w *workload) signalOver(ranges memory.Set) {
	if w.client == nil {
		return
	}
	w.note("signal %v", ranges)
	want, client, made := w.expected(arena), slices.Clone(w.client), len(w.history)-1
	var mapped memory.Set
	for _, r := range ranges {
		for at, piece := range w.sides[1].space.Pieces(r) {
			mapped.Add(memory.Range{Start: at, Size: uint64(len(piece))})
			w.tellClient(at, piece)
		}
	}
	w.signals++
	w.must(w.device.Signal(w.Context(), backend.Signal{
		Ranges: ranges,
		Data: func(at memory.Address, data []byte) {
			r := memory.Range{Start: at, Size: uint64(len(data))}
			if mapped.Within(r).Size() != r.Size {
				w.Errorf("the signal of step %d showed %v", made, r)
				return
			}
			copy(client[at-arenaAt:], data)
		},
		Done: func() {
			w.signals--
			for _, r := range mapped {
				if wrong := difference(r.Start, client[r.Start-arenaAt:][:r.Size], want[r.Start-arenaAt:][:r.Size]); wrong != "" {
					w.Errorf("after the signal of step %d, the client's %s", made, wrong)
				}
			}
		},
	}))
}

func (w *workload) finish() {
	w.note("finish")
	w.must(w.device.Finish())
	if w.signals != 0 || w.Failed() {
		w.fail("%d signals are left", w.signals)
	}
}
