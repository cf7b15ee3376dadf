package gospv

import (
	"fmt"
	"math"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// Specialised is a built-in as the evaluator leaves it, before any SPIR-V.
type Specialised struct{ body *body }

// Specialise evaluates r for the arguments that are known.
func Specialise(r *builtin.Function, args []Value) Specialised {
	fn := lowerEntry(r)
	if fn.takesMemory {
		args = append([]Value{{Known: true}}, args...)
	}
	pattern := make([]bitRange, len(args))
	for i, arg := range args {
		pattern[i] = unknown(fn.params[i].kind)
		if arg.Known {
			pattern[i] = exactly(arg.Bits)
		}
	}
	return Specialised{bodies{}.specialise(specialisation{fn, nil, encode(pattern), true}, pattern)}
}

// Instructions counts the live ones as a driver sees them, with every call inlined.
func (s Specialised) Instructions() int { return s.body.instructions() }

func (b *body) instructions() (n int) {
	for v, in := range b.insts {
		switch {
		case !b.live[v] || in.region == nil || in.op == spv.OpBitcast || in.op == opResult:
		case in.op == opCall:
			n += in.callee.instructions()
		default:
			n++
		}
	}
	return n
}

// Run interprets the code on the arguments that were not known. It panics if
// a value is used before it is set, or lies outside its bit range.
func (s Specialised) Run(m builtin.Memory, args []uint64) []uint64 {
	return interpret(s.body, m, args).list(s.body.results)
}

type interpreter struct {
	*body
	memory  builtin.Memory
	values  []uint64
	defined []bool
}

func interpret(b *body, m builtin.Memory, args []uint64) *interpreter {
	it := &interpreter{b, m, make([]uint64, len(b.insts)), make([]bool, len(b.insts))}
	for i, v := range b.params {
		it.set(v, args[i])
	}
	it.region(b.top)
	return it
}

func (it *interpreter) set(v value, bits uint64) {
	in := &it.insts[v]
	bits &= in.kind.mask()
	if exactly(bits).excludes(in.bitRange) {
		panic(fmt.Sprintf("operation %d gives %#x, outside %#x", in.op, bits, in.bitRange))
	}
	it.values[v], it.defined[v] = bits, true
}

func (it *interpreter) get(v value) uint64 {
	if it.insts[v].op == opConstant {
		return it.insts[v].must
	}
	if !it.defined[v] {
		panic(fmt.Sprintf("operation %d is used before it is set", it.insts[v].op))
	}
	return it.values[v]
}

func (it *interpreter) list(values []value) []uint64 {
	list := make([]uint64, len(values))
	for i, v := range values {
		if it.live[v] || it.insts[v].region == nil {
			list[i] = it.get(v)
		}
	}
	return list
}

// enter sets phis, all at once, from one of their two edges.
func (it *interpreter) enter(phis []value, edge uint64) {
	incoming := make([]uint64, len(phis))
	for i, v := range phis {
		if it.live[v] {
			incoming[i] = it.get(it.insts[v].args[edge])
		}
	}
	for i, v := range phis {
		if it.live[v] {
			it.set(v, incoming[i])
		}
	}
}

func (it *interpreter) region(r *region) {
	var outputs []uint64
	for _, v := range r.code {
		if !it.live[v] {
			continue
		}
		in := &it.insts[v]
		arg := func(i int) uint64 { return it.get(in.args[i]) }
		switch in.op {
		case opBranch:
			it.region(in.regions[1-arg(0)])
			it.enter(in.phis, 1-arg(0))
		case opLoop:
			for edge := uint64(0); edge == 0 || arg(0) != 0; edge = 1 {
				it.enter(in.phis, edge)
				it.region(in.regions[0])
			}
		case opCall:
			outputs = interpret(in.callee, it.memory, it.list(in.list)).list(in.callee.outputs)
		case opResult:
			it.set(v, outputs[in.number()])
		case opPick:
			it.set(v, it.get(in.list[arg(0)]))
		case opLoad:
			outputs = nil
			for i := range arg(2) {
				outputs = append(outputs, uint64(it.memory.Load32(arg(1)+4*i)))
			}
		case opUnbound:
			it.set(v, builtin.Bit(it.memory.Unbound(arg(1))))
		case opStore8:
			it.memory.Store8(arg(1), uint32(arg(2)))
		case opStore16:
			it.memory.Store16(arg(1), uint32(arg(2)))
		case opStore32:
			it.memory.Store32(arg(1), uint32(arg(2)))
		case opFma:
			float := func(i int) float32 { return math.Float32frombits(uint32(arg(i))) }
			it.set(v, uint64(math.Float32bits(builtin.MulAdd(float(0), float(1), float(2)))))
		case spv.OpSelect:
			it.set(v, arg(2-int(arg(0))))
		default:
			if from := it.insts[in.args[0]].kind; in.args[1] == none {
				it.set(v, foldUnary(in.op, from, in.kind, arg(0)))
			} else {
				it.set(v, foldBinary(in.op, from, arg(0), arg(1)))
			}
		}
	}
}
