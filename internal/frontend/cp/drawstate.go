package cp

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/metadata"
	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// unsupportedDrawState is unsupportedState for draws.
var unsupportedDrawState = func() (table []unsupportedBits) {
	for _, row := range [][]string{
		{"VGT_DRAW_INITIATOR", "SPRITE_EN_R6XX", "REG_RT_INDEX"},
		{"VGT_SHADER_STAGES_EN", "DISPATCH_DRAW_EN", "GS_FAST_LAUNCH", "NGG_WAVE_ID_EN", "VS_WAVE_ID_EN", "PRIMGEN_PASSTHRU_NO_MSG"},
		{"VGT_STRMOUT_CONFIG", "USE_RAST_STREAM_MASK"},
		{"VGT_DRAW_PAYLOAD_CNTL", "EN_PRIM_PAYLOAD", "EN_DRAW_VP"},
		{"VGT_PRIMITIVEID_EN", "DISABLE_RESET_ON_EOI"},
		{"GE_USER_VGPR_EN", "EN_USER_VGPR1", "EN_USER_VGPR2", "EN_USER_VGPR3"},
		{"GE_STEREO_CNTL", "EN_STEREO"},
		{"PA_CL_CLIP_CNTL", "ZCLIP_PROG_NEAR_ENA", "VTE_VPORT_PROVOKE_DISABLE"},
		{"PA_CL_VS_OUT_CNTL", "USE_VTX_KILL_FLAG", "USE_VTX_GS_CUT_FLAG", "USE_VTX_LINE_WIDTH"},
		{"PA_SU_SC_MODE_CNTL", "PERSP_CORR_DIS"},
		{"PA_SC_MODE_CNTL_0", "LINE_STIPPLE_ENABLE"},
		{"PA_SC_AA_CONFIG", "COVERAGE_TO_SHADER_SELECT", "SAMPLE_COVERAGE_ENCODING"},
		{"PA_SC_CONSERVATIVE_RASTERIZATION_CNTL", "OVER_RAST_ENABLE", "UNDER_RAST_ENABLE"},
		{"SPI_VS_OUT_CONFIG", "VS_HALF_PACK", "PRIM_EXPORT_COUNT"},
		{"SPI_PS_IN_CONTROL", "OFFCHIP_PARAM_EN", "NUM_PRIM_INTERP"},
		{"SPI_PS_INPUT_ENA", "LINE_STIPPLE_TEX_ENA"},
		{"SPI_BARYC_CNTL", "PERSP_CENTER_CNTL", "PERSP_CENTROID_CNTL", "LINEAR_CENTER_CNTL", "LINEAR_CENTROID_CNTL", "POS_FLOAT_ULC"},
		{"DB_RENDER_CONTROL", "DEPTH_COPY", "STENCIL_COPY", "PS_INVOKE_DISABLE"},
		{"DB_RENDER_OVERRIDE", "FORCE_COLOR_KILL"},
		{"DB_COUNT_CONTROL", "ZFAIL_ENABLE", "SFAIL_ENABLE", "DBFAIL_ENABLE"},
		{"DB_DEPTH_CONTROL", "ENABLE_COLOR_WRITES_ON_DEPTH_FAIL", "DISABLE_COLOR_WRITES_ON_DEPTH_PASS"},
		{"DB_SHADER_CONTROL", "COVERAGE_TO_MASK_ENABLE", "PRIMITIVE_ORDERED_PIXEL_SHADER"},
		{"DB_EQAA", "OVERRASTERIZATION_AMOUNT"},
		{"CB_COLOR_CONTROL", "DEGAMMA_ENABLE"},
		{"CB_COVERAGE_OUT_CONTROL", "COVERAGE_OUT_ENABLE"},
	} {
		table = append(table, unsupported(register.Named(row[0]), row[1:]...))
	}
	return table
}()

// decoder turns a queue's registers into a draw, and lists what it cannot.
type decoder struct {
	*queue
	*decodedDraw
	reasons []stop.Reason
	hang    string
}

// draw starts the draw that the registers and a packet describe.
func (q *queue) draw(call drawCall) error {
	q.set(drawInitiator, call.initiator)
	if q != q.queues[Graphics] {
		return q.fault("a compute queue cannot draw")
	}
	if call.count = q.vertexCount(call); call.count == 0 || q.registers[instanceCount] == 0 {
		return nil
	}
	d := &q.last
	if !d.current {
		if err := q.decodeDraw(); err != nil {
			return err
		}
	}
	q.setArguments(call)
	if err := q.eliminate(d.metadata); err != nil || d.onlyEliminates {
		return err
	}
	q.spent += dispatchCost + min(uint64(call.count)*uint64(d.Assembly.Instances)/itemsPerCost, 1<<40)
	q.progress.writes++
	q.progress.rewrites++
	q.eliminatedAt, q.overlaps = q.progress.writes, true
	q.drawn = d.Draw // the machine may change it
	if err := q.machine.Record(q.ctx, &q.drawn); err != nil {
		return err
	}
	q.keepStreamOut(q.drawn.StreamOut)
	return nil
}

