package cpu

import (
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/cpu/paging"
	"github.com/wavelift/wavelift/internal/compiler/lift"
	"github.com/wavelift/wavelift/internal/memory"
)

// NewPruned is NewReference for programs as they are lifted for a device.
func NewPruned(space *memory.Space, o backend.Options) backend.Backend {
	c := open(&paging.Memory{Space: space}, o, true)
	c.programs.Form = lift.Pruned
	return c
}
