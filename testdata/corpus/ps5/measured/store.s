; Stores 0xa5a5a5a5 through the buffer descriptor in its user data.
	v_mov_b32 v0, 0xa5a5a5a5
	buffer_store_dword v0, off, s[0:3], 0
	s_endpgm
