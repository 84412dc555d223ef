package mutex

import (
	"math"
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/cell"
)

// A readerCell is the RLocks less the RUnlocks that ran on one P. A reader may unlock on
// another P, or in the state, so only the sum of all the cells and the state means anything.
//
// A writer seals each cell as it takes the count. A reader learns of that from the result of
// its own add, so it needs no second look for a writer. An add to a sealed cell counts for
// nothing, and is overwritten when the cell is opened again.
type readerCell struct{ count atomic.Int64 }

// Counts stay above sealedBelow, and the stray adds to a sealed cell leave it below.
const (
	sealedBelow = math.MinInt64 / 2
	sealed      = math.MinInt64 / 4 * 3
)

// add returns false if c is nil or sealed. The reader must then count in the state.
func (c *readerCell) add(n int64) bool { return c != nil && c.count.Add(n) > sealedBelow }

// gather seals the open cells, and moves their sum to the state. The caller holds writers.
// It returns the number of readers, which is negative after a faulty RUnlock.
func (rw *RWMutex) gather() int32 {
	column := rw.open.Swap(nil)
	var sum int64
	for p := range column.Rows() {
		sum += column.Find(p).count.Swap(sealed)
	}
	return rw.add(sum*oneReader - spread).readers()
}

// Spreading and gathering each write every cell. Readers spread out only after this many
// overlaps with no write between them, for each cell, so that what they have already lost to
// contention is more than that will cost. A lock that is often written stays in one word.
const overlapsPerCell = 16

// noteOverlap is for a reader that has taken the lock in the state, and found another
// counted there. Racing readers can overwrite each other's count, which only shifts the moment
// at which they spread out.
//
//go:norace
func (rw *RWMutex) noteOverlap() {
	column := rw.cells.Tallest()
	rw.overlaps++
	if rw.overlaps < overlapsPerCell*uint32(max(2, column.Rows())) {
		return
	}
	if column.Find(atomiccounter.ProcID()) == nil {
		rw.cells.Warm(0)
		return
	}
	rw.overlaps = 0
	rw.spreadTo(column)
}

//go:norace
func (rw *RWMutex) forgetOverlaps() { rw.overlaps = 0 }

// spreadTo opens a column, unless a writer is about. The caller holds a read lock, so holding
// writers for a moment refuses no TryLock that could have succeeded.
func (rw *RWMutex) spreadTo(column *cell.Column[readerCell]) {
	if rw.open.Load().Rows() >= column.Rows() {
		return
	}
	locked := rw.writers.TryLock()
	if !locked {
		return
	}
	defer rw.writers.Unlock()
	if rw.open.Load() != nil { // GOMAXPROCS has risen past the open column
		rw.gather()
	}
	rw.add(spread)
	for p := range column.Rows() {
		column.Find(p).count.Store(0)
	}
	rw.open.Store(column)
}
