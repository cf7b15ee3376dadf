package drawtest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/pm4"
)

// The elements follow PAL's GetFastClearCode.
func TestDCCCodesByFormat(t *testing.T) {
	all := cases{}
	for info, elements := range map[string][2][]uint32{ // for a colour of 1, and for an alpha of 1
		"FORMAT=4 NUMBER_TYPE=7":              {floats(1), {0}},
		"FORMAT=4 NUMBER_TYPE=7 COMP_SWAP=1":  {floats(1), {0}},
		"FORMAT=4 NUMBER_TYPE=5 COMP_SWAP=2":  {{0x7fff_ffff}, {0}},
		"FORMAT=4 NUMBER_TYPE=7 COMP_SWAP=3":  {{0}, floats(1)},
		"FORMAT=5":                            {{0xffff}, {0xffff_0000}},
		"FORMAT=5 COMP_SWAP=1":                {{0xffff}, {0xffff_0000}},
		"FORMAT=5 NUMBER_TYPE=1 COMP_SWAP=2":  {{0x7fff_0000}, {0x7fff}},
		"FORMAT=6 NUMBER_TYPE=7":              {{0x781e_03c0}, {0}},
		"FORMAT=16 COMP_SWAP=2":               {{0xffff_ffff}, {0}},
		"FORMAT=9":                            {{0x3fff_ffff}, {0xc000_0000}},
		"FORMAT=10 COMP_SWAP=3":               {{0xffff_ff00}, {0xff}},
		"FORMAT=24 NUMBER_TYPE=7":             {{0x07ff_ffff}, {0xf800_0000}},
		"FORMAT=14 NUMBER_TYPE=7 COMP_SWAP=2": {floats(0, 1, 1, 1), floats(1, 0, 0, 0)},
	} {
		all[info] = func(r *rig) {
			for i, key := range []uint32{0x8080_8080, 0x4040_4040} {
				r.write(target0, []uint32{5, 6, 7, 8})
				r.withDCC(key)
				r.target(0, target0, info+" DCC_ENABLE=1")
				r.state("CB_COLOR_CONTROL MODE=6")
				r.draw(whole(0)...)
				r.expect(target0, elements[i]...)
			}
		}
	}
	onEachBackend(t, all)
}

const pixelFlush = 0x410

func TestMetadataThatADrawWrote(t *testing.T) {
	const white = 0xc0c0_c0c0
	eliminatesAgain := func(write func(r *rig)) func(*rig) {
		return func(r *rig) {
			r.vertices(whole(0))
			eliminate := func() {
				r.target(0, target0, "FORMAT=10 DCC_ENABLE=1")
				r.state("CB_COLOR0_ATTRIB3 COLOR_SW_MODE=27; CB_COLOR_CONTROL MODE=6")
				r.packet(pm4.DrawIndexAuto, 3, 2)
			}
			r.withDCC(0xffff_ffff)
			eliminate()
			r.state("CB_COLOR0_ATTRIB3; CB_COLOR_CONTROL MODE=1 ROP3=0xcc")
			write(r)
			r.packet(pm4.DrawIndexAuto, 3, 2)
			r.packet(pm4.EventWrite, pixelFlush)
			eliminate()
			r.must(r.submit())
			r.expect(target0, 0xffff_ffff)
		}
	}
	onEachBackend(t, cases{
		"as its target": eliminatesAgain(func(r *rig) {
			r.target(0, metadataAt, "FORMAT=4 NUMBER_TYPE=4")
			r.program(pixelCode, exporting(fmt.Sprint(white), "0", "0", "0"))
		}),
		"with a store": eliminatesAgain(func(r *rig) {
			r.target(0, target1, "FORMAT=10")
			r.program(pixelCode, fmt.Sprintf("s_mov_b64 s[0:1], %#x\nv_mov_b32 v2, 0\nv_mov_b32 v3, %#x\nglobal_store_dword v2, v3, s[0:1]\n", metadataAt, white)+exporting("0", "0", "0", "0"))
		}),
	})
}

// withStencil binds a stencil target, which is linear like the depths.
func (r *rig) withStencil(at wavelift.Address) {
	r.state(fmt.Sprintf("DB_STENCIL_INFO FORMAT=1; DB_STENCIL_READ_BASE =%d; DB_STENCIL_WRITE_BASE =%[1]d", at>>8))
}

// The clear bits of DB_RENDER_CONTROL change what is written, and not whether.
func TestClearBitsNeedWrites(t *testing.T) {
	const (
		oldDepth, newDepth = 0x3e80_0000, 0x3f40_0000
		oldStencil         = 0x1111_1111

		writesDepth   = "DB_DEPTH_CONTROL Z_ENABLE=1 Z_WRITE_ENABLE=1 "
		writesStencil = "DB_DEPTH_CONTROL STENCIL_ENABLE=1 "
	)
	all := cases{}
	for state, want := range map[string][2]uint32{
		"DB_DEPTH_CONTROL":                                   {oldDepth, oldStencil},
		"DB_DEPTH_CONTROL Z_ENABLE=1 ZFUNC=7":                {oldDepth, oldStencil},
		"DB_DEPTH_CONTROL Z_WRITE_ENABLE=1 ZFUNC=7":          {oldDepth, oldStencil},
		writesDepth + "ZFUNC=7":                              {newDepth, oldStencil},
		writesDepth + "ZFUNC=7; DB_DEPTH_VIEW Z_READ_ONLY=1": {oldDepth, oldStencil},
		writesDepth + "ZFUNC=1":                              {oldDepth, oldStencil},
		writesDepth + "ZFUNC=4":                              {newDepth, oldStencil},

		writesStencil + "STENCILFUNC=7":                                        {oldDepth, 0x6666_6666},
		writesStencil + "STENCILFUNC=0":                                        {oldDepth, oldStencil},
		writesStencil + "STENCILFUNC=7; DB_DEPTH_VIEW STENCIL_READ_ONLY=1":     {oldDepth, oldStencil},
		writesStencil + "STENCILFUNC=7; DB_STENCILREFMASK":                     {oldDepth, oldStencil},
		writesStencil + "STENCILFUNC=7; DB_STENCILREFMASK STENCILWRITEMASK=15": {oldDepth, 0x1616_1616},
	} {
		all[state] = func(r *rig) {
			r.write(depthTarget, slices.Repeat([]uint32{oldDepth}, size*rowBytes/4))
			r.write(results, slices.Repeat([]uint32{oldStencil}, size*rowBytes/4))
			r.depth("")
			r.withStencil(results)
			r.state(fmt.Sprintf(`DB_RENDER_CONTROL DEPTH_CLEAR_ENABLE=1 STENCIL_CLEAR_ENABLE=1; DB_DEPTH_CLEAR =%d; DB_STENCIL_CLEAR =0x66
				DB_STENCIL_CONTROL STENCILZPASS=3; DB_STENCILREFMASK STENCILTESTVAL=9 STENCILWRITEMASK=255; %s`, newDepth, state))
			r.draw(whole(0)...)
			r.expect(depthTarget, want[0])
			r.expect(results, want[1])
		}
	}
	onEachBackend(t, all)
}
