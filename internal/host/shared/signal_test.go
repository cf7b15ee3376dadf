//go:build linux

package shared

import (
	"bytes"
	"context"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

const base, size = 1 << 20, 3 * PageSize

// lagging is a device that delivers a signal only when it must, and shows all
// that the contract allows: the whole of each page that work has written.
type lagging struct {
	backend.Backend
	space            *memory.Space
	bytes            [size]byte
	onDevice, unseen memory.Set
	signals          []func()
	made             int
	afterData        func()
}

// Record takes a dispatch's user data as an offset and a byte to store there.
func (d *lagging) Record(_ context.Context, c work.Command) error {
	store := c.(*work.Dispatch).UserData
	d.bytes[store[0]] = byte(store[1])
	page := memory.Range{Start: base + memory.Address(store[0]), Size: 1}.Rounded(PageSize)
	d.onDevice.Add(page)
	d.unseen.Add(page)
	return nil
}

func (d *lagging) Signal(_ context.Context, s backend.Signal) error {
	shown, bytes := d.unseen, d.bytes
	d.unseen, d.made = nil, d.made+1
	d.signals = append(d.signals, func() {
		for _, r := range shown {
			s.Data(r.Start, bytes[r.Start-base:][:r.Size])
			if d.afterData != nil {
				d.afterData()
			}
		}
		s.Done()
	})
	return nil
}

func (d *lagging) Retire(time.Duration) (bool, error) {
	if len(d.signals) > 0 {
		d.signals[0]()
		d.signals = d.signals[1:]
	}
	return len(d.signals) > 0, nil
}

func (d *lagging) Read(_ context.Context, r memory.Range, _ backend.Cause) error {
	for _, part := range d.onDevice.Overlapping(r) {
		part = part.Common(r)
		_ = d.space.Write(part.Start, d.bytes[part.Start-base:][:part.Size])
	}
	d.onDevice.Remove(r)
	return nil
}

func (d *lagging) Invalidate(r memory.Range) {
	_ = d.space.Read(r.Start, d.bytes[r.Start-base:][:r.Size])
	d.onDevice.Remove(r)
	d.unseen.Remove(r)
}

// rig is a client with one mapping, and the GPU's side as packets use it.
type rig struct {
	*Memory
	t      rapid.TB
	device *lagging
	gpu    backend.Backend
	client []byte
}

func newRig(t rapid.TB, cleanup func(func())) *rig {
	r := &rig{Memory: &Memory{alwaysCopy: true}, t: t, device: &lagging{space: new(memory.Space)}}
	r.gpu = r.attach(r.device, r.device.space)
	fd, err := unix.MemfdCreate("test", unix.MFD_CLOEXEC)
	r.must(err)
	defer unix.Close(fd)
	r.must(unix.Ftruncate(fd, size))
	r.client, err = unix.Mmap(fd, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	r.must(err)
	cleanup(func() { r.Close(); view(r.client).release() })
	file, err := Open(uintptr(fd), 0, size)
	r.must(err)
	r.must(r.Map(context.Background(), memory.Range{Start: base, Size: size}, file, 0, Promise{}, nil))
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) shaderStores(at int, value byte) {
	r.must(r.gpu.Record(context.Background(), &work.Dispatch{UserData: [work.MaxUserData]uint32{uint32(at), uint32(value)}}))
}

func (r *rig) packetStores(at int, data ...byte) {
	written := memory.Range{Start: base + memory.Address(at), Size: uint64(len(data))}
	r.must(r.gpu.Preserve(context.Background(), written))
	r.must(r.space.Write(written.Start, data))
	r.gpu.Invalidate(written)
}

func (r *rig) packetLoads(at, n int) []byte {
	data := make([]byte, n)
	r.must(r.gpu.Read(context.Background(), memory.Range{Start: base + memory.Address(at), Size: uint64(n)}, backend.ForPacket))
	r.must(r.space.Read(base+memory.Address(at), data))
	return data
}

// The client and the GPU write neighbouring bytes while several submissions are in
// flight. Neither writes a byte that the other has yet to hand over.
func TestResultsArriveInOrderAndUndoNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, ctx := newRig(t, t.Cleanup), context.Background()
		anyByte := rapid.Custom(func(t *rapid.T) int {
			return PageSize - 8 + rapid.IntRange(0, 1).Draw(t, "page")*PageSize + rapid.IntRange(0, 15).Draw(t, "byte")
		})
		value := rapid.ByteRange(0, 2)
		var newest, atFence [size]byte // what the GPU and the client must see
		inFlight := map[int]int{}      // by byte, how many unfinished stores it has
		t.Repeat(map[string]func(*rapid.T){
			"the client writes": func(t *rapid.T) {
				if at := anyByte.Draw(t, "at"); inFlight[at] == 0 {
					r.client[at] = value.Draw(t, "value")
					newest[at], atFence[at] = r.client[at], r.client[at]
				}
			},
			"a submission": func(t *rapid.T) {
				r.must(r.Refresh(ctx))
				stores := map[int]byte{}
				for range rapid.IntRange(0, 5).Draw(t, "packets") {
					at, data := anyByte.Draw(t, "at"), []byte{value.Draw(t, "value")}
					switch rapid.IntRange(0, 3).Draw(t, "kind") {
					case 0:
						r.shaderStores(at, data[0])
					case 1:
						data = slices.Repeat(data, labelBytes+1)
						fallthrough
					case 2:
						r.packetStores(at, data...)
					default:
						n := rapid.SampledFrom([]int{1, 4, 64}).Draw(t, "size")
						if got := r.packetLoads(at, n); !bytes.Equal(got, newest[at:][:n]) {
							t.Fatalf("a packet reads %v at %#x, want %v", got, at, newest[at:][:n])
						}
						continue
					}
					for i, b := range data {
						newest[at+i], stores[at+i] = b, b
					}
				}
				for at := range stores {
					inFlight[at]++
				}
				r.must(r.Signal(ctx, func() {
					for at, b := range stores {
						atFence[at] = b
						inFlight[at]--
					}
					if !bytes.Equal(r.client, atFence[:]) {
						t.Fatal("at a fence the client lacks a result or its own write, or has a later result")
					}
				}))
			},
			"the device goes on": func(*rapid.T) { r.must(r.Retire(0)) },
		})
		for r.InFlight() {
			r.must(r.Retire(0))
		}
		r.must(r.Refresh(ctx))
		if !bytes.Equal(r.client, newest[:]) || r.device.bytes != newest {
			t.Fatal("in the end the client or the device lacks a write")
		}
	})
}

