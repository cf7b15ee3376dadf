package opt

import (
	"fmt"
	"testing"

	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/memory"
)

// tableDevice has a handle for each descriptor of any array.
type tableDevice struct{ abi.Device }

func (tableDevice) HostBytes(memory.Address) (memory.Address, []byte) { return 0, nil }

func (tableDevice) ImageTable(key abi.TableKey) (abi.Table, error) {
	return abi.Table{Address: 0x1000, Count: key.Count, Complete: key.Images == 1<<32}, nil
}

func TestImages(t *testing.T) {
	// pick reads a T# at an offset from the first pointer.
	pick := func(flags string) string {
		text := `
			wide:i64 = pack offset 0
			at:i64 = add first wide
			rest:i64 = add at 16:i64
			half0:tuple = load[global.16` + flags + `] true at
			half1:tuple = load[global.16` + flags + `] true rest`
		for i := range 8 {
			text += fmt.Sprintf("\nt%d:i32 = extract[%d] half%d", i, i%4, i/4)
		}
		return text
	}
	const element = `
		index:i32 = and w 7
		offset:i32 = shl index 5`
	const use = `
		handle:i32 = imagehandle[0] t0 t1 t2 t3 t4 t5 t6 t7 u4 u5 u6 u7
		missing:bool = eq handle 0
		export[0] true handle
		export[1] missing x`
	const noHandle = `
		export[0] true 0
		export[1] true x`
	withTables := func(o *optimiser) { o.Launch.Device = tableDevice{} }
	testPass(t, "images", []passCase{{
		name: "an element of an array takes its handle from a table", launch: true, given: withTables,
		before: element + pick(".scalar") + use,
		after: element + pick(".scalar") + `
			count:i64 = imagetable[0x100000000] first 0:i64 u4 u5 u6 u7 32 8
			table:i64 = imagetable[0] first 0:i64 u4 u5 u6 u7 32 8
			end:i32 = low count
			clamped:i32 = min.u index end
			scaled:i32 = shl clamped 2
			distance:i64 = pack scaled 0
			entry:i64 = add table distance
			handle:i32 = load[device.4.align4] true entry
			export[0] true handle`,
		misfits: []userData{{1: 2}},
	}, {
		name: "an offset that is no multiple of a stride has no handle", launch: true, given: withTables,
		before: "offset:i32 = and w 0xff" + pick(".scalar") + use,
		after:  "offset:i32 = and w 0xff" + pick(".scalar") + noHandle,
	}, {
		name: "a descriptor that the dispatch may have written has no handle", launch: true, given: withTables,
		before: element + pick(".coherent.scalar") + use,
		after:  element + pick(".coherent.scalar") + noHandle,
	}, {
		name: "not a descriptor that is the same for the whole dispatch", launch: true, given: withTables,
		before: `
			handle:i32 = imagehandle[0] u0 u1 u2 u3 u4 u5 u6 u7 0 0 0 0
			export[0] true handle`,
	}})
}
