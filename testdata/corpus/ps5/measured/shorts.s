; Exports four integers of user data in 16 bits each.
	v_cvt_pk_u16_u32 v0, s0, s1
	v_cvt_pk_u16_u32 v1, s2, s3
	exp mrt0 v0, v0, v1, v1 done compr vm
	s_endpgm
