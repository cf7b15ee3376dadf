; One instruction a line, in spellings that the disassembler never prints.
; Assemble must give llvm-mc's code for each (gfx1030, wave32), or refuse it too.
V_MOV_B32 v0, v1
v_mov_b32 v[0], s[1:1]
v_mov_b32 v[1+1], 010
v_mov_b32 v0 0b101
v_mov_b32 v0, 1 + 2 * 3 | 8
v_mov_b32 v0, ~0
v_mov_b32 v0, -(1 << 31)
v_mov_b32 v0, 0x100000000
v_mov_b32 v0, 0xffffffffffffffff
v_mov_b32 v0, 0.0
v_mov_b32 v0, -0.0
v_mov_b32 v0, .5
v_mov_b32 v0, 1e3
v_mov_b32 v0, 1.5e-3
v_mov_b32 v0, 1e39
v_mov_b32 v0, 1e-42
v_mov_b32 v0, scc
v_mov_b32 v0, shared_base
v_mov_b32 v256, v0
v_mov_b32 v0, s106
v_mov_b32 v0, v[0:1]
v_mov_b32 v0, v1 clamp
v_mov_b32 v0, v1 src0_sel:BYTE_1
v_mov_b32 v0, v1 row_shl:1
v_mov_b32 v0, v1 row_shl:0
v_mov_b32 v0, v1 row_shl:1 row_shr:1
v_mov_b32 v0, v1 row_mirror bound_ctrl:0
v_mov_b32 v0, v1 row_mirror bound_ctrl:1 fi:0
v_mov_b32 v0, v1 row_mask:1
v_mov_b32 v0, v1 quad_perm:[0,1,2]
v_mov_b32 v0, s1 quad_perm:[0,1,2,3]
v_mov_b32_dpp v0, v1
v_mov_b32_sdwa v0, v1
v_mov_b32_sdwa v0, 1234
v_not_b32 v0, -v1
v_add_f32 v0, v1, s2
v_add_f32 v0, v1, 1.0
v_add_f32_e32 v0, v1, s2
v_add_f32 v0, abs(v1), neg(v2)
v_add_f32 v0, -abs(v1), neg(abs(v2))
v_add_f32 v0, neg(1.0), v2
v_add_f32 v0, |-3.5|, v2
v_add_f32 v0, neg(1), v2
v_add_f32 v0, v1, v2 mul:1
v_add_f32 v0, v1, v2 div:2
v_add_f32 v0, v1, v2 mul:3
v_add_f32 v0, v1, v2 clamp clamp
v_add_f32 v0, 100.0, 100.0
v_add_f32 v0, 100.0, 200.0
v_fma_f32 v0, sext(v1), v2, v3
v_add_f16 v0, 0.1, v1
v_add_f16 v0, 65504.0, v1
v_add_f16 v0, 65520.0, v1
v_add_f16 v0, 1.00048828125000022, v1
v_add_f16 v0, -17, v1
v_add_f16 v0, 0xffff, v1
v_add_f16 v0, 0x10000, v1
v_add_nc_u16 v0, -17, v1
v_add_nc_u16 v0, 0xffff, v1
v_add_nc_u16 v0, 1.0, v1
v_add_nc_u16 v0, 3.0, v1
v_add_f64 v[0:1], 3.125, v[0:1]
v_add_f64 v[0:1], 0x3ff0000000000000, v[0:1]
v_add_f64 v[0:1], 0.1, v[0:1]
v_pk_add_f16 v0, 3.0, v1
v_pk_add_f16 v0, -17, v1
v_pk_add_u16 v0, 3.0, v1
v_pk_add_f16 v0, v1, v2 op_sel:[1] neg_lo:[0,1]
v_fma_f32 v0, s0, s1, s2
v_fma_f32 v0, s0, s0, s2
v_fma_f32 v0, s0, s1, 100.0
v_fma_f32_e64 v0, v1, v2, v3
v_fma_f32_e32 v0, v1, v2, v3
v_fma_mix_f32 v0, -v1, |v2|, 3.0 op_sel_hi:[1,0,1]
v_fmaak_f32 v0, 3.0, v1, 3.0
v_fmaak_f32 v0, 3.0, v1, 1.0
v_fmaak_f16 v0, v1, v2, 1.0
v_lshlrev_b64 v[0:1], s0, s[2:3]
v_div_fmas_f32 v0, s0, s1, v0
v_cmp_eq_u32 v0, v1
v_cmp_eq_u32 s0, v0, v1
v_cmp_eq_u32 s[0:1], v0, v1
v_cmp_eq_u32 vcc_lo, v0, 1
v_cndmask_b32 v0, v1, v2
v_cndmask_b32 v0, s1, s2, vcc_lo
v_add_co_ci_u32 v0, v1, v2
v_mad_f32 v0, v1, v2, v3
s_mov_b64 s[0:1], -17
s_mov_b64 s[0:1], 0xffffffff
s_mov_b64 s[0:1], 0x100000000
s_mov_b64 s[0:1], 3.0
s_mov_b64 s[1:2], 0
s_mov_b32 s0, v0
s_add_u32 s0, 100, 100
s_add_u32 s0, 100, 101
s_movk_i32 s0, -1
s_movk_i32 s0, 0x10000
s_cmpk_eq_u32 s0, -1
s_branch -1
s_waitcnt 0
s_waitcnt vmcnt(0) & lgkmcnt(1)
s_waitcnt vmcnt(17), expcnt(1)
s_waitcnt vmcnt(64)
s_waitcnt vmcnt_sat(100)
s_waitcnt_depctr depctr_vm_vsrc(0) & depctr_sa_sdst(0)
s_getreg_b32 s0, hwreg(1)
s_getreg_b32 s0, 0x1801
s_getreg_b32 s0, hwreg(HW_REG_XNACK_MASK)
s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT)
s_sendmsg sendmsg(MSG_GS)
s_sendmsg sendmsg(9)
s_load_dword s0, s[0:1], 0
s_load_dword s0, s[0:1]
s_load_dword s0, s[0:1], 4 dlc glc
s_load_dword s0, s[0:1], 0x100000
s_load_dword s0, s[0:3], 0
ds_read_b32 v0, v1 offset:65536
ds_read2_b32 v[0:1], v1 offset1:3
ds_swizzle_b32 v0, v1 offset:0x41f
ds_swizzle_b32 v0, v1 offset:swizzle(BITMASK_PERM, "01pip")
ds_swizzle_b32 v0, v1 offset:swizzle(SWAP, 3)
ds_gws_init v0
buffer_load_dword v0, v1, s[0:3], 0
buffer_load_dword v0, off, s[0:3], 0 offen
buffer_load_dword v0, off, s[0:3], 100
buffer_load_dword v0, off, s[0:3], 0 offset:4096
tbuffer_load_format_x v0, off, s[0:3], 0
tbuffer_load_format_x v0, off, s[0:3], 0 format:22
tbuffer_load_format_x v0, off, s[0:3], 0 format:[BUF_DATA_FORMAT_32,BUF_NUM_FORMAT_FLOAT]
tbuffer_load_format_x v0, off, s[0:3], 0 format:[BUF_FMT_32_UNORM]
global_load_dword v0, v[0:1], off offset:2048
global_load_dword v0, v0, off
global_atomic_add v0, v[0:1], v2, off
flat_load_dword v0, v[0:1] offset:-1
image_load v0, [v1], s[0:7] dmask:1 dim:1D
image_load v0, v1, s[0:7] dmask:1
image_load v0, v1, s[0:7] dmask:3 dim:1D
image_load v0, [v1, v2], s[0:7] dmask:1 dim:2D_ARRAY
image_load v0, [v1, s2], s[0:7] dmask:1 dim:2D
exp pos0 v0, off, v1, off done
exp mrt0 v0, off, v1, off compr
exp mrt8 v0, v0, v0, v0
