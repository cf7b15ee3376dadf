package isa

import (
	"errors"
	"io"
	"strings"
	"testing"
)

func decodeWords(t *testing.T, target Target, words string) Inst {
	t.Helper()
	code := fromWords(t, words)
	in, err := target.Decode(append(code, 0xff, 0xff, 0xff, 0xff))
	if err != nil || int(in.Size) != len(code) {
		t.Fatalf("%s: %d bytes, %v", words, in.Size, err)
	}
	return in
}

func TestDecodeText(t *testing.T) {
	gfx1013 := Target{Chip: GFX1013}
	for _, c := range []struct {
		target      Target
		words, want string
	}{
		// Opcode fields have all their bits.
		{wave32, "e2000000 00000000", "buffer_load_format_d16_x v0, off, s[0:3], s0"},
		{wave32, "f1989f01 00000000", "image_bvh_intersect_ray v[0:3], v[0:10], s[0:3]"},
		// Every cause of an extra dword.
		{wave32, "d76d0000 040a02ff 00012345", "v_add3_u32 v0, 0x12345, v1, v2"},
		{wave32, "58000501 40490fdb", "v_fmamk_f32 v0, v1, 0x40490fdb, v2"},
		{wave32, "70000501 00004248", "v_fmaak_f16 v0, v1, v2, 0x4248"},
		{wave32, "ba801801 00000003", "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4), 3"},
		{wave32, "7e0002e9 fac68801", "v_mov_b32_dpp v0, v1 dpp8:[0,1,2,3,4,5,6,7]"},
		{wave32, "7e0002ea fac68801", "v_mov_b32_dpp v0, v1 dpp8:[0,1,2,3,4,5,6,7] fi:1"},
		{wave32, "7e0002fa ff091101", "v_mov_b32_dpp v0, v1 row_shr:1 row_mask:0xf bank_mask:0xf bound_ctrl:1"},
		{wave32, "7e0002f9 00090601", "v_mov_b32_sdwa v0, sext(v1) dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:BYTE_1"},
		{wave32, "f080010a 00000000 00000002", "image_sample  v0, [v0, v2], s[0:7], s[0:3] dmask:0x1 dim:SQ_RSRC_IMG_2D"},
		// Scalar destinations in vector encodings.
		{wave32, "d70f0700 00020501", "v_add_co_u32 v0, s7, v1, v2"},
		{wave32, "d7600005 00010701", "v_readlane_b32 s5, v1, 3"},
		// The chips differ.
		{gfx1013, "d5400000 040e0501", "v_mad_legacy_f32 v0, v1, v2, v3"},
		{wave32, "d5400000 040e0501", "v_fma_legacy_f32 v0, v1, v2, v3"},
		{wave32, "d8360000 00000000", "ds_write_b32 v0, v0 gds"},
		{wave32, "d8340000 00000000", "ds_write_b32 v0, v0"},
		// Fields that the hardware does not read may hold anything.
		{wave32, "d5030000 02020501", "v_add_f32_e64 v0, v1, v2"},
		{wave32, "cc0f0000 18020501", "v_pk_add_f16 v0, v1, v2"},
		{wave32, "f8000001 04030201", "exp mrt0 v1, off, off, off"},
		// What ACO emits, and LLVM 19 does not know.
		{wave32, "026a70f9 08000638", "v_cndmask_b32_sdwa v53, v56, sext(v56), vcc_lo dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:BYTE_0 src1_sel:BYTE_0"},
		{wave32, "100004f9 063d0601", "v_mul_f32_sdwa v0, -|sext(v1)|, v2 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:WORD_1 src1_sel:DWORD"},
		{wave32, "d54e2000 040e0501", "v_alignbit_b32 v0, v1, v2, v3 op_sel:[0,0,1,0]"},
		{wave32, "d54f2000 040e0501", "v_alignbyte_b32 v0, v1, v2, v3 op_sel:[0,0,1,0]"},
		{wave32, "d5810100 20000101", "v_mov_b32_e64 v0, -|v1|"},
		{wave32, "7e0002fa ff114001", "v_mov_b32_dpp v0, -v1 row_mirror row_mask:0xf bank_mask:0xf"},
		{wave32, "d7770000 20040101", "v_permlane16_b32 v0, -v1, s0, s1"},
		{wave32, "d7781204 42010103", "v_permlanex16_b32 v4, v3, 0, 0 op_sel:[0,1]"},
		{wave32, "d7784903 22010102", "v_permlanex16_b32 v3, -|v2|, 0, 0 op_sel:[1,0,0,1]"}, // from LLVM 15
		{wave32, "d75a4000 040a0200", "v_interp_p2_f16 v0, v1, attr0.x, v2 op_sel:[0,0,0,1]"},
		{wave32, "780004fa ff014001", "v_pk_fmac_f16_dpp v0, v1, v2 row_mirror row_mask:0xf bank_mask:0xf"},
		{wave32, "0c0004fa ff014001", "v_fmac_legacy_f32_dpp v0, v1, v2 row_mirror row_mask:0xf bank_mask:0xf"},
		{wave32, "7c0204fa ff014001", "v_cmp_lt_f32_dpp vcc_lo, v1, v2 row_mirror row_mask:0xf bank_mask:0xf"},
		// Where the text is not LLVM's.
		{wave32, "d7094800 00020501", "v_max_u16 v0, v1, v2 op_sel:[1,0,1]"},
		{wave32, "d5010000 01fa0501", "v_cndmask_b32_e64 v0, v1, v2, exec_lo"},
	} {
		in := decodeWords(t, c.target, c.words)
		if got := c.target.Format(&in); got != c.want {
			t.Errorf("%s is %q, want %q", c.words, got, c.want)
		}
	}
}

