package cp

import (
	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/pm4"
)

// This file has what is particular to the streams of the PS5's graphics library, AGC.

// agcDefaults are the context registers whose default in the library is not their CLEAR_STATE
// value. The OOPS project read them from a console: version 0xd of sceAgcGetRegisterDefaults2,
// and of its internal counterpart.
var agcDefaults = []struct {
	first         register.ID
	value         uint32
	count, stride register.ID
}{
	{register.DB_COUNT_CONTROL, agcCountControl, 1, 0},
	{register.DB_DFSM_CONTROL, 2, 1, 0},
	{register.DB_Z_INFO, 0x8000_0180, 1, 0},
	{register.DB_STENCIL_INFO, 0x2000_0180, 1, 0},
	{register.DB_STENCILREFMASK, 0, 2, 1},
	{register.DB_EQAA, 0x1_0000, 1, 0},
	{register.DB_HTILE_SURFACE, 0x4_0000, 1, 0},
	{register.DB_ALPHA_TO_MASK, 0xaa00, 1, 0},

	{register.CB_TARGET_MASK, 0, 1, 0},
	{register.CB_SHADER_MASK, 0, 1, 0},
	{register.CB_DCC_CONTROL, 0x10, 1, 0},
	{register.CB_BLEND0_CONTROL, 0x2001_0001, 8, 1},
	{register.CB_COLOR_CONTROL, 0xcc_0010, 1, 0},
	{register.CB_COLOR0_DCC_CONTROL, 0x48, 8, 15},
	{register.CB_COLOR0_ATTRIB3, 0x08c6_c000, 8, 1},

	{register.PA_CL_VPORT_XSCALE, 0x3f80_0000, 3 * 16, 2}, // 1.0 along each axis of each viewport
	{register.PA_CL_CLIP_CNTL, 0, 1, 0},
	{register.PA_CL_VTE_CNTL, 0x43f, 1, 0},
	{register.PA_STEREO_CNTL, 0x400_0000, 1, 0},
	{register.PA_SU_SC_MODE_CNTL, 0x240, 1, 0},
	{register.PA_SU_SMALL_PRIM_FILTER_CNTL, 0x21, 1, 0},
	{register.PA_SU_POINT_SIZE, 0x8_0008, 1, 0},
	{register.PA_SU_POINT_MINMAX, 0xffff_0000, 1, 0},
	{register.PA_SU_LINE_CNTL, 8, 1, 0},
	{register.PA_SU_POLY_OFFSET_DB_FMT_CNTL, 0x1e9, 1, 0},
	{register.PA_SU_VTX_CNTL, 0x2d, 1, 0},
	{register.PA_SC_CLIPRECT_0_BR, 0x2000_2000, 4, 2},
	{register.PA_SC_VPORT_ZMAX_0, 0, 16, 2},
	{register.PA_SC_MODE_CNTL_0, 2, 1, 0},
	{register.PA_SC_MODE_CNTL_1, 0x602_0000, 1, 0},
	{register.PA_SC_BINNER_CNTL_0, 0x1fd_2002, 1, 0},
	{register.PA_SC_BINNER_CNTL_1, 0x3ff_0080, 1, 0},
	{register.PA_SC_CONSERVATIVE_RASTERIZATION_CNTL, 0x6000, 1, 0},
	{register.PA_SC_NGG_MODE_CNTL, 0x202, 1, 0},

	{register.SPI_INTERP_CONTROL_0, 1, 1, 0},

	{register.VGT_MULTI_PRIM_IB_RESET_INDX, 0xffff_ffff, 1, 0},
	{register.VGT_GS_OUT_PRIM_TYPE, 2, 1, 0},
	{register.VGT_GS_MAX_VERT_OUT, 0x400, 1, 0},
	{register.VGT_TESS_DISTRIBUTION, 0x8810_1000, 1, 0},
	{register.VGT_SHADER_STAGES_EN, 0x2000, 1, 0},
}

