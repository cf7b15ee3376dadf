package drawtest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/pm4"
)

// sonyPrologue opens a program as the console's compiler does: each wave asks for its own counts.
const sonyPrologue = `
	s_bfe_u32 vcc_lo, s3, 0x80008
	s_and_b32 vcc_hi, s3, 0xff
	s_lshl_b32 vcc_lo, vcc_lo, 12
	s_or_b32 m0, vcc_hi, vcc_lo
	s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)
	s_lshr_b32 vcc_lo, s3, 8
	s_sub_i32 vcc_lo, 0, vcc_lo
	s_lshr_b64 exec, -1, vcc_lo
	exp prim v0, off, off, off done
	s_sub_i32 vcc_lo, 0, s3
	s_lshr_b64 exec, -1, vcc_lo
	v_mov_b32 v0, v5
`

func onConsole(test func(*rig)) func(*rig) {
	return func(r *rig) { test(newConsole(r.T, r.gpu.Backend())) }
}

// newConsole is a rig on the ps5, with an NGG program and groups of one wave.
func newConsole(t *testing.T, backend wavelift.Backend) *rig {
	r := newRigOn(t, backend, profile.PS5)
	r.ngg("PRIMGEN_PASSTHRU_EN=1", sonyPrologue+passThrough)
	r.state("GE_CNTL PRIM_GRP_SIZE=64 VERT_GRP_SIZE=64; CB_COLOR0_ATTRIB3; CB_TARGET_MASK =0xf; SPI_PS_IN_CONTROL NUM_INTERP=1")
	return r
}

const redIsAttribute = "s_mov_b32 m0, s0\nv_interp_p1_f32 v4, v0, attr0.x\nv_interp_p2_f32 v4, v1, attr0.x\nv_add_f32 v4, 0.25, v4" + exportV4

func TestRectangleLists(t *testing.T) {
	// The attribute is x + 0.5, and so a whole number at a pixel's centre.
	rectangle := func(topology, output int, picture string, corners ...[2]float32) func(*rig) {
		return onConsole(func(r *rig) {
			r.state(fmt.Sprintf("VGT_PRIMITIVE_TYPE =%d; VGT_GS_OUT_PRIM_TYPE =%d", topology, output))
			r.program(pixelCode, redIsAttribute)
			var vertices []vertex
			for _, c := range corners {
				v := at(c[0], c[1], 0)
				v.first[0] = c[0] + 0.5
				vertices = append(vertices, v)
			}
			r.draw(vertices...)
			r.expectPicture(picture)
		})
	}
	const box = "........ .2345... .2345..."
	onEachBackend(t, cases{
		"7 with 3":             rectangle(7, 3, box, [2]float32{1, 1}, [2]float32{5, 1}, [2]float32{1, 3}),
		"17 with 4":            rectangle(17, 4, box, [2]float32{5, 3}, [2]float32{5, 1}, [2]float32{1, 3}),
		"7 bounds any corners": rectangle(7, 3, box, [2]float32{1, 2}, [2]float32{5, 3}, [2]float32{2, 1}),
		"7 without an area":    rectangle(7, 3, "", [2]float32{1, 1}, [2]float32{2, 2}, [2]float32{4, 4}),
	})
}

// The library's default leaves DX_LINEAR_ATTR_CLIP_ENA off.
func TestLinearAttributesWithoutTheirClipping(t *testing.T) {
	onEachBackend(t, cases{"only a cut in perspective is refused": func(r *rig) {
		r = newConsole(r.T, map[wavelift.Backend]wavelift.Backend{wavelift.CPU: wavelift.CPU, wavelift.Vulkan: wavelift.Auto}[r.gpu.Backend()])
		const linearCenter = 0x20
		r.set("SPI_PS_INPUT_ENA", linearCenter, linearCenter)
		r.program(pixelCode, redIsAttribute)
		r.state("PA_CL_GB_VERT_CLIP_ADJ =0x3f800000; PA_CL_GB_HORZ_CLIP_ADJ =0x3f800000")
		triangle := func(side, w float32) []vertex {
			vertices := []vertex{at(0, 0, 0), at(side, 0, 0), at(0, side, 0)}
			vertices[0].first[0], vertices[1].first[0], vertices[2].first[0] = 0.5, side+0.5, 0.5
			for i := range vertices[1].position {
				vertices[1].position[i] *= w
			}
			return vertices
		}
		r.draw(triangle(16, 1)...)
		r.expectPicture(strings.Repeat("12345678 ", size))
		r.draw(triangle(3.5, 2)...)
		r.expectPicture("123..... 12...... 1.......")
		if err := r.try(triangle(16, 2)...); err == nil || !strings.Contains(err.Error(), "DX_LINEAR_ATTR_CLIP_ENA=0") {
			r.Errorf("got %v", err)
		}
	}})
}

