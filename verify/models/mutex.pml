/*
 * The mutex's hand-off and cancellation. Mirrors Mutex.Lock, TryLock, LockContext
 * and Unlock (mutex/mutex.go), mutex/acquire.go and mutex/dispatch.go.
 *
 * A compare-and-swap loop is one atomic step. The clock is a free choice: any
 * waiter may count as starved at any time.
 *
 * Checks exclusion, that nobody sleeps for good, that starvation mode always has
 * a waiter, and that nothing is left at the end.
 *
 * BROKEN=1: a waiter that is cancelled as it is handed the lock keeps it.
 * BROKEN=2: one that is cancelled as it is woken does not dispatch.
 */

#define N 3

mtype = { queued, roused, granted };

bool locked, starving, woken; /* the state word, whose count is len(queue) */
bool guard, wake_up[N];
chan queue = [N] of { byte };
mtype status[N];
byte holders, finished;

#define FREE           (!locked && !starving)
#define NEEDS_DISPATCH (len(queue) > 0 && !locked && (starving || !woken))
#define GUARD          atomic { !guard -> guard = true }
#define UNGUARD        atomic { guard = false; starves = false; assert(!starving || len(queue) > 0) }
#define ASK_THE_CLOCK  if :: starves = len(queue) > 0 :: starves = false fi

inline dispatch() {
	GUARD;
	ASK_THE_CLOCK;
	atomic {
		if
		:: NEEDS_DISPATCH ->
			queue ? other;
			if
			:: starves || starving -> locked = true; starving = starves && len(queue) > 0; status[other] = granted
			:: else -> woken = true; status[other] = roused
			fi
		:: else -> other = N
		fi
	};
	if
	:: other == N ->
		atomic { starving = starving || starves && locked };
		UNGUARD
	:: else -> UNGUARD; wake_up[other] = true
	fi;
	other = 0
}

inline unlock() {
	atomic { assert(locked); locked = false; needed = NEEDS_DISPATCH };
	if
	:: needed -> needed = false; dispatch()
	:: else
	fi
}

inline put_first() {
	queue ! me;
	do
	:: queue ? [eval(me)] -> break
	:: else -> queue ? other; queue ! other
	od;
	other = 0
}

proctype locker(byte me, rounds; bool fickle) {
	byte other;
	bool owned, starves, needed;
next_round:
	status[me] = queued;
	if
	:: atomic { FREE -> locked = true }; goto hold /* Lock's guess was right, or TryLock */
	:: skip
	fi;
spin:
	if
	:: atomic { FREE -> locked = true; woken = woken && !owned; owned = false };
		GUARD;
		ASK_THE_CLOCK;
		atomic { starving = starving || starves && locked };
		UNGUARD;
		goto hold
	:: atomic { !starving && !woken && len(queue) > 0 -> woken = true; owned = true }; goto spin
	:: skip
	fi;
	GUARD;
	atomic {
		if
		:: FREE -> needed = true
		:: else ->
			if
			:: status[me] == roused || len(queue) > 0 -> starving = true
			:: skip
			fi;
			if
			:: status[me] == roused -> put_first()
			:: else -> queue ! me
			fi;
			woken = woken && !owned; owned = false; status[me] = queued
		fi
	};
	UNGUARD;
	if
	:: needed -> needed = false; goto spin
	:: atomic { !needed && wake_up[me] -> wake_up[me] = false };
		if
		:: status[me] == granted -> goto hold
		:: else -> owned = true; goto spin
		fi
	:: !needed && fickle
	fi;

	/* giveUp */
	GUARD;
	atomic {
		if
		:: status[me] == queued -> queue ?? eval(me); starving = starving && len(queue) > 0
		:: else
		fi
	};
	UNGUARD;
	if
#if BROKEN != 1
	:: status[me] == granted -> unlock()
#endif
	:: status[me] == roused ->
		woken = false;
#if BROKEN != 2
		dispatch()
#endif
	:: else
	fi;
	goto done;
hold:
	/* A LockContext that finds its context done unlocks at once, which is a hold too. */
	atomic { holders++; assert(holders == 1) };
	holders--;
	unlock();
	if
	:: rounds > 1 -> rounds--; goto next_round
	:: else
	fi;
done:
	finished++
}

init {
	atomic { run locker(0, 2, false); run locker(1, 2, false); run locker(2, 1, true) };
	finished == N;
	assert(!locked && !starving && !woken && len(queue) == 0)
}