func TestDecodeErrors(t *testing.T) {
	for _, c := range []struct {
		target      Target
		words, want string
	}{
		{wave32, "ffffffff", "no encoding"},
		{wave32, "d5410000 040e0501", "gfx1030 has no VOP3 opcode 321"},                // v_mad_f32
		{Target{Chip: GFX1013}, "cc164000 1c0e0501", "gfx1013 has no VOP3P opcode 22"}, // v_dot4_i32_i8
		{wave32, "3e0002ff 3f800001", "gfx1030 has no VOP2 opcode 31"},                 // v_mac_f32, with a literal
		{wave32, "be8003d1", "operand code 209 is reserved"},
		{wave32, "dc388000 ff7d0000", "a run of 4 registers cannot start at v255"},
		{wave32, "f40c1a00 fa000000", "a run of 8 registers cannot start at s104"},
		{wave32, "be800401", "a run of 2 registers cannot start at s1"},
		{wave64, "d70f0700 00020501", "a run of 2 registers cannot start at s7"},
		{wave32, "d5030800 00020501", "bits 00000800 00000000"}, // op_sel on v_add_f32
		{wave32, "d54e0800 040e0501", "bits 00000800 00000000"}, // on the first source of v_alignbit_b32
		{wave32, "d7770000 40040101", "bits 00000000 40000000"}, // neg on a selector of v_permlane16_b32
		{wave32, "d51b0000 20020501", "bits 00000000 20000000"}, // neg on v_and_b32
		{wave32, "dc300800 007d0000", "bits 00000800 00000000"}, // a negative flat offset
		{wave32, "d5030000 03fe0501 00000000", "length is in doubt"},
		{wave32, "7e0002f9 00070601", "selector 7 is reserved"},
		{wave32, "7e0002fa ff013001", "dpp_ctrl 0x130 is reserved"},
		{wave32, "f80000af 00000000", "export target 10 is reserved"},
		{Target{Chip: 9}, "bf810000", "there is no Chip(9)"},
	} {
		code := fromWords(t, c.words)
		in, err := c.target.Decode(append(code, make([]byte, 8)...))
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.HasPrefix(err.Error(), "unknown instruction "+c.words+":") {
			t.Errorf("%s: %v, want the words and %q", c.words, err, c.want)
		}
		if int(in.Size) != len(code) {
			t.Errorf("%s: %d bytes to skip, want %d", c.words, in.Size, len(code))
		}
	}
}

func TestCutOffInstruction(t *testing.T) {
	for _, words := range []string{"bf810000", "be8003ff 00000100", "d76d0000 040a02ff 00012345", "f080010a 00000000 00000002"} {
		code := fromWords(t, words)
		for n := range code {
			if in, err := wave32.Decode(code[:n]); !errors.Is(err, io.ErrUnexpectedEOF) || int(in.Size) != n {
				t.Errorf("%d bytes of %s: size %d, %v", n, words, in.Size, err)
			}
		}
	}
}

func assembleOne(t *testing.T, target Target, line string) Inst {
	t.Helper()
	code, err := target.Assemble(line)
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return decodeWords(t, target, toWords(code))
}

func TestImmediateSigns(t *testing.T) {
	for words, want := range map[string]int32{
		"bf82ffff":          -1,     // s_branch, to itself
		"b480ffff":          0xffff, // s_cmpk_eq_u32
		"b180ffff":          -1,     // s_cmpk_eq_i32
		"b900f801":          0xf801, // s_getreg_b32
		"dc308800 007d0000": -2048,  // global_load_dword
		"f4000000 fa1ffffc": -4,     // s_load_dword
	} {
		if in := decodeWords(t, wave32, words); in.Imm != want {
			t.Errorf("%s has %d, want %d", wave32.Format(&in), in.Imm, want)
		}
	}
}

