; One triangle that covers the viewport. Its last parameter is (0.25, 0.5, 0.75, 1).
	s_mov_b32 m0, 0x1003
	s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)
	s_mov_b64 exec, 1
	exp prim v0, off, off, off done
	s_mov_b64 exec, 7
	v_cmp_eq_u32 vcc_lo, 1, v5
	v_cndmask_b32 v0, -1.0, 4.0, vcc_lo
	v_cmp_eq_u32 vcc_lo, 2, v5
	v_cndmask_b32 v1, -1.0, 4.0, vcc_lo
	v_mov_b32 v2, 0
	v_mov_b32 v3, 1.0
	v_mov_b32 v10, 0.25
	v_mov_b32 v11, 0.5
	v_mov_b32 v12, 0.75
	exp pos0 v0, v1, v2, v3 done
	exp param0 v3, v2, v2, v3
	exp param1 v2, v3, v2, v3
	exp param2 v2, v2, v3, v3
	exp param3 v3, v3, v3, v2
	exp param4 v10, v11, v12, v3
	s_endpgm
