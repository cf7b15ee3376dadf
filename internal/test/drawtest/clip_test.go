package drawtest

import (
	"math"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
)

// withDistances exports a vertex's second parameter as its distances 0 to 3.
var withDistances = strings.Replace(passThrough, "v7 done", "v7\nexp pos1 v12, v13, v14, v15 done", 1)

func TestUserClipPlanes(t *testing.T) {
	const firstRow = "PA_SC_WINDOW_SCISSOR_BR BR_X=8 BR_Y=1;"
	rightHalf, leftOfSeven := floats(1, 0, 0, 0), floats(-1, 0, 0, 0.75)
	onEachBackend(t, cases{
		"each of the six, and only if it is enabled": func(r *rig) {
			for n, name := range []string{"0", "1", "2", "3", "4", "5"} {
				r.set("PA_CL_UCP_"+name+"_X", floats(1, 0, 0, 0.75-float32(n)/4)...)
			}
			for n := range 6 {
				r.state(firstRow)
				r.set("PA_CL_CLIP_CNTL", 1<<n)
				r.shade(white)
				r.expectPicture(strings.Repeat(".", n+1) + strings.Repeat("1", 7-n))
			}
			r.state("PA_CL_CLIP_CNTL UCP_ENA_0=1 CLIP_DISABLE=1")
			r.shade(white)
			r.expectPicture("11111111")
		},
		"two, in perspective": func(r *rig) {
			r.set("PA_CL_UCP_1_X", append(rightHalf, leftOfSeven...)...)
			r.state(firstRow + "PA_CL_CLIP_CNTL UCP_ENA_1=1 UCP_ENA_2=1")
			vertices := whole(0)
			vertices[1].position = [4]float32{12, -4, 0, 4}
			r.draw(vertices...)
			r.expectPicture("....111.")
		},
		"a position that is divided already": func(r *rig) {
			r.set("PA_CL_UCP_0_X", floats(1, 0, 0, -0.5)...)
			r.state(firstRow + "PA_CL_CLIP_CNTL UCP_ENA_0=1; PA_CL_VTE_CNTL =0x33f")
			vertices := whole(0)
			for i := range vertices {
				vertices[i].position[3] = 0.25
			}
			r.draw(vertices...)
			r.expectPicture("......11")
		},
		"beside a clip distance": func(r *rig) {
			r.program(vertexCode, withDistances)
			r.set("PA_CL_UCP_0_X", rightHalf...)
			r.state(firstRow + "PA_CL_CLIP_CNTL UCP_ENA_0=1; PA_CL_VS_OUT_CNTL CLIP_DIST_ENA_1=1 VS_OUT_CCDIST0_VEC_ENA=1")
			vertices := whole(0)
			vertices[0].second[1], vertices[1].second[1], vertices[2].second[1] = 6, -10, 6
			r.draw(vertices...)
			r.expectPicture("....11..")
		},
		"one that only culls": func(r *rig) {
			r.set("PA_CL_UCP_0_X", rightHalf...)
			r.state(firstRow + "PA_CL_CLIP_CNTL UCP_ENA_0=1 UCP_CULL_ONLY_ENA=1")
			r.draw(at(0, 0, 0), at(2, 0, 0), at(0, 9, 0), at(3, 0, 0), at(6, 0, 0), at(3, 9, 0))
			r.expectPicture("...111..")
		},
		"a cull distance that is no number drops its primitive": func(r *rig) {
			r.program(vertexCode, withDistances)
			r.state("PA_CL_VS_OUT_CNTL CULL_DIST_ENA_0=1 VS_OUT_CCDIST0_VEC_ENA=1")
			vertices := whole(0)
			vertices[1].second[0] = float32(math.NaN())
			r.draw(vertices...)
			r.expectPicture("")
		},
		"lines are cut, and points go by their centres": func(r *rig) {
			r.set("PA_CL_UCP_0_X", rightHalf...)
			r.state("PA_CL_CLIP_CNTL UCP_ENA_0=1; VGT_PRIMITIVE_TYPE PRIM_TYPE=2; PA_SU_LINE_CNTL WIDTH=8")
			r.draw(at(0, 0.5, 0), at(7, 0.5, 0))
			r.state("VGT_PRIMITIVE_TYPE PRIM_TYPE=1; PA_SU_POINT_SIZE WIDTH=24 HEIGHT=8")
			r.draw(at(3.5, 1.5, 0), at(4.5, 2.5, 0))
			r.expectPicture("....111. ........ ...111..")
			r.state("PA_CL_CLIP_CNTL UCP_ENA_0=1 PS_UCP_MODE=3")
			r.expectStop(new(*wavelift.Refusal), r.try(at(4, 4, 0)), "PS_UCP_MODE=3")
		},
	})
}