func TestConstant(t *testing.T) {
	for line, want := range map[string]uint64{
		"v_add_f16 v0, 1.0, v1":                  0x3c00,
		"v_add_f32 v0, 1.0, v1":                  0x3f800000,
		"v_add_f64 v[0:1], 1.0, v[0:1]":          0x3ff0000000000000,
		"s_mov_b64 s[0:1], 1.0":                  0x3ff0000000000000,
		"v_add_f32 v0, 1, v1":                    1,
		"v_add_f32 v0, -1, v1":                   0xffffffff,
		"v_add_f64 v[0:1], -16, v[0:1]":          0xfffffffffffffff0,
		"v_add_f64 v[0:1], 0x40090000, v[0:1]":   0x4009000000000000, // 3.125
		"v_pk_add_f16 v0, 1.0, v1":               0x00003c00,
		"v_pk_add_u16 v0, 1.0, v1":               0x3f800000,
		"v_pk_add_u16 v0, -2, v1":                0xfffffffe,
		"s_mov_b64 s[0:1], 0x80000000":           0x80000000,
		"s_ashr_i64 s[0:1], 0x80000000, 1":       0xffffffff80000000,
		"v_cmp_lt_i64 vcc_lo, -100, v[0:1]":      0xffffffffffffff9c,
		"v_mul_f16 v0, 0.15915494, v1":           0x3118,
		"s_setreg_imm32_b32 hwreg(1), 0x12345":   0x12345,
		"v_fract_f64 v[0:1], 0x3fc45f306dc9c882": 0x3fc45f306dc9c882,
	} {
		in := assembleOne(t, wave32, line)
		if got, ok := in.Constant(in.Src[0]); !ok || got != want {
			t.Errorf("%s reads %#x (%v), want %#x", line, got, ok, want)
		}
		if _, ok := in.Constant(in.Dst); ok {
			t.Errorf("%s: the destination is a constant", line)
		}
	}
}

// TestOperands checks what the text does not show: types, and which field holds what.
func TestOperands(t *testing.T) {
	v := func(n Reg, dwords uint8, t Type) Operand { return Operand{Reg: V0 + n, Dwords: dwords, Type: t} }
	s := func(r Reg, dwords uint8, t Type) Operand { return Operand{Reg: r, Dwords: dwords, Type: t} }
	type sources = [4]Operand
	vcc := s(VCCLo, 2, Mask)
	for line, want := range map[string]Inst{
		"v_ldexp_f16 v0, v1, v2":               {Dst: v(0, 1, F16), Src: sources{v(1, 1, F16), v(2, 1, B16)}},
		"v_cmp_class_f64 vcc, v[2:3], v4":      {Dst: vcc, Src: sources{v(2, 2, F64), v(4, 1, B32)}},
		"v_cmpx_lt_i64 v[0:1], v[2:3]":         {Src: sources{v(0, 2, I64), v(2, 2, I64)}},
		"v_add_co_ci_u32 v0, vcc, v1, v2, vcc": {Dst: v(0, 1, B32), Carry: vcc, Src: sources{v(1, 1, B32), v(2, 1, B32), vcc}},
		"v_fmac_f32 v0, v1, v2":                {Dst: v(0, 1, F32), Src: sources{v(1, 1, F32), v(2, 1, F32)}},
		"v_fmamk_f32 v0, v1, 3.0, v2":          {Dst: v(0, 1, F32), Src: sources{v(1, 1, F32), s(Literal, 1, F32), v(2, 1, F32)}},
		"v_cvt_pkrtz_f16_f32 v0, v1, v2":       {Dst: v(0, 1, PkF16), Src: sources{v(1, 1, F32), v(2, 1, F32)}},
		"v_dot2_f32_f16 v0, v1, v2, v3":        {Dst: v(0, 1, F32), Src: sources{v(1, 1, PkF16), v(2, 1, PkF16), v(3, 1, F32)}},
		"v_fma_mixlo_f16 v0, |v1|, v2, v3":     {Dst: v(0, 1, F16), Src: sources{{Reg: V0 + 1, Dwords: 1, Type: F32, Abs: true}, v(2, 1, F32), v(3, 1, F32)}},
		"v_readfirstlane_b32 s5, v1":           {Dst: s(5, 1, B32), Src: sources{v(1, 1, B32)}},
		"v_not_b32_sdwa v0, v1 dst_sel:BYTE_0": {Dst: Operand{Reg: V0, Dwords: 1, Part: Byte0}, Src: sources{v(1, 1, B32)}},
		"v_interp_p2_f16 v0, v1, attr0.x, v2":  {Dst: v(0, 1, F16), Src: sources{v(1, 1, F32), v(2, 1, F32)}},
		"s_cmpk_eq_u32 s3, 1":                  {Src: sources{s(3, 1, B32)}},
		"s_addk_i32 s3, 1":                     {Dst: s(3, 1, B32)},
		"s_load_dwordx2 s[4:5], s[2:3], 8":     {Dst: s(4, 2, B32), Base: s(2, 2, B32), SOffset: s(Null, 1, B32)},
		"ds_gws_init v7 gds":                   {Data: v(7, 1, B32)},
		"ds_cmpst_rtn_b32 v0, v1, v2, v3":      {Dst: v(0, 1, B32), Addr: v(1, 1, B32), Data: v(2, 1, B32), Data1: v(3, 1, B32)},
		"global_atomic_add v1, v2, s[4:5]":     {Addr: v(1, 1, B32), Data: v(2, 1, B32), Base: s(4, 2, B32)},
		"scratch_load_dword v1, off, off":      {Dst: v(1, 1, B32)},
		"exp mrt0 off, off, v2, v2 compr":      {Src: sources{{}, v(2, 1, B32)}},
		"buffer_atomic_cmpswap v[2:3], off, s[4:7], s0 glc": {
			Dst: v(2, 1, B32), Data: v(2, 2, B32), Base: s(4, 4, B32), SOffset: s(0, 1, B32),
		},
		"image_atomic_cmpswap v[4:7], v[0:1], s[8:15] dmask:0xf dim:2D glc": {
			Dst: v(4, 2, B32), Data: v(4, 4, B32), Addr: v(0, 2, B32), Base: s(8, 8, B32),
		},
	} {
		got := assembleOne(t, wave64, line)
		for role, o := range got.operands() {
			if w := want.operands()[role]; *o != *w {
				t.Errorf("%s: the %s is %+v, want %+v", line, operandRoles[role], *o, *w)
			}
		}
	}
}

