package opt

import (
	"testing"
)

func TestScratch(t *testing.T) {
	testPass(t, "scratch", []passCase{{
		name: "a store under EXEC keeps the other lanes",
		before: `
			store[scratch.4] true 8 x
			store[scratch.4] exec 8 y
			back:i32 = load[scratch.4] true 8
			export[0] true back`,
		after: `
			back:i32 = select exec y x
			export[0] true back`,
	}, {
		name: "stores on two paths meet in a phi",
		before: `
			store[scratch.4] true 8 x
			c:bool = eq w 0
			branch c then join
		then:
			store[scratch.4] true 8 y
			jump join
		join:
			back:i32 = load[scratch.4] true 8
			export[0] true back`,
		after: `
			c:bool = eq w 0
			branch c then join
		then:
			jump join
		join:
			back:i32 = phi x y
			export[0] true back`,
	}, {
		name: "a store stays if an indexed load may read it",
		before: `
			store[scratch.4] true 8 x
			back:i32 = load[scratch.4] true 8
			some:i32 = load[scratch.4] true y
			export[0] true back
			export[1] true some`,
		after: `
			store[scratch.4] true 8 x
			some:i32 = load[scratch.4] true y
			export[0] true x
			export[1] true some`,
	}, {
		name: "an indexed store that cannot reach the dword",
		before: `
			store[scratch.4] true 8 x
			at:i32 = and y 4
			store[scratch.4] true at y
			back:i32 = load[scratch.4] true 8
			export[0] true back`,
		after: `
			at:i32 = and y 4
			store[scratch.4] true at y
			export[0] true x`,
	}, {
		name: "not if the last byte of an indexed store reaches the dword",
		before: `
			store[scratch.4] true 8 x
			at:i32 = and y 5
			store[scratch.4] true at y
			back:i32 = load[scratch.4] true 8
			export[0] true back`,
	}, {
		name: "not if a byte of the dword is stored",
		before: `
			store[scratch.4] true 8 x
			store[scratch.1] true 11 y
			back:i32 = load[scratch.4] true 8
			export[0] true back`,
	}})
}
