package isa

import (
	"bytes"
	"encoding/binary"
	"flag"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	seed  = flag.Uint64("seed", 1, "seed of the random instructions")
	steps = flag.Int("steps", 2, "random instructions for each form of each opcode")
)

// Codes and literals at the edges of their classes.
var (
	edgeCodes = []uint32{
		0, 4, 102, 104, 105, 106, 107, 108, 120, 123, 124, 125, 126, 127, 128, 192, 193, 208, 209,
		235, 239, 240, 242, 247, 248, 251, 253, 254, 255, 255, 255, 256, 509, 511,
	}
	edgeLiterals = []uint32{0, 64, 65, 0x3c00, 0x3118, 0xfff0, 0xffff, 0x3f800000, 0x3ff00000, 0x3c003c00, 0xffffffef, 0xffffffff}
)

// randomCode returns instructions for every opcode number of every encoding,
// known or not. Those of known opcodes come from a random walk that goes on
// only from code that decodes, so about half are valid and the rest nearly so.
func randomCode(target Target) (pieces [][]byte) {
	random := rand.New(rand.NewPCG(*seed, uint64(slices.Index(allTargets, target))))
	piece := func(bits uint64, e Encoding) []byte {
		literal := random.Uint32()
		if random.IntN(2) == 0 {
			literal = edgeLiterals[random.IntN(len(edgeLiterals))]
		}
		if encodings[e].size == 4 && (!e.isShortALU() || extensionOf(bits) == Plain) {
			bits = bits&0xffffffff | uint64(literal)<<32
		}
		code := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(nil, bits), literal)
		return binary.LittleEndian.AppendUint64(code, random.Uint64())
	}
	walk := func(e Encoding, bits, fixed uint64, steps int) {
		pieces = append(pieces, piece(bits, e))
		for taken := 0; taken < steps; {
			f, v := field{uint8(random.IntN(8 * int(encodings[e].size))), uint8(1 + random.IntN(8))}, random.Uint32()
			switch {
			case fixed&1 != 0 && e != MIMG:
				f.shift = uint8(random.IntN(64))
			case random.IntN(3) == 0:
				f, v = []field{{0, 9}, {8, 8}, {32, 9}, {41, 9}, {50, 9}}[random.IntN(int(encodings[e].size)*5/8)], edgeCodes[random.IntN(len(edgeCodes))]
			}
			next := bits&fixed | (bits&^f.mask()|f.put(v))&^fixed
			code := piece(next, e)
			_, err := target.Decode(code)
			if err == nil {
				bits = next
			}
			if random.IntN(4) == 0 {
				pieces = append(pieces, code)
				taken++
			}
		}
	}
	for e, f := range encodings {
		e := Encoding(e)
		for number, opcode := range table().byNumber[target.Chip][e] {
			bits := uint64(f.bits) | f.opcode.put(uint32(number)) | f.opcodeTop.put(uint32(number)>>f.opcode.width)
			if encodingOf(uint32(bits)) != e {
				continue
			}
			fixed, op := uint64(f.mask)|f.opcode.mask()|f.opcodeTop.mask(), opcode.info()
			switch start := bits | validStart(e, op); {
			case opcode == 0:
				walk(e, bits, fixed, 0)
				walk(e, start, fixed, 0)
			case rare(op):
				walk(e, start, fixed, 20**steps)
			default:
				walk(e, start, fixed, *steps)
			}
			if opcode == 0 || !e.isShortALU() {
				continue
			}
			for _, code := range [...]uint64{codeSDWA, codeDPP16, codeDPP8 + uint64(random.IntN(2))} {
				if op.extends(extensionOf(code)) {
					walk(e, bits|code, fixed|shortSource.mask(), *steps)
				} else {
					walk(e, bits|code, fixed, 0)
				}
			}
		}
	}
	return pieces
}

// rare reports whether few other opcodes share the syntax of op.
func rare(op *opcodeInfo) bool {
	return op.encoding == EXP || op.imm >= immHWReg || op.has(isSwizzle|isRay|isMix|isInterp)
}

