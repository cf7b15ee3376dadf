package cp_test

import (
	"slices"
	"testing"

	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// More task groups than the ring has entries: the queues take turns, and each group's grid is drawn once, in order.
func TestTaskRing(t *testing.T) {
	const entries, ring, control = 8, data + 256, data
	r := newRig(t)
	r.put(control, words{entries, 0, entries, 0, entries, 0, entries, ring, 0})
	r.onDispatch = func(d *work.Dispatch) error {
		for n := range d.Groups[0] * d.Groups[1] * d.Groups[2] {
			x, y, z := d.First[0]+n%d.Groups[0], d.First[1]+n/d.Groups[0]%d.Groups[1], d.First[2]+n/d.Groups[0]/d.Groups[1]
			number := x + 3*(y+2*z)
			entry := d.UserData[0] + number
			r.put(ring+memory.Address(16*(entry%entries)), words{number + 1, 2, 1, entry / entries & 1})
		}
		return nil
	}
	tasks := r.put(second, group64, setSH(0x213, 1<<1), packet(0xa9, control, 0), packet(0xaa, 3, 2, 4, 1, 0x240))
	r.stops(r.Submit(t.Context(), cp.Compute, second, uint32(tasks)), hung, "is full")
	err := r.submit(cp.Graphics, packet(0x79, 0x242, 1), packet(0x69, 0x2f9, 0x2d), packet(0xa9, control, 0), packet(0x4d, 0, 0, 2))
	for turn := 0; r.Waiting(cp.Graphics) && turn < 4; turn++ {
		r.stops(err, hung, "is empty")
		r.Resume(t.Context(), cp.Compute)
		err = r.Resume(t.Context(), cp.Graphics)
	}
	r.succeeds(err)
	var got, want []uint32
	for _, d := range r.draws {
		got = append(got, d.Assembly.Count)
	}
	for n := range uint32(24) {
		want = append(want, 2*(n+1))
	}
	if !slices.Equal(got, want) || r.Waiting(cp.Compute) {
		t.Errorf("the draws have %d groups, want %d; the compute queue waits: %v", got, want, r.Waiting(cp.Compute))
	}
	r.expect(control, entries+25, 0, entries+25, 0, entries+25, 0)
}

// A guest that goes on after a stop needs both queues to stay in step.
func TestTasksThatArePassedOver(t *testing.T) {
	r, stops := newRig(t), 0
	r.PassOver = func(error) { stops++ }
	r.put(data, words{8, 0, 8, 0, 8, 0, 8, data + 256, 0})
	r.put(data+256+16, words{1, 1, 1, 1}) // as the second packet's group leaves it
	tasks, meshes := packet(0xaa, 1, 1, 1, 1, 0), packet(0x4d, 0, 0, 2)
	r.succeeds(r.submit(cp.Compute, packet(0xa9, data, 0), tasks, group64, tasks))
	r.succeeds(r.submit(cp.Graphics, packet(0xa9, data, 0), meshes, meshes))
	r.expect(data, 11, 0, 11, 0, 11, 0)
	if stops != 2 {
		t.Errorf("%d stops, want a group of no work-items and a draw with no topology", stops)
	}
}

func TestWorkItemsAreCounted(t *testing.T) {
	r, sample := newRig(t), packet(0x46, 0x21e, data, 0)
	const wholeThreads, partial = 1 << 5, 1 << 1
	r.succeeds(r.submit(cp.Compute, group64, launch, sample, dispatch(2, 3, 1, 5), dispatch(100, 1, 1, 5|wholeThreads),
		setSH(0x20a, 0), launch, setSH(0x20a, 1), setSH(0x207, 64|7<<16), dispatch(2, 1, 1, 5|partial), sample))
	r.expect(data, 6*64+100+71, 0, 0)
}
