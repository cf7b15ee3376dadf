package drawtest

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/pm4"
)

func stops[E error](state, want string) func(*rig) {
	return func(r *rig) {
		r.state(state)
		r.expectStop(new(E), r.try(whole(0)...), want)
	}
}

func (r *rig) expectStop(kind any, err error, want string) {
	r.Helper()
	if !errors.As(err, kind) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "packet DRAW_") {
		r.Errorf("got %v, want a %T that names the packet and says %q", err, kind, want)
	}
}

// withDCC makes target 0 a tiled one of four bytes a texel, whose DCC is all one word.
func (r *rig) withDCC(key uint32) {
	r.target(0, target0, "FORMAT=10 DCC_ENABLE=1")
	r.state(fmt.Sprintf("CB_COLOR0_ATTRIB3 COLOR_SW_MODE=27; CB_COLOR0_DCC_BASE =%d; CB_COLOR0_CLEAR_WORD0 =0x11223344", metadataAt>>8))
	r.write(metadataAt, slices.Repeat([]uint32{key}, 1024))
}

func TestFastClears(t *testing.T) {
	all := cases{}
	for key, want := range map[uint32]uint32{
		0: 0, 0x40404040: 0xff000000, 0x80808080: 0x00ffffff, 0xc0c0c0c0: 0xffffffff, 0x20202020: 0x11223344, 0x10101010: 5, 0xffffffff: 6,
	} {
		all[fmt.Sprintf("%08x", key)] = func(r *rig) {
			r.write(target0, []uint32{5, 6})
			r.withDCC(key)
			r.state("CB_COLOR_CONTROL MODE=6")
			r.draw(whole(0)...)
			r.expect(target0+4, want)
			r.expect(metadataAt, 0xffffffff)
		}
	}
	onEachBackend(t, all)
}

func TestStops(t *testing.T) {
	type refusal = *wavelift.Refusal
	onEachBackend(t, cases{
		"a field":             stops[refusal]("PA_SU_SC_MODE_CNTL PERSP_CORR_DIS=1", "PERSP_CORR_DIS=1 in PA_SU_SC_MODE_CNTL"),
		"an undefined bit":    stops[refusal]("DB_DEPTH_CONTROL =0x1000", "undefined bits 0x1000 in DB_DEPTH_CONTROL"),
		"a format":            stops[refusal]("CB_COLOR0_INFO FORMAT=4", "FORMAT=COLOR_32 NUMBER_TYPE=NUMBER_UNORM"),
		"a coarse rate":       stops[refusal]("DB_VRS_OVERRIDE_CNTL =0x51; SPI_PS_INPUT_ENA =0x4002", "variable-rate shading"),
		"a missing parameter": stops[refusal]("SPI_PS_INPUT_CNTL_1 OFFSET=2", "VS_EXPORT_COUNT gives 2"),
		"an export's packing": stops[refusal]("SPI_SHADER_COL_FORMAT =4", "compr"),
		"an unmapped target":  movable(stops[*wavelift.Fault]("CB_COLOR0_BASE =0x70000", "0x7000000")),
		"unmapped indices": func(r *rig) {
			r.packet(pm4.DrawIndex2, 3, 0x7000000, 0, 3, 0)
			r.expectStop(new(*wavelift.Fault), r.submit(), "reading indices: address 0x7000000")
		},
		"compressed data": func(r *rig) {
			r.withDCC(0x28282828)
			r.expectStop(new(refusal), r.try(whole(0)...), "DCC metadata")
		},
		"tiles in an unknown order": func(r *rig) {
			r.withDCC(0)
			r.state("CB_COLOR0_ATTRIB3 COLOR_SW_MODE=25")
			r.write(metadataAt+64, uint8(0xff))
			r.expectStop(new(refusal), r.try(whole(0)...), "differs within a block")
		},
		"an endless pixel program": func(r *rig) {
			r.program(pixelCode, "s_branch -1")
			r.expectStop(new(*wavelift.Hang), r.try(whole(0)...), "budget")
		},
	})
}

