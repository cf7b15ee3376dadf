//go:build linux

package shared

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
)

func TestALargeDelivery(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2 * maxShares))
	const large = (maxShares + 1) * minShare
	r := newRig(t, t.Cleanup)
	fd, err := unix.MemfdCreate("test", unix.MFD_CLOEXEC)
	r.must(err)
	defer unix.Close(fd)
	r.must(unix.Ftruncate(fd, large))
	file, err := Open(fd, 0, large)
	r.must(err)
	r.must(r.Map(t.Context(), memory.Range{Start: base, Size: large}, file, 0, Promise{}))

	random := rand.NewChaCha8([32]byte{})
	got, want := make([]byte, large), make([]byte, large)
	for _, span := range [][2]int{{0, large}, {5, 2*minShare + 5}, {PageSize - 1, 3*minShare + PageSize}, {77, large - 3}} {
		results := want[span[0]:span[1]]
		random.Read(results)
		r.deliverData(new(delivery), base+memory.Address(span[0]), results)
		_, err := unix.Pread(fd, got, 0)
		if r.must(errors.Join(err, r.failure)); !bytes.Equal(got, want) {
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
