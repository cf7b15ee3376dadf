package stage

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
	"github.com/wavelift/wavelift/internal/work"
)

// stage is what a Vertex and a Fragment have in common as a spirv.Stage.
type stage struct {
	exported [work.Outputs]bool
	w        *writer
	exports  [work.Outputs]spv.ID // variables
}

// writeTo makes f the function that is written.
func (s *stage) writeTo(f *spv.Function) *writer {
	if s.w == nil || s.w.m != f.Module {
		s.w = newWriter(f)
		for out, exported := range s.exported {
			if exported {
				s.exports[out] = f.Module.Global(spv.StorageClassPrivate, s.w.u32, f.Module.U32(0))
			}
		}
	}
	s.w.Function = f
	return s.w
}

// Export keeps a value for End.
func (s *stage) Export(f *spv.Function, imm uint64, value spv.ID) {
	s.writeTo(f).Do(spv.OpStore, s.exports[imm], value)
}

func (s *stage) exportOf(out work.Output) spv.ID {
	if !s.exported[out] {
		return s.w.m.U32(0)
	}
	return s.w.Op(spv.OpLoad, s.w.u32, s.exports[out])
}

// Err is what went wrong while the module was written.
func (s *stage) Err() error {
	if s.w == nil { // it came from the disk
		return nil
	}
	return s.w.err
}

// HasFindings reports whether writing the module showed that it cannot be used.
func (s *stage) HasFindings() bool { return s.Err() != nil }

// VertexSet is where a vertex shader finds what package abi has in set 0, since
// the fragment shader beside it has parameters of its own.
const VertexSet = 1

// InVertexSet returns a copy of a translated module that uses VertexSet.
func InVertexSet(module []uint32) []uint32 {
	const header = 5
	module = slices.Clone(module)
	for rest := module[header:]; len(rest) > 0; rest = rest[rest[0]>>16:] {
		if spv.Op(rest[0]&0xffff) == spv.OpDecorate && spv.Decoration(rest[2]) == spv.DecorationDescriptorSet {
			rest[3] = VertexSet
		}
	}
	return module
}
