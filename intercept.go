package wavelift

import (
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/memory"
)

func init() {
	observe.Intercept = func(gpu any, wrap func(backend.Backend, *memory.Space) backend.Backend) {
		g := gpu.(*GPU)
		engine := &g.engine
		if f, ok := g.engine.(*fallback); ok {
			engine = &f.Backend // Stats looks for the fallback on the outside
		}
		*engine = wrap(*engine, &g.space)
	}
}
