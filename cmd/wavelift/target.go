package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/isa"
)

// targetFlags say which instruction set machine code is in.
type targetFlags struct {
	gpu  string
	wave int
}

func (f *targetFlags) add(cmd *cobra.Command, gpuDefault, waveDefault string) {
	cmd.Flags().StringVar(&f.gpu, "gpu", "", "gfx1030, gfx1013 or ps5 (default: "+gpuDefault+")")
	cmd.Flags().IntVar(&f.wave, "wave", 0, "32 or 64 (default: "+waveDefault+")")
}

// target returns what the flags ask for: gfx1030 and wave32 where they are silent.
func (f *targetFlags) target() (isa.Target, error) {
	if f.wave != 0 && f.wave != 32 && f.wave != 64 {
		return isa.Target{}, fmt.Errorf("--wave %d is not 32 or 64", f.wave)
	}
	target := isa.Target{Chip: isa.GFX1030, Wave64: f.wave == 64}
	if f.gpu != "" {
		gpu, err := profile.Named(f.gpu)
		if err != nil {
			return target, err
		}
		target.Chip = gpu.Chip
	}
	return target, nil
}