// validStart returns bits that make a valid instruction of op.
func validStart(e Encoding, op *opcodeInfo) (bits uint64) {
	switch {
	case e == VOP1 && op.sources > 0:
		return shortSource.put(uint32(V0))
	case e == VOP3:
		for i, s := range op.src[:op.sources] {
			if op.has(isInterp) {
				i++
			}
			if s.class&classVGPR != 0 {
				bits |= longSources[i].put(uint32(V0))
			}
		}
	case e == FLAT:
		return uint64(Null) << 48
	case e == DS && (op.has(needsGDS) || op.name == ""):
		return 1 << 17
	case op.has(isRay):
		return 0x9f00
	case op.has(isMSAA):
		return 1<<8 | firstMSAADimension<<3
	case e == MIMG:
		return (1<<max(op.src[0].dwords, 1) - 1) << 8
	}
	return bits
}

// crashesLLVM reports whether llvm-objdump might meet a reserved SDWA selector in code.
func crashesLLVM(target Target, code []byte) bool {
	in, err := target.Decode(code)
	for at := 0; err != nil && at < int(in.Size); at += 4 {
		word := binary.LittleEndian.Uint32(code[at:])
		if encodingOf(word).isShortALU() && extensionOf(uint64(word)) == SDWA &&
			(at > 0 || code[5]&7 == 7 || code[5]>>3&3 == 3 || code[6]&7 == 7 || code[7]&7 == 7) {
			return true
		}
	}
	return false
}

func runsIntoVCC(target Target, code []byte) bool {
	in, err := target.Decode(code)
	return err == nil && intoVCC.MatchString(target.Format(&in))
}

// TestAgainstLLVM holds all four directions against LLVM on the same random code.
func TestAgainstLLVM(t *testing.T) {
	t.Parallel()
	forEachTarget(t, func(t *testing.T, target Target) {
		pieces := slices.DeleteFunc(randomCode(target), func(code []byte) bool { return crashesLLVM(target, code) || runsIntoVCC(target, code) })
		insts, errs := make([]Inst, len(pieces)), make([]error, len(pieces))
		seen := make(map[Opcode]bool)
		for i, code := range pieces {
			insts[i], errs[i] = target.Decode(code)
			pieces[i] = code[:insts[i].Size]
			if errs[i] == nil {
				// Encoding clears the unread fields, which LLVM may insist on.
				pieces[i] = checkRoundTrip(t, target, &insts[i])
				seen[insts[i].Opcode] = true
			}
		}
		for _, opcode := range target.Chip.Opcodes() {
			if !seen[opcode] {
				t.Errorf("%v was never decoded", opcode)
			}
		}

		var lines []string
		var checks []func(assembled)
		ask := func(line string, check func(assembled)) { lines, checks = append(lines, line), append(checks, check) }
		for i, theirs := range llvmDisassemble(t, target, pieces) {
			in, code := &insts[i], pieces[i]
			if errs[i] != nil {
				// What LLVM prints and assembles again to the same code is valid.
				if !strings.HasPrefix(theirs.text, ".long") && !nonsense.MatchString(theirs.text) {
					ask(comments.ReplaceAllString(theirs.text, "?"), func(a assembled) {
						if a.code != nil && bytes.HasPrefix(code, a.code) {
							t.Errorf("refused %q: %v", theirs.text, errs[i])
						}
					})
				}
				continue
			}
			switch ours := target.Format(in); {
			case onlyACOEmits(in):
				// The text stands for the code, unless LLVM's rules for scalar operands forbid it.
				if again, err := target.Assemble(ours); err == nil && in.Src[0].Reg >= V0 && !bytes.Equal(again, code) && !slices.ContainsFunc(in.Src[:], isLiteral) {
					t.Errorf("%q gives %s, want %s", ours, toWords(again), toWords(code))
				}
			case len(theirs.code) == len(code) && sameText(in, ours, theirs.text):
				spellings := []string{ours, strings.Replace(ours, suffix(in, in.Opcode.info()), "", 1)}
				for _, line := range slices.Compact(spellings) {
					ask(line, func(a assembled) { checkAssembly(t, target, in, line, a) })
				}
			case in.Encoding == MIMG && strings.HasPrefix(theirs.text, ".long") &&
				(in.Dst.Reg > V0+252 || in.Sampler.Dwords != 0 && in.Dim >= firstMSAADimension):
				// LLVM reads a gather as four registers before it looks at d16, and
				// lacks some lengths of address that no sampled image needs.
			case in.Encoding == MIMG && strings.HasPrefix(theirs.text, in.Opcode.String()):
				// Where LLVM has no form of the right width, it prints one that it cannot read.
				ask(theirs.text, func(a assembled) {
					if a.complaint == "" {
						t.Errorf("%s is %q, want %q", toWords(code), ours, theirs.text)
					}
				})
			default:
				t.Errorf("%s is %q, want %q from %s", toWords(code), ours, theirs.text, toWords(theirs.code))
			}
		}
		for i, a := range llvmAssemble(t, target, lines) {
			checks[i](a)
		}
	})
}

