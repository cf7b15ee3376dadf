//wavelift:portable

package setup

// AlphaCoverage returns the samples that an alpha keeps: see work.Multisample.
// A host's own rule is of its choosing.
//
//wavelift:builtin
func AlphaCoverage(alpha float32, x, y, samples uint32, dither [4]uint32) uint32 {
	quarters := (dither[0] | dither[1]<<8 | dither[2]<<16 | dither[3]<<24) >> (8 * (x&1 | y&1<<1)) & 255
	kept := lesser(greater(alpha, 0), 1)*float32(samples) + float32(quarters)*0.25
	return 1<<min(uint32(kept), samples) - 1
}
