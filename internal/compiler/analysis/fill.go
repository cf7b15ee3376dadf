package analysis

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/descriptor"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// Constants is guest memory, some of which is known to repeat one word.
type Constants interface {
	memory.Reader
	Constant(r memory.Range) (word uint32, ok bool)
}

// MayFill reports whether ConstantFill is worth trying on a program: it runs
// straight through, and ends in one store of a value that no lane has computed
// for itself.
func MayFill(f *ir.Func) bool {
	const maxValues = 256
	values := 0
	for b := range ir.BlockID(len(f.Blocks)) {
		block := &f.Blocks[b]
		values += len(block.Values)
		if values > maxValues || slices.ContainsFunc(block.Succs, func(to ir.BlockID) bool { return to != b+1 }) {
			return false
		}
	}
	var differs func(v ir.Value) bool
	seen := map[ir.Value]bool{}
	differs = func(v ir.Value) bool {
		if op := f.Op(v); op == ir.Load || seen[v] {
			return false
		} else if op == ir.Lane || op == ir.GroupID || op == ir.Call {
			return true
		}
		seen[v] = true
		return slices.ContainsFunc(f.Args(v), differs)
	}
	return f.Has(ir.Store) && !f.Some(func(v ir.Value) bool {
		n := &f.Nodes[v]
		return n.Op == ir.Store && slices.ContainsFunc(f.Args(v)[1+n.Access().Space.AddressArgs():], differs)
	})
}

// ConstantFill proves, if it can, that all a dispatch of a program that MayFill does is to repeat one word
// over a range. That is how drivers clear metadata, and the host needs the word
// in order to know of the clear.
//
// It runs the program once, on values that are linear in the work-item's number.
// The program may read the words that it replaces, if those are constant too.
func ConstantFill(f *ir.Func, d *work.Dispatch, m Constants) (fill work.Fill, ok bool) {
	if s := &d.State; d.First != [3]uint32{} || d.Groups[1] != 1 || d.Groups[2] != 1 || s.GroupSize()%s.Wave != 0 {
		return fill, false
	}
	p := &fillProver{Func: f, dispatch: d, memory: m, values: map[ir.Value]linear{}, loaded: map[ir.Value][]uint32{}}
	for v := range f.All {
		if !p.run(v) {
			return fill, false
		}
	}
	// A lane that is clamped reads what another has written.
	return p.fill, p.fill.Size != 0 && (p.read.Size == 0 || p.read == p.fill.Range && !p.repeats)
}

// linear is base + min(lane*steps[0] + wave*steps[1] + group*steps[2], limit),
// with no wrapping. A constant has no steps, and any other long is good only as an address.
type linear struct {
	base, limit uint64
	steps       [3]uint64
}

func (l linear) constant() bool { return l.steps == [3]uint64{} }

type fillProver struct {
	*ir.Func
	dispatch *work.Dispatch
	memory   Constants
	values   map[ir.Value]linear // those that are known
	loaded   map[ir.Value][]uint32

	fill    work.Fill
	read    memory.Range
	repeats bool // several lanes access the same bytes
}

func (p *fillProver) of(v ir.Value) (linear, bool) {
	if bits, ok := p.Constant(v); ok {
		return linear{base: bits}, p.Type(v) != ir.Tuple
	}
	l, ok := p.values[v]
	return l, ok
}

func (p *fillProver) constants(values []ir.Value) (bits []uint64, ok bool) {
	for _, v := range values {
		l, ok := p.of(v)
		if !ok || !l.constant() {
			return nil, false
		}
		bits = append(bits, l.base)
	}
	return bits, true
}

// unclamped is the most that some steps add up to.
func (p *fillProver) unclamped(steps [3]uint64) uint64 {
	return steps[0]*uint64(p.Wave-1) + steps[1]*uint64(p.dispatch.State.Waves()-1) + steps[2]*uint64(p.dispatch.Groups[0]-1)
}

// run reports false for an effect that is no part of a fill. A value that it
// cannot follow stays unknown.
func (p *fillProver) run(v ir.Value) bool {
	n, args := &p.Nodes[v], p.Args(v)
	if n.IsAccess() {
		return n.Op != ir.Atomic && p.IsConst(args[0], 1) && p.access(v)
	}
	if n.Type == ir.Void || n.Op.Predicated() {
		return n.Op == ir.Fence
	}
	if l, ok := p.compute(v); ok && (l.constant() || slices.Max(l.steps[:]) < 1<<24 && l.base+l.limit <= p.Type(v).Ones()>>1) {
		p.values[v] = l
	}
	return true
}

func (p *fillProver) stepping(axis int) (l linear) {
	l.steps[axis] = 1
	l.limit = p.unclamped(l.steps)
	return l
}

