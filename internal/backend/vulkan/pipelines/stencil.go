package pipelines

import (
	"iter"
	"slices"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/work"
)

// A guest's face has an operand beside its reference, and sixteen operations. Vulkan's has
// one reference, and eight. But a stencil has only 256 values, so a state of Vulkan's can be
// searched for that treats each as the guest's does. For example, once a test for 0x11
// has passed, to set 0x33 is to invert the bits 0x22.

// hostStencilOps are indexed by vk.StencilOp. Their operand is 1.
var hostStencilOps = []work.StencilOp{work.Keep, work.SetZero, work.SetReference, work.AddClamped, work.SubtractClamped, work.Invert, work.AddWrapped, work.SubtractWrapped}

// stencilFace is a guest's, with what is known of the rest of its draw.
type stencilFace struct {
	work.StencilTest
	depthMayFail bool
	exported     bool // the reference comes from the pixel program
}

// outcome is one of a face's three operations, and the result of the test that leads to it.
type outcome struct {
	op     work.StencilOp
	passed bool
}

// outcomes keeps the stencil in those that cannot come about, or cannot write.
func (f *stencilFace) outcomes() [3]outcome {
	all := [3]outcome{{f.Fail, false}, {f.Pass, true}, {f.DepthFail, true}}
	for i, happens := range [3]bool{f.Test != work.Always, f.Test != 0, f.Test != 0 && f.depthMayFail} {
		if !happens || f.WriteMask == 0 {
			all[i].op = work.Keep
		}
	}
	return all
}

// meeting yields the stored values that can come to an outcome.
func (f *stencilFace) meeting(o outcome) iter.Seq[uint8] {
	return func(yield func(uint8) bool) {
		for stored := range 256 {
			if (f.exported || f.Passes(uint8(stored)) == o.passed) && !yield(uint8(stored)) {
				return
			}
		}
	}
}

// changed returns the bits that the face may change.
func (f *stencilFace) changed() (bits uint8) {
	for _, o := range f.outcomes() {
		for stored := range f.meeting(o) {
			bits |= stored ^ f.Apply(o.op, stored)
		}
	}
	return bits
}

// candidates yields tests and write masks, the guest's own first.
func (f *stencilFace) candidates(yield func(work.StencilTest) bool) {
	host := f.StencilTest
	host.Operand = 1
	if !yield(host) || f.exported {
		return
	}
	host.WriteMask = f.changed() // if a mask serves, so does this, which is a part of it
	for reference := range 256 {
		for other := range work.Always + 1 {
			host.Test, host.Reference = f.Test^other, uint8(reference)
			if f.testsLike(&host) && !yield(host) {
				return
			}
		}
	}
}

func (f *stencilFace) testsLike(host *work.StencilTest) bool {
	for stored := range 256 {
		if f.Passes(uint8(stored)) != host.Passes(uint8(stored)) {
			return false
		}
	}
	return true
}

// findOp returns the operation with which a host's face does the same for an outcome, or -1.
func (f *stencilFace) findOp(host *work.StencilTest, o outcome) int {
	serves := func(op work.StencilOp) bool {
		for stored := range f.meeting(o) {
			if f.Apply(o.op, stored) != host.Apply(op, stored) || f.exported && (op == work.SetReference) != (o.op == work.SetReference) {
				return false
			}
		}
		return true
	}
	// The guest's own keeps the pipeline the same for every reference.
	if own := slices.Index(hostStencilOps, o.op); own >= 0 && (*host == f.StencilTest || serves(o.op)) {
		return own
	}
	return slices.IndexFunc(hostStencilOps, serves)
}

// fit returns Vulkan's state for the face, if there is one.
func (f *stencilFace) fit() (state vk.StencilOpState, reference uint8, ok bool) {
	for host := range f.candidates {
		var ops [3]vk.StencilOp
		for i, o := range f.outcomes() {
			op := f.findOp(&host, o)
			ops[i], ok = vk.StencilOp(op), op >= 0
			if !ok {
				break
			}
		}
		if ok {
			return vk.StencilOpState{FailOp: ops[0], PassOp: ops[1], DepthFailOp: ops[2],
				CompareOp: vk.CompareOp(host.Test), CompareMask: uint32(host.TestMask), WriteMask: uint32(host.WriteMask)}, host.Reference, true
		}
	}
	return state, 0, false
}
