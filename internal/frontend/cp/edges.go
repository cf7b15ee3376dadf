package cp

import (
	"math/bits"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/work"
)

// draws reports whether a shape is rasterised, once the faces are known.
func (d *decoder) draws(s work.Shape) bool {
	r := &d.Raster
	return r.Shape == s || r.Shape == work.Triangles && (r.Front.Fill == s || r.Back.Fill == s)
}

// edgeRules decodes PA_SC_EDGERULE. A rule has a bit for each side that is inside.
func (d *decoder) edgeRules() {
	const bottom, top, right, left = 1, 2, 4, 8
	rules := d.open(register.PA_SC_EDGERULE)
	for shape, name := range [...]string{work.Points: "ER_POINT", work.Triangles: "ER_TRI", work.Rectangles: "ER_RECT"} {
		if name != "" && d.draws(work.Shape(shape)) {
			d.refuseUnless(rules, name, top|left, top|right, bottom|left, bottom|right)
			d.Raster.EdgeRules[shape] = work.EdgeRule{Right: rules.get(name)&right != 0, Bottom: rules.get(name)&bottom != 0}
		}
	}
	if !d.draws(work.Lines) {
		return
	}
	// The other bits of a line's rule are not published, so only drivers' values are taken.
	side := uint32(top)
	d.Raster.EdgeRules[work.Lines].Bottom = rules.get("ER_LINE_LR")&bottom != 0
	if d.Raster.EdgeRules[work.Lines].Bottom {
		side = bottom
	}
	d.refuseUnless(rules, "ER_LINE_LR", 0x18|side, 0x28|side)
	d.refuseUnless(rules, "ER_LINE_RL", 0x24|side, 0x28|side)
	d.refuseUnless(rules, "ER_LINE_TB", top|left)
	d.refuseUnless(rules, "ER_LINE_BT", top|left)
}

// edgeFlags decodes which edges of an unfilled triangle are drawn.
func (d *decoder) edgeFlags(outputs setting) {
	r, s := &d.Raster, &d.Vertex.State
	if r.Front.Fill == work.Triangles && r.Back.Fill == work.Triangles {
		return
	}
	r.UsesPrimitiveFlags = s.Stage == work.Vertex || d.open(register.PA_CL_NGG_CNTL).has("INDEX_BUF_EDGE_FLAG_ENA")
	r.UsesEdgeFlag = outputs.has("USE_VTX_EDGE_FLAG")
	s.EdgeFlags, s.VertexFlags = r.UsesPrimitiveFlags && !(s.Stage == work.Primitive && d.Assembly.Geometry), r.UsesEdgeFlag
}

func (d *decoder) stipple() {
	const eachPrimitive, eachPacket = 1, 2
	if !d.open(register.PA_SC_MODE_CNTL_0).has("LINE_STIPPLE_ENABLE") {
		return
	}
	control := d.open(register.PA_SC_LINE_STIPPLE)
	d.refuseUnless(control, "AUTO_RESET_CNTL", eachPrimitive, eachPacket)
	s := work.LineStipple{Repeat: control.get("REPEAT_COUNT") + 1, Pattern: uint16(control.get("LINE_PATTERN"))}
	s.Continues = control.get("AUTO_RESET_CNTL") == eachPacket && d.Raster.Shape == work.Lines
	if control.has("PATTERN_BIT_ORDER") {
		s.Pattern = bits.Reverse16(s.Pattern)
	}
	d.Raster.Stipple = s
}
