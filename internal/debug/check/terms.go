package check

import (
	"cmp"
	"fmt"

	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/debug/source"
	"github.com/wavelift/wavelift/internal/work"
)

// terms are a language's words for what findings and advice speak of.
type terms struct {
	lds, thread, group   string
	ldsBarrier, barrier  string // between accesses to LDS, and to memory
	plainBarrier         string
	fence, atomic, clear string
	flush, fresh         string
}

const packetFlush = "a RELEASE_MEM or ACQUIRE_MEM that waits and flushes"

var languages = [...]terms{
	source.Assembly: {
		lds: "LDS", thread: "thread", group: "workgroup",
		ldsBarrier: "s_waitcnt lgkmcnt(0) and s_barrier", barrier: "s_waitcnt_vscnt, s_barrier and buffer_gl0_inv", plainBarrier: "s_barrier",
		fence: "s_waitcnt_vscnt", atomic: "an atomic", clear: "a fill", flush: packetFlush,
		fresh: "put s_waitcnt_vscnt and s_dcache_inv before the load, or load it with a vector instruction",
	},
	source.HIP: {
		lds: "shared memory", thread: "thread", group: "block",
		ldsBarrier: "__syncthreads()", barrier: "__syncthreads()", plainBarrier: "__syncthreads()",
		fence: "__threadfence()", atomic: "an atomic such as atomicAdd", clear: "hipMemset", flush: packetFlush,
		fresh: "read it through a volatile pointer, and not through one that is __restrict__",
	},
	source.OpenCL: {
		lds: "local memory", thread: "work-item", group: "work-group",
		ldsBarrier: "barrier(CLK_LOCAL_MEM_FENCE)", barrier: "barrier(CLK_GLOBAL_MEM_FENCE)", plainBarrier: "barrier()",
		fence: "mem_fence(CLK_GLOBAL_MEM_FENCE)", atomic: "an atomic such as atomic_add", clear: "clEnqueueFillBuffer", flush: "an event",
		fresh: "read it through a volatile pointer, and not through one that is restrict or constant",
	},
	source.GLSL: {
		lds: "shared memory", thread: "invocation", group: "workgroup",
		ldsBarrier: "barrier()", barrier: "memoryBarrierBuffer() and barrier()", plainBarrier: "barrier()",
		fence: "memoryBarrierBuffer()", atomic: "an atomic such as atomicAdd", clear: "a fill", flush: "vkCmdPipelineBarrier or glMemoryBarrier",
		fresh: "declare the buffer coherent, and not readonly or restrict",
	},
}

func (c *checker) language(g *explain.Group) source.Language {
	return cmp.Or(g.Program.Source.WrittenIn(), c.guest.Language)
}

func (c *checker) terms(g *explain.Group) *terms { return &languages[c.language(g)] }

// who names a lane of the current group as its language would.
func (c *checker) who(g *explain.Group, wave uint32, lane int) string {
	if g.State.Stage != work.Compute || c.language(g) == source.Assembly {
		return fmt.Sprint("wave ", wave)
	}
	return c.terms(g).thread + " " + explain.Tuple(g.Where(wave, lane, nil).Thread[:])
}
