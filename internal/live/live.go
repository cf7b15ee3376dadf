// Package live lets the server reach inside a wavelift.GPU, so that package
// wavelift need not export what only the server uses.
package live

import (
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/memory"
)

// Parts are the insides of a GPU.
type Parts struct {
	Space    *memory.Space
	Commands *cp.Processor
	// Device is where the GPU keeps its back end, which may be wrapped in place.
	Device *backend.Backend
	// OnCPU says that work touches the bytes of Space directly, and CanMove
	// that work which Device refuses goes to the CPU.
	OnCPU, CanMove bool
}

// PartsOf takes a *wavelift.GPU. Package wavelift sets it.
var PartsOf func(gpu any) Parts
