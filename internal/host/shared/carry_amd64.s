//go:build linux || windows

#include "textflag.h"

// func carryMasked(to, from, shadow *byte, size int)
TEXT ·carryMasked(SB), NOSPLIT, $0-32
	MOVQ to+0(FP), DI
	MOVQ from+8(FP), SI
	MOVQ shadow+16(FP), DX
	MOVQ size+24(FP), CX
	XORL AX, AX

line:
	VMOVDQU8 (SI)(AX*1), Z0
	VPCMPB   $4, (DX)(AX*1), Z0, K1 // not equal
	KORTESTQ K1, K1
	JZ       next
	VMOVDQU8 Z0, K1, (DI)(AX*1)
	VMOVDQU8 Z0, (DX)(AX*1)

next:
	ADDQ $64, AX
	CMPQ AX, CX
	JB   line
	VZEROUPPER
	RET
