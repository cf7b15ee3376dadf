package wavelift_test

import (
	"cmp"
	"errors"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/pm4"
)

const increment = `
	v_mov_b32 v0, 0
	global_load_dword v1, v0, s[2:3]
	v_add_nc_u32 v1, 1, v1
	global_store_dword v0, v1, s[0:1]`

func TestNothingBehindAFaultShows(t *testing.T) {
	onEveryBackend(t, func(r rig) {
		const stray, later = 0x5000, 0x6000
		p := must(r.Alloc(4096))
		fill := must(pm4.New(pm4.DMAData, 0, 2<<29, 9, 0, uint32(p), uint32(p>>32), 4096))
		copyWord := must(pm4.New(pm4.DMAData, 0, 0, uint32(p+4), uint32(p>>32), uint32(p+8), uint32(p>>32), 4))
		label := must(pm4.New(pm4.ReleaseMem, 0, 0x528, 1<<29, uint32(p+12), uint32(p>>32), 7, 0, 0))
		for name, behind := range map[string]pm4.Packet{
			"WRITE_DATA": writeData(p, 5, 5, 5), "a label": label, "a fill": fill, "a copy": copyWord,
			"a dispatch": r.dispatch(increment, 1, p+8, p), "another fault": r.dispatch(increment, 1, later, p),
			"a packet that faults": writeData(later, 1), "an unknown packet": {0xc000_fe00, 0},
			"a dispatch that only the CPU runs": append(r.dispatch(increment, 1, p+8, p)[:21], 1<<15|1<<3|1),
		} {
			r.must(r.Write(p, make([]byte, 16)))
			err := r.submit(writeData(p, 1), r.dispatch(increment, 1, p+4, p), r.dispatch(increment, 1, stray, p), behind)
			if err == nil {
				err = r.Read(p, make([]byte, 16))
			}
			if fault, ok := errors.AsType[*wavelift.Fault](err); !ok || fault.Address != stray {
				r.Fatalf("with %s behind the fault, got %v", name, err)
			}
			r.expect(p, 1, 2, 0, 0)
			r.must(r.submit(r.dispatch(increment, 1, p+8, p+4), label))
			r.expect(p, 1, 2, 3, 7)
		}
	})
}

func TestAReadOfALabelFindsTheFaultBeforeIt(t *testing.T) {
	onEveryBackend(t, func(r rig) {
		p := must(r.Alloc(8))
		err := r.submit(r.dispatch(increment, 1, 0x5000, p), writeData(p, 1, 1))
		r.must(r.Write(p+4, bytesOf(2)))
		if err = cmp.Or(err, r.Read(p, make([]byte, 4))); err == nil || !strings.Contains(err.Error(), "0x5000") {
			r.Errorf("got %v", err)
		}
		r.expect(p, 0, 2)
	})
}
