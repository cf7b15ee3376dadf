package gputest

import (
	"cmp"
	"encoding/binary"
	"errors"
	"flag"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/gpu"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/isa"
	"github.com/wavelift/wavelift/pm4"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func bytesOf(words []uint32) []byte { return must(binary.Append(nil, binary.LittleEndian, words)) }

func floats(values ...float32) []uint32 {
	words := make([]uint32, len(values))
	for i, x := range values {
		words[i] = math.Float32bits(x)
	}
	return words
}

type rig struct {
	*testing.T
	gpu      *wavelift.GPU
	space    *memory.Space
	guest    *profile.Profile
	programs map[string]wavelift.Address
	mode     uint32 // FLOAT_MODE
	scratch  bool
	pixel    bool // code runs as a pixel program
	before   []pm4.Packet

	dispatchOffset int // of the latest dispatch's packet
}

func onEachBackend(t *testing.T, test func(r *rig)) {
	testenv.OnEachBackend(t, func(t *testing.T, backend wavelift.Backend) {
		test(newRig(t, backend, profile.GFX1030, wavelift.FilterExact))
	})
}

// onEachFilter is for results that a device's own sampler must give too.
func onEachFilter(t *testing.T, test func(r *rig)) {
	onEachChip(t, test)
	t.Run("host", func(t *testing.T) {
		testenv.OnEachDriver(t, func(t *testing.T) { test(newRig(t, wavelift.Vulkan, profile.GFX1030, wavelift.FilterHost)) })
	})
}

// onEachChip adds the second chip, which differs only in what both back ends share.
func onEachChip(t *testing.T, test func(r *rig)) {
	onEachBackend(t, test)
	t.Run("cpu-gfx1013", func(t *testing.T) { test(newRig(t, wavelift.CPU, profile.GFX1013, wavelift.FilterExact)) })
}

func newRig(t *testing.T, kind wavelift.Backend, guest *profile.Profile, filter wavelift.Filter) *rig {
	r := &rig{T: t, guest: guest, programs: map[string]wavelift.Address{}, mode: 0xf0}
	keepSpace := func(b backend.Backend, space *memory.Space) backend.Backend {
		r.space = space
		return b
	}
	inner, err := gpu.Open(gpu.Options{Backend: gpu.Backend(kind), GPU: guest.Name, Filter: gpu.Filter(filter)}, gpu.Host{Wrap: keepSpace})
	if err != nil {
		testenv.Missing(t, err.Error())
	}
	t.Cleanup(inner.Close)
	r.gpu = (*wavelift.GPU)(inner)
	return r
}

var long = flag.Bool("long", false, "run every case on Vulkan too")

// spares reports whether to leave out a case of a table whose cases differ only
// in what is lifted. Each costs a driver a compilation, so Vulkan gets one in four.
func (r *rig) spares(n int) bool { return r.gpu.Backend() == wavelift.Vulkan && n%4 != 0 && !*long }

func (r *rig) place(words []uint32) wavelift.Address { return must(r.gpu.MapAnywhere(bytesOf(words))) }

func (r *rig) read(at wavelift.Address, count int) ([]uint32, error) {
	bytes, words := make([]byte, 4*count), make([]uint32, count)
	if err := r.gpu.Read(at, bytes); err != nil {
		return nil, err
	}
	must(binary.Decode(bytes, binary.LittleEndian, words))
	return words, nil
}

// A test's code finds 16 words of descriptors from s8 on, the address of more
// in s[0:1], and its lane's input from v4 on. It leaves results from v20 on.
const (
	inputWords  = 12
	resultWords = 8
	untouched   = 0xdeadbeef

	prologue = `
		s_load_dwordx16 s[8:23], s[0:1], 0
		v_lshl_add_u32 v1, s6, 6, v0
		v_mul_u32_u24 v2, 48, v1
		global_load_dwordx4 v[4:7], v2, s[2:3]
		global_load_dwordx4 v[8:11], v2, s[2:3] offset:16
		global_load_dwordx4 v[12:15], v2, s[2:3] offset:32
		v_mov_b32 v20, 0xdeadbeef
		v_mov_b32 v21, v20
		v_mov_b32 v22, v20
		v_mov_b32 v23, v20
		v_mov_b32 v24, v20
		v_mov_b32 v25, v20
		v_mov_b32 v26, v20
		v_mov_b32 v27, v20
		s_waitcnt vmcnt(0) lgkmcnt(0)
	`
	epilogue = `
		s_waitcnt vmcnt(0)
		v_lshlrev_b32 v2, 5, v1
		global_store_dwordx4 v2, v[20:23], s[4:5]
		global_store_dwordx4 v2, v[24:27], s[4:5] offset:16
		s_endpgm
	`
)

func (r *rig) program(source string) wavelift.Address {
	if _, known := r.programs[source]; !known {
		r.programs[source] = must(r.gpu.MapAnywhere(must(isa.Target{Chip: r.guest.Chip, Wave64: true}.Assemble(source))))
	}
	return r.programs[source]
}

func set(register string, values ...uint32) pm4.Packet { return must(pm4.Set(register, values...)) }
func setAddress(register string, at wavelift.Address) pm4.Packet {
	return set(register, uint32(at>>8), uint32(at>>40))
}

const vgprs64, sixUserSGPRs = 15, 6 << 1

// dispatch returns the commands that run code with a lane for each input.
func (r *rig) dispatch(code string, userData []uint32, lanes uint32) []uint32 {
	const groupID, lds8K = 1 << 7, 16 << 15
	const enable, fromZero, inThreads = 1, 4, 32
	resources := uint32(sixUserSGPRs | groupID | lds8K)
	if r.scratch {
		resources |= 1
	}
	stream := slices.Concat(append(r.before,
		setAddress("COMPUTE_PGM_LO", r.program(prologue+code+epilogue)),
		set("COMPUTE_PGM_RSRC1", vgprs64|r.mode<<12, resources),
		set("COMPUTE_NUM_THREAD_X", 64, 1, 1),
		set("COMPUTE_USER_DATA_0", userData...),
	)...)
	r.dispatchOffset = 4 * len(stream)
	return append(stream, must(pm4.New(pm4.DispatchDirect, pm4.Compute, lanes, 1, 1, enable|fromZero|inThreads))...)
}

// drawPixel returns the commands that run code for one pixel, the top left of
// its quad. The other three lanes help, with the same input.
func (r *rig) drawPixel(code string, userData []uint32) []uint32 {
	const (
		vertex = "v_mov_b32 v0, 0.5\nv_mov_b32 v1, 1.0\nexp pos0 v0, v0, v0, v1 done\ns_endpgm"
		wake   = "s_mov_b64 s[40:41], exec\ns_wqm_b64 exec, exec\ns_mov_b32 s6, 0\nv_mov_b32 v0, 0\n"
		rest   = "\ns_mov_b64 exec, s[40:41]\nexp null off, off, off, off done vm\n"

		centre, fourComponents, points, clipDisable, inPixels, halfAPixel, runAnyway, autoIndex = 2, 4, 1, 1 << 16, 7 << 8, 8, 3 << 9, 2
	)
	return slices.Concat(
		must(pm4.New(pm4.ClearState, 0, 0)),
		setAddress("SPI_SHADER_PGM_LO_VS", r.program(vertex)),
		setAddress("SPI_SHADER_PGM_LO_PS", r.program(wake+prologue+code+rest+epilogue)),
		set("SPI_SHADER_PGM_RSRC1_PS", vgprs64|r.mode<<12, sixUserSGPRs),
		set("SPI_SHADER_USER_DATA_PS_0", userData...),
		set("SPI_PS_INPUT_ENA", centre, centre),
		set("SPI_SHADER_POS_FORMAT", fourComponents),
		set("VGT_PRIMITIVE_TYPE", points),
		set("PA_CL_CLIP_CNTL", clipDisable),
		set("PA_CL_VTE_CNTL", inPixels),
		set("PA_SU_POINT_SIZE", halfAPixel<<16|halfAPixel),
		set("PA_SU_VTX_CNTL", 0x2d),
		set("DB_SHADER_CONTROL", runAnyway),
		must(pm4.New(pm4.NumInstances, 0, 1)),
		must(pm4.New(pm4.DrawIndexAuto, 0, 1, autoIndex)),
	)
}

// try runs code in wave64, a lane for each input, and returns the lanes' results.
func (r *rig) try(code string, descriptors []uint32, inputs ...[]uint32) ([][]uint32, error) {
	flat := make([]uint32, inputWords*len(inputs))
	for lane, input := range inputs {
		copy(flat[inputWords*lane:], input)
	}
	results := r.place(make([]uint32, resultWords*len(inputs)))
	var userData, stream []uint32
	for _, at := range []wavelift.Address{r.place(slices.Concat(descriptors, make([]uint32, 16))), r.place(flat), results} {
		userData = append(userData, uint32(at), uint32(at>>32))
	}
	queue := wavelift.Compute
	if r.pixel {
		queue, stream = wavelift.Graphics, r.drawPixel(code, userData)
	} else {
		stream = r.dispatch(code, userData, uint32(len(inputs)))
	}
	if err := r.gpu.Submit(r.Context(), queue, r.place(stream), uint32(len(stream))); err != nil {
		return nil, err
	}
	words, err := r.read(results, resultWords*len(inputs))
	if err == nil {
		noteRun(r.guest, code)
	}
	return slices.Collect(slices.Chunk(words, resultWords)), err
}

func (r *rig) run(code string, descriptors []uint32, inputs ...[]uint32) [][]uint32 {
	r.Helper()
	results, err := r.try(code, descriptors, inputs...)
	if err != nil {
		r.Fatal(err)
	}
	return results
}

// expect runs one lane, which must write the wanted results and no others.
func (r *rig) expect(code string, descriptors, input, want []uint32) {
	r.Helper()
	want = slices.Concat(want, slices.Repeat([]uint32{untouched}, resultWords-len(want)))
	if got, err := r.try(code, descriptors, input); err != nil || !slices.Equal(got[0], want) {
		r.Errorf("%s\ngot  %x, %v\nwant %x", code, got, err, want)
	}
}

func (r *rig) expectRefusal(code string, descriptors []uint32, naming ...string) {
	r.Helper()
	_, err := r.try(code, descriptors, nil)
	r.refused(err, naming...)
}

func (r *rig) refused(err error, naming ...string) {
	r.Helper()
	if _, refused := errors.AsType[*wavelift.Refusal](err); !refused {
		r.Errorf("got %v, want a refusal that names %q", err, naming)
		return
	}
	for _, name := range naming {
		if !strings.Contains(err.Error(), name) {
			r.Errorf("%q does not name %q", err, name)
		}
	}
}

// Formats and types of a descriptor.
const (
	r16Unorm = 7
	r32Uint  = 20
	r32Float = 22
	rgba8    = 56
	rg32Uint = 62
	rgba32F  = 77
	fmask4   = 161

	type2D        = 9
	type3D        = 10
	typeCube      = 11
	type1DArray   = 12
	type2DArray   = 13
	type2DMSAA    = 14
	swizzleZ      = 24
	identity      = 0o7654
	linearRowSize = 256 / 4 // in words
)

// image describes a descriptor. Zero stands for 2D, and for sizes of 1.
type image struct {
	at                           wavelift.Address
	kind, format, mode           uint32
	width, height, depth, levels uint32
}

func (i image) words() []uint32 {
	width, last := max(i.width, 1)-1, max(i.levels, 1)-1
	return []uint32{
		uint32(i.at >> 8),
		uint32(i.at>>40) | i.format<<20 | width<<30,
		width>>2 | (max(i.height, 1)-1)<<14 | 1<<31,
		identity | last<<16 | i.mode<<20 | cmp.Or(i.kind, type2D)<<28,
		max(i.depth, 1) - 1,
		last << 4, 0, 0,
	}
}

// with gives the image and then a sampler, for s[8:15] and s[16:19].
func (i image) with(s sampler) []uint32 { return append(i.words(), s.words()...) }

// rows places a linear image whose rows are no longer than 256 bytes.
func (r *rig) rows(rows ...[]uint32) wavelift.Address {
	words := make([]uint32, linearRowSize*len(rows))
	for y, row := range rows {
		copy(words[linearRowSize*y:], row)
	}
	return r.place(words)
}

type sampler struct {
	linear, toBorder, unnormalized bool // otherwise it clamps to the edge
	compare, border, entry         uint32
}

const less = 1

func (s sampler) words() []uint32 {
	words := []uint32{0o222 | s.compare<<12, 0xfff << 12, 1 << 26, s.border<<30 | s.entry}
	if s.linear {
		words[2] = 1<<20 | 1<<22 | 2<<26
	}
	if s.toBorder {
		words[0] |= 0o666
	}
	if s.unnormalized {
		words[0] |= 1 << 15
	}
	return words
}
