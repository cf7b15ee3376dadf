package drawtest

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/isa"
	"github.com/wavelift/wavelift/pm4"
)

// Guest memory is one region, in these parts. Targets are linear, of 8 x 8 texels.
const (
	commands = 0x10_0000 + iota<<16
	vertexCode
	pixelCode
	vertexData
	indexData
	target0
	target1
	depthTarget
	results
	metadataAt
	end

	size     = 8
	rowBytes = 256
)

// A vertex is a position and two parameters.
type vertex struct{ position, first, second [4]float32 }

// at is a vertex whose x and y are in pixels.
func at(x, y, z float32) vertex { return vertex{position: [4]float32{x/4 - 1, y/4 - 1, z, 1}} }

// whole is a triangle over the whole target.
func whole(z float32) []vertex { return []vertex{at(0, 0, z), at(16, 0, z), at(0, 16, z)} }

var passThrough = fmt.Sprintf(`
	s_mov_b64 s[0:1], %#x
	v_mul_u32_u24 v0, 48, v0
	global_load_dwordx4 v[4:7], v0, s[0:1]
	global_load_dwordx4 v[8:11], v0, s[0:1] offset:16
	global_load_dwordx4 v[12:15], v0, s[0:1] offset:32
	exp pos0 v4, v5, v6, v7 done
	exp param0 v8, v9, v10, v11
	exp param1 v12, v13, v14, v15`, vertexData)

// exporting is a pixel program that exports four constants.
func exporting(r, g, b, a string) string {
	return fmt.Sprintf("v_mov_b32 v4, %s\nv_mov_b32 v5, %s\nv_mov_b32 v6, %s\nv_mov_b32 v7, %s\n", r, g, b, a) + exportV4
}

const exportV4 = "\nexp mrt0 v4, v5, v6, v7 done vm\n"

var white = exporting("1.0", "1.0", "1.0", "1.0")

// rig starts with a legacy vertex program, and a target of four floats a texel.
type rig struct {
	*testing.T
	gpu     *wavelift.GPU
	guest   *profile.Profile
	packets []uint32
}

type cases map[string]func(r *rig)

func onEachBackend(t *testing.T, all cases) {
	testenv.OnEachBackend(t, func(t *testing.T, backend wavelift.Backend) {
		for name, test := range all {
			t.Run(name, func(t *testing.T) { test(newRig(t, backend)) })
		}
	})
}

// movable is for a case that a device may refuse, and so hand to the CPU.
func movable(test func(*rig)) func(*rig) {
	return func(r *rig) {
		if r.gpu.Backend() == wavelift.Vulkan {
			r = newRig(r.T, wavelift.Auto)
		}
		test(r)
	}
}

func newRig(t *testing.T, backend wavelift.Backend) *rig {
	return newRigOn(t, backend, profile.GFX1030)
}

func newRigOn(t *testing.T, backend wavelift.Backend, guest *profile.Profile) *rig {
	gpu, err := wavelift.Open(wavelift.Options{Backend: backend, GPU: guest.Name, Budget: 1 << 20})
	if err != nil {
		testenv.Missing(t, err.Error())
	}
	t.Cleanup(gpu.Close)
	r := &rig{T: t, gpu: gpu, guest: guest}
	r.must(gpu.Map(commands, make([]byte, end-commands)))
	r.program(vertexCode, passThrough)
	r.program(pixelCode, white)
	r.set("SPI_SHADER_PGM_LO_VS", vertexCode>>8, 0, 0xf0003)
	r.set("SPI_SHADER_PGM_LO_PS", pixelCode>>8, 0, 0xf0007)
	r.set("PA_CL_VPORT_XSCALE", floats(4, 4, 4, 4, 1, 0)...)
	r.set("PA_CL_GB_VERT_CLIP_ADJ", floats(64, 1, 64, 1)...)
	r.target(0, target0, "FORMAT=14 NUMBER_TYPE=7")
	r.state(`VGT_PRIMITIVE_TYPE PRIM_TYPE=4; SPI_VS_OUT_CONFIG VS_EXPORT_COUNT=1; PA_CL_VTE_CNTL =0x43f; PA_SU_VTX_CNTL =0x2d
		PA_CL_CLIP_CNTL DX_CLIP_SPACE_DEF=1; PA_SU_SC_MODE_CNTL; SPI_INTERP_CONTROL_0 FLAT_SHADE_ENA=1; SPI_PS_INPUT_CNTL_1 OFFSET=1
		SPI_PS_INPUT_ENA =2; SPI_PS_INPUT_ADDR =2; SPI_SHADER_COL_FORMAT =9; CB_SHADER_MASK =0xf; CB_COLOR_CONTROL MODE=1 ROP3=0xcc`)
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func floats(values ...float32) (words []uint32) {
	for _, v := range values {
		words = append(words, math.Float32bits(v))
	}
	return words
}

func (r *rig) write(to wavelift.Address, data any) {
	bytes, err := binary.Append(nil, binary.LittleEndian, data)
	r.must(err)
	r.must(r.gpu.Write(to, bytes))
}

func (r *rig) read(from wavelift.Address, n int) []uint32 {
	bytes, words := make([]byte, 4*n), make([]uint32, n)
	r.must(r.gpu.Read(from, bytes))
	_, err := binary.Decode(bytes, binary.LittleEndian, words)
	r.must(err)
	return words
}

func (r *rig) program(to wavelift.Address, source string) {
	r.Helper()
	code, err := isa.Target{Chip: r.guest.Chip, Wave64: true}.Assemble(source + "\ns_endpgm")
	r.must(err)
	r.write(to, code)
}

func (r *rig) packet(op pm4.Opcode, body ...uint32) {
	p, err := pm4.New(op, 0, body...)
	r.must(err)
	r.packets = append(r.packets, p...)
}

func (r *rig) set(name string, values ...uint32) {
	p, err := pm4.Set(name, values...)
	r.must(err)
	r.packets = append(r.packets, p...)
}

// state sets registers, each as its name and FIELD=VALUE pairs. No field means the whole.
func (r *rig) state(text string) {
	for line := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == ';' || c == '\n' }) {
		words, value := strings.Fields(line), uint32(0)
		for _, pair := range words[1:] {
			name, number, _ := strings.Cut(pair, "=")
			n, err := strconv.ParseUint(number, 0, 32)
			r.must(err)
			if name != "" {
				n <<= register.Named(words[0]).Field(name).Low
			}
			value |= uint32(n)
		}
		r.set(words[0], value)
	}
}

