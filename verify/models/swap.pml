/*
 * Swap against Read, growth, and the moment at which a counter gets its state. Mirrors
 * Int64.Add, Read and Swap (counter.go), and Set.Grow and All (internal/cell/set.go).
 *
 * Checks that a Read lies between the least and the most that the counter held
 * meanwhile, that no Swap is negative, and that every add is taken once.
 *
 * BROKEN=1: Read does not look at the generation again.
 * BROKEN=2: growth publishes the taller column before the list.
 * BROKEN=3: Read finds no state, and loads the counter's own count after that.
 */

/* Column 0 has a cell for P 0. Column 1 has cells for P 0 and P 1. */
short cell[3], base, count;
byte tallest, generation;
bool has_state, hot, grown, mutex;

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

proctype adder(byte p, rounds) {
	byte column, round;
	for (round : 1 .. rounds) {
		if
		:: !hot -> /* the counter may turn hot before this add is made */
			d_step { count++; truth++; NOTE };
			if
			:: has_state = true; hot = true
			:: skip
			fi;
			goto added
		:: hot -> column = tallest
		:: hot && p == 0 -> column = 0 /* a stale cache */
		fi;
		if
		:: p > column || p == 0 -> /* there is no cell, or none is cached */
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
	has_state = true;
	LOCK;
	generation++;
	sum = count;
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
#if BROKEN == 3
	if
	:: !has_state -> sum = count; goto read
	:: else
	fi;
#else
	sum = count;
	if
	:: !has_state -> goto read
	:: else -> sum = 0
	fi;
#endif
	seen = generation;
	sum = base;
	sum = sum + count;
	sum_cells();
	if
#if BROKEN == 1
	:: seen % 2 == 0
#else
	:: seen % 2 == 0 && generation == seen
#endif
	:: else -> LOCK; sum = base; sum = sum + count; sum_cells(); UNLOCK
	fi;
read:
	assert(least <= sum && sum <= most)
}

/* One search of both cases together would be too large. */
init {
	atomic {
		if
		:: has_state = true; hot = true; run adder(0, 1); run adder(1, 2); run swapper(); run swapper()
		:: run adder(0, 2); run adder(1, 1); run swapper(); finished = 1
		fi;
		run reader()
	};
	finished == 4;
	assert(taken + count + base + cell[0] + cell[1] + cell[2] == 3)
}
