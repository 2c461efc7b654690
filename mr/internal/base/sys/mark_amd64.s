//go:build linux && !purego

#include "textflag.h"

// SIXTEEN leaves in a register the marks of the 16 bytes at an offset from SI.
// A byte is at most X3 exactly if taking the smaller of the two leaves it as it is.
#define SIXTEEN(offset, marks) \
	MOVOU    offset(SI), X4 \
	MOVO     X4, X5         \
	MOVO     X4, X6         \
	PMINUB   X3, X6         \
	PCMPEQB  X4, X6         \
	PCMPEQB  X1, X4         \
	PCMPEQB  X2, X5         \
	POR      X5, X4         \
	POR      X6, X4         \
	PMOVMSKB X4, marks

// SPREAD fills a vector with the byte in AX.
#define SPREAD(vector) \
	MOVD      AX, vector     \
	PUNPCKLBW vector, vector \
	PUNPCKLWL vector, vector \
	PSHUFL    $0, vector, vector

// func markWords(marks []uint64, text string, a, b, low byte)
TEXT ·markWords(SB), NOSPLIT, $0-43
	MOVQ    marks_base+0(FP), DI
	MOVQ    marks_len+8(FP), CX
	MOVQ    text_base+24(FP), SI
	MOVBLZX a+40(FP), AX
	SPREAD(X1)
	MOVBLZX b+41(FP), AX
	SPREAD(X2)
	MOVBLZX low+42(FP), AX
	SPREAD(X3)
	JMP     test

next:
	SIXTEEN(0, AX)
	SIXTEEN(16, BX)
	SIXTEEN(32, DX)
	SIXTEEN(48, R8)
	MOVW AX, (DI)
	MOVW BX, 2(DI)
	MOVW DX, 4(DI)
	MOVW R8, 6(DI)
	ADDQ $64, SI
	ADDQ $8, DI

test:
	DECQ CX
	JGE  next
	RET
