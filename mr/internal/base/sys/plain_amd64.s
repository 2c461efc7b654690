//go:build linux && !purego

#include "textflag.h"

#define SIXTEEN_OF(name, eight) \
	DATA  name<>+0(SB)/8, $eight \
	DATA  name<>+8(SB)/8, $eight \
	GLOBL name<>(SB), RODATA|NOPTR, $16

SIXTEEN_OF(spaces, 0x2020202020202020)
SIXTEEN_OF(quotes, 0x2222222222222222)
SIXTEEN_OF(backslashes, 0x5c5c5c5c5c5c5c5c)

// COPY copies the 16 bytes at offset AX, and leaves in DX a bit for each that is special.
// As signed numbers, both the controls and the bytes that are not ASCII are below the space.
#define COPY \
	MOVOU    (SI)(AX*1), X0 \
	MOVOU    X0, (DI)(AX*1) \
	MOVO     X1, X4         \
	MOVO     X0, X5         \
	PCMPGTB  X0, X4         \
	PCMPEQB  X2, X5         \
	PCMPEQB  X3, X0         \
	POR      X5, X4         \
	POR      X0, X4         \
	PMOVMSKB X4, DX

// func copyPlain(dst []byte, text string) int
TEXT ·copyPlain(SB), NOSPLIT, $0-48
	MOVQ  dst_base+0(FP), DI
	MOVQ  text_base+24(FP), SI
	MOVQ  text_len+32(FP), CX
	XORL  AX, AX
	TESTQ CX, CX
	JEQ   done

	// The last load may pass the end of the text by 15 bytes, which is safe only within its page.
	LEAQ  -1(SI)(CX*1), DX
	ANDL  $4095, DX
	CMPL  DX, $4080
	JHI   portable
	MOVOU spaces<>(SB), X1
	MOVOU quotes<>(SB), X2
	MOVOU backslashes<>(SB), X3

next:
	COPY
	TESTL DX, DX
	JNE   found
	ADDQ  $16, AX
	CMPQ  AX, CX
	JLT   next
	MOVQ  CX, ret+40(FP)
	RET

found:
	BSFL    DX, DX
	ADDQ    DX, AX
	CMPQ    AX, CX
	CMOVQGT CX, AX

done:
	MOVQ AX, ret+40(FP)
	RET

portable:
	JMP ·copyPlainWords(SB)
