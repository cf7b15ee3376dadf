package isa

// base moves scalar registers that hold an address or a descriptor, and whose
// field counts in units of several registers.
func (c *codec) base(o *Operand, f field, unit Reg, dwords uint8) {
	c.set(o, unit*Reg(c.move(f, uint32(o.Reg/unit))), run(dwords), classSGPR)
}

// returned gives the Dst of an instruction that has Data and, if it is an
// atomic, returns the old value in the first of the same registers.
func (op *opcodeInfo) returned(in *Inst) Operand {
	if !op.isAtomic() || in.Flags&GLC == 0 {
		return Operand{}
	}
	status := statusDwords(in)
	return Operand{Reg: in.Data.Reg, Dwords: (in.Data.Dwords-status)*op.dst.dwords/op.src[0].dwords + status}
}

// statusDwords counts the register that TFE adds after the data.
func statusDwords(in *Inst) uint8 {
	if in.Flags&TFE != 0 {
		return 1
	}
	return 0
}

// data moves the one field that is a load's Dst or a store's or atomic's Data.
func (c *codec) data(dwords uint8) {
	in := &c.in
	if c.op.src[0].exists() {
		c.vgpr(&in.Data, 40, run(dwords))
		in.Dst = c.op.returned(in)
	} else {
		c.vgpr(&in.Dst, 40, run(dwords))
	}
}

func (c *codec) dataShare() {
	in, op := &c.in, c.op
	if offset := (field{0, 16}); op.has(noOffset) {
		c.ignore(offset)
	} else {
		c.unsignedImm(offset)
	}
	if !op.has(noGDS) {
		c.flag(GDS, 17)
	}
	if op.has(needsGDS) && !c.isSet(GDS) {
		c.reject("gds must be set")
	}
	switch {
	case !op.has(noAddr):
		c.vgpr(&in.Addr, 32, run(1))
		c.vgpr(&in.Data, 40, run(op.src[0].dwords))
	case op.has(needsGDS): // global wave sync keeps its data in the address field
		c.vgpr(&in.Data, 32, run(op.src[0].dwords))
		c.ignore(field{40, 8})
	default:
		c.ignore(field{32, 8})
		c.vgpr(&in.Data, 40, run(op.src[0].dwords))
	}
	c.vgpr(&in.Data1, 48, run(op.src[1].dwords))
	c.vgpr(&in.Dst, 56, run(op.dst.dwords))
}

func (c *codec) buffer() {
	in, op := &c.in, c.op
	offset, descriptor, soffset := field{0, 12}, field{48, 5}, field{56, 8}
	if op.has(noAddr) {
		for _, f := range [...]field{offset, {32, 16}, descriptor, soffset} {
			c.ignore(f)
		}
		return
	}
	c.unsignedImm(offset)
	c.flag(OffEn, 12)
	c.flag(IdxEn, 13)
	c.flag(GLC, 14)
	c.flag(SLC, 54)
	if op.isAtomic() {
		c.ignore(field{15, 1}) // DLC is about a cache that atomics bypass
	} else {
		c.flag(DLC, 15)
	}
	if op.has(hasLDS) {
		c.flag(LDS, 16)
	}
	if in.Encoding == MTBUF {
		c.number(&in.Format, field{19, 7})
	} else if !op.src[0].exists() && !c.isSet(LDS) {
		c.flag(TFE, 55)
	}

	var address uint8
	for _, flag := range [...]Flags{IdxEn, OffEn} {
		if c.isSet(flag) {
			address++
		}
	}
	c.vgpr(&in.Addr, 32, run(address))
	if c.isSet(LDS) {
		c.data(0)
	} else {
		c.data(max(op.dst.dwords, op.src[0].dwords) + statusDwords(in))
	}
	c.base(&in.Base, descriptor, 4, 4)
	c.operand(&in.SOffset, soffset, run(1), classScalar&^classLiteral)
}

func (c *codec) flat() {
	in, op := &c.in, c.op
	if in.Encoding == FLAT {
		c.unsignedImm(field{0, 11})
	} else {
		c.signedImm(field{0, 12})
		if op.has(hasLDS) {
			c.flag(LDS, 13)
		}
	}
	c.flag(DLC, 12)
	c.flag(GLC, 16)
	c.flag(SLC, 17)
	c.flatAddress()
	c.vgpr(&in.Data, 40, run(op.src[0].dwords))
	if op.writesDst(in.Flags) {
		c.vgpr(&in.Dst, 56, run(op.dst.dwords))
	} else {
		c.ignore(field{56, 8})
	}
}

// writesDst reports whether a buffer or flat instruction has a result in registers.
func (op *opcodeInfo) writesDst(flags Flags) bool {
	return op.dst.exists() && flags&LDS == 0 && (!op.isAtomic() || flags&GLC != 0)
}

// flatAddress moves Addr and Base. The scalar field is null where there is no
// Base; gfx1030's scratch takes EXEC_HI there to mean that there is no Addr either.
func (c *codec) flatAddress() {
	in := &c.in
	saddr := in.Base.Reg
	if in.Base.Dwords == 0 {
		saddr = Null
		if in.Encoding == SCRATCH && in.Addr.Dwords == 0 {
			saddr = ExecHi
		}
	}
	saddr = Reg(c.move(field{48, 7}, uint32(saddr)))

	var vector, scalar uint8
	switch {
	case in.Encoding == SCRATCH && saddr == Null:
		vector = 1
	case in.Encoding == SCRATCH && saddr == ExecHi:
		if c.Chip != GFX1030 {
			c.reject("%v needs an address register", c.Chip)
		}
	case in.Encoding == SCRATCH:
		scalar = 1
	case saddr == Null:
		vector = 2
	case in.Encoding == GLOBAL:
		vector, scalar = 1, 2
	default:
		c.reject("a flat address has no scalar part")
	}
	if c.op.has(noAddr) {
		vector = 0
	}
	c.vgpr(&in.Addr, 32, run(vector))
	if scalar != 0 {
		c.set(&in.Base, saddr, run(scalar), classSGPR)
	}
}

func (c *codec) export() {
	in := &c.in
	c.number(&in.DMask, field{0, 4})
	c.unsignedImm(field{4, 6})
	if exportTargetOf(in.Imm) == nil {
		c.reject("export target %d is reserved", in.Imm)
	}
	c.flag(Compressed, 10)
	c.flag(Done, 11)
	c.flag(ValidMask, 12)
	for i := range uint8(4) {
		channels := uint8(1) << i
		if c.isSet(Compressed) {
			channels = 3 << (2 * i)
		}
		c.vgpr(&in.Src[i], 32+8*i, run(min(in.DMask&channels, 1)))
	}
}

// exportTarget is a family of targets; they are numbered if there are several.
type exportTarget struct {
	name         string
	first, count int32
}

var exportTargets = [...]exportTarget{
	{"mrt", 0, 8}, {"mrtz", 8, 1}, {"null", 9, 1}, {"pos", 12, 5}, {"prim", 20, 1}, {"param", 32, 32},
}

func exportTargetOf(target int32) *exportTarget {
	for i := range exportTargets {
		if t := &exportTargets[i]; target >= t.first && target < t.first+t.count {
			return t
		}
	}
	return nil
}
