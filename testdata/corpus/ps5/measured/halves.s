; Exports four floats of user data as halves. It rounds them to nearest, as a constant is folded.
	v_cvt_f16_f32 v0, s0
	v_cvt_f16_f32 v1, s1
	v_cvt_f16_f32 v2, s2
	v_cvt_f16_f32 v3, s3
	v_pack_b32_f16 v0, v0, v1
	v_pack_b32_f16 v1, v2, v3
	exp mrt0 v0, v0, v1, v1 done compr vm
	s_endpgm
