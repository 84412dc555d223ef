/*
 * Waiting for a Quota. Mirrors Quota.TryAcquire, Release and SetLimit (striped/quota.go),
 * openCache and closeCache (striped/quota_cache.go), and striped/quota_wait.go, with one cache.
 *
 * A compare-and-swap loop is one atomic step. A waiter's place in the list is its index, and
 * the list is searched in one step.
 *
 * Checks that the units in use stay within the limit, that nobody sleeps for good, and that no
 * unit is lost.
 *
 * BROKEN=1: a waiter leaves the cache open.
 * BROKEN=2: a cache may open while someone waits.
 * BROKEN=3: a waiter that gives up serves nobody.
 */

#define N 3

short pool = 2, limit = 2, cache, used;
bool cache_open, queued, lock, wake_up[N];
byte wants[N], list[N], waiting, finished; /* wants is 0 unless that caller is in the list */

#define LOCK atomic { !lock -> lock = true }

/* Sets next to the place of the oldest request within the limit, or to N. */
inline find_next() {
	next = 0;
	do
	:: next < waiting && wants[list[next]] > limit -> next++
	:: else -> break
	od;
	next = (next < waiting -> next : N)
}

inline update_queued() { find_next(); queued = next < N; next = 0 }

inline leave(who) {
	next = 0;
	do
	:: list[next] != who -> next++
	:: else -> break
	od;
	do
	:: next + 1 < waiting -> list[next] = list[next + 1]; next++
	:: else -> break
	od;
	waiting--;
	list[waiting] = 0;
	wants[who] = 0;
	update_queued()
}

inline close_cache() {
	atomic { moving = cache; cache = 0; cache_open = false };
	atomic { pool = pool + moving; moving = 0 }
}

inline serve_and_unlock() {
	do
	:: atomic { find_next(); other = (next < N -> list[next] : N); next = 0 };
		if
		:: other == N -> break
		:: else
		fi;
#if BROKEN != 1
		close_cache();
#endif
		if
		:: atomic { pool >= wants[other] -> pool = pool - wants[other] }
		:: else -> break
		fi;
		atomic { leave(other) };
		lock = false;
		atomic { wake_up[other] = true; other = 0 };
		LOCK
	od;
	atomic { other = 0; lock = false }
}

inline release() {
	if
	:: atomic { cache_open -> cache = cache + n }
	:: atomic { pool = pool + n };
		if
		:: queued -> LOCK; serve_and_unlock()
		:: else
		fi;
		if
		:: skip
		:: LOCK; /* openCache, with no units */
#if BROKEN == 2
			cache_open = true;
#else
			cache_open = cache_open || !queued;
#endif
			lock = false
		fi
	fi
}

proctype caller(byte me, n; bool fickle, waits_for_the_rest) {
	byte next, other, moving;
	if
	:: atomic { cache_open && cache >= n -> cache = cache - n }
	:: atomic { pool >= n -> moving = pool };
		if
		:: queued -> moving = 0; goto wait
		:: else
		fi;
		atomic {
			if
			:: pool == moving -> pool = pool - n; moving = 0
			:: else -> moving = 0; goto wait
			fi
		}
	:: goto wait
	fi;
	goto hold;
wait:
	LOCK;
	atomic { list[waiting] = me; waiting++; wants[me] = n; update_queued() };
	serve_and_unlock();
	if
	:: wake_up[me] -> goto hold
	:: fickle
	fi;
	LOCK;
	if
	:: wants[me] == 0 -> serve_and_unlock(); goto hold
	:: else -> atomic { leave(me) }
	fi;
#if BROKEN == 3
	lock = false;
#else
	serve_and_unlock();
#endif
	goto done;
hold:
	atomic { used = used + n; assert(used <= limit) };
	!waits_for_the_rest || finished == N - 1;
	used = used - n;
	release();
done:
	finished++
}

init {
	byte next, other, moving;
	if
	:: atomic { run caller(0, 1, false, false); run caller(1, 1, false, false); run caller(2, 2, false, false) }
	:: run caller(0, 1, false, true);
		used == 1;
		atomic { run caller(1, 2, true, false); run caller(2, 1, false, false) }
	:: atomic { run caller(0, 3, false, false); run caller(1, 1, false, false); run caller(2, 2, true, false) };
		finished == 2;
		LOCK;
		close_cache();
		atomic { limit++; pool++; update_queued() };
		serve_and_unlock()
	fi;
	finished == N;
	assert(pool + cache == limit && waiting == 0 && !queued)
}
