package isa

// shortALU is VOP1, VOP2 and VOPC, with their extensions.
func (c *codec) shortALU() {
	in, op := &c.in, c.op
	if !op.extends(in.Extension) {
		c.reject("there is no %s form", extensionNames[in.Extension])
		return
	}
	if in.Encoding == VOP2 && op.sources == 0 {
		return // v_illegal is the zero dword, and no other
	}
	switch {
	case in.Encoding == VOPC:
		c.compareResult()
	case op.dst.class == classScalar:
		c.operand(&in.Dst, field{17, 8}, op.dst, classSGPR)
	default:
		c.vgpr(&in.Dst, 17, op.dst)
	}
	if op.carry.exists() {
		c.set(&in.Carry, VCCLo, op.carry, classSGPR)
	}

	switch in.Extension {
	case Plain:
		c.operand(&in.Src[0], shortSource, op.src[0], classAny)
	case SDWA:
		c.sdwa()
		return
	case DPP16:
		c.dpp16()
	case DPP8:
		c.dpp8()
	}
	for i := 1; i < int(op.sources); i++ {
		switch s := op.src[i]; {
		case s.isLiteral():
			c.set(&in.Src[i], Literal, s, classLiteral)
		case s.typ == Mask:
			c.set(&in.Src[i], VCCLo, s, classSGPR)
		default:
			c.vgpr(&in.Src[i], 9, s)
		}
	}
}

var extensionNames = [...]string{Plain: "plain", SDWA: "SDWA", DPP16: "DPP", DPP8: "DPP8"}

// compareResult is VCC, unless SDWA names other registers.
func (c *codec) compareResult() {
	in, op := &c.in, c.op
	named := false
	if in.Extension == SDWA {
		named = c.writing && op.dst.exists() && in.Dst.Reg != VCCLo
		c.bit(&named, 47)
		c.ignore(field{40, 7})
	}
	switch {
	case !op.dst.exists():
	case named:
		c.operand(&in.Dst, field{40, 7}, op.dst, classSGPR)
	default:
		c.set(&in.Dst, VCCLo, op.dst, classSGPR)
	}
}

func (c *codec) sdwa() {
	in, op := &c.in, c.op
	c.move(shortSource, codeSDWA)
	if in.Encoding != VOPC {
		c.part(&in.Dst, 40)
		c.number(&in.DstUnused, field{43, 2})
		if in.DstUnused > 2 {
			c.reject("dst_unused 3 is reserved")
		}
		c.flag(Clamp, 45)
		if op.dst.isFloat() {
			c.number(&in.OMod, field{46, 2})
		}
	}
	c.sdwaSource(0, 32, 48)
	c.sdwaSource(1, 9, 56)
	if op.src[2].exists() {
		c.set(&in.Src[2], VCCLo, op.src[2], classSGPR)
	}
}

// sdwaSource moves source i, given where its register and its byte of modifiers lie.
func (c *codec) sdwaSource(i int, register, modifiers uint8) {
	o, s := &c.in.Src[i], c.op.src[i]
	if !s.exists() {
		c.ignore(field{modifiers, 8})
		return
	}
	scalar := c.writing && o.Reg < V0
	c.bit(&scalar, modifiers+7)
	if scalar {
		c.operand(o, field{register, 8}, s, classScalar&^classLiteral)
	} else {
		c.vgpr(o, register, s)
	}
	c.part(o, modifiers)
	if c.op.takesSigns(i) {
		c.bit(&o.Neg, modifiers+4)
		c.bit(&o.Abs, modifiers+5)
	}
	c.bit(&o.Sext, modifiers+3)
}

// part moves an SDWA selector, which counts the whole dword last, not first.
func (c *codec) part(o *Operand, at uint8) {
	selector := c.move(field{at, 3}, (uint32(o.Part)+6)%7)
	if selector == 7 {
		c.reject("SDWA selector 7 is reserved")
	}
	o.Part = Part(selector+1) % 7
}

func (c *codec) dpp16() {
	in := &c.in
	c.move(shortSource, codeDPP16)
	c.vgpr(&in.Src[0], 32, c.op.src[0])
	in.DPPControl = c.move(field{40, 9}, in.DPPControl)
	if in.DPPControl > 0xff && rowControlOf(in.DPPControl) == nil {
		c.reject("dpp_ctrl %#x is reserved", in.DPPControl)
	}
	c.flag(FetchInactive, 50)
	c.flag(BoundCtrl, 51)
	for i := range uint8(2) {
		if c.op.src[i].exists() && c.op.takesSigns(int(i)) {
			c.bit(&in.Src[i].Neg, 52+2*i)
			c.bit(&in.Src[i].Abs, 53+2*i)
		}
	}
	c.number(&in.BankMask, field{56, 4})
	c.number(&in.RowMask, field{60, 4})
}

// rowControl is a family of dpp_ctrl values: base+low to base+high.
// The values below 0x100 are quad permutations.
type rowControl struct {
	name            string
	base, low, high uint32
}

var rowControls = [...]rowControl{
	{"row_shl", 0x100, 1, 15}, {"row_shr", 0x110, 1, 15}, {"row_ror", 0x120, 1, 15},
	{"row_mirror", 0x140, 0, 0}, {"row_half_mirror", 0x141, 0, 0},
	{"row_share", 0x150, 0, 15}, {"row_xmask", 0x160, 0, 15},
}

