package opt

import (
	"testing"
)

func TestMemory(t *testing.T) {
	const throughPointer = `
		index:i64 = pack x 0
		scaled:i64 = shl index 2
		at:i64 = add first scaled`
	testPass(t, "memory", []passCase{{
		name: "a raw buffer that is mapped needs only its own range check", launch: true,
		before: `store[buffer.4] exec u4 u5 u6 u7 0 lane4 0 y`,
		after: `
			high:i32 = and u5 0xffff
			base:i64 = pack u4 high
			size:i64 = pack u6 0
			maywrite base size
			atLeast:i32 = max.u u6 3
			starts:i32 = add atLeast -3
			inside:bool = lt.u lane4 starts
			stores:bool = and exec inside
			device:i64 = mappingdevice base
			at:i64 = add device wide4
			store[device.4.align4] stores at y`,
		// It is misaligned, too long, unmapped, swizzled, checked by index, or adds the lane.
		misfits: []userData{{4: 2}, {6: 4097}, {5: 3}, {5: 1<<31 | 1}, {7: 1 << 28}, {7: 3<<28 | 1<<23}},
	}, {
		name: "a pointer plus an index gets a bounds-checked fast path", launch: true,
		before: throughPointer + "\nstore[global.4] true at y",
		after: throughPointer + `
			room:i64 = mappingafter[1] first
			maywrite first room
			atLeast:i64 = max.u room 3:i64
			elements:i64 = shr.u atLeast 2
			capped:i64 = min.u elements 0x80000000:i64
			count:i32 = low capped
			inside:bool = lt.u x count
			outside:bool = not inside
			store[global.4.align4] outside at y
			device:i64 = mappingdevice first
			fast:i64 = add device scaled
			store[device.4.align4] inside fast y`,
		misfits: []userData{{0: 2}, {1: 3}},
	}, {
		name:   "without a launch an access only learns its alignment",
		before: "store[lds.4] true lane4 y",
		after:  "store[lds.4.align4] true lane4 y",
	}, {
		name: "not a pointer that comes from data", launch: true,
		before: `
			at:i64 = pack x y
			store[global.4.align1] true at y`,
	}})
}
