package cp

import (
	"fmt"
	"math"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
)

// unsupportedDrawState is unsupportedState for draws.
var unsupportedDrawState = [...]unsupportedBits{
	unsupported(register.VGT_DRAW_INITIATOR, "SPRITE_EN_R6XX", "REG_RT_INDEX"),
	unsupported(register.VGT_SHADER_STAGES_EN, "DISPATCH_DRAW_EN", "VS_WAVE_ID_EN", "PRIMGEN_PASSTHRU_NO_MSG"),
	unsupported(register.VGT_STRMOUT_CONFIG, "USE_RAST_STREAM_MASK"),
	unsupported(register.VGT_DRAW_PAYLOAD_CNTL, "EN_DRAW_VP"),
	unsupported(register.VGT_PRIMITIVEID_EN, "DISABLE_RESET_ON_EOI"),
	unsupported(register.GE_USER_VGPR_EN, "EN_USER_VGPR1", "EN_USER_VGPR2", "EN_USER_VGPR3"),
	unsupported(register.GE_STEREO_CNTL, "EN_STEREO"),
	unsupported(register.PA_CL_CLIP_CNTL, "ZCLIP_PROG_NEAR_ENA", "VTE_VPORT_PROVOKE_DISABLE"),
	unsupported(register.PA_CL_VS_OUT_CNTL, "USE_VTX_KILL_FLAG", "USE_VTX_GS_CUT_FLAG", "USE_VTX_LINE_WIDTH"),
	unsupported(register.PA_SU_SC_MODE_CNTL, "PERSP_CORR_DIS"),
	unsupported(register.PA_SC_AA_CONFIG, "SAMPLE_COVERAGE_ENCODING"),
	unsupported(register.PA_SC_CONSERVATIVE_RASTERIZATION_CNTL),
	unsupported(register.SPI_VS_OUT_CONFIG, "VS_HALF_PACK"),
	unsupported(register.SPI_PS_IN_CONTROL, "OFFCHIP_PARAM_EN"),
	unsupported(register.SPI_BARYC_CNTL, "PERSP_CENTER_CNTL", "PERSP_CENTROID_CNTL", "LINEAR_CENTER_CNTL", "LINEAR_CENTROID_CNTL"),
	unsupported(register.DB_RENDER_CONTROL, "DEPTH_COPY", "STENCIL_COPY", "PS_INVOKE_DISABLE"),
	unsupported(register.DB_RENDER_OVERRIDE, "FORCE_COLOR_KILL"),
	unsupported(register.DB_COUNT_CONTROL, "ZFAIL_ENABLE", "SFAIL_ENABLE", "DBFAIL_ENABLE"),
	unsupported(register.DB_DEPTH_CONTROL, "ENABLE_COLOR_WRITES_ON_DEPTH_FAIL", "DISABLE_COLOR_WRITES_ON_DEPTH_PASS"),
	unsupported(register.DB_SHADER_CONTROL),
	unsupported(register.CB_COLOR_CONTROL, "DEGAMMA_ENABLE"),
	unsupported(register.CB_COVERAGE_OUT_CONTROL, "COVERAGE_OUT_ENABLE"),
}

// decoder turns a queue's registers into a draw, and lists what it cannot.
type decoder struct {
	*Processor
	*decodedDraw
	file    *Registers // only read reads it
	place   stop.Place
	reasons []stop.Reason
	hang    string
}

// decode fills a draw, but for its arguments. It declines places that the device cannot fill.
func (q *queue) decode(into *decodedDraw, places argumentPlaces) error {
	d := newDecoder(q, into)
	d.geometry()
	d.tests()
	d.onlyEliminates = d.colors()
	d.multisample()
	d.raster()
	d.conservative()
	d.pixelStage()
	d.refuseUnmodelled()
	if err := d.err(); err != nil {
		return err
	}
	for i := range d.metadata {
		d.Metadata = append(d.Metadata, d.metadata[i].Range(d.gpu))
	}
	d.places = places
	if !d.placeArguments() {
		return backend.ErrNeedsHost
	}
	d.digest = mix(d.digest) + places.hash()
	return nil
}

func newDecoder(q *queue, into *decodedDraw) decoder {
	inputs, surfaces, programs := into.inputs[:0], into.metadata[:0], into.programs[:0]
	*into = decodedDraw{}
	into.inputs, into.metadata, into.programs = inputs, surfaces, programs
	d := decoder{Processor: q.Processor, decodedDraw: into, file: &q.registers, place: q.place}
	for _, bits := range unsupportedDrawState {
		d.refuseBits(bits.id, bits.mask)
	}
	return d
}

// read returns a register, and notes that the draw depends on it.
func (d *decoder) read(id register.ID) uint32 {
	if roles[id]&isDrawState == 0 {
		panic(id.String() + " is not marked as draw state")
	}
	value := d.file[id]
	d.inputs = append(d.inputs, registerValue{id, value})
	d.digest = (d.digest ^ d.digest>>32 + uint64(value) + 1) * 0x9e3779b97f4a7c15
	return value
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

func (d *decoder) unsupported(format string, args ...any) {
	d.reasons = append(d.reasons, stop.Reason{What: "a draw with " + fmt.Sprintf(format, args...) + " is not supported", Place: d.place})
}

// refuseBits refuses each field of a register that has a bit set under a mask.
func (d *decoder) refuseBits(id register.ID, mask uint32) {
	set := d.read(id) & mask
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

func (d *decoder) open(id register.ID) setting { return setting{id, d.read(id), id.Fields()} }

// nth is one of a run of registers that lie stride apart.
func (d *decoder) nth(first register.ID, stride, n int) setting {
	return d.open(first + register.ID(stride*n))
}

func (s setting) field(name string) *register.Field {
	for i := range s.fields {
		if s.fields[i].Name == name {
			return &s.fields[i]
		}
	}
	panic(fmt.Sprintf("%v has no field %s", s.id, name))
}

// get spares the search in a register that is zero, as most are.
func (s setting) get(name string) uint32 {
	if s.bits == 0 {
		return 0
	}
	return s.field(name).Of(s.bits)
}

func (s setting) has(name string) bool { return s.get(name) != 0 }
func (s setting) float() float32       { return math.Float32frombits(s.bits) }

// address joins two registers that count in 256 bytes.
func address(low, high setting) memory.Address {
	return memory.Cut(uint64(high.bits)<<40 | uint64(low.bits)<<8)
}
