package drawtest

import (
	"testing"

	"github.com/wavelift/wavelift"
)

func TestAJumpThroughMemory(t *testing.T) {
	const elsewhere = 0x90_0000 // at first unmapped
	// shade draws white, or if it is to jump goes to the address that is in memory.
	shade := func(r *rig, pointer, target, jumps uint32) {
		r.write(wavelift.Address(pointer), []uint32{target, 0})
		r.state("SPI_SHADER_PGM_RSRC2_PS USER_SGPR=3")
		r.set("SPI_SHADER_USER_DATA_PS_0", pointer, 0, jumps)
		r.shade("s_load_dwordx2 s[4:5], s[0:1], 0\ns_cmp_eq_u32 s2, 0\ns_cbranch_scc1 stay\ns_setpc_b64 s[4:5]\nstay:\n" + white)
	}
	onEachBackend(t, cases{
		"it goes where each draw says": func(r *rig) {
			r.program(pixelCode+0x200, exporting("2.0", "0", "0", "0"))
			r.program(pixelCode+0x400, exporting("4.0", "0", "0", "0"))
			for _, c := range []struct{ pointer, red uint32 }{{results, 2}, {results, 4}, {results + 8, 2}} {
				shade(r, c.pointer, pixelCode+0x100*c.red, 1)
				r.expect(target0, floats(float32(c.red))...)
			}
		},
		"one that is not taken may point at data": func(r *rig) {
			r.write(results+64, []uint32{0xffff_ffff, 0xffff_ffff})
			shade(r, results, results+64, 0)
			r.expect(target0, floats(1)...)
		},
		"targets with no code cost no translation, until code comes": func(r *rig) {
			shade(r, results, 0, 0)
			before := r.gpu.Stats().Translations
			shade(r, results, elsewhere, 0)
			if after := r.gpu.Stats().Translations; after != before {
				r.Errorf("%d translations, and then %d", before, after)
			}
			r.must(r.gpu.Map(elsewhere, make([]byte, 4096)))
			r.program(elsewhere, exporting("2.0", "0", "0", "0"))
			shade(r, results, elsewhere, 1)
			r.expect(target0, floats(2)...)
		},
	})
}
