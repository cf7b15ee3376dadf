package drawfields

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/test/scene"
	"github.com/wavelift/wavelift/internal/work"
)

// Targets are 8 x 8, and each has a slot of the surfaces.
const (
	side      = 8
	slotBytes = 4 << 10
)

// base is a scene that is being made. It starts as a few smooth triangles in a target of four floats.
type base struct {
	scene.Draw
	scene.Geometry
	surfaces []byte
	random   *rand.Rand

	pixel       string // leaves a colour in v24 to v27
	loaded      work.PixelInputs
	exports     int
	userData    bool   // the programs take all that there is, and scratch, and each starts with a witness
	afterwards  func() // changes what finish has set
	depthExport bool
}

func newBase() *base {
	b := &base{Draw: scene.NewDraw(), random: rand.New(rand.NewPCG(1, 0)), pixel: scene.Interpolate(0, scene.PerspectiveCenter, 24), loaded: work.HasPerspectiveCenter,
		Geometry: scene.Geometry{VertsPerPrim: 3, Invocations: 1, GroupVertices: 32, GroupPrimitives: 32, Misc: true, Distances: 2}}
	b.Count, b.Vertices = 12, make([]scene.Vertex, 2*scene.InstanceVertices)
	for i := range b.Vertices {
		v, w := &b.Vertices[i], 1+b.random.Float32()
		v.Position, v.Size = [4]float32{b.within(-1.3, 1.3) * w, b.within(-1.3, 1.3) * w, b.within(0.1, 0.9) * w, w}, b.within(0, 6)
		for n := range 8 {
			v.Distances[n], v.Parameters[n/4][n%4], v.Factors[n%len(v.Factors)] = b.within(-1, 1), b.within(0.1, 0.9), 2.5
		}
	}
	b.Registers.SetFloats(register.PA_CL_VPORT_XSCALE, 4, 4, 4, 4, 0.75, 0.125)
	for i := range register.ID(work.MaxPlanes) {
		b.Registers.SetFloats(register.PA_CL_UCP_0_X+4*i, b.within(0.5, 1), b.within(-1, 1), 0.2, 0.3)
	}
	b.set("CB_SHADER_MASK =0; PA_SU_POINT_SIZE WIDTH=20 HEIGHT=20; PA_SU_POINT_MINMAX MIN_SIZE=16 MAX_SIZE=24; PA_SU_LINE_CNTL WIDTH=12")
	b.color("FORMAT=14 NUMBER_TYPE=7")
	return b
}

func (b *base) set(format string, args ...any) { b.Registers.Set(format, args...) }

func (b *base) within(low, high float32) float32 { return low + (high-low)*b.random.Float32() }

// place returns the address, in 256 bytes, of some bytes of the surfaces that are made of words.
func (b *base) place(at, size int, word func() uint32) int {
	b.surfaces = append(b.surfaces, make([]byte, max(at+size-len(b.surfaces), 0))...)
	for i := at; i < at+size; i += 4 {
		binary.LittleEndian.PutUint32(b.surfaces[i:], word())
	}
	return (scene.Surfaces + at) >> 8
}

func (b *base) fraction() uint32 { return math.Float32bits(b.random.Float32()) }

// color adds the next target, with its export.
func (b *base) color(info string) {
	n := b.exports
	b.set("CB_COLOR%d_BASE =%d; CB_COLOR%[1]d_INFO =0 %[3]s; CB_COLOR%[1]d_ATTRIB2 MIP0_WIDTH=%[4]d MIP0_HEIGHT=%[4]d; CB_COLOR%[1]d_ATTRIB3 RESOURCE_TYPE=1",
		n, b.place(n*slotBytes, slotBytes, b.fraction), info, side-1)
	b.set("CB_SHADER_MASK OUTPUT%d_ENABLE=15; SPI_SHADER_COL_FORMAT COL%[1]d_EXPORT_FORMAT=%d", n, work.ExportRGBA)
	b.exports++
}

