package isa

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"sync"
)

var opcodesByName = sync.OnceValue(func() map[string]Opcode {
	infos := table().infos
	byName := make(map[string]Opcode, len(infos))
	for o := 1; o < len(infos); o++ {
		byName[infos[o].name] = Opcode(o)
	}
	return byName
})

// A form is one way to encode an opcode.
type form struct {
	encoding  Encoding
	extension Extension
	hidesVCC  bool // the text leaves out the VCC that the encoding implies
}

// forms lists the forms that a suffix allows, in the order that LLVM tries them.
func (op *opcodeInfo) forms(suffix string) (forms []form) {
	add := func(spelling string, e Encoding, x Extension) {
		if suffix == "" || suffix == spelling {
			forms = append(forms, form{e, x, false})
		}
	}
	if op.encoding == VOP3 || op.encoding == VOP3P {
		add("_e64", op.encoding, Plain)
	} else {
		add("_e32", op.encoding, Plain)
	}
	if op.promotes() {
		add("_e64", VOP3, Plain)
	}
	for x, spelling := range [...]string{SDWA: "_sdwa", DPP16: "_dpp", DPP8: "_dpp"} {
		if spelling != "" && op.extends(Extension(x)) {
			add(spelling, op.encoding, Extension(x))
		}
	}
	if op.dst.typ == Mask || op.src[2].typ == Mask {
		for _, f := range forms {
			if f.encoding != VOP3 {
				forms = append(forms, form{f.encoding, f.extension, true})
			}
		}
	}
	return forms
}

// instruction assembles the rest of the statement in the first form that fits.
func (p *parser) instruction() {
	mnemonic := p.next()
	name, suffix := strings.ToLower(mnemonic.text), ""
	for _, s := range [...]string{"_e32", "_e64", "_sdwa", "_dpp"} {
		if base, ok := strings.CutSuffix(name, s); ok && suffix == "" {
			name, suffix = base, s
		}
	}
	opcode := opcodesByName()[name]
	op := opcode.info()
	forms := op.forms(suffix)
	switch {
	case opcode == 0:
		p.failAt(mnemonic, "unknown instruction %v", mnemonic)
		return
	case !op.existsOn(p.Chip):
		p.failAt(mnemonic, "%v has no %s", p.Chip, name)
		return
	case len(forms) == 0:
		p.failAt(mnemonic, "%s has no %s form", name, suffix)
		return
	}

	// If none fits, the one that got furthest explains best; VOP3 wins a tie,
	// being the one that allows most.
	var best instParser
	for _, f := range forms {
		attempt := instParser{parser: *p, mnemonic: mnemonic, op: op}
		attempt.assemble(opcode, f)
		if attempt.err == nil {
			p.cursor = attempt.cursor
			return
		}
		if best.err == nil || attempt.progress > best.progress || attempt.progress == best.progress && f.encoding == VOP3 {
			best = attempt
		}
	}
	p.failAt(best.err.at, "%s", best.err.message)
}

// An instParser tries to read an instruction in one of its forms.
type instParser struct {
	parser
	mnemonic token
	op       *opcodeInfo
	in       Inst
	places   [len(operandRoles)]token // where each operand was written
	progress int                      // slots and modifiers read without an error

	hasLiteral, lateLiteral bool
}

func (p *instParser) assemble(opcode Opcode, f form) {
	p.start(opcode, f)
	for i, s := range slices.DeleteFunc(slots(&p.in, p.op), func(s slot) bool {
		if f.hidesVCC && s.shape.typ == Mask {
			*s.operand = Operand{Reg: VCCLo, Dwords: p.dwords(s.shape)}
			return true
		}
		return false
	}) {
		if i > 0 {
			p.accept(",")
		}
		p.slot(s)
		p.advance()
	}
	p.modifiers()
	p.finish()
	p.advance()
	if p.err != nil {
		return
	}

	code, err := p.Encode(p.code, &p.in)
	if err == nil {
		p.checkScalarReads()
	} else if wrong := new(*operandError); errors.As(err, wrong) && p.places[(*wrong).role].line != 0 {
		p.failAt(p.places[(*wrong).role], "%v%s", err, p.takenForSymbol(p.places[(*wrong).role]))
	} else {
		p.failAt(p.mnemonic, "%v", err)
	}
	if p.err == nil {
		p.code = code
	}
}

