package isa

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"sync"
)

//go:embed opcodes.txt
var opcodeText string

// traits are what sets an opcode apart from the rest of its encoding.
type traits uint32

const (
	onlyGFX1030 traits = 1 << iota
	onlyGFX1013

	hasClamp  // VOP3 may clamp the result
	hasOMod   // VOP3 may scale the result
	hasOpSel  // VOP3 may pick halves
	highShift // op_sel may pick the high half of the third source, and nothing else
	highDst   // likewise for the destination
	hasSigns  // abs and neg apply to the vector sources although they are not floats
	noVOP3    // the short encoding is the only one
	noSDWA    // the operands would fit SDWA, but the opcode has no such form
	noDPP     // likewise for DPP
	isMix     // neg_hi means abs, and op_sel_hi makes a source a half
	isPermute // op_sel holds fetch-inactive and bound-control
	isInterp  // names an attribute
	hasHigh   // may read the attribute's high half
	halfText  // LLVM writes every constant source as a half
	readsVCC  // reads VCC without showing it
	oneScalar // may read one scalar value, where others may read two

	noAddr        // has no address operand
	noOffset      // has no offset
	hasDescriptor // SMEM: the base is a buffer descriptor
	isProbe       // SMEM: the data field is a number, kept in Inst.Format
	isPair        // DS: two 8-bit offsets
	isSwizzle     // DS: the offset is a lane pattern
	needsGDS      // DS: GDS must be set
	noGDS         // DS: GDS must be clear
	hasLDS        // may load into LDS
	hasSampler    // MIMG: takes a sampler
	hasD16        // MIMG: may pack its data into halves
	isMSAA        // MIMG: reads multisampled images only
	isRay         // MIMG: intersects a ray with a node
)

var traitNames = map[string]traits{
	"gfx1030": onlyGFX1030, "gfx1013": onlyGFX1013,
	"clamp": hasClamp, "omod": hasOMod, "opsel": hasOpSel, "signs": hasSigns,
	"highshift": highShift, "highdst": highDst,
	"novop3": noVOP3, "nosdwa": noSDWA, "nodpp": noDPP, "mix": isMix,
	"permlane": isPermute, "interp": isInterp, "high": hasHigh, "halftext": halfText,
	"readsvcc": readsVCC, "onescalar": oneScalar,
	"noaddr": noAddr, "nooffset": noOffset, "descriptor": hasDescriptor, "probe": isProbe,
	"pair": isPair, "swizzle": isSwizzle, "gds": needsGDS, "nogds": noGDS, "lds": hasLDS,
	"sampler": hasSampler, "d16": hasD16, "msaa": isMSAA, "ray": isRay,
}

// immediate is what the 16 bits of a SOPK or SOPP instruction hold.
type immediate uint8

const (
	immNone immediate = iota
	immSigned
	immUnsigned
	immCount    // unsigned, and written in decimal while it is small
	immOptional // unsigned, and left out when it is 0
	immBranch
	immHWReg
	immWaitcnt
	immDepctr
	immSendmsg
	immVersion
)

var immediateNames = map[string]immediate{
	"signed": immSigned, "unsigned": immUnsigned, "count": immCount, "optional": immOptional,
	"branch": immBranch, "hwreg": immHWReg, "waitcnt": immWaitcnt, "depctr": immDepctr,
	"sendmsg": immSendmsg, "version": immVersion,
}

// shape is what an opcode asks of one operand. The zero shape is no operand.
type shape struct {
	typ    Type
	dwords uint8 // of a Mask, in wave32
	class  class
}

func (s shape) exists() bool    { return s.dwords != 0 }
func (s shape) isLiteral() bool { return s.class == classLiteral }
func (s shape) isFloat() bool {
	return s.typ == F16 || s.typ == F32 || s.typ == F64 || s.typ == PkF16
}

var shapeNames = map[string]shape{
	"b16": {B16, 1, classAny}, "b32": {B32, 1, classAny}, "b64": {B64, 2, classAny}, "i64": {I64, 2, classAny},
	"f16": {F16, 1, classAny}, "f32": {F32, 1, classAny}, "f64": {F64, 2, classAny},
	"pkb16": {PkB16, 1, classAny}, "pkf16": {PkF16, 1, classAny},
	"b96": {B32, 3, classAny}, "b128": {B32, 4, classAny}, "b256": {B32, 8, classAny}, "b512": {B32, 16, classAny},
	"mask": {Mask, 1, classScalar &^ classLiteral},
}

var classNames = map[string]class{
	"s": classScalar, "n": classScalar &^ classLiteral, "r": classSGPR,
	"v": classVGPR, "l": classVGPR | classLDS, "k": classLiteral,
}

// signature is the right-hand side of a line of opcodes.txt.
type signature struct {
	dst, carry shape
	src        [3]shape
	sources    uint8
	imm        immediate
	traits     traits
}

func (s *signature) has(t traits) bool { return s.traits&t != 0 }

// isAtomic is for the memory encodings other than DS, whose opcodes say
// themselves whether they return a value.
func (s *signature) isAtomic() bool { return s.dst.exists() && s.src[0].exists() }

func (s *signature) hasLiteral() bool {
	return s.src[0].isLiteral() || s.src[1].isLiteral() || s.src[2].isLiteral()
}

// takesSigns reports whether abs and neg apply to source i.
func (s *signature) takesSigns(i int) bool {
	return s.src[i].isFloat() || s.has(hasSigns) && s.src[i].class&classVGPR != 0
}

// opcodeInfo is all that is known about an Opcode.
type opcodeInfo struct {
	signature
	name     string
	encoding Encoding // the shortest
	number   uint16
	address  imageAddress
}

