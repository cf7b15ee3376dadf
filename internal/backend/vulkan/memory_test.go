package vulkan

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/sched"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// Regions come and go beside one another while both sides write.
func TestMemoryAgainstAModel(t *testing.T) {
	const slots, words, base = 12, 3001, 0x7_0000_0104
	bothWays(t, func(r *rig) {
		random := rand.New(rand.NewPCG(5, 6))
		var model, host [slots][]uint32
		for range 1500 {
			slot, word := random.IntN(slots), random.IntN(words)
			start := memory.Address(base + 4*words*slot)
			at, value := start+memory.Address(4*word), random.Uint32()
			switch action := random.IntN(12); {
			case model[slot] == nil:
				host[slot] = r.mapWords(start, words)
				model[slot] = slices.Clone(host[slot])
			case action == 0:
				r.must(r.space.Unmap(start))
				gone, before := host[slot], slices.Clone(host[slot])
				model[slot] = nil
				r.Cleanup(func() {
					if !slices.Equal(gone, before) {
						r.Error("a region was written after it was unmapped")
					}
				})
			case action < 4:
				r.write(at, value)
				model[slot][word] = value
			case action < 6:
				r.expect(at, model[slot][word])
			default:
				n := 1 + random.IntN(min(words-word, 200))
				r.stamp(stamp{at: at, groups: [3]uint32{uint32(n)}, addend: value, anywhere: action == 6})
				for i := word; i < word+n; i++ {
					model[slot][i] = 3*model[slot][i] + value
				}
			}
		}
		r.must(r.Read(r.Context(), memory.Range{Size: 1<<64 - 1}, backend.ForCaller))
		for slot, want := range model {
			if want != nil && !slices.Equal(host[slot], want) {
				r.Errorf("region %d differs from the model", slot)
			}
		}
	})
}

func TestOnlyAReadOfWrittenBytesWaits(t *testing.T) {
	bothWays(t, func(r *rig) {
		r.mapWords(0x1000, 64)
		r.stamp(stamp{at: 0x1008, addend: 1}) // a fast path may count all from its pointer on as written
		r.expect(0x1004, 1)
		r.write(0x1004, 10)
		r.mapWords(0x9000, 1)
		r.stamp(stamp{at: 0x1004, addend: 1})
		if n := waits(r.Backend); n != 0 {
			r.Errorf("the host waited %d times", n)
		}
		r.expect(0x1008, 7)
		r.expect(0x1004, 31)
	})
}

func TestUnchangedBytesStay(t *testing.T) {
	bothWays(t, func(r *rig) {
		words := r.mapWords(0x1000, 64)
		r.stamp(stamp{at: 0x1000})
		r.must(r.Finish())
		words[5] = 1000 // with no Invalidate, this shows if it is sent
		r.write(0x1010, 7)
		r.mapWords(0x9000, 1)
		r.stamp(stamp{at: 0x1010, groups: [3]uint32{2}})
		r.expect(0x1010, 21)
		r.expect(0x1014, 15)
	})
}

func TestMoreThanTheStagingBuffer(t *testing.T) {
	const n = (2*sched.StagingBytes + 4000) / 4
	bothWays(t, func(r *rig) {
		r.mapWords(0, 1)
		r.stamp(stamp{addend: 9}) // so that the device is not idle
		r.mapWords(1<<32, n)
		words := r.mapWords(1<<33, n)
		clear(words)
		r.stamp(stamp{at: 1<<32 + 4*(n-1), anywhere: true})
		r.must(r.Record(r.Context(), &work.Copy{To: 1 << 33, From: 1 << 32, Size: 4 * n}))
		r.must(r.readAll())
		for i, word := range words[:n-1] {
			if word != uint32(i) {
				r.Fatalf("word %d is %d", i, word)
			}
		}
		r.expect(1<<32+4*(n-1), 3*(n-1))
		r.expect(0, 9)

		r.must(errors.Join(r.space.Unmap(1<<32), r.space.Unmap(1<<33)))
		r.stamp(stamp{})
		r.must(r.Finish())
		if r.buffers.Blocks() != 1 {
			r.Errorf("%d blocks are left, want 1", r.buffers.Blocks())
		}
	})
}

