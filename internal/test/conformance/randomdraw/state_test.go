package randomdraw

import (
	"maps"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/test/scene"
)

// topology is a PRIM_TYPE, the corners of its shape, and the vertices of its first primitive.
type topology struct {
	number, corners, first int
	list                   bool
}

const rectangle = 4 // as corners

var topologies = func() []topology {
	triangles, strip, fan := topology{4, 3, 3, true}, topology{6, 3, 3, false}, topology{5, 3, 3, false}
	return slices.Concat(slices.Repeat([]topology{triangles, triangles, triangles, strip, strip, fan}, 4), []topology{
		{1, 1, 1, true}, {1, 1, 1, true}, {2, 2, 2, true}, {3, 2, 2, false}, {10, 2, 4, true}, {11, 2, 4, false}, {18, 2, 2, false},
		{12, 3, 6, true}, {13, 3, 6, false}, {17, rectangle, 3, true}, {19, 3, 4, true}, {20, 3, 4, false}, {21, 3, 3, false},
	})
}()

// state is what a pipeline follows from. A family has one or two.
type state struct {
	scene.Draw
	*targets
	topology   topology
	geometry   scene.Geometry
	indexBytes int
	restarts   bool
	instanced  bool

	divided, reciprocal bool // how positions are exported
	nearAtZero, clipped bool
	planes              bool // user clip planes are on
	viewports           int
	depthRange          depthRange
	floatBias           bool
	freeOperand         bool // the stencil operand need not be the 1 of the APIs

	// inexact: some result has last bits that are the host's.
	inexact bool
	// whole: no primitive may be cut. The pixel program would see how its parts share the
	// samples, or a coarse grid would undo the shaking of vertices.
	whole bool
}

type depthRange struct{ scale, offset, low, high float32 }

// usual narrows the choices to what games mostly do, which a host vertex shader can take.
var usual = map[string]int{
	"topology": 24, "programs": 6, "index bytes": 6, "restart index": 1, "tessellation": 1, "provoking last": 1,
	"cull": 1, "planes only cull": 1, "viewports": 1, "unfilled": 1,
}

func newState(c chooser, t *targets, logic int) *state {
	if c.random("usual").IntN(3) == 0 {
		c.narrowed = usual
	}
	s := &state{Draw: scene.NewDraw(), targets: t}
	maps.Copy(s.Registers, t.registers)
	s.Multisample(t.samples)
	s.assembly(c)
	s.clipping(c)
	s.faces(c)
	s.tests(c)
	s.pixels(c, logic)
	s.SetGeometry(s.geometry)
	// With no colours and no guard band, a draw may be as large as the host's viewport, whose sides then cut it.
	s.inexact = s.inexact || !s.clipped && s.Registers[register.CB_TARGET_MASK] == 0
	if !s.inexact && c.chance("coarse grid", 10) {
		s.whole = true
		s.Registers.Set("PA_SU_VTX_CNTL QUANT_MODE=%d", c.below("grid", 5))
	}
	return s
}

func (s *state) assembly(c chooser) {
	s.topology = oneOf(c, "topology", topologies...)
	s.indexBytes = oneOf(c, "index bytes", 0, 0, 0, 2, 2, 4, 1)
	s.restarts, s.instanced = s.indexBytes != 0 && c.chance("restart", 35), c.chance("instances", 50)
	g := &s.geometry
	*g = scene.Geometry{
		Kind: oneOf(c, "programs", scene.Legacy, scene.Legacy, scene.Legacy, scene.Passthrough, scene.Passthrough, scene.Passthrough,
			scene.Culling, scene.Culling, scene.Storing, scene.Emitting, scene.LegacyGeometry),
		Wave64: c.chance("vertex wave64", 50), VertsPerPrim: s.topology.corners, Invocations: 1 + c.sometimes("invocations", 30, 3),
		GroupVertices: oneOf(c, "group vertices", 32, 64, 128, 12), GroupPrimitives: oneOf(c, "group primitives", 32, 64, 128, 5),
	}
	if g.Kind >= scene.Emitting {
		g.VertsPerPrim = min(g.VertsPerPrim, 3)
		g.VertsPerPrim -= min(c.sometimes("fewer corners", 20, 3), g.VertsPerPrim-1)
	} else if domain := c.sometimes("tessellation", 10, 4); domain != 0 {
		const points, lines, clockwise = 0, 1, 2
		output := clockwise + c.below("winding", 2)
		if c.chance("tessellated points", 15) {
			output = points
		} else if domain == 1 {
			output = lines
		}
		s.topology, s.restarts = topology{9, 3, 3, true}, false
		g.Factors, g.GroupPatches, g.VertsPerPrim = 2*domain, oneOf(c, "group patches", 1, 3, 8), min(output+1, 3)
		s.Registers.Set("VGT_TF_PARAM TOPOLOGY=%d PARTITIONING=%d", output, c.below("spacing", 4))
	}
	if g.VertsPerPrim == rectangle { // only a list without indices keeps its right angles
		s.indexBytes, s.restarts = 0, false
	}
	if s.restarts && g.Kind == scene.Storing { // whether a vertex of no primitive is shaded is open
		g.Kind = scene.Legacy
	}
	s.Registers.Set("VGT_PRIMITIVE_TYPE PRIM_TYPE=%d; VGT_INDEX_TYPE INDEX_TYPE=%d; GE_MULTI_PRIM_IB_RESET_EN RESET_EN=%v; VGT_MULTI_PRIM_IB_RESET_INDX =%d",
		s.topology.number, [...]int{1: 2, 2: 0, 4: 1}[s.indexBytes], s.restarts, oneOf(c, "restart index", -1, -1, 7))
	s.Registers.Set("PA_SU_SC_MODE_CNTL PROVOKING_VTX_LAST=%v; VGT_PRIMITIVEID_EN NGG_DISABLE_PROVOK_REUSE=%v", c.chance("provoking last", 25), c.chance("unshared", 10))
}