// vop3Base is where the opcodes of a short encoding lie among VOP3's.
var vop3Base = [...]uint16{VOPC: 0, VOP2: 0x100, VOP1: 0x180, VINTRP: 0x200}

func (op *opcodeInfo) existsOn(chip Chip) bool {
	return chip == GFX1030 && !op.has(onlyGFX1013) || chip == GFX1013 && !op.has(onlyGFX1030)
}

// promotes reports whether a short opcode has a VOP3 form too.
func (op *opcodeInfo) promotes() bool {
	return (op.encoding.isShortALU() || op.encoding == VINTRP) && !op.has(noVOP3)
}

// extends reports whether the opcode's short form can take the extension.
func (op *opcodeInfo) extends(x Extension) bool {
	if x == Plain {
		return true
	}
	if !op.encoding.isShortALU() || op.src[0].dwords > 1 || op.src[1].dwords > 1 || op.dst.dwords > 1 {
		return false
	}
	if x == SDWA {
		return !op.has(noSDWA)
	}
	return x <= DPP8 && !op.has(noDPP)
}

// opcodeTable is opcodes.txt, indexed.
type opcodeTable struct {
	infos    []opcodeInfo // by Opcode; entry 0 stands for every unknown one
	byNumber [len(chipNames)][len(encodings)][]Opcode
}

var table = sync.OnceValue(readTable)

func readTable() *opcodeTable {
	t := &opcodeTable{infos: make([]opcodeInfo, 1, 1280)}
	for chip := range t.byNumber {
		for e, format := range encodings {
			t.byNumber[chip][e] = make([]Opcode, 1<<(format.opcode.width+format.opcodeTop.width))
		}
	}
	var section []Encoding
	for line := range strings.Lines(opcodeText) {
		switch line[0] {
		case '#', '\r', '\n':
		case '[':
			section = section[:0]
			for name := range strings.FieldsSeq(strings.Trim(line, "[]\r\n")) {
				section = append(section, Encoding(slices.IndexFunc(encodings[:], func(f format) bool { return f.name == name })))
			}
		default:
			for _, e := range section {
				t.addLine(e, line)
			}
		}
	}
	return t
}

func (t *opcodeTable) addLine(e Encoding, line string) {
	left, right, _ := strings.Cut(line, " : ")
	first, names, _ := strings.Cut(left, " ")
	number, err := strconv.Atoi(first)
	if err != nil {
		panic("isa: opcodes.txt: " + err.Error())
	}
	sig := parseSignature(right)
	for pattern := range strings.FieldsSeq(strings.ReplaceAll(names, "*", encodings[e].prefix)) {
		head, rest, braced := strings.Cut(pattern, "{")
		choices, tail, _ := strings.Cut(rest, "}")
		if !braced {
			head, choices = "", pattern
		}
		for choice := range strings.SplitSeq(choices, ",") {
			if choice != "-" {
				t.add(opcodeInfo{signature: sig, name: head + choice + tail, encoding: e, number: uint16(number)})
			}
			number++
		}
	}
}

func (t *opcodeTable) add(op opcodeInfo) {
	if op.encoding == MIMG {
		op.address = addressOf(op.name)
	}
	opcode := Opcode(len(t.infos))
	t.infos = append(t.infos, op)
	for chip := range t.byNumber {
		if !op.existsOn(Chip(chip)) {
			continue
		}
		t.byNumber[chip][op.encoding][op.number] = opcode
		if op.promotes() {
			t.byNumber[chip][VOP3][vop3Base[op.encoding]+op.number] = opcode
		}
	}
}

func parseSignature(text string) (sig signature) {
	inSources := false
	for word := range strings.FieldsSeq(text) {
		prefix, name, narrowed := strings.Cut(word, ":")
		if !narrowed {
			name = word
		}
		s := shapeNames[name]
		if narrowed {
			s.class = classNames[prefix]
		}
		switch {
		case word == "=":
			inSources = true
		case s.exists() && inSources:
			sig.src[sig.sources] = s
			sig.sources++
		case s.exists() && sig.dst.exists():
			sig.carry = s
		case s.exists():
			sig.dst = s
		case traitNames[word] != 0:
			sig.traits |= traitNames[word]
		case immediateNames[word] != immNone:
			sig.imm = immediateNames[word]
		default:
			panic("isa: opcodes.txt: unknown word " + word)
		}
	}
	return sig
}

// info returns the entry of o, which is empty if there is no such opcode.
func (o Opcode) info() *opcodeInfo {
	infos := table().infos
	if int(o) >= len(infos) {
		o = 0
	}
	return &infos[o]
}

// String returns the mnemonic, without an encoding suffix.
func (o Opcode) String() string {
	if name := o.info().name; name != "" {
		return name
	}
	return "Opcode(" + strconv.Itoa(int(o)) + ")"
}

var chipNames = [...]string{GFX1030: "gfx1030", GFX1013: "gfx1013"}

// String returns the chip's name as LLVM spells it.
func (c Chip) String() string {
	if int(c) < len(chipNames) {
		return chipNames[c]
	}
	return "Chip(" + strconv.Itoa(int(c)) + ")"
}

// Opcodes returns the chip's opcodes in ascending order. Opcode 0 is never one.
func (c Chip) Opcodes() []Opcode {
	var opcodes []Opcode
	infos := table().infos
	for o := 1; o < len(infos); o++ {
		if infos[o].existsOn(c) {
			opcodes = append(opcodes, Opcode(o))
		}
	}
	return opcodes
}
