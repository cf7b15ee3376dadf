package cp

import (
	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/work"
)

func (d *decoder) isConservative() bool {
	control := d.open(register.PA_SC_CONSERVATIVE_RASTERIZATION_CNTL)
	return control.has("OVER_RAST_ENABLE") || control.has("UNDER_RAST_ENABLE")
}

// conservative decodes conservative rasterisation, once the faces and the samples are known.
// The hardware puts each estimate in a sample, and over-rasterises from sample 0.
func (d *decoder) conservative() {
	const plainCoverage, innerCoverage = 0, 1
	control, config := d.open(register.PA_SC_CONSERVATIVE_RASTERIZATION_CNTL), d.open(register.PA_SC_AA_CONFIG)
	if !d.isConservative() {
		d.refuseSet(config, "COVERAGE_TO_SHADER_SELECT")
		return
	}
	c, m := &d.Raster.Conservative, &d.Multisample
	c.Outer = control.has("OVER_RAST_ENABLE") && !control.has("OVER_RAST_SAMPLE_SELECT")
	c.Inner = control.has("UNDER_RAST_ENABLE") && !control.has("UNDER_RAST_SAMPLE_SELECT")
	if c.Outer == c.Inner {
		d.unsupported("both estimates of %v in sample 0, or neither,", control.id)
	}
	d.refuseUnless(control, "OVER_RAST_SAMPLE_SELECT", 0, 1)
	d.refuseUnless(control, "UNDER_RAST_SAMPLE_SELECT", 0, 1)
	c.ShowsInner = config.get("COVERAGE_TO_SHADER_SELECT") == innerCoverage
	if c.ShowsInner {
		d.refuseUnless(control, "UNDER_RAST_ENABLE", 1)
	}
	d.refuseUnless(config, "COVERAGE_TO_SHADER_SELECT", plainCoverage, innerCoverage)
	if r := &d.Raster; r.Shape != work.Triangles || d.draws(work.Lines) || d.draws(work.Points) {
		d.unsupported("conservative rasterisation of anything but filled triangles")
	}
	d.refuseSet(control, "OVERRIDE_OVER_RAST_INNER_TO_NORMAL", "OVERRIDE_UNDER_RAST_INNER_TO_NORMAL",
		"DEGENERATE_OVERRIDE_INNER_TO_NORMAL_DISABLE", "UNCERTAINTY_REGION_MODE", "UNCERTAINTY_REGION_MULT",
		"OUTER_UNCERTAINTY_EDGERULE_OVERRIDE", "INNER_UNCERTAINTY_EDGERULE_OVERRIDE")
	for _, name := range [...]string{"PREZ_AA_MASK_ENABLE", "POSTZ_AA_MASK_ENABLE", "CENTROID_SAMPLE_OVERRIDE"} {
		d.refuseUnless(control, name, 1)
	}
	if spread := d.open(register.DB_EQAA); 1<<spread.get("OVERRASTERIZATION_AMOUNT") < m.Samples {
		d.refuseValue(spread, "OVERRASTERIZATION_AMOUNT")
	}
	whole := uint8(1<<m.Samples - 1)
	if reads := work.PixelInputs(d.read(register.SPI_PS_INPUT_ENA))&work.HasCoverage != 0; reads && m.Masks != [4]uint8{whole, whole, whole, whole} {
		d.refuseUnless(control, "COVERAGE_AA_MASK_ENABLE", 1)
	}
}
