//go:build linux && !purego

#include "textflag.h"

// func prefetch(base unsafe.Pointer, offsets []uint64)
TEXT ·prefetch(SB), NOSPLIT, $0-32
	MOVQ base+0(FP), AX
	MOVQ offsets_base+8(FP), SI
	MOVQ offsets_len+16(FP), CX
	JMP  test

next:
	MOVQ       (SI), DX
	PREFETCHT0 (AX)(DX*1)
	ADDQ       $8, SI

test:
	DECQ CX
	JGE  next
	RET
