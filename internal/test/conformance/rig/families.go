package rig

import (
	"strings"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/compiler/lift"
)

// Chips has a GPU for each instruction set.
var Chips = []*profile.Profile{profile.GFX1030, profile.GFX1013}

// A Family is the opcodes that one package must test, each on every chip that has it.
type Family int

// The families.
const (
	Plain  Family = iota // internal/test/conformance/opcodes
	Images               // internal/builtin/texture/gputest
	Draws                // internal/test/drawtest
)

func familyOf(name string) Family {
	switch {
	case strings.HasPrefix(name, "image_"):
		return Images
	case strings.HasPrefix(name, "v_interp_"), name == "exp", name == "s_sendmsg":
		return Draws
	}
	return Plain
}

// On lists the mnemonics of the family that are carried out on a GPU.
func (f Family) On(gpu *profile.Profile) (names []string) {
	for _, op := range gpu.Chip.Opcodes() {
		if familyOf(op.String()) == f && lift.SupportOf(op).Level != lift.Refused {
			names = append(names, op.String())
		}
	}
	return names
}
