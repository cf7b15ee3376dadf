package randomasm

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/test/conformance/rig"
	"github.com/wavelift/wavelift/isa"
)

// notPlain matches the opcodes that have rules of their own, do nothing, or
// may be the host's approximation.
var notPlain = regexp.MustCompile(`cmpx|lane|mbcnt|rel|interp|exec|pc_b64|rfe|nop|illegal|pipeflush|clrexcp|swap|mqsad_u32|^v_(rcp|rsq|sqrt|exp|log|sin|cos).*f32`)

var neverClamped = regexp.MustCompile(`mul_lo|rev_`)

var plainForms = map[isa.Target][]isa.Inst{}

// anyInstruction emits any ALU instruction of the file "s" or "v", with any modifiers.
func (g *generator) anyInstruction(file string, in scope) {
	target := g.Target()
	if plainForms[target] == nil {
		plainForms[target] = slices.DeleteFunc(rig.ALUForms(target), func(form isa.Inst) bool { return notPlain.MatchString(form.Opcode.String()) })
	}
	var form isa.Inst
	// Compares are a quarter of the opcodes, but have few meanings.
	for name := ""; !strings.HasPrefix(name, file) || strings.Contains(name, "_cmp_") && g.random.IntN(4) != 0; name = form.Opcode.String() {
		form = oneOf(g.random, plainForms[target]...)
	}
	name := form.Opcode.String()
	if file == "s" {
		g.expand("test", in, nil)
	} else if form.Src[2].Type == isa.Mask || strings.Contains(name, "div_fmas") {
		g.expand("condition", in, nil)
	}
	for {
		var operands []string
		for i, o := range []isa.Operand{form.Dst, form.Carry, form.Src[0], form.Src[1], form.Src[2]} {
			if o.Dwords != 0 {
				operands = append(operands, g.operand(file, o, i >= 2, in))
			}
		}
		line := name + " " + strings.Join(operands, ", ") + " " + choose(g.random, modifiers(file, &form))
		if _, err := target.Assemble(line); err == nil {
			g.emit("%s", line)
			g.useResults(file, &form, operands[0], in)
			return
		}
	}
}

func isFloat(t isa.Type) bool { return t == isa.F16 || t == isa.F32 || t == isa.F64 || t == isa.PkF16 }

func (g *generator) operand(file string, o isa.Operand, source bool, in scope) string {
	var choices string
	switch {
	case o.Type == isa.Mask:
		choices = "vcc"
	case !source:
		choices = map[string]string{"s1": "d", "s2": "q", "v1": "v", "v2": "w"}[fmt.Sprint(file, o.Dwords)]
	case o.Reg == isa.Literal:
		return "0x3c01"
	default:
		choices = map[string]string{"s1": "{s|s|k|n}", "s2": "{q|q|n}", "v1": "{v|v|x|k}", "v2": "{w|w|q|n}"}[fmt.Sprint(file, o.Dwords)]
	}
	text := g.newValue(choose(g.random, choices), in)
	if source && isFloat(o.Type) && text[0] == 'v' {
		return fmt.Sprintf(choose(g.random, "{%s|%s|%s|-%s|abs(%s)|-abs(%s)}"), text)
	}
	return text
}

// modifiers gives choices, some of which an opcode will not take.
func modifiers(file string, form *isa.Inst) string {
	const part = "{BYTE_{0..3}|WORD_{0|1}|DWORD}"
	flags := "[{0|1},{0|1}]"
	if form.Src[2].Dwords != 0 {
		flags = "[{0|1},{0|1},{0|1}]"
	}
	switch {
	case file == "s", form.Encoding == isa.VOP3P && neverClamped.MatchString(form.Opcode.String()):
		return ""
	case form.Encoding == isa.VOP3P && !strings.Contains(form.Opcode.String(), "dot"):
		return "{op_sel:" + flags + "|} {op_sel_hi:" + flags + "|} {clamp||}"
	case form.Encoding == isa.VOP3P:
		return "{clamp|}"
	case isFloat(form.Dst.Type):
		return "{|||clamp|{mul:2|mul:4|div:2}|src0_sel:" + part + "|op_sel:[{0|1}," + flags[1:] + "}"
	}
	return "{|||clamp|op_sel:[{0|1}," + flags[1:] + "|dst_sel:" + part + " dst_unused:UNUSED_{PAD|SEXT|PRESERVE} src0_sel:" + part + "}"
}

// useResults keeps the flags. The host may pick a NaN that stays one, so it replaces
// any, or makes an integer of it.
func (g *generator) useResults(file string, form *isa.Inst, dst string, in scope) {
	vcc := g.newValue("vcc", in)
	if file == "s" {
		g.emit("s_addc_u32 %s, %[1]s, 0", g.newValue("d", in))
		return
	}
	if form.Dst.Type == isa.Mask || form.Carry.Dwords != 0 {
		g.emit("v_add_co_ci_u32 v3, %s, v3, v3, %[1]s", vcc)
	}
	if form.Dst.Type == isa.Mask {
		return
	}
	switch form.Dst.Type {
	case isa.F16, isa.PkF16:
		g.emit("v_cmp_u_f16_sdwa %s, %s, %[2]s src0_sel:WORD_0 src1_sel:WORD_1", vcc, dst)
	case isa.F32, isa.F64:
		g.emit("v_cmp_u_f%d %s, %s, %[3]s", 32*form.Dst.Dwords, vcc, dst)
	}
	var first int
	fmt.Sscan(strings.NewReplacer("v", "", "[", "", ":", " ").Replace(dst), &first)
	exposes := g.random.IntN(2) == 0
	for i := range int(form.Dst.Dwords) {
		if isFloat(form.Dst.Type) && exposes {
			g.emit("v_add_nc_u32 v%d, 0x10235, v%[1]d", first+i)
		} else if isFloat(form.Dst.Type) {
			g.emit("v_cndmask_b32 v%d, v%[1]d, -1, %s", first+i, vcc)
		}
		g.expand("observe", in, names{"it": fmt.Sprint("v", first+i)})
	}
}
