/*
 * Giving cells back. Mirrors Cool, revive, Cools and Drop (internal/cell/cool.go), and
 * Sum.Add, collect and Fold (internal/tally/sum.go), with one P's cell. takeover.pml checks
 * the copying of a cell, which is one step here.
 *
 * The writer may be set aside between any two steps, but a world stop waits while it is
 * pinned. A column that is dropped stays in the hands of a writer that has loaded it.
 *
 * Checks that a read has every write that had ended and none that had not begun, and that
 * nothing is lost in the end.
 *
 * BROKEN=1: the fold does not wait for a world stop.
 * BROKEN=2: the cell is not marked.
 * BROKEN=3: a fold goes ahead although the value has turned hot, and begun to cool again.
 */

#define NONE    255
#define WRITES  3
#define COLUMNS 3

byte cells[COLUMNS], base, begun, ended, finished;
bool marked[COLUMNS], pinned;
byte tallest = 0, listed = 0, columns = 1; /* the column on offer; the one that reads visit */
byte cooling, coolings; /* the number of the cooling under way, or 0 */

#define VALUE (base + (listed != NONE -> cells[listed] : 0))

active proctype writer() {
	byte column;
	do
	:: begun < WRITES ->
		begun++;
		column = tallest;
		pinned = true;
		if
		:: column != NONE && !marked[column] -> cells[column]++; pinned = false
		:: else ->
			pinned = false;
			atomic { /* under the lock */
				base++;
				if
				:: tallest != NONE -> marked[tallest] = false
				:: else
				fi
			}
		fi;
		ended++
	:: else -> break
	od;
	finished++
}

proctype cleanup(byte mine) {
#if BROKEN != 1
	!pinned;
#endif
	atomic {
		if
#if BROKEN == 3
		:: cooling != 0 ->
#else
		:: cooling == mine ->
#endif
			base = base + cells[listed];
			listed = NONE;
			cooling = 0
		:: else
		fi
	};
	finished++
}

/* Cools the value twice, and turns it hot after each, sooner or later. */
active proctype thermostat() {
	do
	:: coolings < 2 ->
		atomic {
			coolings++;
			cooling = coolings;
#if BROKEN != 2
			marked[tallest] = true;
#endif
			tallest = NONE;
			run cleanup(cooling)
		};
		atomic {
			if
			:: cooling != 0 -> cooling = 0
			:: else -> listed = columns; columns++
			fi;
			tallest = listed
		}
	:: else -> break
	od;
	finished++
}

active proctype reader() {
	assert(ended <= VALUE && VALUE <= begun);
	finished == 4;
	assert(VALUE == WRITES)
}
