package isa

import (
	"strconv"
	"strings"
)

// Format returns the instruction as llvm-objdump 19 prints it. A branch shows
// its raw offset, as it does there when no symbol is at the target.
//
// The text differs only where LLVM would hide something or complain about code
// that runs: op_sel is shown on all the 16-bit integer opcodes that obey it,
// and EXEC or a constant as a source's lane mask draws no comment. The forms
// that only Mesa's compiler emits are spelled like their nearest kin.
func (t Target) Format(in *Inst) string {
	op := in.Opcode.info()
	if op.name == "" || in.Encoding >= noEncoding {
		return in.Opcode.String()
	}
	shown := *in
	if in.Encoding == EXP {
		shown.Src = exportedChannels(in)
	}

	var text strings.Builder
	text.Grow(64)
	text.WriteString(op.name)
	text.WriteString(suffix(in, op))
	separator := " "
	if in.NSACount != 0 && op.has(hasSampler) {
		separator = "  " // sic
	}
	for _, s := range slots(&shown, op) {
		if piece := t.slotText(in, op, s); piece != "" {
			text.WriteString(separator)
			text.WriteString(piece)
		}
		separator = ", "
		if s.kind == slotExportTarget {
			separator = " "
		}
	}
	for _, m := range modifiersOf(in, op) {
		if piece := m.text(in, op); piece != "" {
			text.WriteByte(' ')
			text.WriteString(piece)
		}
	}
	return text.String()
}

// exportedChannels returns the register behind each enabled channel.
func exportedChannels(in *Inst) (channels [4]Operand) {
	for i := range channels {
		switch {
		case in.DMask>>i&1 == 0:
		case in.Flags&Compressed != 0:
			channels[i] = in.Src[i/2]
		default:
			channels[i] = in.Src[i]
		}
	}
	return channels
}

func (t Target) slotText(in *Inst, op *opcodeInfo, s slot) string {
	switch s.kind {
	case slotImmediate:
		return t.Chip.immediateText(op.imm, uint16(in.Imm))
	case slotScalarOffset:
		if in.SOffset.Reg == Null && in.Imm != 0 {
			return signedHex(in.Imm)
		}
		return in.SOffset.Reg.String()
	case slotProbe:
		return countText(uint16(in.Format))
	case slotParameter:
		return nameOr(parameterNames[:], in.Format)
	case slotAttribute:
		return "attr" + decimal(in.Imm>>2) + "." + string(channelNames[in.Imm&3])
	case slotImageAddress:
		if in.NSACount == 0 {
			return in.Addr.Reg.runName(in.Addr.Dwords)
		}
		names := make([]string, min(int(in.NSACount), len(in.NSA)))
		for i := range names {
			names[i] = in.NSA[i].String()
		}
		return "[" + strings.Join(names, ", ") + "]"
	case slotExportTarget:
		switch target := exportTargetOf(in.Imm); {
		case target == nil:
			return "invalid_target_" + decimal(in.Imm)
		case target.count == 1:
			return target.name
		default:
			return target.name + decimal(in.Imm-target.first)
		}
	}
	return operandText(in, op, *s.operand, s.shape)
}

func operandText(in *Inst, op *opcodeInfo, o Operand, s shape) string {
	if o.Dwords == 0 {
		return "off"
	}
	text, constant := o.Reg.runName(o.Dwords), o.Reg.class()&(classInline|classLiteral) != 0
	switch {
	case s.isLiteral() && in.Encoding != SOPK:
		text = hex(in.Literal)
	case constant:
		text = constantText(in, o, op.textType(s))
	}
	if o.Sext {
		text = "sext(" + text + ")"
	}
	switch {
	case in.Encoding == VOP3P && !op.has(isMix):
		return text // neg_lo and neg_hi follow as lists
	case o.Neg && o.Abs:
		return "-|" + text + "|"
	case o.Abs:
		return "|" + text + "|"
	case o.Neg && constant:
		return "neg(" + text + ")" // -1 would be another constant
	case o.Neg:
		return "-" + text
	}
	return text
}

// constantText spells a literal as an inline constant where one has its value.
func constantText(in *Inst, o Operand, t Type) string {
	if o.Reg != Literal {
		if t == B16 && o.Reg >= inlineFloat {
			return hex(inlineFloats[o.Reg-inlineFloat].half)
		}
		return o.Reg.runName(o.Dwords)
	}
	bits := uint64(in.Literal)
	if t == F64 {
		bits <<= 32
	}
	switch r := inlineFor(bits, t); {
	case r != Literal:
		return r.runName(o.Dwords)
	case t == F16 || t == B16:
		return hex(uint16(in.Literal))
	}
	return hex(in.Literal)
}

type integer interface {
	~uint8 | ~uint16 | ~uint32 | ~int32 | ~int
}

func decimal[T integer](v T) string { return strconv.FormatInt(int64(v), 10) }
func hex[T integer](v T) string     { return "0x" + strconv.FormatInt(int64(v), 16) }

func signedHex(v int32) string {
	if v < 0 {
		return "-" + hex(uint32(-v))
	}
	return hex(v)
}

// nameOr returns names[i], or else i in decimal.
func nameOr[T integer](names []string, i T) string {
	if int(i) < len(names) && names[i] != "" {
		return names[i]
	}
	return decimal(i)
}
