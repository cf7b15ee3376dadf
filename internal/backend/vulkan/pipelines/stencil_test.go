package pipelines

import (
	"testing"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/work"
)

func TestStencilFacesFindVulkansState(t *testing.T) {
	type fitted struct {
		test            vk.CompareOp
		fail, pass      vk.StencilOp
		reference, mask uint8
	}
	const keep, replace, invert = vk.StencilOpKeep, vk.StencilOpReplace, vk.StencilOpInvert
	for name, c := range map[string]struct {
		face work.StencilTest
		want *fitted
	}{
		"the guest's own":             {work.StencilTest{Test: work.Less, Pass: work.SetReference, Reference: 0, Operand: 1}, &fitted{vk.CompareOpLess, keep, replace, 0, 0xff}},
		"set where equal":             {work.StencilTest{Test: work.Equal, Pass: work.SetOperand, Reference: 0x11, Operand: 0x33}, &fitted{vk.CompareOpEqual, keep, invert, 0x11, 0x22}},
		"add 5 where not unequal":     {work.StencilTest{Test: work.Less | work.Greater, Fail: work.AddWrapped, Reference: 0x11, Operand: 5}, &fitted{vk.CompareOpNotEqual, invert, keep, 0x11, 0x07}},
		"set the next value":          {work.StencilTest{Test: work.Less, Pass: work.SetOperand, Reference: 4, Operand: 5}, &fitted{vk.CompareOpLessOrEqual, keep, replace, 5, 0xff}},
		"or":                          {work.StencilTest{Test: work.Always, Pass: work.Or, Operand: 0x30}, &fitted{vk.CompareOpAlways, keep, replace, 0x30, 0x30}},
		"xor":                         {work.StencilTest{Test: work.Always, Pass: work.Xor, Operand: 0x41}, &fitted{vk.CompareOpAlways, keep, invert, 0, 0x41}},
		"set where in a range":        {work.StencilTest{Test: work.Less, Pass: work.SetOperand, Reference: 0x11, Operand: 0x33}, nil},
		"add 3 whatever is there now": {work.StencilTest{Test: work.Always, Pass: work.AddWrapped, Operand: 3}, nil},
	} {
		c.face.TestMask, c.face.WriteMask = 0xff, 0xff
		state, reference, ok := (&stencilFace{StencilTest: c.face}).fit()
		if got := (fitted{state.CompareOp, state.FailOp, state.PassOp, reference, uint8(state.WriteMask)}); ok != (c.want != nil) || ok && got != *c.want {
			t.Errorf("%s: got %+v, %v, want %+v", name, got, ok, c.want)
		}
	}
}
