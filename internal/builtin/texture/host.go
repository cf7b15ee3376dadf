package texture

import (
	"fmt"

	"github.com/wavelift/wavelift/internal/amd/profile"
)

// ConfigOf returns a GPU's configuration, or an error if its tiling is unknown.
func ConfigOf(gpu *profile.Profile) (Config, error) {
	var config Config
	known := uint32(0x004) // 16 pipes
	if gpu.RBPlus {
		config, known = configRBPlus, 0x404 // and 16 packers
	}
	const pipesInterleaveAndPackers = 0x73f
	if gpu.AddrConfig&pipesInterleaveAndPackers != known {
		return 0, fmt.Errorf("the tiling of GB_ADDR_CONFIG %#x is not known", gpu.AddrConfig)
	}
	if gpu.PitchInDepth {
		config |= configPitchInDepth
	}
	if gpu.RepeatsChannels {
		config |= configRepeatsChannels
	}
	return config, nil
}

var problemNames = [ProblemCount]string{
	NoProblem:        "no problem",
	UnknownFormat:    "an image whose FORMAT is reserved, one-bit, for video, or an FMASK that is not just loaded or has fewer fragments than samples",
	UnknownTiling:    "an image whose SW_MODE has no layout for its type, element size, levels or samples",
	LevelRange:       "an image whose BASE_LEVEL is past its LAST_LEVEL or MAX_MIP",
	Quilt:            "a quilted image (ARRAY_PITCH)",
	UnwritableFormat: "a store to a block-compressed or subsampled image",
	AtomicSize:       "an image atomic whose size is not that of the image's elements",
	WrongType:        "a sample or gather whose dimension does not suit the image's TYPE",
	PartialCube:      "a sample of a cube whose layers from BASE_ARRAY to DEPTH are no multiple of six",
	CornerSamples:    "a sample of an image with CORNER_SAMPLES",
	BorderTable:      "a custom border colour without TA_CS_BC_BASE_ADDR",
	IntegerFilter:    "linear filtering of an integer image",
	SamplerField: "a sampler with a reserved filter, MC_COORD_TRUNC, LOD_BIAS_SEC, MIP_POINT_PRECLAMP, " +
		"DERIV_ADJUST_EN, or FORCE_DEGAMMA on a format other than 8-bit UNORM",
}

func (p Problem) String() string { return problemNames[p] }
