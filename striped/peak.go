package striped

import (
	"math"
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/internal/tally"
)

// A peak is the highest rank observed. Max and Min each map int64 one-to-one
// onto ranks, so that the value which should win ranks higher.
type peak struct {
	// These are the base, and written under the lock. bar is the lowest rank that would
	// beat best, or 0 while the base is empty. Most calls load it, and do nothing more.
	bar  atomic.Uint64 // not a Word, which would stop Observe inlining
	best cell.Word

	cells cell.Set[peakCell]
}

// A peakCell is one P's highest rank, or 0 for none. The rank is one word, so a copy of
// it is never torn, and the cell needs no [cell.Latch].
//
// A Drain cannot clear rank, since the owner may be storing to it. It copies rank to taken
// instead. Reads ignore the cell while the two are equal, and a write that raced the Drain
// makes them differ, because it can only raise rank. An owner that finds taken set goes to
// the lock, and settles the cell.
type peakCell struct {
	rank   cell.Word // written by the owner
	taken  cell.Word // written under the lock
	losses cell.Word // the owner's count of ranks that reached bar, and did not exceed rank
}

// After this many losses in a cell, its owner raises the base to the cell's rank.
// Raising it for every record would make rising values share a cache line.
const lossesPerRaise = 256

// observe is for a rank that is not below the bar.
func (k *peak) observe(rank uint64) {
	own := k.cells.Tallest().Find(rt.Pin())
	if own != nil && own.taken.Load() == 0 {
		if rank > own.rank.Own() {
			own.rank.Store(rank)
			rt.Unpin()
			return
		}
		// A lower rank needs no write: any read that should include it also sees the cell's
		// higher one. Rank 0 is the exception. In a cell it means empty, so it goes to the base.
		own.losses.Add(1)
		if own.rank.Own() != 0 && own.losses.Own()%lossesPerRaise != 0 {
			rt.Unpin()
			return
		}
	}
	rt.Unpin()
	k.raiseBase(rank)
}

func (k *peak) raiseBase(rank uint64) {
	k.cells.Lock()
	if own := k.cells.Own(); own != nil {
		own.settle() // first, or a rank that was drained would come back
		rank = max(rank, own.rank.Own())
	}
	best := max(rank, k.best.Own())
	k.best.Store(best)
	rt.StoreUnseen(&k.bar, min(best, math.MaxUint64-1)+1) // one above best, short of wrapping
	k.cells.Unlock()
	k.cells.Warm(0)
}

// settle empties the cell, unless a write raced the Drain. It is for the owner, holding the lock.
func (c *peakCell) settle() {
	if c.rank.Own() == c.taken.Own() {
		c.rank.Store(0)
	}
	c.taken.Store(0)
}

// collect returns the peak's value, which is its rank xor mask.
func (k *peak) collect(mask uint64, how tally.Access) (value int64, ok bool) {
	k.cells.Lock()
	best := k.best.Own()
	ok = k.bar.Load() != 0
	if how == tally.Take {
		k.best.Store(0)
		rt.StoreUnseen(&k.bar, 0)
	}
	for c := range k.cells.All() {
		rank := c.rank.Load()
		if rank == c.taken.Own() {
			continue
		}
		best = max(best, rank)
		ok = true
		if how == tally.Take {
			c.taken.Store(rank)
		}
	}
	k.cells.UnlockAfterScan()
	if !ok {
		return 0, false
	}
	return int64(best ^ mask), true
}
