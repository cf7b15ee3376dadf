package opt

import (
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/memory"
)

// basePointer is a guess at the pointer that an address was derived from: an
// invariant that points into mapped memory. Nothing is proved by it: it picks
// the fast path to try, and sorts accesses into alias sets. The zero basePointer is none.
type basePointer struct {
	low, high ir.Value // two words, or an I64 and 0
	// loaded: the address was read from memory at that pointer, and may well
	// point near it.
	loaded bool
}

type basePointers struct {
	*invariants
	found    []basePointer
	searched []bool
}

func newBasePointers(in *invariants) *basePointers {
	return &basePointers{in, ir.ByValue[basePointer](in.f), ir.ByValue[bool](in.f)}
}

func (o *basePointers) address(p basePointer) memory.Address {
	if p.high == 0 {
		return memory.Cut(o.value(p.low))
	}
	return memory.Cut(o.value(p.low) | o.value(p.high)<<32)
}

func (o *basePointers) ifMapped(p basePointer) basePointer {
	if o.launch == nil || !o.has(p.low) || p.high != 0 && !o.has(p.high) {
		return basePointer{}
	}
	if _, mapped := o.launch.Memory.Mapping(o.address(p), false); !mapped {
		return basePointer{}
	}
	return p
}

// ofAccess returns the base pointer of what a Load, Store, Atomic or CallMemory touches.
func (o *basePointers) ofAccess(v ir.Value) basePointer {
	switch n, args := &o.f.Nodes[v], o.f.Args(v); {
	case n.Op == ir.CallMemory || n.Access().Space == ir.Global:
		return o.of(args[1])
	case n.Access().Space == ir.Buffer:
		return o.ofHalves(args[1], args[2])
	}
	return basePointer{}
}

func (o *basePointers) of(address ir.Value) basePointer {
	if !o.searched[address] {
		o.searched[address] = true // which ends a walk around a loop
		o.found[address] = o.search(address)
	}
	return o.found[address]
}

func (o *basePointers) search(address ir.Value) (best basePointer) {
	sources := o.f.Args(address)
	if p := o.ifMapped(basePointer{low: address}); p.low != 0 {
		return p
	}
	switch o.f.Op(address) {
	case ir.Pack:
		return o.ofHalves(sources[0], sources[1])
	case ir.Select:
		sources = sources[1:]
	case ir.Add, ir.Sub, ir.And, ir.Or, ir.Phi:
	default:
		return basePointer{}
	}
	for _, source := range sources {
		if p := o.of(source); p.low != 0 && !p.loaded {
			return p
		} else if best.low == 0 {
			best = p
		}
	}
	return best
}

func (o *basePointers) ofHalves(low, high ir.Value) basePointer {
	f := o.f
	low, high = o.start(low), o.start(high)
	if p := o.ifMapped(basePointer{low: low, high: high}); p.low != 0 {
		return p
	}
	if f.Op(high) == ir.High {
		return o.of(f.Arg(high, 0))
	}
	if f.Op(high) == ir.Extract {
		high = f.Arg(high, 0)
	}
	if f.Op(high) != ir.Load {
		return basePointer{}
	}
	p := o.ofAccess(high)
	p.loaded = true
	return p
}

// start follows one half of a pointer back to its value before any offset.
func (o *basePointers) start(word ir.Value) ir.Value {
	f := o.f
	for steps := 0; steps < 16 && !o.has(word); steps++ {
		switch args := f.Args(word); f.Op(word) {
		case ir.Add, ir.AddCarry, ir.And, ir.Or:
			word = args[0]
			if o.has(args[1]) && f.Op(args[1]) != ir.Const {
				word = args[1]
			}
		case ir.Phi, ir.Sub:
			word = args[0]
		case ir.Select:
			word = args[1]
		default:
			return word
		}
	}
	return word
}

// pointer copies a base pointer to here.
func (s *specialiser) pointer(p basePointer) ir.Value {
	if p.high == 0 {
		return s.carry(p.low)
	}
	return s.Pack(s.carry(p.low), s.carry(p.high))
}
