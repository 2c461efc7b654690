//go:build linux && !purego

#include "textflag.h"

// func checkWideVectors() bool
TEXT ·checkWideVectors(SB), NOSPLIT, $0-1
	MOVB $0, ret+0(FP)
	XORL AX, AX
	CPUID
	CMPL AX, $7
	JLT  done
	MOVL $1, AX
	CPUID
	ANDL $0x18800000, CX // AVX, OSXSAVE and POPCNT
	CMPL CX, $0x18800000
	JNE  done
	XORL CX, CX
	XGETBV
	ANDL $6, AX
	CMPL AX, $6
	JNE  done
	MOVL $7, AX
	XORL CX, CX
	CPUID
	ANDL $0x28, BX       // AVX2 and BMI1
	CMPL BX, $0x28
	SETEQ ret+0(FP)

done:
	RET

// SPREAD fills a vector with the byte in AX.
#define SPREAD(low, vector) \
	VMOVD        AX, low \
	VPBROADCASTB low, vector

// HALF leaves in two registers the bits of the ends and of the others among 32 bytes.
#define HALF(offset, ends, others) \
	VMOVDQU   offset(SI), Y4 \
	VPCMPEQB  Y4, Y0, Y5     \
	VPCMPEQB  Y4, Y1, Y6     \
	VPCMPEQB  Y4, Y2, Y7     \
	VPCMPEQB  Y4, Y3, Y8     \
	VPOR      Y5, Y6, Y6     \
	VPOR      Y5, Y7, Y7     \
	VPOR      Y7, Y8, Y8     \
	VPMOVMSKB Y6, ends       \
	VPMOVMSKB Y8, others

// TAKE stores the offset of the lowest bit of a word, and clears that bit. It stores junk if there is none, which
// costs less than a branch.
#define TAKE(word, to) \
	TZCNTQ word, DX   \
	BLSRQ  word, word \
	ADDL   R9, DX     \
	MOVL   DX, to

#define TAKE4(word, list) \
	TAKE(word, 0(list))  \
	TAKE(word, 4(list))  \
	TAKE(word, 8(list))  \
	TAKE(word, 12(list)) \
	ADDQ $16, list

// func listSeparators(ends, others []uint32, text string, words, offset int, delimiter byte) (moreEnds, moreOthers int)
TEXT ·listSeparators(SB), NOSPLIT, $0-104
	MOVQ    ends_base+0(FP), DI
	MOVQ    others_base+24(FP), R8
	MOVQ    text_base+48(FP), SI
	MOVQ    words+64(FP), CX
	MOVQ    offset+72(FP), R9
	MOVL    $'\n', AX
	SPREAD(X0, Y0)
	MOVBLZX delimiter+80(FP), AX
	SPREAD(X1, Y1)
	MOVL    $'"', AX
	SPREAD(X2, Y2)
	MOVL    $'\r', AX
	SPREAD(X3, Y3)
	JMP     test

next:
	HALF(0, AX, BX)
	HALF(32, R10, R11)
	SHLQ    $32, R10
	SHLQ    $32, R11
	ORQ     R10, AX
	ORQ     R11, BX
	POPCNTQ AX, R10
	POPCNTQ BX, R11
	LEAQ    (DI)(R10*4), R10
	LEAQ    (R8)(R11*4), R11
	TAKE4(AX, DI)
	TAKE4(AX, DI)
	TAKE4(AX, DI)

ends:
	TAKE4(AX, DI)
	TESTQ AX, AX
	JNE   ends

others:
	TAKE4(BX, R8)
	TESTQ BX, BX
	JNE   others
	MOVQ  R10, DI
	MOVQ  R11, R8
	ADDQ  $64, SI
	ADDQ  $64, R9

test:
	DECQ CX
	JGE  next
	VZEROUPPER
	SUBQ ends_base+0(FP), DI
	SUBQ others_base+24(FP), R8
	SHRQ $2, DI
	SHRQ $2, R8
	MOVQ DI, moreEnds+88(FP)
	MOVQ R8, moreOthers+96(FP)
	RET
