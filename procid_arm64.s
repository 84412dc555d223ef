//go:build gc && !purego && (amd64 || arm64) && (linux || darwin || windows) && !android && !ios && !go1.28

#include "textflag.h"
#include "funcdata.h"
#include "go_asm.h"

#define counter R0
#define delta   R1
#define top     R2
#define m       R3
#define p       R4
#define id      R5
#define scratch R6
#define stack   R7

// LOAD_P follows g to its M and P.
#define LOAD_P \
	MOVD const_gM(g), m; \
	MOVD const_mP(m), p

#define LOAD_ID \
	LOAD_P; \
	MOVWU const_pID(p), id

// The runtime does not preempt assembly, so each function below keeps its P
// from its first instruction to its last.
#define NO_PREEMPT PCDATA $PCDATA_UnsafePoint, $-2

// func add(c *Int64, n int64)
TEXT ·add(SB), NOSPLIT|NOFRAME, $0-16
	NO_PREEMPT
	MOVD c+0(FP), counter
	MOVD n+8(FP), delta

	// This load needs no acquire. Each access to the column takes its address
	// from it, which orders them after the release that published the column.
	MOVD Int64_top(counter), top
	CBZ  top, slow

	// The scheduler asks for a stop by raising the stack guard.
	MOVD const_gStackguard0(g), scratch
	MOVD RSP, stack
	CMP  scratch, stack
	BLS  slow

	LOAD_ID
	MOVWU const_columnRows(top), scratch
	CMPW  scratch, id
	BHS   slow

	// Only this P writes the cell, and an aligned store is single-copy atomic.
	ADD  id<<const_rowShift, top
	MOVD const_rowBytes(top), scratch
	ADD  delta, scratch
	MOVD scratch, const_rowBytes(top)
	RET

slow:
	JMP ·addGeneric(SB)

// func procID() int
TEXT ·procID(SB), NOSPLIT|NOFRAME, $0-8
	NO_PREEMPT
	MOVBU ·useAsm(SB), scratch
	CBZ   scratch, slow
	LOAD_ID
	MOVD  id, ret+0(FP)
	RET

slow:
	JMP ·procIDGeneric(SB)

// func linksAgree() bool
TEXT ·linksAgree(SB), NOSPLIT|NOFRAME, $0-1
	NO_PREEMPT
	LOAD_P
	MOVD const_mCurg(m), scratch
	CMP  scratch, g
	BNE  done
	MOVD const_pM(p), scratch
	CMP  scratch, m

done:
	CSET EQ, scratch
	MOVB scratch, ret+0(FP)
	RET
