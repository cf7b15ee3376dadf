package isa

import "strconv"

// The source codes that have no exported name.
const (
	inlineZero      Reg = 128 // then 1 to 64, then -1 to -16
	inlineSixtyFour Reg = 192
	inlineLastInt   Reg = 208
	inlineFloat     Reg = 240 // the first of inlineFloats

	// In the first source of a short ALU instruction, these announce a second dword.
	codeDPP8         = 0xe9
	codeDPP8Inactive = 0xea
	codeSDWA         = 0xf9
	codeDPP16        = 0xfa
)

// class is a set of kinds of operand.
type class uint8

const (
	classSGPR   class = 1 << iota // all that a scalar instruction can write
	classStatus                   // read-only values such as SCC and the apertures
	classInline
	classLiteral
	classLDS
	classVGPR

	classScalar = classSGPR | classStatus | classInline | classLiteral
	classAny    = classScalar | classLDS | classVGPR
)

// class returns the kind of r, or the empty set if r is reserved.
func (r Reg) class() class {
	switch {
	case r >= V0+256:
		return 0
	case r >= V0:
		return classVGPR
	case r <= ExecHi:
		return classSGPR
	case r <= inlineLastInt, r >= inlineFloat && r < inlineFloat+Reg(len(inlineFloats)):
		return classInline
	case r == Literal:
		return classLiteral
	case r == LDSDirect:
		return classLDS
	case r >= SharedBase && r <= POPSExitingWave, r >= VCCZ:
		return classStatus
	}
	return 0
}

// startsRun reports whether r can be the first of n > 1 dwords: the run stays
// in its file, and a scalar one is aligned. LLVM stops at s105, but the hardware
// goes on into VCC, and Mesa's compiler relies on that.
func (r Reg) startsRun(n uint8) bool {
	end, aligned := r+Reg(n), r&(Reg(min(n, 4))-1) == 0
	switch {
	case r >= V0:
		return end <= V0+256
	case r < VCCLo:
		return aligned && end <= TTMP0
	case r >= TTMP0 && r < M0:
		return aligned && end <= M0
	}
	return n == 2 && r != VCCHi && r != M0 && r != ExecHi && r != LDSDirect
}

var registerNames = map[Reg]string{
	VCCLo: "vcc_lo", VCCHi: "vcc_hi", M0: "m0", Null: "null", ExecLo: "exec_lo", ExecHi: "exec_hi",
	SharedBase: "src_shared_base", SharedLimit: "src_shared_limit",
	PrivateBase: "src_private_base", PrivateLimit: "src_private_limit",
	POPSExitingWave: "src_pops_exiting_wave_id",
	VCCZ:            "src_vccz", ExecZ: "src_execz", SCC: "src_scc", LDSDirect: "src_lds_direct",
}

var pairNames = map[Reg]string{VCCLo: "vcc", ExecLo: "exec"}

// registerFiles are the registers that are named by number.
var registerFiles = [...]struct {
	prefix     string
	first, end Reg
}{{"s", S0, VCCLo}, {"ttmp", TTMP0, M0}, {"v", V0, V0 + 256}}

// String returns the register's name, or the inline constant's value.
func (r Reg) String() string { return r.runName(1) }

// runName names the n registers that start at r.
func (r Reg) runName(n uint8) string {
	for _, file := range registerFiles {
		if r < file.first || r >= file.end {
			continue
		}
		i := int(r - file.first)
		if n <= 1 {
			return file.prefix + strconv.Itoa(i)
		}
		return file.prefix + "[" + strconv.Itoa(i) + ":" + strconv.Itoa(i+int(n)-1) + "]"
	}
	switch {
	case n == 2 && pairNames[r] != "":
		return pairNames[r]
	case registerNames[r] != "":
		return registerNames[r]
	case r == Literal:
		return "literal"
	case r.class() != classInline:
		return "Reg(" + strconv.Itoa(int(r)) + ")"
	case r < inlineFloat:
		return strconv.FormatInt(r.inlineInteger(), 10)
	case n == 2 && r == inlineInverse2Pi:
		return "0.15915494309189532"
	}
	return inlineFloats[r-inlineFloat].text
}
