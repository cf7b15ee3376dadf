package isa

// Chip names an instruction set.
type Chip uint8

// The instruction sets.
const (
	GFX1030 Chip = iota // desktop RDNA2
	GFX1013             // gfx10.1 with the ray instructions, as in the PS5
)

// Target is what reading or writing machine code depends on.
type Target struct {
	Chip   Chip
	Wave64 bool // lane masks take two registers, not one
}

// Opcode is a mnemonic, whatever its encoding: the VOP2, VOP3, SDWA and DPP
// forms of v_add_f32 share one. The numbers are dense, so they can index a
// table, and may change between releases; the names do not.
type Opcode uint16

// Encoding is an instruction's binary format.
type Encoding uint8

// The encodings. VOP3 covers VOP3A and VOP3B.
const (
	SOP1 Encoding = iota
	SOP2
	SOPK
	SOPC
	SOPP
	SMEM
	VOP1
	VOP2
	VOPC
	VOP3
	VOP3P
	VINTRP
	DS
	MUBUF
	MTBUF
	MIMG
	FLAT
	GLOBAL
	SCRATCH
	EXP
)

// Reg is a register or constant, numbered as in a 9-bit source field.
type Reg uint16

// The registers with names, and the first of each file.
const (
	S0              Reg = 0
	VCCLo           Reg = 106
	VCCHi           Reg = 107
	TTMP0           Reg = 108
	M0              Reg = 124
	Null            Reg = 125
	ExecLo          Reg = 126
	ExecHi          Reg = 127
	SharedBase      Reg = 235
	SharedLimit     Reg = 236
	PrivateBase     Reg = 237
	PrivateLimit    Reg = 238
	POPSExitingWave Reg = 239
	VCCZ            Reg = 251
	ExecZ           Reg = 252
	SCC             Reg = 253
	LDSDirect       Reg = 254
	Literal         Reg = 255
	V0              Reg = 256
)

// Type is how an instruction reads an operand. It decides what a constant
// means there and which modifiers apply.
type Type uint8

// The operand types.
const (
	B32   Type = iota // also any run of registers that has no other type
	B16               // a 16-bit integer
	B64               // a 64-bit integer; a literal is zero-extended
	I64               // a 64-bit integer; a literal is sign-extended
	F16               // a half
	F32               // a float
	F64               // a double; a literal is its high word
	PkB16             // two 16-bit integers
	PkF16             // two halves
	Mask              // one bit for each lane
)

// Part is the piece of a register that SDWA selects.
type Part uint8

// The parts. The zero value is the whole register.
const (
	Dword Part = iota
	Byte0
	Byte1
	Byte2
	Byte3
	Word0
	Word1
)

// Operand is a run of registers or a constant, with its modifiers.
type Operand struct {
	Reg    Reg
	Dwords uint8 // 0: the instruction has no such operand, or it is "off"
	Type   Type
	Part   Part
	Abs    bool
	Neg    bool // in VOP3P, neg_lo
	NegHi  bool // v_fma_mix* decode this bit as Abs instead
	Sext   bool
}

// Extension is the extra dword that a VOP1, VOP2 or VOPC instruction may have.
type Extension uint8

// The extensions.
const (
	Plain Extension = iota
	SDWA
	DPP16
	DPP8
)

// Flags are an instruction's one-bit fields.
type Flags uint32

// The flags.
const (
	Clamp Flags = 1 << iota
	BoundCtrl
	FetchInactive
	GLC
	SLC
	DLC
	GDS
	LDS
	OffEn
	IdxEn
	TFE
	LWE
	Unorm
	R128
	A16
	D16
	Compressed
	Done
	ValidMask
	High // v_interp_*_f16 reads the high half of the attribute
)

// Inst is a decoded instruction. It holds no pointer.
//
// Operands that the assembly shows but the encoding implies are filled in: VCC
// as a compare's Dst, a carry's Carry and Src[2], and the literal of v_fmamk
// and v_fmaak as a source in its place. The accumulator of v_fmac and its kin
// is not repeated in Src. v_cmpx has no Dst. Otherwise:
//
//	SOPK           Dst, or Src[0] where the register is only read; Imm
//	SOPP           Imm
//	SMEM           Dst (loads) or Data; Base; SOffset; Imm
//	DS             Dst; Addr; Data; Data1; Imm (offset0 | offset1<<8)
//	MUBUF, MTBUF   Dst (loads) or Data; Addr; Base (descriptor); SOffset; Imm; Format
//	FLAT and kin   Dst; Addr; Data; Base (saddr); Imm
//	MIMG           Dst or Data; Addr or NSA; Base (image); Sampler; DMask; Dim
//	VINTRP         Dst; Src[0]; Imm (attribute<<2 | channel); Format (v_interp_mov's parameter)
//	EXP            Src, as in the encoding; Imm (target); DMask (enables)
//
// An atomic has Data, and also Dst if it returns a value.
type Inst struct {
	Opcode    Opcode
	Encoding  Encoding
	Extension Extension
	Size      uint8 // bytes
	Flags     Flags

	Dst, Carry Operand
	Src        [4]Operand
	Literal    uint32
	Imm        int32 // sign-extended where the instruction reads it as signed

	OMod           uint8  // 1 doubles, 2 quadruples, 3 halves
	OpSel, OpSelHi uint8  // bit i for Src[i]; in VOP3, bit 3 for Dst
	DstUnused      uint8  // SDWA: 0 pads, 1 sign-extends, 2 preserves
	DPPControl     uint32 // DPP16: dpp_ctrl; DPP8: eight 3-bit selectors
	RowMask        uint8
	BankMask       uint8

	Addr, Data, Data1, Base, SOffset, Sampler Operand

	Format     uint8
	DMask, Dim uint8
	NSACount   uint8   // how many of NSA are in use; 0 where Addr is a run
	NSA        [13]Reg // each address register, the first included
}
