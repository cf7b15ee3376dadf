// Package profile holds what sets one GPU apart from another, as data.
package profile

import (
	"fmt"
	"strings"

	"github.com/wavelift/wavelift/isa"
)

// Profile describes one GPU. Profiles are compared by pointer.
type Profile struct {
	Name string
	Chip isa.Chip
	// AddrConfig is GB_ADDR_CONFIG, and RBPlus says whether the render back
	// ends are of the wider kind. Together they choose the tiling equations.
	AddrConfig uint32
	RBPlus     bool
	// PitchInDepth: a linear 2D image's DEPTH field can hold its row pitch.
	PitchInDepth bool

	// AGC: command streams are those of Sony's library, and start from its register defaults.
	AGC bool
	// FaultyWideBlend: where a 32_ABGR export is blended into an 8_8_8_8 target,
	// the green of the constant colour is its alpha.
	FaultyWideBlend bool
	// RepeatsChannels: an image of one or two channels has them again in place of those that it lacks.
	RepeatsChannels bool
	// HangsOnMissingParameter: interpolating one that was not exported is known to hang.
	HangsOnMissingParameter bool
}

// The known GPUs.
var (
	GFX1030 = &Profile{Name: "gfx1030", Chip: isa.GFX1030, AddrConfig: 0x444, RBPlus: true, PitchInDepth: true}
	GFX1013 = &Profile{Name: "gfx1013", Chip: isa.GFX1013, AddrConfig: 0x4}
	PS5     = &Profile{Name: "ps5", Chip: isa.GFX1013, AddrConfig: 0x4, AGC: true, RepeatsChannels: true, FaultyWideBlend: true, HangsOnMissingParameter: true}
)

// Named finds a profile by the name that jobs use.
func Named(name string) (*Profile, error) {
	var names []string
	for _, p := range []*Profile{GFX1030, GFX1013, PS5} {
		if p.Name == name {
			return p, nil
		}
		names = append(names, p.Name)
	}
	return nil, fmt.Errorf("unknown GPU %q: the choices are %s", name, strings.Join(names, ", "))
}
