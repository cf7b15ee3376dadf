package work

// Statistics are the counts of a pipeline statistics query, in the order in which it has them in memory.
type Statistics struct {
	Pixels              uint64 // that a pixel program ran for, helpers apart
	Unclipped, Exported uint64 // primitives that left the clipper, and that reached it
	VertexRuns          uint64
	GeometryRuns        uint64
	Emitted             uint64 // primitives of a geometry program that is not NGG
	Primitives, Indices uint64 // that were assembled, and the vertices that were read for them
	Patches, DomainRuns uint64
	WorkItems           uint64
}