// TestTypesFollowNames reads the types of the plain vector opcodes from their names.
func TestTypesFollowNames(t *testing.T) {
	byName := map[string]Type{
		"f16": F16, "f32": F32, "f64": F64, "b16": B16, "u16": B16, "i16": B16,
		"b32": B32, "u32": B32, "i32": B32, "u64": B64, "i64": I64,
	}
	irregular := []string{"_pk", "_dot", "_mix", "_sad", "_interp", "_mqsad"}
	for _, op := range table().infos {
		words := strings.Split(op.name, "_")
		last, typed := byName[words[len(words)-1]]
		for _, part := range irregular {
			typed = typed && !strings.Contains(op.name, part)
		}
		if words[0] != "v" || !typed || op.name == "v_ashrrev_i64" {
			continue
		}
		if op.src[0].typ != last {
			t.Errorf("%s reads type %d", op.name, op.src[0].typ)
		}
		result, converts := byName[words[len(words)-2]]
		if !converts {
			result = last
		}
		if op.encoding != VOPC && op.dst.dwords == 1 && op.dst.typ != result && op.name != "v_pack_b32_f16" {
			t.Errorf("%s writes type %d", op.name, op.dst.typ)
		}
	}
}

func TestOpcodesHaveOneNameEach(t *testing.T) {
	if names, opcodes := len(opcodesByName()), len(table().infos)-1; names != opcodes {
		t.Errorf("%d names for %d opcodes", names, opcodes)
	}
}

func FuzzDecode(f *testing.F) {
	for _, words := range []string{
		"d76d0000 040a02ff 00012345", "7e0002f9 00090601", "7e0002fa ff091101", "f080010a 00000000 00000002",
		"e2000000 00000000", "dc308800 007d0000", "f4000000 fa1ffffc", "cc0f0000 18020501", "bf8c0070",
	} {
		f.Add(uint8(0), fromWords(f, words))
	}
	f.Fuzz(func(t *testing.T, which uint8, code []byte) {
		target := allTargets[int(which)%len(allTargets)]
		in, err := target.Decode(code)
		if int(in.Size) > len(code) || in.Size == 0 && len(code) > 0 {
			t.Fatalf("size %d of %d bytes", in.Size, len(code))
		}
		if err == nil {
			checkRoundTrip(t, target, &in)
			if text := target.Format(&in); !strings.HasPrefix(text, in.Opcode.String()) {
				t.Errorf("%v prints as %q", in.Opcode, text)
			}
		}
	})
}
