package opt

import (
	"slices"

	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/ranges"
)

// maxTableEntries bounds the array of descriptors that one instruction picks from.
const maxTableEntries = 1 << 14

// resolveImages deals with the ImageHandles that are not the same for a whole
// dispatch. Where the descriptors are an element of an array, the handle is the
// same element of a table that the back end keeps. Any other has no handle, and
// takes the built-in.
//
// It follows the logic pass, which strips an index of its inactive lanes.
func (o *optimiser) resolveImages() {
	defer func() { o.ImageBuiltins = o.usesImageBuiltins() }()
	in := o.invariantsOf(o.Func)
	if !o.Has(ir.ImageHandle) || !o.Some(func(v ir.Value) bool { return o.Op(v) == ir.ImageHandle && !in.has(v) }) {
		return
	}
	bounds, nonZero := o.ranges(), map[ir.Value]bool{}
	o.finish(o.respecialiser(func(s *respecialiser, v ir.Value, args []ir.Value) ir.Value {
		if handle, zero, ok := s.Old.WithConstant(v, ir.Eq); ok && zero == 0 && nonZero[handle] {
			return s.Truth(false)
		}
		if s.Old.Op(v) != ir.ImageHandle || s.before.has(v) {
			return s.Copy(v, args)
		}
		if o.Launch == nil {
			return s.Word(0)
		}
		handle, complete := s.lookUpHandle(v, bounds)
		nonZero[v] = complete
		return handle
	}).rewriter)
	o.simplifyLogic()
}

// lookUpHandle also reports whether the handle cannot be 0.
func (s *respecialiser) lookUpHandle(v ir.Value, bounds *ranges.Analysis) (handle ir.Value, complete bool) {
	words := s.Old.Args(v)
	images, ok := s.elementOf(words[:8])
	if !ok {
		return s.Word(0), false
	}
	most := bounds.Of(images.index).High + 1
	count := min(most, maxTableEntries)
	args := []ir.Value{s.firstOf(images, count), s.Long(0), s.Word(0), s.Word(0), s.Word(0), s.Word(0), s.Word(uint32(images.stride)), s.Word(uint32(count))}
	if samplers, ok := s.elementOf(words[8:]); ok && samplers.index == images.index && samplers.stride == images.stride {
		args[1] = s.firstOf(samplers, count)
	} else if s.before.all(words[8:]) {
		for i, word := range words[8:] {
			args[2+i] = s.carry(word)
		}
	} else {
		return s.Word(0), false
	}
	if args[0] == 0 || args[1] == 0 {
		return s.Word(0), false
	}
	field := func(f ir.TableField) ir.Value {
		return s.Value(ir.ImageTable, ir.I64, uint64(f)<<32|s.Old.Nodes[v].Imm, args...)
	}
	if s.IsConst(s.known(s.Is(field(ir.TableCount), 0)), 1) {
		return s.Word(0), false
	}
	complete = count == most && s.IsConst(s.known(field(ir.TableComplete)), 1)
	index := s.Binary(ir.MinU, s.rewriter.New(images.index), s.Low(field(ir.TableCount)))
	entry := s.Add(field(ir.TableAddress), s.Widen(s.Up(index, 2)))
	return s.Access(ir.Load, ir.Access{Space: ir.Device, Bytes: 4, Align: 4}, s.Truth(true), []ir.Value{entry}), complete
}

// element is where a descriptor is read from: at an invariant, plus a stride times an index.
type element struct {
	address ir.Value // of the load
	offset  uint64
	index   ir.Value
	stride  uint64
}

// elementOf matches words that one scalar load reads from an array.
func (s *specialiser) elementOf(words []ir.Value) (e element, ok bool) {
	f := s.Old
	for i, word := range words {
		if f.Op(word) != ir.Extract || f.Op(f.Arg(word, 0)) != ir.Load {
			return e, false
		}
		load := f.Arg(word, 0)
		if a := f.Nodes[load].Access(); a.Space != ir.Global || a.Flags&(ir.Scalar|ir.Coherent) != ir.Scalar || !f.IsConst(f.Arg(load, 0), 1) {
			return e, false
		}
		address, offset := splitOffset(f, f.Arg(load, 1))
		offset += 4 * f.Nodes[word].Imm
		if i == 0 {
			e.address, e.offset = address, offset
		} else if address != e.address || offset != e.offset+4*uint64(i) {
			return e, false
		}
	}
	e.index, e.stride = s.affine(e.address)
	return e, f.Type(e.index) == ir.I32 && e.stride >= 16 && e.stride <= 1<<12 && e.stride%4 == 0 && !acquiresScalars(f)
}

// affine writes v as an invariant plus a stride times some other value, which is
// v itself if nothing simpler is found.
func (s *specialiser) affine(v ir.Value) (index ir.Value, stride uint64) {
	f, args := s.Old, s.Old.Args(v)
	if len(args) != 2 || s.before.has(args[0]) == s.before.has(args[1]) {
		return v, 1
	}
	op, inner := f.Op(v), args[0]
	if s.before.has(inner) {
		inner = args[1]
		if op != ir.Add {
			return v, 1
		}
	}
	index, stride = s.affine(inner)
	switch by, constant := f.Constant(args[1]); {
	case op == ir.Add, op == ir.Pack, op == ir.And && constant && by == f.Type(v).Ones()&^3 && stride%4 == 0:
		return index, stride
	case op == ir.Mul && constant && by < 1<<16:
		return index, stride * by
	case op == ir.Shl && constant && by < 16:
		return index, stride << by
	}
	return v, 1
}

// firstOf returns the address of element 0, or none if a sum wraps within count elements.
func (s *specialiser) firstOf(e element, count uint64) ir.Value {
	var at func(v ir.Value, index uint64) ir.Value
	at = func(v ir.Value, index uint64) ir.Value {
		if v == e.index {
			return s.Word(uint32(index))
		}
		if s.before.has(v) {
			return s.carry(v)
		}
		return s.Copy(v, []ir.Value{at(s.Old.Arg(v, 0), index), at(s.Old.Arg(v, 1), index)})
	}
	first := at(e.address, 0)
	if !s.holds(s.Is(s.Sub(at(e.address, count-1), first), e.stride*(count-1))) {
		return 0
	}
	return s.Plus(first, int64(e.offset))
}

// usesImageBuiltins reports whether the program may reach a texel by its address.
func (o *optimiser) usesImageBuiltins() bool {
	return o.Has(ir.CallMemory) || slices.Contains(o.Builtins, texture.LocateBuiltin)
}
