/*
 * The read lock. Mirrors RWMutex.RLock, RUnlock, Lock and Unlock (mutex/rwmutex.go),
 * mutex/rwwait.go and mutex/rwcells.go, with two locked cells. users.pml checks that plain ones
 * behave as these do.
 *
 * A compare-and-swap loop is one atomic step, and so is a section under the guard. The
 * writers' Mutex is a plain lock: mutex.pml checks it. A reader may be on either P at any
 * step, and may spread the readers out at any time. The clock is a free choice.
 *
 * Checks exclusion, that nobody sleeps for good, that no valid RUnlock looks like a misuse,
 * and that nothing is left at the end.
 *
 * BROKEN=1: the writer reads the cells, and does not seal them.
 * BROKEN=2: a reader parks although the phase has flipped.
 * BROKEN=3: Unlock hands the lock to the parked readers without counting them.
 */

#define SEALED 100
#define BIAS   50

bool writing, phase, spread, writer_parked, writer_woken, open, writers_held;
short readers, departing, cells[2];
mtype = { awake, parked, retry, granted };
mtype status[2];
byte reading, in_write, finished;

/* counted says whether the add went to a cell that was not sealed. */
inline add_to_cell(n) {
	if
	:: open ->
		if :: p = 0 :: p = 1 fi;
		atomic {
			counted = cells[p] != SEALED;
			cells[p] = cells[p] + (counted -> n : 0);
			p = 0
		}
	:: else -> counted = false
	fi
}

inline gather(i) {
#if BROKEN == 1
	sum = sum + cells[i]
#else
	atomic { sum = sum + cells[i]; cells[i] = SEALED }
#endif
}

proctype reader(byte me, rounds) {
	bool counted, met_writer, seen;
	byte p;
next_round:
	add_to_cell(1);
	if
	:: counted -> goto hold
	:: else
	fi;
count:
	atomic { readers++; met_writer = writing; seen = phase };
	if
	:: met_writer ->
		atomic {
			if
#if BROKEN == 2
			:: true -> readers--; status[me] = parked
#else
			:: phase == seen -> readers--; status[me] = parked
			:: else -> status[me] = granted
#endif
			fi;
			met_writer = false; seen = false
		};
		if
		:: atomic { status[me] == retry -> status[me] = awake }; goto count
		:: atomic { status[me] == granted -> status[me] = awake }
		fi
	:: !met_writer -> seen = false
	:: atomic { !met_writer && !open && !writers_held -> writers_held = true; seen = false };
		spread = true;
		cells[0] = 0;
		cells[1] = 0;
		open = true;
		writers_held = false
	fi;
hold:
	atomic { reading++; assert(in_write == 0) };
	reading--;

	add_to_cell(-1);
	if
	:: !counted ->
		atomic { readers--; met_writer = writing; assert(spread || readers >= 0) };
		if
		:: met_writer ->
			atomic {
				assert(departing > 0);
				departing--;
				if
				:: departing == 0 && writer_parked -> writer_parked = false; writer_woken = true
				:: else
				fi;
				met_writer = false
			}
		:: else
		fi
	:: else -> counted = false
	fi;
	if
	:: rounds > 1 -> rounds--; goto next_round
	:: else -> finished++
	fi
}

inline wake(i, how) {
	if
	:: status[i] == parked ->
		status[i] = how;
#if BROKEN != 3
		readers = readers + (how == granted)
#endif
	:: else
	fi
}

proctype writer(byte rounds) {
	short sum;
next_round:
	atomic { !writers_held -> writers_held = true };
	if
	:: open ->
		open = false;
		gather(0);
		gather(1);
		atomic { readers = readers + sum; spread = false; sum = 0; assert(readers >= 0) }
	:: else
	fi;
	if
	:: atomic { readers == 0 -> writing = true }
	:: atomic { writing = true; departing = BIAS; sum = readers };
		atomic { departing = departing + sum - BIAS; sum = 0 };
		if
		:: departing == 0
		:: atomic { departing > 0 -> writer_parked = true };
			atomic { writer_woken -> writer_woken = false }
		fi
	fi;
	atomic { in_write++; assert(in_write == 1 && reading == 0) };
	in_write--;

	atomic {
		assert(departing == 0);
		writing = false;
		phase = !phase;
		if
		:: true -> wake(0, retry); wake(1, retry)
		:: true -> wake(0, granted); wake(1, granted)
		fi
	};
	writers_held = false;
	if
	:: rounds > 1 -> rounds--; goto next_round
	:: else -> finished++
	fi
}

init {
	atomic { run reader(0, 3); run reader(1, 2); run writer(2); run writer(1) };
	finished == 4;
	assert(readers + (spread -> cells[0] + cells[1] : 0) == 0 && !writing && !writer_woken)
}