func (p *fillProver) compute(v ir.Value) (l linear, ok bool) {
	n, args := &p.Nodes[v], p.Args(v)
	switch {
	case n.Op == ir.UserData:
		return linear{base: uint64(p.dispatch.UserData[n.Imm])}, true
	case n.Op == ir.Lane:
		return p.stepping(0), true
	case n.Op == ir.WaveIndex:
		return p.stepping(1), true
	case n.Op == ir.GroupID && n.Imm == 0:
		return p.stepping(2), true
	case n.Op == ir.GroupID:
		return l, true
	case n.Op == ir.Extract && p.loaded[args[0]] != nil:
		return linear{base: uint64(p.loaded[args[0]][n.Imm])}, true
	case !n.Op.Evaluable():
		return l, false
	}
	if in, ok := p.constants(args); ok {
		return linear{base: ir.EvalOne(n.Op, p.Type(args[0]), n.Imm, in)}, true
	}
	x, knownX := p.of(args[0])
	y, knownY := p.of(args[len(args)-1])
	if len(args) != 2 || !knownX || !knownY {
		return l, false
	}
	if x.constant() && n.Op != ir.Shl && n.Op != ir.Pack {
		x, y = y, x
	}
	whole := func(l linear) bool { return l.limit == p.unclamped(l.steps) }
	switch factor := y.base; {
	case n.Op == ir.Add && (y.constant() || whole(x) && whole(y)):
		for i := range x.steps {
			x.steps[i] += y.steps[i]
		}
		return linear{x.base + uint64(memory.Cut(y.base)), x.limit + y.limit, x.steps}, true
	case !y.constant():
	case n.Op == ir.Pack && y.base == 0:
		return x, true
	case (n.Op == ir.MinU || n.Op == ir.MinS) && n.Type == ir.I32 && x.base <= y.base && y.base <= math.MaxInt32:
		x.limit = min(x.limit, y.base-x.base)
		return x, true
	case n.Op == ir.Shl && factor < 16, n.Op == ir.Mul && factor < 1<<16:
		if n.Op == ir.Shl {
			factor = 1 << factor
		}
		return linear{x.base * factor, x.limit * factor, [3]uint64{x.steps[0] * factor, x.steps[1] * factor, x.steps[2] * factor}}, n.Type == ir.I32
	}
	return l, false
}

// bytesOf returns what all the lanes of an access touch, if that has no gaps.
func (p *fillProver) bytesOf(a ir.Access, address []ir.Value) (bytes memory.Range, ok bool) {
	at, ok := p.of(address[0])
	room := uint64(memory.Limit)
	if a.Space == ir.Buffer {
		at, room, ok = p.inBuffer(address)
	} else if a.Space != ir.Global {
		return bytes, false
	}
	size := uint64(a.Bytes)
	if !ok || at.base%4 != 0 || size%4 != 0 || at.limit%size != 0 || room < at.limit+size && room%size != 0 {
		return bytes, false
	}
	for axis, items := range [3]uint32{1, p.Wave, p.dispatch.State.GroupSize()} {
		if !at.constant() && at.steps[axis] != size*uint64(items) && p.stepping(axis).limit != 0 {
			return bytes, false
		}
	}
	p.repeats = p.repeats || a.Flags&ir.Scalar == 0 && (at.constant() || at.limit != p.unclamped(at.steps))
	return memory.Range{Start: memory.Cut(at.base), Size: min(at.limit+size, room)}, true
}

// inBuffer follows an offset into a raw buffer, and returns how many bytes from
// the first lane's on pass the range check.
func (p *fillProver) inBuffer(address []ir.Value) (at linear, room uint64, ok bool) {
	fixed, known := p.constants([]ir.Value{address[0], address[1], address[2], address[3], address[4], address[6]})
	at, ok = p.of(address[5])
	if !ok || !known {
		return at, 0, false
	}
	words, index, skipped := [4]uint32{uint32(fixed[0]), uint32(fixed[1]), uint32(fixed[2]), uint32(fixed[3])}, fixed[4], at.base+fixed[5]
	records := uint64(descriptor.BufferRecords.Of(words))
	at.base = descriptor.BufferBase(words) + skipped
	raw := descriptor.BufferCheck.Of(words) == descriptor.CheckOffset && descriptor.BufferSwizzle.Of(words)|descriptor.BufferAddLane.Of(words) == 0 && index == 0
	return at, records - skipped, raw && skipped < records
}

func (p *fillProver) access(v ir.Value) bool {
	a := p.Nodes[v].Access()
	_, address, data := a.Split(p.Args(v))
	bytes, ok := p.bytesOf(a, address)
	if !ok || p.fill.Size != 0 {
		return false
	}
	if p.Op(v) == ir.Store {
		words, ok := p.constants(data)
		if !ok || slices.Min(words) != slices.Max(words) {
			return false
		}
		p.fill = work.Fill{Range: bytes, Word: uint32(words[0])}
		return true
	}
	words := make([]uint32, a.Dwords())
	if a.Flags&(ir.Scalar|ir.Coherent) == ir.Scalar {
		raw := make([]byte, a.Bytes)
		if bytes.Size != uint64(a.Bytes) || p.memory.Read(bytes.Start, raw) != nil {
			return false
		}
		_, _ = binary.Decode(raw, binary.LittleEndian, words) // the sizes agree
	} else {
		word, constant := p.memory.Constant(bytes)
		if !constant || p.read.Size != 0 {
			return false
		}
		p.read, words = bytes, slices.Repeat([]uint32{word}, len(words))
	}
	if len(words) == 1 {
		p.values[v] = linear{base: uint64(words[0])}
	} else {
		p.loaded[v] = words
	}
	return true
}
