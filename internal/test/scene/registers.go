package scene

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/wavelift/wavelift/internal/amd/register"
)

// Registers are the values that a draw sets after CLEAR_STATE. Outside the context, the others are 0.
type Registers map[register.ID]uint32

var cleared = Registers(maps.Collect(register.ClearState()))

// Get returns a register's value, whether or not it was set.
func (r Registers) Get(id register.ID) uint32 {
	if value, set := r[id]; set {
		return value
	}
	return cleared[id]
}

// SetField changes one field.
func (r Registers) SetField(id register.ID, f register.Field, value uint32) {
	r[id] = r.Get(id)&^f.Mask() | value<<f.Low&f.Mask()
}

var truths = strings.NewReplacer("true", "1", "false", "0")

// Set changes fields. Lines or semicolons part the registers of the formatted text.
// Each is a name and FIELD=VALUE pairs, or =VALUE for the whole; true is 1.
func (r Registers) Set(format string, args ...any) {
	for line := range strings.FieldsFuncSeq(fmt.Sprintf(format, args...), func(c rune) bool { return c == ';' || c == '\n' }) {
		words := strings.Fields(line)
		id := register.Named(words[0])
		for _, pair := range words[1:] {
			name, text, _ := strings.Cut(pair, "=")
			field := register.Field{Width: 32}
			if name != "" {
				field = id.Field(name)
			}
			r.SetField(id, field, uint32(must(strconv.ParseInt(truths.Replace(text), 0, 64))))
		}
	}
}

// SetFloats gives values to a run of registers.
func (r Registers) SetFloats(first register.ID, values ...float32) {
	for i, value := range values {
		r[first+register.ID(i)] = math.Float32bits(value)
	}
}

// String has a line for each register that differs from its starting value.
func (r Registers) String() string {
	var b strings.Builder
	for _, id := range slices.Sorted(maps.Keys(r)) {
		if r[id] != cleared[id] {
			fmt.Fprintf(&b, "%v = %#x %s\n", id, r[id], strings.Join(id.Describe(r[id]), " "))
		}
	}
	return b.String()
}

// NewDraw returns a draw of one triangle with the state that drivers start from, and
// no programs, viewport or targets.
func NewDraw() Draw {
	r := Registers{}
	r.Set(`VGT_PRIMITIVE_TYPE PRIM_TYPE=4; VGT_NUM_INSTANCES =1; GE_MAX_VTX_INDX =-1
		PA_CL_VTE_CNTL =0x43f; PA_SU_VTX_CNTL =0x2d; PA_CL_CLIP_CNTL =0 DX_CLIP_SPACE_DEF=1 DX_LINEAR_ATTR_CLIP_ENA=1; PA_SU_SC_MODE_CNTL =0
		SPI_INTERP_CONTROL_0 FLAT_SHADE_ENA=1; SPI_PS_INPUT_CNTL_1 OFFSET=1; CB_COLOR_CONTROL MODE=1 ROP3=0xcc
		DB_COUNT_CONTROL ZPASS_ENABLE=1 PERFECT_ZPASS_COUNTS=1 DISABLE_CONSERVATIVE_ZPASS_COUNTS=1 SLICE_EVEN_ENABLE=1 SLICE_ODD_ENABLE=1`)
	r.SetFloats(register.PA_CL_GB_VERT_CLIP_ADJ, 64, 1, 64, 1)
	return Draw{Registers: r, Programs: map[register.ID]Program{}, Count: 3}
}

// standardSamples are the APIs' places, by the log of their number, as the registers pack them.
var standardSamples = [4][2]uint32{1: {0xcc44}, 2: {0x622a_e6ae}, 3: {0xbd15_3fd1, 0x9773_f95b}}

// Multisample gives each pixel 1<<log samples, in the standard places.
func (d *Draw) Multisample(log int) {
	d.Registers.Set(`PA_SC_MODE_CNTL_0 MSAA_ENABLE=%v; PA_SC_AA_CONFIG MSAA_NUM_SAMPLES=%d MSAA_EXPOSED_SAMPLES=%[2]d MAX_SAMPLE_DIST=%d; PA_SC_CENTROID_PRIORITY_0 =0x76543210
		DB_EQAA MAX_ANCHOR_SAMPLES=%[2]d MASK_EXPORT_NUM_SAMPLES=%[2]d ALPHA_TO_MASK_NUM_SAMPLES=%[2]d; DB_COUNT_CONTROL SAMPLE_RATE=%[2]d`, log != 0, log, [4]int{0, 4, 6, 7}[log])
	for pixel := range register.ID(4) {
		first := register.PA_SC_AA_SAMPLE_LOCS_PIXEL_X0Y0_0 + 4*pixel
		d.Registers[first], d.Registers[first+1] = standardSamples[log][0], standardSamples[log][1]
	}
}
