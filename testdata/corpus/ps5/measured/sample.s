; Exports a sample at the parameter. The user data are an image and a sampler.
	s_mov_b64 s[18:19], exec
	s_wqm_b64 exec, exec
	s_mov_b32 m0, s16
	v_interp_p1_f32 v4, v0, attr0.x
	v_interp_p2_f32 v4, v1, attr0.x
	v_interp_p1_f32 v5, v0, attr0.y
	v_interp_p2_f32 v5, v1, attr0.y
	image_sample v[0:3], v[4:5], s[0:7], s[8:11] dmask:0xf dim:SQ_RSRC_IMG_2D
	s_waitcnt vmcnt(0)
	s_mov_b64 exec, s[18:19]
	exp mrt0 v0, v1, v2, v3 done vm
	s_endpgm
