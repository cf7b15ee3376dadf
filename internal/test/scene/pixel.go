package scene

import (
	"fmt"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/work"
)

// The VGPRs in which a pixel program finds its inputs, of which a pair of weights takes two.
const (
	PerspectiveSample = 2 * iota
	PerspectiveCenter
	PerspectiveCentroid
	PullModel
	LinearSample = 2*iota + 1
	LinearCenter
	LinearCentroid
	X = iota + 8
	Y
	Z
	W
	Face
	Ancillary
	Coverage
	Pixel
)

// SetPixel gives a draw its pixel program, which has one user SGPR and gets values for some inputs.
func (d *Draw) SetPixel(p Program, loaded work.PixelInputs) {
	d.Programs[register.SPI_SHADER_PGM_LO_PS] = p
	d.Registers.Set(`SPI_SHADER_PGM_RSRC1_PS =0 VGPRS=15 FLOAT_MODE=0xc0 DX10_CLAMP=1; SPI_SHADER_PGM_RSRC2_PS =0 USER_SGPR=1; SPI_PS_IN_CONTROL PS_W32_EN=%v
		SPI_PS_INPUT_ADDR =%d; SPI_PS_INPUT_ENA =%d`, !p.Wave64, ^work.HasStipple, loaded)
}

// Interpolate leaves an attribute in four registers.
func Interpolate(attribute, weights, first int) (source string) {
	for i, channel := range "xyzw" {
		source += fmt.Sprintf("v_interp_p1_f32 v%d, v%d, attr%d.%c\nv_interp_p2_f32 v%[1]d, v%[5]d, attr%[3]d.%[4]c\n", first+i, weights, attribute, channel, weights+1)
	}
	return source
}

// Provoking leaves a flat attribute in four registers.
func Provoking(attribute, first int) (source string) {
	for i, channel := range "xyzw" {
		source += fmt.Sprintf("v_interp_mov_f32 v%d, p0, attr%d.%c\n", first+i, attribute, channel)
	}
	return source
}
