package isa

import (
	"math/bits"
	"slices"
	"strings"
	"sync"
)

// A modifier is a word after the operands, alone or as name:value.
type modifier struct {
	name string
	text func(in *Inst, op *opcodeInfo) string // all of it, or "" to leave it out
	read func(p *parser, in *Inst)             // what follows the name
}

// flagNames is in the order of the Flags bits.
var flagNames = [...]string{
	"clamp", "bound_ctrl", "fi", "glc", "slc", "dlc", "gds", "lds", "offen", "idxen",
	"tfe", "lwe", "unorm", "r128", "a16", "d16", "compr", "done", "vm", "high",
}

func (f Flags) firstName() string { return nameOr(flagNames[:], bits.TrailingZeros32(uint32(f))) }

// flags makes a bare word of each flag.
func flags(list ...Flags) (modifiers []modifier) {
	for _, flag := range list {
		name := flag.firstName()
		modifiers = append(modifiers, modifier{
			name,
			func(in *Inst, _ *opcodeInfo) string { return when(in.Flags&flag != 0, name) },
			func(_ *parser, in *Inst) { in.Flags |= flag },
		})
	}
	return modifiers
}

// valued makes a name:value modifier; value returns "" to leave it out.
func valued(name string, value func(*Inst, *opcodeInfo) string, read func(*parser, *Inst)) []modifier {
	return []modifier{{
		name,
		func(in *Inst, op *opcodeInfo) string {
			if v := value(in, op); v != "" {
				return name + ":" + v
			}
			return ""
		},
		func(p *parser, in *Inst) {
			p.expect(":")
			read(p, in)
		},
	}}
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

var (
	encodingModifiers = [len(encodings)][]modifier{
		SMEM:    slices.Concat(scalarOffset, flags(GLC, DLC)),
		VOP3:    slices.Concat(flags(High), opSel, flags(Clamp), outputScale),
		VOP3P:   slices.Concat(opSel, opSelHi, negations, flags(Clamp)),
		DS:      slices.Concat(offset, flags(GDS)),
		MUBUF:   slices.Concat(flags(IdxEn, OffEn), offset, flags(GLC, SLC, DLC, LDS, TFE)),
		MTBUF:   slices.Concat(bufferFormat, flags(IdxEn, OffEn), offset, flags(GLC, SLC, DLC)),
		MIMG:    slices.Concat(dmask, dim, flags(Unorm, GLC, SLC, DLC, R128, A16, TFE, LWE, D16)),
		FLAT:    flatModifiers,
		GLOBAL:  flatModifiers,
		SCRATCH: flatModifiers,
		EXP:     flags(Done, Compressed, ValidMask),
	}
	flatModifiers    = slices.Concat(offset, flags(GLC, SLC, DLC, LDS))
	pairModifiers    = slices.Concat(pairOffset("offset0", 0), pairOffset("offset1", 8), flags(GDS))
	swizzleModifiers = slices.Concat(swizzleOffset, flags(GDS))
	rayModifiers     = flags(A16)
	sdwaModifiers    = slices.Concat(flags(Clamp), outputScale, dstSel, dstUnused, sourceSel(0), sourceSel(1))
	dpp8Modifiers    = slices.Concat(laneList("dpp8", 8, 3), fetchInactive)
	dpp16Modifiers   = slices.Concat(laneList("quad_perm", 4, 2), rowModifiers(),
		nibble("row_mask", func(in *Inst) *uint8 { return &in.RowMask }),
		nibble("bank_mask", func(in *Inst) *uint8 { return &in.BankMask }),
		boundControl, fetchInactive)
)

// Memory.

func readOffset(p *parser, in *Inst) { in.Imm = int32(p.integer(-1<<31, 1<<31-1)) }

var offset = valued("offset",
	func(in *Inst, _ *opcodeInfo) string { return when(in.Imm != 0, decimal(in.Imm)) }, readOffset)

var scalarOffset = valued("offset",
	func(in *Inst, _ *opcodeInfo) string {
		return when(in.Imm != 0 && in.SOffset.Reg != Null, signedHex(in.Imm))
	},
	func(p *parser, in *Inst) {
		if in.Imm != 0 {
			p.fail("there is an offset already")
		}
		readOffset(p, in)
	})

var swizzleOffset = valued("offset",
	func(in *Inst, _ *opcodeInfo) string { return when(in.Imm != 0, swizzleText(uint16(in.Imm))) },
	func(p *parser, in *Inst) { in.Imm = int32(p.swizzle()) })

func pairOffset(name string, shift int) []modifier {
	return valued(name,
		func(in *Inst, _ *opcodeInfo) string {
			v := uint8(in.Imm >> shift)
			return when(v != 0, decimal(v))
		},
		func(p *parser, in *Inst) { in.Imm |= int32(p.integer(0, 255)) << shift })
}

const defaultBufferFormat = 1

// bufferFormats names the formats by number.
var bufferFormats = sync.OnceValue(func() []string {
	const (
		integers = "UNORM SNORM USCALED SSCALED UINT SINT"
		all      = integers + " FLOAT"
		wide     = "UINT SINT FLOAT"
	)
	names := []string{"BUF_FMT_INVALID"}
	for _, layout := range [...][2]string{
		{"8", integers}, {"16", all}, {"8_8", integers}, {"32", wide}, {"16_16", all},
		{"10_11_11", all}, {"11_11_10", all}, {"10_10_10_2", integers}, {"2_10_10_10", integers},
		{"8_8_8_8", integers}, {"32_32", wide}, {"16_16_16_16", all}, {"32_32_32", wide}, {"32_32_32_32", wide},
	} {
		for number := range strings.FieldsSeq(layout[1]) {
			names = append(names, "BUF_FMT_"+layout[0]+"_"+number)
		}
	}
	return names
})

var bufferFormat = valued("format",
	func(in *Inst, _ *opcodeInfo) string {
		if names := bufferFormats(); int(in.Format) < len(names) {
			return when(in.Format != defaultBufferFormat, "["+names[in.Format]+"]")
		}
		return decimal(in.Format)
	},
	func(p *parser, in *Inst) {
		if !p.accept("[") {
			in.Format = uint8(p.integer(0, 127))
			return
		}
		// The older spelling names the layout and the number type apart.
		at, name, layout, number := p.peek(), "", "8", "UNORM"
		for more := true; more; more = p.accept(",") {
			word := p.next().text
			if rest, ok := strings.CutPrefix(word, "BUF_DATA_FORMAT_"); ok {
				layout = rest
			} else if rest, ok := strings.CutPrefix(word, "BUF_NUM_FORMAT_"); ok {
				number = rest
			} else {
				name += word
			}
		}
		if name == "" {
			name = "BUF_FMT_" + layout + "_" + number
		}
		i := slices.Index(bufferFormats(), name)
		if i < 0 {
			p.failAt(at, "there is no format %s", name)
		}
		in.Format = uint8(i)
		p.expect("]")
	})

var dmask = valued("dmask",
	func(in *Inst, _ *opcodeInfo) string { return when(in.DMask != 0, hex(in.DMask)) },
	func(p *parser, in *Inst) { in.DMask = uint8(p.integer(0, 15)) })

const dimensionPrefix = "SQ_RSRC_IMG_"

var dim = valued("dim",
	func(in *Inst, _ *opcodeInfo) string { return dimensionPrefix + dimensions[in.Dim&7].name },
	func(p *parser, in *Inst) {
		word := p.next()
		for i, d := range dimensions {
			if d.name == strings.TrimPrefix(word.text, dimensionPrefix) {
				in.Dim = uint8(i)
				return
			}
		}
		p.failAt(word, "expected a dimension such as 2D, found %v", word)
	})

// VOP3 and VOP3P.

var outputScale = slices.Concat(
	valued("mul",
		func(in *Inst, _ *opcodeInfo) string { return [4]string{1: "2", 2: "4"}[in.OMod&3] },
		func(p *parser, in *Inst) { in.OMod = p.oneOf("1", "2", "4") }),
	valued("div",
		func(in *Inst, _ *opcodeInfo) string { return when(in.OMod == 3, "2") },
		func(p *parser, in *Inst) { in.OMod = 3 * p.oneOf("1", "2") }))

// listText spells count values of width bits each, the lowest first.
func listText(packed uint32, count, width uint8) string {
	text := []byte{'['}
	for i := range count {
		text = append(text, '0'+byte(field{i * width, width}.get(uint64(packed))), ',')
	}
	return strings.TrimSuffix(string(text), ",") + "]"
}

// In VOP3's op_sel list the destination follows the sources; its bit is always 3.
var opSel = valued("op_sel",
	func(in *Inst, op *opcodeInfo) string {
		switch {
		case in.OpSel == 0:
			return ""
		case op.has(isPermute) && in.OpSel < 4:
			return listText(uint32(in.OpSel), 2, 1)
		case op.has(highDst):
			return listText(uint32(in.OpSel), 4, 1) // the attribute counts as a source
		case in.Encoding == VOP3P:
			return listText(uint32(in.OpSel), op.sources, 1)
		}
		return listText(uint32(in.OpSel&7|in.OpSel>>3<<op.sources), op.sources+1, 1)
	},
	func(p *parser, in *Inst) {
		in.OpSel = uint8(p.list(1, 4, 1))
		if op := in.Opcode.info(); op.has(hasOpSel) && op.sources == 2 {
			in.OpSel = in.OpSel&3 | in.OpSel>>2<<3
		}
	})

// defaultOpSelHi reads each source's high half from its high half.
func (op *opcodeInfo) defaultOpSelHi() uint8 {
	if op.has(isMix) {
		return 0
	}
	return 1<<op.sources - 1
}

var opSelHi = valued("op_sel_hi",
	func(in *Inst, op *opcodeInfo) string {
		return when(in.OpSelHi != op.defaultOpSelHi(), listText(uint32(in.OpSelHi), op.sources, 1))
	},
	func(p *parser, in *Inst) { in.OpSelHi = uint8(p.list(1, 3, 1)) })

var negations = slices.Concat(
	negation("neg_lo", func(o *Operand) *bool { return &o.Neg }),
	negation("neg_hi", func(o *Operand) *bool { return &o.NegHi }))

func negation(name string, of func(*Operand) *bool) []modifier {
	return valued(name,
		func(in *Inst, op *opcodeInfo) string {
			var set uint32
			for i := range op.sources {
				if *of(&in.Src[i]) {
					set |= 1 << i
				}
			}
			return when(set != 0 && !op.has(isMix), listText(set, op.sources, 1))
		},
		func(p *parser, in *Inst) {
			sources := in.Opcode.info().sources
			set := p.list(1, sources, 1)
			for i := range sources {
				if set>>i&1 != 0 {
					*of(&in.Src[i]) = true
				}
			}
		})
}

// SDWA.

var (
	partNames   = []string{"DWORD", "BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1"}
	unusedNames = []string{"UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"}
)

const defaultDstUnused = 2

var dstSel = valued("dst_sel",
	func(in *Inst, _ *opcodeInfo) string { return when(in.Encoding != VOPC, nameOr(partNames, in.Dst.Part)) },
	func(p *parser, in *Inst) { in.Dst.Part = Part(p.oneOf(partNames...)) })

var dstUnused = valued("dst_unused",
	func(in *Inst, _ *opcodeInfo) string {
		return when(in.Encoding != VOPC, nameOr(unusedNames, in.DstUnused))
	},
	func(p *parser, in *Inst) { in.DstUnused = p.oneOf(unusedNames...) })

func sourceSel(i int) []modifier {
	return valued("src"+decimal(i)+"_sel",
		func(in *Inst, op *opcodeInfo) string {
			return when(op.src[i].exists(), nameOr(partNames, in.Src[i].Part))
		},
		func(p *parser, in *Inst) {
			if in.Src[i].Dwords == 0 {
				p.fail("there is no such source")
			}
			in.Src[i].Part = Part(p.oneOf(partNames...))
		})
}

// DPP.

// noDPPControl is in an Inst that is being parsed until its control is read.
const noDPPControl = 1 << 31

func (p *parser) setDPPControl(in *Inst, control uint32) {
	if in.DPPControl != noDPPControl {
		p.fail("there is a DPP control already")
	}
	in.DPPControl = control
}

func laneList(name string, count, width uint8) []modifier {
	return valued(name,
		func(in *Inst, _ *opcodeInfo) string {
			return when(in.DPPControl>>(count*width) == 0, listText(in.DPPControl, count, width))
		},
		func(p *parser, in *Inst) { p.setDPPControl(in, p.list(count, count, width)) })
}

func rowModifiers() (modifiers []modifier) {
	for i := range rowControls {
		r := &rowControls[i]
		modifiers = append(modifiers, modifier{
			r.name,
			func(in *Inst, _ *opcodeInfo) string {
				return when(rowControlOf(in.DPPControl) == r, r.name+when(r.high != 0, ":"+decimal(in.DPPControl-r.base)))
			},
			func(p *parser, in *Inst) {
				control := r.base
				if r.high != 0 {
					p.expect(":")
					control += uint32(p.integer(int64(r.low), int64(r.high)))
				}
				p.setDPPControl(in, control)
			},
		})
	}
	return modifiers
}

func nibble(name string, of func(*Inst) *uint8) []modifier {
	return valued(name,
		func(in *Inst, _ *opcodeInfo) string { return hex(*of(in)) },
		func(p *parser, in *Inst) { *of(in) = uint8(p.integer(0, 15)) })
}

// For LLVM, bound_ctrl:0 sets the bit too.
var boundControl = valued("bound_ctrl",
	func(in *Inst, _ *opcodeInfo) string { return when(in.Flags&BoundCtrl != 0, "1") },
	func(p *parser, in *Inst) {
		p.integer(0, 1)
		in.Flags |= BoundCtrl
	})

var fetchInactive = valued("fi",
	func(in *Inst, _ *opcodeInfo) string { return when(in.Flags&FetchInactive != 0, "1") },
	func(p *parser, in *Inst) { in.Flags |= FetchInactive * Flags(p.integer(0, 1)) })
