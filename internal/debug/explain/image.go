package explain

import (
	"encoding/binary"
	"reflect"
	"slices"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/memory"
)

// ImageAccess is a call of the texture unit. It may be kept, and run again on
// other memory to find out what the result depends on.
type ImageAccess struct {
	Function *builtin.Function
	Lanes    uint64
	args     [][]uint64 // by lane, or one for all
}

func newImageAccess(p *observe.Probe) *ImageAccess {
	a := &ImageAccess{Function: p.Function}
	for lane, active := range p.Args[0] {
		a.Lanes |= active << lane
	}
	for _, lanes := range p.Args[1:] {
		if !slices.ContainsFunc(lanes, func(x uint64) bool { return x != lanes[0] }) {
			lanes = lanes[:1]
		}
		a.args = append(a.args, slices.Clone(lanes))
	}
	return a
}

func (a *ImageAccess) arg(i, lane int) []uint64 { return a.args[i][lane%len(a.args[i]):][:1] }

// Run repeats one lane's call, and returns its results.
func (a *ImageAccess) Run(lane int, m builtin.Memory) (results [4]uint32) {
	var wide [4][1]uint64
	in, out := make([][]uint64, len(a.args)), make([][]uint64, len(a.Function.Results))
	for i := range in {
		in[i] = a.arg(i, lane)
	}
	for i := range out {
		out[i] = wide[i][:]
	}
	a.Function.Run(m, 1, in, out)
	for i := range results {
		results[i] = uint32(wide[i][0])
	}
	return results
}

// Unpack fills variables of the built-in's parameter types with a lane's arguments.
func (a *ImageAccess) Unpack(lane int, parameters ...any) {
	next := 0
	var fill func(v reflect.Value)
	fill = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.Struct:
			for i := range v.NumField() {
				fill(v.Field(i))
			}
		case reflect.Array:
			for i := range v.Len() {
				fill(v.Index(i))
			}
		default:
			v.SetUint(a.arg(next, lane)[0])
			next++
		}
	}
	for _, p := range parameters {
		fill(reflect.ValueOf(p).Elem())
	}
}

func (a *ImageAccess) appendStores(touches []observe.Touch) []observe.Touch {
	if a.Function.Effect != builtin.Writes {
		return touches
	}
	for lane := range Lanes(a.Lanes) {
		a.Run(lane, Texels{Stored: func(address uint64, bytes uint8) {
			touches = append(touches, observe.Touch{Address: address, Space: ir.Global, Op: ir.Store, Lane: uint8(lane), Bytes: bytes})
		}})
	}
	return touches
}

// Texels is a builtin.Memory made of functions. It never stores.
type Texels struct {
	Loaded func(address uint64) uint32
	Stored func(address uint64, bytes uint8)
}

// TexelsIn reads guest memory, with zeros where it is not mapped.
func TexelsIn(m memory.Reader) Texels {
	var word [4]byte
	return Texels{Loaded: func(address uint64) uint32 {
		if m.Read(memory.Cut(address), word[:]) != nil {
			return 0
		}
		return binary.LittleEndian.Uint32(word[:])
	}}
}

func (t Texels) Load32(address uint64) uint32     { return t.Loaded(address) }
func (Texels) Unbound(uint64) bool                { return false }
func (t Texels) Store8(address uint64, _ uint32)  { t.Stored(address, 1) }
func (t Texels) Store16(address uint64, _ uint32) { t.Stored(address, 2) }
func (t Texels) Store32(address uint64, _ uint32) { t.Stored(address, 4) }
