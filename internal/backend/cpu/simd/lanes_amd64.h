// FOR starts a loop over the lanes, from the highest eight down. CX is the first of them.
#define FOR \
	MOVQ d+0(FP), DI; MOVQ a+8(FP), SI; MOVQ b+16(FP), BX; MOVQ c+24(FP), DX; MOVQ lanes+40(FP), CX \
	XORL AX, AX \
	loop: SUBQ $8, CX

// These start the loop, and read the arguments into Y0, Y1 and Y2.
#define UNARY FOR; VMOVDQU (SI)(CX*4), Y0
#define BINARY UNARY; VMOVDQU (BX)(CX*4), Y1
#define TERNARY BINARY; VMOVDQU (DX)(CX*4), Y2

// NEXT ends the loop, and returns AX. STORE writes Y0 first.
#define NEXT TESTQ CX, CX; JNZ loop; MOVQ AX, ret+48(FP); VZEROUPPER; RET
#define STORE VMOVDQU Y0, (DI)(CX*4); NEXT

// BALLOT shifts the top bit of each lane of a register into AX.
#define BALLOT(y) VMOVMSKPS y, R8; SHLQ $8, AX; ORQ R8, AX

#define SPLAT(value, x, y) MOVL $value, R8; VMOVD R8, x; VPBROADCASTD x, y