// takenForSymbol explains an operand such as V0, which the first pass takes for
// a symbol that is yet to be defined.
func (p *instParser) takenForSymbol(operand token) string {
	if operand != p.undefined {
		return ""
	}
	return fmt.Sprintf(", and %v is not a register", operand)
}

func (p *instParser) advance() {
	if p.err == nil {
		p.progress++
	}
}

// start fills in what the text may leave out, and the flags that decide which
// operands it has.
func (p *instParser) start(opcode Opcode, f form) {
	in := &p.in
	*in = Inst{Opcode: opcode, Encoding: f.encoding, Extension: f.extension}
	switch {
	case f.extension == SDWA && f.encoding != VOPC:
		in.DstUnused = defaultDstUnused
	case f.extension == DPP16:
		in.DPPControl, in.RowMask, in.BankMask = noDPPControl, 0xf, 0xf
	case f.extension == DPP8:
		in.DPPControl = noDPPControl
	case f.encoding == VOP3P:
		in.OpSelHi = p.op.defaultOpSelHi()
	case f.encoding == MTBUF:
		in.Format = defaultBufferFormat
	case p.op.has(isRay):
		in.DMask, in.Flags = 0xf, rayFlags
	case p.op.has(needsGDS):
		in.Flags = GDS
	}
	if f.encoding >= MUBUF && f.encoding <= SCRATCH {
		for _, t := range p.tokens[p.cursor:] {
			switch t.text {
			case GLC.firstName():
				in.Flags |= GLC
			case LDS.firstName():
				in.Flags |= LDS
			}
		}
	}
}

func (p *instParser) slot(s slot) {
	in, at := &p.in, p.peek()
	switch s.kind {
	case slotOperand:
		*s.operand = p.operand(s.shape)
	case slotImmediate:
		in.Imm = p.immediate(p.op.imm)
	case slotScalarOffset:
		in.SOffset = (Operand{Reg: Null, Dwords: 1})
		if p.registerAhead(0) {
			in.SOffset = p.register()
		} else if !p.atEnd() && at.text != "glc" && at.text != "dlc" {
			readOffset(&p.parser, in)
		}
		s.operand = &in.SOffset
	case slotProbe:
		in.Format = uint8(p.integer(0, 127))
	case slotParameter:
		in.Format = p.oneOf(parameterNames[:]...)
	case slotAttribute:
		name, channel, _ := strings.Cut(p.next().text, ".")
		number, ok := cutNumber(name, "attr")
		if !ok || number > 32 || len(channel) != 1 || !strings.Contains(channelNames, channel) {
			p.failAt(at, "expected an attribute from attr0.x to attr32.w, found %v", at)
		}
		in.Imm = int32(number)<<2 | int32(strings.Index(channelNames, channel))
	case slotImageAddress:
		p.imageAddress()
		s.operand = &in.Addr
	case slotExportTarget:
		in.Imm = p.exportTarget()
	}
	for role, o := range in.operands() {
		if o == s.operand {
			p.places[role] = at
		}
	}
}

func (p *instParser) imageAddress() {
	in := &p.in
	if !p.accept("[") {
		in.Addr = p.register()
		return
	}
	for more := true; more; more = int(in.NSACount) < len(in.NSA) && p.accept(",") {
		at := p.peek()
		in.Addr = p.register()
		if in.Addr.Dwords != 1 {
			p.failAt(at, "an address lists single registers")
		}
		in.NSA[in.NSACount] = in.Addr.Reg
		in.NSACount++
	}
	p.expect("]")
	if in.NSACount == 1 {
		in.NSACount = 0
	} else {
		in.Addr = Operand{}
	}
}

