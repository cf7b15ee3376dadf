package vulkan

import (
	"fmt"
	"math"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/descriptor"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

// A workload's program has a position in v2 and v3, mixes what one source has there
// into the hash in v8, and gives that to a sink. s[0:1] points to its block, and s2
// starts the hash.

// block is loaded into s16 and up.
type block struct {
	image      [8]uint32
	sampler    [4]uint32
	last       [2]uint32 // s28: the greatest x and y that are read
	layer, lod uint32    // s30: floats for a sample
	texel      [2]float32
	from, to   memory.Address // s34, s36
	pitch      uint32         // s38: of buffers, in dwords
	entry      uint32         // of the table
	target     [8]uint32      // s40: a T# or a V#
}

// Blocks are few, so the host writes over those that work in flight has read.
const (
	blockBytes, blockCount = 128, 12
	stagedBlockAt          = blocksAt + 0x1000
	tableAt, tableEntries  = blocksAt + 0x2_0000, 4
)

const (
	startProgram = `
		s_load_dwordx16 s[16:31], s[0:1], 0
		s_load_dwordx16 s[32:47], s[0:1], 64
		v_mad_u32_u24 v9, v3, s38, v2
		v_add_nc_u32 v8, s2, v9
		v_lshlrev_b32 v9, 2, v9
		v_min_u32 v4, s28, v2
		v_min_u32 v5, s29, v3
		v_mov_b32 v6, s30
		v_mov_b32 v7, s31
		v_mov_b32 v10, 0
	`
	texelCentre = `
		v_cvt_f32_u32 v4, v4
		v_cvt_f32_u32 v5, v5
		v_add_f32 v4, 0.5, v4
		v_add_f32 v5, 0.5, v5
		v_mul_f32 v4, s32, v4
		v_mul_f32 v5, s33, v5
	`
	// Rounding to 16 bits hides the last bit of a host's conversion.
	mixTexel = `
		v_cvt_pknorm_u16_f32 v12, v12, v13
		v_cvt_pknorm_u16_f32 v14, v14, v15
		v_mul_lo_u32 v14, 0x85ebca6b, v14
		v_xor3_b32 v8, v8, v12, v14
	`
	sampleLayer = texelCentre + "image_sample_l v[12:15], v[4:7], s[16:23], s[24:27] dmask:15 dim:SQ_RSRC_IMG_2D_ARRAY" + mixTexel
	mixWord     = "\nv_xor_b32 v8, v8, v12\n"
	finishHash  = `
		v_mul_lo_u32 v8, 0x9e3779b1, v8
		v_lshrrev_b32 v12, 16, v8
		v_xor_b32 v8, v8, v12
	`
)

// hiddenPointer leaves in v[12:13] a lane's address from one of the block's pointers.
// It is loaded by each lane, so the host cannot know it.
func hiddenPointer(offset int) string {
	return fmt.Sprintf(`
		v_lshrrev_b32 v12, 30, v9
		global_load_dwordx2 v[12:13], v12, s[0:1] offset:%d
		v_add_co_u32 v12, vcc, v12, v9
		v_add_co_ci_u32 v13, vcc, 0, v13, vcc
	`, offset)
}

var sources = map[string]string{
	"nothing": "",
	"buffer":  "global_load_dword v12, v9, s[34:35]" + mixWord,
	"pointer": hiddenPointer(72) + "global_load_dword v12, v[12:13], off" + mixWord,
	"sample":  sampleLayer,
	"volume":  texelCentre + "image_sample_lz v[12:15], v[4:6], s[16:23], s[24:27] dmask:15 dim:SQ_RSRC_IMG_3D" + mixTexel,
	"load":    "image_load_mip v[12:15], v[4:7], s[16:23] dmask:15 dim:SQ_RSRC_IMG_2D_ARRAY" + mixTexel,
	"table": fmt.Sprintf(`
		v_lshrrev_b32 v12, 30, v9
		global_load_dword v12, v12, s[0:1] offset:92
		v_readfirstlane_b32 s8, v12
		s_and_b32 s8, s8, %d
		s_lshl_b32 s8, s8, 5
		s_mov_b64 s[10:11], %#x
		s_load_dwordx8 s[16:23], s[10:11], s8
	`, tableEntries-1, tableAt) + sampleLayer,
}

// fifteenths makes a colour in v[12:15] of the hash.
var fifteenths = func() (source string) {
	for i := range 4 {
		source += fmt.Sprintf("v_bfe_u32 v%d, v8, %d, 4\nv_cvt_f32_u32 v%[1]d, v%[1]d\nv_mul_f32 v%[1]d, %#[3]x, v%[1]d\n", 12+i, 4*i, math.Float32bits(1.0/15))
	}
	return source
}()

const (
	storeGlobal = "global_store_dword v9, v8, s[36:37]\n"
	exportColor = "exp mrt0 v12, v13, v14, v15 done vm"
)

var sinks = map[string]string{
	"global":  storeGlobal,
	"buffer":  "buffer_store_dword v8, v9, s[40:43], 0 offen",
	"pointer": hiddenPointer(80) + "global_store_dword v[12:13], v8, off",
	// The dword after the entry is zero, but the host can bound the offset only by its mapping.
	"offset": "v_lshrrev_b32 v12, 30, v9\nglobal_load_dword v12, v12, s[0:1] offset:96\nv_add_nc_u32 v9, v9, v12\n" + storeGlobal,
	"image":  fifteenths + "v_mov_b32 v4, 0\nimage_store v[12:15], v[2:4], s[40:47] dmask:15 dim:SQ_RSRC_IMG_2D_ARRAY",

	"export":           fifteenths + exportColor,
	"export and store": storeGlobal + fifteenths + exportColor,
}

const (
	// Groups are 8 by 8, and their ids follow the user data.
	computePosition = "v_lshl_add_u32 v2, s3, 3, v0\nv_lshl_add_u32 v3, s4, 3, v1"
	pixelPosition   = "v_and_b32 v2, 0xffff, v0\nv_lshrrev_b32 v3, 16, v0"

	// filling repeats s4 over the buffer s[0:3], as a driver does to clear metadata.
	filling = "v_lshl_add_u32 v0, s5, 6, v0\nv_lshlrev_b32 v0, 2, v0\nv_mov_b32 v1, s4\nbuffer_store_dword v1, v0, s[0:3], 0 offen"

	// rectangle makes a strip from (s0, s1) to (s2, s3), at depth s4, in layer s5.
	rectangle = `
		v_and_b32 v1, 1, v0
		v_mov_b32 v4, s0
		v_mov_b32 v5, s1
		v_mov_b32 v6, s2
		v_mov_b32 v7, s3
		v_cmp_eq_u32 vcc, 1, v1
		v_cndmask_b32 v4, v4, v6, vcc
		v_cmp_lt_u32 vcc, 1, v0
		v_cndmask_b32 v5, v5, v7, vcc
		v_mov_b32 v6, s4
		v_mov_b32 v7, 1.0
		v_mov_b32 v8, s5
		exp pos0 v4, v5, v6, v7
		exp pos1 v7, v7, v8, v7 done`
)

func rawBuffer(r memory.Range) [4]uint32 {
	return [4]uint32{uint32(r.Start), uint32(r.Start >> 32), uint32(r.Size), descriptor.CheckOffset<<28 | 1<<24 | 20<<12 | selectsRGBA}
}

// program assembles each source once.
func (w *workload) program(source string) work.Program {
	at, known := w.programs[source]
	if !known {
		code, err := isa.Target{Wave64: true}.Assemble(source + "\ns_endpgm")
		w.must(err)
		at = workloadCodeAt + memory.Address(len(w.programs))*0x400
		w.programs[source] = at
		w.write(at, bytesOf(code))
	}
	return work.Program{Entry: at}
}

// invocation is the inputs of one dispatch or draw.
type invocation struct {
	block
	reads, writes []access
	description   string
}

func overlap(a, b []access) bool {
	return slices.ContainsFunc(a, func(a access) bool { return slices.ContainsFunc(b, a.overlaps) })
}

// someBuffer has a dword for each of some positions.
func (w *workload) someBuffer(width, height uint32) access {
	r := w.bytesAtTexel(w.levelOf(w.anyImage()), 4*uint64(width*height))
	r.Start &^= 3
	return access{Range: r}
}

// chooseSource completes an invocation over some positions. It fails if it finds
// nothing to read that the invocation does not write.
func (w *workload) chooseSource(in *invocation, source string, width, height uint32) bool {
	in.pitch = width
	for range 20 {
		var read access
		switch im := w.anyImage(); {
		case source == "nothing":
			return true
		case source == "buffer", source == "pointer":
			read = w.someBuffer(width, height)
			in.from = read.Start
		case im.volume != (source == "volume") || im.sampleBits != 0:
			continue
		default:
			read = w.chooseTexture(in, source, im)
		}
		in.reads = []access{read}
		if !overlap(in.reads, in.writes) && read.view.format != formatR8Uint {
			in.description += fmt.Sprintf(" from %s %v", source, read.Range)
			if read.view.guestImage != nil {
				in.description += fmt.Sprintf(" %v, DCC: %v", read.view, in.image[6] != 0)
			}
			return true
		}
	}
	return false
}

func (w *workload) chooseTexture(in *invocation, source string, im *guestImage) access {
	v := w.viewOf(im)
	if im.volume {
		v = im.whole()
	}
	level, layer := w.between(v.level, v.lastLevel), w.between(0, v.lastLayer-v.layer)
	width, height := v.size(level)
	in.image, in.sampler = v.texture(), [4]uint32{2 | 2<<3 | 2<<6, 0xf00 << 12, 1 << 26}
	in.last, in.texel = [2]uint32{width - 1, height - 1}, [2]float32{1 / float32(width), 1 / float32(height)}
	in.layer, in.lod = math.Float32bits(float32(layer)), math.Float32bits(float32(level-v.level))
	switch source {
	case "load":
		in.layer, in.lod = layer, level-v.level
	case "volume":
		in.layer = math.Float32bits((float32(layer) + 0.5) / float32(im.layers))
	}
	if im.metadata.Size == 0 || source == "table" || w.oneIn(3) {
		return v.access()
	}
	// Eliminating a fast clear may write any of the image.
	const compressed, pipeAligned = 1 << 21, 1 << 19
	in.image[6], in.image[7] = compressed|pipeAligned, uint32(im.metadata.Start>>16)
	return access{Range: im.whole().bytes()}
}

// upload maps what an invocation uses, writes its block, and returns its user data.
func (w *workload) upload(in *invocation, source string) (userData [work.MaxUserData]uint32) {
	for _, a := range slices.Concat(in.reads, in.writes) {
		w.need(a.Range)
	}
	w.blocks++
	in.from, in.to = w.either(in.from), w.either(in.to)
	w.eitherImage(&in.image)
	in.entry = w.blocks % tableEntries
	if source == "table" {
		w.write(tableAt+32*memory.Address(in.entry), bytesOf(in.image[:]))
	}
	at, data := memory.Address(blocksAt+w.blocks%blockCount*blockBytes), bytesOf([]block{in.block})
	if w.oneIn(8) {
		w.write(stagedBlockAt, data)
		w.record(&work.Copy{To: at, From: stagedBlockAt, Size: blockBytes})
		in.description += ", with its block copied"
	} else {
		w.write(at, data)
	}
	return [work.MaxUserData]uint32{uint32(at), 0, w.random.Uint32()}
}