func TestMappingTable(t *testing.T) {
	r := validatedRig(t)
	mapped := 0
	for _, step := range []struct{ mappings, bits int }{{2, 3}, {8, 3}, {9, 5}, {33, 8}, {257, 12}, {4097, 16}} {
		for ; mapped < step.mappings-1; mapped++ { // the programs have the last
			at := memory.Address(mapped * 0x104)
			r.mapWords(at, 2)
			r.mapWords(at+8, 1)
		}
		r.stamp(stamp{at: memory.Address(mapped-1) * 0x104, anywhere: true})
		if made := r.Stats().Translations; made != 1 && !r.device.Host.CutsLoops {
			t.Errorf("%d mappings have caused %d translations", step.mappings, made)
		}
		if r.buffers.MappingBits != uint32(step.bits) {
			t.Fatalf("%d mappings take %d bits, want %d", step.mappings, r.buffers.MappingBits, step.bits)
		}
		table := make([][4]uint64, 1<<step.bits)
		raw, err := r.sched.Download(r.sched.MappingTables()[step.bits%2], uint64(len(bytesOf(table))), backend.ForCaller)
		r.must(err)
		copy(bytesOf(table), raw)
		for i, entry := range table {
			start := uint64(i * 0x104)
			mapping, _ := r.buffers.Mapping(memory.Address(start + 11))
			if i < mapped && (entry != [4]uint64{start, start + 12, mapping.Device} || (mapping.Device-start)%256 != 0) ||
				i > mapped && entry[0] != 1<<64-1 {
				t.Fatalf("of %d mappings, entry %d is %#x", mapped, i, entry)
			}
		}
	}
	if _, ok := r.buffers.Mapping(12); ok {
		t.Error("a mapping holds an unmapped address")
	}
}

func TestMemoryThatDoesNotFitIsRefused(t *testing.T) {
	r := validatedRig(t)
	refused := func(text string) {
		t.Helper()
		err := r.try(context.Background(), stamp{at: 4})
		if _, ok := errors.AsType[*stop.Refusal](err); !ok || !strings.Contains(err.Error(), text) || !strings.Contains(err.Error(), "program stamp") {
			t.Fatalf("got %v, want a refusal that says %q", err, text)
		}
	}
	r.mapWords(0, 2)
	r.stamp(stamp{at: 4})

	const most = 4 << 20
	r.device.MaxAllocation, r.device.Caps = most, device.Capabilities{} // so that it cannot join allocations
	r.mapWords(1<<40, most/4+1)
	refused("4194308 bytes of guest memory at 0x10000000000")
	r.must(r.space.Unmap(1 << 40))
	r.stamp(stamp{at: 4})

	for i := range 1 << 16 {
		r.mapWords(memory.Address(16+8*i), 1)
	}
	refused("65538 separate")
	r.expect(4, 9)
}

func TestUnboundSparseMemoryDropsAFill(t *testing.T) {
	r := validatedRig(t)
	all := memory.Range{Start: 0x1_0000, Size: 0x2_0000}
	r.space.MapSparse(all)
	r.mapWords(all.Start, 0x4000)
	r.must(r.Record(t.Context(), &work.Fill{Range: all, Word: 7}))
	if word, ok := r.Constant(all); ok {
		t.Errorf("all is said to hold %d", word)
	}
	r.expect(0x1_fffc, 7)
	r.expect(0x2_0000, 0)
}

// BenchmarkPointerStore reports how many times as long it takes, with ten times the bytes
// mapped, to map a page beside a heap, store through a pointer, and signal the result.
func BenchmarkPointerStore(b *testing.B) {
	const heapAt, heapBytes = 1 << 32, 32 << 20
	round := func(size uint64) func() time.Duration {
		r := newRig(b, backend.Options{Shared: true})
		_, err := r.space.MapZeros(heapAt, make([]byte, size))
		r.must(err)
		beside := heapAt + memory.Address(size)
		return func() time.Duration {
			start := time.Now()
			r.mapWords(beside, 1024)
			r.stamp(stamp{at: heapAt + 64, addend: 1, anywhere: true})
			r.must(r.Signal(b.Context(), backend.Signal{Ranges: memory.Set{memory.All}}))
			r.must(errors.Join(r.Finish(), r.space.Unmap(beside)))
			return time.Since(start)
		}
	}
	once, tenfold := round(heapBytes), round(10*heapBytes)
	once()
	tenfold()
	var times [2]time.Duration
	for b.Loop() {
		times[0] += once()
		times[1] += tenfold()
	}
	b.ReportMetric(float64(times[0])/float64(b.N), "ns/round")
	b.ReportMetric(float64(times[1])/float64(times[0]), "10x/1x")
}
