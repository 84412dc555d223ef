/*
 * Map.Delete against Add, for one key. Mirrors Map.Add, addLocked, Read and
 * Delete and entry.read (striped/map.go), and index.remove (striped/index.go).
 *
 * Checks that every add ends in one Delete's total or in the last entry, and that
 * a Read never returns part of a total.
 *
 * BROKEN=1: Delete reads the cells and does not seal them.
 * BROKEN=2: an adder gives an entry a cell without the shard's lock.
 */

#define SEALED 255
#define ADDS   2 /* by each adder */

typedef Entry { byte cell[2], rows, spill, total /* for the checks only */ };
Entry entry[4]; /* 0 stands for nil */
byte slot, made, taken, finished;
bool mutex;

#define LOCK   atomic { !mutex -> mutex = true }
#define UNLOCK mutex = false
#define REACH  entry[e].rows = (entry[e].rows > p -> entry[e].rows : p + 1)

proctype adder(byte p) {
	byte e, old, round;
	for (round : 1 .. ADDS) {
		e = slot;
#if BROKEN == 2
		REACH;
#endif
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
		LOCK;
		if
		:: slot == 0 -> made++; e = made
		:: else -> e = slot
		fi;
		REACH;
		d_step { entry[e].spill++; entry[e].total++ };
		slot = e;
		UNLOCK;
added:		atomic { e = 0; old = 0 }
	}
	finished++
}

proctype deleter() {
	byte e, p, rows;
	LOCK;
	e = slot;
	slot = 0;
	UNLOCK;
	if
	:: e != 0 ->
		rows = entry[e].rows;
		for (p : 0 .. rows - 1) {
			d_step {
				taken = taken + entry[e].cell[p];
#if BROKEN != 1
				entry[e].cell[p] = SEALED
#endif
			}
		}
		taken = taken + entry[e].spill
	:: else
	fi;
	finished++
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
	sum = sum + entry[e].spill;
	assert(before <= sum && sum <= entry[e].total);
deleted:
	skip
}

init {
	atomic { run adder(0); run adder(1); run deleter(); run deleter(); run reader() };
	finished == 4;
	assert(taken + entry[slot].cell[0] + entry[slot].cell[1] + entry[slot].spill == 2 * ADDS)
}