func (r *rig) target(n int, address uint32, info string) {
	r.state(fmt.Sprintf("CB_COLOR%d_BASE =%d; CB_COLOR%[1]d_ATTRIB2 MIP0_WIDTH=7 MIP0_HEIGHT=7; CB_COLOR%[1]d_INFO %[3]s", n, address>>8, info))
}

// depth binds a float depth target that holds 0.
func (r *rig) depth(control string) {
	r.state(fmt.Sprintf("DB_Z_INFO FORMAT=3; DB_Z_READ_BASE =%d; DB_Z_WRITE_BASE =%[1]d; DB_DEPTH_SIZE_XY X_MAX=7 Y_MAX=7; DB_DEPTH_CONTROL Z_ENABLE=1 %s", depthTarget>>8, control))
}

func (r *rig) vertices(vertices []vertex) {
	var data [][3][4]float32
	for _, v := range vertices {
		data = append(data, [3][4]float32{v.position, v.first, v.second})
	}
	r.write(vertexData, data)
}

func (r *rig) submit() error {
	packets := r.packets
	r.packets = nil
	r.write(commands, packets)
	if err := r.gpu.Submit(r.Context(), wavelift.Graphics, commands, uint32(len(packets))); err != nil {
		return err
	}
	return r.gpu.Finish()
}

func (r *rig) try(vertices ...vertex) error {
	r.vertices(vertices)
	r.packet(pm4.DrawIndexAuto, uint32(len(vertices)), 2)
	return r.submit()
}

func (r *rig) draw(vertices ...vertex) {
	r.Helper()
	r.must(r.try(vertices...))
}

// shade runs a pixel program over the whole target.
func (r *rig) shade(source string) {
	r.Helper()
	r.program(pixelCode, source)
	r.draw(whole(0)...)
}

func (r *rig) expect(from wavelift.Address, want ...uint32) {
	r.Helper()
	if got := r.read(from, len(want)); !slices.Equal(got, want) {
		r.Errorf("memory at %v holds %#x, want %#x", from, got, want)
	}
}

func texel(x, y int) wavelift.Address { return wavelift.Address(target0 + y*rowBytes + 16*x) }

// expectPicture compares red, as a whole number, and clears the target. 0 is a dot.
func (r *rig) expectPicture(want string) {
	r.Helper()
	var rows []string
	for y := range size {
		row := []byte("........")
		for x := range row {
			if red := math.Float32frombits(r.read(texel(x, y), 1)[0]); red != 0 {
				row[x] = '0' + byte(red)
			}
		}
		rows = append(rows, string(row))
	}
	wanted := strings.Fields(want)
	for len(wanted) < size {
		wanted = append(wanted, "........")
	}
	if !slices.Equal(rows, wanted) {
		r.Errorf("the picture is\n%s\nwant\n%s", strings.Join(rows, "\n"), strings.Join(wanted, "\n"))
	}
	r.write(target0, make([]byte, size*rowBytes))
}

var everyPixel = strings.Repeat("11111111 ", size)