var (
	comments  = regexp.MustCompile(`/\*.*?\*/`)
	intoVCC   = regexp.MustCompile(`s\[\d+:107]`)
	opSelList = regexp.MustCompile(` op_sel:\S*`)

	// LLVM lets a read-only value be written or indexed, and calls an integer
	// source's neg bit "sext" outside SDWA.
	nonsense = regexp.MustCompile(`^(v_cmp_\w+|v_read\w+|s_movrels_\w+ \S+|s_setpc_b64|s_rfe_b64) src_|^v_(ldexp_f\d+(_e64|_dpp)?|trig_preop_f64|cvt_pk_u8_f32) .*sext`)
)

// hasLooseMask reports whether in takes EXEC or a constant for a source's lane
// mask, which LLVM's register class forbids.
func hasLooseMask(in *Inst) bool {
	mask := in.Src[2]
	return mask.Type == Mask && mask.Reg >= ExecLo && mask.Reg.class() != classStatus
}

// hasHiddenOpSel reports whether in has an op_sel that LLVM 19 drops.
func hasHiddenOpSel(in *Inst) bool {
	op := in.Opcode.info()
	return in.OpSel != 0 && op.has(hasOpSel) && !op.has(hasClamp)
}

func isLiteral(o Operand) bool { return o.Reg == Literal }

// onlyACOEmits reports whether in has a form that LLVM 19 does not know.
func onlyACOEmits(in *Inst) bool {
	op, first := in.Opcode.info(), in.Src[0]
	switch {
	case in.Extension == DPP16 || in.Extension == DPP8:
		if in.Encoding == VOPC || op.name == "v_pk_fmac_f16" || strings.HasSuffix(op.name, "mac_legacy_f32") {
			return true
		}
	case in.Src[0].Sext && op.takesSigns(0), in.Src[1].Sext && op.takesSigns(1), in.OpSel != 0 && op.has(highShift|highDst):
		return true
	}
	return (first.Abs || first.Neg) && (op.name == "v_mov_b32" || op.has(isPermute)) || op.has(isPermute) && in.OpSel > 3
}

// sameText allows for the two differences that Format documents.
func sameText(in *Inst, ours, theirs string) bool {
	if hasLooseMask(in) {
		theirs = comments.ReplaceAllString(theirs, "")
		ours = strings.ReplaceAll(ours, inlineInverse2Pi.runName(2), inlineInverse2Pi.String())
	}
	if hasHiddenOpSel(in) {
		ours = opSelList.ReplaceAllString(ours, "")
	}
	return ours == theirs
}

// checkRoundTrip returns the code of in, having checked that it decodes to in.
func checkRoundTrip(t *testing.T, target Target, in *Inst) []byte {
	code, err := target.Encode(nil, in)
	if err != nil {
		t.Fatalf("%s: %v", target.Format(in), err)
	}
	again, err := target.Decode(code)
	again.Size = in.Size
	if err != nil || again != *in {
		t.Fatalf("%+v\ncame back from %s as\n%+v (%v)", *in, toWords(code), again, err)
	}
	return code
}

func checkAssembly(t *testing.T, target Target, in *Inst, line string, theirs assembled) {
	// LLVM cannot read its own text for these, or reads it wrongly.
	llvmFails := hasLooseMask(in) || hasHiddenOpSel(in) ||
		in.Encoding == SOPK && in.Src[0].Reg == Literal && strings.Contains(line, ".") ||
		slices.ContainsFunc(in.Src[:], func(o Operand) bool {
			return o.Type == F64 && (o.Reg == Literal || o.Reg == inlineInverse2Pi) && (o.Abs || o.Neg)
		})

	switch ours, err := target.Assemble(line); {
	case llvmFails:
		if again, _ := target.Decode(ours); err == nil && (again.OpSel != in.OpSel || again.Src[2].Type != in.Src[2].Type) {
			t.Errorf("%q came back as %q", line, target.Format(&again))
		}
	case theirs.complaint != "" && err == nil:
		t.Errorf("accepted %q, of which LLVM says: %s", line, theirs.complaint)
	case theirs.complaint == "" && !bytes.Equal(ours, theirs.code):
		t.Errorf("%q gives %s (%v), want %s", line, toWords(ours), err, toWords(theirs.code))
	}
}
