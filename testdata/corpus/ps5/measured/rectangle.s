; Vertices 0 to 3 are the corners of a rectangle. The user data are its left, top, right and
; bottom in pixels, its depth at the left and at the right, and how far to the right each instance
; lies. So does each further group of four vertices, up to vertex 15.
; The parameter is (u, v, instance / 4, 1), where u and v run from 0 to 1.
	s_bfe_u32 s0, s3, 0x80008
	s_and_b32 s1, s3, 0xff
	s_lshl_b32 s2, s0, 12
	s_or_b32 m0, s1, s2
	s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)
	s_bfm_b64 exec, s0, 0
	exp prim v0, off, off, off done
	s_waitcnt expcnt(0)
	s_bfm_b64 exec, s1, 0

	v_bfe_u32 v0, v5, 0, 1
	v_bfe_u32 v1, v5, 1, 1
	v_bfe_u32 v2, v5, 2, 2
	v_add_nc_u32 v2, v2, v8
	v_cvt_f32_u32 v2, v2
	v_cmp_eq_u32 vcc, 1, v1
	v_mov_b32 v10, s9
	v_cndmask_b32 v10, v10, s11, vcc
	v_cmp_eq_u32 vcc, 1, v0
	v_mov_b32 v9, s8
	v_cndmask_b32 v9, v9, s10, vcc
	v_mov_b32 v11, s12
	v_cndmask_b32 v11, v11, s13, vcc
	v_mac_f32 v9, s14, v2
	v_mad_f32 v9, v9, 0.00390625, -1.0
	v_mad_f32 v10, v10, 0.00390625, -1.0
	v_mov_b32 v12, 1.0
	exp pos0 v9, v10, v11, v12 done
	v_cvt_f32_u32 v0, v0
	v_cvt_f32_u32 v1, v1
	v_mul_f32 v2, 0.25, v2
	exp param0 v0, v1, v2, v12
	s_endpgm
