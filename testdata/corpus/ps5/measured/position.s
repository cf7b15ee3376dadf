; Exports the pixel's x and y, as integers.
	v_cvt_u32_f32 v2, v2
	v_cvt_u32_f32 v3, v3
	exp mrt0 v2, v3, v2, v3 done vm
	s_endpgm
