i = 0
start:	.rept 1 + 2
	v_mov_b32 v[i], i
	s_branch end
	.rep 2
	s_nop i
	.endr
	i = i + 1
	.endr
	.rept 0
	this is never read
	.rept 5
	.endr
	.endr
	.rept 3
turn\+:	s_add_u32 s\+, s0, \+ * 2
	.endr
	.irp op, add, mul
	.irp r, 0, 2 4 , 6
	v_\op\()_f64 v[\r:\r+1], -v[8:9], 1.0
	.endr
	.endr
	.irp r, 1 + 2, (3 << 1) -1, (end-turn1),
	.long \r, \r*2
	.endr
	.irp r,
	s_endpgm
	.endr
	.irp modifier, glc,, "glc slc"
	global_load_dword v0, v[0:1], off \modifier
	.endr
	.irp line, "s_nop 1",, s_endpgm
	\line
	.endr
	.rept 2
1:	s_cbranch_scc0 1f
0:	s_branch 1b
	s_branch 0b
1: 20:	s_branch 1b
	.long 0b1, 20f - 20b, 0x1f
	.skip 4, 1
	.endr
20:
end:	.long end - start
