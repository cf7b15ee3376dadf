package cp_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/frontend/cp"
)

func wait(function, at, reference, mask uint32) words {
	return packet(0x3c, 0x10|function, at, 0, reference, mask, 4)
}

func release(dataSelect, at, low, high uint32) words {
	return packet(0x49, 0x06603514, dataSelect<<29, at, 0, low, high, 0)
}

func TestWaitMasksThenCompares(t *testing.T) {
	// Whether 0x34 is in each relation to 0x33, 0x34 and 0x80000000.
	for function, results := range []string{"yyy", "nny", "nyy", "nyn", "yny", "yyn", "ynn"} {
		for i, reference := range []uint32{0x33, 0x34, 0x80000000} {
			r, f := newRig(t), uint32(function)
			r.run(write(data, 0x1234), packet(0x79, 0x40, 0x1234))
			for _, p := range []words{wait(f, data, reference, 0xff), packet(0x3c, f, 0xc040, 0, reference, 0xff, 4)} {
				if err := r.submit(cp.Graphics, p); results[i] == 'y' {
					r.succeeds(err)
				} else {
					r.stops(err, hung, "holds 0x1234")
				}
			}
		}
	}
}

func TestWait64(t *testing.T) {
	r := newRig(t)
	r.put(data, words{5, 0x102})
	r.run(packet(0x93, 0x13, data, 0, 5, 2, 0xffffffff, 0xff, 4), packet(0x93, 0x16, data, 0, 9, 1, 0xffffffff, 0xff, 4))
	r.stops(r.submit(cp.Graphics, packet(0x93, 0x13, data, 0, 5, 3, 0xffffffff, 0xff, 4)), hung, "WAIT_REG_MEM64")
}

func TestAnotherQueueSatisfiesAWait(t *testing.T) {
	r := newRig(t)
	waiting := r.put(second, add(data+4, 1), wait(3, data, 1, 1), add(data+4, 10))
	r.stops(r.submit(cp.Graphics, call(second, waiting), add(data+4, 100)), hung, "offset 0x24")
	r.stops(r.Resume(t.Context(), cp.Graphics), hung, "offset 0x24")
	r.succeeds(r.Submit(t.Context(), cp.Compute, second+0x100, uint32(r.put(second+0x100, release(1, data, 1, 0)))))
	r.succeeds(r.Resume(t.Context(), cp.Graphics))
	r.expect(data, 1, 111)
	if r.Resume(t.Context(), cp.Graphics) == nil {
		t.Error("a queue that has finished was resumed")
	}
}

func TestSemaphore(t *testing.T) {
	r := newRig(t)
	signal, take := packet(0x39, data, 0, 6<<29), packet(0x39, data, 0, 7<<29)
	r.run(signal, signal, take, take)
	r.stops(r.submit(cp.Graphics, take), hung, "semaphore")
}

func TestStreamOutFlushCanBeWaitedFor(t *testing.T) {
	newRig(t).run(packet(0x79, 0x3f, 0), packet(0x46, 31), packet(0x3c, 3, 0xc03f, 0, 1, 1, 4))
}

func TestFenceSizes(t *testing.T) {
	for dataSelect, want := range map[uint32]words{0: {7, 7, 7}, 1: {1, 7, 7}, 2: {1, 2, 7}} {
		for _, p := range []words{release(dataSelect, data, 1, 2), packet(0x47, 0x528, data, dataSelect<<29|2<<24, 1, 2)} {
			r := newRig(t)
			r.run(write(data, 7, 7, 7), p)
			r.expect(data, want...)
		}
	}
	r := newRig(t)
	r.run(packet(0x37, 0x300, 8, 0, 4, 5, 6), release(5, data, 2<<16|2, 0), release(7, data, 10, 0))
	r.expect(data, 14, 5, 0)
}

// slow is a Machine whose work takes a millisecond to finish.
type slow struct{ *rig }

func (slow) Finish() error { time.Sleep(time.Millisecond); return nil }

func TestClockRunsAt100MHzAfterEarlierWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // time is simulated
		r := newRig(t)
		r.Processor = cp.New(profile.PS5, slow{r})
		r.run(write(data, 7, 7, 7, 7), release(3, data, 0, 0), packet(0x40, 0x10509, 0, 0, data+8, 0))
		const start uint64 = 946_684_800 * 100_000_000 // the simulation's, which is the year 2000
		r.expect(data, uint32(start%(1<<32))+100_000, uint32(start>>32), uint32(start%(1<<32))+200_000, uint32(start>>32))
	})
}

func TestOcclusionCountsAreValidAndZero(t *testing.T) {
	r := newRig(t)
	r.run(packet(0x46, 0x115, data, 0), packet(0x46, 0x138, 2<<9|2<<11, 0), packet(0x46, 0x139, data+8, 0))
	r.expect(data, 0, 1<<31, 0, 0, 0, 1<<31, 0, 1<<31)
	r.expect(data+15*16, 0, 1<<31, 0, 0, 0, 0)
}
