package opt

import (
	"errors"
	"testing"
)

func TestHoist(t *testing.T) {
	const scalarLoad = `
		loaded:i32 = load[global.4.scalar] true first
		export[0] true loaded`
	const known = `
		k:i32 = known n
		export[0] true k`
	testPass(t, "hoist", []passCase{{
		name: "a scalar load of kernel arguments", launch: true,
		before: `
			both:tuple = load[global.8.scalar] true first
			high:i32 = extract[1] both
			export[0] true high`,
		after: `
			at:i64 = add first 4:i64
			high:i32 = launchload true at
			export[0] true high`,
	}, {
		name: "a known value becomes a guarded constant", launch: true,
		before:  known,
		after:   `export[0] true 16`,
		misfits: []userData{{8: 17}},
	}, {
		name: "not a known value that keeps changing", launch: true,
		given: func(o *optimiser) {
			o.Launch.History = History{}
			for v := range o.All {
				o.Launch.History[v] = []uint64{1, 2, 3, 4}
			}
		},
		before: known,
	}, {
		name:   "not without a launch",
		before: scalarLoad,
	}, {
		name: "not where the scalar cache is invalidated", launch: true,
		before: "fence[3]" + scalarLoad,
	}, {
		name: "not a coherent load, nor a vector load", launch: true,
		before: `
			a:i32 = load[global.4.coherent.scalar] true first
			b:i32 = load[global.4] true first
			export[0] true a
			export[1] true b`,
	}, {
		name: "not a load that would fault", launch: true,
		before: `
			at:i64 = add first 4092:i64
			both:tuple = load[global.8.scalar] true at`,
	}})
}

func TestModes(t *testing.T) {
	testPass(t, "modes", []passCase{{
		name: "a mode from data is refused at its write",
		before: `
			set:i32 = known[1] w @0x40
			mode:i32 = and set 0xff
			sum:i32 = call[Add32] x y mode
			export[0] true sum`,
		check: func(t *testing.T, o *optimiser) {
			if refusal, ok := errors.AsType[*Unsupported](o.err); !ok || refusal.At != 0x40 {
				t.Errorf("got %#v", o.err)
			}
		},
	}, {
		name: "not if no float operation takes it as its mode",
		before: `
			set:i32 = known[1] w
			sum:i32 = call[Add32] x set 0xf0
			export[0] true sum`,
	}})
}