func (q *queue) setAGCDefaults() {
	for _, run := range agcDefaults {
		for i := range run.count {
			q.set(run.first+i*run.stride, run.value)
		}
	}
}

// beginAGC does what the console does before each submission.
func (q *queue) beginAGC() { q.set(register.GE_MULTI_PRIM_IB_RESET_EN, 0) }

// agcCountControl has samples counted all the time, from a start that nobody knows.
const agcCountControl = 0x1100_0100

// countsUnseen reports whether a draw's samples would only be counted because that is the
// library's default, and before any query could take a difference.
func (d *decoder) countsUnseen(control setting) bool {
	return d.gpu.AGC && control.bits == agcCountControl && !d.queried
}

// noteQuery makes every later draw count, if its registers say so.
func (p *Processor) noteQuery() {
	if graphics := p.queues[Graphics]; graphics != nil && p.gpu.AGC && !p.queried {
		graphics.draws = drawCache{hash: graphics.draws.hash}
	}
	p.queried = true
}

// limitAGCGroups keeps an NGG group within the sizes in GE_CNTL too. Sony's compiler has every
// wave send GS_ALLOC_REQ for itself, and relies on those to give a group one wave.
func (d *decoder) limitAGCGroups(leastVertices uint32) {
	a, sizes := &d.Assembly, d.open(register.GE_CNTL)
	if n := sizes.get("VERT_GRP_SIZE"); n != 0 {
		a.GroupVertices = min(a.GroupVertices, max(n, leastVertices))
	}
	if n := sizes.get("PRIM_GRP_SIZE"); n != 0 {
		a.GroupPrimitives = min(a.GroupPrimitives, n*a.Invocations)
	}
}

// adaptToAGC reads an indirect draw as the library means it. It gives the packets that read
// indices the initiator of those that do not, and sends unwanted arguments to a reserved register.
func (n *indirectDraws) adaptToAGC() {
	if n.indexed {
		n.call.initiator &^= sourceSelect.Mask()
	}
	for i, place := range n.places {
		if register.SH.Start+register.ID(place) == register.SH_RESERVED_REG0 {
			n.places[i] = 0
		}
	}
}

var (
	sourceSelect = drawInitiator.Field("SOURCE_SELECT")

	multiIndexCount    = field(pm4.DrawIndexMultiInstanced, "INDEX_COUNT")
	multiIndices       = field(pm4.DrawIndexMultiInstanced, "ADDRESS")
	multiInstanceCount = field(pm4.DrawIndexMultiInstanced, "INSTANCE_COUNT")
	multiInitiator     = field(pm4.DrawIndexMultiInstanced, "VGT_DRAW_INITIATOR")
)

// drawMultiInstanced is an indexed draw whose instances each have an object id. Those reach no
// program without PA_CL_OBJPRIM_ID_CNTL, which is refused, so they are not read.
func (q *queue) drawMultiInstanced(p pm4.Packet) error {
	const unrolledInstances = 1 << 7 // the firmware sends each instance by itself
	if !q.gpu.AGC {
		return q.refuse("packet %v is not supported: only the console has it", p.Opcode())
	}
	q.set(instanceCount, uint32(multiInstanceCount.Of(p)))
	count := uint32(multiIndexCount.Of(p))
	return q.draw(drawCall{initiator: uint32(multiInitiator.Of(p)) &^ unrolledInstances, count: count, limit: count, indices: inMemory(multiIndices.Of(p)).address()})
}

var lodReportBytes = field(pm4.GetLODStats, "BUFFER_SIZE")

// getLODStats accepts the packets that only reset or pace the texture unit's counters.
func (q *queue) getLODStats(p pm4.Packet) error {
	if lodReportBytes.Of(p) != 0 {
		return q.refuse("%v with %s is not supported: the format of its report is not published", p.Opcode(), lodReportBytes.Format(p))
	}
	return nil
}
