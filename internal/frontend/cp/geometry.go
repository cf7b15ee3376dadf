package cp

import (
	"cmp"
	"math"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// boundingBoxes is DI_PT_2D_RECTANGLE.
const boundingBoxes = 7

// topologies is indexed by VGT_PRIMITIVE_TYPE.
var topologies = map[uint32]struct {
	topology work.Topology
	shape    work.Shape
}{
	1: {work.PointList, work.Points}, 2: {work.LineList, work.Lines}, 3: {work.LineStrip, work.Lines},
	4: {work.TriangleList, work.Triangles}, 5: {work.TriangleFan, work.Triangles}, 6: {work.TriangleStrip, work.Triangles},
	boundingBoxes: {work.RectangleList, work.Rectangles}, 9: {work.Patches, work.Triangles},
	10: {work.LineListAdjacent, work.Lines}, 11: {work.LineStripAdjacent, work.Lines},
	12: {work.TriangleListAdjacent, work.Triangles}, 13: {work.TriangleStripAdjacent, work.Triangles},
	17: {work.RectangleList, work.Rectangles}, 18: {work.LineLoop, work.Lines},
	19: {work.QuadList, work.Triangles}, 20: {work.QuadStrip, work.Triangles}, 21: {work.Polygon, work.Triangles},
}

// maxGraphicsGroup is the most lanes in a group of a graphics stage.
const maxGraphicsGroup = 256

// geometry decodes all that comes before the rasteriser.
func (d *decoder) geometry() {
	stages, kind := d.open(register.VGT_SHADER_STAGES_EN), d.open(register.VGT_PRIMITIVE_TYPE)
	t, known := topologies[kind.get("PRIM_TYPE")]
	if !known {
		d.refuseValue(kind, "PRIM_TYPE")
	}
	d.Raster.Shape, d.Raster.BoundingBoxes = t.shape, kind.get("PRIM_TYPE") == boundingBoxes
	d.Assembly = work.Assembly{
		Topology: t.topology, FirstInstance: d.open(register.VGT_INSTANCE_BASE_ID).bits,
		IndexOffset: d.open(register.GE_INDX_OFFSET).bits, MinIndex: d.open(register.GE_MIN_VTX_INDX).bits, MaxIndex: d.read(maxIndex),
		Invocations: 1, Amplification: 1,
	}
	d.indices()
	if stages.has("HS_EN") != (t.topology == work.Patches) {
		d.unsupported("PRIM_TYPE=%d and HS_EN=%d", kind.get("PRIM_TYPE"), stages.get("HS_EN"))
	} else if t.topology == work.Patches {
		d.tessellation(stages)
	}
	if stages.has("PRIMGEN_EN") {
		d.primitiveStage(stages)
	} else {
		d.vertexStage(stages)
	}
	d.fastLaunch(stages)
	d.streamOut()
	outputs, s := d.open(register.PA_CL_VS_OUT_CNTL), &d.Vertex.State
	if d.Rings.Bytes != 0 {
		d.Geometry.State.Tessellated = t.topology == work.Patches
	} else {
		s.Tessellated = t.topology == work.Patches
	}
	s.Vectors = [3]bool{outputs.has("VS_OUT_MISC_VEC_ENA"), outputs.has("VS_OUT_CCDIST0_VEC_ENA"), outputs.has("VS_OUT_CCDIST1_VEC_ENA")}
}

func (d *decoder) indices() {
	const fromMemory, counted = 0, 2
	a, initiator, kind := &d.Assembly, d.open(drawInitiator), d.open(indexType)
	if source := initiator.get("SOURCE_SELECT"); source != fromMemory {
		if source != counted {
			d.refuseValue(initiator, "SOURCE_SELECT")
		}
		return
	}
	a.IndexBytes = [4]uint32{2, 4, 1}[kind.get("INDEX_TYPE")]
	if a.IndexBytes == 0 {
		d.refuseValue(kind, "INDEX_TYPE")
	}
	if swap := kind.bits >> 2 & 3; swap != 0 {
		d.unsupported("indices whose bytes are swapped (SWAP_MODE=%d)", swap)
	}

	restart := d.open(register.GE_MULTI_PRIM_IB_RESET_EN)
	a.Restart, a.RestartIndex = restart.has("RESET_EN"), d.open(register.VGT_MULTI_PRIM_IB_RESET_INDX).bits
	if !restart.has("MATCH_ALL_BITS") {
		a.RestartIndex &= 1<<(8*a.IndexBytes) - 1
	}
}

// programRegisters are where one stage's program is described. Only merged stages
// have a table, and the address of a second half.
type programRegisters struct{ address, resources, userData, table, secondHalf register.ID }

var (
	hullRegisters      = programRegisters{register.SPI_SHADER_PGM_LO_LS, register.SPI_SHADER_PGM_RSRC1_HS, register.SPI_SHADER_USER_DATA_HS_0, register.SPI_SHADER_USER_DATA_ADDR_LO_HS, register.SPI_SHADER_PGM_LO_HS}
	primitiveRegisters = programRegisters{register.SPI_SHADER_PGM_LO_ES, register.SPI_SHADER_PGM_RSRC1_GS, register.SPI_SHADER_USER_DATA_GS_0, register.SPI_SHADER_USER_DATA_ADDR_LO_GS, register.SPI_SHADER_PGM_LO_GS}
	vertexRegisters    = programRegisters{register.SPI_SHADER_PGM_LO_VS, register.SPI_SHADER_PGM_RSRC1_VS, register.SPI_SHADER_USER_DATA_VS_0, 0, 0}
	pixelRegisters     = programRegisters{register.SPI_SHADER_PGM_LO_PS, register.SPI_SHADER_PGM_RSRC1_PS, register.SPI_SHADER_USER_DATA_PS_0, 0, 0}
)

// program decodes what all stages have in common, for groups of at least some
// lanes. It returns the second of the resource registers, for the rest.
func (d *decoder) program(p *work.Dispatch, stage work.Stage, at programRegisters, wave32 bool, lanes uint32) setting {
	first, second := d.open(at.resources), d.nth(at.resources, 1, 1)
	d.refuseSet(first, "PRIV")
	d.refuseSet(second, "TRAP_PRESENT") // without a handler, the exception enables that drivers leave set do nothing
	const computeOverflowBit = 26
	s := work.State{
		Graphics: work.Graphics{Stage: stage}, GPU: d.gpu, Wave: 64,
		Mode:          work.ModeOf(first.bits&^(1<<computeOverflowBit) | first.get("FP16_OVFL")<<computeOverflowBit),
		SharedVGPRs:   second.get("SHARED_VGPR_CNT") * sharedVGPRBlock,
		BorderColors:  address(d.open(register.TA_BC_BASE_ADDR), d.open(register.TA_BC_BASE_ADDR_HI)),
		UserSGPRs:     second.get("USER_SGPR") | second.get("USER_SGPR_MSB")<<5,
		ScratchOffset: second.has("SCRATCH_EN"),
	}
	if wave32 {
		s.Wave, s.SharedVGPRs = 32, 0
	}
	s.VGPRs = (first.get("VGPRS")+1)*vgprBlockDwords/s.Wave + s.SharedVGPRs
	s.Group = [3]uint32{(max(lanes, 1) + s.Wave - 1) / s.Wave * s.Wave, 1, 1}
	if s.ScratchOffset {
		s.ScratchBytes = d.open(register.SPI_TMPRING_SIZE).get("WAVESIZE") * scratchBlockBytes / s.Wave
	}
	if s.UserSGPRs > work.TableData {
		d.unsupported("%d user SGPRs in %v", s.UserSGPRs, second.id)
	}
	if lanes > maxGraphicsGroup {
		d.unsupported("%d lanes in a group of its %v program", lanes, stage)
	}

	*p = work.Dispatch{Program: work.Program{Entry: address(d.open(at.address), d.nth(at.address, 1, 1))}, State: s}
	d.programs = append(d.programs, decodedProgram{p, at})
	return second
}

func (d *decoder) allocateLDS(p *work.Dispatch, resources setting, name string) {
	p.State.LDSBytes = resources.get(name) * ldsBlockBytes
	if p.State.LDSBytes > work.MaxLDSBytes {
		d.refuseValue(resources, name)
	}
}

// mergedStage decodes a program that is given both vertices and primitives.
func (d *decoder) mergedStage(p *work.Dispatch, stages setting, outputLanes uint32) {
	a, sizes, instancing := &d.Assembly, d.open(register.VGT_GS_ONCHIP_CNTL), d.open(register.VGT_GS_INSTANCE_CNT)
	a.Geometry = stages.has("GS_EN")
	if a.Geometry && instancing.has("ENABLE") {
		a.Invocations = max(instancing.get("CNT"), 1)
	}
	// A group has room for one primitive, whatever the registers say.
	const maxVertsPerPrim = 6
	a.GroupVertices = max(sizes.get("ES_VERTS_PER_SUBGRP"), maxVertsPerPrim)
	a.GroupPrimitives = max(sizes.get("GS_PRIMS_PER_SUBGRP"), 1) * a.Invocations
	if d.gpu.AGC && stages.has("PRIMGEN_EN") && !stages.has("HS_EN") {
		d.limitAGCGroups(maxVertsPerPrim)
	}
	if instancing.has("EN_MAX_VERT_OUT_PER_GS_INSTANCE") {
		a.GroupPrimitives = 1
	}
	lanes := max(a.GroupVertices, a.GroupPrimitives, outputLanes)
	d.allocateLDS(p, d.program(p, work.Primitive, primitiveRegisters, stages.has("GS_W32_EN"), lanes), "LDS_SIZE")
	p.State.VertexStride = d.open(register.VGT_ESGS_RING_ITEMSIZE).get("ITEMSIZE")
}

// outputShape decodes what a stream of such a program is made of.
func (d *decoder) outputShape(stream int) work.Shape {
	output := d.open(register.VGT_GS_OUT_PRIM_TYPE)
	name := output.fields[stream*int(output.get("UNIQUE_TYPE_PER_STREAM"))].Name
	const rectangleList = 4 // whose corners are never those of a bounding box
	switch shape := output.get(name); {
	case shape < rectangleList:
		return work.Shape(shape)
	case shape > rectangleList:
		d.refuseValue(output, name)
	}
	d.Raster.BoundingBoxes = false
	return work.Rectangles
}

func (d *decoder) primitiveStage(stages setting) {
	a, s := &d.Assembly, &d.Vertex.State
	primitives := max(d.open(register.GE_NGG_SUBGRP_CNTL).get("PRIM_AMP_FACTOR"), 1)
	vertices := primitives
	if stages.has("GS_EN") {
		vertices = cmp.Or(d.open(register.VGT_GS_MAX_VERT_OUT).get("MAX_VERT_OUT"), primitives)
	}
	a.Amplification = max(vertices, primitives)
	d.mergedStage(&d.Vertex, stages, max(d.open(register.GE_MAX_OUTPUT_PER_SUBGROUP).get("MAX_VERTS_PER_SUBGROUP"), a.Amplification))
	if a.Geometry { // a group takes no more primitives than it has lanes to export
		s.EmittedVertices, s.EmittedPrimitives, a.GroupPrimitives = vertices, primitives, min(a.GroupPrimitives, s.Group[0]/a.Amplification)
	}
	a.Unshared = d.open(register.VGT_PRIMITIVEID_EN).has("NGG_DISABLE_PROVOK_REUSE")
	s.Passthrough, s.Payload = stages.has("PRIMGEN_PASSTHRU_EN"), d.open(register.VGT_DRAW_PAYLOAD_CNTL).has("EN_PRIM_PAYLOAD")
	d.Raster.Shape = d.outputShape(0) // whatever the topology
}

func (d *decoder) vertexStage(stages setting) {
	resources, s := d.program(&d.Vertex, work.Vertex, vertexRegisters, stages.has("VS_W32_EN"), 1), &d.Vertex.State
	d.refuseSet(resources, "PC_BASE_EN", "DISPATCH_DRAW_EN")
	d.refuseSet(d.open(register.VGT_DRAW_PAYLOAD_CNTL), "EN_PRIM_PAYLOAD")
	s.Streams, s.StreamBuffers = resources.has("SO_EN"), uint8(resources.bits>>resources.field("SO_BASE0_EN").Low&15)
	if a := &d.Assembly; stages.has("GS_EN") {
		d.geometryStage(stages)
	} else {
		a.GroupVertices, a.GroupPrimitives, a.Unshared = s.Wave, s.Wave, d.open(register.VGT_PRIMITIVEID_EN).has("PRIMITIVEID_EN")
	}
}

// geometryStage decodes a geometry program that is not NGG.
func (d *decoder) geometryStage(stages setting) {
	const ringBlockBytes = 256
	d.mergedStage(&d.Geometry, stages, 0)
	r, s := &d.Rings, &d.Geometry.State
	r.Bytes, r.MaxVertices = min(d.open(register.VGT_GSVS_RING_SIZE).bits, 1<<23)*ringBlockBytes, d.open(register.VGT_GS_MAX_VERT_OUT).get("MAX_VERT_OUT")
	for stream := range work.MaxStreams {
		r.Shapes[stream] = d.outputShape(stream)
		if stream > 0 {
			r.Starts[stream] = d.nth(register.VGT_GSVS_RING_OFFSET_1, 1, stream-1).get("OFFSET")
		}
	}
	r.Starts[work.MaxStreams] = d.open(register.VGT_GSVS_RING_ITEMSIZE).get("ITEMSIZE")
	s.RingBytes = 4 * s.Wave * max(r.Starts[work.MaxStreams], 1)
	if r.Starts[work.MaxStreams] == 0 {
		r.Bytes = math.MaxInt32 // its vertices have no data, so it needs no ring
	} else if r.Bytes < s.RingBytes*s.Waves() {
		d.unsupported("a VGT_GSVS_RING_SIZE of %d bytes, too small for one group", r.Bytes)
	}
	r.Rasterised = d.open(register.VGT_STRMOUT_CONFIG).get("RAST_STREAM")
	d.Raster.Shape = r.Shapes[r.Rasterised%work.MaxStreams]
}

func (d *decoder) tessellation(stages setting) {
	const points, lines, clockwise = 0, 1, 2
	config, kind, ring := d.open(register.VGT_LS_HS_CONFIG), d.open(register.VGT_TF_PARAM), d.open(register.VGT_HS_OFFCHIP_PARAM)
	output := kind.get("TOPOLOGY")
	d.Tessellation = work.Tessellation{
		InputPoints: config.get("HS_NUM_INPUT_CP"), OutputPoints: config.get("HS_NUM_OUTPUT_CP"), GroupPatches: config.get("NUM_PATCHES"),
		Domain: work.Domain(kind.get("TYPE")), Spacing: work.Spacing(kind.get("PARTITIONING")),
		Points: output == points, Clockwise: output == clockwise,
		MinFactor: d.open(register.VGT_HOS_MIN_TESS_LEVEL).float(), MaxFactor: cmp.Or(d.open(register.VGT_HOS_MAX_TESS_LEVEL).float(), 64),
		Factors: memory.Range{
			Start: address(d.open(register.VGT_TF_MEMORY_BASE), d.open(register.VGT_TF_MEMORY_BASE_HI)),
			Size:  4 * uint64(d.open(register.VGT_TF_RING_SIZE).get("SIZE")),
		},
		Buffers: ring.get("OFFCHIP_BUFFERING") + 1, BufferBytes: 32 << 10 >> ring.get("OFFCHIP_GRANULARITY"),
	}
	t := &d.Tessellation
	switch {
	case t.Domain > work.QuadDomain:
		d.refuseValue(kind, "TYPE")
	case t.Spacing > work.EvenSpacing:
		d.refuseValue(kind, "PARTITIONING")
	case output > clockwise+1 || output != points && (output == lines) != (t.Domain == work.Isolines):
		d.refuseValue(kind, "TOPOLOGY")
	case t.InputPoints == 0 || t.OutputPoints == 0 || t.GroupPatches == 0:
		d.unsupported("no patches or no control points in %v", config.id)
	case t.Factors.Size < uint64(t.GroupPatches*4*t.Domain.Factors()):
		d.unsupported("a VGT_TF_RING_SIZE of %d bytes, too small for one group", t.Factors.Size)
	}
	d.Raster.Shape = work.Shape(min(output, clockwise))

	resources := d.program(&d.Hull, work.Hull, hullRegisters, stages.has("HS_W32_EN"), t.GroupPatches*max(t.InputPoints, t.OutputPoints))
	d.allocateLDS(&d.Hull, resources, "LDS_SIZE")
}