func TestSplitPrograms(t *testing.T) {
	const moved = vertexCode + 0x800
	onEachBackend(t, cases{
		"each draw of a run has its own second half": onConsole(func(r *rig) {
			r.program(vertexCode, "s_setpc_b64 s[6:7]")
			r.program(vertexCode+0x400, sonyPrologue+passThrough)
			r.program(moved, sonyPrologue+"v_add_nc_u32 v0, 3, v0"+passThrough)
			r.vertices([]vertex{at(0, 0, 0), at(2.5, 0, 0), at(0, 2.5, 0), at(4, 0, 0), at(6.5, 0, 0), at(4, 2.5, 0)})
			for _, half := range []uint32{vertexCode + 0x400, vertexCode + 0x400, moved} {
				r.set("SPI_SHADER_PGM_LO_GS", half>>8, 0)
				r.packet(pm4.DrawIndexAuto, 3, 2)
			}
			r.must(r.submit())
			r.expectPicture("11..11.. 1...1...")
		}),
		"so has each draw its own epilogue": func(r *rig) {
			r.program(pixelCode, "s_setpc_b64 s[0:1]")
			r.program(pixelCode+0x200, exporting("2.0", "0", "0", "0"))
			r.program(pixelCode+0x400, exporting("4.0", "0", "0", "0"))
			r.state("SPI_SHADER_PGM_RSRC2_PS USER_SGPR=2")
			r.vertices(whole(0))
			for _, red := range []uint32{2, 2, 4} {
				r.set("SPI_SHADER_USER_DATA_PS_0", pixelCode+0x100*red, 0)
				r.packet(pm4.DrawIndexAuto, 3, 2)
			}
			r.must(r.submit())
			r.expect(target0, floats(4)...)
		},
	})
}

func TestLibraryDraws(t *testing.T) {
	square := func(r *rig) {
		r.vertices([]vertex{at(0, 0, 0), at(2, 0, 0), at(0, 2, 0), at(2, 2, 0)})
		r.write(indexData, []uint16{0, 1, 2, 2, 1, 3})
	}
	onEachBackend(t, cases{
		"groups have one wave": onConsole(func(r *rig) {
			var vertices []vertex
			for range 50 {
				vertices = append(vertices, at(0, 0, 0), at(0, 0, 0), at(0, 0, 0))
			}
			r.draw(append(vertices, whole(0)...)...)
			r.expectPicture(everyPixel)
		}),
		"an indexed indirect draw reads indices with initiator 2": onConsole(func(r *rig) {
			square(r)
			r.write(results, []uint32{6, 1, 0, 0, 0})
			r.packet(pm4.SetBase, 1, results, 0)
			r.packet(pm4.IndexBase, indexData, 0)
			r.packet(pm4.IndexBufferSize, 6)
			r.packet(pm4.DrawIndexIndirect, 0, 0x280, 0x280, 2)
			r.must(r.submit())
			r.expectPicture("11...... 11......")
		}),
		"a multi-instanced draw": onConsole(func(r *rig) {
			square(r)
			r.state("CB_BLEND0_CONTROL ENABLE=1 COLOR_SRCBLEND=1 COLOR_DESTBLEND=1")
			r.packet(pm4.DrawIndexMultiInstanced, 6, indexData, 0, 3, results, 0, 3, 0x80)
			r.must(r.submit())
			r.expectPicture("33...... 33......")
		}),
		"a wait with operation 1, and statistics without a report": onConsole(func(r *rig) {
			r.packet(pm4.WaitRegMem, 0x53, results, 0, 0, 0xffff_ffff, 4)
			r.packet(pm4.GetLODStats, 0, 0, 0, 1<<18)
			r.must(r.submit())
			r.packet(pm4.GetLODStats, 2112, results, 0, 1<<19)
			if err := r.submit(); err == nil || !strings.Contains(err.Error(), "refused: GET_LOD_STATS with BUFFER_SIZE") {
				r.Errorf("a report gives %v", err)
			}
		}),
		"the default counts samples once a query has begun": onConsole(func(r *rig) {
			const zpassDone = 0x115
			r.draw(whole(0)...)
			r.packet(pm4.EventWrite, zpassDone, results, 0)
			r.packet(pm4.DrawIndexAuto, 3, 2)
			r.packet(pm4.EventWrite, zpassDone, results+8, 0)
			r.must(r.submit())
			if counts := r.read(results, 4); counts[2]-counts[0] != size*size {
				r.Errorf("the query has %d", counts)
			}
		}),
		"any input may go unread": onConsole(func(r *rig) {
			r.state("SPI_PS_IN_CONTROL")
			for bit := range 16 {
				r.set("SPI_PS_INPUT_ENA", 1<<bit, 1<<bit)
				r.draw(whole(0)...)
				r.expectPicture(everyPixel)
			}
		}),
	})
}
