#include "textflag.h"

// It uses only SSE2, which every amd64 processor has.

#define SPREAD(argument, to) \
	MOVQ       argument, to \
	PUNPCKLQDQ to, to

// Leaves 0xFF in each of found's 16 bytes that has the pair.
#define COMPARE(offset, found, scratch) \
	MOVOU   offset(SI)(AX*1), found   \
	MOVOU   offset(DI)(AX*1), scratch \
	POR     X1, found                 \
	POR     X3, scratch               \
	PCMPEQB X0, found                 \
	PCMPEQB X2, scratch               \
	PAND    scratch, found

// func skipBlocks(a, b []byte, wantA, ignoredA, wantB, ignoredB uint64) int
TEXT ·skipBlocks(SB), NOSPLIT, $0-88
	MOVQ a_base+0(FP), SI
	MOVQ a_len+8(FP), CX
	MOVQ b_base+24(FP), DI
	SPREAD(wantA+48(FP), X0)
	SPREAD(ignoredA+56(FP), X1)
	SPREAD(wantB+64(FP), X2)
	SPREAD(ignoredB+72(FP), X3)
	XORQ AX, AX
	ANDQ $-32, CX
	JZ   done

	PCALIGN $32

next:
	COMPARE(0, X4, X5)
	COMPARE(16, X6, X7)
	POR      X6, X4
	PMOVMSKB X4, DX
	TESTL    DX, DX
	JNZ      done
	ADDQ     $32, AX
	CMPQ     AX, CX
	JB       next

done:
	MOVQ AX, ret+80(FP)
	RET