func TestALabelFollowsItsWorkAndPrecedesTheNext(t *testing.T) {
	const label, result, next = 0, 2 * PageSize, 8
	r := newRig(t, t.Cleanup)
	r.shaderStores(result, 5)
	r.packetStores(label, 1)
	r.shaderStores(next, 6)
	if r.client[label] != 0 {
		t.Error("the label came before its work was done")
	}
	r.must(r.Retire(0))
	if got := []byte{r.client[result], r.client[label], r.client[next]}; !bytes.Equal(got, []byte{5, 1, 0}) {
		t.Errorf("the result, the label and the next result are %v", got)
	}
}

func TestABarriersLabelRidesWithTheNextSignalAndGoesLast(t *testing.T) {
	const label, result, beside = 0, 2 * PageSize, 8
	r := newRig(t, t.Cleanup)
	r.shaderStores(result, 5)
	r.packetStores(label, 1)
	r.packetLoads(label, 4)
	r.shaderStores(beside, 6) // The device then shows the label's page first.
	r.must(r.Signal(t.Context(), nil))
	r.device.afterData = func() {
		if r.client[label] != 0 {
			t.Error("the label came before the last result")
		}
	}
	r.must(r.Retire(0))
	if r.device.made != 1 || r.client[label] != 1 || r.client[result] != 5 {
		t.Errorf("after %d signals the label is %d and the result %d", r.device.made, r.client[label], r.client[result])
	}
}

func TestALabelForEachDrawDoesNotMakeABatchOfEach(t *testing.T) {
	r := newRig(t, t.Cleanup)
	for i := range 2000 {
		r.shaderStores(64, 1)
		r.packetStores(0, byte(i))
	}
	if made := r.device.made; made < 16 || made > 64 {
		t.Errorf("%d signals", made)
	}
}