// decodeDraw fills q.last, but for the arguments.
func (q *queue) decodeDraw() error {
	d := newDecoder(q)
	d.geometry()
	d.tests()
	d.onlyEliminates = d.colors()
	d.multisample()
	d.raster()
	d.pixelStage()
	err := d.err()
	d.current = err == nil && d.StreamOut == nil // stream-out moves its own registers
	return err
}

func newDecoder(q *queue) decoder {
	q.last = decodedDraw{metadata: q.last.metadata[:0], programs: q.last.programs[:0]}
	d := decoder{queue: q, decodedDraw: &q.last}
	for _, bits := range unsupportedDrawState {
		d.refuseBits(bits.id, bits.mask)
	}
	return d
}

func (d *decoder) err() error {
	switch {
	case d.reasons != nil:
		return &stop.Refusal{Reasons: d.reasons}
	case d.hang != "":
		return &stop.Hang{What: d.hang, Place: d.place}
	}
	return nil
}

// eliminate carries out the fast clears that are pending in a draw's targets.
// Draws are taken to write no metadata, so a run of them looks only once.
func (q *queue) eliminate(targets []metadata.Surface) error {
	if q.eliminatedAt != q.progress.writes {
		q.eliminated = q.eliminated[:0]
	}
	for i := range targets {
		if slices.Contains(q.eliminated, targets[i]) {
			continue
		}
		err := metadata.Eliminate(metadataMachine{q}, q.gpu, &targets[i])
		if _, gap := errors.AsType[*memory.UnmappedError](err); gap {
			return q.accessError("reading a target's metadata", err)
		} else if err != nil {
			return metadata.Placed(err, q.place)
		}
		const remembered = 2 * (work.MaxTargets + 1)
		q.eliminated = append(q.eliminated[max(len(q.eliminated)-remembered, 0):], targets[i])
	}
	return nil
}

func (d *decoder) unsupported(format string, args ...any) {
	d.reasons = append(d.reasons, stop.Reason{What: "a draw with " + fmt.Sprintf(format, args...) + " is not supported", Place: d.place})
}

// refuseBits refuses each field of a register that has a bit set under a mask.
func (d *decoder) refuseBits(id register.ID, mask uint32) {
	set := d.registers[id] & mask
	if set == 0 {
		return
	}
	s := d.open(id)
	for _, f := range s.fields {
		if f.IsSet(set) {
			d.refuseValue(s, f.Name)
		}
		set &^= f.Mask()
	}
	if set != 0 {
		d.unsupported("the undefined bits %#x in %v", set, id)
	}
}

// refuseSet refuses those of some fields that are not zero.
func (d *decoder) refuseSet(s setting, names ...string) {
	for _, name := range names {
		if s.has(name) {
			d.refuseValue(s, name)
		}
	}
}

func (d *decoder) refuseValue(s setting, name string) {
	d.unsupported("%s=%s in %v", name, s.field(name).Format(uint64(s.get(name))), s.id)
}

func (d *decoder) warn(what string) {
	if !slices.Contains(d.Warnings, what) {
		d.Warnings = append(d.Warnings, what)
	}
}

// setting is a register's value, whose fields are read by names in the source.
type setting struct {
	id     register.ID
	bits   uint32
	fields []register.Field
}

func (d *decoder) open(id register.ID) setting {
	fields, ok := d.fields[id]
	if !ok {
		fields = id.Fields()
		d.fields[id] = fields
	}
	return setting{id, d.registers[id], fields}
}

func (d *decoder) named(name string) setting { return d.open(register.Named(name)) }

// nth is one of a run of registers that lie stride apart.
func (d *decoder) nth(first string, stride, n int) setting {
	return d.open(register.Named(first) + register.ID(stride*n))
}

func (s setting) field(name string) *register.Field {
	for i := range s.fields {
		if s.fields[i].Name == name {
			return &s.fields[i]
		}
	}
	panic(fmt.Sprintf("%v has no field %s", s.id, name))
}

func (s setting) get(name string) uint32 { return s.field(name).Of(s.bits) }
func (s setting) has(name string) bool   { return s.get(name) != 0 }
func (s setting) float() float32         { return math.Float32frombits(s.bits) }

// address joins two registers that count in 256 bytes.
func address(low, high setting) memory.Address {
	return memory.Cut(uint64(high.bits)<<40 | uint64(low.bits)<<8)
}

// metadataMachine is the Machine as fast-clear elimination sees it.
type metadataMachine struct{ q *queue }

func (m metadataMachine) Read(at memory.Address, into []byte) error {
	return m.q.machine.Read(at, into, backend.ForMetadata)
}

func (m metadataMachine) Write(at memory.Address, data []byte) error {
	return m.q.machine.Write(at, data)
}

func (m metadataMachine) Constant(r memory.Range) (uint32, bool) { return m.q.machine.Constant(r) }
func (m metadataMachine) Record(c work.Command) error            { return m.q.machine.Record(m.q.ctx, c) }
