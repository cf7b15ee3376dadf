package allocation

import (
	"testing"

	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
)

func TestRelate(t *testing.T) {
	a := &Allocation{Range: memory.Range{Start: 1000, Size: 40}, Made: "hipMalloc at a.hip:3"}
	const what = "`o` (40 bytes from hipMalloc at a.hip:3)"
	for at, want := range map[memory.Address]string{
		999: "1 byte before the start of ", 1000: "at byte 0 of ", 1039: "at byte 39 of ", 1040: "just past the end of ", 1048: "8 bytes past the end of ",
	} {
		if got := a.Relate(at, "`o`"); got != want+what {
			t.Errorf("%d is %s", at, got)
		}
	}
}

func TestTable(t *testing.T) {
	padded := &Allocation{Range: memory.Range{Start: 100, Size: 10}, Padded: memory.Range{Start: 90, Size: 40}}
	bare, later := &Allocation{Range: memory.Range{Start: 200, Size: 10}}, &Allocation{Range: memory.Range{Start: 120, Size: 4}}
	var table Table
	expect := func(want map[memory.Address]*Allocation) {
		t.Helper()
		for at, a := range want {
			if got := table.Find(at); got != a {
				t.Errorf("%d is in %v, want %v", at, got, a)
			}
		}
	}
	table.Add(bare)
	table.Add(padded)
	expect(map[memory.Address]*Allocation{89: nil, 90: padded, 129: padded, 130: nil, 209: bare, 210: nil})
	if table.Nearest(150) != padded || table.Nearest(160) != bare {
		t.Error("padding counts for which is nearest")
	}
	table.Add(later)
	expect(map[memory.Address]*Allocation{100: nil, 120: later, 200: bare})
	table.Remove(memory.Range{Start: 123, Size: 77})
	expect(map[memory.Address]*Allocation{120: nil, 200: bare})
}

func TestExplain(t *testing.T) {
	var table Table
	table.Add(&Allocation{Range: memory.Range{Start: 1 << 40, Size: 16}})
	for at, want := range map[memory.Address]string{
		0:          "thread 1,2,3, through a null pointer",
		8:          "thread 1,2,3, through a null pointer",
		1<<48 - 4:  "thread 1,2,3, 4 bytes before the start of shared memory, of a thread's stack, or of a null pointer",
		1<<40 + 16: "thread 1,2,3, just past the end of the 16 bytes",
	} {
		fault := &stop.Fault{What: "store to unmapped address " + at.String(), Address: uint64(at), Lane: &stop.Lane{Thread: &[3]uint32{1, 2, 3}}}
		if got := table.Explain(fault); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
