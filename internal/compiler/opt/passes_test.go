package opt

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/descriptor"
	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/ir/irtest"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// passCase is a function before and after one pass, in the text form of docs/ir.md.
type passCase struct {
	name    string
	options Options // one wave, unless it says otherwise
	// launch has the pass specialise for the dispatch that newLaunch describes.
	launch bool
	// given sets what earlier passes would have found.
	given func(o *optimiser)

	before string
	after  string // without its guards; empty if the pass must change nothing
	// Each of misfits is a change to the user data that must fail a guard. If
	// there is none, the pass must add no guard.
	misfits []userData
	// check looks at what the pass found.
	check func(t *testing.T, o *optimiser)
}

type userData map[int]uint32

// newLaunch returns a dispatch of four groups. It has 4 KiB at 1<<32, in which
// dword i holds i, and 4 KiB at 2<<32. Its user data are:
//
//	0-1  a pointer to the first
//	2-3  a pointer to the second
//	4-7  a raw V# of 256 bytes at the first
//	8    the number 16
func newLaunch(t *testing.T, changes userData) *Launch {
	m := guestMemory{new(memory.Space)}
	for _, at := range []memory.Address{1 << 32, 2 << 32} {
		var bytes []byte
		for i := range uint32(1024) {
			bytes = binary.LittleEndian.AppendUint32(bytes, i)
		}
		if _, err := m.Map(at, bytes); err != nil {
			t.Fatal(err)
		}
	}
	words := [work.MaxUserData]uint32{0, 1, 0, 2, 0, 1, 256, descriptor.CheckOffset << 28, 16}
	for i, word := range changes {
		words[i] = word
	}
	return &Launch{UserData: &words, LastGroup: [3]uint32{3}, Memory: m}
}

type guestMemory struct{ *memory.Space }

func (m guestMemory) Mapping(at memory.Address, _ bool) (abi.Mapping, bool) {
	if r := m.Find(at); r != nil {
		return abi.Mapping{Range: r.Range, Device: uint64(r.Start) << 4}, true
	}
	return abi.Mapping{}, false
}

// prologue is what every case starts with. What a case does not use is dead.
const prologue = `b0:
	lane:i32 = lane
	lane4:i32 = shl lane 2
	wide4:i64 = pack lane4 0
	u0:i32 = userdata[0]
	u1:i32 = userdata[1]
	u2:i32 = userdata[2]
	u3:i32 = userdata[3]
	first:i64 = pack u0 u1
	second:i64 = pack u2 u3
	u4:i32 = userdata[4]
	u5:i32 = userdata[5]
	u6:i32 = userdata[6]
	u7:i32 = userdata[7]
	n:i32 = userdata[8]
	x:i32 = laneinput[0] ; any value in each lane
	y:i32 = laneinput[1]
	w:i32 = waveinput[0] ; any value in each wave
	exec:bool = lt.u x y
`

func parse(t *testing.T, text string) *ir.Func {
	t.Helper()
	return irtest.Parse(t, prologue+text, softfloat.Add32Builtin)
}

func testPass(t *testing.T, name string, cases []passCase) {
	var run func(*optimiser)
	for _, pass := range passes {
		if pass.name == name {
			run = pass.run
		}
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			o := &optimiser{Options: c.options, Program: Program{Func: parse(t, c.before)}}
			o.Waves = max(o.Waves, 1)
			if c.launch {
				o.Launch = newLaunch(t, nil)
			}
			if c.given != nil {
				c.given(o)
			}
			run(o)
			if c.check != nil {
				c.check(t, o)
			} else if o.err != nil {
				t.Fatal(o.err)
			}
			checkGuards(t, o, c.misfits)
			irtest.Expect(t, o.Func, prologue+cmp.Or(c.after, c.before), softfloat.Add32Builtin)
		})
	}
}

// checkGuards takes the guards out of the function.
func checkGuards(t *testing.T, o *optimiser, misfits []userData) {
	if err := o.Verify(); err != nil {
		t.Fatalf("%v in\n%v", err, o.Func)
	}
	fits := func(changes userData) bool {
		launch := newLaunch(t, changes)
		if o.Launch != nil {
			launch.Device = o.Launch.Device
		}
		in := (&optimiser{Options: Options{Launch: launch}}).invariantsOf(o.Func)
		return !o.Some(func(v ir.Value) bool { return o.Op(v) == ir.Guard && in.value(o.Arg(v, 0)) != o.Nodes[v].Imm })
	}
	if len(misfits) == 0 && o.Has(ir.Guard) || !fits(nil) {
		t.Errorf("there is a guard that is needless or false in\n%v", o.Func)
	}
	for _, changes := range misfits {
		if fits(changes) {
			t.Errorf("no guard fails when user data %v change, in\n%v", slices.Sorted(maps.Keys(changes)), o.Func)
		}
	}
	for i := range o.Blocks {
		o.Blocks[i].Values = slices.DeleteFunc(o.Blocks[i].Values, func(v ir.Value) bool { return o.Op(v) == ir.Guard })
	}
}
