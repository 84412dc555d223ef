/*
 * The gate. Mirrors Gate.Enter, Share, Leave, Close and considerCells (striped/gate.go), with two
 * cells. An add to a cell is one step: users.pml checks that of a plain one.
 *
 * Checks that exactly one call is the last, that nobody is inside then or later, and that no Enter
 * succeeds once a Close has returned.
 *
 * BROKEN=1: the cells are opened although the gate is closed.
 * BROKEN=2: a second Close does not wait for the first.
 * BROKEN=3: Close seals the word before it has set the bias.
 */

#define BIAS 50

short cells[2], word, remaining;
bool open[2], sealed, closed, mutex, close_returned;
byte inside, lasts, finished;

#define LOCK atomic { !mutex -> mutex = true }
#define LAST d_step { assert(inside == 0); lasts++ }

/* counted says whether a cell or the word took the add. */
inline add(n) {
	if :: p = 0 :: p = 1 fi;
	atomic { counted = open[p]; cells[p] = cells[p] + (counted -> n : 0); p = 0 };
	if
	:: !counted -> atomic { counted = !sealed; word = word + (counted -> n : 0) }
	:: else
	fi
}

inline leave() {
	inside--;
	add(-1);
	if
	:: !counted ->
		atomic { remaining--; counted = remaining == 0; assert(remaining >= 0) };
		if :: counted -> LAST :: else fi
	:: else
	fi;
	counted = false
}

proctype user(bool shares) {
	bool counted, was_closed;
	byte p;
	was_closed = close_returned;
	add(1);
	if
	:: !counted -> goto done
	:: else -> atomic { inside++; assert(lasts == 0 && !was_closed); counted = false }
	fi;
	if
	:: atomic { !mutex && !open[0] -> mutex = true };
		if
#if BROKEN != 1
		:: closed
		:: else -> open[0] = true; open[1] = true
#else
		:: open[0] = true; open[1] = true
#endif
		fi;
		mutex = false
	:: skip
	fi;
	if
	:: shares ->
		add(1);
		if :: !counted -> remaining++ :: else fi;
		inside++;
		leave()
	:: else
	fi;
	leave();
done:	finished++
}

proctype closer() {
	short sum;
#if BROKEN == 2
	if :: closed -> goto done :: else fi;
#endif
	LOCK;
	if
	:: !closed ->
		closed = true;
		atomic { open[0] = false; sum = cells[0] };
		atomic { open[1] = false; sum = sum + cells[1] };
#if BROKEN == 3
		atomic { sealed = true; sum = sum + word };
		remaining = BIAS;
#else
		remaining = BIAS;
		atomic { sealed = true; sum = sum + word };
#endif
		atomic { remaining = remaining + sum - BIAS; sum = remaining; assert(sum >= 0) };
		if :: sum == 0 -> LAST :: else -> sum = 0 fi
	:: else
	fi;
	mutex = false;
done:	close_returned = true;
	finished++
}

init {
	atomic { run user(true); run user(false); run closer(); run closer() };
	finished == 4;
	assert(lasts == 1)
}
