; Exports a sample of integers, over 255. The user data are an image and a sampler.
	v_mov_b32 v4, 0
	v_mov_b32 v5, 0
	image_sample_lz v[0:3], v[4:5], s[0:7], s[8:11] dmask:0xf dim:SQ_RSRC_IMG_2D
	s_waitcnt vmcnt(0)
	.irp c, 0, 1, 2, 3
	v_cvt_f32_i32 v\c, v\c
	v_mul_f32 v\c, 0.003921569, v\c
	.endr
	exp mrt0 v0, v1, v2, v3 done vm
	s_endpgm