func (s *state) clipping(c chooser) {
	r, g := s.Registers, &s.geometry
	s.divided, s.reciprocal = c.chance("divided", 6), c.chance("reciprocal", 6)
	s.nearAtZero, s.clipped = !c.chance("near at -w", 25), !c.chance("no clipping", 8)
	r.Set("PA_CL_VTE_CNTL VTX_XY_FMT=%v VTX_Z_FMT=%[1]v VTX_W0_FMT=%v", s.divided, !s.reciprocal)
	r.Set("PA_CL_CLIP_CNTL DX_CLIP_SPACE_DEF=%v CLIP_DISABLE=%v ZCLIP_NEAR_DISABLE=%v ZCLIP_FAR_DISABLE=%v",
		s.nearAtZero, !s.clipped, c.chance("no near plane", 20), c.chance("no far plane", 20))
	g.Distances = c.sometimes("distances", 20, 3)
	if g.Distances != 0 {
		exported := 1<<(4*g.Distances) - 1
		r[register.PA_CL_VS_OUT_CNTL] = uint32(c.sometimes("clip", 80, 256)&0x6b&exported | c.sometimes("cull", 40, 256)&exported<<8)
	}
	s.planes = g.Distances == 0 && c.chance("user planes", 8)
	if s.planes {
		r[register.PA_CL_CLIP_CNTL] |= uint32(1 + c.below("planes", 63))
		r.Set("PA_CL_CLIP_CNTL UCP_CULL_ONLY_ENA=%v", c.chance("planes only cull", 20))
		s.inexact = true
	}
	s.viewports = 1
	if c.chance("viewports", 10) {
		s.viewports = 16
	}
	sized := c.chance("vertex sizes", 40)
	g.Misc = s.viewports > 1 || s.layered || sized
	r.Set("PA_CL_VS_OUT_CNTL USE_VTX_POINT_SIZE=%v USE_VTX_RENDER_TARGET_INDX=%v USE_VTX_VIEWPORT_INDX=%v", sized, s.layered && !c.chance("first layer only", 15), s.viewports > 1)

	ranges := []depthRange{{1, 0, 0, 1}, {0.5, 0.5, 0, 1}, {-1, 1, 0, 1}, {0.5, 0.25, 0.25, 0.75}, {1, 0, 0.25, 0.5}, {0, 0.5, 0.5, 0.5}, {2, -0.5, -0.5, 1.5}}
	s.depthRange = ranges[c.sometimes("depth range", 40, len(ranges))]
	r.Set("DB_RENDER_OVERRIDE DISABLE_VIEWPORT_CLAMP=%v", c.chance("no depth clamp", 10))
}

