/*
 * A count that can be closed, with plain adds. Mirrors add (internal/users/plain_amd64.s), and
 * Cells.Open and Close (internal/users/users.go), with two Ps and a column that is opened twice.
 *
 * Each adder's stores wait in a buffer, in order, for as long as they like, and its loads pass
 * them. The barrier empties each buffer once, at a moment of its own.
 *
 * Checks that each Close takes exactly the adds that were counted since the Open before it.
 *
 * BROKEN=1: Close makes no barrier.
 * BROKEN=2: an add does not look at the open column again.
 * BROKEN=3: Close does not wait for busy to clear.
 * BROKEN=4: Open clears busy.
 */

#define ADDS 3

mtype = { BUSY, COUNT };
chan buffer[2] = [9] of { mtype, byte };
bool open, busy[2];
byte count[2], counted, taken, finished;

proctype cache(byte p) {
	mtype word;
	byte value;
end:	do
	:: d_step {
		buffer[p] ? word, value;
		if
		:: word == BUSY -> busy[p] = value
		:: else -> count[p] = count[p] + value /* only P p adds to it */
		fi;
		word = 0; value = 0
	}
	od
}

proctype adder(byte p, adds) {
	do
	:: adds == 0 -> break
	:: adds > 0 && open ->
		buffer[p] ! BUSY, 1;
		if
#if BROKEN == 2
		:: true -> counted++; buffer[p] ! COUNT, 1
#else
		:: atomic { open -> counted++ }; buffer[p] ! COUNT, 1
		:: !open
#endif
		fi;
		buffer[p] ! BUSY, 0;
		adds--
	:: adds > 0 && !open -> adds--
	od;
	finished++
}

inline take(p) {
#if BROKEN != 3
	!busy[p];
#endif
	taken = taken + count[p]
}

init {
	byte round;
	atomic { run cache(0); run cache(1); run adder(0, ADDS); run adder(1, 1) };
	for (round : 1 .. 2) {
		count[0] = 0;
		count[1] = 0;
#if BROKEN == 4
		busy[0] = false;
#endif
		open = true;

		open = false;
#if BROKEN != 1
		empty(buffer[0]);
		empty(buffer[1]);
#endif
		take(0);
		take(1);
		assert(taken == counted)
	}
	finished == 2;
	assert(taken == counted)
}
