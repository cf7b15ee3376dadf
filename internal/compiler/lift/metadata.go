package lift

import (
	"slices"

	"github.com/wavelift/wavelift/internal/amd/metadata"
	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// requireUncompressed refuses an image whose metadata says that its texels are not
// in their places. Back ends carry out such clears before the program starts,
// wherever they can find the descriptor: this catches the other cases, with a built-in
// that takes the texels last. It follows the layout, at which a back end may eliminate a clear.
func (l *lifter) requireUncompressed(i image, pending *builtin.Function, texels ...[]ir.Value) {
	const depthTiling, stencilFormat, firstFMask, fMasks = 24, 5, 156, 13
	words := i.words
	format := l.Bits(words[1], 20, 9)
	compressed := l.AndNot(l.Bit(words[6], 21), l.LtU(l.Plus(format, -firstFMask), l.Word(fMasks)))
	compressed = l.NonZero(l.Known(l.Number(l.AndNot(compressed, i.onHost))))
	if l.findings.choosesImages || l.state.KeepsClears {
		chip, lanes := metadata.ChipOf(l.state.GPU), l.And(i.lanes, compressed)
		found := l.callAnywhere(pending, lanes, []ir.Value{l.Truth(chip.RBPlus), l.Word(chip.FragmentBits)}, i.shape, i.layout, words, slices.Concat(texels...))
		l.Stop(l.And(lanes, found[1]), fastCleared, found[0])
		return
	}
	reads := l.And(compressed, l.Any(l.exec()))
	// The back end has seen to the clears. Reading the first word makes unmapped metadata a fault.
	at := l.Up(l.Pack(l.Or(l.Down(words[6], 24), l.Up(words[7], 8)), l.Down(words[7], 24)), 8)
	key := l.direct(ir.Global, at)(ir.Load, ir.Access{Bytes: 4, Align: 4, Flags: ir.Scalar}, reads)[0]

	depthPlain := l.Select(l.Is(format, stencilFormat), l.NonZero(l.Bits(key, 8, 2)), l.Is(l.Bits(key, 0, 4), 15))
	plain := l.Select(l.Is(l.Bits(words[3], 20, 5), depthTiling), depthPlain, l.Is(l.Bits(key, 0, 8), 255))
	l.Stop(l.AndNot(reads, plain), fastCleared, key)
}

var fastCleared = ir.Problem{What: "a fast-cleared image (metadata %#x) whose descriptor is chosen at run time, or in a module that runs by itself, is not supported"}

// choosesImages reports whether Images may miss a descriptor, whatever the launch.
func choosesImages(f *ir.Func, layouts []ir.Value) bool {
	if len(layouts) == 0 {
		return false
	}
	// After s_dcache_inv, a descriptor may be one that the program has stored itself.
	if f.Some(func(v ir.Value) bool { return f.Op(v) == ir.Fence && ir.FenceKind(f.Nodes[v].Imm) == ir.AcquireScalar }) {
		return true
	}
	e := valuesAt(f, new(work.Dispatch), zeros{})
	e.certain = true
	return slices.ContainsFunc(layouts, func(v ir.Value) bool {
		_, known := e.EvalAll(nil, f.Args(v))
		return !known
	})
}

// zeros is memory that is all mapped.
type zeros struct{}

func (zeros) Read(memory.Address, []byte) error { return nil }

// Images returns the image descriptors that follow from a dispatch's user data
// and from what is in memory when it starts.
func (p *Program) Images(d *work.Dispatch, m memory.Reader) (descriptors [][8]uint32) {
	if p.layouts == nil {
		return nil
	}
	e := valuesAt(p.Func, d, m)
next:
	for _, v := range p.layouts {
		var words [8]uint32
		for i, arg := range p.Func.Args(v)[1:] {
			word, known := e.Eval(arg)
			if !known {
				continue next
			}
			words[i] = uint32(word)
		}
		descriptors = append(descriptors, words)
	}
	return descriptors
}

func findLayouts(f *ir.Func) (calls []ir.Value) {
	if !slices.Contains(f.Builtins, texture.LayoutOfBuiltin) {
		return nil
	}
	for v := range f.All {
		if f.Op(v) == ir.Call && f.Callee(v) == texture.LayoutOfBuiltin {
			calls = append(calls, v)
		}
	}
	return calls
}
