/*
 * The queue's sleep, wake and Close, with one shard. Mirrors gate.signal,
 * wakeAnother, await and sleep (queue/gate.go), shard.push, pop and mayHaveRoom
 * (queue/shard.go), Producer.awaitRoom, and Queue.awaitValues, scan and Close.
 *
 * A signal reads its gate before the unlock that precedes it in the code, which
 * is the worst that a store buffer can do. Waiting for a lock is a guard here,
 * and a backoff loop there.
 *
 * Checks that nobody sleeps for good, that the shard stays within its capacity,
 * and that every value pushed is popped before a pop returns ErrClosed.
 *
 * BROKEN=1: whoever has slept does not pass the wake-up on.
 * BROKEN=2: a locked tail looks empty.
 */

#define CONSUMERS 0
#define PUSHERS   1

mtype = { ok, not_yet, is_closed, cancelled };

byte capacity, head, tail, sleepers[2], waking[2], tokens[2], finished;
bool head_locked, tail_locked, closed, drained;

#if BROKEN == 2
#define PRESUMED_TAIL tail
#else
#define PRESUMED_TAIL (tail + tail_locked)
#endif

#define SHOULD_WAKE(g) (waking[g] < sleepers[g])

inline wake(g) {
	atomic {
		if
		:: flag && SHOULD_WAKE(g) -> waking[g]++; tokens[g]++
		:: else
		fi;
		flag = false
	}
}

inline signal(g) { flag = SHOULD_WAKE(g); wake(g) }

inline wake_all(g) {
	atomic {
		do
		:: SHOULD_WAKE(g) -> waking[g]++; tokens[g]++
		:: else -> break
		od
	}
}

inline wake_another(other) {
	atomic {
		if
		:: waking[other] < sleepers[other] -> waking[other]++; tokens[other]++
		:: else
		fi
	}
}

inline push() {
	do
	:: closed -> result = is_closed; break
	:: atomic { !closed && !tail_locked -> tail_locked = true };
		if
		:: closed -> tail_locked = false; result = is_closed; break
		:: else
		fi;
		if
		:: atomic { tail + (!waited && sleepers[PUSHERS] > 0) - head >= capacity -> flag = head_locked };
			tail_locked = false;
			if
			:: flag -> atomic { !head_locked -> flag = false }
			:: else -> result = not_yet; break
			fi
		:: else ->
			flag = SHOULD_WAKE(CONSUMERS);
			atomic { tail++; tail_locked = false; assert(tail - head <= capacity && !drained) };
			wake(CONSUMERS);
			result = ok;
			break
		fi
	od
}

inline pop() {
	seen = closed;
	if
	:: atomic { PRESUMED_TAIL == head -> result = (seen -> is_closed : not_yet); drained = drained || seen; seen = 0 }
	:: atomic { tail > head && !head_locked -> head_locked = true; seen = 0 };
		flag = SHOULD_WAKE(PUSHERS);
		atomic { head++; head_locked = false };
		wake(PUSHERS);
		result = ok
	fi
}

inline try(g) {
	if
	:: g == PUSHERS -> push()
	:: else -> pop()
	fi
}

/* The two ends are read one after the other. */
inline ready(g) {
	seen = (g == PUSHERS -> tail + ahead + 1 : head);
	atomic {
		flag = closed || (g == PUSHERS -> seen <= head + head_locked + capacity : PRESUMED_TAIL > seen);
		seen = 0;
		ahead = 0
	}
}

/* One Push or Pop. A consumer that is fickle may be cancelled whenever it sleeps. */
proctype caller(byte g; bool fickle) {
	mtype result;
	byte seen, ahead, place;
	bool flag, waited;
	try(g);
	if
	:: result == not_yet -> atomic { place = sleepers[g]; sleepers[g]++; waited = true }
	:: else
	fi;
	do
	:: result == not_yet ->
		ahead = place;
		ready(g);
		if
		:: flag
		:: else ->
			if
			:: g == PUSHERS || sleepers[PUSHERS] <= capacity -> wake_another(1 - g)
			:: else
			fi;
			if
			:: atomic { tokens[g] > 0 -> tokens[g]-- };
				atomic { waking[g]--; place = 0 }
			:: fickle -> result = cancelled
			fi
		fi;
		if
		:: fickle -> result = cancelled
		:: result != cancelled -> try(g)
		fi
	:: else -> break
	od;
	atomic { sleepers[g] = sleepers[g] - waited; place = 0 };
#if BROKEN != 1
	if
	:: waited && sleepers[g] > 0 && waking[g] == 0 ->
		ready(g);
		if
		:: flag -> signal(g)
		:: else
		fi
	:: else
	fi;
#endif
	/* Whoever stays is owed a value, so a fickle one puts its own back. */
	if
	:: atomic { fickle && result == ok -> run caller(PUSHERS, false) }
	:: else -> atomic { finished++; result = ok; waited = false; flag = false }
	fi
}

init {
	bool flag;
	if
	:: capacity = 1
	:: capacity = 2
	fi;
	if
	:: atomic { run caller(PUSHERS, false); run caller(PUSHERS, false); run caller(CONSUMERS, false); run caller(CONSUMERS, false) }
	:: atomic {
			finished = 1;
			run caller(PUSHERS, false);
			run caller(CONSUMERS, false);
			if
			:: run caller(PUSHERS, false)
			:: run caller(CONSUMERS, false)
			fi
		};
		closed = true; wake_all(PUSHERS); wake_all(CONSUMERS)
	:: atomic { finished = 1; run caller(PUSHERS, false); run caller(CONSUMERS, true); run caller(CONSUMERS, false) }
	:: atomic { tail = capacity; finished = 1; run caller(PUSHERS, false); run caller(PUSHERS, false); run caller(CONSUMERS, false) };
		finished >= 2;
		atomic { finished--; run caller(CONSUMERS, false) }
	fi;
	finished == 4
}
