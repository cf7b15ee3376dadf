package spv

import "github.com/wavelift/wavelift/internal/compiler/arena"

// Some pure instructions are asked for again and again, such as a cast of a value that has
// many uses. A driver would merge them, but they would be a tenth of what it has to read.

// computation is a pure instruction with at most two operands.
type computation struct {
	op   Op
	t    ID
	x, y ID
}

// result is the id that a recent computation has. It can be used while its construct is open.
type result struct {
	computation
	id        ID
	depth     int32
	construct ID
}

const recentResults = 256

func (f *Function) resultOf(c computation) *result {
	m := f.Module
	if m.recent == nil {
		m.recent = arena.Make[result](m.Arena, recentResults)
	}
	return &m.recent[(uint32(c.x)+uint32(c.y)*29+uint32(c.op)*83)%recentResults]
}

// enter opens an arm of a selection, or a loop. Nothing in it dominates what follows leave.
func (f *Function) enter(label ID) { f.constructs = arena.Append(f.Module.Arena, f.constructs, label) }
func (f *Function) leave()         { f.constructs = f.constructs[:len(f.constructs)-1] }

// Once calls write, unless it did so lately for the same key and that result dominates
// this place. The key is an instruction, or anything else that decides the result.
func (f *Function) Once(op Op, t, x, y ID, write func() ID) ID {
	c := computation{op, t, x, y}
	if r := f.resultOf(c); r.computation == c && int(r.depth) < len(f.constructs) && f.constructs[r.depth] == r.construct {
		return r.id
	}
	id := write()
	f.remember(c, id)
	return id
}

func (f *Function) remember(c computation, id ID) {
	depth := len(f.constructs) - 1
	*f.resultOf(c) = result{c, id, int32(depth), f.constructs[depth]}
}

// Shared is Op for a pure instruction with two operands that is likely to recur.
func (f *Function) Shared(op Op, t, x, y ID) ID {
	return f.Once(op, t, x, y, func() ID { return f.Op(op, t, x, y) })
}

// Bitcast returns the bits of x, whose type is from, as a t. A cast back gives x itself.
func (f *Function) Bitcast(t, from, x ID) ID {
	return f.Once(OpBitcast, t, x, 0, func() ID {
		id := f.Op(OpBitcast, t, x)
		f.remember(computation{OpBitcast, from, id, 0}, x)
		return id
	})
}
