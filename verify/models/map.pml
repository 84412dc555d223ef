/*
 * Map.Delete against Add, for one key. Mirrors Map.Add, Read and Delete and
 * keyCounter (striped/map.go), and Set.Grow and Close (internal/cell/set.go).
 * The work under each lock is one step.
 *
 * Checks that every add ends in one Delete's total or in the last entry, and that
 * a Read never returns part of a total.
 *
 * BROKEN=1: Delete reads the cells and does not seal them.
 * BROKEN=2: an adder gives a closed entry a cell.
 */

#define SEALED 255
#define ADDS   2 /* by each adder */

typedef Entry { byte cell[2], rows, base, total /* for the checks only */; bool closed };
Entry entry[4]; /* 0 stands for nil */
byte slot, made, taken, finished;

proctype adder(byte p) {
	byte e, old, round;
	for (round : 1 .. ADDS) {
		e = slot;
		if
		:: e != 0 && p < entry[e].rows ->
			old = entry[e].cell[p];
			atomic {
				if
				:: old != SEALED && entry[e].cell[p] == old -> entry[e].cell[p]++; entry[e].total++; goto added
				:: else
				fi
			}
		:: else
		fi;
retry:		atomic {
			if
			:: e != 0 && !entry[e].closed
			:: else ->
				if
				:: slot == 0 -> made++; slot = made
				:: else
				fi;
				e = slot
			fi
		};
		atomic {
			if
			:: entry[e].closed -> goto retry
			:: else -> entry[e].base++; entry[e].total++
			fi
		};
		if
		:: skip /* it is still cold */
		:: d_step {
#if BROKEN != 2
				!entry[e].closed ->
#endif
				entry[e].rows = (entry[e].rows > p -> entry[e].rows : p + 1)
			}
		fi;
added:		atomic { e = 0; old = 0 }
	}
	finished++
}

proctype deleter() {
	byte e, p, rows;
	d_step { e = slot; slot = 0 };
	if
	:: e != 0 ->
		entry[e].closed = true;
		rows = entry[e].rows;
		for (p : 0 .. rows - 1) {
			d_step {
				taken = taken + entry[e].cell[p];
#if BROKEN != 1
				entry[e].cell[p] = SEALED
#endif
			}
		}
		taken = taken + entry[e].base
	:: else
	fi;
	atomic { e = 0; p = 0; rows = 0; finished++ }
}

proctype reader() {
	byte e, p, rows, word, sum, before;
	d_step { e = slot; before = entry[e].total };
	rows = entry[e].rows;
	for (p : 0 .. rows - 1) {
		word = entry[e].cell[p];
		if
		:: word == SEALED -> goto deleted
		:: else -> sum = sum + word
		fi
	}
	sum = sum + entry[e].base;
	assert(before <= sum && sum <= entry[e].total);
deleted:
	atomic { e = 0; p = 0; rows = 0; word = 0; sum = 0; before = 0; finished++ }
}

init {
	atomic {
		run adder(0);
		run adder(1);
		run deleter();
		if /* Both at once have too many states. */
		:: run deleter()
		:: run reader()
		fi
	};
	finished == 4;
	assert(taken + entry[slot].cell[0] + entry[slot].cell[1] + entry[slot].base == 2 * ADDS)
}
