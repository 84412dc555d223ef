/*
 * Swap against Read and growth. Mirrors Int64.Add, Read and Swap (counter.go),
 * and Set.Grow and All (internal/cell/set.go).
 *
 * Checks that a Read lies between the least and the most that the counter held
 * meanwhile, that no Swap is negative, and that every add is taken once.
 *
 * BROKEN=1: Read does not look at the generation again.
 * BROKEN=2: growth publishes the taller column before the list.
 */

/* Column 0 has a cell for P 0. Column 1 has cells for P 0 and P 1. */
short cell[3], base;
byte tallest, generation;
bool grown, mutex;

/* For the checks only. */
short truth, least, most, taken;
byte finished;

#define LOCK   atomic { !mutex -> mutex = true }
#define UNLOCK mutex = false
#define NOTE   least = (truth < least -> truth : least); most = (truth > most -> truth : most)

inline sum_cells() {
	column = tallest;
	if
	:: grown -> sum = sum + cell[1]; sum = sum + cell[2]; sum = sum + cell[0]
	:: else ->
		if
		:: column == 0 -> sum = sum + cell[0]
		:: else -> sum = sum + cell[1]; sum = sum + cell[2]
		fi
	fi
}

proctype adder(byte p) {
	byte column, round;
	for (round : 1 .. 2) {
		if
		:: column = tallest
		:: p == 0 -> column = 0 /* a stale cache */
		fi;
		if
		:: p > column || p == 0 && round == 1 -> /* there is no cell, or the counter is cold */
			d_step { base++; truth++; NOTE };
			if
			:: p <= column -> goto added
			:: else
			fi;
			LOCK;
#if BROKEN == 2
			tallest = 1; grown = true;
#else
			grown = true; tallest = 1;
#endif
			UNLOCK
		:: p <= column -> d_step { cell[column + p]++; truth++; NOTE }
		fi;
added:		column = 0
	}
	finished++
}

proctype swapper() {
	byte column;
	short sum, old;
	LOCK;
	generation++;
	sum_cells();
	d_step { old = base + sum; base = -sum; assert(old >= 0); taken = taken + old; truth = truth - old; NOTE };
	generation++;
	UNLOCK;
	finished++
}

proctype reader() {
	byte column, seen;
	short sum;
	d_step { least = truth; most = truth };
	seen = generation;
	sum = base;
	sum_cells();
	if
#if BROKEN == 1
	:: seen % 2 == 0
#else
	:: seen % 2 == 0 && generation == seen
#endif
	:: else -> LOCK; sum = base; sum_cells(); UNLOCK
	fi;
	assert(least <= sum && sum <= most)
}

init {
	atomic { run adder(0); run adder(1); run swapper(); run swapper(); run reader() };
	finished == 4;
	assert(taken + base + cell[0] + cell[1] + cell[2] == 4)
}
