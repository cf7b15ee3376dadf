//go:build linux

package shared

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
)

const large = (maxShares + 1) * minShare

// largeRig maps a file that takes every share, and returns its descriptor too.
func largeRig(t *testing.T) (*rig, int) {
	before := runtime.GOMAXPROCS(2 * maxShares)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
	r := newRig(t, t.Cleanup)
	fd, err := unix.MemfdCreate("test", unix.MFD_CLOEXEC)
	r.must(err)
	t.Cleanup(func() { unix.Close(fd) })
	r.must(unix.Ftruncate(fd, large))
	file, err := Open(uintptr(fd), 0, large)
	r.must(err)
	r.must(r.Map(t.Context(), memory.Range{Start: base, Size: large}, file, 0, Promise{}, nil))
	return r, fd
}

func TestALargeDelivery(t *testing.T) {
	r, fd := largeRig(t)

	random := rand.NewChaCha8([32]byte{})
	got, want := make([]byte, large), make([]byte, large)
	for _, span := range [][2]int{{0, large}, {5, 2*minShare + 5}, {PageSize - 1, 3*minShare + PageSize}, {77, large - 3}} {
		results := want[span[0]:span[1]]
		random.Read(results)
		r.deliverData(new(delivery), base+memory.Address(span[0]), results)
		_, err := unix.Pread(fd, got, 0)
		r.must(errors.Join(err, r.failure))
		if !bytes.Equal(got, want) {
			t.Errorf("the file is wrong after a delivery of bytes %d to %d", span[0], span[1])
		}
	}

	r.must(unix.Ftruncate(fd, large/2))
	random.Read(want)
	r.deliverData(new(delivery), base, want)
	if _, ok := errors.AsType[*stop.Fault](r.failure); !ok {
		t.Errorf("a delivery to a file that has shrunk gave %v", r.failure)
	}
}

func TestALargeRefresh(t *testing.T) {
	r, fd := largeRig(t)
	heard := &invalidations{Backend: r.Memory.device}
	r.Memory.device = heard

	random := rand.NewChaCha8([32]byte{})
	got, want := make([]byte, large), make([]byte, large)
	for _, span := range [][2]int{{0, large}, {minShare - 5, 3*minShare + 5}, {large - 3, large}} {
		written := want[span[0]:span[1]]
		random.Read(written)
		_, err := unix.Pwrite(fd, written, int64(span[0]))
		heard.Clear()
		r.must(errors.Join(err, r.Refresh(t.Context()), r.Memory.space.Read(base, got)))
		pages := memory.Range{Start: base + memory.Address(span[0]), Size: uint64(len(written))}.Rounded(PageSize)
		if !bytes.Equal(got, want) || !slices.Equal(heard.Set, memory.Set{pages}) {
			t.Errorf("after a write of bytes %d to %d the device heard of %v, and has them: %v", span[0], span[1], heard.Set, bytes.Equal(got, want))
		}
	}
}

type invalidations struct {
	backend.Backend
	memory.Set
}

func (i *invalidations) Invalidate(r memory.Range) { i.Add(r) }
