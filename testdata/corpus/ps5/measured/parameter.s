; Exports the parameter.
	s_mov_b32 m0, s16
	v_interp_p1_f32 v4, v0, attr0.x
	v_interp_p2_f32 v4, v1, attr0.x
	v_interp_p1_f32 v5, v0, attr0.y
	v_interp_p2_f32 v5, v1, attr0.y
	v_interp_p1_f32 v6, v0, attr0.z
	v_interp_p2_f32 v6, v1, attr0.z
	v_mov_b32 v7, 1.0
	exp mrt0 v4, v5, v6, v7 done vm
	s_endpgm