func rowControlOf(control uint32) *rowControl {
	for i := range rowControls {
		if r := &rowControls[i]; control >= r.base+r.low && control <= r.base+r.high {
			return r
		}
	}
	return nil
}

func (c *codec) dpp8() {
	in := &c.in
	code := uint32(codeDPP8)
	if c.isSet(FetchInactive) {
		code = codeDPP8Inactive
	}
	if c.move(shortSource, code) == codeDPP8Inactive {
		in.Flags |= FetchInactive
	}
	c.vgpr(&in.Src[0], 32, c.op.src[0])
	in.DPPControl = c.move(field{40, 24}, in.DPPControl)
}

// longALU is VOP3A and VOP3B.
func (c *codec) longALU() {
	in, op := &c.in, c.op
	switch dst := (field{0, 8}); {
	case !op.dst.exists() && op.encoding == VOPC:
		c.move(dst, uint32(ExecLo)) // unread, but compilers name EXEC here
	case op.dst.exists() && op.dst.class&classVGPR == 0:
		c.operand(&in.Dst, dst, op.dst, classSGPR)
	default:
		c.vgpr(&in.Dst, 0, op.dst)
	}
	if op.carry.exists() {
		c.operand(&in.Carry, field{8, 7}, op.carry, classSGPR)
	}

	// An attribute takes the first source's place.
	first := uint8(0)
	if op.has(isInterp) {
		first = 1
		c.attribute(field{32, 6}, field{38, 2}, longSources[1])
		if op.has(hasHigh) {
			c.flag(High, 40)
		}
	}
	for place := first; place < 3; place++ {
		i := int(place - first)
		c.longSource(i, place)
		if op.src[i].exists() && op.takesSigns(i) {
			c.bit(&in.Src[i].Neg, 61+place)
			if !op.carry.exists() {
				c.bit(&in.Src[i].Abs, 8+place)
			}
		}
	}

	switch {
	case op.has(hasOpSel):
		c.number(&in.OpSel, field{11, 4})
		in.OpSel &= 8 | (1<<op.sources - 1)
	case op.has(isPermute):
		c.number(&in.OpSel, field{11, 4}) // LLVM 15 sets the destination's bit with the first
		in.OpSel &= 8 | 3
		if withSecond := uint64(1<<12 | 1<<9 | 1<<62); c.bits&withSecond == withSecond {
			c.known |= withSecond // and a selector's abs and neg with the second
		}
	case op.has(highShift):
		c.selectHigh(2)
	case op.has(highDst):
		c.selectHigh(3)
	}
	if op.has(hasClamp) {
		c.flag(Clamp, 15)
	}
	if op.has(hasOMod) {
		c.number(&in.OMod, field{59, 2})
	}
}

// selectHigh moves the one bit of op_sel that an opcode has.
func (c *codec) selectHigh(bit uint8) {
	c.in.OpSel = uint8(c.move(field{11 + bit, 1}, uint32(c.in.OpSel>>bit))) << bit
}

func (c *codec) longSource(i int, place uint8) {
	allowed := classAny
	if place > 0 {
		allowed &^= classLDS
	}
	c.operand(&c.in.Src[i], longSources[place], c.op.src[i], allowed)
}

func (c *codec) packedALU() {
	in, op := &c.in, c.op
	c.vgpr(&in.Dst, 0, op.dst)
	for i := range uint8(3) {
		c.longSource(int(i), i)
		o := &in.Src[i]
		switch {
		case i >= op.sources:
			continue
		case op.has(isMix):
			c.bit(&o.Abs, 8+i)
		default:
			c.bit(&o.NegHi, 8+i)
		}
		c.bit(&o.Neg, 61+i)
	}
	c.flag(Clamp, 15)

	// The selectors of a missing source are not read. LLVM sets op_sel_hi there.
	present := uint8(1)<<op.sources - 1
	c.number(&in.OpSel, field{11, 3})
	high := uint32(in.OpSelHi | ^present)
	in.OpSelHi = uint8(c.move(field{59, 2}, high)|c.move(field{14, 1}, high>>2)<<2) & present
	in.OpSel &= present
}

func (c *codec) interpolation() {
	c.vgpr(&c.in.Dst, 18, c.op.dst)
	c.vgpr(&c.in.Src[0], 0, c.op.src[0])
	c.attribute(field{10, 6}, field{8, 2}, field{0, 8})
}

// attribute moves what an interpolation reads. Only v_interp_mov_f32, which
// has no source, has a parameter.
func (c *codec) attribute(number, channel, parameter field) {
	in := &c.in
	in.Imm = int32(c.move(number, uint32(in.Imm)>>2)<<2 | c.move(channel, uint32(in.Imm)))
	if c.op.sources == 0 {
		p := c.move(parameter, uint32(in.Format))
		in.Format = uint8(p)
		if int(p) >= len(parameterNames) {
			c.reject("interpolation parameter %d is reserved", p)
		}
	}
}

var parameterNames = [...]string{"p10", "p20", "p0"}
