package geometry

import "github.com/wavelift/wavelift/internal/work"

// countAssembled counts the vertices and the primitives of all instances.
func (f *feeder) countAssembled() error {
	var indices, primitives uint64
	for start := uint64(0); start < uint64(f.Assembly.Count) && f.err == nil; start++ {
		run := uint64(f.runFrom(uint32(start)))
		indices, start = indices+run, start+run
	}
	err := f.assemble(func(id uint32, _ []uint32) error {
		primitives = uint64(id) + 1
		return f.ctx.Err()
	})
	f.Statistics.Indices += indices * uint64(f.Assembly.Instances)
	f.Statistics.Primitives += primitives * uint64(f.Assembly.Instances)
	return err
}

// countRuns counts the lanes of a batch. Those that only copy what a geometry program emitted do not count.
func (f *feeder) countRuns(stage *work.Dispatch, b *Batch) {
	var vertices, primitives uint64
	for g := range b.Groups {
		vertices, primitives = vertices+uint64(b.Group[work.VertexCount][g]), primitives+uint64(b.Group[work.PrimitiveCount][g])
	}
	switch s := f.Statistics; {
	case stage == &f.Hull:
		s.VertexRuns, s.Patches = s.VertexRuns+vertices, s.Patches+vertices/uint64(f.Tessellation.InputPoints)
	case stage != f.front.stage:
	case f.Assembly.Topology == work.Patches:
		s.DomainRuns += vertices
	default:
		s.VertexRuns += vertices
	}
	if stage == f.front.stage && f.Assembly.Geometry {
		f.Statistics.GeometryRuns += primitives
	}
}
