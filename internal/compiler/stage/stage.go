package stage

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
	"github.com/wavelift/wavelift/internal/work"
)

// exporter is what the kinds of spirv.Stage have in common.
type exporter struct {
	exported [work.Outputs]bool
	w        *writer
	exports  map[export]spv.ID // variables
	slot     int               // whose exports exportOf reads
}

type export struct {
	work.Output
	slot int
}

// writeTo makes f the function that is written.
func (s *exporter) writeTo(f *spv.Function) *writer {
	if s.w == nil || s.w.m != f.Module {
		s.w, s.exports = newWriter(f), map[export]spv.ID{}
	}
	s.w.Function = f
	return s.w
}

func (s *exporter) variable(e export) spv.ID {
	if s.exports[e] == 0 {
		s.exports[e] = s.w.m.Global(spv.StorageClassPrivate, s.w.u32, s.w.m.U32(0))
	}
	return s.exports[e]
}

// Export keeps a value for End.
func (s *exporter) Export(f *spv.Function, imm uint64, slot int, value spv.ID) {
	w := s.writeTo(f)
	w.Do(spv.OpStore, s.variable(export{work.Output(imm), slot}), value)
}

func (s *exporter) exportOf(out work.Output) spv.ID {
	if !s.exported[out] {
		return s.w.m.U32(0)
	}
	return s.w.Op(spv.OpLoad, s.w.u32, s.variable(export{out, s.slot}))
}

// Err is what went wrong while the module was written.
func (s *exporter) Err() error {
	if s.w == nil { // it came from the disk
		return nil
	}
	return s.w.err
}

// HasFindings reports whether writing the module showed that it cannot be used.
func (s *exporter) HasFindings() bool { return s.Err() != nil }

// VertexSet is where a vertex shader finds what package abi has in set 0, since
// the fragment shader beside it has parameters of its own.
const VertexSet = 1

// InVertexSet returns a copy of a translated module that uses VertexSet.
func InVertexSet(module []uint32) []uint32 {
	const header = 5
	module = slices.Clone(module)
	for rest := module[header:]; len(rest) > 0; rest = rest[rest[0]>>16:] {
		if spv.Op(rest[0]&0xffff) == spv.OpDecorate && spv.Decoration(rest[2]) == spv.DecorationDescriptorSet && rest[3] == 0 {
			rest[3] = VertexSet
		}
	}
	return module
}
