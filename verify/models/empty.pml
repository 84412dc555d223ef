/*
 * The proof that a whole queue is empty. Mirrors Queue.empty and scan
 * (queue/turn.go), and Queue.Producer.
 *
 * Checks that if empty returns true, every shard was empty at one moment meanwhile.
 *
 * BROKEN=1: the second scan does not compare the tails.
 * BROKEN=2: nobody looks again at which shards are in use.
 */

#define SHARDS 3

byte head[SHARDS], tail[SHARDS], in_use, values;
bool locked[SHARDS], was_empty;

proctype mover() {
	byte i, round;
	for (round : 1 .. 6) {
		select (i : 0 .. SHARDS - 1);
		if
		:: in_use = in_use | (1 << i);
			locked[i] = true;
			d_step { tail[i]++; values++ };
			locked[i] = false
		:: d_step { head[i] < tail[i] -> head[i]++; values--; was_empty = was_empty || values == 0 }
		fi
	}
}

inline scan(pushed) {
	for (i : 0 .. SHARDS - 1) {
		if
		:: set & (1 << i) ->
			seen = head[i];
			if
			:: locked[i] -> goto not_empty
			:: else
			fi;
			if
			:: tail[i] != seen -> goto not_empty
			:: else -> pushed = pushed + seen
			fi
		:: else
		fi
	}
}

proctype prover() {
	byte i, set, seen, first, second;
	was_empty = values == 0;
	set = in_use;
	scan(first);
	scan(second);
	if
#if BROKEN == 1
	:: in_use == set -> assert(was_empty)
#elif BROKEN == 2
	:: first == second -> assert(was_empty)
#else
	:: first == second && in_use == set -> assert(was_empty)
#endif
	:: else
	fi;
not_empty:
	skip
}

init {
	atomic { in_use = 3; tail[1] = 1; values = 1; run mover(); run prover() }
}