// allColors makes every target alike. The registers have # for its number.
func (b *base) allColors(info, registers string) {
	for b.exports = 0; b.exports < work.MaxTargets; {
		b.set("%s", strings.ReplaceAll(registers, "#", fmt.Sprint(b.exports)))
		b.color(info)
	}
}

// block is the size of one of a tiled surface.
const block = 64 << 10

// depth adds depths and stencils, in the second and third blocks.
func (b *base) depth(control string) {
	b.set(`DB_Z_INFO FORMAT=3 SW_MODE=24; DB_Z_READ_BASE =%d; DB_Z_WRITE_BASE =%[1]d; DB_STENCIL_INFO FORMAT=1 SW_MODE=24; DB_STENCIL_READ_BASE =%d; DB_STENCIL_WRITE_BASE =%[2]d
		DB_DEPTH_SIZE_XY X_MAX=%d Y_MAX=%[3]d; DB_DEPTH_CONTROL %s`, b.place(block, block, b.fraction), b.place(2*block, block, b.random.Uint32), side-1, control)
}

// witness starts a program. It adds to a word of the stores a hash of MODE, and of the registers that a launch may set.
func witness(stage int) string {
	source := "s_getreg_b32 s60, hwreg(HW_REG_MODE)\n"
	for s := range 42 {
		source += fmt.Sprintf("s_mul_i32 s60, s60, 33\ns_add_u32 s60, s60, s%d\n", s)
	}
	source += "v_mbcnt_lo_u32_b32 v60, -1, s60\nv_mbcnt_hi_u32_b32 v60, -1, v60\n"
	for v := range scene.Pixel + 1 {
		source += fmt.Sprintf("v_mul_lo_u32 v60, v60, 33\nv_add_nc_u32 v60, v60, v%d\n", v)
	}
	// v64 is the first that the program lacks, and reads as v0.
	source += "s_mov_b32 m0, 64\nv_movrels_b32 v61, v0\nv_add_nc_u32 v60, v60, v61\ns_mov_b32 s60, 0\nscratch_store_dword off, v60, s60\n"
	return source + fmt.Sprintf("s_mov_b64 s[60:61], %#x\nv_mov_b32 v61, %d\nglobal_atomic_add v61, v60, s[60:61]\n", scene.Stores, 1024+4*stage)
}

func (b *base) finish() scene.Scene {
	b.Wave64 = b.userData
	b.SetGeometry(b.Geometry)
	source := b.pixel
	if b.depthExport {
		source += "v_cvt_u32_f32 v32, v15\nv_mul_u32_u24 v32, 0x131, v32\nexp mrtz v24, v32, v32, off\n"
	}
	for n := range b.exports {
		source += fmt.Sprintf("exp mrt%d v24, v25, v26, v27\n", n)
	}
	b.SetPixel(scene.Program{Source: source + "exp null off, off, off, off done vm", Wave64: b.userData}, b.loaded)
	for stage, id := range map[string]register.ID{"PS": register.SPI_SHADER_PGM_LO_PS, "VS": register.SPI_SHADER_PGM_LO_VS, "GS": register.SPI_SHADER_PGM_LO_ES, "HS": register.SPI_SHADER_PGM_LO_LS} {
		if p, runs := b.Programs[id]; runs && b.userData {
			p.Source = witness(int(stage[0]-'A')) + p.Source
			b.Programs[id] = p
			b.set("SPI_SHADER_PGM_RSRC2_%s USER_SGPR=0 USER_SGPR_MSB=1 SCRATCH_EN=1; SPI_TMPRING_SIZE WAVES=32 WAVESIZE=1", stage)
		}
	}
	if b.afterwards != nil {
		b.afterwards()
	}
	return scene.Scene{Draws: []scene.Draw{b.Draw}, Surfaces: b.surfaces}
}
