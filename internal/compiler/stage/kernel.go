package stage

import (
	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// KernelGroup is how many invocations a workgroup of a kernel has. A kernel is a
// compute shader of ours that takes push constants, and runs in one row.
const KernelGroup = 64

func newKernel() (w *writer, invocation spv.ID) {
	w = newModule(spv.ExecutionModelGLCompute)
	w.m.ExecutionMode(w.Function, spv.ExecutionModeLocalSize, KernelGroup, 1, 1)
	return w, w.part(w.u32, w.input(spv.BuiltInGlobalInvocationId, w.m.Vector(w.u32, 3)), 0)
}

// Kernel returns one that calls a built-in with some constants, then its push
// constants, then the number of the invocation.
func Kernel(r *builtin.Function, constants ...uint32) ([]uint32, error) {
	w, invocation := newKernel()
	w.call(r, known(constants...), unknown(w.pushed(0, uintptr(4*(len(r.Params)-len(constants)-1)))...), unknown(invocation))
	return w.finish()
}
