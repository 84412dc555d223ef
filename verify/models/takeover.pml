/*
 * Taking from a cell that its owner is writing. Mirrors cell.Latch
 * (internal/cell/latch.go), sumCell.part and settle (internal/tally/sumcell.go),
 * and Histogram.Observe and copy, with one bucket and a sum.
 *
 * The owner's stores wait in a buffer, in order, for as long as they like: it
 * uses no fence. Taking the lock empties the buffer.
 *
 * Checks that every copy is whole, and that each write goes to exactly one drain.
 *
 * BROKEN=1: the reader empties the cell itself.
 * BROKEN=2: the reader does not compare begun with ended.
 * BROKEN=3: the owner empties the cell, and drops the writes that came late.
 */

#define WRITES 3

mtype = { BEGUN, BUCKET, SUM, ENDED };

short memory[5], own[5]; /* what others see of the cell, and what its owner does */
chan buffer = [12] of { mtype, short };
short taken, base_sum, base_bucket, drained;
bool marked, lock;
byte finished;

#define STORE(word, value) d_step { own[word] = value; buffer ! word, own[word] }

active proctype cache() {
	mtype word;
	short value;
end:	do
	:: d_step { buffer ? word, value; memory[word] = value; word = 0; value = 0 }
	od
}

active proctype owner() {
	byte round;
	short next;
	for (round : 1 .. WRITES) {
		if
		:: !marked ->
			next = own[SUM] + 1;
			STORE(BEGUN, own[BEGUN] + 1);
			STORE(BUCKET, own[BUCKET] + 1);
			STORE(SUM, next);
			STORE(ENDED, own[BEGUN])
		:: marked ->
			atomic { empty(buffer) && !lock -> lock = true };
			d_step {
				base_sum++;
				base_bucket++;
#if BROKEN == 3
				own[SUM] = 0;
#else
				own[SUM] = own[SUM] - taken;
#endif
				memory[SUM] = own[SUM];
				taken = 0;
				marked = false
			};
			lock = false
		fi
	}
	empty(buffer);
	finished++
}

inline drain() {
	atomic { !lock -> lock = true };
	do
	:: ended = memory[ENDED];
		sum = memory[SUM];
		bucket = memory[BUCKET];
		if
#if BROKEN == 2
		:: true -> break
#else
		:: memory[BEGUN] == ended -> break
#endif
		:: else -> marked = true
		fi
	od;
	assert(base_sum + sum - taken == base_bucket + bucket);
	d_step { drained = drained + base_sum + sum - taken; base_sum = 0; base_bucket = -bucket };
#if BROKEN == 1
	d_step { memory[SUM] = 0; own[SUM] = 0 };
#else
	if
	:: sum != taken -> taken = sum; marked = true
	:: else
	fi;
#endif
	lock = false
}

active proctype reader() {
	short ended, sum, bucket;
	drain();
	drain();
	finished == 1;
	drain();
	assert(drained == WRITES)
}