func (s *state) faces(c chooser) {
	const filled = 2
	r, front, back := s.Registers, filled, filled
	cull := oneOf(c, "culling", 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 2, 2, 3)
	r.Set("PA_SU_SC_MODE_CNTL CULL_FRONT=%d CULL_BACK=%d FACE=%d", cull&1, cull>>1, c.below("face", 2))
	if s.geometry.VertsPerPrim == 3 && c.chance("unfilled", 10) {
		front, back = filled-c.below("front fill", 3), filled-c.below("back fill", 3)
		r.Set("PA_SU_SC_MODE_CNTL POLY_MODE=1 POLYMODE_FRONT_PTYPE=%d POLYMODE_BACK_PTYPE=%d", front, back)
		r.Set("PA_CL_NGG_CNTL INDEX_BUF_EDGE_FLAG_ENA=%v", c.chance("edge flags", 50))
	}
	if c.chance("OpenGL's edge rules", 30) {
		r.Set("PA_SC_EDGERULE =%d", [...]uint32{0xaa959a6a, 0xaaaaa95a}[c.below("in a window", 2)])
	}
	if s.geometry.VertsPerPrim == 2 || front == 1 || back == 1 {
		r.Set("PA_SC_LINE_CNTL DX10_DIAMOND_TEST_ENA=%v EXPAND_LINE_WIDTH=%v PERPENDICULAR_ENDCAP_ENA=%v", c.chance("diamonds", 40), c.chance("sloped width", 25), c.chance("square lines", 25))
		s.inexact = true
	}
	if s.depth == nil || s.planes || !c.chance("bias", 15) {
		return
	}
	s.inexact, s.floatBias = true, s.depth.Target.Format == depth32
	bits, unit := 16, float32(1<<10)
	if s.floatBias {
		bits, unit = 23, 1<<18
	}
	r.Set("PA_SU_SC_MODE_CNTL POLY_OFFSET_FRONT_ENABLE=1 POLY_OFFSET_BACK_ENABLE=%v POLY_OFFSET_PARA_ENABLE=%v", !c.chance("no back bias", 15), !c.chance("no bias of lines", 25))
	r.Set("PA_SU_POLY_OFFSET_DB_FMT_CNTL POLY_OFFSET_NEG_NUM_DB_BITS=%d POLY_OFFSET_DB_IS_FLOAT_FMT=%v", -bits, s.floatBias)
	slope, units := oneOf[float32](c, "slope", 0, 16, -8), unit*oneOf[float32](c, "units", 0, 1, -3)
	other := oneOf[float32](c, "back bias", 1, 1, 1, -1)
	r.SetFloats(register.PA_SU_POLY_OFFSET_CLAMP, oneOf[float32](c, "bias clamp", 0, 0, 0.02, -0.02), slope, units, slope*other, units*other)
}

func (s *state) tests(c chooser) {
	const always = 7
	r := s.Registers
	compare := func(name string) int { return oneOf(c, name, always, 1, 1, 2, 3, 3, 4, 5, 6, 0) }
	if s.depth != nil && !c.chance("no depth test", 10) {
		r.Set("DB_DEPTH_CONTROL Z_ENABLE=1 ZFUNC=%d Z_WRITE_ENABLE=%v", compare("depth test"), !c.chance("no depth writes", 25))
	}
	if s.depth != nil && c.chance("bounds", 5) {
		r.Set("DB_DEPTH_CONTROL DEPTH_BOUNDS_ENABLE=1")
		r.SetFloats(register.DB_DEPTH_BOUNDS_MIN, 0.25+s.depthNudge()/2, 0.75+s.depthNudge()/2)
	}
	if s.stencil == nil || c.chance("no stencil test", 10) {
		return
	}
	s.freeOperand = c.chance("free operand", 15)
	r.Set("DB_DEPTH_CONTROL STENCIL_ENABLE=1 BACKFACE_ENABLE=%v", c.chance("two faces", 50))
	for _, face := range []string{"", "_BF"} {
		r.Set("DB_DEPTH_CONTROL STENCILFUNC%s=%d", face, compare("stencil test"+face))
		r.Set("DB_STENCILREFMASK%s STENCILMASK%[1]s=%d STENCILWRITEMASK%[1]s=%[3]d", face,
			oneOf(c, "test mask"+face, 0xff, 0xff, 0x0f, 0x81, 0), oneOf(c, "write mask"+face, 0xff, 0xff, 0x0f, 0xf0, 0))
		for _, outcome := range []string{"STENCILFAIL", "STENCILZPASS", "STENCILZFAIL"} {
			op := oneOf(c, outcome+face, 0, 0, 1, 3, 3, 5, 6, 7, 8, 9)
			if s.freeOperand {
				op = c.sometimes("any "+outcome+face, 40, 16)
			}
			r.Set("DB_STENCIL_CONTROL %s=%d", outcome+face, op)
		}
	}
	r.Set("DB_DEPTH_VIEW Z_READ_ONLY=%v STENCIL_READ_ONLY=%v", c.chance("depth read only", 4), c.chance("stencil read only", 4))
}