func TestBadAllocations(t *testing.T) {
	const request = "s_mov_b32 m0, %#x\ns_sendmsg sendmsg(MSG_GS_ALLOC_REQ)\nexp prim v0, off, off, off done"
	all := cases{}
	for want, c := range map[string]struct {
		source string
		kind   any
	}{
		"without sending GS_ALLOC_REQ": {"s_nop 0", new(*wavelift.Hang)},
		"asks for 100 vertices":        {fmt.Sprintf(request, 0x1064), new(*wavelift.Hang)},
		"has vertex 2":                 {fmt.Sprintf(request, 0x1002), new(*wavelift.Fault)},
	} {
		all[want] = func(r *rig) {
			r.ngg("PRIMGEN_PASSTHRU_EN=1", c.source)
			r.expectStop(c.kind, r.try(whole(0)...), want)
		}
	}
	onEachBackend(t, all)
}

var tries = flag.Int("tries", 300, "how many draws TestRandomState tries")

// Whatever the registers hold, a draw ends in a result or in one of the three stops.
func TestRandomState(t *testing.T) {
	var registers []register.ID
	for id := register.SH.Start; id < register.Limit; id++ {
		for _, prefix := range []string{"PA_", "DB_", "CB_COLOR0", "CB_BLEND0", "CB_COLOR_", "SPI_PS_IN", "SPI_SHADER_PGM_RSRC", "SPI_B", "VGT_", "GE_"} {
			if name := id.String(); strings.HasPrefix(name, prefix) && len(id.Fields()) > 0 && name != "VGT_DRAW_INITIATOR" {
				registers = append(registers, id)
			}
		}
	}
	rings := fmt.Sprintf(`SPI_SHADER_PGM_LO_ES =%d; SPI_SHADER_PGM_LO_LS =%[1]d; VGT_TF_MEMORY_BASE =%d; VGT_TF_RING_SIZE =64
		VGT_LS_HS_CONFIG =0x4102; VGT_TF_PARAM =0x41; VGT_GSVS_RING_SIZE =64;`, metadataAt>>8, vertexData>>8)
	pipelines := []string{"", "VGT_STRMOUT_CONFIG =1", rings + "VGT_SHADER_STAGES_EN =0x2000", rings + "VGT_SHADER_STAGES_EN =0xb0", rings + "VGT_SHADER_STAGES_EN =0x45; VGT_PRIMITIVE_TYPE =9"}
	random := rand.New(rand.NewPCG(1, 2))
	for try := range *tries {
		t.Run(fmt.Sprint(try), func(t *testing.T) {
			r := newRig(t, wavelift.CPU)
			r.depth("Z_WRITE_ENABLE=1 ZFUNC=7 STENCIL_ENABLE=1")
			r.program(metadataAt, "s_sendmsg 0x22")
			r.set("VGT_PRIMITIVE_TYPE", random.Uint32N(22))
			r.state(pipelines[try/2%len(pipelines)])
			for range 12 {
				id := registers[random.IntN(len(registers))]
				f := id.Fields()[random.IntN(len(id.Fields()))]
				r.packet(pm4.RegRMW, uint32(id), ^f.Mask(), random.Uint32()>>random.IntN(32)<<f.Low&f.Mask())
			}
			vertices := make([]vertex, 7)
			for i := range 4 * len(vertices) {
				values := []float32{0, 1, -1, 0.3, 5, -1e30, 1e-40, float32(math.Inf(1)), float32(math.NaN())}
				vertices[i/4].position[i%4] = values[random.IntN(len(values)-try%2*4)]
			}
			r.vertices(vertices)
			r.packet(pm4.DrawIndexAuto, 7, 2)
			r.write(commands, r.packets)
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			switch err := r.gpu.Submit(ctx, wavelift.Graphics, commands, uint32(len(r.packets))); err.(type) {
			case nil, *wavelift.Refusal, *wavelift.Fault, *wavelift.Hang:
			default:
				t.Error(err)
			}
		})
	}
}
