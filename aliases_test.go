package wavelift_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
)

func TestAliasesAgreeBetweenCommands(t *testing.T) {
	onEveryBackend(t, func(r rig) {
		data := make([]byte, 64)
		whole := must(r.MapAnywhere(data))
		r.must(r.submit(r.dispatch(increment, 1, whole+12, whole)))
		part := must(r.MapAnywhere(data[12:40]))
		r.must(r.submit(r.dispatch(increment, 1, part+4, part), r.dispatch(increment, 1, whole+20, whole+16),
			writeData(part+12, 9), r.dispatch(increment, 1, whole+28, whole+24)))
		r.must(r.Write(whole+32, bytesOf(20)))
		r.must(r.submit(r.dispatch(increment, 1, whole+36, part+20)))
		r.must(r.Unmap(whole))
		r.expect(part, 1, 2, 3, 9, 10, 20, 21)
		if moves := r.Stats().Moves; len(moves) > 0 {
			r.Errorf("work has moved to the CPU: %v", moves)
		}
	})
}

// reverse has each lane store its number plus 1 at s[0:1], load that of the opposite lane
// from s[2:3], and store it at s[4:5].
const reverse = `
	v_lshlrev_b32 v1, 2, v0
	v_add_nc_u32 v2, 1, v0
	global_store_dword v1, v2, s[0:1]
	s_waitcnt_vscnt null, 0
	v_sub_nc_u32 v3, 124, v1
	global_load_dword v2, v3, s[2:3]
	s_waitcnt vmcnt(0)
	global_store_dword v1, v2, s[4:5]`

// chase is increment through a pointer that it loads, which could lead anywhere.
const chase = `
	v_mov_b32 v0, 0
	global_load_dwordx2 v[2:3], v0, s[0:1] glc
	global_load_dword v1, v0, s[2:3]
	v_add_nc_u32 v1, 1, v1
	global_store_dword v[2:3], v1, off
	global_load_dword v1, v0, s[2:3]
	global_store_dword v0, v1, s[4:5]`

func TestAliasesAgreeWithinADispatch(t *testing.T) {
	var reversed []uint32
	for i := range uint32(32) {
		reversed = append(reversed, 32-i)
	}
	onEveryBackend(t, func(r rig) {
		data, out := make([]byte, 1024), must(r.Alloc(128))
		whole, part := must(r.MapAnywhere(data)), must(r.MapAnywhere(data[272:768]))
		r.must(r.submit(r.dispatch(reverse, 32, whole+272, part, out)))
		r.expect(out, reversed...)
		r.must(r.submit(r.dispatch(reverse, 32, part+112, whole+384, out)))
		r.expect(out, reversed...)
		r.expect(whole+384, 1, 2)

		pointer := must(r.MapAnywhere(bytesOf(uint32(part), uint32(part>>32))))
		r.must(r.submit(r.dispatch(chase, 1, pointer, whole+272, out)))
		r.expect(out, 2)
		r.expect(part, 2)
		if moves := r.Stats().Moves; len(moves) > 0 {
			r.Errorf("work has moved to the CPU: %v", moves)
		}
	})
}

func TestAliasesThatADeviceCannotShare(t *testing.T) {
	const ring = 0x10_0000
	onEveryBackend(t, func(r rig) {
		check := func(err error, out wavelift.Address, why string) {
			if _, refused := errors.AsType[*wavelift.Refusal](err); r.backend != wavelift.Vulkan {
				r.must(err)
				r.expect(out, 32, 31, 30)
			} else if !refused || !strings.Contains(err.Error(), "at another address") || !strings.Contains(err.Error(), why) {
				r.Errorf("got %v, want a refusal", err)
			}
		}
		data, out := make([]byte, 4096), must(r.Alloc(256))
		r.must(errors.Join(r.Map(ring, data), r.Map(ring+4096, data)))
		r.must(r.submit(r.dispatch(increment, 1, ring+8, ring+4096)))
		r.must(r.submit(r.dispatch(reverse, 32, ring+4096-62, ring+4096-62, out))) // around the end, and one address for each byte
		r.expect(out, 32, 31, 30)
		check(r.submit(r.dispatch(reverse, 32, ring+4096-62, ring+4096-62, ring+2)), ring+4096+2, "cross the edge")
		odd := must(r.MapAnywhere(data[1028:]))
		r.must(r.submit(r.dispatch(increment, 1, ring+1028+124, out))) // which must not come back over the CPU's store
		check(r.submit(r.dispatch(reverse, 32, ring+1028, odd, out)), out, "not a multiple of 16")
	})
}