func (p *parser) exportTarget() int32 {
	word := p.next()
	for _, t := range exportTargets {
		if n, ok := cutNumber(word.text, t.name); ok && t.count > 1 && n < int64(t.count) {
			return t.first + int32(n)
		} else if word.text == t.name && t.count == 1 {
			return t.first
		}
	}
	p.failAt(word, "expected an export target such as mrt0, pos0 or param0, found %v", word)
	return 0
}

func (p *instParser) modifiers() {
	known := modifiersOf(&p.in, p.op)
	var seen []string
	for p.accept(","); !p.atEnd(); p.accept(",") {
		word := p.next()
		i := slices.IndexFunc(known, func(m modifier) bool { return m.name == word.text })
		switch {
		case i < 0:
			p.failAt(word, "%s does not take %v here", p.op.name, word)
		case slices.Contains(seen, word.text):
			p.failAt(word, "%s is given twice", word.text)
		default:
			known[i].read(&p.parser, &p.in)
			seen = append(seen, word.text)
			p.advance()
		}
	}
	if p.in.Encoding == MIMG && !p.op.has(isRay) && !slices.Contains(seen, "dim") {
		p.fail("expected dim:")
	}
	if p.in.DPPControl == noDPPControl {
		p.fail("expected a DPP control such as quad_perm:, row_shr: or dpp8:")
	}
}

// finish fills in what follows from the rest, and checks the rules that
// LLVM's assembler adds to those of the encoding.
func (p *instParser) finish() {
	in := &p.in
	switch in.Encoding {
	case SMEM, MUBUF, MIMG:
		if p.op.isAtomic() {
			in.Dst = p.op.returned(in)
		}
	case EXP:
		channels := uint8(1)
		if in.Flags&Compressed != 0 {
			channels, in.Src = 3, [4]Operand{in.Src[0], in.Src[2]}
		}
		for i, o := range in.Src {
			if o.Dwords != 0 {
				in.DMask |= channels << (i * bits.Len8(channels))
			}
		}
	}
	switch {
	case in.Encoding == MIMG && p.op.has(hasSampler) && p.op.dst.dwords == 4 && bits.OnesCount8(in.DMask) != 1:
		p.failAt(p.mnemonic, "a gather's dmask picks one channel")
	case in.Src[0].Reg == LDSDirect && p.op.sources > 1 && strings.Contains(p.op.name, "rev_"):
		p.failAt(p.mnemonic, "an opcode that swaps its sources cannot read lds_direct")
	case p.op.has(hasDescriptor) && in.Imm < 0:
		p.failAt(p.mnemonic, "an offset into a buffer cannot be negative")
	}
}

// checkScalarReads enforces the limit on the scalar values that one vector
// instruction reads. Past it the hardware's result is undefined.
func (p *instParser) checkScalarReads() {
	in := &p.in
	if !in.Encoding.isShortALU() && in.Encoding != VOP3 && in.Encoding != VOP3P {
		return
	}
	limit := 2
	if p.op.has(oneScalar) {
		limit = 1
	}
	var read []Operand
	if p.op.has(readsVCC) {
		read = append(read, Operand{Reg: VCCLo, Dwords: 2})
	}
	for _, o := range in.Src {
		o = (Operand{Reg: o.Reg, Dwords: o.Dwords})
		if o.Reg.class() == classStatus {
			o.Dwords = 1
		}
		if o.Dwords != 0 && o.Reg != Null && o.Reg.class()&classScalar&^classInline != 0 && !slices.Contains(read, o) {
			read = append(read, o)
		}
	}
	if len(read) > limit {
		p.failAt(p.mnemonic, "%s reads %d scalar values, but the constant bus carries %d", p.op.name, len(read), limit)
	}
}
